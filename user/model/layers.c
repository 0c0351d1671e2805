// SPDX-License-Identifier: BSD-2-Clause
#include "model/layer/type.h"

static const struct layer_type *const types[LAYER_KINDS] = {
	[LAYER_TABLES] = &tables_layer_type,
	[LAYER_DENSE] = &dense_layer_type,
	[LAYER_ACTIVATION] = &activation_layer_type,
	[LAYER_QUADRATIC] = &quadratic_layer_type,
	[LAYER_MAXIMUM] = &maximum_layer_type,
	[LAYER_LATTICE] = &lattice_layer_type,
	[LAYER_XNOR] = &xnor_layer_type,
	[LAYER_SKIP] = &skip_layer_type,
};

void layer_free(struct layer *layer)
{
	if (types[layer->kind] && types[layer->kind]->free)
		types[layer->kind]->free(layer);
	*layer = (struct layer){};
}

const char *layer_name(const struct layer *layer)
{
	return layer->kind == LAYER_ACTIVATION ? activation_name(&layer->activation) :
						 types[layer->kind]->name;
}

void layer_apply(const struct layer *layer, const double *inputs, double *outputs)
{
	types[layer->kind]->apply(layer, inputs, outputs);
}

static void layer_write(const struct layer *layer, struct buffer *out)
{
	put_uint(out, layer->kind);
	put_uint(out, layer->n_inputs);
	put_uint(out, layer->n_outputs);
	put_double(out, layer->step);
	put_uint(out, layer->bits);
	types[layer->kind]->write(layer, out);
}

static struct layer layer_read(struct reader *in)
{
	struct layer layer = { .kind = get_uint(in, LAYER_KINDS - 1) };

	layer.n_inputs = get_uint(in, MAX_REGISTERS);
	layer.n_outputs = get_uint(in, MAX_REGISTERS);
	layer.step = get_double(in);
	layer.bits = get_uint(in, MAX_LAYER_BITS);
	if (types[layer.kind])
		types[layer.kind]->read(&layer, in);
	else
		in->failed = true;
	return layer;
}

struct layer layer_copy(const struct layer *layer)
{
	scoped(buffer_free) struct buffer bytes = {};

	layer_write(layer, &bytes);
	return layer_read(&(struct reader){ bytes.data, bytes.len });
}

struct layer *model_add_layer(struct model *model, struct layer layer)
{
	struct layer *added = append(model->layers, model->n_layers);

	*added = layer;
	return added;
}

size_t layers_count_values(const struct model *model)
{
	size_t count = model->layers->n_inputs;

	for (uint32_t i = 0; i < model->n_layers; i++)
		count += model->layers[i].n_outputs;
	return count;
}

/* Fills in all of those values. */
static void layers_apply(const struct model *model, const int64_t *keys, size_t stride,
			 double *values)
{
	for (size_t i = 0; i < model->layers->n_inputs; i++)
		values[i] = (double)keys[i * stride];
	for (uint32_t i = 0; i < model->n_layers; i++) {
		const struct layer *layer = &model->layers[i];
		double *outputs = values + layer->n_inputs;

		if (layer->kind == LAYER_TABLES)
			tables_layer_apply(layer, keys, stride, outputs);
		else
			layer_apply(layer, values, outputs);
		values = outputs;
	}
}

/* Whether no two terms add to one output. */
static bool keeps_terms_apart(const struct layer *layer)
{
	uint32_t end = 0;

	for (uint32_t i = 0; layer->kind == LAYER_TABLES && i < layer->tables.n_terms; i++) {
		if (layer->tables.terms[i].first_output < end)
			return false;
		end = layer->tables.terms[i].first_output + layer->tables.terms[i].width;
	}
	return layer->kind == LAYER_TABLES;
}

static int layers_check(const struct model *model, size_t n_inputs)
{
	size_t width = n_inputs, before = 0;

	if (!model->n_layers || model->n_layers > MAX_LAYERS)
		return fail("the model has %u layers; it may have from 1 to %d", model->n_layers,
			    MAX_LAYERS);
	if (layers_count_values(model) > MAX_REGISTERS)
		return fail("the model's layers have more than %d outputs in all", MAX_REGISTERS);
	for (uint32_t i = 0; i < model->n_layers; i++) {
		const struct layer *layer = &model->layers[i];

		if (layer->n_inputs != width || !layer->n_outputs || !(layer->step >= 0) ||
		    (i && layer->kind == LAYER_TABLES) ||
		    (layer->kind == LAYER_SKIP && layer->skip.distance > before) ||
		    (layer->kind == LAYER_QUADRATIC && (!i || !keeps_terms_apart(layer - 1))))
			return fail("layer %u does not fit what comes before it", i + 1);
		if (types[layer->kind]->check(layer))
			return fail_in("layer %u", i + 1);
		before += width;
		width = layer->n_outputs;
	}
	return width == model->n_outputs ? 0 : fail("the last layer does not give the margins");
}

static void layers_add(const struct model *model, const int64_t *keys, size_t stride,
		       double *margins)
{
	size_t count = layers_count_values(model);
	autofree double *values = xrealloc(NULL, count, sizeof(*values));

	layers_apply(model, keys, stride, values);
	for (uint32_t i = 0; i < model->n_outputs; i++)
		margins[i] += values[count - model->n_outputs + i];
}

static void layers_write(const struct model *model, struct buffer *out)
{
	put_uint(out, model->n_layers);
	for (uint32_t i = 0; i < model->n_layers; i++)
		layer_write(&model->layers[i], out);
}

static void layers_read(struct model *model, struct reader *in)
{
	for (size_t left = get_count(in, MAX_LAYERS); left && !in->failed; left--)
		model_add_layer(model, layer_read(in));
}

const struct form layers_form = { layers_check, layers_add, layers_write, layers_read };
