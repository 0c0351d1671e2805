// SPDX-License-Identifier: BSD-2-Clause
#include "eval/evaluation.h"

#include "base/distinct.h"
#include "base/error.h"
#include "cpu/engine.h"
#include "eval/keeper.h"
#include "eval/source.h"

#define MAX_TRUTHS (2 * MAX_CLASSES)

struct evaluator {
	struct evaluation *result;
	const struct bundle *bundle;
	struct column_choice columns;
	const char *benign_label;
	/* The first label that was taken for class "attack" only because it is not benign. */
	char *presumed_attack;
	struct engine *engine;
	struct batch batch;
	/* For each row of the batch, its place among the result's truths. */
	uint32_t truths[BATCH_ROWS];
};

static void evaluator_free(struct evaluator *evaluator)
{
	free(evaluator->presumed_attack);
	engine_free(evaluator->engine);
	batch_free(&evaluator->batch);
}

static long add_truth(struct evaluation *result, const char *name, int class)
{
	if (result->n_truths == (size_t)MAX_TRUTHS)
		return fail("there are more than %d different labels", MAX_TRUTHS);
	*append(result->truths, result->n_truths) = (struct truth){
		.name = xstrdup(name),
		.class = class,
		.predicted = xcalloc(result->bundle->n_classes, sizeof(uint64_t)),
	};
	return (long)result->n_truths - 1;
}

/* KDD Cup 99 ends each label with a period, and NSL-KDD has the same labels without. */
static bool differ_by_a_period(const char *a, const char *b)
{
	size_t len = MIN(strlen(a), strlen(b));

	return len && !strncasecmp(a, b, len) && !strcmp(a[len] ? a + len : b + len, ".");
}

static long find_truth(const struct evaluation *result, const char *name)
{
	for (size_t i = 0; i < result->n_truths; i++)
		if (!strcmp(result->truths[i].name, name))
			return (long)i;
	for (size_t i = 0; i < result->n_truths; i++)
		if (label_matches(result->truths[i].name, name))
			return (long)i;
	for (size_t i = 0; i < result->bundle->n_classes; i++)
		if (differ_by_a_period(result->truths[i].name, name))
			return (long)i;
	return -1;
}

/* With two classes, "attack" means the one that is not benign. With more, it means any such. */
static long truth_of_attack(struct evaluation *result)
{
	long known = find_truth(result, ATTACK_CLASS);

	if (result->bundle->n_classes == 2)
		return !result->benign;
	return known >= 0 ? known : add_truth(result, ATTACK_CLASS, TRUTH_ANY_ATTACK);
}

static long truth_of_name(struct evaluation *result, const char *name)
{
	long known = find_truth(result, name);

	if (known >= 0)
		return known;
	if (result->benign >= 0 && class_name_is_benign(name))
		return result->benign;
	if (result->benign >= 0 && !strcmp(name, ATTACK_CLASS))
		return truth_of_attack(result);

	/* If the classes are benign and "attack", any other label is a kind of attack. */
	long general = result->benign >= 0 && result->bundle->n_classes == 2 ?
			       bundle_find_class(result->bundle, ATTACK_CLASS) :
			       -1;

	return add_truth(result, name, general >= 0 ? (int)general : TRUTH_UNKNOWN);
}

static long truth_of_label(struct evaluator *evaluator, const char *label)
{
	struct evaluation *result = evaluator->result;
	const char *benign = evaluator->benign_label;
	bool is_benign =
		benign && (label_matches(label, benign) || differ_by_a_period(label, benign));
	long truth = !benign   ? truth_of_name(result, label) :
		     is_benign ? result->benign :
				 truth_of_attack(result);
	int class = truth < 0 ? TRUTH_UNKNOWN : result->truths[truth].class;

	if (class >= 0 && class == bundle_find_class(result->bundle, ATTACK_CLASS) &&
	    !label_matches(label, ATTACK_CLASS) && !evaluator->presumed_attack)
		evaluator->presumed_attack = xstrdup(label);
	return truth;
}

