// SPDX-License-Identifier: BSD-2-Clause
/* Trees become a range stage for each input that they test, and one forest stage. */
#include <math.h>

#include "base/memory.h"
#include "lower/form.h"
#include "pipeline/box.h"

/* How far rounding may move a classifier's margin. Fewer bits make smaller tables. */
#define MARGIN_TOLERANCE 1e-5
/* A regression's value may be tiny beside its largest leaf, so it gets all of these. */
#define MAX_SUM_BITS 52

struct rounding {
	const struct model_tree *from;
	struct forest_tree *to;
	struct box box;
	int shift;
	/* The largest change to a value of this tree. */
	double error;
};

/* Values are multiplied by 2^shift, which leaves whole numbers and halves exact. */
static int choose_shift(const struct model *model)
{
	double largest_sum = 0;

	for (uint32_t i = 0; i < model->n_outputs; i++)
		largest_sum = fmax(largest_sum, fabs(model->bias[i]));
	for (uint32_t i = 0; i < model->n_trees; i++) {
		const struct model_tree *tree = &model->trees[i];
		double largest = 0;

		for (size_t j = 0; j < (size_t)tree->tree.n_nodes * tree->tree.n_outputs; j++)
			largest = fmax(largest, fabs(tree->values[j]));
		largest_sum += largest;
	}

	int most = MAX_SUM_BITS - 1 - ilogb(fmin(fmax(largest_sum, 0x1p-200), 0x1p200));
	int enough = ilogb(model->gain * (model->n_trees + 1) / MARGIN_TOLERANCE);

	return model->regression ? most : MIN(most, enough);
}

static int64_t round_value(double value, int shift, double *error)
{
	int64_t rounded = llround(ldexp(value, shift));

	*error = fmax(*error, fabs(ldexp((double)rounded, -shift) - value));
	return rounded;
}

static int64_t *values_of(const struct forest_tree *tree, size_t node)
{
	return &tree->values[node * tree->tree.n_outputs];
}

/* If the two newest nodes are leaves that agree, their parent may as well be that leaf. */
static void merge_equal_leaves(struct forest_tree *to, uint32_t parent)
{
	struct node *node = &to->tree.nodes[parent];
	size_t size = to->tree.n_outputs * sizeof(*to->values);

	if (node->inside + 2 != to->tree.n_nodes ||
	    memcmp(values_of(to, node->inside), values_of(to, node->inside + 1), size) != 0)
		return;
	memcpy(values_of(to, parent), values_of(to, node->inside), size);
	spans_free(&node->set);
	*node = (struct node){};
	to->tree.n_nodes -= 2;
}

/* Copies a subtree with rounded leaves, leaving out the splits that can only go one way. */
static void round_subtree(struct rounding *rounding, uint32_t from, uint32_t to)
{
	const struct tree *source = &rounding->from->tree;
	const struct node *node = &source->nodes[from];

	if (node_is_leaf(node)) {
		for (size_t i = 0; i < source->n_outputs; i++)
			values_of(rounding->to, to)[i] = round_value(
				rounding->from->values[(size_t)from * source->n_outputs + i],
				rounding->shift, &rounding->error);
		return;
	}

	int only = node_only_child(node, &rounding->box.sides[node->input]);

	if (only >= 0) {
		round_subtree(rounding, node->inside + only, to);
		return;
	}

	uint32_t first = tree_split(&rounding->to->tree, to, node->input, spans_copy(&node->set));

	for (int child = 0; child < 2; child++) {
		struct spans replaced = box_enter(&rounding->box, node, child);

		round_subtree(rounding, node->inside + child, first + child);
		box_leave(&rounding->box, node, replaced);
	}
	merge_equal_leaves(rounding->to, to);
}

