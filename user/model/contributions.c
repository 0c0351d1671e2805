// SPDX-License-Identifier: BSD-2-Clause
#include "model/contributions.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Leaves count by their cover, or all alike where the model has none. */
static double *expected_values(const struct model_tree *from)
{
	const struct tree *tree = &from->tree;
	size_t width = tree->n_outputs;
	double *values = xmemdup(from->values, tree->n_nodes * width, sizeof(double));
	autofree double *weights = xcalloc(tree->n_nodes, sizeof(double));

	/* Children come after their parent. */
	for (size_t at = tree->n_nodes; at--;) {
		size_t inside = tree->nodes[at].inside, outside = inside + 1;

		if (node_is_leaf(&tree->nodes[at])) {
			weights[at] = from->cover ? fmax(from->cover[at], 0) : 1;
			continue;
		}
		weights[at] = weights[inside] + weights[outside];

		double share = isnormal(weights[at]) ? weights[inside] / weights[at] : 0.5;

		for (size_t i = 0; i < width; i++)
			values[at * width + i] = share * values[inside * width + i] +
						 (1 - share) * values[outside * width + i];
	}
	return values;
}

static void find_usual(struct contributions *contributions)
{
	const struct model *model = contributions->model;
	const struct layer *first =
		(model->parts ? &model->parts[model->n_parts - 1] : model)->layers;

	contributions->usual = xcalloc(contributions->n_inputs, sizeof(int64_t));
	for (uint32_t i = 0; first && first->kind == LAYER_TABLES && i < first->tables.n_terms; i++)
		contributions->usual[first->tables.terms[i].input] = first->tables.terms[i].usual;
	model_predict(model, contributions->usual, 1, contributions->base);
}

/* A model of bits keeps its trees inside. */
static const struct model *forest_of(const struct model *model)
{
	return model->form == MODEL_BITS ? model->inner : model;
}

struct contributions contributions_new(const struct model *model, size_t n_inputs)
{
	const struct model *forest = forest_of(model);
	struct contributions made = {
		.model = model,
		.n_inputs = n_inputs,
		.base = xcalloc(model->n_outputs, sizeof(double)),
		.shares = xcalloc(model->n_outputs * n_inputs, sizeof(double)),
		.expected = xcalloc(forest->n_trees, sizeof(double *)),
	};

	for (uint32_t i = 0; i < model->n_outputs; i++)
		made.base[i] = model->gain * model->bias[i];
	for (uint32_t i = 0; i < forest->n_trees; i++) {
		const struct tree *tree = &forest->trees[i].tree;

		made.expected[i] = expected_values(&forest->trees[i]);
		for (uint32_t j = 0; j < tree->n_outputs; j++)
			made.base[tree->first_output + j] += model->gain * made.expected[i][j];
	}
	if (model->n_layers || forest->inner || model->parts)
		find_usual(&made);
	return made;
}

static void follow_path(struct contributions *contributions, uint32_t index, const int64_t *keys,
			size_t stride)
{
	const struct model *model = contributions->model;
	const struct tree *tree = &forest_of(model)->trees[index].tree;
	const double *expected = contributions->expected[index];
	size_t width = tree->n_outputs, n_inputs = contributions->n_inputs;

	for (size_t at = 0, next; !node_is_leaf(&tree->nodes[at]); at = next) {
		const struct node *node = &tree->nodes[at];
		const uint32_t *bit = model->form == MODEL_BITS ? &model->bits[node->input] : NULL;
		size_t input = bit ? *bit / KEY_BITS : node->input;
		int64_t key = keys[input * stride];

		next = node_child(node, bit ? key_bit(key, *bit) : key);
		for (size_t i = 0; i < width; i++)
			contributions->shares[(tree->first_output + i) * n_inputs + input] +=
				model->gain *
				(expected[next * width + i] - expected[at * width + i]);
	}
}

static void change_inputs(struct contributions *contributions, const int64_t *keys, size_t stride,
			  bool backwards)
{
	size_t n_inputs = contributions->n_inputs, n_outputs = contributions->model->n_outputs;
	autofree int64_t *mixed = xmemdup(contributions->usual, n_inputs, sizeof(*mixed));
	autofree double *before = xmemdup(contributions->base, n_outputs, sizeof(*before));
	autofree double *after = xcalloc(n_outputs, sizeof(*after));

	for (size_t turn = 0; turn < n_inputs; turn++) {
		size_t input = backwards ? n_inputs - 1 - turn : turn;

		if (mixed[input] == keys[input * stride])
			continue;
		mixed[input] = keys[input * stride];
		model_predict(contributions->model, mixed, 1, after);
		for (size_t i = 0; i < n_outputs; i++) {
			contributions->shares[i * n_inputs + input] += (after[i] - before[i]) / 2;
			before[i] = after[i];
		}
	}
}

void contributions_find(struct contributions *contributions, const int64_t *keys, size_t stride)
{
	const struct model *model = contributions->model;

	memset(contributions->shares, 0,
	       model->n_outputs * contributions->n_inputs * sizeof(double));
	for (uint32_t i = 0; i < forest_of(model)->n_trees; i++)
		follow_path(contributions, i, keys, stride);
	if (contributions->usual) {
		change_inputs(contributions, keys, stride, false);
		change_inputs(contributions, keys, stride, true);
	}
	for (size_t i = 0; i < model->n_weighted; i++)
		for (size_t j = 0; j < model->n_outputs; j++)
			contributions->shares[j * contributions->n_inputs + i] =
				model->gain * model->weights[i * model->n_outputs + j] *
				(double)keys[i * stride];
}

void contributions_free(struct contributions *contributions)
{
	for (uint32_t i = 0;
	     contributions->expected && i < forest_of(contributions->model)->n_trees; i++)
		free(contributions->expected[i]);
	free(contributions->expected);
	free(contributions->usual);
	free(contributions->base);
	free(contributions->shares);
	*contributions = (struct contributions){};
}
