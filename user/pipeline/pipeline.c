// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/pipeline.h"

#include "base/error.h"
#include "base/memory.h"
#include "pipeline/stage.h"

static const struct stage_type *const types[STAGE_KINDS] = {
	[STAGE_RANGE] = &range_type,	 [STAGE_FOREST] = &forest_type,
	[STAGE_LOOKUP] = &lookup_type,	 [STAGE_ALU] = &alu_type,
	[STAGE_DENSE] = &dense_type,	 [STAGE_XNOR] = &xnor_type,
	[STAGE_LATTICE] = &lattice_type, [STAGE_DECIDE] = &decide_type,
};

const char *stage_name(const struct stage *stage)
{
	return types[stage->kind]->name;
}

void stage_free(struct stage *stage)
{
	if (types[stage->kind])
		types[stage->kind]->free(stage);
	free(stage->inputs);
}

void pipeline_add_input(struct pipeline *pipeline, struct span bounds)
{
	*append(pipeline->registers, pipeline->n_registers) = bounds;
	pipeline->n_inputs++;
}

struct span *stage_domains(const struct pipeline *pipeline, const struct stage *stage)
{
	struct span *domains = xcalloc(stage->n_inputs, sizeof(*domains));

	for (uint32_t i = 0; i < stage->n_inputs; i++)
		domains[i] = pipeline->registers[stage->inputs[i]];
	return domains;
}

static size_t stages_up_to(const struct pipeline *pipeline, uint32_t reg)
{
	return bisect(pipeline->n_stages, i, pipeline->stages[i].first_output <= reg);
}

static void note_reads(struct pipeline *pipeline, const struct stage *reader)
{
	for (uint32_t i = 0; i < reader->n_inputs; i++) {
		size_t after = stages_up_to(pipeline, reader->inputs[i]);

		if (after && after < pipeline->n_stages)
			pipeline->stages[after - 1].only_next_reads = false;
	}
}

long pipeline_add(struct pipeline *pipeline, struct stage *given)
{
	scoped(stage_free) struct stage stage = take(*given);

	if (!stage.n_outputs || stage.n_outputs > MAX_REGISTERS - pipeline->n_registers)
		return fail("a pipeline has at most %d registers", MAX_REGISTERS);
	for (uint32_t i = 0; i < stage.n_inputs; i++)
		if (stage.inputs[i] >= pipeline->n_registers)
			return fail("a stage reads a register before it is written");

	autofree struct span *inputs = stage_domains(pipeline, &stage);
	autofree struct span *outputs = xcalloc(stage.n_outputs, sizeof(*outputs));
	uint32_t first_output = pipeline->n_registers;

	if (types[stage.kind]->prove(&stage, inputs, outputs))
		return fail_in("%s stage", stage_name(&stage));

	for (uint32_t i = 0; i < stage.n_outputs; i++)
		*append(pipeline->registers, pipeline->n_registers) = outputs[i];
	note_reads(pipeline, &stage);
	stage.first_output = first_output;
	stage.only_next_reads = true;
	*append(pipeline->stages, pipeline->n_stages) = take(stage);
	return first_output;
}

void pipeline_free(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i < pipeline->n_stages; i++)
		stage_free(&pipeline->stages[i]);
	free(pipeline->stages);
	free(pipeline->registers);
	*pipeline = (struct pipeline){};
}

const struct stage *pipeline_writer(const struct pipeline *pipeline, uint32_t reg)
{
	size_t after = stages_up_to(pipeline, reg);

	return after ? &pipeline->stages[after - 1] : NULL;
}

void pipeline_write(const struct pipeline *pipeline, struct buffer *out)
{
	put_uint(out, pipeline->n_stages);
	for (uint32_t i = 0; i < pipeline->n_stages; i++) {
		const struct stage *stage = &pipeline->stages[i];

		put_uint(out, stage->kind);
		put_uint(out, stage->n_outputs);
		put_uint(out, stage->n_inputs);
		for (uint32_t j = 0; j < stage->n_inputs; j++)
			put_uint(out, stage->inputs[j]);
		types[stage->kind]->write(stage, out);
	}
}

static int read_stage(struct pipeline *pipeline, struct reader *in)
{
	uint32_t kind = get_uint(in, UINT32_MAX);

	if (kind >= STAGE_KINDS || !types[kind])
		return fail("stage kind %u needs a newer xdpml", kind);

	scoped(stage_free) struct stage stage = { .kind = kind };

	stage.n_outputs = get_uint(in, MAX_REGISTERS);
	stage.n_inputs = get_count(in, MAX_REGISTERS);
	stage.inputs = xcalloc(stage.n_inputs, sizeof(*stage.inputs));
	for (uint32_t i = 0; i < stage.n_inputs; i++)
		stage.inputs[i] = get_uint(in, MAX_REGISTERS);
	types[kind]->read(&stage, in);

	if (in->failed)
		return fail("a %s stage is damaged", stage_name(&stage));
	return pipeline_add(pipeline, &stage) < 0 ? -1 : 0;
}

int pipeline_read(struct pipeline *pipeline, struct reader *in)
{
	for (size_t left = get_count(in, MAX_REGISTERS); left; left--)
		if (read_stage(pipeline, in))
			return -1;
	if (!pipeline->n_stages || pipeline_decision(pipeline)->kind != STAGE_DECIDE)
		return fail("the pipeline does not end in a decision");
	return 0;
}
