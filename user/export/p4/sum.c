// SPDX-License-Identifier: BSD-2-Clause
/* Trees of adders. */
#include "export/p4/builder.h"

static uint32_t depth_of(const struct builder *builder, struct value value)
{
	return builder->origins[value.field].depth;
}

static int compare_terms(const void *left, const void *right, void *context)
{
	const struct builder *builder = context;
	const struct value *a = left, *b = right;
	const struct field *fields = builder->program->fields;

	return (int)depth_of(builder, *a) - (int)depth_of(builder, *b)	    ?:
		       (int)(fields[a->field].step - fields[b->field].step) ?:
		       (int)a->field - (int)b->field;
}

/* Leaves the terms that take an adder, earliest first, and gives the sum of the constant ones. */
static int64_t gather_terms(struct builder *builder, struct values *terms, const char *name)
{
	int64_t constant = 0;
	size_t kept = 0;

	if (terms->count)
		qsort_r(terms->items, terms->count, sizeof(*terms->items), compare_terms, builder);
	for (size_t i = 0; i < terms->count; i++) {
		struct value term = terms->items[i];

		if (!span_extent(term.span) && !has_headroom(builder))
			constant += term.span.lo;
		else if (kept && share_a_table(builder, terms->items[kept - 1], term))
			terms->items[kept - 1] = value_add(builder, terms->items[kept - 1], term,
							   label("%s_term", name).text);
		else
			terms->items[kept++] = term;
	}
	terms->count = kept;
	return constant;
}

/* Always adds the two that are ready first, as Huffman would, which takes the fewest stages. */
struct value value_sum(struct builder *builder, struct values *terms, const char *name)
{
	int64_t constant = gather_terms(builder, terms, name);
	size_t n_terms = terms->count, next_term = 0, next_sum = n_terms;

	if (!n_terms)
		return value_constant(builder, constant, name);
	for (size_t i = 1; i < n_terms; i++) {
		struct value pair[2];

		for (int j = 0; j < 2; j++) {
			bool sum_first = next_term == n_terms ||
					 (next_sum < terms->count &&
					  depth_of(builder, terms->items[next_sum]) <
						  depth_of(builder, terms->items[next_term]));

			pair[j] = terms->items[sum_first ? next_sum++ : next_term++];
		}
		values_add(terms,
			   value_add(builder, pair[0], pair[1],
				     i + 1 < n_terms ? label("%s_part%zu", name, i).text : name));
	}
	return value_plus(terms->items[terms->count - 1], constant);
}

void finish_sums(struct builder *builder, const struct stage *stage, struct values *terms,
		 const int64_t *bias)
{
	for (uint32_t i = 0; i < stage->n_outputs; i++) {
		struct label name = output_label(builder, stage, i);

		builder->registers[stage->first_output + i] =
			value_plus(value_sum(builder, &terms[i], name.text), bias[i]);
		values_free(&terms[i]);
	}
}
