/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The tree grower. Each row pulls its leaf's value towards sum / weight, and the split that
 * removes the most squared error is made first. That one rule is Gini's for a class (sum = weight
 * or 0), least squares for a number, and Newton's step for boosting (-gradient and Hessian).
 */
#pragma once

#include <math.h>

#include "base/random.h"
#include "model/model.h"
#include "train/grower/bins.h"

/*
 * In fixed point, because integer sums are exact in any order: the tree is then the same for any
 * number of threads, and one histogram less another leaves no dust. Totals must stay below 2^38.
 */
#define PULL_UNIT 0x1p24

struct pull {
	int64_t weight;
	int64_t sum;
};

static inline struct pull pull_of(double sum, double weight)
{
	return (struct pull){ (int64_t)(weight * PULL_UNIT), (int64_t)(sum * PULL_UNIT) };
}

/* A limit of 0 is no limit. */
struct tree_limits {
	uint32_t depth;
	uint32_t leaves;
	/* The least weight of a leaf. */
	double min_weight;
	/* Weight added to each leaf, which pulls its value to zero. */
	double l2;
	/* How many inputs, drawn at random, each split may choose from. */
	uint32_t inputs_tried;
};

/* Which side of a threshold gets the keys between those of its rows, by their first outputs. */
enum gaps {
	GAPS_SHARED,
	GAPS_TO_LOWER,
	GAPS_TO_HIGHER,
};

struct growth {
	const struct bins *bins;
	struct tree_limits limits;
	/* One for each row of the bins. */
	const struct pull *pulls;
	uint32_t n_outputs;
	/* With several outputs, the one that each row's sum goes to. Its weight goes to all. */
	const uint16_t *outputs;
	enum gaps gaps;
	/* Among few rows many cuts gain the same. Take the one with the most room. */
	bool widest_on_ties;
	/* A range may be cut only where its bins' numbers first differ in binary. */
	bool halving;
	struct random random;
	struct workers *workers;
	/* If set, gets the leaf of each row. */
	uint32_t *row_leaves;
};

/* A tree over keys. A leaf's cover is the weight that pulled on it. */
struct model_tree grow_tree(struct growth *growth);

/*
 * A tree whose leaves hold the share of each class, or for two classes that of class 1. It sets
 * the growth's pulls and outputs itself, from `weights` and the bins' labels.
 */
struct model_tree grow_class_tree(struct growth growth, const double *weights);

/* The usual number for `inputs_tried`. */
static inline uint32_t few_inputs(const struct bins *bins)
{
	return (uint32_t)ceil(sqrt((double)bins->n_inputs));
}
