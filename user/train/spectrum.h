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
};

/* In the order of the keys. */
struct spectrum spectrum_count(const struct dataset *dataset, size_t input);
void spectrum_free(struct spectrum *spectrum);

void spectrum_sort_by_key(struct spectrum *spectrum);
/* The heaviest first. */
void spectrum_sort_by_weight(struct spectrum *spectrum);
