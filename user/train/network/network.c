// SPDX-License-Identifier: BSD-2-Clause
#include "train/network/network.h"

#include <float.h>
#include <math.h>

#include "base/error.h"
#include "base/vector.h"
#include "train/network/matrix.h"

#define MAX_PARAMETERS (1 << 22)
/* Beyond these the functions are flat to four places, and tables need not go. */
#define TANH_REACH 5.0
#define SIGMOID_REACH 10.0

static void add_layer(struct network *network, size_t n_inputs, size_t n_outputs, enum unit unit)
{
	network->n_values = network->n_values ?: n_inputs;
	network->layers[network->n_layers++] = (struct network_layer){
		n_inputs,
		n_outputs,
		unit,
		.weights = network->n_parameters,
		.bias = network->n_parameters + n_inputs * n_outputs,
		.inputs = network->n_values - n_inputs,
	};
	network->n_parameters += (n_inputs + 1) * n_outputs;
	network->n_values += n_outputs;
}

int network_start(struct network *network, size_t n_inputs, const struct sizes *hidden,
		  enum unit unit, size_t n_outputs, uint64_t seed)
{
	struct random random = { random_mix(seed) };

	for (size_t i = 0; i < hidden->count; n_inputs = hidden->items[i++])
		add_layer(network, n_inputs, hidden->items[i], unit);
	add_layer(network, n_inputs, n_outputs, UNIT_LINEAR);
	if (network->n_parameters > MAX_PARAMETERS)
		return fail("the network has %s weights; the limit is %s\nuse smaller --layers",
			    text_count(network->n_parameters).text,
			    text_count(MAX_PARAMETERS).text);

	network->parameters = xcalloc(network->n_parameters, sizeof(double));
	for (size_t i = 0; i < network->n_layers; i++) {
		const struct network_layer *layer = &network->layers[i];
		/* Keeps the variance from layer to layer (He and others, 2015). */
		double reach =
			sqrt((layer->unit == UNIT_RELU ? 6.0 : 3.0) / (double)layer->n_inputs);

		for (size_t at = layer->weights; at < layer->bias; at++)
			network->parameters[at] = reach * (2 * random_fraction(&random) - 1);
	}
	return 0;
}

void network_free(struct network *network)
{
	free(take(network->parameters));
}

struct pass pass_new(const struct network *network, size_t n_rows)
{
	return (struct pass){ n_rows, xcalloc(n_rows * network->n_values, sizeof(double)),
			      xcalloc(n_rows * network->n_values, sizeof(double)) };
}

void pass_free(struct pass *pass)
{
	free(pass->values);
	free(pass->slopes);
}

/* With no branch, which would go either way at random. */
static double relu(double x)
{
	return (x + fabs(x)) / 2;
}

/* Turns a sum into the unit's output, and returns the slope there. */
static __always_inline double activate(enum unit unit, double *value)
{
	double sum = *value;

	switch (unit) {
	case UNIT_RELU:
		*value = relu(sum);
		return sum > 0;
	case UNIT_TANH:
		*value = tanh(sum);
		return 1 - *value * *value;
	case UNIT_SIGMOID:
		*value = function_value(FUNCTION_SIGMOID, sum);
		return *value * (1 - *value);
	case UNIT_SIGN:
		*value = 2 * (sum > 0) - 1;
		return relu(1 - sum * sum / 4) * relu(1 - fabs(sum) / 2);
	default:
		return 1;
	}
}

static struct matrix inputs_of(const struct network *network, const struct network_layer *layer,
			       const struct pass *pass)
{
	return (struct matrix){ pass->values + layer->inputs, pass->n_rows, layer->n_inputs,
				network->n_values, 1 };
}

size_t network_forward(const struct network *network, const double *parameters, struct pass *pass)
{
	size_t outputs = 0, stride = network->n_values, end = pass->n_rows * stride;

	for (size_t i = 0; i < network->n_layers; i++) {
		const struct network_layer *layer = &network->layers[i];
		size_t width = layer->n_outputs;

		outputs = layer->inputs + layer->n_inputs;
		for (size_t row = outputs; row < end; row += stride)
			memcpy(pass->values + row, parameters + layer->bias,
			       width * sizeof(double));
		matrix_add_product(pass->values + outputs, stride, inputs_of(network, layer, pass),
				   (struct matrix){ parameters + layer->weights, layer->n_inputs,
						    width, width, 1 });
		for (size_t row = outputs; row < end; row += stride)
			for (size_t at = row; at < row + width; at++)
				pass->slopes[at] = activate(layer->unit, &pass->values[at]);
	}
	return outputs;
}

