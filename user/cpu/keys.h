/* SPDX-License-Identifier: BSD-2-Clause */
/* From a program's rows of numbers to a batch's columns of keys, as input_key() would give them. */
#pragma once

#include "pipeline/schema.h"

/* One input's values, `stride` apart. They are floats if `narrow`, and else doubles. */
struct strided {
	const void *first;
	size_t stride;
	bool narrow;
};

static inline double strided_at(struct strided values, size_t row)
{
	return values.narrow ? ((const float *)values.first)[row * values.stride] :
			       ((const double *)values.first)[row * values.stride];
}

/* Returns how many rows got keys. If that is not all, the error says why the next has none. */
typedef size_t keys_filler(const struct input *input, const struct strided *values, size_t n_rows,
			   int64_t *keys);

/* The fastest that this CPU can run. */
keys_filler *keys_choose_filler(void);
