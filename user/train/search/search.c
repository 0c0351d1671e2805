// SPDX-License-Identifier: BSD-2-Clause
#include "train/search/search.h"

#include <stdatomic.h>

#include "base/error.h"
#include "train/fitting.h"
#include "train/lottery.h"
#include "train/progress.h"
#include "train/search/view.h"
#include "train/threshold.h"

#define SAMPLE_ROWS 16384
#define FEWEST_FEATURES 4
#define MOST_FEATURES_CHOSEN 16

/* One family's sizes on one set of features, tried from the smallest until the budget is spent. */
struct ladder {
	const struct trainer *trainer;
	size_t n_features;
	struct front tried;
};

struct search {
	const struct recipe *recipe;
	const struct corpus *corpus;
	const struct bundle *bundle;
	/* The corpus, with weight on a sample of the rows to fit. */
	struct corpus sample;
	uint32_t *ranked;
	struct ladder *ladders;
	size_t n_ladders;
	atomic_size_t n_climbed;
};

static void search_free(struct search *search)
{
	for (size_t i = 0; i < search->n_ladders; i++)
		free(search->ladders[i].tried.candidates);
	free(search->ladders);
	free(search->ranked);
	free(search->sample.weights[PART_FITTED]);
}

/* The held-out part stays whole. */
static struct corpus take_sample(const struct corpus *corpus, uint64_t seed)
{
	struct dataset fitted =
		dataset_weighed(&corpus->dataset, part_weights(corpus, PART_FITTED));
	struct corpus sample = *corpus;

	sample.unlabelled = (struct dataset){};
	sample.weights[PART_FITTED] = lottery_sample_classes(&fitted, SAMPLE_ROWS, seed);
	return sample;
}

static int recipe_for(const struct search *search, const struct candidate *candidate,
		      struct recipe *recipe)
{
	const struct choices *given = search->recipe->choices;
	scoped(choices_free) struct choices choices = {};

	choices_add_words(&choices, candidate->size);
	choices_add_all(&choices, given);
	if (recipe_choose(recipe, candidate->trainer, &choices))
		return -1;
	/* A partition is a tree, and trees are tried in their own right. */
	if (recipe->mapping.kind == MAPPING_AUTO)
		recipe->mapping.kind = MAPPING_TABLES;
	recipe_settle_threshold(recipe, search->bundle);
	return 0;
}

static struct recipe recipe_copy(const struct recipe *recipe)
{
	struct recipe copy = *recipe;

	copy.settings = NULL;
	return copy;
}

static bool is_safe(const struct recipe *recipe, const struct outcome *held_out)
{
	if (recipe->max_fpr < 0 && !recipe->data->n_captures)
		return true;
	return !(outcome_fpr(held_out) > (recipe->max_fpr < 0 ? USUAL_FPR : recipe->max_fpr));
}

static int try_candidate(const struct search *search, const struct view *view,
			 struct candidate *candidate)
{
	scoped(recipe_forget_choices) struct recipe recipe = recipe_copy(search->recipe);
	scoped(trial_free) struct bundle trial = trial_new(&view->bundle);
	double threshold;

	if (recipe_for(search, candidate, &recipe) ||
	    fitting_run(&(struct fitting){ &recipe, &view->corpus, PART_FITTED,
					   .mapping = recipe.mapping },
			&trial) ||
	    threshold_by_held_out(&view->corpus, &trial, recipe.max_fpr, &threshold))
		return -1;
	candidate->held_out = judge_tables(&view->corpus, PART_HELD_OUT, &trial);
	candidate->costs = budget_costs(&recipe.budget, &trial);
	candidate->within_budget = budget_allows(&recipe.budget, &candidate->costs);
	candidate->safe = is_safe(&recipe, &candidate->held_out) &&
			  (candidate->held_out.caught || !candidate->held_out.attacks);
	return 0;
}

static void climb(void *context, size_t at)
{
	struct search *search = context;
	struct ladder *ladder = &search->ladders[at];
	const char *const *size = ladder->trainer->sizes ?: (const char *const[]){ "", NULL };
	scoped(view_free) struct view view = {};

	view_init(&view, &search->sample, search->bundle, search->ranked, ladder->n_features);
	for (; *size; size++) {
		struct candidate candidate = { ladder->trainer, *size, ladder->n_features };

		/* Not every family can be fitted to every set of rows and features. */
		if (try_candidate(search, &view, &candidate))
			break;
		*append(ladder->tried.candidates, ladder->tried.count) = candidate;
		if (!candidate.within_budget)
			break;
	}
	progress("trying models", ++search->n_climbed, search->n_ladders);
}

