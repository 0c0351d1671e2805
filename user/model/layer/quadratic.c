// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>

#include "base/vector.h"
#include "model/layer/type.h"

static size_t count_weights(const struct layer *layer)
{
	return (size_t)layer->n_inputs * layer->n_outputs;
}

struct layer quadratic_layer_new(uint32_t n_inputs, uint32_t n_outputs)
{
	struct layer layer = { LAYER_QUADRATIC, n_inputs, n_outputs };

	layer.quadratic.squares = xcalloc(count_weights(&layer), sizeof(double));
	layer.quadratic.weights = xcalloc(count_weights(&layer), sizeof(double));
	layer.quadratic.bias = xcalloc(n_outputs, sizeof(double));
	return layer;
}

void quadratic_add_distance(struct layer *layer, uint32_t input, uint32_t output, double centre,
			    double factor)
{
	size_t at = (size_t)input * layer->n_outputs + output;

	layer->quadratic.squares[at] += factor;
	layer->quadratic.weights[at] -= 2 * factor * centre;
	layer->quadratic.bias[output] += factor * centre * centre;
}

static void add_input(const struct layer *layer, size_t input, double value, double *outputs)
{
	size_t width = layer->n_outputs;

	if (!value)
		return;
	vector_add_scaled(outputs, &layer->quadratic.squares[input * width], value * value, width);
	vector_add_scaled(outputs, &layer->quadratic.weights[input * width], value, width);
}

static void quadratic_apply(const struct layer *layer, const double *inputs, double *outputs)
{
	memcpy(outputs, layer->quadratic.bias, layer->n_outputs * sizeof(*outputs));
	for (size_t i = 0; i < layer->n_inputs; i++)
		add_input(layer, i, inputs[i], outputs);
}

struct layer quadratic_layer_fold(const struct layer *tables, const struct layer *quadratic)
{
	struct layer linear = {
		LAYER_DENSE,
		quadratic->n_inputs,
		quadratic->n_outputs,
		quadratic->step,
		quadratic->bits,
		.dense = { quadratic->quadratic.weights, quadratic->quadratic.bias }
	};
	struct layer folded = tables_layer_fold(tables, &linear);
	size_t width = quadratic->n_outputs;

	for (uint32_t i = 0; i < tables->tables.n_terms; i++) {
		const struct term *from = &tables->tables.terms[i];
		const double *squares = &quadratic->quadratic.squares[from->first_output * width];

		for (size_t cell = 0; cell < term_rows(from) * from->width; cell++)
			vector_add_scaled(
				&folded.tables.terms[i].values[cell / from->width * width],
				&squares[cell % from->width * width],
				from->values[cell] * from->values[cell], width);
	}
	return folded;
}

static int quadratic_check(const struct layer *layer)
{
	if (require_finite(layer->quadratic.squares, count_weights(layer)) ||
	    require_finite(layer->quadratic.weights, count_weights(layer)))
		return -1;
	return require_finite(layer->quadratic.bias, layer->n_outputs);
}

static void quadratic_write(const struct layer *layer, struct buffer *out)
{
	put_doubles(out, layer->quadratic.bias, layer->n_outputs);
	put_doubles(out, layer->quadratic.weights, count_weights(layer));
	put_doubles(out, layer->quadratic.squares, count_weights(layer));
}

static void quadratic_read(struct layer *layer, struct reader *in)
{
	layer->quadratic.bias = get_doubles(in, layer->n_outputs);
	layer->quadratic.weights = get_doubles(in, count_weights(layer));
	layer->quadratic.squares = get_doubles(in, count_weights(layer));
}

static void quadratic_free(struct layer *layer)
{
	free(layer->quadratic.squares);
	free(layer->quadratic.weights);
	free(layer->quadratic.bias);
}

const struct layer_type quadratic_layer_type = {
	.name = "quadratic",
	.check = quadratic_check,
	.apply = quadratic_apply,
	.write = quadratic_write,
	.read = quadratic_read,
	.free = quadratic_free,
};
