// SPDX-License-Identifier: BSD-2-Clause
#include "describe/summary.h"

#include <math.h>

#include "base/error.h"
#include "pipeline/tunnels.h"
#include "pipeline/words.h"
#include "xdp/cost.h"

static void add_features(struct json_object *summary, const struct bundle *bundle)
{
	static const char *const types[ENCODING_COUNT] = { "packet", "float32", "float64",
							   "category", "fixed point" };
	const struct pipeline *pipeline = &bundle->pipeline;
	struct json_object *features = json_put_array(summary, "features");
	autofree bool *read = xcalloc(pipeline->n_registers, sizeof(bool));

	for (uint32_t i = 0; i < pipeline->n_stages; i++)
		for (uint32_t j = 0; j < pipeline->stages[i].n_inputs; j++)
			read[pipeline->stages[i].inputs[j]] = true;

	for (size_t i = 0; i < bundle->schema.n_inputs; i++) {
		const struct input *input = &bundle->schema.inputs[i];
		struct json_object *feature = json_push_object(features);

		json_put_text(feature, "name", input->name);
		json_put_text(feature, "type", types[input->encoding]);
		json_put_count(feature, "bits", span_bits(pipeline->registers[i]));
		json_put_bool(feature, "used", read[i]);
		if (input->encoding == ENCODING_FIXED)
			json_put_number(feature, "limit", input_value(input, MAX_FIXED_KEY));
		if (input->encoding != ENCODING_CATEGORY)
			continue;

		struct json_object *categories = json_put_array(feature, "categories");

		for (size_t j = 0; j < input->categories.count; j++)
			json_object_array_add(categories, json_text(input->categories.items[j]));
	}
}

static bool can_filter(const struct bundle *bundle)
{
	return !bundle->scoring.regression && !schema_require_packets(&bundle->schema);
}

static void add_classes(struct json_object *summary, const struct bundle *bundle)
{
	struct json_object *classes = json_put_array(summary, "classes");
	bool filters = can_filter(bundle);

	for (uint32_t i = 0; i < bundle->n_classes; i++) {
		struct json_object *class = json_push_object(classes);
		struct action action = bundle_default_action(bundle, i);

		json_put_text(class, "name", bundle->classes[i].name);
		json_put_text(class, "action",
			      filters && action.kind ? action_text(action).text : NULL);
	}
}

static void add_scoring(struct json_object *summary, const struct bundle *bundle)
{
	const struct scoring *scoring = &bundle->scoring;
	struct span margin =
		bundle->pipeline.registers[pipeline_decision(&bundle->pipeline)->inputs[0]];
	double largest = span_magnitude(margin) * scoring->scale;
	static const char *const links[LINK_COUNT] = { "identity", "sigmoid",
						       "softmax",  "exp",
						       "step",	   "signed square",
						       "softplus", "normalised sigmoid" };
	/* Each margin is off by `error` at most, and this is the most that a score then moves. */
	const double bounds[LINK_COUNT] = {
		[LINK_IDENTITY] = scoring->error,
		[LINK_SIGMOID] = tanh(scoring->error / 4),
		[LINK_SOFTMAX] = tanh(scoring->error / 2),
		[LINK_EXP] = expm1(scoring->error),
		[LINK_STEP] = scoring->error > 0,
		[LINK_SQUARE] = scoring->error * (2 * largest + scoring->error),
		[LINK_SOFTPLUS] = scoring->error,
		[LINK_SIGMOID_SHARE] = tanh(scoring->error / 2),
	};
	struct json_object *score = json_put_object(summary, "score");

	json_put_text(score, "link", links[scoring->link]);
	json_put_bool(score, "regression", scoring->regression);
	json_put_number(score, "scale", scoring->scale);
	json_put_number(score, "margin_error", scoring->error);
	json_put_number(score, "error", bounds[scoring->link]);
	json_put_bool(score, "error_is_relative", scoring->link == LINK_EXP);
}

static void add_tunnels(struct json_object *summary, const struct bundle *bundle)
{
	scoped(strings_free) struct strings names = tunnels_names(bundle->schema.tunnels);
	struct json_object *inside = json_put_array(summary, "inside");

	for (size_t i = 0; i < names.count; i++)
		json_object_array_add(inside, json_text(names.items[i]));
}

static void add_forest(struct json_object *entry, const struct forest_stage *forest)
{
	uint64_t leaves = 0, depth = 0;

	for (uint32_t i = 0; i < forest->n_trees; i++) {
		leaves += tree_leaves(&forest->trees[i].tree);
		depth = MAX(depth, tree_depth(&forest->trees[i].tree));
	}
	json_put_count(entry, "trees", forest->n_trees);
	json_put_count(entry, "leaves", leaves);
	json_put_count(entry, "depth", depth);
}

