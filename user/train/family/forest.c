// SPDX-License-Identifier: BSD-2-Clause
/* A random forest: each tree sees its own resampling of the rows, and each split a few inputs. */
#include <math.h>
#include <stdatomic.h>

#include "base/error.h"
#include "train/grower/trees.h"
#include "train/progress.h"

/* One machine word of the bit-vector layout. */
#define DEFAULT_LEAVES 64
/* From here on a Poisson draw is so near its mean that the mean will do. */
#define MANY_COPIES 32

struct planting {
	const struct training *training;
	const struct bins *bins;
	struct model_tree *trees;
	atomic_size_t n_grown;
};

static const struct setting table[] = {
	TREES_SETTING("how many trees", "32"),
	LEAVES_SETTING("the most leaves in a tree (64)"),
	DEPTH_SETTING("the most splits from root to leaf"),
	{},
};

static int settle(void *values, bool cautious)
{
	return settle_leaves(values, DEFAULT_LEAVES);
}

/* How much of a row's weight a bootstrap sample draws. A light row is drawn as one packet is. */
static double resample(struct random *random, double weight)
{
	double copies = fmax(weight, 1);
	unsigned int drawn = 0;

	if (copies >= MANY_COPIES)
		return weight;
	for (double left = exp(copies); (left *= random_fraction(random)) > 1;)
		drawn++;
	return drawn * weight / copies;
}

static void plant(void *context, size_t i)
{
	struct planting *planting = context;
	const struct training *training = planting->training;
	const struct tree_settings *settings = training->settings;
	const struct bins *bins = planting->bins;
	autofree double *weights = xcalloc(bins->n_rows, sizeof(*weights));
	struct growth growth = {
		.bins = bins,
		.limits = { settings->depth, settings->leaves, .inputs_tried = few_inputs(bins) },
		.gaps = gaps_for(training->cautious, bins->n_classes, 0),
		.random = { random_mix(random_mix(training->seed) + i) },
	};

	for (size_t row = 0; row < bins->n_rows; row++)
		weights[row] = resample(&growth.random, bins->weights[row]);
	planting->trees[i] = grow_class_tree(growth, weights);
	if (training->show_progress)
		progress("growing trees", ++planting->n_grown, settings->trees);
}

static int fit(const struct training *training, struct model *model)
{
	const struct tree_settings *settings = training->settings;
	const struct model *from = training->from;
	uint32_t n_trees = settings->trees;
	scoped(bins_free) struct bins bins = bins_new(training->dataset, training->workers);
	autofree struct model_tree *trees = xcalloc(n_trees, sizeof(*trees));
	struct planting planting = { training, &bins, trees };

	*model = model_of_shares(bins.n_classes, n_trees + (from ? from->n_trees : 0));
	if (from && (from->form != MODEL_TREES || from->link != model->link ||
		     from->n_outputs != model->n_outputs))
		return fail("--from: that model is not a forest that averages the classes' shares");
	if (from)
		model_add_trees(model, from, from->n_trees * model->gain);
	workers_run(training->workers, n_trees, plant, &planting);
	for (uint32_t i = 0; i < n_trees; i++)
		*append(model->trees, model->n_trees) = trees[i];
	return 0;
}

const struct trainer forest_trainer = {
	.name = "forest",
	.summary = "a random forest",
	.settings = table,
	.settings_size = sizeof(struct tree_settings),
	.settle = settle,
	.fit = fit,
	.attack_weight = 0.15,
	.continues = true,
	.sizes = (const char *const[]){ "trees=4 leaves=16", "trees=8 leaves=32",
					"trees=16 leaves=64", "trees=32 leaves=64", NULL },
};
