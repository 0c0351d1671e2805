// SPDX-License-Identifier: BSD-2-Clause
#include "base/file.h"
#include "cli/common/columns.h"
#include "cli/common/inputs.h"
#include "eval/evaluation.h"

static struct column_choice columns;
static const char *report;
static bool json;

static const struct option options[] = {
	{ "report", "FILE.html", "also write a page with the threshold curve and importances",
	  option_text, &report },
	WITHOUT_OPTION(&columns),
	JSON_OPTION(&json),
	{},
};

static int write_report(const struct evaluation *evaluation, const char *model_path)
{
	autofree char *html = evaluation_to_html(evaluation, model_path);

	return file_replace(report, html, strlen(html));
}

static int run(const struct strings *operands)
{
	const char *model_path = operands->items[0];
	scoped(bundle_free) struct bundle bundle = {};
	scoped(evaluation_free) struct evaluation evaluation = {};

	if (inputs_check(report) || (report && file_check_not_input(report, model_path)))
		return -EXIT_USAGE;
	if (bundle_load(&bundle, model_path) || (report && file_check_replaceable(report)))
		return -1;
	if (report) {
		evaluation.curve = xcalloc(1, sizeof(*evaluation.curve));
		evaluation.sample = row_sample_new(&bundle.pipeline);
	}
	if (evaluate(&evaluation, &bundle, &inputs_given, &columns.without) ||
	    (report && write_report(&evaluation, model_path)))
		return -1;
	if (json)
		json_print(evaluation_to_json(&evaluation));
	else
		evaluation_print(&evaluation);
	return 0;
}

const struct command eval_command = {
	.name = "eval",
	.usage = "MODEL --benign FILE... --attack FILE...\n"
		 "       xdpml eval MODEL --table FILE... [--label COLUMN]",
	.summary = "measure a model on labelled captures or tables",
	.details = "Every class but the benign one counts as an attack. For a table, --label and\n"
		   "--benign-label default to those that the model was trained with.",
	.options = options,
	.shared_options = input_options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
