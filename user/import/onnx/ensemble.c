// SPDX-License-Identifier: BSD-2-Clause
/* TreeEnsemble, from opset 5 on: branches and leaves are separate lists, and point by index. */
#include <inttypes.h>
#include <math.h>

#include "import/onnx/branch.h"

struct ensemble {
	struct branches branches;
	struct array modes, true_is_leaf, false_is_leaf, outputs, values, members;
	/* For each branch that tests membership, where its values start. NaN ends them. */
	size_t *member_starts;
	size_t members_left;
};

/* Branch i is node i, and leaf i is node ~i. */
static int64_t child_number(double index, double is_leaf)
{
	int64_t number = is_index(index, INT32_MAX) ? (int64_t)index : INT32_MAX;

	return is_leaf != 0 ? ~number : number;
}

static int read_members(struct ensemble *ensemble, size_t branch, struct spans *set)
{
	const double *members = ensemble->members.items + ensemble->member_starts[branch];
	size_t count = 0;

	while (!isnan(members[count]))
		count++;
	if (count > ensemble->members_left)
		return fail("its nodes do not form a tree");
	ensemble->members_left -= count;
	*set = values_among(members, count, 0);
	return 0;
}

static int read_node(void *context, int64_t number, struct draft_node *node)
{
	struct ensemble *ensemble = context;
	const struct branches *branches = &ensemble->branches;

	if (number < 0 ? (uint64_t)~number >= ensemble->values.count :
			 (uint64_t)number >= ensemble->modes.count)
		return fail("it has no node %" PRId64, number < 0 ? ~number : number);
	if (number < 0) {
		node->is_leaf = true;
		node->values[(size_t)ensemble->outputs.items[~number]] =
			ensemble->values.items[~number];
		return 0;
	}

	enum mode mode = (enum mode)ensemble->modes.items[number];

	if (mode == MODE_MEMBER && read_members(ensemble, number, &node->set))
		return -1;
	return branch_read(
		branches, number, mode,
		child_number(branches->if_true.items[number], ensemble->true_is_leaf.items[number]),
		child_number(branches->if_false.items[number],
			     ensemble->false_is_leaf.items[number]),
		node);
}

static int check_modes(struct ensemble *ensemble)
{
	size_t at = 0;

	for (size_t i = 0; i < ensemble->modes.count; i++) {
		if (!is_index(ensemble->modes.items[i], MODE_MEMBER + 1))
			return fail("the mode %g is not supported", ensemble->modes.items[i]);
		if (ensemble->modes.items[i] != MODE_MEMBER)
			continue;
		ensemble->member_starts[i] = at;
		while (at < ensemble->members.count && !isnan(ensemble->members.items[at]))
			at++;
		if (at++ == ensemble->members.count)
			return fail("membership_values has too few sets");
	}
	return 0;
}

static int read_lists(struct ensemble *ensemble, const struct step *step, size_t n_outputs)
{
	*ensemble = (struct ensemble){
		.modes = attribute_numbers(step, "nodes_modes"),
		.true_is_leaf = attribute_numbers(step, "nodes_trueleafs"),
		.false_is_leaf = attribute_numbers(step, "nodes_falseleafs"),
		.outputs = attribute_numbers(step, "leaf_targetids"),
		.values = attribute_numbers(step, "leaf_weights"),
		.members = attribute_numbers(step, "membership_values"),
	};

	size_t count = ensemble->modes.count;

	ensemble->member_starts = graph_allocate(step->graph, count, sizeof(size_t));
	ensemble->members_left = ensemble->members.count;
	if (ensemble->true_is_leaf.count != count || ensemble->false_is_leaf.count != count ||
	    ensemble->outputs.count != ensemble->values.count)
		return fail("its lists differ in length");
	if (check_outputs(ensemble->outputs, n_outputs) || check_modes(ensemble))
		return -1;
	return branches_read(&ensemble->branches, step, "nodes_splits", count);
}

int run_tree_ensemble(const struct step *step)
{
	struct array roots = attribute_numbers(step, "tree_roots");
	struct draft *draft = step->graph->draft;
	struct model *model = &draft->model;
	struct ensemble ensemble;

	if (start_regressor(step, MODEL_TREES, "n_targets") ||
	    read_lists(&ensemble, step, model->n_outputs))
		return -1;
	model->gain = aggregate_gain(step, roots.count);
	if (model->gain == 0)
		return -1;

	struct tree_reader reader = {
		.read_node = read_node,
		.context = &ensemble,
		.max_nodes = 2 * ensemble.modes.count + roots.count,
		.n_outputs = model->n_outputs,
	};

	for (size_t i = 0; i < roots.count; i++) {
		reader.root = child_number(roots.items[i], false);
		if (draft_add_tree(draft, &reader))
			return fail_in("tree %zu", i);
		reader.max_nodes -= model->trees[i].tree.n_nodes;
	}
	return 0;
}