ALSO_FOR_AVX2 void network_backward(const struct network *network, const double *parameters,
				    struct pass *pass, double *gradient)
{
	size_t stride = network->n_values;

	for (size_t i = network->n_layers; i--;) {
		const struct network_layer *layer = &network->layers[i];
		const double *weights = parameters + layer->weights;
		double *slopes = pass->slopes + layer->inputs, *later = slopes + layer->n_inputs;
		size_t width = layer->n_outputs;

		matrix_add_product(gradient + layer->weights, width,
				   matrix_transposed(inputs_of(network, layer, pass)),
				   (struct matrix){ later, pass->n_rows, width, stride, 1 });
		for (size_t row = 0; row < pass->n_rows * stride; row += stride) {
			vector_add_scaled(gradient + layer->bias, later + row, 1, width);
			for (size_t j = 0; i && j < layer->n_inputs; j++)
				slopes[row + j] *=
					vector_dot(weights + j * width, later + row, width);
		}
	}
}

void network_normalise(struct network *network, const double *most)
{
	for (struct network_layer *layer = network->layers; layer->unit == UNIT_RELU; layer++) {
		for (size_t j = 0; j < layer->n_outputs; j++) {
			double size = most[layer[1].inputs + j];
			double *out =
				network->parameters + layer[1].weights + j * layer[1].n_outputs;

			/* The bias is one more row. A unit that never fires is cut out. */
			for (size_t i = 0; i <= layer->n_inputs; i++)
				network->parameters[layer->weights + i * layer->n_outputs + j] *=
					size > 1e-9 ? 1 / size : 0;
			for (size_t k = 0; k < layer[1].n_outputs; k++)
				out[k] *= size;
		}
	}
}

static struct layer activation_of(enum unit unit, uint32_t width)
{
	if (unit == UNIT_TANH)
		return activation_layer_new(width, FUNCTION_TANH, -TANH_REACH, TANH_REACH);
	if (unit == UNIT_SIGMOID)
		return activation_layer_new(width, FUNCTION_SIGMOID, -SIGMOID_REACH, SIGMOID_REACH);
	return activation_layer_new(width, FUNCTION_IDENTITY, 0, DBL_MAX);
}

void network_to_layers(const struct network *network, struct model *model)
{
	for (size_t i = 0; i < network->n_layers; i++) {
		const struct network_layer *from = &network->layers[i];
		struct layer dense = dense_layer_new(from->n_inputs, from->n_outputs);

		memcpy(dense.dense.weights, network->parameters + from->weights,
		       (from->bias - from->weights) * sizeof(double));
		memcpy(dense.dense.bias, network->parameters + from->bias,
		       from->n_outputs * sizeof(double));
		model_add_layer(model, dense);
		if (from->unit != UNIT_LINEAR)
			model_add_layer(model, activation_of(from->unit, from->n_outputs));
	}
}

static enum unit unit_of(const struct layer *layer)
{
	if (layer->kind != LAYER_ACTIVATION)
		return UNIT_LINEAR;
	if (layer->activation.function == FUNCTION_IDENTITY)
		return UNIT_RELU;
	return layer->activation.function == FUNCTION_TANH ? UNIT_TANH : UNIT_SIGMOID;
}

int network_from_layers(struct network *network, const struct model *model)
{
	scoped(buffer_free) struct buffer parameters = {};

	for (size_t i = 1; i < model->n_layers && model->layers[i].kind == LAYER_DENSE &&
			   network->n_layers < ARRAY_SIZE(network->layers);
	     i += 2) {
		const struct layer *layer = &model->layers[i];

		add_layer(network, layer->n_inputs, layer->n_outputs,
			  i + 1 < model->n_layers ? unit_of(layer + 1) : UNIT_LINEAR);
		put_bytes(&parameters, layer->dense.weights,
			  (size_t)layer->n_inputs * layer->n_outputs * sizeof(double));
		put_bytes(&parameters, layer->dense.bias, layer->n_outputs * sizeof(double));
	}
	if (!network->n_layers || model->layers->kind != LAYER_TABLES)
		return fail("the model to start from is not such a network");
	network->parameters = (double *)take(parameters).data;
	return 0;
}