static void count_batch(struct evaluator *evaluator, struct outcome *file)
{
	struct evaluation *result = evaluator->result;
	struct batch *batch = &evaluator->batch;

	engine_run(evaluator->engine, batch);
	for (size_t row = 0; row < batch->n_rows; row++) {
		struct truth *truth = &result->truths[evaluator->truths[row]];
		int predicted = (int)batch->classes[row];

		truth->rows++;
		truth->predicted[predicted]++;
		outcome_count(file, result->benign, truth->class, predicted, 1);
		outcome_count(&result->total, result->benign, truth->class, predicted, 1);
		if (result->curve && result->benign >= 0)
			curve_add(result->curve,
				  row_lead(result->bundle, batch, row, result->benign),
				  truth->class == result->benign);
	}
	if (result->sample)
		row_sample_add(result->sample, batch);
	batch->n_rows = 0;
}

static struct outcome *add_file(struct evaluation *result, const char *path, const char *class)
{
	struct file_outcome *file = append(result->files, result->n_files);

	*file = (struct file_outcome){ path, class };
	return &file->outcome;
}

static int evaluate_capture(struct evaluator *evaluator, const struct labelled_capture *named)
{
	struct evaluation *result = evaluator->result;
	long truth = truth_of_name(result, named->class);

	if (truth < 0)
		return -1;
	if (result->truths[truth].class == TRUTH_UNKNOWN) {
		autofree char *classes = bundle_class_names(result->bundle);

		return fail("the model has no class \"%s\"; it has %s", named->class, classes);
	}

	scoped(capture_closep) struct capture *capture =
		capture_open(named->path, result->bundle->schema.tunnels);
	struct outcome *file = add_file(result, named->path, named->class);
	scoped(keeper_freep) struct keeper *keeper = keeper_new(result->bundle);
	struct screen screen = { &result->left_out };
	struct batch *batch = &evaluator->batch;
	struct captured captured;
	int got = -1;

	if (capture)
		capture_keep_state(capture, schema_state(&result->bundle->schema));
	while (capture && (got = screen_next(&screen, capture, &captured)) > 0) {
		evaluator->truths[batch->n_rows] = truth;
		keeper_apply(keeper, &captured);
		batch_add_packet(batch, &result->bundle->schema, &captured.packet.features,
				 &captured.history);
		if (batch->n_rows == BATCH_ROWS)
			count_batch(evaluator, file);
	}
	count_batch(evaluator, file);
	return got;
}

static int evaluate_table(struct evaluator *evaluator, const char *path)
{
	scoped(source_closep) struct source *source =
		source_open(path, &evaluator->result->bundle->schema, &evaluator->columns);
	struct outcome *file = add_file(evaluator->result, path, NULL);
	/* A label has one address for as long as the source lasts. */
	scoped(distinct_free) struct distinct labels = { .n_words = 1 };
	autofree long *truths = NULL;
	size_t n_labels = 0;
	int n_rows = -1;

	while (source && (n_rows = source_next(source, &evaluator->batch)) > 0) {
		for (int row = 0; row < n_rows; row++) {
			const char *label = source_rows(source)[row].label;
			uint32_t number = distinct_add(&labels, &(uint64_t){ (uintptr_t)label });

			if (number >= n_labels)
				*append(truths, n_labels) = truth_of_label(evaluator, label);
			if (truths[number] < 0)
				return fail_in("%s", path);
			evaluator->truths[row] = truths[number];
		}
		count_batch(evaluator, file);
	}
	return n_rows;
}

static bool speaks_of_benign(const struct labelled *data)
{
	for (size_t i = 0; i < data->n_captures; i++)
		if (class_name_is_benign(data->captures[i].class) ||
		    !strcmp(data->captures[i].class, ATTACK_CLASS))
			return true;
	return data->benign_label;
}

