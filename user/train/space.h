/* SPDX-License-Identifier: BSD-2-Clause */
/* Rows as points, for the models that measure distances or directions. */
#pragma once

#include "train/coding.h"
#include "train/trainer.h"

/* The rows of a dataset that have weight, after a layer of tables. */
struct coded_rows {
	size_t count;
	size_t width;
	float *values;
	double *weights;
	/* Of each, in the dataset. */
	uint32_t *numbers;
};

struct coded_rows coded_rows_new(const struct dataset *dataset, const struct layer *tables);
void coded_rows_free(struct coded_rows *rows);

static inline const float *coded_row(const struct coded_rows *rows, size_t row)
{
	return &rows->values[row * rows->width];
}

/* A model's coding, and enough of its rows to find centres or axes among. */
struct space {
	const struct training *training;
	struct layer coding;
	struct coded_rows rows;
};

int space_new(const struct training *training, struct space *space);
int space_new_scaled(const struct training *training, enum scaling scaling, struct space *space);
void space_free(struct space *space);
