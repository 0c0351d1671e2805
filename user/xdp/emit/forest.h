/* SPDX-License-Identifier: BSD-2-Clause */
/* What the three layouts of a forest, and the cache in front of two of them, have in common. */
#pragma once

#include "xdp/emit/diagram.h"
#include "xdp/emit/emitter.h"

/* Codes that share one index, as the digits of a number: the first is the most significant. */
struct group {
	uint32_t *inputs;
	uint32_t n_inputs;
	uint64_t n_indexes;
};

struct forest {
	const struct stage *stage;
	struct span *domains;
	/* One for each tree. */
	struct diagram *diagrams;
	struct group *groups;
	uint32_t n_groups;

	/*
	 * Tables hold a leaf's value less its tree's least, because BPF has no signed load. The
	 * sums start from `floor` to make up for that.
	 */
	int64_t *floor;
	/* How far above that each sum can go. */
	uint64_t *extents;
	int cell;

	/* The first output's offset from WORK. */
	int outputs;
};

void groups_free(struct forest *forest);

/* Writes a leaf's cells to the tables. `least` comes from forest_least(). */
void forest_set_leaf(struct emitter *e, const struct forest *forest, const struct forest_tree *tree,
		     const int64_t *least, uint32_t node, size_t offset);
/* What a tree adds to each of its outputs at the least. Allocated. */
int64_t *forest_least(const struct forest_tree *tree);

/*
 * Between these two, R9 is the sum of a forest with one output, and WORK for any other. Adding a
 * leaf reads its cells from leaf + offset, and clobbers `leaf`, `spare` and `other_spare`.
 */
int sums_begin(struct emitter *e, const struct forest *forest);
void sums_add_leaf(struct emitter *e, const struct forest *forest, const struct tree *tree,
		   enum reg leaf, int offset, enum reg spare, enum reg other_spare);
void sums_end(struct emitter *e, const struct forest *forest, int saved_work);

bool branches_fit(const struct forest *forest);
void branches_emit(struct emitter *e, const struct forest *forest);

/* Merges the forest's groups for bit vectors. False, with nothing changed, if a walk is better. */
bool bitvectors_plan(const struct emitter *e, struct forest *forest, uint64_t walk_insns,
		     uint32_t sharers);
uint64_t bitvectors_insns(const struct forest *forest);
void bitvectors_emit(struct emitter *e, const struct forest *forest);

uint64_t walk_insns(const struct forest *forest);
void walk_emit(struct emitter *e, const struct forest *forest);

/* Runs `layout` unless a cache has the outputs. It gets one share of the memory left. */
void cache_emit(struct emitter *e, const struct forest *forest, uint32_t sharers,
		void (*layout)(struct emitter *e, const struct forest *forest));
