// SPDX-License-Identifier: BSD-2-Clause
#include "train/train.h"

#include "base/error.h"
#include "base/quantity.h"
#include "train/notes.h"
#include "train/search/search.h"

struct job {
	/* A copy, in which what depends on the data is settled. */
	struct recipe recipe;
	struct strings features;
	struct bundle *bundle;
	struct train_summary *summary;
	struct workers *workers;
	struct corpus corpus;
};

static void job_free(struct job *job)
{
	workers_free(job->workers);
	strings_free(&job->features);
	corpus_free(&job->corpus);
}

static bool learns_anomalies(const struct trainer *trainer, const void *context)
{
	return trainer->learns != LEARNS_CLASSES;
}

static int check_corpus(const struct job *job)
{
	const struct bundle *bundle = job->bundle;
	autofree char *others = trainer_names(learns_anomalies, NULL);

	if (bundle->n_classes < 2) {
		error_set("all the data is of class %s, and %s needs two classes to tell apart",
			  bundle->classes->name,
			  job->recipe.any_kind ? "a search" : job->recipe.trainer->name);
		return *others ?
			       fail_hint("these models learn from benign data alone: %s", others) :
			       -1;
	}
	if (!bundle->schema.n_inputs)
		return fail("no features are left to learn from");
	if (job->recipe.max_fpr >= 0 && bundle_benign_class(bundle))
		return fail("--max-fpr needs a class named benign or normal");
	return 0;
}

static bool is_all_benign(const struct labelled *data)
{
	for (size_t i = 0; i < data->n_captures; i++)
		if (!class_name_is_benign(data->captures[i].class))
			return false;
	return !data->label;
}

/* What the model to go on from was trained with holds again, unless the user says otherwise. */
static void follow_start(struct recipe *recipe, struct strings *features)
{
	const struct bundle *from = recipe->from;
	const char *max_fpr = bundle_note(from, MAX_FPR_NOTE);

	for (size_t i = 0; i < from->schema.n_inputs; i++)
		strings_add(features, from->schema.inputs[i].name);
	recipe->features = *features;
	recipe->tunnels = from->schema.tunnels;
	if (recipe->max_fpr < 0 && max_fpr)
		quantity_fraction(max_fpr, &recipe->max_fpr);
}

static int read_corpus(struct job *job)
{
	const struct recipe *recipe = &job->recipe;
	struct corpus *corpus = &job->corpus;
	struct bundle *bundle = job->bundle;

	if (recipe->data->n_captures ? corpus_read_captures(corpus, recipe, job->workers, bundle) :
				       corpus_read_table(corpus, recipe, bundle))
		return -1;
	*job->summary = (struct train_summary){ corpus->size, labelled_unit(recipe->data),
						corpus->sampled, corpus->left_out, corpus->strays };
	return schema_set_tunnels(&bundle->schema, recipe->tunnels);
}

static int settle_anomalies(struct job *job)
{
	struct recipe *recipe = &job->recipe;

	job->summary->anomalies = true;
	if (recipe_searches(recipe))
		return fail("a search compares models of classes, so anomalies take no --budget");
	if (recipe->max_fpr >= 1)
		return fail("--max-fpr: with a rate of 100%% everything is an anomaly");
	if (recipe->mapping.kind > MAPPING_TABLES)
		return fail(
			"a partition has no anomaly score\n"
			"leave out --mapping; `xdpml distill` can then make a tree of the model");
	if (recipe->unlabelled.count)
		return fail("--unlabelled is for models of classes; give benign data as benign");
	return corpus_learn_benign_only(&job->corpus, job->bundle);
}

static int prepare(struct job *job)
{
	struct recipe *recipe = &job->recipe;
	struct bundle *bundle = job->bundle;
	bool either = recipe->trainer->learns == LEARNS_EITHER;

	if (recipe->from)
		follow_start(recipe, &job->features);
	recipe->anomalies |= recipe->trainer->learns == LEARNS_ANOMALIES ||
			     (either && is_all_benign(recipe->data));
	if (read_corpus(job))
		return -1;
	recipe->anomalies |= either && bundle->n_classes == 1 && !bundle_benign_class(bundle);
	if ((recipe->anomalies && settle_anomalies(job)) || check_corpus(job))
		return -1;
	if (recipe->from && corpus_adopt(&job->corpus, bundle, recipe->from))
		return fail_in("--from");
	if (recipe->unlabelled.count && unlabelled_read(&job->corpus.unlabelled, &bundle->schema,
							&recipe->unlabelled, recipe->seed))
		return fail_in("--unlabelled");
	return 0;
}

int train_bundle(const struct recipe *recipe, struct bundle *bundle, struct train_summary *summary)
{
	scoped(job_free) struct job job = {
		.recipe = *recipe,
		.bundle = bundle,
		.summary = summary,
		.workers = workers_new(recipe->n_threads),
	};

	if (recipe->phases.count && recipe_searches(recipe))
		return fail("--phases takes one kind and size of model, not a search");
	if (prepare(&job))
		return -1;
	job.recipe.rate_is_given = recipe->max_fpr >= 0;
	if (recipe_searches(recipe))
		return search_best(&job.recipe, &job.corpus, job.workers, bundle, summary);
	recipe_settle_threshold(&job.recipe, bundle);
	if (recipe->phases.count)
		bundle->phases = recipe->phases;
	return learning_run(&job.recipe, &job.corpus, job.workers, bundle, summary);
}
