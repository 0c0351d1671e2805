// SPDX-License-Identifier: BSD-2-Clause
#include "train/distill/pupil.h"

#include "base/error.h"
#include "lower/lower.h"
#include "train/corpus/corpus.h"
#include "train/search/budget.h"

#define USUAL_LEAVES 200
/* One real row may have a leaf. A few invented ones that straddle a threshold may not. */
#define LEAST_LEAF_WEIGHT 0.5

static bool is_filter(const struct bundle *bundle)
{
	return !schema_require_packets(&bundle->schema) && !bundle_benign_class(bundle);
}

/* A tree that met only the few benign packets among a flood would drop many others. */
static int read_files(const struct schooling *schooling, struct dataset *rows)
{
	struct teacher teacher = teacher_of_tables(&schooling->teacher->pipeline);
	const struct strings *files = &schooling->files;
	struct random random = { random_mix(schooling->seed) };
	bool lacks_peace = is_filter(schooling->teacher);

	for (size_t i = 0; i < files->count; i++) {
		scoped(dataset_free) struct dataset file = dataset_new(rows->schema);

		if (unlabelled_add(&file, files->items[i], files->count, &random))
			return -1;

		autofree uint16_t *all_benign = xcalloc(file.n_rows, sizeof(*all_benign));

		if (lacks_peace && teacher_agreement(&teacher, &file, all_benign, NULL) > 0.5)
			lacks_peace = false;
		dataset_add_all(rows, &file, NULL);
	}
	if (!rows->n_rows)
		return fail("the files hold no rows and no IP packets");
	if (lacks_peace)
		return fail(
			"the model finds no file to be mostly benign, so the tree could not learn what to pass\n"
			"add captures of ordinary traffic");
	return 0;
}

static int read_rows(const struct schooling *schooling, struct corpus *corpus, struct bundle *pupil)
{
	struct recipe recipe = { &schooling->table, .without = schooling->without };

	if (schooling->teacher) {
		if (schooling->teacher->scoring.regression)
			return fail("the model is a regression, which has no classes to teach");
		if (schooling->teacher->phases.count)
			return fail(
				"the model keeps a verdict for each flow, which one tree cannot");
		*pupil = bundle_like(schooling->teacher);
		corpus->dataset = dataset_new(&pupil->schema);
		corpus->dataset.n_classes = pupil->n_classes;
		return read_files(schooling, &corpus->dataset);
	}
	if (corpus_read_table(corpus, &recipe, pupil))
		return -1;
	corpus->dataset.weights = corpus_weights(corpus, PART_ALL, 1);
	return 0;
}

/* A tree that saw one class would give it to everything: all passed, or all dropped. */
static int check_answers(const struct training *training, const struct teacher *teacher,
			 const struct bundle *pupil)
{
	autofree uint16_t *answers = teacher_ask(teacher, training->dataset, training->workers);

	for (size_t row = 0; row < training->dataset->n_rows; row++)
		if (answers[row] != answers[0])
			return 0;
	return fail("the teacher gives every row the class %s, so there is nothing to learn\n"
		    "give data of its other classes too",
		    pupil->classes[answers[0]].name);
}

static struct fidelity measure(const struct schooling *schooling, struct training training,
			       const struct teacher *teacher, struct student student)
{
	const struct dataset *all = training.dataset;
	autofree double *weights = xmemdup(all->weights, all->n_rows, sizeof(double));
	struct dataset rows = dataset_weighed(all, weights);
	autofree double *held = dataset_keep_back(&rows, schooling->holdout, schooling->seed);
	struct dataset held_out = dataset_weighed(all, held);
	scoped(model_free) struct model trial = {};

	training.dataset = &rows;
	training.held_out = &held_out;
	return held ? distill(&training, teacher, student, &trial) : (struct fidelity){ NAN, NAN };
}

static void report_cost(struct findings *findings, const char *name, const struct bundle *bundle)
{
	double instructions = bundle ? instructions_of(bundle) : INFINITY;

	if (isfinite(instructions))
		findings_add_count(findings, name, (uint64_t)instructions);
}

static void add_notes(const struct schooling *schooling, const struct findings *findings,
		      struct bundle *pupil)
{
	static const char *const names[] = { "distilled tree", "distilled quadtree",
					     "distilled tree of bits" };
	const struct bundle *teacher = schooling->teacher;

	bundle_note_text(pupil, MODEL_NOTE, names[schooling->student.cuts]);
	if (teacher) {
		bundle_note_text(pupil, "teacher", bundle_note(teacher, MODEL_NOTE));
		bundle_note_text(pupil, LABEL_NOTE, bundle_note(teacher, LABEL_NOTE));
	}
	bundle_note_text(pupil, BENIGN_LABEL_NOTE,
			 teacher ? bundle_note(teacher, BENIGN_LABEL_NOTE) :
				   schooling->table.benign_label);
	findings_to_notes(findings, pupil);
}

int pupil_teach(const struct schooling *schooling, struct bundle *pupil, struct findings *findings)
{
	scoped(corpus_free) struct corpus corpus = {};
	scoped(workers_freep) struct workers *workers = workers_new(0);
	struct teacher tables =
		teacher_of_tables(schooling->teacher ? &schooling->teacher->pipeline : NULL);
	const struct teacher *teacher = schooling->teacher ? &tables : NULL;
	struct student student = schooling->student;
	struct training training = { &corpus.dataset, .seed = schooling->seed, .workers = workers };

	if (read_rows(schooling, &corpus, pupil) || check_answers(&training, teacher, pupil))
		return -1;
	if (!student.leaves && !student.depth)
		student.leaves = USUAL_LEAVES;
	student.min_weight = LEAST_LEAF_WEIGHT;
	training.cautious = is_filter(pupil);

	struct fidelity unseen = measure(schooling, training, teacher, student);
	struct fidelity own = distill(&training, teacher, student, &pupil->model);
	uint32_t leaves = tree_leaves(&(pupil->model.inner ?: &pupil->model)->trees->tree);

	if (leaves == 1)
		return fail(
			"the tree would give everything one class\nallow it more --leaves or --depth");
	if (bundle_lower(pupil))
		return -1;
	findings_add_count(findings, "leaves", leaves);
	findings_add_rate(findings, "fidelity", own.fitted);
	if (!isnan(unseen.held_out))
		findings_add_rate(findings, "held-out fidelity", unseen.held_out);
	add_notes(schooling, findings, pupil);
	report_cost(findings, "instructions", pupil);
	report_cost(findings, "teacher instructions", schooling->teacher);
	return 0;
}