static void add_ladders(struct search *search, const struct trainer *trainer)
{
	size_t all = search->bundle->schema.n_inputs;

	for (size_t count = FEWEST_FEATURES; count < all && count <= MOST_FEATURES_CHOSEN;
	     count *= 2)
		*append(search->ladders, search->n_ladders) = (struct ladder){ trainer, count };
	*append(search->ladders, search->n_ladders) = (struct ladder){ trainer, all };
}

static void explore(struct search *search, struct workers *workers, struct front *front)
{
	const struct recipe *recipe = search->recipe;

	for (const struct trainer *const *trainer = trainers; *trainer; trainer++)
		if (recipe->any_kind ? (*trainer)->learns != LEARNS_ANOMALIES :
				       *trainer == recipe->trainer)
			add_ladders(search, *trainer);
	workers_run(workers, search->n_ladders, climb, search);

	front->main = recipe->budget.main;
	for (size_t i = 0; i < search->n_ladders; i++)
		for (size_t j = 0; j < search->ladders[i].tried.count; j++)
			*append(front->candidates, front->count) =
				search->ladders[i].tried.candidates[j];
	front_find(front);
}

/* Fitted to all the rows it may outgrow the budget, and then it is not chosen after all. */
static int train_in_full(const struct search *search, struct candidate *candidate,
			 struct workers *workers, struct bundle *bundle,
			 struct train_summary *summary)
{
	scoped(recipe_forget_choices) struct recipe recipe = recipe_copy(search->recipe);
	scoped(view_free) struct view view = {};

	view_init(&view, search->corpus, search->bundle, search->ranked, candidate->n_features);
	findings_free(&summary->findings);
	if (recipe_for(search, candidate, &recipe) ||
	    learning_run(&recipe, &view.corpus, workers, &view.bundle, summary))
		return -1;

	struct costs costs = budget_costs(&recipe.budget, &view.bundle);

	candidate->within_budget = budget_allows(&recipe.budget, &costs);
	candidate->chosen = candidate->within_budget;
	if (!candidate->chosen)
		return 0;
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
		if (isfinite(costs.of[resource]))
			findings_add_count(&summary->findings, resource_names[resource],
					   (uint64_t)costs.of[resource]);
	bundle_free(bundle);
	*bundle = take(view.bundle);
	return 0;
}

static int explain_failure(const struct front *front, const struct budget *budget)
{
	for (size_t i = 0; i < front->count; i++)
		if (front->candidates[i].within_budget && !front->candidates[i].safe)
			return fail(
				"no model within the budget catches attacks with few enough false positives\n"
				"raise --budget or --max-fpr");
	for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
		double least = INFINITY;

		for (size_t i = 0; i < front->count; i++)
			least = fmin(least, front->candidates[i].costs.of[resource]);
		if (budget->limits[resource] && isfinite(least) && least > budget->limits[resource])
			return fail("no model fits the budget: the smallest takes %s %s",
				    text_count((uint64_t)least).text, resource_names[resource]);
	}
	return fail("%s", front->count ? "no model fits the budget" :
					 "no model could be fitted to this data");
}

int search_best(const struct recipe *recipe, const struct corpus *corpus, struct workers *workers,
		struct bundle *bundle, struct train_summary *summary)
{
	scoped(search_free) struct search search = { recipe, corpus, bundle,
						     take_sample(corpus, recipe->seed) };
	struct front *front = &summary->front;

	if (!corpus->any_held_out)
		return fail("a search compares models on held-out data, and there is none");
	search.ranked = inputs_rank(recipe, &search.sample, bundle, workers);
	if (!search.ranked)
		return -1;
	explore(&search, workers, front);
	for (size_t i = front->count; i--;) {
		struct candidate *candidate = &front->candidates[i];

		if (!candidate->on_front || !candidate->within_budget)
			continue;
		if (train_in_full(&search, candidate, workers, bundle, summary))
			return -1;
		if (candidate->chosen)
			return 0;
		/* Without it the front may hold others. */
		front_find(front);
		i = front->count;
	}
	return explain_failure(front, &recipe->budget);
}
