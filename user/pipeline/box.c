// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/box.h"

#include "base/memory.h"

struct box box_new(const struct span *domains, size_t n_inputs)
{
	struct box box = { .sides = xcalloc(n_inputs, sizeof(*box.sides)), .n_inputs = n_inputs };

	for (size_t i = 0; i < n_inputs; i++)
		spans_add(&box.sides[i], domains[i].lo, domains[i].hi);
	return box;
}

void box_free(struct box *box)
{
	for (size_t i = 0; i < box->n_inputs; i++)
		spans_free(&box->sides[i]);
	free(box->sides);
	*box = (struct box){};
}

struct spans box_enter(struct box *box, const struct node *node, int child)
{
	struct spans whole = box->sides[node->input];

	box->sides[node->input] = (child ? spans_subtract : spans_intersect)(&whole, &node->set);
	return whole;
}

void box_leave(struct box *box, const struct node *node, struct spans replaced)
{
	spans_free(&box->sides[node->input]);
	box->sides[node->input] = replaced;
}

int node_only_child(const struct node *node, const struct spans *side)
{
	const struct spans *set = &node->set;
	bool inside = false, outside = false;

	for (size_t i = 0, j = 0; i < side->count; i++) {
		struct span span = side->items[i];

		while (j < set->count && set->items[j].hi < span.lo)
			j++;

		bool meets = j < set->count && set->items[j].lo <= span.hi;

		inside |= meets;
		outside |= !meets || set->items[j].lo > span.lo || set->items[j].hi < span.hi;
	}
	return inside && outside ? -1 : !inside;
}

static void visit_below(struct box *box, const struct tree *tree, uint32_t at, leaf_visitor *visit,
			void *context)
{
	const struct node *node = &tree->nodes[at];

	if (node_is_leaf(node)) {
		visit(context, at, box);
		return;
	}
	for (int child = 0; child < 2; child++) {
		struct spans replaced = box_enter(box, node, child);

		if (box->sides[node->input].count)
			visit_below(box, tree, node->inside + child, visit, context);
		box_leave(box, node, replaced);
	}
}

void box_visit_leaves(struct box *box, const struct tree *tree, leaf_visitor *visit, void *context)
{
	visit_below(box, tree, 0, visit, context);
}
