/* SPDX-License-Identifier: BSD-2-Clause */
/* What each form of model provides to model.c and model_file.c. */
#pragma once

#include "model/model.h"

struct form {
	int (*check)(const struct model *model, size_t n_inputs);
	/* Makes margins of the bias, before the gain. Projected and switched models have none. */
	void (*add)(const struct model *model, const int64_t *keys, size_t stride, double *margins);
	void (*write)(const struct model *model, struct buffer *out);
	/* Leaves the model fit for model_free() whatever the bytes are. */
	void (*read)(struct model *model, struct reader *in);
};

extern const struct form trees_form, linear_form, layers_form, bits_form, projected_form;
extern const struct form switched_form;

/* NULL if there is no such form. */
const struct form *form_find(uint32_t form);

/*
 * Reads a model within one of form `outer`, which must be of an earlier form. Otherwise a file
 * could choose the depth of the stack.
 */
void model_read_within(struct model *model, enum model_form outer, struct reader *in);

int require_finite(const double *values, size_t count);
