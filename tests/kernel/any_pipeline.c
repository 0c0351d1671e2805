// SPDX-License-Identifier: BSD-2-Clause
/*
 * A pipeline of any kind and size is either refused by a stated limit, or passes the verifier and
 * agrees with the CPU. usage: any_pipeline [FIRST_SEED COUNT]
 */
#include "tests/support/kernel_test.h"

#include <inttypes.h>
#include <math.h>

#include "tests/support/differential.h"
#include "tests/support/random_lattice.h"
#include "tests/support/random_linear.h"
#include "tests/support/random_network.h"
#include "tests/support/random_pipeline.h"
#include "xdp/cost.h"
#include "xdp/program.h"
#include "xdp/settings.h"

/* A forest that reads rates, and wants more rows than the stack has room for beside them. */
#define DEEPEST_STACK_SEED 24
#define MAX_LEAVES_IN_ALL 100000
#define MAX_VERTICES_IN_ALL 500000

/* From 1 to `most`, with each order of magnitude as likely as the next. */
static uint32_t up_to(uint32_t most, struct random *random)
{
	return (uint32_t)pow(most + 1, random_fraction(random));
}

static uint32_t any_columns(struct random *random)
{
	return random_below(random, 3) ? 0 : up_to(300, random);
}

static uint32_t any_outputs(struct random *random)
{
	return random_below(random, 2) ? 1 : up_to(MAX_FILTER_CLASSES, random);
}

static struct bundle forest(struct random *random)
{
	struct model_shape shape = { up_to(5000, random) };

	shape.leaves = up_to(MIN(8000, MAX_LEAVES_IN_ALL / shape.trees), random);
	shape.depth = 1 + random_below(random, 40);
	shape.outputs = any_outputs(random);
	shape.vector_leaves = random_below(random, 2);
	shape.columns = any_columns(random);
	shape.thresholds = up_to(5000, random);
	shape.sets = random_below(random, 2);
	shape.history = random_below(random, 2);
	return random_bundle(&shape, random);
}

static struct bundle mixed_stages(struct random *random)
{
	uint32_t n_stages = up_to(100, random);

	return random_pipeline(n_stages, any_columns(random), random);
}

static struct bundle feature_tables(struct random *random)
{
	uint32_t outputs = any_outputs(random), bits = 1 + random_below(random, 40);

	return random_feature_tables(outputs, bits, any_columns(random), random);
}

static struct bundle linear(struct random *random)
{
	uint32_t outputs = any_outputs(random);

	return random_linear_bundle(any_columns(random), outputs, random);
}

static struct bundle lattices(struct random *random)
{
	struct lattice_shape shape = random_lattice_shape(random);
	uint32_t outputs = up_to(10, random);

	shape.per_output =
		up_to(MIN(500, MAX_VERTICES_IN_ALL / outputs / lattice_size(&shape)), random);
	return random_lattice_bundle(shape, outputs, any_columns(random), random);
}

static struct network_shape any_network_shape(struct random *random)
{
	struct network_shape shape = random_network_shape(random);

	for (uint32_t i = 0; shape.widths[i + 1]; i++)
		shape.widths[i] = up_to(500, random);
	return shape;
}

static struct bundle network(struct random *random)
{
	struct network_shape shape = any_network_shape(random);

	shape.accumulator_bits = MAX(shape.accumulator_bits, 16);
	return random_network(&shape, random);
}

static struct bundle binary_network(struct random *random)
{
	struct network_shape shape = any_network_shape(random);

	return random_binary_network(&shape, random);
}

static struct bundle (*const makers[])(struct random *random) = {
	forest, mixed_stages, forest, feature_tables, linear, lattices, network, binary_network,
};

static bool is_past_a_limit(void)
{
	return strstr(error_message(), "too big for the kernel");
}

static void load_in_filter(struct bundle *bundle, struct random *random)
{
	struct attach_options options = { .no_cache = random_below(random, 2) };
	scoped(program_free) struct program program = {};
	struct settings settings;

	free(bundle->classes[0].name);
	bundle->classes[0].name = xstrdup("benign");
	bundle->schema.tunnels = random_below(random, 2) ? ALL_TUNNELS : 0;
	assert_succeeds(settings_make(bundle, &options, &settings));
	if (program_prepare(&program, bundle, &settings, NULL))
		assert_succeeds(!is_past_a_limit());
	else
		assert_succeeds(program_load(&program) < 0);
}

static void one_seed(void **state)
{
	uint64_t seed = strtoull((char *)*state + strlen("seed "), NULL, 10);
	struct random random = { seed };
	struct xdp_cost cost;

	require_kernel();
	kernel_listen();

	scoped(bundle_free) struct bundle bundle = makers[seed % ARRAY_SIZE(makers)](&random);

	if (xdp_cost(&bundle, &cost)) {
		assert_succeeds(!is_past_a_limit() || seed == DEEPEST_STACK_SEED);
		print_message("# past a limit\n");
		return;
	}
	compare_with_engine(&bundle, cost.cached && random_below(&random, 2), &random);
	if (!schema_require_packets(&bundle.schema))
		load_in_filter(&bundle, &random);
}

int main(int argc, char **argv)
{
	uint64_t first = argc > 2 ? strtoull(argv[1], NULL, 10) : DEEPEST_STACK_SEED;
	size_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
	autofree struct CMUnitTest *tests = xcalloc(count, sizeof(*tests));
	autofree struct short_text *names = xcalloc(count, sizeof(*names));

	verbose = getenv("VERBOSE");
	for (size_t i = 0; i < count; i++) {
		snprintf(names[i].text, sizeof(names[i].text), "seed %" PRIu64, first + i);
		tests[i] =
			(struct CMUnitTest){ names[i].text, one_seed, .initial_state = &names[i] };
	}
	return _cmocka_run_group_tests("seeds", tests, count, NULL, NULL);
}
