// SPDX-License-Identifier: BSD-2-Clause
#include "cpu/wide.h"

#include <fenv.h>
#include <math.h>

#include "pipeline/activation.h"

#define SCALAR_ROWS 4
/* One less than ORIGIN_REACH allows, since each product may be rounded away from zero. */
#define REAL_SUM_BITS 50

static double real_weight(const struct stage *stage, size_t index)
{
	return ldexp((double)stage->dense.weights[index], -(int)stage->dense.shift);
}

/* 0 if doubles cannot hold the weights. */
static uint64_t find_limit(const struct stage *stage)
{
	size_t width = stage->n_outputs;
	double heaviest = 0.5;

	for (size_t j = 0; j < width; j++) {
		double sum = 0;

		for (size_t at = j; at < stage->n_inputs * width; at += width) {
			if ((int64_t)(double)stage->dense.weights[at] != stage->dense.weights[at])
				return 0;
			sum += fabs(real_weight(stage, at));
		}
		heaviest = fmax(heaviest, sum);
	}
	return (uint64_t)ldexp(1, REAL_SUM_BITS - 1 - ilogb(heaviest));
}

static bool stays_within(const struct pipeline *pipeline, const struct stage *stage, uint64_t limit)
{
	for (uint32_t i = 0; i < stage->n_inputs; i++)
		if (span_magnitude(pipeline->registers[stage->inputs[i]]) >= (double)limit)
			return false;
	return true;
}

static union wide_weight *place_weights(const struct stage *stage, bool reals)
{
	size_t width = stage->n_outputs, n_inputs = stage->n_inputs;
	union wide_weight *placed = xcalloc(roundup(width, WIDE_BLOCK), n_inputs * sizeof(*placed));

	for (size_t at = 0; at < n_inputs * width; at++) {
		size_t i = at / width, j = at % width;
		union wide_weight *weight =
			&placed[(j / WIDE_BLOCK * n_inputs + i) * WIDE_BLOCK + j % WIDE_BLOCK];

		if (reals)
			weight->real = real_weight(stage, at);
		else
			weight->whole = stage->dense.weights[at];
	}
	return placed;
}

struct wide_layer *wide_layer_new(const struct pipeline *pipeline, const struct stage *stage)
{
	struct activation activation = activation_after(stage);
	struct wide_layer *layer = xcalloc(1, sizeof(*layer));

	layer->stage = stage;
	layer->last = activation.alu ?: stage;
	layer->elements = xcalloc(stage->n_outputs, sizeof(*layer->elements));
	for (uint32_t j = 0; j < stage->n_outputs; j++) {
		layer->elements[j] = activation_element(activation, j);
		layer->elements[j].addend += stage->dense.bias[j];
	}
	layer->limit = find_limit(stage);
	layer->reals = stage->dense.shift || stays_within(pipeline, stage, layer->limit);
	layer->tile_rows = BATCH_ROWS;
	if (layer->limit || !layer->reals)
		wide_choose_kernel(layer);
	if (layer->run_tile) {
		layer->weights = place_weights(stage, layer->reals);
		layer->tile =
			xaligned(CACHE_LINE, stage->n_inputs, layer->tile_rows * sizeof(double));
	}
	return layer;
}

void wide_layer_free(struct wide_layer *layer)
{
	free(layer->elements);
	free(layer->weights);
	free(layer->tile);
	free(layer);
}

/* Shifting 128 bits is slow, so the products' upper words are added up first, and shifted once. */
static __always_inline void sum_rows(const struct wide_layer *layer, const struct columns *columns,
				     size_t output, size_t first_row)
{
	const struct stage *stage = layer->stage;
	const int64_t *weight = &stage->dense.weights[output];
	uint32_t shift = stage->dense.shift & 63;
	uint64_t upper[SCALAR_ROWS] = {}, lower[SCALAR_ROWS] = {};

	for (size_t i = 0; i < stage->n_inputs; i++, weight += stage->n_outputs) {
		const int64_t *values = columns->registers[stage->inputs[i]] + first_row;

		UNROLLED(row, SCALAR_ROWS) {
			__int128 product = dense_product(*weight, values[row], 0);

			upper[row] += (uint64_t)(product >> 64);
			lower[row] += (uint64_t)product >> shift;
		}
	}
	UNROLLED(row, SCALAR_ROWS)
		columns->outputs[output][first_row + row] =
			(int64_t)(lower[row] + (upper[row] << 1 << (63 - shift)));
}

static void run_scalar(const struct wide_layer *layer, const struct columns *columns, size_t first)
{
	size_t end = MIN(first + layer->tile_rows, columns->n_rows);

	for (size_t row = first; row < end; row += SCALAR_ROWS)
		for (size_t j = 0; j < layer->stage->n_outputs; j++)
			sum_rows(layer, columns, j, row);
	for (size_t j = 0; j < layer->stage->n_outputs; j++)
		for (size_t row = first; row < end; row++)
			columns->outputs[j][row] =
				alu_finish(&layer->elements[j], columns->outputs[j][row]);
}

/* The kernel is called through a pointer, so no compiler moves its work past the change of mode. */
void wide_layer_run(const struct wide_layer *layer, const struct columns *columns)
{
	int rounding = fegetround();

	fesetround(FE_DOWNWARD);
	for (size_t row = 0; row < columns->n_rows; row += layer->tile_rows)
		if (!layer->run_tile || !layer->run_tile(layer, columns, row))
			run_scalar(layer, columns, row);
	fesetround(rounding);
}
