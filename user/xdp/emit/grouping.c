// SPDX-License-Identifier: BSD-2-Clause
/* Decides whether a forest suits bit vectors, and which of its codes share a row. */
#include "xdp/emit/rows.h"

/* Groups are merged until their rows take this much. Each merge saves a read of every word. */
#define ROWS_BUDGET (2 << 20)
#define MAX_ROWS_BYTES (24 << 20)
#define MAX_GROUP_INDEXES 65536
#define MAX_PIECES 16384

/* A step of a walk waits for the one before it. These instructions do not. */
#define WALK_SLOWDOWN 3

static int smallest_last(const void *a, const void *b)
{
	uint64_t x = ((const struct group *)a)->n_indexes, y = ((const struct group *)b)->n_indexes;

	return (x < y) - (x > y);
}

static uint64_t count_rows(const struct forest *forest)
{
	uint64_t rows = 0;

	for (uint32_t i = 0; i < forest->n_groups; i++)
		rows += forest->groups[i].n_indexes;
	return rows;
}

/* Deals the inputs, those with the most codes first, each to the group that is smallest so far. */
static struct forest with_groups(const struct forest *singles, uint32_t n_groups)
{
	autofree struct group *sorted =
		xmemdup(singles->groups, singles->n_groups, sizeof(*sorted));
	struct forest forest = *singles;

	forest.groups = xcalloc(n_groups, sizeof(*forest.groups));
	forest.n_groups = n_groups;
	qsort(sorted, singles->n_groups, sizeof(*sorted), smallest_last);

	for (uint32_t i = 0; i < singles->n_groups; i++) {
		struct group *smallest = forest.groups;

		for (uint32_t j = 1; j < n_groups; j++)
			if (forest.groups[j].n_indexes < smallest->n_indexes)
				smallest = &forest.groups[j];
		*append(smallest->inputs, smallest->n_inputs) = sorted[i].inputs[0];
		smallest->n_indexes =
			MIN(MAX(smallest->n_indexes, 1) * sorted[i].n_indexes, UINT32_MAX);
	}
	return forest;
}

static bool within_reach(const struct forest *forest)
{
	const struct forest_stage *stage = &forest->stage->forest;
	uint64_t pieces = 0;

	for (uint32_t i = 0; i < stage->n_trees; i++) {
		pieces += howmany(tree_leaves(&stage->trees[i].tree), 63);
		if (stage->trees[i].tree.n_outputs * forest->cell > MAX_LEAF_BYTES)
			return false;
	}
	return forest->n_groups && pieces && pieces <= MAX_PIECES;
}

bool bitvectors_plan(const struct emitter *e, struct forest *forest, uint64_t walk_insns,
		     uint32_t sharers)
{
	if (!within_reach(forest))
		return false;

	scoped(packing_free) struct packing tight = packing_tight(forest->stage);
	uint32_t most =
		MIN(forest->n_groups, keeps_history(e) ? MAX_GROUPS_WITH_STATE : MAX_GROUPS);
	size_t row_bytes = rows_row_bytes(&tight);
	/* However large the rows, half as many again serve to merge the smallest groups. */
	uint64_t most_rows = MAX(ROWS_BUDGET / sharers / row_bytes,
				 MIN(count_rows(forest) * 3 / 2, MAX_ROWS_BYTES / 2 / row_bytes));
	scoped(groups_free) struct forest merged = {};
	bool looping;

	for (uint32_t n_groups = 1; n_groups <= most; n_groups++) {
		groups_free(&merged);
		merged = with_groups(forest, n_groups);
		if (count_rows(&merged) <= MIN(most_rows, MAX_GROUP_INDEXES))
			break;
	}

	scoped(packing_free) struct packing packing = packing_choose(e, &merged, &looping);

	if (count_rows(&merged) * rows_row_bytes(&packing) > MAX_ROWS_BYTES ||
	    packing_insns(&merged, &packing) >
		    MIN(WALK_SLOWDOWN * walk_insns, MAX(walk_insns, MAX_EXECUTED / 2)))
		return false;
	groups_free(forest);
	forest->groups = take(merged.groups);
	forest->n_groups = take(merged.n_groups);
	return true;
}

uint64_t bitvectors_insns(const struct forest *forest)
{
	scoped(packing_free) struct packing tight = packing_tight(forest->stage);

	return packing_insns(forest, &tight);
}
