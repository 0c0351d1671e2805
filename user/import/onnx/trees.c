// SPDX-License-Identifier: BSD-2-Clause
/*
 * TreeEnsembleClassifier and TreeEnsembleRegressor. Nodes and weights are each one list for all
 * trees, in any order, whose entries are named by a tree's number and a node's.
 */
#include <inttypes.h>
#include <math.h>

#include "base/bisect.h"
#include "import/onnx/branch.h"

#define MODE_LEAF (MODE_NEQ + 1)

struct entry {
	/* The tree's number, then the node's, in 32 bits each. */
	int64_t name;
	uint32_t index;
};

/* Entries in the order of their names. */
struct directory {
	struct entry *entries;
	size_t count;
};

struct ensemble {
	const Onnx__AttributeProto *modes;
	struct branches branches;
	struct directory nodes, weights;
	struct array outputs, values;
	/* Every weight is for the same class of two, and so makes the only margin. */
	bool one_sided;
	/* If not 0, the weights were divided by this. */
	double divisor;
	/* Of the tree that is being read. */
	uint32_t first_output;
	size_t links_left;
};

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return x->name != y->name ? (x->name > y->name) - (x->name < y->name) :
				    (x->index > y->index) - (x->index < y->index);
}

static struct array prefixed(const struct step *step, const char *prefix, const char *name)
{
	autofree char *whole = xasprintf("%s_%s", prefix, name);

	return attribute_numbers(step, whole);
}

static int read_directory(struct directory *directory, const struct step *step, const char *prefix,
			  size_t count)
{
	struct array trees = prefixed(step, prefix, "treeids"),
		     nodes = prefixed(step, prefix, "nodeids");
	struct entry *entries = graph_allocate(step->graph, count, sizeof(*entries));

	if (trees.count != count || nodes.count != count)
		return fail("its %s_ lists differ in length", prefix);
	for (size_t i = 0; i < count; i++) {
		if (!is_index(trees.items[i], INT32_MAX) || !is_index(nodes.items[i], INT32_MAX))
			return fail("a tree or a node has a number out of range");
		entries[i] =
			(struct entry){ (int64_t)trees.items[i] << 32 | (int64_t)nodes.items[i],
					i };
	}
	qsort(entries, count, sizeof(*entries), compare_entries);
	*directory = (struct directory){ entries, count };
	return 0;
}

/* The place of the first entry with this name or a later one. */
static size_t seek(const struct directory *directory, int64_t name)
{
	return bisect(directory->count, i, directory->entries[i].name < name);
}

static int64_t first_of_tree(int64_t name)
{
	return name & ~(int64_t)UINT32_MAX;
}

static int64_t child_name(int64_t parent, double child)
{
	return first_of_tree(parent) | (is_index(child, INT32_MAX) ? (int64_t)child : UINT32_MAX);
}

/* A forest's votes were divided and rounded to float32. Made whole again, they tie as they did. */
static double restore_vote(double weight, double divisor)
{
	double vote = weight * divisor, nearest = rint(vote * 64) / 64;

	return fabs(vote - nearest) <= vote * 0x1p-23 ? nearest : vote;
}

static void read_leaf(const struct ensemble *ensemble, int64_t name, double *values)
{
	const struct directory *weights = &ensemble->weights;

	for (size_t i = seek(weights, name); i < weights->count && weights->entries[i].name == name;
	     i++) {
		size_t index = weights->entries[i].index;
		double weight = ensemble->values.items[index];

		values[(size_t)ensemble->outputs.items[index] - ensemble->first_output] +=
			ensemble->divisor != 0 ? restore_vote(weight, ensemble->divisor) : weight;
	}
}

/* Where a node is in the lists, or -1. */
static long find_node(const struct ensemble *ensemble, int64_t name)
{
	size_t place = seek(&ensemble->nodes, name);

	if (place == ensemble->nodes.count || ensemble->nodes.entries[place].name != name)
		return fail("it has no node %" PRId32, (int32_t)name);
	return ensemble->nodes.entries[place].index;
}

/* An enum mode, MODE_LEAF, or -1. */
static int read_mode(const struct ensemble *ensemble, long index)
{
	static const char *const modes[] = { "BRANCH_LEQ", "BRANCH_LT",	 "BRANCH_GTE", "BRANCH_GT",
					     "BRANCH_EQ",  "BRANCH_NEQ", "LEAF",       NULL };

	return index < 0 ? -1 :
			   attribute_choice("the mode", ensemble->modes->strings[index], modes);
}

/* Converters spell a set of categories as a chain of equalities that share their true child. */
static int read_chain(struct ensemble *ensemble, int64_t name, long first, struct draft_node *node)
{
	const struct branches *branches = &ensemble->branches;
	autofree double *members = NULL;
	size_t count = 0;
	long index = first;

	do {
		if (!ensemble->links_left--)
			return fail("its nodes do not form a tree");
		*append(members, count) = branches->thresholds.items[index];
		name = child_name(name, branches->if_false.items[index]);
		index = find_node(ensemble, name);
	} while (read_mode(ensemble, index) == MODE_EQ &&
		 branches->tested.items[index] == branches->tested.items[first] &&
		 branches->if_true.items[index] == branches->if_true.items[first] &&
		 branch_takes_missing(branches, index) <= branch_takes_missing(branches, first));

	node->set = values_among(members, count, 0);
	return branch_read(branches, first, MODE_MEMBER,
			   child_name(name, branches->if_true.items[first]), name, node);
}

