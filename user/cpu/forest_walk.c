// SPDX-License-Identifier: BSD-2-Clause
/* Rows go down a tree a level at a time, so that their reads overlap and nothing mispredicts. */
#include "cpu/forest.h"

_Static_assert(BATCH_ROWS <= UINT8_MAX + 1, "a byte numbers a row");

static uint32_t descend_by_set(const struct tree_plan *plan, uint32_t at, int64_t value)
{
	const struct node *node = &plan->tree->tree.nodes[at];
	const struct range_stage *range = plan->ladders[node->input].range;

	return node_child(node, range ? range_code(range, value) : value);
}

static inline uint32_t descend(const struct tree_plan *plan, uint32_t at,
			       const int64_t *const *registers, size_t row)
{
	const struct walk_node *node = &plan->nodes[at];
	int64_t value = registers[node->reg][row];

	if (unlikely(node->extent == SET_IN_TREE))
		return descend_by_set(plan, at, value);
	return node->inside + (value - node->lo > node->extent);
}

void forest_walk(const struct tree_plan *plan, const uint8_t *exits, const struct columns *columns)
{
	const struct tree *tree = &plan->tree->tree;
	uint8_t started[BATCH_ROWS] = {}, walking[BATCH_ROWS] = {};
	uint32_t places[BATCH_ROWS];
	size_t n_started = 0;

	/* A leaf at an exit has been added already. */
	for (size_t row = 0; row < columns->n_rows; row++) {
		places[row] = exits ? plan->exits[exits[row]] : 0;
		walking[n_started] = started[n_started] = row;
		n_started += !exits || plan->nodes[places[row]].inside;
	}

	for (size_t left = tree->n_nodes > 1 ? n_started : 0, kept = 0; left; left = take(kept)) {
		for (size_t i = 0; i < left; i++)
			places[walking[i]] =
				descend(plan, places[walking[i]], columns->registers, walking[i]);
		for (size_t i = 0; i < left; i++) {
			uint32_t row = walking[i];

			walking[kept] = row;
			kept += plan->nodes[places[row]].inside != 0;
		}
	}

	for (size_t output = 0; output < tree->n_outputs; output++) {
		uint64_t *sums = (uint64_t *)columns->outputs[tree->first_output + output];
		const int64_t *values = plan->tree->values + output;
		size_t width = tree->n_outputs;

		for (size_t i = 0; i < n_started; i++)
			sums[started[i]] += values[places[started[i]] * width];
	}
}
