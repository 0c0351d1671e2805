// SPDX-License-Identifier: BSD-2-Clause
/*
 * A binary network (Courbariaux and others, 2016): every weight and every unit is 1 or -1. Each
 * weight is the sign of a real that training moves, so nothing is lost when it ends.
 */
#include <math.h>

#include "base/error.h"
#include "pipeline/xnor.h"
#include "train/network/bits.h"
#include "train/network/lesson.h"

/* How firmly a weight starts, in a network that goes on from another. */
#define INHERITED_WEIGHT 0.3
#define FIXING_SHARE 0.45

struct bnn_settings {
	struct network_settings network;
	uint32_t input_bits;
};

static const struct setting table[] = {
	NETWORK_SETTINGS("64,32", "0.01"),
	{ "input-bits", "N", "the most bits for a number", SETTING_COUNT,
	  offsetof(struct bnn_settings, input_bits), "8", .most = XNOR_WORD_BITS - 1 },
	{},
};

/* What a weight of 1 is worth: a hidden unit's sum stays near 0, and a margin can be sure. */
static double weight_size(const struct network_layer *layer)
{
	return (layer->unit == UNIT_SIGN ? 1 : 4) / sqrt((double)layer->n_inputs);
}

/*
 * A real near zero flips its weight to the very end, and the layers after it never catch up. So the
 * layers' weights are fixed in turn, first to last, while the biases go on learning.
 */
static void derive(const struct network *network, double done, double *used)
{
	for (size_t i = 0; i < network->n_layers; i++) {
		const struct network_layer *layer = &network->layers[i];
		double size = weight_size(layer), *reals = network->parameters;
		bool fixed = done > 1 - FIXING_SHARE * (1 - (double)i / (double)network->n_layers);

		for (size_t at = layer->weights; at < layer->bias; at++) {
			reals[at] = fixed ? used[at] : MIN(MAX(reals[at], -1), 1);
			used[at] = (2 * (reals[at] > 0) - 1) * size;
		}
		memcpy(used + layer->bias, reals + layer->bias, layer->n_outputs * sizeof(*used));
	}
}

/* Which bits of a word a layer reads. The others are 0, so a weight of 1 never matches them. */
static uint32_t bits_read(const struct network *network, const struct layer *words, size_t index,
			  uint32_t word)
{
	size_t left = network->layers[index].n_inputs - (size_t)word * XNOR_WORD_BITS;

	if (!index)
		return bits_used(words, word);
	return left < XNOR_WORD_BITS ? (1U << left) - 1 : UINT32_MAX;
}

/* With m of n bits matching, a unit's sum is size * (2 * m - n) + bias. */
static struct layer to_xnor(const struct network *network, const struct layer *words, size_t index)
{
	const struct network_layer *from = &network->layers[index];
	uint32_t n_words = howmany(from->n_inputs, XNOR_WORD_BITS), n_bits = 0;
	struct layer layer = xnor_layer_new(n_words, from->n_outputs, from->unit == UNIT_SIGN);

	for (size_t word = 0; word < n_words; word++) {
		uint32_t read = bits_read(network, words, index, word);

		n_bits += __builtin_popcount(read);
		for (size_t unit = 0; unit < from->n_outputs; unit++)
			layer.xnor.weights[unit * n_words + word] = ~read;
	}
	for (size_t at = 0; at < from->n_inputs * from->n_outputs; at++) {
		size_t input = at / from->n_outputs, unit = at % from->n_outputs;

		if (network->parameters[from->weights + at] > 0)
			layer.xnor.weights[unit * n_words + input / XNOR_WORD_BITS] |=
				1U << input % XNOR_WORD_BITS;
	}
	for (size_t unit = 0; unit < from->n_outputs; unit++) {
		double bias =
			(network->parameters[from->bias + unit] / weight_size(from) - n_bits) / 2;

		layer.xnor.bias[unit] = (int32_t)fmin(
			fmax(layer.xnor.signs ? ceil(bias) : round(bias), -MAX_XNOR_BIAS),
			MAX_XNOR_BIAS);
	}
	return layer;
}