static void add_stage(struct json_object *entry, const struct bundle *bundle,
		      const struct stage *stage)
{
	const struct pipeline *pipeline = &bundle->pipeline;
	unsigned int bits = 0;

	for (uint32_t i = 0; i < stage->n_outputs; i++)
		bits = MAX(bits, span_bits(pipeline->registers[stage->first_output + i]));
	json_put_text(entry, "kind", stage_name(stage));
	json_put_count(entry, "inputs", stage->n_inputs);
	json_put_count(entry, "outputs", stage->n_outputs);
	json_put_count(entry, "bits", bits);
	if (stage->n_inputs == 1 && stage->inputs[0] < pipeline->n_inputs)
		json_put_text(entry, "feature", bundle->schema.inputs[stage->inputs[0]].name);
	if (stage->kind == STAGE_RANGE)
		json_put_count(entry, "intervals", stage->range.n_cuts + 1);
	else if (stage->kind == STAGE_FOREST)
		add_forest(entry, &stage->forest);
}

static void add_layers(struct json_object *summary, const struct model *model)
{
	struct json_object *layers = json_put_array(summary, "layers");

	for (uint32_t i = 0; i < model->n_layers; i++) {
		struct json_object *entry = json_push_object(layers);

		json_put_text(entry, "kind", layer_name(&model->layers[i]));
		json_put_count(entry, "inputs", model->layers[i].n_inputs);
		json_put_count(entry, "outputs", model->layers[i].n_outputs);
	}
}

static void add_cost(struct json_object *summary, const struct bundle *bundle)
{
	struct json_object *xdp = json_put_object(summary, "xdp");
	struct xdp_cost cost;

	json_put_bool(xdp, "filters", can_filter(bundle));
	if (xdp_cost(bundle, &cost)) {
		autofree char *why = xstrdup(error_message());

		why[strcspn(why, "\n")] = 0;
		json_put_text(xdp, "refused", why);
		return;
	}
	json_put_text(xdp, "layout", cost.layout);
	json_put_bool(xdp, "cached", cost.cached);
	json_put_count(xdp, "instructions", cost.instructions);
	json_put_count(xdp, "worst_instructions", cost.worst_instructions);
	json_put_count(xdp, "table_reads", cost.table_reads);
	json_put_count(xdp, "table_bytes", cost.table_bytes);
}

struct rule_writer {
	const struct bundle *bundle;
	struct json_object *rules;
	/* A row that reaches the leaf, and its margins. */
	int64_t *keys;
	double *margins;
};

static void add_rule(void *context, uint32_t leaf, const struct box *box)
{
	const struct rule_writer *writer = context;
	const struct bundle *bundle = writer->bundle;
	const struct model *model = &bundle->model;
	scoped(strings_free) struct strings conditions = words_box(&bundle->schema, box);
	autofree char *when = strings_join(&conditions, " and ");
	struct json_object *rule = json_push_object(writer->rules);

	for (size_t i = 0; i < box->n_inputs; i++)
		writer->keys[i] = box->sides[i].items[0].lo;

	uint32_t class = model_predict(model, writer->keys, 1, writer->margins);

	json_put_text(rule, "when", conditions.count ? when : "always");
	json_put_text(rule, "class", bundle->classes[MIN(class, bundle->n_classes - 1)].name);
	json_put_number(rule, "score",
			link_score(model->link, writer->margins, model->n_outputs, class));
}

static void add_rules(struct json_object *summary, const struct bundle *bundle)
{
	autofree struct span *domains = schema_domains(&bundle->schema);
	scoped(box_free) struct box box = box_new(domains, bundle->schema.n_inputs);
	autofree int64_t *keys = xcalloc(box.n_inputs, sizeof(*keys));
	autofree double *margins = xcalloc(bundle->model.n_outputs, sizeof(*margins));
	struct rule_writer writer = { bundle, json_put_array(summary, "rules"), keys, margins };

	box_visit_leaves(&box, &bundle->model.trees[0].tree, add_rule, &writer);
}

static void put_phases(struct json_object *notes, const struct phases *phases)
{
	scoped(strings_free) struct strings counts = {};

	for (uint32_t i = 0; i < phases->count; i++)
		*append(counts.items, counts.count) = xasprintf("%u", phases->packets[i]);

	autofree char *list = strings_join(&counts, ",");
	autofree char *confidence = xasprintf("%g%%", 100 * phases->confidence);

	json_put_text(notes, "phases", list);
	json_put_text(notes, "confidence", confidence);
}

struct json_object *summary_new(const struct bundle *bundle)
{
	struct json_object *summary = json_object_new_object();
	struct json_object *notes = json_put_object(summary, "notes");

	for (uint32_t i = 0; i < bundle->n_notes; i++)
		json_put_text(notes, bundle->notes[i].key, bundle->notes[i].value);
	if (bundle->phases.count)
		put_phases(notes, &bundle->phases);
	add_classes(summary, bundle);
	add_scoring(summary, bundle);
	add_features(summary, bundle);
	add_tunnels(summary, bundle);
	if (bundle->model.form == MODEL_LAYERS)
		add_layers(summary, &bundle->model);

	struct json_object *stages = json_put_array(summary, "stages");

	for (uint32_t i = 0; i < bundle->pipeline.n_stages; i++)
		add_stage(json_push_object(stages), bundle, &bundle->pipeline.stages[i]);
	add_cost(summary, bundle);
	if (bundle->model.form == MODEL_TREES && bundle->model.n_trees == 1)
		add_rules(summary, bundle);
	return summary;
}
