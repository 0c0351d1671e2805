// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/activation.h"

#include "base/memory.h"

static bool works_on_each(const struct stage *next, uint32_t i)
{
	if (next->kind == STAGE_ALU)
		return next->alu.operation == ALU_COPY && !next->alu.elements[i].bits;
	return lookup_table_of(next, i)->width == 1 && next->lookup.reads[i].first_output == i;
}

static const struct stage *finisher(const struct stage *stage, enum stage_kind kind)
{
	const struct stage *next = stage + 1;

	if (next->kind != kind || next->n_inputs != stage->n_outputs ||
	    next->n_outputs != stage->n_outputs)
		return NULL;
	for (uint32_t i = 0; i < next->n_inputs; i++)
		if (next->inputs[i] != stage->first_output + i || !works_on_each(next, i))
			return NULL;
	return stage->only_next_reads ? next : NULL;
}

struct activation activation_after(const struct stage *dense)
{
	const struct stage *alu = finisher(dense, STAGE_ALU);

	return (struct activation){ alu, alu ? finisher(alu, STAGE_LOOKUP) : NULL };
}

int64_t activation_value(struct activation activation, uint32_t i, int64_t index)
{
	struct span clamp = activation_element(activation, i).clamp;

	index = MIN(MAX(index, clamp.lo), clamp.hi);
	if (!activation.lookup)
		return index;

	const struct lookup_table *table = lookup_table_of(activation.lookup, i);

	index = MIN(MAX(index, table->first), table->first + table->n_rows - 1);
	return *lookup_row(table, index) + activation.lookup->lookup.bias[i];
}
