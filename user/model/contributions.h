/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * How much each input moved a row's margins. Every split on the row's path is credited with the
 * change that it makes to the tree's expected value (Saabas, 2014). In a linear model it is the
 * input's term. In a model of layers it is the change as the input goes from its usual value to
 * the row's: the mean of changing the inputs first to last, and last to first.
 */
#pragma once

#include "model/model.h"

struct contributions {
	const struct model *model;
	size_t n_inputs;
	/* For each output, the margin expected before any input is looked at. */
	double *base;
	/* The last row's, at [output * n_inputs + input]. With `base` they sum to the margin. */
	double *shares;

	/* For each tree, the expected values at each node. */
	double **expected;
	/* For layers, the key that each input starts from. */
	int64_t *usual;
};

/* The model must outlive the result. */
struct contributions contributions_new(const struct model *model, size_t n_inputs);
/* Input i is at keys[i * stride]. */
void contributions_find(struct contributions *contributions, const int64_t *keys, size_t stride);
void contributions_free(struct contributions *contributions);
