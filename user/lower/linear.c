// SPDX-License-Identifier: BSD-2-Clause
/* A linear model becomes one dense stage. */
#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "lower/form.h"

/* The largest sum gets this many bits, which leaves room below a stage's limit for rounding. */
#define SUM_BITS 59
/* Plain products are cheapest. They will do if they leave a sum this many good bits. */
#define ENOUGH_BITS 38

/* Sums are multiplied by 2 to this power. */
static int choose_exponent(const struct model *model, const struct pipeline *pipeline)
{
	double largest = 0x1p-200;

	for (size_t j = 0; j < model->n_outputs; j++) {
		double sum = fabs(model->bias[j]);

		for (size_t i = 0; i < model->n_weighted; i++)
			sum += fabs(model->weights[i * model->n_outputs + j]) *
			       span_magnitude(pipeline->registers[i]);
		largest = fmax(largest, sum);
	}
	return SUM_BITS - 1 - ilogb(fmin(largest, DBL_MAX));
}

/* The bits that weights get below the unit of a sum: the more, the wider the keys are. */
static uint32_t choose_shift(const struct model *model, const struct pipeline *pipeline,
			     int exponent)
{
	double keys = 1, heaviest = 1;

	for (size_t i = 0; i < model->n_weighted; i++)
		keys += span_magnitude(pipeline->registers[i]);
	for (size_t i = 0; i < (size_t)model->n_weighted * model->n_outputs; i++)
		heaviest = fmax(heaviest, ldexp(fabs(model->weights[i]), exponent));
	if (ilogb(keys) < SUM_BITS - ENOUGH_BITS)
		return 0;
	return MAX(SUM_BITS - 1 - ilogb(heaviest), 0);
}

/* How far an output can be from the model's, over every input, in the stage's units. */
static double output_error(const struct model *model, const struct schema *schema,
			   const struct pipeline *pipeline, uint32_t shift, int exponent,
			   size_t output)
{
	double error = 0.5;

	for (size_t i = 0; i < model->n_weighted; i++) {
		double weight = ldexp(model->weights[i * model->n_outputs + output], exponent);
		double lost = fabs(remainder(weight, ldexp(1, -(int)shift)));

		error += lost * span_magnitude(pipeline->registers[i]) + (shift && weight != 0);
		if (schema->inputs[i].encoding == ENCODING_FIXED)
			error += fabs(weight) / 2;
	}
	return error;
}

long linear_lower(const struct model *model, const struct schema *schema, struct pipeline *pipeline,
		  struct scoring *scoring)
{
	size_t n_weights = (size_t)model->n_weighted * model->n_outputs;
	int exponent = choose_exponent(model, pipeline);
	uint32_t shift = choose_shift(model, pipeline, exponent);
	struct stage stage = {
		.kind = STAGE_DENSE,
		.n_outputs = model->n_outputs,
		.dense.weights = xcalloc(n_weights, sizeof(int64_t)),
		.dense.bias = xcalloc(model->n_outputs, sizeof(int64_t)),
		.dense.shift = shift,
	};

	/* An input with no weight is left out. */
	for (size_t i = 0; i < model->n_weighted; i++) {
		int64_t *weights = &stage.dense.weights[(size_t)stage.n_inputs * model->n_outputs];
		int64_t any = 0;

		for (size_t j = 0; j < model->n_outputs; j++)
			any |= weights[j] = llround(ldexp(model->weights[i * model->n_outputs + j],
							  exponent + (int)shift));
		if (any)
			*append(stage.inputs, stage.n_inputs) = i;
	}

	scoring->scale = ldexp(model->gain, -exponent);
	for (size_t i = 0; i < model->n_outputs; i++) {
		double error = output_error(model, schema, pipeline, shift, exponent, i);

		stage.dense.bias[i] = llround(ldexp(model->bias[i], exponent));
		scoring->error = fmax(scoring->error, error * scoring->scale);
	}
	return pipeline_add(pipeline, &stage);
}
