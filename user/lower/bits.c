// SPDX-License-Identifier: BSD-2-Clause
/* Trees over bits become an alu stage that takes the bits, and a forest stage. */
#include "base/memory.h"
#include "lower/form.h"

long bits_lower(const struct model *model, const struct schema *schema, struct pipeline *pipeline,
		struct scoring *scoring)
{
	scoped(pipeline_free) struct pipeline over_bits = {};
	struct model trees = *model;

	trees.trees = model->inner->trees;
	trees.n_trees = model->inner->n_trees;
	for (uint32_t i = 0; i < model->n_bits; i++)
		pipeline_add_input(&over_bits, (struct span){ 0, 1 });
	if (trees_lower(&trees, NULL, &over_bits, scoring) < 0)
		return -1;

	struct stage *last = &over_bits.stages[--over_bits.n_stages];
	scoped(stage_free) struct stage forest = take(*last);
	struct stage alu = { .kind = STAGE_ALU, .alu.operation = ALU_COPY };

	/* A bit is its own code, so each range stage only says which bit is read. */
	for (uint32_t i = 0; i < forest.n_inputs; i++) {
		uint32_t bit = model->bits[over_bits.stages[i].inputs[0]];

		*append(alu.inputs, alu.n_inputs) = bit / KEY_BITS;
		*append(alu.alu.elements, alu.n_outputs) =
			(struct alu_element){ .shift = bit % KEY_BITS, .bits = 1, NO_CLAMP };
		forest.inputs[i] = pipeline->n_registers + i;
	}
	if (alu.n_inputs && pipeline_add(pipeline, &alu) < 0)
		return -1;
	return pipeline_add(pipeline, &forest);
}
