// SPDX-License-Identifier: BSD-2-Clause
#include <math.h>

#include "base/error.h"
#include "base/vector.h"
#include "data/labelled.h"
#include "lower/lower.h"
#include "merge/form.h"
#include "train/notes.h"

static form_merger *const mergers[MODEL_FORMS] = {
	[MODEL_TREES] = trees_merge,
	[MODEL_LINEAR] = linear_merge,
	[MODEL_LAYERS] = layers_merge,
};

void noise_add(struct noise *noise, double *values, size_t count)
{
	size_t n_present = 0;

	for (size_t i = 0; i < count; i++)
		n_present += values[i] != 0;

	double size =
		noise->share * sqrt(vector_dot(values, values, count) / (double)MAX(n_present, 1));

	for (size_t i = 0; i < count && size; i++) {
		double radius = sqrt(-2 * log(1 - random_fraction(&noise->random)));
		double angle = 2 * M_PI * random_fraction(&noise->random);

		values[i] += values[i] != 0 ? size * radius * cos(angle) : 0;
	}
}

static bool same_input(const struct input *a, const struct input *b)
{
	if (strcmp(a->name, b->name) != 0 || a->encoding != b->encoding ||
	    a->categories.count != b->categories.count)
		return false;
	for (size_t i = 0; i < a->categories.count; i++)
		if (strcmp(a->categories.items[i], b->categories.items[i]) != 0)
			return false;
	return true;
}

int schemas_match(const struct schema *first, const struct schema *other)
{
	if (first->n_inputs != other->n_inputs)
		return fail("it has %zu features, and the first model has %zu", other->n_inputs,
			    first->n_inputs);
	for (size_t i = 0; i < first->n_inputs; i++)
		if (!same_input(&first->inputs[i], &other->inputs[i]))
			return fail("its feature \"%s\" is not the first model's \"%s\"",
				    other->inputs[i].name, first->inputs[i].name);
	return 0;
}

int linear_merge(const struct merging *merging, struct noise *noise, struct bundle *merged)
{
	struct input *inputs = merged->schema.inputs;
	struct model *model = &merged->model;
	size_t width = model->n_outputs;

	for (const struct site *site = merging->sites; site < merging->sites + merging->count;
	     site++) {
		if (schemas_match(&merged->schema, &site->bundle.schema))
			return fail_in("%s", site->path);
		/* The coarsest unit, so that every value which any site can take has a key. */
		for (size_t i = 0; i < merged->schema.n_inputs; i++)
			inputs[i].exponent =
				MAX(inputs[i].exponent, site->bundle.schema.inputs[i].exponent);
	}
	model->n_weighted = merged->schema.n_inputs;
	model->weights = xcalloc(model->n_weighted, width * sizeof(double));
	for (const struct site *site = merging->sites; site < merging->sites + merging->count;
	     site++) {
		const struct model *own = &site->bundle.model;
		double factor = site->share * own->gain;

		vector_add_scaled(model->bias, own->bias, factor, width);
		for (size_t i = 0; i < own->n_weighted; i++)
			vector_add_scaled(
				&model->weights[i * width], &own->weights[i * width],
				ldexp(factor,
				      inputs[i].exponent - site->bundle.schema.inputs[i].exponent),
				width);
	}
	/* Each input has its own unit, so each has its own size of noise. */
	for (size_t i = 0; i < model->n_weighted; i++)
		noise_add(noise, &model->weights[i * width], width);
	return 0;
}

static int check_classes(const struct bundle *first, const struct bundle *other)
{
	if (first->n_classes != other->n_classes)
		return fail("it has %u classes, and the first model has %u", other->n_classes,
			    first->n_classes);
	for (uint32_t i = 0; i < first->n_classes; i++) {
		const char *wanted = first->classes[i].name, *name = other->classes[i].name;

		if (strcmp(name, wanted) != 0 &&
		    !(class_name_is_benign(name) && class_name_is_benign(wanted)))
			return fail("it has the class \"%s\" where the first model has \"%s\"",
				    name, wanted);
	}
	return 0;
}

static int check_site(const struct bundle *first, const struct bundle *other)
{
	const struct model *a = &first->model, *b = &other->model;

	if (!b->form)
		return fail("it holds no floating-point model, only tables");
	if (other->phases.count)
		return fail("a model with phases cannot be merged");
	if (!mergers[b->form])
		return fail("a model of this kind cannot be merged");
	if (check_classes(first, other))
		return -1;
	if (a->form != b->form || a->link != b->link || a->regression != b->regression ||
	    a->n_outputs != b->n_outputs)
		return fail("its kind is %s, and the first model's is %s\n"
			    "only models whose scores mean the same can be merged",
			    bundle_note(other, MODEL_NOTE) ?: "unknown",
			    bundle_note(first, MODEL_NOTE) ?: "unknown");
	if (first->schema.tunnels != other->schema.tunnels)
		return fail("it does not look inside the same tunnels as the first model");
	return 0;
}

static int check_actions(const struct site *first, const struct site *other)
{
	for (uint32_t i = 0; i < first->bundle.n_classes; i++) {
		struct action a = bundle_default_action(&first->bundle, i);
		struct action b = bundle_default_action(&other->bundle, i);

		if (a.kind != b.kind || a.rate != b.rate)
			return fail(
				"the action for class \"%s\" is %s in %s, but %s in %s\n"
				"make the models with the same --action, or with none and give it to attach",
				first->bundle.classes[i].name, action_text(a).text, first->path,
				action_text(b).text, other->path);
	}
	return 0;
}

/* A note that every site has holds for the merged model too, unless it was measured. */
static void add_notes(const struct merging *merging, struct bundle *merged)
{
	const struct bundle *first = &merging->sites->bundle;

	for (uint32_t i = 0; i < first->n_notes; i++) {
		const struct note *note = &first->notes[i];
		bool shared = notes_is_choice(first, note->key);

		for (size_t j = 1; j < merging->count && shared; j++)
			shared = !strcmp(bundle_note(&merging->sites[j].bundle, note->key) ?: "",
					 note->value);
		if (shared)
			bundle_note_text(merged, note->key, note->value);
	}
	bundle_add_note(merged, "merged from", xasprintf("%zu", merging->count));
	if (merging->noise)
		bundle_add_note(merged, "noise", xasprintf("%g", merging->noise));
}

int merge(const struct merging *merging, struct bundle *merged)
{
	const struct bundle *first = &merging->sites->bundle;
	struct noise noise = { merging->noise, { random_mix(merging->seed) } };
	struct model *model = &merged->model;

	*merged = bundle_like(first);
	*model = model_new(first->model.form, first->model.n_outputs, first->model.link);
	model->regression = first->model.regression;
	for (const struct site *site = merging->sites; site < merging->sites + merging->count;
	     site++) {
		if (check_site(first, &site->bundle))
			return fail_in("%s", site->path);
		if (check_actions(merging->sites, site))
			return -1;
		vector_add_scaled(model->offsets, site->bundle.model.offsets, site->share,
				  model->n_outputs);
	}
	add_notes(merging, merged);
	return mergers[model->form](merging, &noise, merged) ?: bundle_lower(merged);
}
