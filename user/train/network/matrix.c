// SPDX-License-Identifier: BSD-2-Clause
#include "train/network/matrix.h"

#include <sys/param.h>

#include "base/vector.h"

/* The sums of so many rows and columns stay in registers. */
#define TILE_ROWS 4
#define TILE_COLUMNS 8

struct strip {
	double *sums[TILE_ROWS];
	const double *factors[TILE_ROWS];
	size_t across;
};

static __always_inline void add_tile(const struct strip *strip, struct matrix b, size_t column)
{
	four_reals left[TILE_ROWS], right[TILE_ROWS];

#pragma GCC unroll 4
	for (size_t i = 0; i < TILE_ROWS; i++) {
		left[i] = *(four_reals *)(strip->sums[i] + column);
		right[i] = *(four_reals *)(strip->sums[i] + column + 4);
	}
	for (size_t k = 0; k < b.n_rows; k++) {
		const four_reals *terms = (const four_reals *)(b.values + k * b.down + column);

#pragma GCC unroll 4
		for (size_t i = 0; i < TILE_ROWS; i++) {
			left[i] += strip->factors[i][k * strip->across] * terms[0];
			right[i] += strip->factors[i][k * strip->across] * terms[1];
		}
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < TILE_ROWS; i++) {
		*(four_reals *)(strip->sums[i] + column) = left[i];
		*(four_reals *)(strip->sums[i] + column + 4) = right[i];
	}
}

static __always_inline void add_column(const struct strip *strip, struct matrix b, size_t column)
{
	double sums[TILE_ROWS];

#pragma GCC unroll 4
	for (size_t i = 0; i < TILE_ROWS; i++)
		sums[i] = strip->sums[i][column];
	for (size_t k = 0; k < b.n_rows; k++) {
#pragma GCC unroll 4
		for (size_t i = 0; i < TILE_ROWS; i++)
			sums[i] += strip->factors[i][k * strip->across] *
				   b.values[k * b.down + column];
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < TILE_ROWS; i++)
		strip->sums[i][column] = sums[i];
}

ALSO_FOR_AVX2 void matrix_add_product(double *sums, size_t down, struct matrix a, struct matrix b)
{
	for (size_t first = 0; first < a.n_rows; first += TILE_ROWS) {
		struct strip strip = { .across = a.across };
		size_t column = 0;

		/* Past the end the last row is repeated, and each copy stores the same sums. */
#pragma GCC unroll 4
		for (size_t i = 0; i < TILE_ROWS; i++) {
			strip.sums[i] = sums + MIN(first + i, a.n_rows - 1) * down;
			strip.factors[i] = a.values + MIN(first + i, a.n_rows - 1) * a.down;
		}
		for (; column + TILE_COLUMNS <= b.n_columns; column += TILE_COLUMNS)
			add_tile(&strip, b, column);
		for (; column < b.n_columns; column++)
			add_column(&strip, b, column);
	}
}
