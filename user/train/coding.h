/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Keys as reals of about unit size, for the models that do arithmetic on them. The coding is a
 * layer of tables, with a term for each input and outputs of its own for each term.
 *
 * A number becomes one output. What the rows hold is spread over a width of 2, with its mean at 0,
 * and the rest (infinity too) is clamped. A missing number is 0, and has an output of its own if
 * any row lacks it. A category becomes an output for each of its commonest values, 1 or 0.
 */
#pragma once

#include <math.h>

#include "model/layer.h"
#include "train/dataset.h"

enum scaling {
	/* A logarithm for heavy tails and 16-bit fields, and otherwise linear. */
	SCALING_BY_SIZE,
	/* Likewise, but 16-bit fields are linear too. */
	SCALING_BY_TAIL,
	/* Half by size and half by rank, which sets common values apart from those near by. */
	SCALING_BY_RANK,
	/* asinh: linear below 1, and a logarithm above. Fixed-point inputs go by size. */
	SCALING_BY_LOGARITHM,
	/* That for whole numbers and heavy tails, and otherwise linear. */
	SCALING_BY_COUNT,
};

struct coding {
	enum scaling scaling;
	/* A number has at most 2^bits values, which lower without loss. From 3 to 16; 0 means 8. */
	uint32_t bits;
	/* 0 means 32. */
	uint32_t max_categories;
	/*
	 * For anomalies: values unlike the rows' stay apart from them. Without this an input that
	 * never varies has no term.
	 */
	bool keep_novelty;
};

/* For a model that learns of each interval apart: about as many as there are rows in one. */
uint32_t coding_bits_for_bins(const struct dataset *dataset);

/* Fails if no input varies. */
int coding_fit(const struct dataset *dataset, struct coding coding, struct layer *tables);

/* Its term then starts with an interval for that alone. */
static inline bool input_can_be_missing(const struct input *input)
{
	return isnan(input_value(input, input_domain(input).lo));
}
