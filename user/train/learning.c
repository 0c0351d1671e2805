// SPDX-License-Identifier: BSD-2-Clause
#include "train/learning.h"

#include <math.h>

#include "base/error.h"
#include "train/fitting.h"
#include "train/giveaway.h"
#include "train/harm.h"
#include "train/notes.h"
#include "train/threshold.h"

/* How far the written model's recall may fall short of the first fit's, unremarked. */
#define RECALL_SLACK 0.1
#define POOR_RECALL 0.1
/* Two fits at once take twice the memory. Past so many rows, one keeps every thread busy. */
#define MANY_ROWS (1 << 20)

enum task {
	TASK_MEASURE,
	TASK_FIT_ALL,
	TASK_COUNT,
};

struct job {
	/* A copy, in which the mapping and the false-positive rate are settled. */
	struct recipe recipe;
	const struct corpus *corpus;
	struct workers *workers;
	struct bundle *bundle;
	struct train_summary *summary;
	/* Fitted without the held-out data. */
	struct bundle trial;
	/* Where the held-out data put the threshold. */
	double threshold;
	/* Where the written model's is. */
	double moved;
	/* The share of benign packets for which the threshold was tightened unasked, or 0. */
	double loss;
	struct findings measured;
	/* How the written tables do on all the data, once that has been asked. */
	struct outcome all;
};

static void job_free(struct job *job)
{
	trial_free(&job->trial);
	findings_free(&job->measured);
}

static void warn_of_giveaways(const struct job *job, struct workers *workers)
{
	autofree double *weights = corpus_weights(job->corpus, PART_ALL, 1);
	struct dataset dataset = dataset_weighed(&job->corpus->dataset, weights);

	giveaways_warn(&dataset, workers);
}

/* Only the job's own bundle is the one that is kept. */
static int fit(struct job *job, enum part part, struct workers *workers, struct bundle *bundle)
{
	bool kept = bundle == job->bundle;
	struct fitting fitting = {
		.recipe = &job->recipe,
		.corpus = job->corpus,
		.part = part,
		.workers = workers,
		.show_progress = kept,
		.findings = kept ? &job->summary->findings : NULL,
		.measured = part == PART_FITTED ? &job->measured : NULL,
		.mapping = job->recipe.mapping,
	};

	if (kept && !job->recipe.anomalies)
		warn_of_giveaways(job, workers);
	if (fitting_run(&fitting, bundle))
		return -1;
	if (job->recipe.mapping.kind == MAPPING_AUTO)
		job->recipe.mapping = fitting.mapping;
	return 0;
}

static void judge_held_out(const struct job *job, const struct bundle *bundle)
{
	job->summary->held_out = job->corpus->held_out;
	job->summary->judgement = judge(job->corpus, PART_HELD_OUT, bundle);
}

static const struct outcome *judge_all(struct job *job)
{
	if (!job->all.rows)
		job->all = judge_tables(job->corpus, PART_ALL, job->bundle);
	return &job->all;
}

static int move_written(struct job *job, double distance)
{
	job->all = (struct outcome){};
	return threshold_move(job->bundle, distance);
}

/* The share of benign packets that it drops, by the worse of the two measures. */
static double benign_loss(struct job *job)
{
	return fmax(outcome_fpr(judge_all(job)), outcome_fpr(&job->summary->judgement.tables));
}

static struct thresholds thresholds_on(const struct job *job, enum part part,
				       const struct bundle *bundle)
{
	return thresholds_find(job->corpus, part, bundle, job->recipe.max_fpr);
}

static int judge_trial(struct job *job)
{
	if (threshold_by_held_out(job->corpus, &job->trial, job->recipe.max_fpr, &job->threshold))
		return -1;
	judge_held_out(job, &job->trial);
	return 0;
}

static int measure(struct job *job, struct workers *workers)
{
	job->trial = trial_new(job->bundle);
	return fit(job, PART_FITTED, workers, &job->trial) ?: judge_trial(job);
}

