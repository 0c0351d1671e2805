/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A forest is run bit-sliced: a mask has one bit for each row of the batch, so one AND takes all
 * the rows through a split at once. That costs the same however few rows reach the split, so only
 * the top of a large tree is sliced, and rows walk the rest of the way one by one.
 *
 * Splits test the values that range stages would make codes of, which saves running those.
 */
#pragma once

#include "cpu/runner.h"
#include "cpu/search.h"

/* So that a byte can say by which exit a row leaves a tree's top. */
#define EXIT_BITS 8
#define MAX_EXITS (1 << EXIT_BITS)

/* Row r is bit r / MASK_BYTES of byte r % MASK_BYTES. */
#define MASK_BYTES (BATCH_ROWS / 8)
typedef uint64_t mask __attribute__((vector_size(MASK_BYTES), aligned(MASK_BYTES), may_alias));

/* One input of the forest, and for each cut that some top makes in it, the mask of rows below. */
struct ladder {
	/* Where its values are, and what makes codes of them: NULL if they are codes already. */
	uint32_t reg;
	const struct range_stage *range;
	struct span domain;
	/* As values. */
	struct range_stage cuts;
	struct search *search;
	/* After the cuts' masks comes one that holds every row. */
	uint32_t first_mask;
};

/* The rows in a set of several spans: the XOR of the masks at the ends of them all. */
struct compound {
	uint32_t *ends;
	size_t n_ends;
	uint32_t mask;
};

/* Split i keeps at `exit` the rows in the XOR of two masks, and moves the others to exit i + 1. */
struct sliced_split {
	uint32_t ends[2];
	uint32_t exit;
};

struct walk_node {
	/* Values from `lo` to `lo + extent` go inside. With SET_IN_TREE, see the tree's node. */
	uint64_t lo, extent;
	uint32_t reg;
	uint32_t inside;
};

#define SET_IN_TREE UINT64_MAX

struct tree_plan {
	const struct forest_tree *tree;
	struct sliced_split *splits;
	uint32_t n_splits;
	/* Where the number of its exit starts in its pack's byte. */
	uint32_t first_bit;
	/* The node at each exit, if some are not leaves. */
	uint32_t *exits;
	struct walk_node *nodes;
	const struct ladder *ladders;
};

/* Trees that add to the same outputs, and whose exits can all be numbered in one byte. */
struct pack {
	const struct tree_plan *trees;
	uint32_t n_trees;
	uint32_t bits;
	/* values[output << bits | byte] is what the leaves at those exits add to an output. */
	uint64_t *values;
};

struct forest_plan;

/* Adds every tree to the outputs. */
typedef void forest_slicer(const struct forest_plan *plan, const struct columns *columns);

/* Fills a ladder's masks, or returns false if a search would be quicker. */
typedef bool ladder_comparer(const struct ladder *ladder, mask *masks, const int64_t *values,
			     size_t n_rows);

struct forest_plan {
	/* Those that add to the same outputs are together. */
	struct tree_plan *trees;
	uint32_t n_trees;
	struct pack *packs;
	uint32_t n_packs;
	struct ladder *ladders;
	uint32_t n_ladders;
	struct compound *compounds;
	size_t n_compounds;
	/* Mask 0 is always empty. */
	mask *masks;
	ladder_comparer *compare;
	forest_slicer *run_sliced;
};

/* forest_plan.c */
void *forest_plan_new(const struct pipeline *pipeline, const struct stage *stage);
void forest_plan_free(void *opaque);

/* forest_slice.c: the fastest that this CPU can run. */
forest_slicer *forest_choose_slicer(void);

/* forest_compare.c: NULL if this CPU has none. */
ladder_comparer *forest_choose_comparer(void);

/* forest_walk.c: adds the leaves below the rows' exits, or below the root if `exits` is NULL. */
void forest_walk(const struct tree_plan *plan, const uint8_t *exits, const struct columns *columns);
