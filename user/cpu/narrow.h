/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Dense stages whose inputs and weights have 16 bits and whose sums have 32, as a network's do. A
 * vector holds two inputs of each of several rows, and one instruction multiplies and adds both.
 * A tile of rows goes through layer after layer without leaving the first-level cache.
 */
#pragma once

#include "cpu/runner.h"

/* Outputs are computed so many at a time. */
#define NARROW_BLOCK 4
#define MAX_TILE_ROWS 64

struct narrow_output {
	/* With the activation's addend. */
	int32_t bias;
	int32_t shift;
	int32_t lo, hi;
};

struct narrow_layer {
	size_t n_pairs, n_blocks;
	/* By block, then pair of inputs, then output. The second input's is the upper half. */
	uint32_t *weights;
	struct narrow_output *outputs;
};

struct narrow_chain {
	struct narrow_layer *layers;
	size_t n_layers;
	/* The last is a dense stage, or the alu stage that finishes its sums. */
	const struct stage *first, *last;
	/* Two tiles, each with room for the widest layer's inputs. */
	void *tiles[2];
	/* The columns' outputs are those of the last stage. */
	void (*run)(const struct narrow_chain *chain, const struct columns *columns);
};

/* As many stages from this one on as can go together, or NULL if it is not narrow itself. */
struct narrow_chain *narrow_chain_new(const struct pipeline *pipeline, const struct stage *stage);
void narrow_chain_free(struct narrow_chain *chain);

/* Sets `run` for this CPU. */
void narrow_choose_kernel(struct narrow_chain *chain);
