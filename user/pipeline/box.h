/* SPDX-License-Identifier: BSD-2-Clause */
/* The inputs that reach a node of a tree: for each input, the values still possible. */
#pragma once

#include "pipeline/tree.h"

struct box {
	struct spans *sides;
	size_t n_inputs;
};

/* The box of a root: every input anywhere in its domain. */
struct box box_new(const struct span *domains, size_t n_inputs);
void box_free(struct box *box);

/*
 * Narrows the box to one child of `node`, 0 for inside and 1 for outside. Returns the side that
 * it replaced, which box_leave() puts back. The child is unreachable if its side is now empty.
 */
struct spans box_enter(struct box *box, const struct node *node, int child);
void box_leave(struct box *box, const struct node *node, struct spans replaced);

/* The one child that these values of the node's input reach, or -1 if they reach both. */
int node_only_child(const struct node *node, const struct spans *side);

typedef void leaf_visitor(void *context, uint32_t leaf, const struct box *box);

/* Visits the leaves that some input reaches, and leaves the box as it was. */
void box_visit_leaves(struct box *box, const struct tree *tree, leaf_visitor *visit, void *context);