static int read_node(void *context, int64_t name, struct draft_node *node)
{
	struct ensemble *ensemble = context;
	const struct branches *branches = &ensemble->branches;
	long index = find_node(ensemble, name);
	int mode = read_mode(ensemble, index);

	if (mode < 0)
		return -1;
	if (mode == MODE_EQ)
		return read_chain(ensemble, name, index, node);
	if (mode == MODE_LEAF) {
		node->is_leaf = true;
		read_leaf(ensemble, name, node->values);
		return 0;
	}
	return branch_read(branches, index, mode, child_name(name, branches->if_true.items[index]),
			   child_name(name, branches->if_false.items[index]), node);
}

/* The least and the greatest output among some weights. */
static struct span outputs_between(const struct ensemble *ensemble, size_t from, size_t to)
{
	struct span outputs = { from < to ? MAX_CLASSES : 0, 0 };

	for (size_t i = from; i < to; i++) {
		int64_t output =
			(int64_t)ensemble->outputs.items[ensemble->weights.entries[i].index];

		outputs = (struct span){ MIN(outputs.lo, output), MAX(outputs.hi, output) };
	}
	return outputs;
}

/* Reads the tree whose nodes are the entries from `from` up to `to`. Its root is listed first. */
static int read_tree(struct draft *draft, struct ensemble *ensemble, size_t from, size_t to)
{
	const struct entry *root = &ensemble->nodes.entries[from];
	int64_t first = first_of_tree(root->name);
	struct span outputs = outputs_between(ensemble, seek(&ensemble->weights, first),
					      seek(&ensemble->weights, first + UINT32_MAX));

	for (size_t i = from; i < to; i++)
		if (ensemble->nodes.entries[i].index < root->index)
			root = &ensemble->nodes.entries[i];
	ensemble->first_output = outputs.lo;
	ensemble->links_left = to - from;

	struct tree_reader reader = {
		.read_node = read_node,
		.context = ensemble,
		.root = root->name,
		.max_nodes = to - from,
		.first_output = ensemble->one_sided ? 0 : outputs.lo,
		.n_outputs = span_extent(outputs) + 1,
	};

	return draft_add_tree(draft, &reader) ? fail_in("tree %" PRId64, first >> 32) : 0;
}

static size_t next_tree(const struct ensemble *ensemble, size_t place)
{
	return seek(&ensemble->nodes,
		    first_of_tree(ensemble->nodes.entries[place].name) + UINT32_MAX);
}

static size_t count_trees(const struct ensemble *ensemble)
{
	size_t count = 0;

	for (size_t i = 0; i < ensemble->nodes.count; i = next_tree(ensemble, i))
		count++;
	return count;
}

static int read_trees(const struct step *step, struct ensemble *ensemble)
{
	for (size_t i = 0; i < ensemble->nodes.count; i = next_tree(ensemble, i))
		if (read_tree(step->graph->draft, ensemble, i, next_tree(ensemble, i)))
			return -1;
	return add_biases(&step->graph->draft->model, attribute_numbers(step, "base_values"));
}

static int read_lists(struct ensemble *ensemble, const struct step *step, const char *prefix,
		      size_t n_outputs)
{
	*ensemble = (struct ensemble){
		.modes = attribute_find(step, "nodes_modes"),
		.outputs = prefixed(step, prefix, "ids"),
		.values = prefixed(step, prefix, "weights"),
	};
	if (!ensemble->modes || ensemble->values.count != ensemble->outputs.count)
		return fail("it lacks some of its lists");

	size_t n_nodes = ensemble->modes->n_strings;

	if (check_outputs(ensemble->outputs, n_outputs) ||
	    branches_read(&ensemble->branches, step, "nodes_values", n_nodes) ||
	    read_directory(&ensemble->nodes, step, "nodes", n_nodes))
		return -1;
	return read_directory(&ensemble->weights, step, prefix, ensemble->outputs.count);
}

int run_tree_classifier(const struct step *step)
{
	struct draft *draft = step->graph->draft;
	int link = read_post_transform(step);
	bool probabilities = link == LINK_IDENTITY;
	struct ensemble ensemble;

	if (link < 0 || read_class_labels(step) ||
	    read_lists(&ensemble, step, "class", draft->classes.count))
		return -1;
	for (size_t i = 0; i < ensemble.values.count; i++)
		probabilities = probabilities && ensemble.values.items[i] >= 0;
	ensemble.one_sided = draft->classes.count == 2 &&
			     !span_extent(outputs_between(&ensemble, 0, ensemble.weights.count));
	if (ensemble.one_sided && link == LINK_SOFTMAX)
		return fail("it takes the softmax of a single score");
	if (draft_start_model(draft, MODEL_TREES,
			      ensemble.one_sided ? 1 : (int64_t)draft->classes.count, link))
		return -1;

	if (probabilities) {
		ensemble.divisor = (double)MAX(count_trees(&ensemble), 1);
		draft->model.gain = 1 / ensemble.divisor;
		draft->model.offsets[0] = ensemble.one_sided ? -0.5 : 0;
	}
	return read_trees(step, &ensemble);
}

int run_tree_regressor(const struct step *step)
{
	struct model *model = &step->graph->draft->model;
	struct ensemble ensemble;

	if (start_regressor(step, MODEL_TREES, "n_targets") ||
	    read_lists(&ensemble, step, "target", model->n_outputs))
		return -1;
	model->gain = aggregate_gain(step, count_trees(&ensemble));
	return model->gain == 0 ? -1 : read_trees(step, &ensemble);
}
