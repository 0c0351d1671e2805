// SPDX-License-Identifier: BSD-2-Clause
/* One dense stage. Each output gets the finest step at which no input can make it too wide. */
#include "lower/layer/lowering.h"

/* Inputs wider than this leave weights too few bits, unless products are shifted. */
#define WIDE_INPUT_BITS 30
#define WEIGHT_BITS 59
/* Sums this narrow get weights of 16 bits at most, which vector units and multipliers take. */
#define NARROW_SUM_BITS 32

/* What one unit of an input's register adds to an output. */
static double unit_weight(const struct layer *layer, const struct lowering *lowering, size_t input,
			  size_t output)
{
	return layer->dense.weights[input * layer->n_outputs + output] *
	       lowering->inputs[input].step;
}

/* From the least to the most that an output can be, with zero between. Rounded unless step is 0. */
static double output_extent(const struct layer *layer, const struct lowering *lowering,
			    size_t output, double step)
{
	double bias = layer->dense.bias[output];
	double lo = step ? round(bias / step) * step : bias, hi = lo;

	for (size_t i = 0; i < layer->n_inputs; i++) {
		struct span bounds = wire_bounds(lowering, i);
		double weight = unit_weight(layer, lowering, i, output);

		weight = step ? round(weight / step) * step : weight;
		lo += fmin(weight * (double)bounds.lo, weight * (double)bounds.hi);
		hi += fmax(weight * (double)bounds.lo, weight * (double)bounds.hi);
	}
	/* A sign takes a bit of its own. */
	return lo < 0 ? 2 * fmax(-lo, hi) : hi;
}

static double choose_step(const struct layer *layer, const struct lowering *lowering, size_t output,
			  bool wide)
{
	double step = layer_step(layer, output_extent(layer, lowering, output, 0));

	if (layer->step || !layer->bits || wide)
		return step;
	for (size_t i = 0; i < layer->n_inputs && layer->bits <= NARROW_SUM_BITS; i++)
		while (fabs(unit_weight(layer, lowering, i, output)) > INT16_MAX * step)
			step *= 2;

	/* A vector's lanes are signed, and an activation adds to them. */
	int bits = (int)layer->bits - (layer->bits == NARROW_SUM_BITS);

	/* Rounding the weights may have widened the sum. */
	while (output_extent(layer, lowering, output, step) >= ldexp(step, bits))
		step *= 2;
	return step;
}

static bool has_wide_input(const struct layer *layer, const struct lowering *lowering)
{
	for (size_t i = 0; i < layer->n_inputs; i++)
		if (span_bits(wire_bounds(lowering, i)) > WIDE_INPUT_BITS)
			return true;
	return false;
}

static uint32_t choose_shift(const struct layer *layer, const struct lowering *lowering)
{
	double heaviest = 1;

	for (size_t i = 0; i < layer->n_inputs; i++)
		for (size_t j = 0; j < layer->n_outputs; j++)
			heaviest = fmax(heaviest, fabs(unit_weight(layer, lowering, i, j)) /
							  lowering->outputs[j].step);
	return MAX(WEIGHT_BITS - 1 - ilogb(fmin(heaviest, 0x1p61)), 0);
}

/* An input whose weights all round to zero is left out. */
static void add_input(struct stage *stage, const struct layer *layer,
		      const struct lowering *lowering, size_t input)
{
	int64_t *weights = &stage->dense.weights[(size_t)stage->n_inputs * layer->n_outputs];
	const struct wire *wire = &lowering->inputs[input];
	double largest = span_magnitude(wire_bounds(lowering, input));
	int64_t any = 0;

	for (size_t j = 0; j < layer->n_outputs; j++) {
		struct wire *output = &lowering->outputs[j];
		double weight = unit_weight(layer, lowering, input, j);
		double unit = ldexp(output->step, -(int)stage->dense.shift);

		any |= weights[j] = steps_in(weight, unit);
		output->error += fabs(weight) * wire->error / wire->step +
				 fabs((double)weights[j] * unit - weight) * largest +
				 (stage->dense.shift && weights[j] ? output->step : 0);
	}
	if (any)
		*append(stage->inputs, stage->n_inputs) = wire->reg;
}

int dense_lower(const struct layer *layer, const struct lowering *lowering)
{
	size_t width = layer->n_outputs;
	bool wide = has_wide_input(layer, lowering);
	double coarsest = 0;
	struct stage stage = {
		.kind = STAGE_DENSE,
		.n_outputs = width,
		.dense.weights = xcalloc(layer->n_inputs * width, sizeof(int64_t)),
		.dense.bias = xcalloc(width, sizeof(int64_t)),
	};

	for (size_t j = 0; j < width; j++) {
		lowering->outputs[j].step = choose_step(layer, lowering, j, wide);
		coarsest = fmax(coarsest, lowering->outputs[j].step);
	}
	for (size_t j = 0; j < width; j++) {
		struct wire *output = &lowering->outputs[j];

		/* An output that is always 0 would otherwise get a step that no shift can undo. */
		if (lowering->last || output_extent(layer, lowering, j, 0) == 0)
			output->step = coarsest;
		stage.dense.bias[j] = steps_in(layer->dense.bias[j], output->step);
		output->error =
			fabs((double)stage.dense.bias[j] * output->step - layer->dense.bias[j]);
	}
	stage.dense.shift = wide ? choose_shift(layer, lowering) : 0;
	for (size_t i = 0; i < layer->n_inputs; i++)
		add_input(&stage, layer, lowering, i);
	return lowering_add(lowering, &stage);
}
