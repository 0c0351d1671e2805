// SPDX-License-Identifier: BSD-2-Clause
/* Gradient boosting by Newton steps: logistic loss for two classes, and softmax for more. */
#include <math.h>

#include "base/error.h"
#include "train/grower/trees.h"
#include "train/progress.h"

#define DEFAULT_DEPTH 6
#define DEFAULT_LEARNING_RATE 0.3
#define L2 1.0
#define SMALL_HESSIAN 0.01
/* A rare class has next to no curvature at first, and its full Newton step would overshoot. */
#define MAX_STEP 8.0
#define TASK_ROWS 8192

struct booster {
	const struct bins *bins;
	uint32_t n_outputs;
	/* For each row, the exponential of each margin. A tree then costs a product a row. */
	double *odds;
	/* With several outputs, the sum of each row's odds at the start of the round. */
	double *total_odds;
	struct pull *pulls;
	uint32_t *row_leaves;
	/* The output that the next tree is for. */
	uint32_t output;
};

static const struct setting table[] = {
	TREES_SETTING("rounds of boosting", "100"),
	DEPTH_SETTING("the most splits from root to leaf (6)"),
	LEAVES_SETTING("the most leaves in a tree"),
	{ "learning-rate", "X", "the step (captures: 0.1, tables: 0.3)", SETTING_FRACTION,
	  offsetof(struct tree_settings, learning_rate), .least = 1e-9 },
	{},
};

static int settle(void *values, bool cautious)
{
	struct tree_settings *settings = values;

	if (!settings->learning_rate)
		settings->learning_rate =
			cautious ? 1 / sqrt(settings->trees) : DEFAULT_LEARNING_RATE;
	if (!settings->leaves && !settings->depth)
		settings->depth = DEFAULT_DEPTH;
	return 0;
}

static void booster_free(struct booster *booster)
{
	free(booster->odds);
	free(booster->total_odds);
	free(booster->pulls);
	free(booster->row_leaves);
}

static double *odds_of(const struct booster *booster, size_t output)
{
	return booster->odds + output * booster->bins->n_rows;
}

static double bounded(double odds)
{
	return MIN(MAX(odds, 0x1p-500), 0x1p500);
}

/* Two classes start from their ratio. More start level, which spares the rare ones a long climb. */
static void start_margins(struct booster *booster, struct model *model)
{
	const struct bins *bins = booster->bins;
	double weights[2] = { 1, 1 };

	for (size_t row = 0; row < bins->n_rows && model->n_outputs == 1; row++)
		weights[bins->labels[row]] += bins->weights[row];
	model->bias[0] = log(weights[1] / weights[0]);
	for (size_t i = 0; i < bins->n_rows * model->n_outputs; i++)
		booster->odds[i] = weights[1] / weights[0];
}

/* Where boosting goes on, the old model's trees come first. */
static int start_from(struct booster *booster, const struct training *training, struct model *model)
{
	const struct model *from = training->from;
	const struct bins *bins = booster->bins;
	double margins[MAX_CLASSES];
	int64_t keys[MAX_INPUTS];

	if (from->form != MODEL_TREES || from->link != model->link ||
	    from->n_outputs != model->n_outputs)
		return fail("--from: that model is not of boosted trees with a logistic loss");
	model_add_trees(model, from, 1);
	for (size_t row = 0; row < bins->n_rows; row++) {
		dataset_keys(training->dataset, bins->origins[row], keys, 1);
		model_predict(from, keys, 1, margins);
		for (size_t i = 0; i < model->n_outputs; i++)
			odds_of(booster, i)[row] = bounded(exp(margins[i]));
	}
	return 0;
}

static void find_pulls(void *context, size_t task)
{
	const struct booster *booster = context;
	const struct bins *bins = booster->bins;
	const double *odds = odds_of(booster, booster->output);
	size_t first = task * TASK_ROWS, end = MIN(first + TASK_ROWS, bins->n_rows);
	bool binary = booster->n_outputs == 1;
	uint32_t class = binary ? 1 : booster->output;
	/* All the classes step at once, so each goes half way. */
	double curvature = binary ? 1 : 2;

	for (size_t row = first; row < end && !binary && !booster->output; row++) {
		booster->total_odds[row] = 0;
		for (size_t i = 0; i < booster->n_outputs; i++)
			booster->total_odds[row] += odds_of(booster, i)[row];
	}
	for (size_t row = first; row < end; row++) {
		/* A table, because a branch on the label would be mispredicted. */
		static const double truths[] = { 0, 1 };
		double p = odds[row] / (binary ? 1 + odds[row] : booster->total_odds[row]);
		double weight = bins->weights[row];

		booster->pulls[row] = pull_of(weight * (truths[bins->labels[row] == class] - p),
					      weight * curvature * p * (1 - p));
	}
}

