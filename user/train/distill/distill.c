// SPDX-License-Identifier: BSD-2-Clause
#include "train/distill/distill.h"

#include "train/distill/bits.h"
#include "train/distill/lesson.h"
#include "train/grower/trees.h"

#define MIXED (-1)

struct pruning {
	const struct model_tree *from;
	/* For each node, the class of all the leaves under it, or MIXED. */
	int *classes;
	struct model_tree to;
};

static int leaf_class(const double *shares, uint32_t n_outputs)
{
	return n_outputs > 1 ? (int)heaviest_class(shares, n_outputs) : shares[0] > 0.5;
}

/* Gives every node its class, cover and shares. Children come after their parents. */
static void sum_up(struct model_tree *tree, int *classes)
{
	size_t width = tree->tree.n_outputs;

	for (size_t node = tree->tree.n_nodes; node--;) {
		size_t child = tree->tree.nodes[node].inside;
		double *shares = &tree->values[node * width];

		if (!child) {
			classes[node] = leaf_class(shares, width);
			continue;
		}
		classes[node] = classes[child] == classes[child + 1] ? classes[child] : MIXED;
		tree->cover[node] = tree->cover[child] + tree->cover[child + 1];
		for (size_t side = child; side < child + 2; side++)
			for (size_t i = 0; i < width; i++)
				shares[i] += tree->values[side * width + i] * tree->cover[side] /
					     tree->cover[node];
	}
}

static void copy_mixed(struct pruning *pruning, size_t from, size_t to)
{
	const struct node *node = &pruning->from->tree.nodes[from];
	size_t width = pruning->to.tree.n_outputs;

	if (pruning->classes[from] != MIXED) {
		memcpy(&pruning->to.values[to * width], &pruning->from->values[from * width],
		       width * sizeof(double));
		pruning->to.cover[to] = pruning->from->cover[from];
		return;
	}

	uint32_t first = tree_split(&pruning->to.tree, to, node->input, spans_copy(&node->set));

	copy_mixed(pruning, node->inside, first);
	copy_mixed(pruning, node->inside + 1, first + 1);
}

/* A split that changes no row's class is not worth its place in the tables. */
static struct model_tree prune(struct model_tree *tree)
{
	size_t n_nodes = tree->tree.n_nodes, width = tree->tree.n_outputs;
	autofree int *classes = xcalloc(n_nodes, sizeof(*classes));
	struct pruning pruning = {
		tree,
		classes,
		{ tree_new(0, width), xcalloc(n_nodes, width * sizeof(double)),
		  xcalloc(n_nodes, sizeof(double)) },
	};

	sum_up(tree, classes);
	copy_mixed(&pruning, 0, 0);
	return pruning.to;
}

static struct model grow_student(const struct training *training, const struct dataset *lesson,
				 struct student student)
{
	scoped(bins_free) struct bins bins = bins_new(lesson, training->workers);
	scoped(model_free) struct model grown = {};
	struct model model = model_of_shares(lesson->n_classes, 1);
	struct growth growth = {
		.bins = &bins,
		.limits = { student.depth, student.leaves, student.min_weight },
		.halving = student.cuts == CUTS_HALVES,
		.gaps = gaps_for(training->cautious, bins.n_classes, 0),
		.workers = training->workers,
	};

	*append(grown.trees, grown.n_trees) = grow_class_tree(growth, bins.weights);
	*append(model.trees, model.n_trees) = prune(grown.trees);
	return model;
}

struct fidelity distill(const struct training *training, const struct teacher *teacher,
			struct student student, struct model *model)
{
	struct workers *workers = training->workers;
	autofree uint16_t *answers = teacher_ask(teacher, training->dataset, workers);
	scoped(dataset_free) struct dataset lesson = lesson_new(training, teacher, answers);

	if (student.cuts == CUTS_BITS) {
		scoped(bit_rows_free) struct bit_rows bits = {};

		student.leaves = MIN(student.leaves ?: MAX_INPUTS, MAX_INPUTS);
		bit_rows_fill(&bits, &lesson, training->seed);
		*model = grow_student(training, &bits.dataset, student);
		bit_rows_name_inputs(&bits, model);
	} else {
		*model = grow_student(training, &lesson, student);
	}

	struct teacher taught = teacher_of_model(model);
	struct fidelity fidelity = {
		teacher_agreement(&taught, training->dataset, answers, workers), NAN
	};

	if (training->held_out) {
		autofree uint16_t *unseen = teacher_ask(teacher, training->held_out, workers);

		fidelity.held_out = teacher_agreement(&taught, training->held_out, unseen, workers);
	}
	return fidelity;
}
