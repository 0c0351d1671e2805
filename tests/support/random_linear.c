// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/random_linear.h"

#include <math.h>

#include "base/memory.h"
#include "lower/lower.h"
#include "tests/support/require.h"

struct bundle random_linear_bundle(uint32_t columns, uint32_t outputs, struct random *random)
{
	struct bundle bundle = { .model = model_new(MODEL_LINEAR, outputs, LINK_IDENTITY) };
	struct model *model = &bundle.model;

	model->n_weighted = columns ?: FEATURE_COUNT;
	model->weights = xcalloc(model->n_weighted, outputs * sizeof(double));
	for (uint32_t i = 0; i < model->n_weighted; i++) {
		autofree char *name = xasprintf("column%u", i);

		if (columns)
			schema_add(&bundle.schema, name, ENCODING_FIXED);
		else
			schema_add_feature(&bundle.schema, i);
	}
	for (uint32_t i = 0; i < MAX(outputs, 2); i++) {
		autofree char *name = xasprintf("%u", i);

		bundle_add_class(&bundle, name);
	}
	for (uint32_t i = 0; i < model->n_weighted * outputs; i++)
		if (random_below(random, 5))
			model->weights[i] = ldexp(random_fraction(random) - 0.5,
						  -(int)random_below(random, 40));
	for (uint32_t i = 0; i < outputs; i++)
		model->bias[i] = random_fraction(random) - 0.5;

	require(!bundle_lower(&bundle));
	return bundle;
}