static int find_benign_class(struct evaluation *result, const struct labelled *data)
{
	const struct bundle *bundle = result->bundle;

	result->benign = bundle_benign_class(bundle);
	if (result->benign < 0 && data->benign_label)
		result->benign = (int)find_truth(result, data->benign_label);
	if (result->benign >= 0 || !speaks_of_benign(data))
		return 0;
	if (bundle->n_classes == 2 && !bundle_find_class(bundle, "0")) {
		warning("the model's classes have no names, so class 0 is taken for benign");
		result->benign = 0;
	}
	if (result->benign < 0 && data->benign_label)
		return fail("the model has no class named benign, normal or \"%s\"",
			    data->benign_label);
	return 0;
}

/* Labels such as 0 and 1 would otherwise all count as attacks, and the figures mean nothing. */
static int check_without_benign_rows(const struct evaluator *evaluator, const char *given)
{
	const struct evaluation *result = evaluator->result;
	const char *own = bundle_note(result->bundle, BENIGN_LABEL_NOTE) ?:
				  result->truths[result->benign].name;

	if (given && !label_matches(given, own))
		return fail("no row has the label \"%s\"", given);
	if (!given && evaluator->presumed_attack)
		return fail("no row has the benign label \"%s\"; the first has \"%s\"\n"
			    "say which label is benign with --benign-label; if none is, give it %s",
			    own, evaluator->presumed_attack, own);
	return 0;
}

static int check_result(const struct evaluator *evaluator, const struct labelled *data)
{
	const struct evaluation *result = evaluator->result;
	uint64_t unknown = 0;

	for (size_t i = 0; i < result->n_truths; i++)
		unknown += result->truths[i].class == TRUTH_UNKNOWN ? result->truths[i].rows : 0;
	if (!result->total.rows)
		return fail("there are no %s to evaluate", result->unit);
	if (unknown == result->total.rows)
		return fail(
			"no label is one of the model's classes: the first is \"%s\", and class 0 is \"%s\"\n"
			"check --label, or name an imported model's classes with `xdpml compile --classes`",
			result->truths[result->bundle->n_classes].name, result->truths->name);
	if (result->benign >= 0 && !result->total.benign)
		return check_without_benign_rows(evaluator, data->benign_label);
	return 0;
}

int evaluate(struct evaluation *evaluation, const struct bundle *bundle,
	     const struct labelled *data, const struct strings *without)
{
	scoped(evaluator_free) struct evaluator evaluator = {
		.result = evaluation,
		.columns = { data->label ?: bundle_note(bundle, LABEL_NOTE), *without },
		.benign_label = data->benign_label ?: bundle_note(bundle, BENIGN_LABEL_NOTE),
		.engine = engine_new(&bundle->pipeline),
		.batch = batch_new(&bundle->pipeline),
	};

	evaluation->bundle = bundle;
	evaluation->unit = labelled_unit(data);
	for (uint32_t i = 0; i < bundle->n_classes; i++)
		add_truth(evaluation, bundle->classes[i].name, (int)i);
	if (bundle->scoring.regression)
		return fail(
			"a regression has no classes to be right or wrong about; use `xdpml predict`");
	if (data->tables.count && !evaluator.columns.label)
		return fail("the model does not say which column is the label: give --label");
	if (find_benign_class(evaluation, data) ||
	    (data->n_captures && schema_require_packets(&bundle->schema)))
		return -1;
	if (evaluation->benign < 0)
		evaluator.benign_label = NULL;

	for (size_t i = 0; i < data->n_captures; i++)
		if (evaluate_capture(&evaluator, &data->captures[i]))
			return -1;
	for (size_t i = 0; i < data->tables.count; i++)
		if (evaluate_table(&evaluator, data->tables.items[i]))
			return -1;
	return check_result(&evaluator, data);
}

void evaluation_free(struct evaluation *evaluation)
{
	for (size_t i = 0; i < evaluation->n_truths; i++) {
		free(evaluation->truths[i].name);
		free(evaluation->truths[i].predicted);
	}
	free(evaluation->truths);
	free(evaluation->files);
	free(evaluation->curve);
	row_sample_freep(&evaluation->sample);
}
