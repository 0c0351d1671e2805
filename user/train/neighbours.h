/* SPDX-License-Identifier: BSD-2-Clause */
/* The nearest rows to a point, by a k-d tree. */
#pragma once

#include "base/memory.h"
#include "train/space.h"

#define MAX_NEIGHBOURS 256

struct neighbour {
	float distance;
	/* Its number in the dataset. */
	uint32_t row;
};

struct neighbourhood;

struct neighbourhood *neighbourhood_new(const struct coded_rows *rows);
void neighbourhood_free(struct neighbourhood *neighbourhood);
DEFINE_CLEANUP(struct neighbourhood *, neighbourhood_free)

/* Points whose numbers are close are mostly close too. */
uint32_t neighbourhood_locate(const struct neighbourhood *neighbourhood, const double *point);
/*
 * Finds up to `count`, nearest first, and returns how many. Among many dimensions a full search
 * would visit every row, so it ends after the most promising cells. Threads may share the tree.
 */
size_t neighbourhood_search(const struct neighbourhood *neighbourhood, const double *point,
			    struct neighbour *nearest, size_t count);
