// SPDX-License-Identifier: BSD-2-Clause
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/common/feature_set.h"
#include "cli/common/saving.h"
#include "data/stream.h"
#include "import/check.h"
#include "import/import.h"
#include "lower/lower.h"
#include "model/coarsen.h"

static struct import_options choices;
static struct coarseness coarseness;
static struct strings checked;
static const char *output;
static uint32_t tunnels;
static bool json;

static int option_rounds(const char *word, void *target)
{
	*(uint32_t *)target = ALL_ROUNDS;
	return strcmp(word, "all") != 0 ? option_count(word, target) : 0;
}

static int compile(struct bundle *bundle, const char *path)
{
	scoped(stream_closep) struct stream *stream = stream_open(path);

	if (!stream)
		return -1;
	if (stream_has(stream, BUFSIZ) && import_check_start(stream->at, stream->left))
		return fail_in("%s", stream->name);
	if (stream_has(stream, MAX_SOURCE_BYTES + 1))
		return fail("%s: larger than the limit of %s", stream->name,
			    text_bytes(MAX_SOURCE_BYTES).text);
	if (stream->state != STREAM_ENDED)
		return -1;
	if (import_model(bundle, stream->at, stream->left, &choices) ||
	    model_coarsen(&bundle->model, coarseness) ||
	    schema_set_tunnels(&bundle->schema, tunnels) || bundle_lower(bundle))
		return fail_in("%s", stream->name);
	return 0;
}

static void print_json(const struct bundle *bundle, const struct check *check)
{
	struct json_object *report = json_object_new_object();

	json_put_text(report, "source", bundle_note(bundle, "source"));
	json_put_count(report, "trees", bundle->model.n_trees);
	json_put_number(report, "margin_error", bundle->scoring.error);
	json_put_count(report, "features", bundle->schema.n_inputs);
	json_put_count(report, "classes", bundle->scoring.regression ? 0 : bundle->n_classes);
	json_put_bool(report, "reads_packets", !schema_require_packets(&bundle->schema));
	if (checked.count) {
		struct json_object *result = json_put_object(report, "check");

		json_put_count(result, "rows", check->n_rows);
		json_put_count(result, "ties", check->n_ties);
		json_put_number(result, "largest_difference", check->largest_difference);
	}
	json_print(report);
}

static void print_text(const struct bundle *bundle, const struct check *check)
{
	autofree char *source = text_printable(bundle_note(bundle, "source"));
	uint32_t n_trees = bundle->model.n_trees;
	bool is_network = bundle->model.form == MODEL_LAYERS && !bundle_note(bundle, VOTES_NOTE);

	if (bundle->model.form == MODEL_TREES)
		printf("%s: %s tree%s", source, text_count(n_trees).text, n_trees == 1 ? "" : "s");
	else if (is_network)
		printf("%s: a neural network", source);
	else
		printf("%s: a linear model", source);
	printf(" on %zu %s%s, ", bundle->schema.n_inputs,
	       schema_require_packets(&bundle->schema) ? "table column" : "packet feature",
	       bundle->schema.n_inputs == 1 ? "" : "s");
	if (bundle->scoring.regression)
		puts("a regression");
	else
		printf("%u classes\n", bundle->n_classes);
	if (is_network)
		printf("On any row, rounding moves an output by at most %.2g\n",
		       bundle->scoring.error);

	if (checked.count)
		printf("The tables agree with the model on %s rows, with scores within %.2g\n",
		       text_count(check->n_rows - check->n_ties).text, check->largest_difference);
	if (check->n_ties)
		printf("%s more are ties to within rounding, which the tables break the other way\n",
		       text_count(check->n_ties).text);
}

static int run(const struct strings *operands)
{
	scoped(bundle_free) struct bundle bundle = {};
	struct check check = {};

	if (checked.count && (coarseness.leaves || coarseness.leaf_bits))
		return fail_usage(
			"--check is for an exact model, and --leaves and --leaf-bits change it\n"
			"`xdpml eval` measures what they cost");
	if (file_check_not_among(output, operands) || file_check_not_among(output, &checked))
		return -EXIT_USAGE;
	if (file_check_replaceable(output) || compile(&bundle, operands->items[0]))
		return -1;
	for (size_t i = 0; i < checked.count; i++)
		if (check_file(&check, &bundle, checked.items[i]))
			return -1;
	if (save_model(&bundle, output))
		return -1;
	(json ? print_json : print_text)(&bundle, &check);
	return 0;
}

const struct command compile_command = {
	.name = "compile",
	.usage = "SOURCE [--names FEATURE,...] [--classes NAME,...] -o model.bin",
	.summary = "compile an XGBoost, LightGBM or ONNX model",
	.details =
		"SOURCE is what save_model() wrote, or an ONNX tree ensemble, linear model or MLP.\n"
		"It can be attached if every feature has a name that `xdpml features` prints.",
	.options =
		(const struct option[]){
			{ "output", "FILE", "where the model goes", option_text, &output,
			  .letter = 'o', .required = true },
			{ "names", "FEATURE,...", "name the features, in the model's order",
			  option_comma_list, &choices.names },
			{ "classes", "NAME,...", "name the classes, in the model's order",
			  option_comma_list, &choices.classes },
			{ "check", "FILE",
			  "compare the tables with the model on this capture or table",
			  option_append, &checked },
			{ "rounds", "N|all",
			  "keep the first N rounds (those that early stopping chose)",
			  option_rounds, &choices.rounds },
			{ "target", "N", "of several targets, keep this one, from 1", option_count,
			  &choices.target },
			{ "leaves", "N",
			  "prune the trees to N leaves in all, at some cost in accuracy",
			  option_count, &coarseness.leaves },
			{ "leaf-bits", "N", "round each tree's leaves to N bits, likewise",
			  option_count, &coarseness.leaf_bits },
			INSIDE_OPTION(&tunnels),
			JSON_OPTION(&json),
			{},
		},
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
