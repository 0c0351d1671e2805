/* SPDX-License-Identifier: BSD-2-Clause */
/* The keys that one input has in a dataset, and how much each weighs. */
#pragma once

#include "train/dataset.h"

struct spectrum_item {
	int64_t key;
	double weight;
};

struct spectrum {
	struct spectrum_item *items;
	size_t count;
	/* For sorting. */
	struct spectrum_item *spare;
};

/* What it takes for each row of the dataset. */
#define SPECTRUM_BYTES (2 * sizeof(struct spectrum_item))

/* It serves for one input after another, since fresh pages cost as much as the sorting. */
struct spectrum spectrum_new(const struct dataset *dataset);
/* In the order of the keys. */
void spectrum_count(struct spectrum *spectrum, const struct dataset *dataset, size_t input);
void spectrum_free(struct spectrum *spectrum);

void spectrum_sort_by_key(struct spectrum *spectrum);
/* The heaviest first. */
void spectrum_sort_by_weight(struct spectrum *spectrum);
