// SPDX-License-Identifier: BSD-2-Clause
/* A multilayer perceptron, trained in floating point and then made as narrow as it can be. */
#include "train/network/lesson.h"
#include "train/network/precision.h"

struct mlp_settings {
	struct network_settings network;
	uint32_t unit;
	uint32_t most_bits;
};

static const struct setting table[] = {
	NETWORK_SETTINGS("32,32", "0.01"),
	{ "activation", UNIT_WORDS, "of the hidden layers", SETTING_CHOICE,
	  offsetof(struct mlp_settings, unit), "relu" },
	{ "accumulator-bits", "N", "the most that a sum may take", SETTING_COUNT,
	  offsetof(struct mlp_settings, most_bits), "32", LEAST_ACCUMULATOR_BITS, 64 },
	{},
};

static int start(const struct training *training, struct layer *coding, struct network *network)
{
	const struct mlp_settings *settings = training->settings;

	if (training->from) {
		*coding = layer_copy(training->from->layers);
		return network_from_layers(network, training->from);
	}
	return coding_fit(training->dataset, (struct coding){ SCALING_BY_RANK }, coding) ?:
		       network_start(network, coding->n_outputs, &settings->network.layers,
				     settings->unit,
				     outputs_for_classes(training->dataset->n_classes),
				     training->seed);
}

static int fit(const struct training *training, struct model *model)
{
	const struct mlp_settings *settings = training->settings;
	scoped(network_free) struct network network = {};
	scoped(layer_free) struct layer coding = {};

	if (start(training, &coding, &network))
		return -1;

	uint32_t n_outputs = network.layers[network.n_layers - 1].n_outputs;
	struct lesson lesson = { training, &network, &coding, logistic_link(n_outputs) };

	if (lesson_run(&lesson))
		return -1;
	*model = model_new(MODEL_LAYERS, n_outputs, lesson.link);
	model_add_layer(model, take(coding));
	network_to_layers(&network, model);
	return precision_search(model, training, MIN(settings->most_bits, MOST_ACCUMULATOR_BITS));
}

const struct trainer mlp_trainer = {
	.name = "mlp",
	.summary = "a neural network",
	.settings = table,
	.settings_size = sizeof(struct mlp_settings),
	.fit = fit,
	.attack_weight = 0.15,
	.continues = true,
	.sizes = (const char *const[]){ "layers=8", "layers=16,16", "layers=32,32", NULL },
};
