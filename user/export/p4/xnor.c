// SPDX-License-Identifier: BSD-2-Clause
/* Each byte of a word is the key of one table, which counts the agreeing bits for every unit. */
#include "export/p4/builder.h"

static void count_agreements(struct builder *builder, const struct stage *stage, uint32_t input,
			     unsigned int shift, struct values *terms)
{
	struct value word = stage_input(builder, stage, input);
	struct label name = label("%s_byte%u", name_of(builder, word), shift / 8);
	scoped(cases_free) struct cases bytes =
		cases_of(builder, value_slice(builder, word, shift, 8, name.text));
	scoped(cases_free) struct cases counts = cases_new(builder, bytes.step);

	for (uint32_t unit = 0; unit < stage->xnor.n_units && !builder->failed; unit++) {
		uint32_t weights = stage->xnor.weights[(size_t)unit * stage->n_inputs + input];

		for (size_t i = 0; i < bytes.count; i++)
			counts.values[i] =
				__builtin_popcount((uint8_t) ~(bytes.values[i] ^ weights >> shift));
		name = label("%s_byte%u", term_label(builder, stage, input, unit).text, shift / 8);
		values_add(&terms[unit], add_column(builder, &counts, name.text, false));
	}
}

/* The unit's bit, in its place in a word. */
static struct value sign_bit(struct builder *builder, struct value sum, uint32_t unit)
{
	scoped(cases_free) struct cases cases = cases_between(builder, sum, &(int64_t){ 1 }, 1);

	for (size_t i = 0; i < cases.count; i++)
		cases.values[i] = (int64_t)(cases.values[i] > 0) << unit % XNOR_WORD_BITS;
	return add_column(builder, &cases, label("%s_sign", name_of(builder, sum)).text, true);
}

void build_xnor(struct builder *builder, const struct stage *stage)
{
	const struct xnor_stage *xnor = &stage->xnor;
	autofree struct values *terms = xcalloc(xnor->n_units, sizeof(*terms));
	autofree struct values *outputs = xcalloc(stage->n_outputs, sizeof(*outputs));
	autofree int64_t *no_bias = xcalloc(stage->n_outputs, sizeof(*no_bias));

	for (uint32_t i = 0; i < stage->n_inputs; i++)
		for (unsigned int shift = 0; shift < XNOR_WORD_BITS && !builder->failed; shift += 8)
			count_agreements(builder, stage, i, shift, terms);

	for (uint32_t unit = 0; unit < xnor->n_units; unit++) {
		struct label name = label("%s_count", output_label(builder, stage, unit).text);
		struct value sum =
			value_plus(value_sum(builder, &terms[unit], name.text), xnor->bias[unit]);

		values_free(&terms[unit]);
		if (xnor->signs)
			values_add(&outputs[unit / XNOR_WORD_BITS], sign_bit(builder, sum, unit));
		else
			values_add(&outputs[unit], sum);
	}
	finish_sums(builder, stage, outputs, no_bias);
}
