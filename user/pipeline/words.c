// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/words.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/protocol.h"
#include "headers/wire.h"

static bool is_feature(const struct input *input, enum feature feature)
{
	return input->encoding == ENCODING_FEATURE && input->feature == feature;
}

static bool is_float(const struct input *input)
{
	return input->encoding == ENCODING_FLOAT32 || input->encoding == ENCODING_FLOAT64;
}

/* The fewest digits that give the same key again. */
static char *number_words(const struct input *input, int64_t key)
{
	double value = input_value(input, key);
	char text[32];

	if (value == floor(value) && fabs(value) < 1e15)
		return xasprintf("%.0f", value);
	for (int digits = 1;; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);

		double again = strtod(text, NULL);

		if (again == value || (input->encoding == ENCODING_FIXED && digits == 7) ||
		    (input->encoding == ENCODING_FLOAT32 && (float)again == value))
			return xstrdup(text);
	}
}

static char *flag_words(unsigned int flags)
{
	static const char *const names[] = {
		"FIN", "SYN", "RST", "PSH", "ACK", "URG", "ECE", "CWR"
	};
	scoped(strings_free) struct strings set = {};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (flags >> i & 1)
			strings_add(&set, names[i]);
	return strings_join(&set, "+");
}

char *words_value(const struct input *input, int64_t key)
{
	if (isnan(input_value(input, key)))
		return xstrdup("missing");
	if (input->encoding == ENCODING_CATEGORY)
		return text_printable(input->categories.items[key - 1]);
	if (is_feature(input, FEATURE_IP_PROTO) && protocol_name(key))
		return xstrdup(protocol_name(key));
	if (is_feature(input, FEATURE_TCP_FLAGS) && key)
		return flag_words(key);
	return number_words(input, key);
}

/* A float's bound may be shorter from outside: < 2.45 and not <= 2.4499998. */
static char *bound_words(const struct input *input, int64_t key, int outward, bool *strict)
{
	autofree char *inside = number_words(input, key);
	autofree char *outside = is_float(input) ? number_words(input, key + outward) : NULL;

	*strict = outside && strlen(outside) < strlen(inside);
	return *strict ? take(outside) : take(inside);
}

static char *span_words(const struct input *input, const char *name, struct span span,
			struct span all)
{
	bool above = false, below = false;
	autofree char *lo = span.lo > all.lo ? bound_words(input, span.lo, -1, &above) : NULL;
	autofree char *hi = span.hi < all.hi ? bound_words(input, span.hi, 1, &below) : NULL;

	if (!hi)
		return xasprintf("%s %s %s", name, above ? ">" : ">=", lo);
	if (!lo)
		return xasprintf("%s %s %s", name, below ? "<" : "<=", hi);
	return xasprintf("%s %s %s %s %s", lo, above ? "<" : "<=", name, below ? "<" : "<=", hi);
}

static struct strings list_members(const struct input *input, const struct spans *keys)
{
	struct strings members = {};

	for (size_t i = 0; i < keys->count; i++) {
		struct span span = keys->items[i];

		if (input->encoding == ENCODING_CATEGORY || span.lo == span.hi) {
			for (int64_t key = span.lo; key <= span.hi; key++)
				*append(members.items, members.count) = words_value(input, key);
			continue;
		}

		autofree char *lo = number_words(input, span.lo),
			      *hi = number_words(input, span.hi);

		*append(members.items, members.count) = xasprintf("%s..%s", lo, hi);
	}
	return members;
}

/* `in` and `out` share out the keys of `all`, and each has some. */
static char *set_words(const struct input *input, const char *name, const struct spans *in,
		       const struct spans *out, struct span all)
{
	if (spans_single(in) || spans_single(out)) {
		autofree char *value =
			words_value(input, (spans_single(in) ? in : out)->items[0].lo);

		return xasprintf("%s %s %s", name, spans_single(in) ? "=" : "!=", value);
	}
	if (in->count == 1 && input->encoding != ENCODING_CATEGORY)
		return span_words(input, name, in->items[0], all);

	scoped(strings_free) struct strings members = list_members(input, in);
	scoped(strings_free) struct strings others = list_members(input, out);
	bool negate = others.count < members.count;
	autofree char *list = strings_join(negate ? &others : &members, ", ");

	return xasprintf("%s %s {%s}", name, negate ? "not in" : "in", list);
}

char *words_condition(const struct input *input, const struct spans *keys)
{
	struct span all = input_domain(input);
	bool has_missing = isnan(input_value(input, all.lo));
	bool takes_missing = has_missing && spans_contain(keys, all.lo);

	all.lo += has_missing;

	struct spans values = { .items = &all, .count = all.lo <= all.hi };
	scoped(spans_free) struct spans in = spans_intersect(&values, keys);
	scoped(spans_free) struct spans out = spans_subtract(&values, keys);
	autofree char *name = text_printable(input->name);

	if (!out.count)
		return has_missing && !takes_missing ? xasprintf("%s is not missing", name) : NULL;
	if (!in.count)
		return xasprintf("%s %s", name, takes_missing ? "is missing" : "in {}");

	autofree char *condition = set_words(input, name, &in, &out, all);

	return takes_missing ? xasprintf("(%s or missing)", condition) : take(condition);
}

struct strings words_box(const struct schema *schema, const struct box *box)
{
	struct strings conditions = {};

	for (size_t i = 0; i < box->n_inputs; i++) {
		char *condition = words_condition(&schema->inputs[i], &box->sides[i]);

		if (condition)
			*append(conditions.items, conditions.count) = condition;
	}
	return conditions;
}
