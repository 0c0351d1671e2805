/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A dense stage of any width, with the alu stage that finishes its sums. A vector holds one input
 * of several rows, as doubles: a fused multiply-add that rounds down, into a sum that starts at
 * origin.h's, is exactly sum += weight * value >> shift.
 *
 * Such a sum has only 52 bits. But registers are as wide as the wildest input needs, so real rows
 * fit. A tile with a value that is too large takes scalar products of 128 bits.
 */
#pragma once

#include "cpu/runner.h"

/* Outputs are computed so many at a time. */
#define WIDE_BLOCK 4

union wide_weight {
	uint64_t whole;
	/* With the stage's shift. */
	double real;
};

struct wide_layer {
	const struct stage *stage;
	/* The alu stage, or else the dense stage itself. */
	const struct stage *last;
	/* One for each output, with the bias in its addend. */
	struct alu_element *elements;
	/* False if there is no shift and sums could be too large: lanes are then integers. */
	bool reals;
	/* By block, then input, then output. */
	union wide_weight *weights;
	/* A power of two. Values from -limit to limit - 1 keep every sum of doubles in range. */
	uint64_t limit;
	void *tile;
	size_t tile_rows;
	/* False if a value is past the limit. NULL if this CPU or these weights need scalars. */
	bool (*run_tile)(const struct wide_layer *layer, const struct columns *columns, size_t row);
};

struct wide_layer *wide_layer_new(const struct pipeline *pipeline, const struct stage *stage);
void wide_layer_free(struct wide_layer *layer);
/* The columns' outputs are those of the last stage. */
void wide_layer_run(const struct wide_layer *layer, const struct columns *columns);

/* Sets `run_tile` and `tile_rows`, if this CPU has a kernel. */
void wide_choose_kernel(struct wide_layer *layer);
