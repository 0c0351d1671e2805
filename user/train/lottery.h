/* SPDX-License-Identifier: BSD-2-Clause */
/* Draws rows at random, by their weights. */
#pragma once

#include "base/random.h"
#include "train/dataset.h"

struct lottery {
	/* The weight of each row and of all before it. */
	double *sums;
	/* Up to the last that has weight, and in all. */
	size_t n_rows, n_all;
	double total;
};

struct lottery lottery_new(const double *weights, size_t n_rows);
void lottery_free(struct lottery *lottery);

/* Some row must have weight. */
uint32_t lottery_pick(const struct lottery *lottery, struct random *random);
/* As so many picks, but faster. */
void lottery_pick_many(const struct lottery *lottery, struct random *random, uint32_t *rows,
		       size_t count);
/* One row from each of `count` equal shares of the weight: n draws from n rows give each once. */
void lottery_draw(const struct lottery *lottery, struct random *random, uint32_t *rows,
		  size_t count);
/* How often each row of the dataset comes up in such a draw. Allocated. */
double *lottery_copies(const struct lottery *lottery, size_t count, uint64_t seed);

/* Weights that leave at most `most` rows: the dataset's own, if it has no more. Allocated. */
double *lottery_sample(const struct dataset *dataset, size_t most, uint64_t seed);
/*
 * Weights that leave about `most` rows, as many of each class. A heavy row is always kept, and
 * those that are kept make up the weight of the others. Allocated.
 */
double *lottery_sample_classes(const struct dataset *dataset, size_t most, uint64_t seed);
