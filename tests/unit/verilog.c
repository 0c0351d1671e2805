// SPDX-License-Identifier: BSD-2-Clause
/* Random pipelines as Verilog, under the test bench that comes with them. */
#include "tests/support/test.h"

#include <spawn.h>
#include <sys/wait.h>

#include "export/verilog/verilog.h"
#include "tests/support/random_lattice.h"
#include "tests/support/random_network.h"
#include "tests/support/random_pipeline.h"

#define SIMULATE                                                  \
	"iverilog -g2012 -o tb xdpml_core_tb.sv xdpml_core.v && " \
	"{ vvp tb >log && grep -q '^PASS: [1-9]' log || ! cat log; }"
#define LINT "verilator --lint-only -Wall xdpml_core.v"

static char folder[] = "/tmp/xdpml-verilog-XXXXXX";

static bool succeeds(const char *command)
{
	const char *words[] = { "sh", "-c", "cd \"$0\" && eval \"$1\"", folder, command, NULL };
	int status = -1;
	pid_t child;

	return !posix_spawnp(&child, *words, NULL, NULL, (char **)words, environ) &&
	       waitpid(child, &status, 0) == child && !status;
}

static void check_export(const struct bundle *bundle, uint64_t seed)
{
	struct verilog_options options = { .levels = seed % 3 * 5, .reloadable = seed % 4 == 3 };
	scoped(export_job_free) struct export_job job = { bundle,
							  .report = json_object_new_object() };

	assert_int_equal(verilog_export(&job, &options), 0);
	assert_int_equal(export_files_save(&job.files, folder), 0);

	bool agrees = succeeds(SIMULATE), is_clean = seed % 2 == 0 || succeeds(LINT);

	if (!agrees || !is_clean)
		print_error("seed %d\n", (int)seed);
	assert_true(agrees);
	assert_true(is_clean);
}

/* XDPML_ROUNDS makes a longer run. */
static void check_all(struct bundle (*make)(struct random *random), uint64_t count)
{
	if (!succeeds("command -v iverilog >/dev/null && command -v verilator >/dev/null"))
		skip_because("it needs iverilog and verilator");
	count *= strtoul(getenv("XDPML_ROUNDS") ?: "1", NULL, 10);
	for (uint64_t seed = 0; seed < count; seed++) {
		struct random random = { seed };
		scoped(bundle_free) struct bundle bundle = make(&random);

		check_export(&bundle, seed);
	}
}

static struct bundle mixture(struct random *random)
{
	return random_pipeline(8, 1 + random_below(random, 5), random);
}

static struct bundle forest(struct random *random)
{
	struct model_shape shape = { 4, 24, 14, .thresholds = 6, .sets = true };

	shape.outputs = 1 + random_below(random, 4);
	shape.vector_leaves = random_below(random, 2);
	shape.columns = random_below(random, 6);
	return random_bundle(&shape, random);
}

static struct bundle lattices(struct random *random)
{
	struct lattice_shape shape = { random_below(random, 2), .per_output = 2 };

	shape.rank = 1 + random_below(random, 3);
	shape.side = 2 + random_below(random, 4);
	return random_lattice_bundle(shape, 1, 3, random);
}

static struct bundle large_tables(struct random *random)
{
	struct lattice_shape shape = { INTERPOLATE_SIMPLEX, .rank = 2, .side = 34,
				       .per_output = 1 };

	return random_lattice_bundle(shape, 1, 2, random);
}

static struct bundle network(struct random *random)
{
	struct network_shape shape = random_network_shape(random);

	shape.inputs = 3;
	memcpy(shape.widths, (uint32_t[]){ 4, 3, 0 }, 3 * sizeof(uint32_t));
	return random_network(&shape, random);
}

static struct bundle binary_network(struct random *random)
{
	return random_binary_network(&(struct network_shape){ 1, { 35, 3, 2 } }, random);
}

#define TEST_OF(make, count)                  \
	static void test_##make(void **state) \
	{                                     \
		check_all(make, count);       \
	}

TEST_OF(mixture, 8)
TEST_OF(forest, 4)
TEST_OF(lattices, 4)
TEST_OF(large_tables, 4)
TEST_OF(network, 2)
TEST_OF(binary_network, 2)

static void test_what_no_fpga_holds_is_refused(void **state)
{
	struct lattice_shape shape = { INTERPOLATE_HYPERCUBE, .rank = 17, .side = 2,
				       .per_output = 1 };
	scoped(bundle_free) struct bundle bundle =
		random_lattice_bundle(shape, 1, 3, &(struct random){});
	scoped(export_job_free) struct export_job job = { &bundle };

	assert_int_equal(verilog_export(&job, &(struct verilog_options){}), -1);
	assert_non_null(strstr(error_message(), "it needs 524,"));
	assert_non_null(strstr(error_message(), "operators, and the limit is 500,000"));
	assert_int_equal(job.files.count, 0);
}

static int make_folder(void **state)
{
	return !mkdtemp(folder);
}

static int remove_folder(void **state)
{
	return !succeeds("rm -r \"$0\"");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_mixture),
		cmocka_unit_test(test_forest),
		cmocka_unit_test(test_lattices),
		cmocka_unit_test(test_large_tables),
		cmocka_unit_test(test_network),
		cmocka_unit_test(test_binary_network),
		cmocka_unit_test(test_what_no_fpga_holds_is_refused),
	};

	return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
