// SPDX-License-Identifier: BSD-2-Clause
/* The largest model of each kind loads with half of the verifier's budget left. */
#include "tests/support/kernel_test.h"

#include "tests/support/random_lattice.h"
#include "tests/support/random_network.h"
#include "tests/support/random_pipeline.h"
#include "xdp/emit/emitter.h"
#include "xdp/program.h"
#include "xdp/settings.h"

#define VERIFIER_LIMIT 1000000

static struct bundle one_tree(struct random *random)
{
	return random_bundle(&(struct model_shape){ 1, 680, 30, 1, .thresholds = 200 }, random);
}

/* Both have shortcuts. The first is the longest code, and the second the most trees. */
static struct bundle boosting(struct random *random)
{
	return random_bundle(&(struct model_shape){ 105, 64, 6, 1, .thresholds = 16 }, random);
}

static struct bundle looping_boosting(struct random *random)
{
	return random_bundle(&(struct model_shape){ 800, 64, 6, 1, .thresholds = 16 }, random);
}

static struct bundle wide_forest(struct random *random)
{
	return random_bundle(&(struct model_shape){ 4700, 16, 6, 12, true, .thresholds = 4 },
			     random);
}

static struct bundle deep_forest(struct random *random)
{
	return random_bundle(&(struct model_shape){ 2400, 60, 60, 1, .thresholds = 20000 }, random);
}

static struct bundle feature_tables(struct random *random)
{
	return random_feature_tables(MAX_FILTER_CLASSES, 40, 0, random);
}

static struct bundle mixed_stages(struct random *random)
{
	return random_pipeline(40, 0, random);
}

static struct bundle hypercube(struct random *random)
{
	return random_lattice_bundle((struct lattice_shape){ INTERPOLATE_HYPERCUBE, 11, 2, 1 }, 1,
				     0, random);
}

static struct bundle simplexes(struct random *random)
{
	return random_lattice_bundle((struct lattice_shape){ INTERPOLATE_SIMPLEX, 6, 3, 200 }, 10,
				     0, random);
}

static struct bundle small_network(struct random *random)
{
	return random_network(&(struct network_shape){ 24, { 32, 32, 24, 2 }, 0, 21, 9 }, random);
}

static struct bundle wide_network(struct random *random)
{
	return random_network(&(struct network_shape){ 24, { 420, 400, 2 }, 0, 32, 9 }, random);
}

static struct bundle deep_forest_with_state(struct random *random)
{
	return random_bundle(
		&(struct model_shape){ 2400, 60, 60, 1, .thresholds = 20000, .history = true },
		random);
}

static struct bundle binary_network(struct random *random)
{
	return random_binary_network(&(struct network_shape){ 8, { 256, 128, 2 } }, random);
}

static const struct largest {
	const char *name;
	struct bundle (*make)(struct random *random);
	/* Whether it is the length of the code that limits it, or the instructions that run. */
	bool straight;
	/* Of its forest, if it has one. */
	const char *layout;
} models[] = {
	{ "one tree", one_tree, true, "branches" },
	{ "boosting", boosting, true, "bit vectors" },
	{ "looping boosting", looping_boosting, true, "bit vectors" },
	{ "wide forest", wide_forest, false, "bit vectors" },
	{ "small network", small_network, true },
	{ "wide network", wide_network, false },
	{ "binary network", binary_network, true },
	{ "deep forest", deep_forest, false, "walk" },
	{ "deep forest with state", deep_forest_with_state, false, "walk" },
	{ "feature tables", feature_tables, true },
	{ "mixed stages", mixed_stages, true },
	{ "hypercube", hypercube, true },
	{ "simplexes", simplexes, false },
};

static void loads_with_room_to_spare(void **state)
{
	const struct largest *model = *state;

	require_kernel();
	kernel_listen();

	scoped(bundle_free) struct bundle bundle = model->make(&(struct random){ 1 });
	scoped(program_free) struct program program = {};
	struct bpf_prog_info info = {};
	struct attach_options options = {};
	struct settings settings;
	struct xdp_cost cost;

	assert_succeeds(xdp_cost(&bundle, &cost));
	if (model->layout)
		assert_string_equal(cost.layout, model->layout);
	if (model->straight)
		assert_in_range(cost.instructions, MAX_STRAIGHT_INSNS / 2, 2 * MAX_STRAIGHT_INSNS);
	else
		assert_in_range(cost.worst_instructions, MAX_EXECUTED * 9 / 10, MAX_EXECUTED);

	/* The parser costs the most with every tunnel. */
	bundle.schema.tunnels = ALL_TUNNELS;
	if (schema_state(&bundle.schema)) {
		bundle.phases = (struct phases){ { 2, 3, 4, 5, 6, 7, 8, 9 }, MAX_PHASES, 0.99 };
		options.second = &bundle;
	}
	assert_succeeds(settings_make(&bundle, &options, &settings));
	assert_succeeds(program_prepare(&program, &bundle, &settings, NULL));
	assert_succeeds(kernel_info(program_load(&program), &info, sizeof(info)));
	print_message("# verified: %s: %u\n", model->name, info.verified_insns);
	assert_in_range(info.verified_insns, 1, VERIFIER_LIMIT / 2);
}

int main(int argc, char **argv)
{
	struct CMUnitTest tests[ARRAY_SIZE(models)];

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	verbose = getenv("VERBOSE");
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		tests[i] = (struct CMUnitTest){ models[i].name, loads_with_room_to_spare,
						.initial_state = (void *)&models[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
