// SPDX-License-Identifier: BSD-2-Clause
#include <float.h>
#include <math.h>

#include "base/lines.h"
#include "import/bind.h"

static const struct importer *const importers[] = {
	&xgboost_importer,
	&lightgbm_importer,
	&onnx_importer,
};

/* Moves one of each `width` values to the front. */
static void keep_one_of(double *values, size_t count, size_t width, size_t kept)
{
	for (size_t i = 0; i < count; i++)
		values[i] = values[i * width + kept];
}

static void keep_output(struct model *model, uint32_t output)
{
	scoped(model_free) struct model old = take(*model);

	*model = model_new(old.form, 1, old.link);
	model->bias[0] = old.bias[output];
	model->gain = old.gain;
	model->regression = old.regression;
	model->n_weighted = old.n_weighted;
	model->weights = take(old.weights);
	keep_one_of(model->weights, model->n_weighted, old.n_outputs, output);

	for (uint32_t i = 0; i < old.n_trees; i++) {
		struct model_tree *from = &old.trees[i];
		struct tree *tree = &from->tree;
		uint32_t place = output - tree->first_output;

		if (place >= tree->n_outputs)
			continue;
		keep_one_of(from->values, tree->n_nodes, tree->n_outputs, place);
		tree->first_output = 0;
		tree->n_outputs = 1;
		model_add_tree(model, take(*tree), take(from->values), take(from->cover));
	}
}

/* A row gets one class and one score, so several targets must become one, or rivals. */
static int settle_targets(struct draft *draft, const struct import_options *options)
{
	struct model *model = &draft->model;
	uint32_t n_targets = draft->multi_target ? model->n_outputs : 1;

	if (options->target > n_targets)
		return fail("--target asks for target %u, and the model has %u", options->target,
			    n_targets);
	if (n_targets == 1)
		return 0;
	if (options->target)
		keep_output(model, options->target - 1);
	else if (options->classes.count == n_targets && model->regression)
		model->regression = false;
	else
		return fail("the model predicts %u targets at once, and xdpml gives one score\n"
			    "choose one with --target, from 1 to %u",
			    n_targets, n_targets);
	return 0;
}

static int add_classes(struct bundle *bundle, const struct draft *draft,
		       const struct strings *given)
{
	const struct strings *names = given->count ? given : &draft->classes;
	uint32_t count = draft->pairwise ? draft->classes.count : MAX(draft->model.n_outputs, 2);

	if (draft->model.regression) {
		bundle_add_class(bundle, "value");
		if (given->count)
			return fail("the model is a regression, so --classes has none to name\n"
				    "if its value is a logit, export it with the sigmoid");
		return 0;
	}
	if (names->count && names->count != count)
		return fail("the model has %u classes, and %s names %zu", count,
			    given->count ? "--classes" : "the file", names->count);

	for (uint32_t i = 0; i < count; i++) {
		autofree char *name = names->count ? xstrdup(names->items[i]) : xasprintf("%u", i);
		long own = strings_find(&draft->classes, name);

		if (bundle_find_class(bundle, name) >= 0)
			return fail("two classes are named \"%s\"", name);
		if (own >= 0 && own != i)
			return fail("\"%s\" is the model's class %ld, and --classes has it as %u\n"
				    "list them in the model's order, or leave out --classes",
				    name, own, i);
		bundle_add_class(bundle, name);
	}
	return 0;
}

/* Far beyond any real model, and small enough that lowering can scale their sums to integers. */
static int check_magnitudes(const struct model *model)
{
	double largest = fmax(model->gain, 1 / model->gain);

	for (uint32_t i = 0; i < model->n_outputs; i++)
		largest = fmax(largest, fabs(model->bias[i]));
	for (size_t i = 0; i < (size_t)model->n_weighted * model->n_outputs; i++)
		largest = fmax(largest, fabs(model->weights[i]));
	for (uint32_t i = 0; i < model->n_trees; i++) {
		const struct model_tree *tree = &model->trees[i];

		for (size_t j = 0; j < (size_t)tree->tree.n_nodes * tree->tree.n_outputs; j++)
			largest = fmax(largest, fabs(tree->values[j]));
	}
	return largest > FLT_MAX ? fail("the model holds a value that is too large: %g", largest) :
				   0;
}

/* Moves past a byte order mark. */
static const struct importer *find_importer(struct reader *in)
{
	size_t mark = strlen(UTF8_BYTE_ORDER_MARK);

	if (in->left >= mark && !memcmp(in->at, UTF8_BYTE_ORDER_MARK, mark))
		get_bytes(in, mark);
	if (refuse_foreign(in->at, in->left))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(importers); i++)
		if (importers[i]->recognises(in->at, in->left))
			return importers[i];
	return fail_null("not a model that xdpml can compile\n"
			 "it reads XGBoost JSON and UBJSON, LightGBM text, and ONNX");
}

int import_check_start(const void *data, size_t len)
{
	return find_importer(&(struct reader){ data, len }) ? 0 : -1;
}

static int read_draft(struct draft *draft, const uint8_t *data, size_t len, uint32_t rounds)
{
	struct reader in = { data, len };
	const struct importer *importer = find_importer(&in);

	if (!importer)
		return -1;
	return importer->read(draft, in.at, in.left, rounds) ? fail_in("%s", importer->name) : 0;
}

static int bind_model(struct draft *draft, struct schema *schema)
{
	if (draft->hidden.n_layers)
		return bind_layers(draft, schema);
	return draft->model.form == MODEL_LINEAR ? bind_weights(draft, schema) :
						   bind_trees(draft, schema);
}

int import_model(struct bundle *bundle, const void *data, size_t len,
		 const struct import_options *options)
{
	scoped(draft_free) struct draft draft = {};
	scoped(bundle_free) struct bundle made = {};

	if (read_draft(&draft, data, len, options->rounds) || check_magnitudes(&draft.model) ||
	    settle_targets(&draft, options) || add_classes(&made, &draft, &options->classes) ||
	    bind_inputs(&draft, &options->names, &made.schema) || bind_model(&draft, &made.schema))
		return -1;
	bundle_add_note(&made, "source", take(draft.origin));
	if (draft.pairwise) {
		bind_votes(&draft, &made.schema);
		bundle_note_text(&made, VOTES_NOTE, "one against one");
	}
	made.model = take(draft.model);
	*bundle = take(made);
	return 0;
}
