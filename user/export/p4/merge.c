// SPDX-License-Identifier: BSD-2-Clause
/*
 * A merged tree splits as the most uncertain tree would, and stops as soon as no leaves that are
 * still in reach could change what it gives.
 */
#include "export/p4/merge.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "pipeline/box.h"

/* Of the forest's nodes, which bounds the time to about a second. */
#define MAX_VISITS (1U << 26)
#define MAX_VALUES (1U << 22)

struct merger {
	struct merging *merging;
	const struct forest_stage *trees;
	/* NULL for a tree of sums. */
	const struct stage *decide;
	uint32_t max_leaves;
	struct box box;
	struct forest_tree *merged;
	size_t n_values;
	/* Within the box: the bounds of each output, and of one tree's part in it. */
	struct span *sums, *terms;
};

/* Widens `terms` by the leaves in reach, and gives the first node that could go either way. */
static const struct node *bound_tree(struct merger *merger, const struct forest_tree *tree,
				     uint32_t at)
{
	const struct node *node = &tree->tree.nodes[at];

	merger->merging->visits++;
	if (node_is_leaf(node)) {
		for (uint32_t i = 0; i < tree->tree.n_outputs; i++) {
			int64_t value = tree->values[(size_t)at * tree->tree.n_outputs + i];

			merger->terms[i].lo = MIN(merger->terms[i].lo, value);
			merger->terms[i].hi = MAX(merger->terms[i].hi, value);
		}
		return NULL;
	}

	int child = node_only_child(node, &merger->box.sides[node->input]);

	if (child >= 0)
		return bound_tree(merger, tree, node->inside + child);
	bound_tree(merger, tree, node->inside);
	bound_tree(merger, tree, node->inside + 1);
	return node;
}

/* Sets `sums`, and gives the next split of the tree that leaves the most open. */
static const struct node *bound_forest(struct merger *merger)
{
	const struct forest_stage *forest = merger->trees;
	const struct node *best = NULL;
	uint64_t widest = 0;

	memset(merger->sums, 0, merger->merging->forest->n_outputs * sizeof(*merger->sums));
	for (const struct forest_tree *tree = forest->trees; tree < forest->trees + forest->n_trees;
	     tree++) {
		for (uint32_t i = 0; i < tree->tree.n_outputs; i++)
			merger->terms[i] = (struct span){ INT64_MAX, INT64_MIN };

		const struct node *split = bound_tree(merger, tree, 0);

		for (uint32_t i = 0; i < tree->tree.n_outputs; i++) {
			merger->sums[tree->tree.first_output + i].lo += merger->terms[i].lo;
			merger->sums[tree->tree.first_output + i].hi += merger->terms[i].hi;
			if (span_extent(merger->terms[i]) > widest) {
				widest = span_extent(merger->terms[i]);
				best = split;
			}
		}
	}
	return best;
}

static struct span margin_bounds(const struct merger *merger, uint32_t i)
{
	const struct stage *forest = merger->merging->forest;
	uint32_t output = merger->decide->inputs[i] - forest->first_output;
	struct span sum = merger->sums[output];
	int64_t offset = forest->forest.bias[output] + merger->decide->decide.offsets[i];

	return (struct span){ sum.lo + offset, sum.hi + offset };
}

/* The class of every point in the box, or -1. */
static int64_t settled_class(const struct merger *merger)
{
	const uint32_t *classes = merger->decide->decide.classes;
	struct span lead = margin_bounds(merger, 0);
	uint32_t leader = 0;

	if (merger->decide->n_inputs == 1)
		return classes[lead.lo > 0] == classes[lead.hi > 0] ?
			       (int64_t)classes[lead.lo > 0] :
			       -1;
	for (uint32_t i = 1; i < merger->decide->n_inputs; i++) {
		if (margin_bounds(merger, i).lo > lead.lo) {
			lead = margin_bounds(merger, i);
			leader = i;
		}
	}
	for (uint32_t i = 0; i < merger->decide->n_inputs; i++)
		if (classes[i] != classes[leader] &&
		    margin_bounds(merger, i).hi + (i < leader) > lead.lo)
			return -1;
	return classes[leader];
}

/* Gives a node its values, and says whether they hold in all of the box. */
static bool settle(struct merger *merger, uint32_t at, const struct node *split)
{
	struct forest_tree *merged = merger->merged;
	size_t width = merged->tree.n_outputs;

	while (merger->n_values < merged->tree.n_nodes * width)
		*append(merged->values, merger->n_values) = 0;
	if (merger->decide) {
		merged->values[at] = settled_class(merger);
		return merged->values[at] >= 0;
	}
	for (size_t i = 0; i < width; i++)
		merged->values[at * width + i] = merger->sums[i].lo;
	return !split;
}

static int grow(struct merger *merger, uint32_t at, unsigned int depth)
{
	const struct node *split = bound_forest(merger);
	struct tree *tree = &merger->merged->tree;

	if (settle(merger, at, split))
		return 0;
	if (tree_leaves(tree) >= merger->max_leaves || merger->merging->visits > MAX_VISITS ||
	    merger->n_values > MAX_VALUES || depth == MAX_TREE_DEPTH)
		return fail("the forest is too large to merge: it was given up at %s leaves",
			    text_count(tree_leaves(tree)).text);

	uint32_t first = tree_split(tree, at, split->input, spans_copy(&split->set));

	for (int child = 0; child < 2; child++) {
		struct spans replaced = box_enter(&merger->box, split, child);
		int result = grow(merger, first + child, depth + 1);

		box_leave(&merger->box, split, replaced);
		if (result)
			return -1;
	}

	int64_t *values = merger->merged->values;
	size_t width = tree->n_outputs, bytes = width * sizeof(*values);

	/* The bounds are not tight, so a split may turn out to have been needless. */
	if (first + 2 == tree->n_nodes &&
	    !memcmp(&values[first * width], &values[(first + 1) * width], bytes)) {
		memcpy(&values[at * width], &values[first * width], bytes);
		spans_free(&tree->nodes[at].set);
		tree->nodes[at] = (struct node){};
		tree->n_nodes -= 2;
	}
	return 0;
}

static int merge(struct merging *merging, const struct forest_stage *trees,
		 const struct stage *decide, uint32_t max_leaves, struct forest_tree *merged)
{
	const struct stage *forest = merging->forest;
	autofree struct span *bounds = xcalloc(forest->n_outputs, 2 * sizeof(*bounds));
	struct merger merger = {
		.merging = merging,
		.trees = trees,
		.decide = decide,
		.max_leaves = max_leaves,
		.box = box_new(merging->domains, forest->n_inputs),
		.merged = merged,
		.sums = bounds,
		.terms = bounds + forest->n_outputs,
	};

	*merged = (struct forest_tree){ tree_new(0, decide ? 1 : forest->n_outputs) };

	int result = grow(&merger, 0, 0);

	box_free(&merger.box);
	return result;
}

int merge_classes(struct merging *merging, const struct stage *decide, struct forest_tree *merged)
{
	return merge(merging, &merging->forest->forest, decide, MAX_MERGED_LEAVES, merged);
}

int merge_sums(struct merging *merging, const struct forest_stage *trees, uint32_t max_leaves,
	       struct forest_tree *merged)
{
	return merge(merging, trees, NULL, max_leaves, merged);
}

void merged_tree_free(struct forest_tree *merged)
{
	tree_free(&merged->tree);
	free(take(*merged).values);
}

void merged_trees_free(struct forest_stage *merged)
{
	while (merged->n_trees)
		merged_tree_free(&merged->trees[--merged->n_trees]);
	free(take(merged->trees));
}
