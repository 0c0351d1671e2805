/* SPDX-License-Identifier: BSD-2-Clause */
/* The axes of a symmetric matrix: for a covariance, the principal components. */
#pragma once

#include "train/space.h"

/* The work grows with the cube of the width. */
#define MAX_COMPONENT_WIDTH 2048

struct components {
	size_t width;
	/* Unit vectors, and their eigenvalues: the greatest first, and none below zero. */
	double *axes;
	double *variances;
	/* Of the rows, where there were any. */
	double *mean;
};

/* Only the cells on and below the diagonal are read. */
int components_of_matrix(const double *matrix, size_t width, struct components *components);
int components_find(const struct coded_rows *rows, struct components *components);
void components_free(struct components *components);

/* How many have more than this share of the first one's variance. */
uint32_t components_above(const struct components *components, double share);

/* The share of the variance that the first `count` have. */
double components_share(const struct components *components, uint32_t count);
void components_report(const struct components *components, uint32_t count,
		       struct findings *findings);
/* A quadratic layer that projects on the first `count`, and has `spare` outputs more. */
struct layer components_layer(const struct components *components, uint32_t count, uint32_t spare);

static inline double *component_at(const struct components *components, size_t i)
{
	return &components->axes[i * components->width];
}
