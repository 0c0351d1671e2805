// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/random_network.h"

#include <math.h>

#include "base/memory.h"
#include "lower/lower.h"
#include "tests/support/require.h"

#define INPUT_LEVELS 256

static double centred(struct random *random)
{
	return 2 * random_fraction(random) - 1;
}

/* Past the last packet feature, a feature has several terms. */
static struct layer random_tables(const struct schema *schema, uint32_t count,
				  struct random *random)
{
	struct layer layer = tables_layer_new(schema->n_inputs, 0);

	layer.step = 2.0 / INPUT_LEVELS;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t input = (i + FEATURE_IP_LEN) % schema->n_inputs;
		int64_t last = MIN(input_domain(&schema->inputs[input]).hi, INPUT_LEVELS - 1);
		struct range_stage range = {};

		for (int64_t cut = 1; cut <= last; cut++)
			*append(range.cuts, range.n_cuts) = cut;

		struct term *term = tables_layer_add(&layer, input, range, i, 1);

		for (size_t row = 0; row < term_rows(term); row++)
			term->values[row] = centred(random);
	}
	return layer;
}

static struct layer random_dense(uint32_t n_inputs, uint32_t n_outputs, struct random *random)
{
	struct layer layer = dense_layer_new(n_inputs, n_outputs);

	for (size_t i = 0; i < (size_t)n_inputs * n_outputs; i++)
		layer.dense.weights[i] = centred(random) * sqrt(3.0 / n_inputs);
	for (size_t i = 0; i < n_outputs; i++)
		layer.dense.bias[i] = centred(random) / 4;
	return layer;
}

struct network_shape random_network_shape(struct random *random)
{
	struct network_shape shape = { 1 + random_below(random, 24) };
	uint32_t depth = 1 + random_below(random, 3);

	for (uint32_t i = 0; i <= depth; i++)
		shape.widths[i] = 1 + random_below(random, i < depth ? 70 : 6);
	shape.function = random_below(random, 2) * random_below(random, FUNCTION_SQUARE + 1);
	shape.accumulator_bits = 10 + random_below(random, 28);
	shape.activation_bits = shape.accumulator_bits / 2 - 2;
	return shape;
}

static struct bundle with_features(const struct network_shape *shape, uint32_t *depth)
{
	struct bundle bundle = {};

	while (shape->widths[*depth + 1])
		++*depth;
	for (int feature = 0; feature <= FEATURE_PAYLOAD_7; feature++)
		schema_add_feature(&bundle.schema, feature);
	bundle.model = model_new(MODEL_LAYERS, shape->widths[*depth], LINK_IDENTITY);
	return bundle;
}

static struct bundle lowered(struct bundle bundle)
{
	for (uint32_t i = 0; i < MAX(bundle.model.n_outputs, 2); i++) {
		autofree char *name = i ? xasprintf("%u", i) : xstrdup("benign");

		bundle_add_class(&bundle, name);
	}
	require(!bundle_lower(&bundle));
	return bundle;
}

struct bundle random_network(const struct network_shape *shape, struct random *random)
{
	uint32_t width = shape->inputs, depth = 0;
	struct bundle bundle = with_features(shape, &depth);

	model_add_layer(&bundle.model, random_tables(&bundle.schema, width, random));

	for (uint32_t i = 0; i <= depth; width = shape->widths[i++]) {
		struct layer activation = activation_layer_new(
			shape->widths[i], shape->function, shape->function ? -4 : 0,
			shape->function ? 4 : 1 - ldexp(1, -(int)shape->activation_bits));

		activation.bits = shape->activation_bits;
		model_add_layer(&bundle.model, random_dense(width, shape->widths[i], random))
			->bits = shape->accumulator_bits;
		if (i < depth)
			model_add_layer(&bundle.model, activation);
	}
	return lowered(bundle);
}

/* Most units are near their threshold, and some are far beyond it. */
static struct layer random_xnor(uint32_t n_words, uint32_t n_units, bool signs,
				struct random *random)
{
	struct layer layer = xnor_layer_new(n_words, n_units, signs);

	for (size_t i = 0; i < (size_t)n_words * n_units; i++)
		layer.xnor.weights[i] = random_next(random);
	for (size_t i = 0; i < n_units; i++)
		layer.xnor.bias[i] =
			(int32_t)(centred(random) * (i % 7 == 6 ? 500 : 4)) - 16 * (int32_t)n_words;
	return layer;
}

struct bundle random_binary_network(const struct network_shape *shape, struct random *random)
{
	uint32_t depth = 0;
	struct bundle bundle = with_features(shape, &depth);
	struct layer *last = model_add_layer(&bundle.model,
					     random_tables(&bundle.schema, shape->inputs, random));

	last->step = 1;
	for (uint32_t i = 0; i < shape->inputs; i++) {
		const struct term *term = &last->tables.terms[i];
		uint32_t bits = i % 2 ? 1 + random_below(random, XNOR_WORD_BITS) : XNOR_WORD_BITS;

		for (size_t row = 0; row < term_rows(term); row++)
			term->values[row] = (double)(random_next(random) >> (64 - bits));
	}
	for (uint32_t i = 0; i <= depth; i++)
		last = model_add_layer(&bundle.model, random_xnor(last->n_outputs, shape->widths[i],
								  i < depth, random));
	return lowered(bundle);
}
