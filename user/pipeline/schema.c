// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/schema.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "headers/tunnel.h"

#define NAMES_SHOWN 8

struct input *schema_add(struct schema *schema, const char *name, enum encoding encoding)
{
	struct input *input = append(schema->inputs, schema->n_inputs);

	*input = (struct input){ .name = xstrdup(name), .encoding = encoding };
	return input;
}

struct input *schema_add_feature(struct schema *schema, enum feature feature)
{
	struct input *input = schema_add(schema, feature_info[feature].name, ENCODING_FEATURE);

	input->feature = feature;
	return input;
}

struct schema schema_of_integers(size_t count)
{
	struct schema schema = {};

	while (count--)
		schema_add(&schema, "", ENCODING_FIXED);
	return schema;
}

struct schema schema_copy(const struct schema *schema)
{
	struct schema copy = { .tunnels = schema->tunnels };

	for (size_t i = 0; i < schema->n_inputs; i++) {
		const struct input *from = &schema->inputs[i];
		struct input *to = schema_add(&copy, from->name, from->encoding);

		to->feature = from->feature;
		to->exponent = from->exponent;
		for (size_t j = 0; j < from->categories.count; j++)
			strings_add(&to->categories, from->categories.items[j]);
	}
	return copy;
}

void schema_free(struct schema *schema)
{
	for (size_t i = 0; i < schema->n_inputs; i++) {
		free(schema->inputs[i].name);
		strings_free(&schema->inputs[i].categories);
	}
	free(schema->inputs);
	*schema = (struct schema){};
}

int schema_require_packets(const struct schema *schema)
{
	scoped(strings_free) struct strings names = {};
	size_t count = 0;

	for (size_t i = 0; i < schema->n_inputs; i++)
		if (schema->inputs[i].encoding != ENCODING_FEATURE && count++ <= NAMES_SHOWN)
			strings_add(&names, count > NAMES_SHOWN ? "..." : schema->inputs[i].name);
	if (!count)
		return 0;

	autofree char *list = strings_join(&names, ", ");

	return fail("the model reads features that packets do not have: %s", list);
}

uint32_t schema_state(const struct schema *schema)
{
	uint32_t state = 0;

	for (size_t i = 0; i < schema->n_inputs; i++)
		if (schema->inputs[i].encoding == ENCODING_FEATURE)
			state |= feature_state(schema->inputs[i].feature);
	return state;
}

int schema_set_tunnels(struct schema *schema, uint32_t tunnels)
{
	if (tunnels && schema_require_packets(schema))
		return fail_in("cannot look inside tunnels");
	schema->tunnels = tunnels;
	return 0;
}

void schema_write(const struct schema *schema, struct buffer *out)
{
	put_uint(out, FEATURE_VERSION);
	put_uint(out, schema->n_inputs);
	for (size_t i = 0; i < schema->n_inputs; i++) {
		const struct input *input = &schema->inputs[i];

		put_string(out, input->name);
		put_uint(out, input->encoding);
		if (input->encoding == ENCODING_FIXED)
			put_uint(out, input->exponent + MAX_FIXED_EXPONENT);
		put_uint(out, input->categories.count);
		for (size_t j = 0; j < input->categories.count; j++)
			put_string(out, input->categories.items[j]);
	}
	if (schema->tunnels)
		put_uint(out, schema->tunnels);
}

