// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/random_lattice.h"

#include "base/memory.h"
#include "tests/support/require.h"

#define MAX_RANDOM_SIZE 2200

void random_lattice_fill(struct stage *stage, struct random *random)
{
	struct lattice_stage *lattice = &stage->lattice;
	size_t count = (size_t)stage->n_outputs * lattice->shape.per_output;

	lattice->shape.axes = xcalloc(count * lattice->shape.rank, sizeof(uint32_t));
	lattice->vertices = xcalloc(count * lattice_size(&lattice->shape), sizeof(uint16_t));
	lattice->bias = xcalloc(stage->n_outputs, sizeof(int64_t));
	for (size_t i = 0; i < count * lattice->shape.rank; i++)
		lattice->shape.axes[i] = random_below(random, stage->n_inputs);
	for (size_t i = 0; i < count * lattice_size(&lattice->shape); i++)
		lattice->vertices[i] =
			random_below(random, 2) ? random_next(random) : -random_below(random, 2);
	for (size_t j = 0; j < stage->n_outputs; j++)
		lattice->bias[j] = (int64_t)random_below(random, 999) -
				   (int64_t)lattice->shape.per_output * INT16_MAX * LATTICE_STEP;
}

struct lattice_shape random_lattice_shape(struct random *random)
{
	struct lattice_shape shape = { random_below(random, 2) };

	shape.side = 2 + random_below(random, 2) * random_below(random, 5);
	shape.rank = 1 + random_below(random, 9);
	while (lattice_size(&shape) > MAX_RANDOM_SIZE)
		shape.rank--;
	shape.per_output = 1 + random_below(random, 1 << random_below(random, 6));
	return shape;
}

static uint32_t add(struct pipeline *pipeline, struct stage *stage)
{
	long first = pipeline_add(pipeline, stage);

	require(first >= 0);
	return first;
}

static uint32_t add_coordinate(struct pipeline *pipeline, uint32_t input, uint64_t top)
{
	struct stage stage = { STAGE_RANGE, xmemdup(&input, 1, sizeof(input)), 1, .n_outputs = 1 };
	struct span domain = pipeline->registers[input];
	uint64_t n_cuts = MIN(top, span_extent(domain));

	for (uint64_t i = 1; i <= n_cuts; i++)
		*append(stage.range.cuts, stage.range.n_cuts) =
			(int64_t)(domain.lo + span_extent(domain) / n_cuts * i);
	return add(pipeline, &stage);
}

struct bundle random_lattice_bundle(struct lattice_shape shape, uint32_t outputs, uint32_t columns,
				    struct random *random)
{
	struct model_shape no_trees = { 0, 1, 0, outputs, .columns = columns, .thresholds = 1 };
	struct bundle bundle = random_bundle(&no_trees, random);
	struct pipeline *pipeline = &bundle.pipeline;
	struct stage stage = { STAGE_LATTICE, .n_outputs = outputs, .lattice.shape = shape };
	struct stage decision = pipeline->stages[--pipeline->n_stages];

	while (pipeline->n_stages)
		stage_free(&pipeline->stages[--pipeline->n_stages]);
	pipeline->n_registers = pipeline->n_inputs;

	for (uint32_t i = 0; i < pipeline->n_inputs; i++) {
		uint32_t coordinate = add_coordinate(pipeline, i, lattice_top_coordinate(&shape));

		*append(stage.inputs, stage.n_inputs) = coordinate;
	}
	random_lattice_fill(&stage, random);
	for (uint32_t j = 0, first = add(pipeline, &stage); j < outputs; j++) {
		decision.inputs[j] = first + j;
		decision.decide.offsets[j] = 0;
	}
	add(pipeline, &decision);
	return bundle;
}
