/* SPDX-License-Identifier: BSD-2-Clause */
/* Points among coded rows, each of which stands for the rows that are nearest to it. */
#pragma once

#include "train/space.h"

#define MAX_CENTRES 256

/* Three sums of this many bits share a word in XDP. */
#define SUM_BITS 21

struct centres {
	uint32_t count;
	size_t width;
	/* Centre i is at &values[i * width]. */
	double *values;
};

/* What the rows that are nearest to each centre add up to. */
struct allotment {
	/* Laid out as the centres are. */
	double *sums;
	double *weights;
	/* [centre * n_classes + class] */
	double *votes;
	uint32_t n_classes;
	/* Means over the rows: the squared distance, and being outvoted. */
	double distance, outvoted;
};

/* All at the origin. */
struct centres centres_new(uint32_t count, size_t width);
void centres_free(struct centres *centres);

struct allotment allotment_new(const struct space *space, const struct centres *centres);
void allotment_free(struct allotment *allotment);

/* k-means from a greedy k-means++ start. There are fewer centres if there are fewer rows. */
struct centres centres_cluster(const struct space *space, uint32_t count, struct random *random);

/* A layer over the coding that gives -factor times the squared distance to each centre. */
struct layer centres_layer(const struct centres *centres, double factor);

/*
 * Takes the space's coding. A row gets the class that most rows of its nearest centre have, or
 * for anomalies its squared distance from that centre. Centres with no rows are left out.
 * `option` is the setting that asks for more of them.
 */
int centres_to_model(struct space *space, const struct centres *centres, const char *option,
		     struct model *model);

static inline double *centre_at(const struct centres *centres, size_t i)
{
	return &centres->values[i * centres->width];
}
