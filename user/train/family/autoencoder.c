// SPDX-License-Identifier: BSD-2-Clause
/*
 * An autoencoder learns to pass benign rows through a narrow layer and give them back. The score
 * is the mean squared error of what it gives back.
 */
#include <math.h>

#include "base/error.h"
#include "train/network/lesson.h"
#include "train/network/precision.h"

#define HIDDEN_SUM_BITS 21
#define HIDDEN_RUNG 19
/* The rows' whole width is 2, so a greater error says no more. Squares are then exact. */
#define LARGEST_ERROR 2
#define ERROR_INDEX_BITS 12
#define SQUARE_STEP 0x1p-18

static const struct setting table[] = {
	NETWORK_SETTINGS("24,8,24", "0.005"),
	{},
};

/* Both layers are linear, so the errors are sums over the features. */
static void fold_errors(struct model *model)
{
	struct layer *layers = model->layers;
	size_t width = layers->n_outputs;
	scoped(layer_free) struct layer errors = dense_layer_new(width, width);
	const struct dense_layer *encoder = &layers[1].dense;

	layer_apply(&layers[2], encoder->bias, errors.dense.bias);
	memset(layers[2].dense.bias, 0, width * sizeof(double));
	for (size_t i = 0; i < width; i++) {
		layer_apply(&layers[2], &encoder->weights[i * layers[1].n_outputs],
			    &errors.dense.weights[i * width]);
		errors.dense.weights[i * width + i] -= 1;
	}
	errors.bits = HIDDEN_SUM_BITS - 1;

	struct layer folded = tables_layer_fold(layers, &errors);

	while (model->n_layers)
		layer_free(&layers[--model->n_layers]);
	model_add_layer(model, folded);
}

/* The last layer gets the coded row as well, and takes it away. */
static void add_errors(struct model *model)
{
	for (uint32_t i = 3; i < model->n_layers; i += 2) {
		model->layers[i - 2].bits = HIDDEN_SUM_BITS;
		precision_set(model, i, HIDDEN_RUNG);
	}

	scoped(layer_free) struct layer decoder = model->layers[--model->n_layers];
	size_t width = decoder.n_outputs, n_weights = decoder.n_inputs * width;
	struct layer errors = dense_layer_new(decoder.n_inputs + width, width);

	memcpy(errors.dense.weights, decoder.dense.weights, n_weights * sizeof(double));
	memcpy(errors.dense.bias, decoder.dense.bias, width * sizeof(double));
	for (size_t i = 0; i < width; i++)
		errors.dense.weights[n_weights + i * width + i] = -1;
	errors.bits = MOST_ACCUMULATOR_BITS;
	model_add_layer(model, skip_layer_new(model, 0));
	model_add_layer(model, errors);
}

static void add_mean_square(struct model *model, uint32_t width)
{
	struct layer squares =
		activation_layer_new(width, FUNCTION_SQUARE, -LARGEST_ERROR, LARGEST_ERROR);
	struct layer sum = dense_layer_new(width, 1);

	squares.activation.index_bits = ERROR_INDEX_BITS;
	squares.step = sum.step = SQUARE_STEP;
	for (size_t i = 0; i < width; i++)
		sum.dense.weights[i] = 1;
	model_add_layer(model, squares);
	model_add_layer(model, sum);
	model->gain = 1.0 / width;
}

/* With room for every feature a network would learn to copy, and nothing would be strange. */
static struct sizes narrowed(const struct training *training, uint32_t width)
{
	struct sizes sizes = ((const struct network_settings *)training->settings)->layers;
	uint32_t *narrowest = sizes.items;

	for (uint32_t *size = sizes.items; size < sizes.items + sizes.count; size++)
		narrowest = *size < *narrowest ? size : narrowest;
	if (*narrowest >= width) {
		*narrowest = MAX(width / 2, 1);
		findings_add_count(training->findings, "narrowed to", *narrowest);
	}
	return sizes;
}

static int fit(const struct training *training, struct model *model)
{
	scoped(network_free) struct network network = {};
	scoped(layer_free) struct layer coding = {};

	if (coding_fit(training->dataset, (struct coding){ SCALING_BY_SIZE, .keep_novelty = true },
		       &coding))
		return -1;

	uint32_t width = coding.n_outputs;
	struct sizes sizes = narrowed(training, width);
	struct lesson lesson = { training, &network, &coding, .reconstruct = true };

	if (network_start(&network, width, &sizes, sizes.count > 1 ? UNIT_RELU : UNIT_LINEAR, width,
			  training->seed) ||
	    lesson_run(&lesson))
		return -1;
	*model = model_new(MODEL_LAYERS, 1, LINK_IDENTITY);
	model_add_layer(model, take(coding));
	network_to_layers(&network, model);
	if (sizes.count > 1)
		add_errors(model);
	else
		fold_errors(model);
	add_mean_square(model, width);
	return 0;
}

const struct trainer autoencoder_trainer = {
	.name = "autoencoder",
	.summary = "a network that scores anomalies by how badly it reconstructs them",
	.learns = LEARNS_ANOMALIES,
	.settings = table,
	.settings_size = sizeof(struct network_settings),
	.fit = fit,
};
