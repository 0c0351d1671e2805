// SPDX-License-Identifier: BSD-2-Clause
/*
 * An imported network comes with no rows to say how large its values grow, so its integers are as
 * wide as they can be, and cover every input.
 */
#include <math.h>

#include "import/bind.h"
#include "import/check.h"
#include "lower/lower.h"

/* Products of so many bits need only one word. */
#define NARROW_RELU_BITS 30
#define TABLE_VALUE_BITS 22
/* A CPU adds sums of so many bits as doubles, whatever the row. */
#define QUICK_SUM_BITS 49

/* The most that a unit of each input can move the margins. No activation is steeper than 1. */
static double *find_leverage(const struct model *model)
{
	double *later = xcalloc(model->n_outputs, sizeof(*later));

	for (uint32_t i = 0; i < model->n_outputs; i++)
		later[i] = 1;
	for (uint32_t at = model->n_layers; at--;) {
		const struct layer *layer = &model->layers[at];

		if (layer->kind != LAYER_DENSE)
			continue;

		autofree double *outputs = later;

		later = xcalloc(layer->n_inputs, sizeof(*later));
		for (size_t i = 0; i < (size_t)layer->n_inputs * layer->n_outputs; i++)
			later[i / layer->n_outputs] +=
				fabs(layer->dense.weights[i]) * outputs[i % layer->n_outputs];
	}
	return later;
}

static void set_precision(struct model *model, uint32_t most_bits, uint32_t relu_bits)
{
	uint32_t sum_bits = most_bits;

	for (uint32_t i = 0; i < model->n_layers; i++) {
		struct layer *layer = &model->layers[i];

		layer->bits = sum_bits;
		if (layer->kind != LAYER_ACTIVATION)
			continue;

		bool is_table = layer->activation.function != FUNCTION_IDENTITY;

		layer->activation.index_bits = MAX_INDEX_BITS;
		layer->bits = is_table ? TABLE_VALUE_BITS : relu_bits;
		/* A table's own error dwarfs what the next sums lose. */
		sum_bits = is_table ? QUICK_SUM_BITS : most_bits;
	}
}

static bool is_accurate(const struct model *model, const struct schema *schema, double typical)
{
	struct bundle trial = { .schema = *schema, .model = *model };
	bool accurate = !bundle_lower(&trial) && trial.scoring.error <= SCORE_TOLERANCE * typical;

	pipeline_free(&trial.pipeline);
	return accurate;
}

/* The cheapest that is accurate. Packets fill their features' ranges, unlike a table's rows. */
static void choose_precision(struct model *model, const struct schema *schema, double typical)
{
	set_precision(model, MAX_LAYER_BITS, NARROW_RELU_BITS);
	if (is_accurate(model, schema, typical))
		return;
	set_precision(model, QUICK_SUM_BITS, QUICK_SUM_BITS);
	if (schema_require_packets(schema) || !is_accurate(model, schema, typical))
		set_precision(model, MAX_LAYER_BITS, MAX_LAYER_BITS);
}

int bind_layers(struct draft *draft, struct schema *schema)
{
	scoped(model_free) struct model last = take(draft->model);
	struct model *model = &draft->model;
	double typical = typical_margin(&last) * last.gain;

	*model = model_new(MODEL_LAYERS, last.n_outputs, last.link);
	model->regression = last.regression;
	model->layers = take(draft->hidden.layers);
	model->n_layers = take(draft->hidden.n_layers);
	model_add_layer(model, dense_layer_of(&last));

	autofree double *leverage = find_leverage(model);
	struct layer *first = model->layers;

	for (size_t i = 0; i < first->n_inputs; i++)
		bind_number(&schema->inputs[i], typical / first->n_inputs / leverage[i],
			    &first->dense.weights[i * first->n_outputs], first->n_outputs);
	choose_precision(model, schema, typical);
	return 0;
}
