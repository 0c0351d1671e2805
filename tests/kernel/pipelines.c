// SPDX-License-Identifier: BSD-2-Clause
/* Every layout gives the CPU engine's classes and margins, with the cache and without. */
#include "tests/support/kernel_test.h"

#include "tests/support/differential.h"
#include "tests/support/random_lattice.h"
#include "tests/support/random_linear.h"
#include "tests/support/random_network.h"
#include "tests/support/random_pipeline.h"
#include "xdp/cost.h"

#define RANDOM_SHAPES 24

static const struct layout_case {
	const char *name;
	const char *layout;
	/* trees, leaves, depth, outputs */
	struct model_shape shape;
} cases[] = {
	{ "one leaf", "branches", { 1, 1, 0, 1, .thresholds = 1 } },
	{ "one tree", "branches", { 1, 200, 20, 1, .thresholds = 30, .sets = true } },
	{ "one tree, five classes", "branches", { 1, 60, 12, 5, true, .thresholds = 9 } },
	{ "one tree over a table",
	  "branches",
	  { 1, 80, 12, 1, .columns = 9, .thresholds = 9, .sets = true } },
	{ "one tree too big for branches", NULL, { 1, 8000, 30, 1, .thresholds = 200 } },
	{ "no trees", "walk", { 0, 1, 0, 3, .thresholds = 1 } },
	{ "stumps sharing words", "bit vectors", { 70, 2, 1, 1, .thresholds = 3 } },
	{ "boosting", "bit vectors", { 100, 50, 6, 1, .thresholds = 12, .sets = true } },
	{ "rates and flows", "bit vectors", { 60, 50, 6, 1, .thresholds = 8, .history = true } },
	{ "more rows than the stack holds beside rates",
	  "walk",
	  { 60, 50, 6, 1, .thresholds = 40, .history = true } },
	{ "one tree of rates and flows",
	  "branches",
	  { 1, 200, 20, 1, .thresholds = 30, .sets = true, .history = true } },
	{ "trees that span words", "bit vectors", { 8, 200, 16, 1, .thresholds = 12 } },
	{ "boosting, seven classes", "bit vectors", { 70, 20, 5, 7, .thresholds = 8 } },
	{ "forest, three classes", "bit vectors", { 16, 90, 12, 3, true, .thresholds = 8 } },
	{ "regression",
	  "bit vectors",
	  { 30, 30, 6, 1, .columns = 6, .thresholds = 400, .regression = true } },
	{ "looping", "bit vectors", { 401, 80, 8, 1, .thresholds = 10 } },
	{ "looping, two trees to a word", "bit vectors", { 333, 30, 6, 1, .thresholds = 10 } },
	{ "grafted", "bit vectors", { 150, 6, 3, 1, .thresholds = 2, .sets = true } },
	{ "grafted, three classes", "bit vectors", { 90, 4, 3, 3, true, .thresholds = 2 } },
	{ "looping, three classes", "bit vectors", { 401, 30, 6, 3, .thresholds = 10 } },
	{ "deep trees", "walk", { 12, 3000, 18, 1, .thresholds = 100, .sets = true } },
	{ "deep forest, four classes", "walk", { 5, 3000, 18, 4, true, .thresholds = 100 } },
	{ "200 columns", "walk", { 100, 60, 6, 1, .columns = 200, .thresholds = 40 } },
};

static void check_shape(const struct model_shape *shape, const char *layout, struct random *random)
{
	scoped(bundle_free) struct bundle bundle = random_bundle(shape, random);
	struct xdp_cost cost;

	assert_succeeds(xdp_cost(&bundle, &cost));
	if (layout)
		assert_string_equal(cost.layout, layout);
	compare_with_engine(&bundle, false, random);
	if (cost.cached)
		compare_with_engine(&bundle, true, random);
}

static void one_case(void **state)
{
	const struct layout_case *test = *state;

	require_kernel();
	check_shape(&test->shape, test->layout, &(struct random){ 1 });
}

static void random_shapes(void **state)
{
	struct random random = { 2 };

	require_kernel();
	for (int i = 0; i < RANDOM_SHAPES; i++) {
		struct model_shape shape = { .depth = 12, .sets = true };

		shape.trees = 1 + random_below(&random, 40);
		shape.leaves = 1 + random_below(&random, 140);
		shape.outputs = 1 + random_below(&random, 2) * random_below(&random, 6);
		shape.vector_leaves = random_below(&random, 2);
		shape.columns = random_below(&random, 2) * random_below(&random, 30);
		shape.thresholds = 1 + random_below(&random, 1 << random_below(&random, 10));
		check_shape(&shape, NULL, &random);
	}
}

