// SPDX-License-Identifier: BSD-2-Clause
#include "model/model.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "model/form.h"

const struct form *form_find(uint32_t form)
{
	static const struct form *const forms[MODEL_FORMS] = {
		[MODEL_TREES] = &trees_form,	     [MODEL_LINEAR] = &linear_form,
		[MODEL_LAYERS] = &layers_form,	     [MODEL_BITS] = &bits_form,
		[MODEL_PROJECTED] = &projected_form, [MODEL_SWITCHED] = &switched_form,
	};

	return form < MODEL_FORMS ? forms[form] : NULL;
}

struct model model_new(enum model_form form, uint32_t n_outputs, enum link link)
{
	return (struct model){
		.form = form,
		.n_outputs = n_outputs,
		.bias = xcalloc(n_outputs, sizeof(double)),
		.offsets = xcalloc(n_outputs, sizeof(double)),
		.gain = 1,
		.link = link,
	};
}

void model_free(struct model *model)
{
	for (uint32_t i = 0; i < model->n_trees; i++) {
		tree_free(&model->trees[i].tree);
		free(model->trees[i].values);
		free(model->trees[i].cover);
	}
	for (uint32_t i = 0; i < model->n_layers; i++)
		layer_free(&model->layers[i]);
	if (model->inner)
		model_free(model->inner);
	for (uint32_t i = 0; i < model->n_parts; i++)
		model_free(&model->parts[i]);
	free(model->parts);
	free(model->cases);
	free(model->inner);
	free(model->bits);
	free(model->layers);
	free(model->trees);
	free(model->weights);
	free(model->bias);
	free(model->offsets);
	*model = (struct model){};
}

int require_finite(const double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!isfinite(values[i]))
			return fail("the model holds a value that is not finite");
	return 0;
}

int model_check(const struct model *model, size_t n_inputs)
{
	if (!model->n_outputs || model->n_outputs > MAX_CLASSES)
		return fail("the model has %u outputs; it may have from 1 to %d", model->n_outputs,
			    MAX_CLASSES);
	if (n_inputs > MAX_INPUTS)
		return fail("the model has %zu features; the limit is %d", n_inputs, MAX_INPUTS);
	if (!isnormal(model->gain) || model->gain < 0)
		return fail("the model's margins are multiplied by %g", model->gain);
	if (require_finite(model->bias, model->n_outputs) ||
	    require_finite(model->offsets, model->n_outputs))
		return -1;
	return form_find(model->form)->check(model, n_inputs);
}

static uint32_t decide(const struct model *model, const double *margins)
{
	uint32_t best = 0;

	if (model->regression)
		return 0;
	if (model->n_outputs == 1)
		return margins[0] + model->offsets[0] > 0;
	for (uint32_t i = 1; i < model->n_outputs; i++)
		if (margins[i] + model->offsets[i] > margins[best] + model->offsets[best])
			best = i;
	return best;
}

uint32_t model_predict(const struct model *model, const int64_t *keys, size_t stride,
		       double *margins)
{
	for (uint32_t i = 0; i < model->n_outputs; i++)
		margins[i] = model->bias[i];
	form_find(model->form)->add(model, keys, stride, margins);
	for (uint32_t i = 0; i < model->n_outputs; i++)
		margins[i] *= model->gain;
	return decide(model, margins);
}

/* log(1 + e^x), which is also -log(sigmoid(-x)), without overflow. */
static double softplus(double x)
{
	return fmax(x, 0) + log1p(exp(-fabs(x)));
}

double link_score(enum link link, const double *margins, uint32_t n_margins, uint32_t class)
{
	uint32_t own = n_margins > 2 ? class : n_margins - 1;
	double margin = margins[own], sum = 0;

	switch (link) {
	case LINK_SIGMOID:
		return 1 / (1 + exp(-margin));
	case LINK_SOFTMAX:
		for (uint32_t i = 0; i < n_margins; i++)
			sum += i == own ? 1 : exp(margins[i] - margin);
		return 1 / sum;
	case LINK_EXP:
		return exp(margin);
	case LINK_STEP:
		return margin > 0;
	case LINK_SQUARE:
		return margin * fabs(margin);
	case LINK_SOFTPLUS:
		return softplus(margin);
	case LINK_SIGMOID_SHARE:
		for (uint32_t i = 0; i < n_margins; i++)
			sum += exp(softplus(-margin) - softplus(-margins[i]));
		return 1 / sum;
	default:
		return margin;
	}
}
