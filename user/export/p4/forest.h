/* SPDX-License-Identifier: BSD-2-Clause */
/* What the ways of making tables of a forest share. */
#pragma once

#include "export/p4/builder.h"

/* The different tests of one input, and the fields that hold their answers. */
struct tests {
	const struct spans **sets;
	size_t count;
	struct values answers;
};

struct forest {
	struct builder *builder;
	const struct stage *stage;
	/* How many trees, from the one that it was opened at, it serves. */
	size_t n_trees;
	/* For each input. NULL to match on codes. */
	struct tests *tests;
	/* For each input, in a field whose base is 0. */
	struct value *codes;
};

static inline enum match_kind code_match(const struct builder *builder)
{
	return builder->options->has_ranges ? MATCH_RANGE : MATCH_TERNARY;
}

/* Makes the keys for as many of the trees as can share them, at least one. */
struct forest forest_open(struct builder *builder, const struct stage *stage,
			  const struct forest_tree *trees, size_t n_trees);
void forest_close(struct forest *forest);

/* Each gives the step of a table that has a case for each node, and comes to the tree's leaf. */
uint32_t add_tree_table(struct forest *forest, const struct tree *tree, const char *name);
uint32_t add_level_tables(struct forest *forest, const struct tree *tree, const char *name);
/* Makes such a table write what its leaf adds to one of the tree's outputs. */
struct value add_leaf_column(struct builder *builder, uint32_t step, const struct forest_tree *tree,
			     uint32_t output, const char *name, bool from_zero);
