// SPDX-License-Identifier: BSD-2-Clause
/* A tree as a table for each level, which gives the next node. */
#include "export/p4/forest.h"

/* Entries that take a packet from `at` to its child, or leave it at a leaf. */
static void add_level_entries(struct forest *forest, uint32_t step, const struct tree *tree,
			      uint32_t at, bool is_root)
{
	struct builder *builder = forest->builder;
	struct table *table = builder->program->steps[step].table;
	autofree struct spans *sets = xcalloc(table->n_keys, sizeof(*sets));
	const struct node *node = &tree->nodes[at];
	struct span here = { at, at };

	if (!is_root)
		sets[0] = (struct spans){ &here, 1 };
	add_box_entries(builder, table, sets, 1, node_is_leaf(node) ? at : node->inside + 1);
	if (node_is_leaf(node))
		return;
	sets[add_key(builder, step, forest->codes[node->input].field, code_match(builder))] =
		node->set;
	add_box_entries(builder, table, sets, 2, node->inside);
}

uint32_t add_level_tables(struct forest *forest, const struct tree *tree, const char *name)
{
	struct builder *builder = forest->builder;
	autofree uint32_t *levels = xcalloc(tree->n_nodes, sizeof(*levels));
	uint32_t depth = tree_depth(tree), step = NO_STEP;

	for (uint32_t level = 0; level < depth && !builder->failed; level++) {
		struct value node = {};

		if (level) {
			scoped(cases_free) struct cases nodes = cases_new(builder, step);

			for (size_t i = 0; i < nodes.count; i++)
				nodes.values[i] = (int64_t)i;
			node = add_column(builder, &nodes, label("%s_node%u", name, level).text,
					  true);
		}
		step = add_table(builder, label("%s_level%u", name, level).text, tree->n_nodes);
		if (level)
			add_key(builder, step, node.field, MATCH_EXACT);
		for (uint32_t i = 0; i < tree->n_nodes; i++) {
			const struct node *at = &tree->nodes[i];

			if (levels[i] != level || node_is_leaf(at))
				continue;
			levels[at->inside] = levels[at->inside + 1] = level + 1;
			add_key(builder, step, forest->codes[at->input].field, code_match(builder));
		}
		for (uint32_t i = 0; i < tree->n_nodes; i++)
			if ((levels[i] || !i) &&
			    (levels[i] == level ||
			     (levels[i] < level && node_is_leaf(&tree->nodes[i]))))
				add_level_entries(forest, step, tree, i, !level);
	}
	return step;
}
