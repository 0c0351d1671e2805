// SPDX-License-Identifier: BSD-2-Clause
#include "cpu/engine.h"

#include "cpu/runner.h"

static const struct runner *const runners[STAGE_KINDS] = {
	[STAGE_RANGE] = &range_runner,	   [STAGE_FOREST] = &forest_runner,
	[STAGE_LOOKUP] = &lookup_runner,   [STAGE_ALU] = &alu_runner,
	[STAGE_DENSE] = &dense_runner,	   [STAGE_XNOR] = &xnor_runner,
	[STAGE_LATTICE] = &lattice_runner, [STAGE_DECIDE] = &decide_runner,
};

struct engine {
	const struct pipeline *pipeline;
	/* One for each stage. */
	void **plans;
	/* The registers after the inputs, which stay in the batch. */
	int64_t (*written)[BATCH_ROWS];
	/* For each register: its column, and whether the decision depends on that. */
	const int64_t **registers;
	bool *needed;
};

/* A stage is run if its first output is marked. */
static void mark_needed(const struct pipeline *pipeline, bool *needed)
{
	needed[pipeline_decision(pipeline)->first_output] = true;
	for (uint32_t i = pipeline->n_stages; i--;) {
		const struct stage *stage = &pipeline->stages[i];

		for (uint32_t j = 0; j < stage->n_outputs; j++)
			needed[stage->first_output] |= needed[stage->first_output + j];
		for (uint32_t j = 0; j < stage->n_inputs && needed[stage->first_output]; j++) {
			const struct stage *range =
				runners[stage->kind]->absorbs_ranges ?
					range_writer(pipeline, stage->inputs[j]) :
					NULL;

			needed[range ? range->inputs[0] : stage->inputs[j]] = true;
		}
	}
}

static void plan_stage(struct engine *engine, uint32_t number)
{
	const struct stage *stage = &engine->pipeline->stages[number];
	const struct runner *runner = runners[stage->kind];

	if (runner->plan_new)
		engine->plans[number] = runner->plan_new(engine->pipeline, stage);
	if (!runner->last_stage)
		return;
	for (const struct stage *done = runner->last_stage(engine->plans[number]); done > stage;
	     done--)
		engine->needed[done->first_output] = false;
}

struct engine *engine_new(const struct pipeline *pipeline)
{
	struct engine *engine = xcalloc(1, sizeof(*engine));

	engine->pipeline = pipeline;
	engine->plans = xcalloc(pipeline->n_stages, sizeof(*engine->plans));
	engine->written = (void *)batch_columns_new(pipeline->n_registers - pipeline->n_inputs);
	engine->registers = xcalloc(pipeline->n_registers, sizeof(*engine->registers));
	engine->needed = xcalloc(pipeline->n_registers, sizeof(*engine->needed));
	for (uint32_t i = pipeline->n_inputs; i < pipeline->n_registers; i++)
		engine->registers[i] = engine->written[i - pipeline->n_inputs];

	mark_needed(pipeline, engine->needed);
	for (uint32_t i = 0; i < pipeline->n_stages; i++)
		if (engine->needed[pipeline->stages[i].first_output])
			plan_stage(engine, i);
	return engine;
}

void engine_free(struct engine *engine)
{
	for (uint32_t i = 0; i < engine->pipeline->n_stages; i++)
		if (engine->plans[i])
			runners[engine->pipeline->stages[i].kind]->plan_free(engine->plans[i]);
	free(engine->plans);
	free(engine->written);
	free(engine->registers);
	free(engine->needed);
	free(engine);
}

bool engine_reads(const struct engine *engine, uint32_t input)
{
	return engine->needed[input];
}

void engine_run(struct engine *engine, struct batch *batch)
{
	const struct pipeline *pipeline = engine->pipeline;
	struct columns columns = { .registers = engine->registers, .n_rows = batch->n_rows };
	const struct stage *decision = pipeline_decision(pipeline);

	for (size_t i = 0; i < pipeline->n_inputs; i++)
		engine->registers[i] = &batch->keys[i * BATCH_ROWS];
	for (uint32_t i = 0; i < pipeline->n_stages; i++) {
		const struct stage *stage = &pipeline->stages[i];

		columns.outputs = &engine->written[stage->first_output - pipeline->n_inputs];
		if (engine->needed[stage->first_output])
			runners[stage->kind]->run(stage, engine->plans[i], &columns);
	}

	for (size_t row = 0; row < batch->n_rows; row++)
		batch->classes[row] = engine->registers[decision->first_output][row];
	for (size_t i = 0; i < decision->n_inputs; i++)
		memcpy(&batch->margins[i * BATCH_ROWS], engine->registers[decision->inputs[i]],
		       batch->n_rows * sizeof(int64_t));
}
