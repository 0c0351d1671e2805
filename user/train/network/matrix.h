/* SPDX-License-Identifier: BSD-2-Clause */
/* Products of matrices. Each sum takes its terms in order, so every machine gets the same bits. */
#pragma once

#include <stddef.h>

/* Cell (i, j) is values[i * down + j * across]. */
struct matrix {
	const double *values;
	size_t n_rows, n_columns;
	size_t down, across;
};

/* Row i of `sums` starts at sums[i * down], and gains row i of a * b. `b.across` must be 1. */
void matrix_add_product(double *sums, size_t down, struct matrix a, struct matrix b);

static inline struct matrix matrix_transposed(struct matrix m)
{
	return (struct matrix){ m.values, m.n_columns, m.n_rows, m.across, m.down };
}
