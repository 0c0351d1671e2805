// SPDX-License-Identifier: BSD-2-Clause
/* The stages that take only a few tables each. */
#include "export/p4/builder.h"

struct label output_label(const struct builder *builder, const struct stage *stage, uint32_t i)
{
	/* Where trees stand depends on how many inputs they happen to test. */
	if (builder->codes.count)
		return label("%s_%u", stage_name(stage), i);
	return label("%s%u_%u", stage_name(stage), builder->stage + 1, i);
}

struct label term_label(const struct builder *builder, const struct stage *stage, uint32_t input,
			uint32_t output)
{
	return label("%s_in%u", output_label(builder, stage, output).text, input);
}

void build_range(struct builder *builder, const struct stage *stage)
{
	struct value input = stage_input(builder, stage, 0);
	scoped(cases_free) struct cases cases =
		cases_between(builder, input, stage->range.cuts, stage->range.n_cuts);

	for (size_t i = 0; i < cases.count; i++)
		cases.values[i] = range_code(&stage->range, cases.values[i]);
	builder->registers[stage->first_output] =
		add_column(builder, &cases, label("%s_code", name_of(builder, input)).text, true);
}

void build_lookup(struct builder *builder, const struct stage *stage)
{
	autofree struct values *terms = xcalloc(stage->n_outputs, sizeof(*terms));

	for (uint32_t i = 0; i < stage->n_inputs && !builder->failed; i++) {
		const struct lookup_table *table = lookup_table_of(stage, i);
		struct value input = stage_input(builder, stage, i);
		scoped(cases_free) struct cases codes = cases_of(builder, input);
		scoped(cases_free) struct cases column = cases_new(builder, codes.step);

		for (uint32_t j = 0; j < table->width && !builder->failed; j++) {
			uint32_t output = stage->lookup.reads[i].first_output + j;
			struct label name = term_label(builder, stage, i, output);

			for (size_t k = 0; k < codes.count; k++)
				column.values[k] = lookup_row(table, codes.values[k])[j];
			values_add(&terms[output], add_column(builder, &column, name.text, false));
		}
	}
	finish_sums(builder, stage, terms, stage->lookup.bias);
}

static struct value operate(struct builder *builder, enum alu_operation operation, struct value a,
			    struct value b, const char *name)
{
	if (operation == ALU_MAX)
		return value_combine(builder, OP_MAX, a, b, label("%s_max", name).text);
	return value_add(builder, a, operation == ALU_SUBTRACT ? value_negate(builder, b) : b,
			 label("%s_sum", name).text);
}

void build_alu(struct builder *builder, const struct stage *stage)
{
	for (uint32_t i = 0; i < stage->n_outputs && !builder->failed; i++) {
		const struct alu_element *element = &stage->alu.elements[i];
		struct label name = output_label(builder, stage, i);
		struct value value = stage_input(builder, stage, i);

		if (stage->alu.operation != ALU_COPY)
			value = operate(builder, stage->alu.operation, value,
					stage_input(builder, stage, stage->n_outputs + i),
					name.text);
		value = value_slice(builder, value_plus(value, element->addend), element->shift,
				    element->bits, label("%s_bits", name.text).text);
		builder->registers[stage->first_output + i] =
			value_clamp(builder, value, element->clamp, name.text);
	}
}
