/* SPDX-License-Identifier: BSD-2-Clause */
/* How one input's keys fall into the few bins that a tree may tell apart. */
#pragma once

#include "train/spectrum.h"

#define MAX_BINS 256

enum split_kind {
	/* Keys up to a threshold. A missing value may go either way. */
	SPLIT_RANGE,
	/* Any set of keys. */
	SPLIT_SET,
};

/*
 * Bin 0 stands apart. In a range it is the missing value, and the other bins follow in order and
 * cover the domain. Otherwise each other bin is one key, and bin 0 is all that is left.
 */
struct axis {
	enum split_kind kind;
	uint32_t n_bins;
	struct span spans[MAX_BINS];
	/* In a range, the least and the greatest key that the rows of each bin have. */
	struct span seen[MAX_BINS];
};

/* Categories split by set, and the rest by range. It spoils the input's spectrum. */
void axis_fit(struct axis *axis, const struct input *input, struct spectrum values);
/* The bins of some rows of that input. */
void axis_find_bins(const struct axis *axis, const struct dataset *dataset, size_t input,
		    const uint32_t *rows, size_t count, uint8_t *bins);
