// SPDX-License-Identifier: BSD-2-Clause
/* Interpolates for several rows at once, one to a lane. */
#include "cpu/runner.h"

#define LANES 8
/* Has code of its own, which keeps the sort in registers. */
#define COMMON_RANK 6

typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef int32_t signed_lanes __attribute__((vector_size(sizeof(lanes)), aligned(4), may_alias));

struct plan {
	const struct stage *stage;
	uint32_t strides[MAX_LATTICE_RANK + 1];
	/* For each input. */
	int32_t (*coordinates)[BATCH_ROWS];
	void (*run)(const struct plan *plan, const struct columns *columns);
};

/* Where the rows are in one lattice. */
struct position {
	const uint16_t *vertices;
	signed_lanes corner;
	signed_lanes fractions[MAX_LATTICE_RANK];
};

static __always_inline void gather(lanes *out, const uint16_t *vertices,
				   const signed_lanes *indexes)
{
	signed_lanes i = *indexes;

	*out = (lanes){ vertices[i[0]], vertices[i[1]], vertices[i[2]], vertices[i[3]],
			vertices[i[4]], vertices[i[5]], vertices[i[6]], vertices[i[7]] };
}

/*
 * Sorts the axes by odd-even transposition, which has no branch. A key is a fraction above its
 * axis's stride.
 */
static __always_inline void simplex(const struct plan *plan, uint32_t rank,
				    const struct position *at, lanes *value)
{
	const int stride_bits = 30 - LATTICE_FRACTION_BITS;
	signed_lanes keys[MAX_LATTICE_RANK], index = at->corner;
	lanes low, high = {};

#pragma GCC unroll 6
	for (uint32_t d = 0; d < rank; d++)
		keys[d] = at->fractions[d] << stride_bits | (int32_t)plan->strides[d];
#pragma GCC unroll 6
	for (uint32_t pass = 0; pass < rank; pass++) {
#pragma GCC unroll 6
		for (uint32_t d = pass % 2; d + 1 < rank; d += 2) {
			signed_lanes swap = (keys[d] ^ keys[d + 1]) & (keys[d] < keys[d + 1]);

			keys[d] ^= swap;
			keys[d + 1] ^= swap;
		}
	}

	gather(&low, at->vertices, &index);
	*value = low << LATTICE_FRACTION_BITS;
#pragma GCC unroll 6
	for (uint32_t d = 0; d < rank; d++, low = high) {
		index += keys[d] & ((1 << stride_bits) - 1);
		gather(&high, at->vertices, &index);
		*value += (high - low) * (lanes)(keys[d] >> stride_bits);
	}
}

/* Counts through the corners in binary: each carry out of bit d merges two results on axis d. */
static __always_inline void hypercube(const struct plan *plan, uint32_t rank,
				      const struct position *at, lanes *value)
{
	bool one_cell = plan->stage->lattice.shape.side == 2;
	const uint16_t *vertex = at->vertices;
	lanes waiting[MAX_LATTICE_RANK];

	for (uint32_t count = 0;; count++) {
		lanes low, high;
		uint32_t d;

		if (one_cell) {
			low = (lanes){} + vertex[0];
			high = (lanes){} + vertex[1];
		} else {
			gather(&low, vertex, &at->corner);
			gather(&high, vertex + 1, &at->corner);
		}
		high = (low << LATTICE_FRACTION_BITS) + (high - low) * (lanes)at->fractions[0];
		for (d = 1; count >> (d - 1) & 1; d++) {
			low = waiting[d];
			high = (low << LATTICE_FRACTION_BITS) +
			       (high - low) * (lanes)at->fractions[d];
			high >>= LATTICE_FRACTION_BITS;
			vertex -= plan->strides[d];
		}
		if (d == rank) {
			*value = high;
			return;
		}
		waiting[d] = high;
		vertex += plan->strides[d];
	}
}

static __always_inline void add_lattice(const struct plan *plan, size_t number, int64_t *sums,
					size_t n_rows)
{
	const struct lattice_stage *lattice = &plan->stage->lattice;
	uint32_t rank = lattice->shape.rank;
	const uint32_t *axes = &lattice->shape.axes[number * rank];
	struct position at;

	at.vertices = &lattice->vertices[number * plan->strides[rank]];
	for (size_t row = 0; row < n_rows; row += LANES) {
		lanes value;

		at.corner = (signed_lanes){};
		for (uint32_t d = 0; d < rank; d++) {
			signed_lanes x = *(const signed_lanes *)&plan->coordinates[axes[d]][row];

			at.corner += (x >> LATTICE_FRACTION_BITS) * (int32_t)plan->strides[d];
			at.fractions[d] = x & (LATTICE_STEP - 1);
		}
		if (lattice->shape.interpolation == INTERPOLATE_HYPERCUBE)
			hypercube(plan, rank, &at, &value);
		else if (rank == COMMON_RANK)
			simplex(plan, COMMON_RANK, &at, &value);
		else
			simplex(plan, rank, &at, &value);
		for (size_t i = 0; i < LANES; i++)
			sums[row + i] += value[i];
	}
}

/* The lanes past the last row hold earlier coordinates, which are as safe as any. */
static __always_inline void run_lanes(const struct plan *plan, const struct columns *columns)
{
	const struct stage *stage = plan->stage;
	size_t per_output = stage->lattice.shape.per_output;

	for (uint32_t i = 0; i < stage->n_inputs; i++)
		for (size_t row = 0; row < columns->n_rows; row++)
			plan->coordinates[i][row] =
				(int32_t)columns->registers[stage->inputs[i]][row];

	for (size_t j = 0; j < stage->n_outputs; j++) {
		for (size_t row = 0; row < roundup(columns->n_rows, LANES); row++)
			columns->outputs[j][row] = stage->lattice.bias[j];
		for (size_t l = j * per_output; l < (j + 1) * per_output; l++)
			add_lattice(plan, l, columns->outputs[j], columns->n_rows);
	}
}

static void run_portable(const struct plan *plan, const struct columns *columns)
{
	run_lanes(plan, columns);
}

static FOR_AVX2 void run_avx2(const struct plan *plan, const struct columns *columns)
{
	run_lanes(plan, columns);
}

static void *lattice_plan(const struct pipeline *pipeline, const struct stage *stage)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));

	plan->stage = stage;
	for (uint32_t d = 0; d <= stage->lattice.shape.rank; d++)
		plan->strides[d] = lattice_stride(&stage->lattice.shape, d);
	plan->coordinates = xcalloc(stage->n_inputs, sizeof(*plan->coordinates));
	plan->run = may_use_avx2() ? run_avx2 : run_portable;
	return plan;
}

static void lattice_plan_free(void *opaque)
{
	struct plan *plan = opaque;

	free(plan->coordinates);
	free(plan);
}

static void lattice_run(const struct stage *stage, void *opaque, const struct columns *columns)
{
	const struct plan *plan = opaque;

	plan->run(plan, columns);
}

const struct runner lattice_runner = { lattice_run, lattice_plan, lattice_plan_free };
