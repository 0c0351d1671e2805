// SPDX-License-Identifier: BSD-2-Clause
#include <inttypes.h>
#include <stdio.h>

#include "base/quantity.h"
#include "cli/common/columns.h"
#include "cpu/engine.h"
#include "describe/explanation.h"
#include "eval/source.h"

#define DEFAULT_LIMIT 10

static struct column_choice columns;
static struct spans numbers;
static const char *class_name;
static uint32_t limit;
static bool json;

struct explainer {
	struct bundle bundle;
	struct contributions contributions;
	struct json_object *report;
	/* "frame" or "row" */
	const char *unit;
	uint64_t n_shown, last_number;
};

static void explainer_free(struct explainer *explainer)
{
	json_object_put(explainer->report);
	contributions_free(&explainer->contributions);
	bundle_free(&explainer->bundle);
}

static int option_numbers(const char *word, void *target)
{
	scoped(strings_free) struct strings items = {};

	if (option_comma_list(word, &items))
		return -1;
	for (size_t i = 0; i < items.count; i++) {
		char *last = items.items[i], *first = strsep(&last, "-");
		uint64_t lo, hi;

		if (quantity_integer(first, INT64_MAX, &lo) ||
		    quantity_integer(last ?: first, INT64_MAX, &hi))
			return -1;
		if (!lo || lo > hi ||
		    (numbers.count && (int64_t)lo < numbers.items[numbers.count - 1].lo))
			return fail("numbers count from 1 and go in order, as in 3,17,40-45");
		spans_add(&numbers, (int64_t)lo, (int64_t)hi);
	}
	return 0;
}

static int check_class(const struct bundle *bundle)
{
	autofree char *classes = bundle_class_names(bundle);

	if (class_name && strcmp(class_name, MALFORMED_CLASS) != 0 &&
	    bundle_find_class(bundle, class_name) < 0)
		return fail("the model has no class \"%s\"; it has %s", class_name, classes);
	return 0;
}

static bool wants_more(const struct explainer *explainer)
{
	if (!numbers.count)
		return explainer->n_shown < (limit ?: DEFAULT_LIMIT);
	return (int64_t)explainer->last_number < numbers.items[numbers.count - 1].hi &&
	       (!limit || explainer->n_shown < limit);
}

static void explain_row(struct explainer *explainer, const struct batch *batch, size_t row,
			const struct source_row *about)
{
	const struct bundle *bundle = &explainer->bundle;
	const char *class =
		about->malformed ? MALFORMED_CLASS : bundle->classes[batch->classes[row]].name;

	explainer->last_number = about->number;
	if ((numbers.count && !spans_contain(&numbers, (int64_t)about->number)) ||
	    (class_name && strcmp(class, class_name) != 0))
		return;

	scoped(json_object_putp) struct json_object *entry = json_object_new_object();

	json_put_count(entry, explainer->unit, about->number);
	json_put_text(entry, "class", class);
	if (!about->malformed)
		explanation_add(entry, bundle, &explainer->contributions, batch, row);
	if (json) {
		json_object_array_add(explainer->report, take(entry));
	} else {
		printf("%s%s %" PRIu64 ": ", explainer->n_shown ? "\n" : "", explainer->unit,
		       about->number);
		explanation_print(entry);
	}
	explainer->n_shown++;
}

static int explain_source(struct explainer *explainer, struct source *source)
{
	const struct pipeline *pipeline = &explainer->bundle.pipeline;
	scoped(engine_freep) struct engine *engine = engine_new(pipeline);
	scoped(batch_free) struct batch batch = batch_new(pipeline);
	int n_rows = 0;

	explainer->unit = source_capture(source) ? "frame" : "row";
	while (wants_more(explainer) && (n_rows = source_next(source, &batch)) > 0) {
		engine_run(engine, &batch);
		for (int row = 0; row < n_rows && wants_more(explainer); row++)
			explain_row(explainer, &batch, row, &source_rows(source)[row]);
	}
	return n_rows < 0 ? -1 : 0;
}

static int run(const struct strings *operands)
{
	scoped(explainer_free) struct explainer explainer = { .report = json_object_new_array() };
	const struct bundle *bundle = &explainer.bundle;
	const char *path = operands->items[1];

	if (bundle_load(&explainer.bundle, operands->items[0]) || check_class(bundle))
		return -1;
	if (!bundle->model.form)
		return fail("%s: the file does not hold the model that it was compiled from",
			    operands->items[0]);
	explainer.contributions = contributions_new(&bundle->model, bundle->schema.n_inputs);

	scoped(source_closep) struct source *source = source_open_for(path, bundle, &columns);

	if (!source || explain_source(&explainer, source))
		return -1;
	if (!explainer.n_shown && numbers.count && !class_name)
		return fail("%s: no %s has such a number", path,
			    source_capture(source) ? "IP packet" : "row");
	if (!explainer.n_shown && class_name)
		notice("%s: no %s is of class %s", path,
		       numbers.count ? "chosen one" : explainer.unit, class_name);
	if (!limit && !numbers.count && explainer.n_shown == DEFAULT_LIMIT)
		notice("stopped after %d; choose others with --number, --class or --limit",
		       DEFAULT_LIMIT);
	if (json)
		json_print(take(explainer.report));
	return 0;
}

const struct command explain_command = {
	.name = "explain",
	.usage = "MODEL FILE [OPTIONS]",
	.summary = "show why packets or rows got their class",
	.details =
		"A lone tree gives the conditions on the way to its leaf. Other models give what\n"
		"each feature added to the margin. Frames are numbered as in Wireshark.",
	.options =
		(const struct option[]){
			{ "number", "N,...", "only these frames or rows, as in 3,17,40-45",
			  option_numbers, .letter = 'n' },
			{ "class", "NAME", "only those of this class", option_text, &class_name },
			{ "limit", "N", "stop after so many (10, unless they are numbered)",
			  option_count, &limit },
			WITHOUT_OPTION(&columns),
			JSON_OPTION(&json),
			{},
		},
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};