/* Two fits side by side, with half the threads each, wait for each other less than one does. */
static int run_task(void *context, size_t task)
{
	struct job *job = context;
	scoped(workers_freep) struct workers *workers =
		workers_new(MAX((workers_count(job->workers) + task) / TASK_COUNT, 1));

	return task == TASK_MEASURE ? measure(job, workers) :
				      fit(job, PART_ALL, workers, job->bundle);
}

static int fit_and_measure(struct job *job)
{
	if (!job->corpus->any_held_out)
		return fit(job, PART_ALL, job->workers, job->bundle);
	/* The second fit waits if the first chooses its mapping, or holds the team or much memory.
	 */
	if (job->recipe.mapping.kind == MAPPING_AUTO || job->recipe.team ||
	    job->corpus->dataset.n_rows > MANY_ROWS)
		return measure(job, job->workers) ?: fit(job, PART_ALL, job->workers, job->bundle);
	return workers_try(job->workers, TASK_COUNT, run_task, job);
}

/* The second fit may need a stricter threshold than the first, whose figures are printed. */
static int check_recall(struct job *job)
{
	uint64_t caught = judge_all(job)->caught;
	struct short_text rate = text_percent(job->recipe.max_fpr);
	const char *advice = "raise --max-fpr, or use --model boost, whose scores are finer";

	if (!caught && job->loss)
		return fail(
			"the model would drop %s of benign packets, and within %s it catches nothing, so it was not written\n"
			"give it more benign captures or another --model, or accept more with --max-fpr",
			text_percent(job->loss).text, rate.text);
	if (!caught)
		return fail("within a false-positive rate of %s this model catches nothing\n%s",
			    rate.text, advice);
	if (!job->corpus->any_held_out)
		return 0;

	struct outcome held_out = judge_tables(job->corpus, PART_HELD_OUT, job->bundle);
	double recall = outcome_recall(&held_out);

	if (recall < outcome_recall(&job->summary->judgement.tables) - RECALL_SLACK) {
		findings_add_rate(&job->summary->findings, "recall as written", recall);
		warning("to keep within %s false positives, the written model catches only %s of the held-out attacks\n%s",
			rate.text, text_percent(recall).text, advice);
	}
	return 0;
}

/* A model that gives every row one class would pass everything, or drop everything. */
static int check_useful(struct job *job)
{
	const struct pipeline *pipeline = &job->bundle->pipeline;

	if (pipeline->stages->kind == STAGE_FOREST && !pipeline->stages->n_inputs)
		return fail(
			"no feature tells the classes apart, so the model would give everything one class");
	return job->recipe.max_fpr >= 0 ? check_recall(job) : 0;
}

/* A model flatters itself on its own rows, so those may only make the threshold stricter. */
static int move_threshold(struct job *job)
{
	if (job->recipe.max_fpr < 0)
		return 0;
	job->moved = fmax(job->threshold, thresholds_on(job, PART_ALL, job->bundle).nearest);
	return move_written(job, job->moved);
}

/* From here on, all is as if the user had asked for this rate, or if it is negative, for none. */
static int change_rate(struct job *job, double max_fpr)
{
	bool has_trial = job->corpus->any_held_out;

	if (job->recipe.max_fpr >= 0 &&
	    (move_written(job, -job->moved) ||
	     (has_trial && threshold_move(&job->trial, -job->threshold))))
		return -1;
	job->recipe.max_fpr = max_fpr;
	return (has_trial ? judge_trial(job) : 0) ?: move_threshold(job);
}

static bool may_tighten(const struct job *job)
{
	const struct recipe *recipe = &job->recipe;

	/* No threshold mends wrong labels, and harm_check() has better advice. */
	return recipe->data->n_captures && recipe->max_fpr < 0 &&
	       !bundle_benign_class(job->bundle) && (!job->corpus->n_mixed || recipe->allow_mixed);
}