static void from_xnor(struct network *network, const struct layer *words, size_t index,
		      const struct layer *layer)
{
	const struct network_layer *to = &network->layers[index];
	uint32_t n_bits = 0;

	for (uint32_t word = 0; word < layer->n_inputs; word++)
		n_bits += __builtin_popcount(bits_read(network, words, index, word));
	for (size_t at = 0; at < to->n_inputs * to->n_outputs; at++) {
		size_t input = at / to->n_outputs, unit = at % to->n_outputs;
		uint32_t word =
			layer->xnor.weights[unit * layer->n_inputs + input / XNOR_WORD_BITS];

		network->parameters[to->weights + at] =
			word >> input % XNOR_WORD_BITS & 1 ? INHERITED_WEIGHT : -INHERITED_WEIGHT;
	}
	for (size_t unit = 0; unit < to->n_outputs; unit++)
		network->parameters[to->bias + unit] =
			weight_size(to) *
			(2.0 * layer->xnor.bias[unit] - layer->xnor.signs + n_bits);
}

static int inherit(const struct model *from, uint64_t seed, struct layer *words,
		   struct network *network)
{
	struct sizes hidden = {};

	for (uint32_t i = 1; i < from->n_layers; i++) {
		const struct layer *layer = &from->layers[i];

		if (layer->kind != LAYER_XNOR || layer->xnor.signs != (i + 1 < from->n_layers) ||
		    i > MAX_SIZES + 1 || from->layers->kind != LAYER_TABLES)
			return fail("the model to start from is not a binary network");
		if (layer->xnor.signs)
			hidden.items[hidden.count++] = layer->xnor.n_units;
	}
	if (!hidden.count)
		return fail("the model to start from is not a binary network");
	*words = layer_copy(from->layers);
	if (network_start(network, (size_t)words->n_outputs * XNOR_WORD_BITS, &hidden, UNIT_SIGN,
			  from->n_outputs, seed))
		return -1;
	for (size_t i = 0; i < network->n_layers; i++)
		from_xnor(network, words, i, &from->layers[i + 1]);
	return 0;
}

static int start(const struct training *training, struct layer *words, struct network *network)
{
	const struct bnn_settings *settings = training->settings;

	if (training->from)
		return inherit(training->from, training->seed, words, network);
	if (bits_fit(training->dataset, settings->input_bits, words))
		return -1;
	return network_start(network, (size_t)words->n_outputs * XNOR_WORD_BITS,
			     &settings->network.layers, UNIT_SIGN,
			     outputs_for_classes(training->dataset->n_classes), training->seed);
}

static int fit(const struct training *training, struct model *model)
{
	scoped(network_free) struct network network = {};
	scoped(layer_free) struct layer words = {};

	if (start(training, &words, &network))
		return -1;

	scoped(layer_free) struct layer bits = bits_unpack(&words);
	const struct network_layer *last = &network.layers[network.n_layers - 1];
	struct lesson lesson = { training, &network, &bits, logistic_link(last->n_outputs),
				 .derive = derive };

	if (lesson_run(&lesson))
		return -1;
	*model = model_new(MODEL_LAYERS, last->n_outputs, lesson.link);
	model->gain = 2 * weight_size(last);
	model_add_layer(model, layer_copy(&words));
	for (size_t i = 0; i < network.n_layers; i++)
		model_add_layer(model, to_xnor(&network, &words, i));
	return 0;
}

const struct trainer bnn_trainer = {
	.name = "bnn",
	.summary = "a binary neural network",
	.settings = table,
	.settings_size = sizeof(struct bnn_settings),
	.fit = fit,
	.attack_weight = 0.15,
	.coarse = true,
	.continues = true,
	.sizes = (const char *const[]){ "layers=32", "layers=64,32", NULL },
};
