// SPDX-License-Identifier: BSD-2-Clause
/*
 * Most switches do not multiply, so products are looked up: whole for a narrow input, and else a
 * byte at a time. A product is shifted as a whole, so the bits that the shift takes from the
 * bytes' products are summed apart, and their carry is added.
 *
 * Only a software switch has room for a large matrix, and there it is multiplied out.
 */
#include "export/p4/builder.h"

#define SLICE_BITS 8
#define MAX_SLICES (64 / SLICE_BITS)
/* In all tables so far. That is some 4,000 products, where a switch's metadata holds 300. */
#define MAX_LOOKED_UP_CELLS (1U << 20)

/* Cases whose values add up to the input. Gives how many. */
static size_t slice_input(struct builder *builder, struct value input, struct cases *slices)
{
	if (is_column(builder, input) || !(span_extent(input.span) >> SLICE_BITS)) {
		slices[0] = cases_of(builder, input);
		return 1;
	}
	input = value_rebase(builder, input, input.span.lo);

	size_t count = howmany(field_bits(value_max(input)), SLICE_BITS);

	for (size_t i = 0; i < count; i++) {
		struct label name = label("%s_byte%zu", name_of(builder, input), i);

		slices[i] =
			cases_of(builder, value_slice(builder, value_plus(input, -input.base),
						      i * SLICE_BITS,
						      i + 1 < count ? SLICE_BITS : 0, name.text));
		for (size_t j = 0; j < slices[i].count; j++)
			slices[i].values[j] =
				(slices[i].values[j] << i * SLICE_BITS) + (i ? 0 : input.base);
	}
	return count;
}

static void add_product(struct builder *builder, const struct cases *slices, size_t n_slices,
			int64_t weight, uint32_t shift, struct values *terms, const char *name)
{
	scoped(values_free) struct values remainders = {};

	for (size_t i = 0; i < n_slices; i++) {
		struct label part = n_slices > 1 ? label("%s_byte%zu", name, i) : label("%s", name);
		scoped(cases_free) struct cases column = cases_new(builder, slices[i].step);

		for (size_t j = 0; j < column.count; j++)
			column.values[j] =
				(int64_t)dense_product(weight, slices[i].values[j], shift);
		values_add(terms, add_column(builder, &column, part.text, false));
		if (n_slices == 1 || !shift)
			continue;
		for (size_t j = 0; j < column.count; j++)
			column.values[j] =
				(int64_t)((uint64_t)weight * slices[i].values[j] & low_bits(shift));
		values_add(&remainders,
			   add_column(builder, &column, label("%s_low", part.text).text, true));
	}
	if (remainders.count)
		values_add(terms,
			   value_slice(builder,
				       value_sum(builder, &remainders, label("%s_low", name).text),
				       shift, 0, label("%s_carry", name).text));
}

static void look_up_products(struct builder *builder, const struct stage *stage, uint32_t input,
			     struct values *terms)
{
	const int64_t *weights = &stage->dense.weights[(size_t)input * stage->n_outputs];
	struct cases slices[MAX_SLICES];
	size_t n_slices = slice_input(builder, stage_input(builder, stage, input), slices);

	for (uint32_t j = 0; j < stage->n_outputs && !builder->failed; j++)
		if (weights[j] || has_headroom(builder))
			add_product(builder, slices, n_slices, weights[j], stage->dense.shift,
				    &terms[j], term_label(builder, stage, input, j).text);
	while (n_slices)
		cases_free(&slices[--n_slices]);
}

static void multiply_products(struct builder *builder, const struct stage *stage, uint32_t input,
			      struct values *terms)
{
	const int64_t *weights = &stage->dense.weights[(size_t)input * stage->n_outputs];
	struct value given = stage_input(builder, stage, input);
	struct value plus = value_rebase(builder, given, given.span.lo);
	struct value minus = value_negate(builder, given);

	for (uint32_t j = 0; j < stage->n_outputs && !builder->failed; j++)
		if (weights[j])
			values_add(&terms[j],
				   value_scale(builder, weights[j] > 0 ? plus : minus,
					       llabs(weights[j]), stage->dense.shift,
					       term_label(builder, stage, input, j).text));
}

/* In the tables that slice_input() would give. */
static uint64_t count_cases(const struct builder *builder, struct value input)
{
	uint64_t extent = span_extent(input.span);

	if (is_column(builder, input))
		return builder->sheets[builder->program->fields[input.field].step].n_cases;
	return extent >> SLICE_BITS ? howmany(bits_for(extent), SLICE_BITS) << SLICE_BITS :
				      extent + 1;
}

void build_dense(struct builder *builder, const struct stage *stage)
{
	autofree struct values *terms = xcalloc(stage->n_outputs, sizeof(*terms));
	uint64_t cells = builder->cells;

	for (uint32_t i = 0; i < stage->n_inputs; i++)
		cells += count_cases(builder, stage_input(builder, stage, i)) * stage->n_outputs;

	/* With headroom no weight may be in the program's text. */
	bool looks_up = cells <= MAX_LOOKED_UP_CELLS || has_headroom(builder);

	for (uint32_t i = 0; i < stage->n_inputs && !builder->failed; i++)
		(looks_up ? look_up_products : multiply_products)(builder, stage, i, terms);
	finish_sums(builder, stage, terms, stage->dense.bias);
}
