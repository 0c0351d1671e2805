// SPDX-License-Identifier: BSD-2-Clause
/* A forest and its decision as the few trees of merge.h. */
#include "export/p4/forest.h"

/* One table for all sums gives the class too, and saves the adders. */
static bool merge_whole(struct builder *builder, struct merging *merging)
{
	struct forest_stage *groups = &builder->merged_sums;
	scoped(merged_tree_free) struct forest_tree whole = {};
	uint32_t leaves = tree_leaves(&builder->merged_classes.tree);

	for (uint32_t i = 0; i < groups->n_trees; i++)
		leaves += tree_leaves(&groups->trees[i].tree);
	if (merge_sums(merging, &merging->forest->forest, leaves, &whole))
		return false;
	merged_trees_free(groups);
	*append(groups->trees, groups->n_trees) = take(whole);
	return true;
}

void build_merged(struct builder *builder, const struct stage *stage, const struct stage *decide)
{
	struct merging merging = { stage, builder->domains[builder->stage] };
	struct forest_tree *classes = &builder->merged_classes;
	bool with_sums = builder->options->with_margins || builder->options->final_lead;

	if ((with_sums && merge_groups(&merging, &builder->merged_sums)) ||
	    merge_classes(&merging, decide, classes)) {
		builder->failed = true;
		return;
	}
	if (with_sums) {
		bool is_whole = merge_whole(builder, &merging);
		struct stage sums = *stage;

		sums.forest = builder->merged_sums;
		sums.forest.bias = stage->forest.bias;
		build_forest(builder, &sums);
		if (is_whole) {
			build_decide(builder, decide);
			return;
		}
	}

	/* Beside the sums, so that the class need not wait for them. */
	scoped(forest_close) struct forest forest = forest_open(builder, stage, classes, 1);

	builder->registers[decide->first_output] =
		add_leaf_column(builder, add_tree_table(&forest, &classes->tree, "forest"), classes,
				0, "class", true);
}
