// SPDX-License-Identifier: BSD-2-Clause
/* One decision tree: the cheapest model to run, and the one that reads as rules. */
#include "train/grower/trees.h"

#define DEFAULT_LEAVES 200

static const struct setting table[] = {
	LEAVES_SETTING("the most leaves (200)"),
	DEPTH_SETTING("the most splits from root to leaf"),
	{},
};

static int settle(void *values, bool cautious)
{
	return settle_leaves(values, DEFAULT_LEAVES);
}

static int fit(const struct training *training, struct model *model)
{
	const struct tree_settings *settings = training->settings;
	scoped(bins_free) struct bins bins = bins_new(training->dataset, training->workers);
	struct growth growth = {
		.bins = &bins,
		.limits = { settings->depth, settings->leaves },
		.gaps = gaps_for(training->cautious, bins.n_classes, 0),
		.widest_on_ties = !training->cautious,
		.workers = training->workers,
	};

	*model = model_of_shares(bins.n_classes, 1);
	*append(model->trees, model->n_trees) = grow_class_tree(growth, bins.weights);
	return 0;
}

const struct trainer tree_trainer = {
	.name = "tree",
	.summary = "one decision tree, which reads as rules",
	.settings = table,
	.settings_size = sizeof(struct tree_settings),
	.settle = settle,
	.fit = fit,
	.attack_weight = 0.15,
	.sizes = (const char *const[]){ "depth=2", "depth=4", "depth=6", "depth=9 leaves=64",
					"depth=14 leaves=200", "leaves=600", NULL },
};