/* For each input, every key at which some split changes its answer. */
static struct range_stage *find_cuts(const struct forest_stage *forest,
				     const struct pipeline *pipeline)
{
	struct range_stage *ranges = xcalloc(pipeline->n_inputs, sizeof(*ranges));

	for (uint32_t i = 0; i < forest->n_trees; i++) {
		for (uint32_t j = 0; j < forest->trees[i].tree.n_nodes; j++) {
			const struct node *node = &forest->trees[i].tree.nodes[j];

			if (!node_is_leaf(node))
				range_add_cuts(&ranges[node->input], &node->set,
					       pipeline->registers[node->input]);
		}
	}
	for (uint32_t i = 0; i < pipeline->n_inputs; i++)
		range_sort_cuts(&ranges[i]);
	return ranges;
}

static void recode_split(struct node *node, const struct range_stage *range, struct span domain)
{
	scoped(spans_free) struct spans keys = take(node->set);

	for (size_t i = 0; i < keys.count; i++)
		if (keys.items[i].hi >= domain.lo && keys.items[i].lo <= domain.hi)
			spans_add(&node->set, range_code(range, keys.items[i].lo),
				  range_code(range, keys.items[i].hi));
}

/* Adds the range stages, and turns the forest's tests of keys into tests of their codes. */
static int add_ranges(struct pipeline *pipeline, struct stage *forest)
{
	autofree struct range_stage *ranges = find_cuts(&forest->forest, pipeline);
	autofree uint32_t *places = xcalloc(pipeline->n_inputs, sizeof(*places));
	int result = 0;

	for (uint32_t i = 0, tested = 0; i < pipeline->n_inputs; i++)
		places[i] = ranges[i].n_cuts ? tested++ : 0;

	for (uint32_t i = 0; i < forest->forest.n_trees; i++) {
		struct tree *tree = &forest->forest.trees[i].tree;

		for (struct node *node = tree->nodes; node < tree->nodes + tree->n_nodes; node++) {
			if (node_is_leaf(node))
				continue;
			recode_split(node, &ranges[node->input], pipeline->registers[node->input]);
			node->input = places[node->input];
		}
	}

	for (uint32_t i = 0; i < pipeline->n_inputs; i++) {
		if (!ranges[i].n_cuts)
			continue;

		struct stage stage = { .kind = STAGE_RANGE, .n_outputs = 1, .range = ranges[i] };

		*append(stage.inputs, stage.n_inputs) = i;
		*append(forest->inputs, forest->n_inputs) = pipeline->n_registers;
		if (pipeline_add(pipeline, &stage) < 0)
			result = -1;
	}
	return result;
}

long trees_lower(const struct model *model, const struct schema *schema, struct pipeline *pipeline,
		 struct scoring *scoring)
{
	scoped(stage_free) struct stage stage = { .kind = STAGE_FOREST,
						  .n_outputs = model->n_outputs };
	autofree double *errors = xcalloc(model->n_outputs, sizeof(*errors));
	struct forest_stage *forest = &stage.forest;
	struct rounding rounding = {
		.box = box_new(pipeline->registers, pipeline->n_inputs),
		.shift = choose_shift(model),
	};

	forest->bias = xcalloc(model->n_outputs, sizeof(*forest->bias));
	for (uint32_t i = 0; i < model->n_outputs; i++)
		forest->bias[i] = round_value(model->bias[i], rounding.shift, &errors[i]);

	for (uint32_t i = 0; i < model->n_trees; i++) {
		const struct tree *tree = &model->trees[i].tree;

		rounding.from = &model->trees[i];
		rounding.to = append(forest->trees, forest->n_trees);
		rounding.to->tree = tree_new(tree->first_output, tree->n_outputs);
		rounding.to->values = xcalloc(tree->n_nodes, tree->n_outputs * sizeof(int64_t));
		rounding.error = 0;
		round_subtree(&rounding, 0, 0);
		for (uint32_t j = 0; j < tree->n_outputs; j++)
			errors[tree->first_output + j] += rounding.error;
	}
	box_free(&rounding.box);

	scoring->scale = ldexp(model->gain, -rounding.shift);
	for (uint32_t i = 0; i < model->n_outputs; i++)
		scoring->error = fmax(scoring->error, errors[i] * model->gain);
	return add_ranges(pipeline, &stage) ? -1 : pipeline_add(pipeline, &stage);
}