static void linear_models(void **state)
{
	struct random random = { 4 };

	require_kernel();
	for (uint32_t i = 0; i < RANDOM_SHAPES; i++) {
		scoped(bundle_free) struct bundle bundle =
			random_linear_bundle(i ? i % 4 * 7 : 300, i ? 1 + i % 3 : 20, &random);
		struct stage *stage = bundle.pipeline.stages;

		compare_with_engine(&bundle, false, &random);

		/* Lighter weights keep the bounds true at any shift. */
		uint32_t less = random_below(&random, stage->dense.shift + 1);

		for (uint32_t j = 0; j < stage->n_inputs * stage->n_outputs; j++)
			stage->dense.weights[j] /= INT64_C(1) << less;
		stage->dense.shift -= less;
		compare_with_engine(&bundle, false, &random);
	}
}

static void mixed_stages(void **state)
{
	struct random random = { 5 };

	require_kernel();
	for (uint32_t i = 0; i < 2 * RANDOM_SHAPES; i++) {
		scoped(bundle_free) struct bundle bundle = random_pipeline(12, i % 3 * 3, &random);

		compare_with_engine(&bundle, i % 2, &random);
	}
}

/* From one output to a word to sixteen, and from one pass over the features to several. */
static void feature_tables(void **state)
{
	struct random random = { 6 };

	require_kernel();
	for (uint32_t i = 0; i < 12; i++) {
		scoped(bundle_free) struct bundle bundle =
			random_feature_tables(1 + i * 7 % 23, 1 + i * 3, i % 3 ? 0 : 8, &random);

		compare_with_engine(&bundle, false, &random);
	}
}

static void lattices(void **state)
{
	/* interpolation, rank, side, lattices for each output */
	static const struct lattice_shape shapes[] = {
		{ INTERPOLATE_SIMPLEX, 1, 64, 2 },   { INTERPOLATE_SIMPLEX, 6, 2, 40 },
		{ INTERPOLATE_SIMPLEX, 7, 2, 2 },    { INTERPOLATE_SIMPLEX, 8, 3, 1 },
		{ INTERPOLATE_SIMPLEX, 16, 2, 1 },   { INTERPOLATE_SIMPLEX, 3, 5, 60 },
		{ INTERPOLATE_HYPERCUBE, 1, 3, 2 },  { INTERPOLATE_HYPERCUBE, 2, 2, 3 },
		{ INTERPOLATE_HYPERCUBE, 8, 2, 7 },  { INTERPOLATE_HYPERCUBE, 3, 20, 2 },
		{ INTERPOLATE_HYPERCUBE, 6, 3, 24 },
	};
	struct random random = { 5 };

	require_kernel();
	for (uint32_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		scoped(bundle_free) struct bundle bundle =
			random_lattice_bundle(shapes[i], 1 + i % 2 * 2, i % 3 * 9, &random);

		compare_with_engine(&bundle, false, &random);
	}
}

/* The first few are too long to leave straight. */
static void networks(void **state)
{
	struct random random = { 7 };

	require_kernel();
	for (uint32_t i = 0; i < 16; i++) {
		struct network_shape shape = random_network_shape(&random);

		if (i < 3)
			shape = (struct network_shape){ 24, { 70, 67, 2 }, i, 16 + i * 9, 7 };

		scoped(bundle_free) struct bundle bundle = random_network(&shape, &random);

		compare_with_engine(&bundle, false, &random);
	}
}

static void binary_networks(void **state)
{
	struct random random = { 8 };

	require_kernel();
	for (uint32_t i = 0; i < 8; i++) {
		struct network_shape shape = random_network_shape(&random);
		scoped(bundle_free) struct bundle bundle = random_binary_network(&shape, &random);

		compare_with_engine(&bundle, false, &random);
	}
}

static void too_big_is_refused_with_its_size(void **state)
{
	struct model_shape shape = { 4000, 40, 30, 1, .columns = 100, .thresholds = 100 };
	scoped(bundle_free) struct bundle bundle = random_bundle(&shape, &(struct random){ 3 });
	struct xdp_cost cost;

	assert_int_equal(xdp_cost(&bundle, &cost), -1);
	assert_non_null(strstr(error_message(), "instructions for each packet, and the limit is"));
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_SIZE(cases) + 8] = {
		cmocka_unit_test(linear_models),
		cmocka_unit_test(lattices),
		cmocka_unit_test(networks),
		cmocka_unit_test(binary_networks),
		cmocka_unit_test(random_shapes),
		cmocka_unit_test(mixed_stages),
		cmocka_unit_test(feature_tables),
		cmocka_unit_test(too_big_is_refused_with_its_size),
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tests[i + 8] = (struct CMUnitTest){ cases[i].name, one_case,
						    .initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