/* With no rate given, the strictest that leaves the model any use. Some have few scores. */
static int choose_rate(struct job *job)
{
	bool spares_all_it_saw = false;

	if (may_tighten(job) && benign_loss(job) > TOLERATED_LOSS) {
		job->loss = benign_loss(job);
		spares_all_it_saw = outcome_fpr(judge_all(job)) <= TOLERATED_LOSS;
		if (change_rate(job, USUAL_FPR))
			return -1;
	}
	if (job->recipe.max_fpr >= 0 && !judge_all(job)->caught && change_rate(job, TOLERATED_LOSS))
		return -1;
	if (!job->loss)
		return 0;
	if (!judge_all(job)->caught && spares_all_it_saw) {
		warning("a model trained on the rest dropped %s of the held-out benign packets; this one has learnt them\n"
			"give it more benign captures, or attach it with --dry-run first",
			text_percent(take(job->loss)).text);
		return change_rate(job, -1);
	}
	findings_add_rate(&job->summary->findings, "false positives before tightening", job->loss);
	return 0;
}

static int learn_classes(struct job *job)
{
	if (fit_and_measure(job) || move_threshold(job) ||
	    (!job->recipe.rate_is_given && choose_rate(job)) ||
	    (job->corpus->n_mixed &&
	     harm_check(&job->recipe, job->corpus, job->bundle, benign_loss(job))) ||
	    check_useful(job))
		return -1;
	if (job->loss)
		warning("the model dropped %s of benign packets, so its threshold was tightened to %s\n"
			"--max-fpr sets another rate",
			text_percent(job->loss).text, text_percent(job->recipe.max_fpr).text);
	return 0;
}

/* A new row outscores n others once in n + 1 times, wherever among them the threshold lies. */
static void warn_of_few_rows(const struct job *job)
{
	uint64_t rows = job->summary->judgement.tables.benign;
	double max_fpr = job->recipe.max_fpr;

	if (max_fpr && (double)(rows + 1) * max_fpr < 1)
		warning("%s benign %s were held out, too few to vouch for a false-positive rate of %s\n"
			"it takes at least %s",
			text_count(rows).text, job->summary->unit, text_percent(max_fpr).text,
			text_count((uint64_t)ceil(1 / max_fpr)).text);
}

static int learn_anomalies(struct job *job)
{
	struct bundle *bundle = job->bundle;

	if (fit(job, PART_FITTED, job->workers, bundle))
		return -1;

	double lowest = fmax(thresholds_on(job, PART_HELD_OUT, bundle).lowest,
			     thresholds_on(job, PART_ALL, bundle).lowest);

	if (move_written(job, lowest))
		return -1;
	if (job->corpus->any_held_out)
		judge_held_out(job, bundle);
	warn_of_few_rows(job);
	findings_add_number(
		&job->summary->findings, "threshold",
		link_score(bundle->model.link, &(double){ -bundle->model.offsets[0] }, 1, 1));
	return 0;
}

static void warn_of_poor_recall(struct job *job)
{
	struct outcome outcome = job->summary->judgement.tables;

	if (bundle_benign_class(job->bundle) < 0)
		return;
	if (!outcome.attacks)
		outcome = *judge_all(job);
	if (outcome.attacks && outcome_recall(&outcome) < POOR_RECALL)
		warning("the model catches only %s of the attacks that it was measured on\n%s",
			text_percent(outcome_recall(&outcome)).text,
			job->recipe.anomalies ?
				"they do not stand out from the benign data; --model boost learns from both" :
				"try other features, another --model or a higher --max-fpr");
}

int learning_run(const struct recipe *recipe, const struct corpus *corpus, struct workers *workers,
		 struct bundle *bundle, struct train_summary *summary)
{
	scoped(job_free) struct job job = { *recipe, corpus,  workers,
					    bundle,  summary, .threshold = -INFINITY };

	summary->trainer = recipe->trainer;
	if ((recipe->anomalies ? learn_anomalies : learn_classes)(&job))
		return -1;
	warn_of_poor_recall(&job);
	findings_move(&summary->findings, &job.measured);
	notes_add(&job.recipe, summary, bundle);
	return 0;
}