int schema_read(struct schema *schema, struct reader *in)
{
	uint32_t version = get_uint(in, UINT32_MAX);

	if (version > FEATURE_VERSION)
		return fail("version %u of the packet features needs a newer xdpml", version);

	for (size_t left = get_count(in, MAX_INPUTS); left && !in->failed; left--) {
		autofree char *name = get_string(in);
		uint32_t encoding = get_uint(in, UINT32_MAX);
		int feature = feature_find(name);
		struct input *input;

		if (in->failed)
			break;
		if (encoding >= ENCODING_COUNT || (encoding == ENCODING_FEATURE && feature < 0))
			return fail("input \"%s\" needs a newer xdpml", name);
		if (encoding == ENCODING_FEATURE)
			input = schema_add_feature(schema, feature);
		else
			input = schema_add(schema, name, encoding);
		if (encoding == ENCODING_FIXED)
			input->exponent =
				(int)get_uint(in, 2UL * MAX_FIXED_EXPONENT) - MAX_FIXED_EXPONENT;

		for (size_t n = get_count(in, MAX_CATEGORIES); n && !in->failed; n--)
			*append(input->categories.items, input->categories.count) = get_string(in);
	}

	uint32_t tunnels = in->left ? get_uint(in, UINT32_MAX) : 0;

	if (tunnels > ALL_TUNNELS)
		return fail("the model looks inside a tunnel that needs a newer xdpml");
	return schema_set_tunnels(schema, tunnels);
}

struct span input_domain(const struct input *input)
{
	switch (input->encoding) {
	case ENCODING_FLOAT32:
		return (struct span){ key_of_float32(NAN), KEY_INFINITY_32 };
	case ENCODING_FLOAT64:
		return (struct span){ key_of_float64(NAN), KEY_INFINITY_64 };
	case ENCODING_CATEGORY:
		return (struct span){ 0, (int64_t)input->categories.count };
	case ENCODING_FIXED:
		return (struct span){ -MAX_FIXED_KEY, MAX_FIXED_KEY };
	default:
		return (struct span){ 0, feature_info[input->feature].max };
	}
}

struct span *schema_domains(const struct schema *schema)
{
	struct span *domains = xcalloc(schema->n_inputs, sizeof(*domains));

	for (size_t i = 0; i < schema->n_inputs; i++)
		domains[i] = input_domain(&schema->inputs[i]);
	return domains;
}

static int fixed_key(const struct input *input, double value, int64_t *key)
{
	double steps = rint(ldexp((float)value, -input->exponent));

	if (isnan(value))
		return fail("is missing, and a linear model needs every value");
	if (fabs(steps) > (double)MAX_FIXED_KEY)
		return fail("is further from 0 than %g, the most that this linear model takes",
			    input_value(input, MAX_FIXED_KEY));
	*key = (int64_t)steps;
	return 0;
}

static bool is_whole(double value, double most)
{
	return value >= 0 && value <= most && value == floor(value);
}

int input_key(const struct input *input, double value, int64_t *key)
{
	switch (input->encoding) {
	case ENCODING_FLOAT32:
		*key = key_of_float32((float)value);
		return 0;
	case ENCODING_FLOAT64:
		*key = key_of_float64(value);
		return 0;
	case ENCODING_CATEGORY:
		*key = is_whole(value, (double)input->categories.count - 1) ? (int64_t)value + 1 :
									      0;
		return 0;
	case ENCODING_FIXED:
		return fixed_key(input, value, key);
	default:
		if (!feature_can_be(input->feature, value))
			return fail("is not a whole number from 0 to %u",
				    feature_info[input->feature].max);
		*key = (int64_t)value;
		return 0;
	}
}

double input_value(const struct input *input, int64_t key)
{
	int64_t bits64 = llabs(key);
	int32_t bits32 = (int32_t)bits64;
	double wide;
	float narrow;

	memcpy(&wide, &bits64, sizeof(wide));
	memcpy(&narrow, &bits32, sizeof(narrow));
	if (input->encoding == ENCODING_FEATURE)
		return (double)key;
	if (input->encoding == ENCODING_FIXED)
		return ldexp((double)key, input->exponent);
	if (key == input_domain(input).lo)
		return NAN;
	if (input->encoding == ENCODING_CATEGORY)
		return (double)(key - 1);
	return copysign(input->encoding == ENCODING_FLOAT32 ? narrow : wide, (double)key);
}
