// SPDX-License-Identifier: BSD-2-Clause
#include "train/fitting.h"

#include "lower/lower.h"
#include "train/phased.h"
#include "train/projection.h"
#include "train/self_training.h"

static int fit_one(const struct recipe *recipe, const struct training *training,
		   struct model *model)
{
	if (recipe->pca)
		return projection_fit(recipe->trainer, recipe->pca, training, model);
	return recipe->trainer->fit(training, model);
}

static int fit_afresh(const struct recipe *recipe, const struct training *training,
		      struct model *model)
{
	model_free(model);
	if (recipe->phases.count)
		return phased_fit(recipe, training, fit_one, model);
	return fit_one(recipe, training, model);
}

/* Self-training can do harm, so the user gets a figure to compare with. */
static void report_first_round(const struct training *training, const struct model *model)
{
	struct teacher first = teacher_of_model(model);
	autofree uint16_t *labels = teacher_ask(NULL, training->held_out, NULL);

	findings_add_rate(training->measured, "labelled alone",
			  teacher_agreement(&first, training->held_out, labels, training->workers));
}

/* Each round's model labels the unlabelled rows afresh, so an early mistake can be undone. */
static int fit_in_rounds(const struct fitting *fitting, const struct training *training,
			 struct model *model)
{
	struct training interim = *training;

	interim.held_out = NULL;
	interim.findings = interim.measured = NULL;
	if (fit_afresh(fitting->recipe, &interim, model))
		return -1;
	if (training->held_out)
		report_first_round(training, model);
	for (int left = SELF_TRAINING_ROUNDS; left--;) {
		struct training round = left ? interim : *training;
		scoped(dataset_free) struct dataset rows =
			self_training_rows(&round, &fitting->corpus->unlabelled, model);

		round.dataset = &rows;
		if (fit_afresh(fitting->recipe, &round, model))
			return -1;
	}
	return 0;
}

int fitting_run(struct fitting *fitting, struct bundle *bundle)
{
	const struct recipe *recipe = fitting->recipe;
	const struct corpus *corpus = fitting->corpus;
	autofree double *weights =
		corpus_weights(corpus, fitting->part, recipe->trainer->attack_weight);
	struct dataset dataset = dataset_weighed(&corpus->dataset, weights);
	struct dataset held_out = dataset_weighed(&corpus->dataset, corpus->copies[PART_HELD_OUT]);
	struct training training = {
		.dataset = &dataset,
		.held_out = fitting->part == PART_FITTED && corpus->any_held_out ? &held_out : NULL,
		.settings = recipe->settings,
		.from = recipe->from ? &recipe->from->model : NULL,
		.seed = recipe->seed,
		.cautious = recipe->data->n_captures,
		.anomalies = recipe->anomalies,
		.workers = fitting->workers,
		.team = recipe->team,
		.show_progress = fitting->show_progress,
		.findings = fitting->findings,
		.measured = fitting->measured,
	};

	if ((corpus->unlabelled.n_rows ? fit_in_rounds(fitting, &training, &bundle->model) :
					 fit_afresh(recipe, &training, &bundle->model)) ||
	    bundle_lower(bundle))
		return -1;
	return mapping_apply(&fitting->mapping, &training, bundle);
}
