// SPDX-License-Identifier: BSD-2-Clause
/*
 * A pipeline has no branches, so every part runs. Those that are not picked get a handicap, which
 * puts their margins below any other's:
 *
 *	margin[i] = the greatest, over the parts, of factor * part's margin[i] - part's handicap
 */
#include <math.h>

#include "base/memory.h"
#include "lower/form.h"
#include "pipeline/stage.h"

/* Where the parts' scales are no multiples of the finest, a factor is at least this. */
#define LEAST_ROUNDED_FACTOR 0x1p16

struct part {
	/* The register of its first margin. */
	long first;
	struct scoring scoring;
	/* From its scale to the whole model's. */
	int64_t factor;
};

static double common_scale(const struct part *parts, uint32_t count)
{
	double finest = INFINITY;

	for (uint32_t i = 0; i < count; i++)
		finest = fmin(finest, parts[i].scoring.scale);
	for (uint32_t i = 0; i < count; i++)
		if (fmod(parts[i].scoring.scale, finest) != 0)
			return finest / LEAST_ROUNDED_FACTOR;
	return finest;
}

/* Sets the factors and the scoring, and gives bounds for all the margins at that scale. */
static int match_scales(const struct model *model, const struct pipeline *pipeline,
			struct part *parts, struct scoring *scoring, struct span *bounds)
{
	double scale = common_scale(parts, model->n_parts), error = 0;

	for (struct part *part = parts; part < parts + model->n_parts; part++) {
		double exact = part->scoring.scale / scale, factor = round(exact);

		for (uint32_t i = 0; i < model->n_outputs; i++) {
			struct span margin = pipeline->registers[part->first + i];
			double largest = fmax(span_magnitude(margin), 1);

			if (factor * largest > (double)MAX_MAGNITUDE / 4)
				return fail("the model's parts differ too much in precision");
			part->factor = (int64_t)factor;
			bounds->lo = MIN(bounds->lo, part->factor * margin.lo);
			bounds->hi = MAX(bounds->hi, part->factor * margin.hi);
			error = fmax(error,
				     part->scoring.error + fabs(exact - factor) * largest * scale);
		}
	}
	scoring->scale = scale * model->gain;
	scoring->error = error * model->gain;
	return 0;
}

/* Returns the register of the first part's handicap. The others' follow it. */
static long add_handicaps(const struct model *model, struct pipeline *pipeline, int64_t handicap)
{
	struct stage range = { .kind = STAGE_RANGE, .n_outputs = 1 };
	struct stage lookup = { .kind = STAGE_LOOKUP, .n_outputs = model->n_parts };
	struct span domain = pipeline->registers[model->selector];

	*append(range.inputs, range.n_inputs) = model->selector;
	for (uint32_t i = 0; i < model->n_parts - 1; i++) {
		struct span key = { model->cases[i], model->cases[i] };

		range_add_cuts(&range.range, &(struct spans){ &key, 1 }, domain);
	}
	range_sort_cuts(&range.range);

	long code = pipeline_add(pipeline, &range);

	if (code < 0)
		return -1;

	const struct range_stage *codes = &pipeline_writer(pipeline, code)->range;
	struct lookup_table *table =
		lookup_add_table(&lookup, (struct span){ 0, codes->n_cuts }, model->n_parts);

	for (uint32_t row = 0; row <= codes->n_cuts; row++) {
		uint32_t picked = switched_part(model, row ? codes->cuts[row - 1] : domain.lo);

		for (uint32_t i = 0; i < model->n_parts; i++)
			lookup_row(table, row)[i] = i == picked ? 0 : handicap;
	}
	lookup_add_read(&lookup, code, 0);
	return pipeline_add(pipeline, &lookup);
}

static long add_contender(struct pipeline *pipeline, const struct part *part, uint32_t width,
			  uint32_t handicap)
{
	struct stage stage = {
		.kind = STAGE_DENSE,
		.n_outputs = width,
		.dense.weights = xcalloc((size_t)(width + 1) * width, sizeof(int64_t)),
		.dense.bias = xcalloc(width, sizeof(int64_t)),
	};

	for (size_t i = 0; i < width; i++) {
		*append(stage.inputs, stage.n_inputs) = part->first + i;
		stage.dense.weights[i * width + i] = part->factor;
		stage.dense.weights[(size_t)width * width + i] = -1;
	}
	*append(stage.inputs, stage.n_inputs) = handicap;
	return pipeline_add(pipeline, &stage);
}

static long add_greater(struct pipeline *pipeline, uint32_t a, uint32_t b, uint32_t width,
			struct span clamp)
{
	struct stage stage = { .kind = STAGE_ALU, .alu.operation = ALU_MAX };

	for (uint32_t i = 0; i < 2 * width; i++)
		*append(stage.inputs, stage.n_inputs) = i < width ? a + i : b + i - width;
	for (uint32_t i = 0; i < width; i++)
		append(stage.alu.elements, stage.n_outputs)->clamp = clamp;
	return pipeline_add(pipeline, &stage);
}

long switched_lower(const struct model *model, const struct schema *schema,
		    struct pipeline *pipeline, struct scoring *scoring)
{
	autofree struct part *parts = xcalloc(model->n_parts, sizeof(*parts));
	struct span bounds = {};
	long best = -1;

	for (uint32_t i = 0; i < model->n_parts; i++) {
		parts[i].first =
			margins_lower(&model->parts[i], schema, pipeline, &parts[i].scoring);
		if (parts[i].first < 0)
			return -1;
	}
	if (match_scales(model, pipeline, parts, scoring, &bounds))
		return -1;

	long handicaps = add_handicaps(model, pipeline, bounds.hi - bounds.lo);

	if (handicaps < 0)
		return -1;
	for (uint32_t i = 0; i < model->n_parts; i++) {
		long next = add_contender(pipeline, &parts[i], model->n_outputs, handicaps + i);
		/* It never bites, but without it the proof would allow for a handicapped winner. */
		struct span clamp = i == model->n_parts - 1 ? bounds : NO_CLAMP;

		best = i && next >= 0 ? add_greater(pipeline, best, next, model->n_outputs, clamp) :
					next;
		if (best < 0)
			return -1;
	}
	return best;
}