/* Shrinks the tree and adds it to the margins. Its cover becomes rows instead of curvature. */
static void take_step(struct booster *booster, struct model_tree *tree, double learning_rate)
{
	autofree double *factors = xcalloc(tree->tree.n_nodes, sizeof(*factors));
	double *odds = odds_of(booster, booster->output);

	tree->tree.first_output = booster->output;
	for (size_t node = 0; node < tree->tree.n_nodes; node++) {
		tree->values[node] =
			learning_rate * fmin(fmax(tree->values[node], -MAX_STEP), MAX_STEP);
		tree->cover[node] = 0;
		factors[node] = exp(tree->values[node]);
	}
	for (size_t row = 0; row < booster->bins->n_rows; row++) {
		uint32_t leaf = booster->row_leaves[row];

		odds[row] = bounded(odds[row] * factors[leaf]);
		tree->cover[leaf] += booster->bins->weights[row];
	}
}

/* Tables get XGBoost's defaults, except that a few dozen rows may still be split. */
static struct tree_limits limits_for(const struct training *training, const struct bins *bins)
{
	const struct tree_settings *settings = training->settings;
	double weight = 0;

	for (size_t row = 0; row < bins->n_rows; row++)
		weight += bins->weights[row];
	return (struct tree_limits){
		.depth = settings->depth,
		.leaves = settings->leaves,
		.min_weight = training->cautious ? SMALL_HESSIAN : fmin(SMALL_HESSIAN * weight, 1),
		.l2 = L2,
		.inputs_tried = training->cautious ? few_inputs(bins) : 0,
	};
}

static int fit(const struct training *training, struct model *model)
{
	const struct tree_settings *settings = training->settings;
	uint32_t n_outputs = outputs_for_classes(training->dataset->n_classes);
	size_t total = (size_t)settings->trees * n_outputs;

	if (total > MAX_TREES)
		return fail("%u rounds for %u classes make %zu trees; the limit is %d",
			    settings->trees, n_outputs, total, MAX_TREES);

	scoped(bins_free) struct bins bins = bins_new(training->dataset, training->workers);
	scoped(booster_free) struct booster booster = {
		.bins = &bins,
		.n_outputs = n_outputs,
		.odds = xcalloc(bins.n_rows, n_outputs * sizeof(double)),
		.total_odds = xcalloc(bins.n_rows, sizeof(double)),
		.pulls = xcalloc(bins.n_rows, sizeof(struct pull)),
		.row_leaves = xcalloc(bins.n_rows, sizeof(uint32_t)),
	};
	struct growth growth = {
		.bins = &bins,
		.limits = limits_for(training, &bins),
		.pulls = booster.pulls,
		.n_outputs = 1,
		.random = { random_mix(training->seed) },
		.workers = training->workers,
		.row_leaves = booster.row_leaves,
	};

	*model = model_new(MODEL_TREES, n_outputs, logistic_link(n_outputs));
	if (!training->from)
		start_margins(&booster, model);
	else if (start_from(&booster, training, model))
		return -1;
	for (size_t done = 0; done < total; done++) {
		booster.output = done % n_outputs;
		growth.gaps = gaps_for(training->cautious, bins.n_classes, booster.output);
		workers_run(training->workers, howmany(bins.n_rows, TASK_ROWS), find_pulls,
			    &booster);

		struct model_tree *tree = append(model->trees, model->n_trees);

		*tree = grow_tree(&growth);
		take_step(&booster, tree, settings->learning_rate);
		if (training->show_progress)
			progress("growing trees", done + 1, total);
	}
	return 0;
}

const struct trainer boost_trainer = {
	.name = "boost",
	.summary = "gradient-boosted trees, the default",
	.settings = table,
	.settings_size = sizeof(struct tree_settings),
	.settle = settle,
	.fit = fit,
	/* Boosting returns to what it misses, so a light flood is still learned. */
	.attack_weight = 0.05,
	.continues = true,
	.sizes = (const char *const[]){ "trees=4 depth=3", "trees=8 depth=4", "trees=16 depth=5",
					"trees=40 depth=6", "trees=100 depth=6", NULL },
};
