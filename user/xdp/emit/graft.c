// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/emit/graft.h"

#include <string.h>

#include "base/memory.h"
#include "pipeline/box.h"

/* A word of bit vectors. */
#define MAX_LEAVES 64
/* A tree's look-up costs about what this many more leaves do. */
#define EXTRA_LEAVES 16
/* How many trees to try, and among how many of the latest. */
#define TRIES 16
#define REACH 1024

/* A node of one tree, and the tree that follows each of its leaves, if any. */
struct spot {
	const struct forest_tree *tree, *next;
	uint32_t node;
};

/* Goes down to a split that the box leaves open. Gives NULL at the last leaf. */
static const struct node *descend(struct span *box, struct spot *at, int64_t *sums)
{
	for (;;) {
		const struct tree *tree = &at->tree->tree;
		const struct node *node = &tree->nodes[at->node];

		if (!node_is_leaf(node)) {
			int child = node_only_child(node, &(struct spans){ &box[node->input], 1 });

			if (child < 0)
				return node;
			at->node = node->inside + child;
			continue;
		}
		for (size_t i = 0; sums && i < tree->n_outputs; i++)
			sums[i] += at->tree->values[at->node * tree->n_outputs + i];
		if (!at->next)
			return NULL;
		*at = (struct spot){ at->next };
	}
}

/*
 * As box_enter(), but a side stays one span, gaps and all. That may leave a needless split in a
 * graft, and allocates nothing.
 */
static struct span enter(struct span *box, const struct node *node, int child)
{
	struct span first = node->set.items[0], last = node->set.items[node->set.count - 1];
	struct span *side = &box[node->input], whole = *side;

	if (!child) {
		*side = (struct span){ MAX(whole.lo, first.lo), MIN(whole.hi, last.hi) };
		return whole;
	}
	if (first.lo <= whole.lo)
		side->lo = MAX(whole.lo, first.hi + 1);
	if (last.hi >= whole.hi)
		side->hi = MIN(whole.hi, last.lo - 1);
	return whole;
}

/* Stops once the count is past `most`. */
static uint32_t count_leaves(struct span *box, struct spot at, uint32_t most)
{
	const struct node *node = descend(box, &at, NULL);
	uint32_t count = !node;

	for (int child = 0; node && child < 2 && count <= most; child++) {
		struct span whole = enter(box, node, child);

		at.node = node->inside + child;
		count += count_leaves(box, at, most - count);
		box[node->input] = whole;
	}
	return count;
}

static void copy_subtree(struct span *box, struct spot at, struct forest_tree *to, size_t leaf)
{
	size_t width = to->tree.n_outputs;
	int64_t *sums = &to->values[leaf * width];
	const struct node *node = descend(box, &at, sums);

	if (!node)
		return;

	size_t inside = tree_split(&to->tree, leaf, node->input, spans_copy(&node->set));

	for (int child = 0; child < 2; child++) {
		struct span whole = enter(box, node, child);

		at.node = node->inside + child;
		memcpy(&to->values[(inside + child) * width], sums, width * sizeof(*sums));
		copy_subtree(box, at, to, inside + child);
		box[node->input] = whole;
	}
}

static struct forest_tree copy_tree(struct span *box, struct spot root, size_t n_leaves)
{
	const struct tree *tree = &root.tree->tree;
	struct forest_tree copy = {
		.tree = tree_new(tree->first_output, tree->n_outputs),
		.values = xcalloc(2 * n_leaves, tree->n_outputs * sizeof(int64_t)),
	};

	copy_subtree(box, root, &copy, 0);
	return copy;
}

/* The tree that the graft lengthens least, if by no more than `added`. Lowers `added` to that. */
static struct forest_tree *find_stock(const struct forest_stage *forest, struct span *box,
				      const struct forest_tree *graft, uint32_t *added)
{
	struct forest_tree *best = NULL;

	for (uint32_t back = 1, tried = 0; back <= MIN(forest->n_trees, REACH) && tried < TRIES;
	     back++) {
		struct forest_tree *stock = &forest->trees[forest->n_trees - back];
		uint32_t before = tree_leaves(&stock->tree);

		if (compare_outputs(&stock->tree, &graft->tree) || before > MAX_LEAVES)
			continue;

		uint32_t most = MIN(before + *added, MAX_LEAVES);
		uint32_t after = count_leaves(box, (struct spot){ stock, graft }, most);

		if (after <= most) {
			*added = after - before;
			best = stock;
		}
		tried++;
	}
	return best;
}

static void add_tree(struct forest_stage *forest, struct span *box, const struct forest_tree *tree)
{
	uint32_t leaves = count_leaves(box, (struct spot){ tree }, MAX_TREE_NODES);
	uint32_t added = leaves + EXTRA_LEAVES;
	struct forest_tree *stock =
		leaves <= MAX_LEAVES / 2 ? find_stock(forest, box, tree, &added) : NULL;

	if (!stock) {
		*append(forest->trees, forest->n_trees) =
			copy_tree(box, (struct spot){ tree }, leaves);
		return;
	}

	struct forest_tree old = *stock;

	*stock = copy_tree(box, (struct spot){ &old, tree }, tree_leaves(&old.tree) + added);
	tree_free(&old.tree);
	free(old.values);
}

static void take_tested_inputs(struct stage *to, const struct stage *from)
{
	/* Of each input among the new ones, from 1. */
	autofree uint32_t *numbers = xcalloc(from->n_inputs, sizeof(*numbers));

	for (uint32_t i = 0; i < to->forest.n_trees; i++) {
		const struct tree *tree = &to->forest.trees[i].tree;

		for (struct node *node = tree->nodes; node < tree->nodes + tree->n_nodes; node++) {
			if (node_is_leaf(node))
				continue;
			if (!numbers[node->input]) {
				*append(to->inputs, to->n_inputs) = from->inputs[node->input];
				numbers[node->input] = to->n_inputs;
			}
			node->input = numbers[node->input] - 1;
		}
	}
}

struct stage graft_forest(const struct stage *forest, const struct span *sides)
{
	autofree struct span *box = xmemdup(sides, forest->n_inputs, sizeof(*box));
	struct stage grafted = {
		.kind = STAGE_FOREST,
		.n_outputs = forest->n_outputs,
		.forest.bias = xmemdup(forest->forest.bias, forest->n_outputs, sizeof(int64_t)),
	};

	for (uint32_t i = 0; i < forest->forest.n_trees; i++)
		add_tree(&grafted.forest, box, &forest->forest.trees[i]);
	take_tested_inputs(&grafted, forest);
	return grafted;
}
