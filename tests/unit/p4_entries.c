// SPDX-License-Identifier: BSD-2-Clause
/* Exported programs and entries, run by an independent machine, against the oracle. */
#include "tests/support/test.h"

#include <math.h>

#include "export/p4/p4.h"
#include "export/p4/schedule.h"
#include "tests/support/match_action.h"
#include "tests/support/oracle.h"
#include "tests/support/random_lattice.h"
#include "tests/support/random_linear.h"
#include "tests/support/random_network.h"
#include "tests/support/random_pipeline.h"

#define MAX_DEVICES 3
#define ROWS 64

struct path {
	struct machine *machines[MAX_DEVICES];
	uint32_t count;
};

static void path_free(struct path *path)
{
	while (path->count)
		machine_free(path->machines[--path->count]);
}

static struct export_job job_for(const struct bundle *bundle)
{
	return (struct export_job){ bundle, !schema_require_packets(&bundle->schema),
				    .report = json_object_new_object() };
}

static const char *file_of(const struct export_job *job, const char *stem, const char *suffix,
			   uint32_t device)
{
	autofree char *alone = xasprintf("%s.%s", stem, suffix);
	autofree char *numbered = xasprintf("%s-%u.%s", stem, device + 1, suffix);

	return export_file_text(&job->files, device ? numbered : alone) ?:
		       export_file_text(&job->files, numbered);
}

/* Gives a path its programs if it has none yet, and more entries. */
static void load(struct path *path, struct export_job *job, const struct p4_options *options)
{
	assert_string_equal(p4_export(job, options) ? error_message() : "", "");
	for (uint32_t i = 0; file_of(job, "xdpml", "p4", i); i++) {
		if (i == path->count)
			path->machines[path->count++] = machine_new(file_of(job, "xdpml", "p4", i));
		machine_load(path->machines[i], file_of(job, "commands", "txt", i));
	}
}

static void compare(const struct path *path, const struct bundle *bundle, bool with_margins,
		    struct random *random)
{
	const struct pipeline *pipeline = &bundle->pipeline;
	scoped(batch_free) struct batch batch = batch_new(pipeline);
	bool reads_packets = !schema_require_packets(&bundle->schema);
	struct machine *last = path->machines[path->count - 1];

	random_batch(bundle, &batch, random);
	batch.n_rows = MIN(batch.n_rows, ROWS);
	oracle_run(pipeline, &batch);
	assert_true(batch.n_rows > 0);
	for (size_t row = 0; row < batch.n_rows; row++) {
		for (uint32_t i = 0; i < pipeline->n_inputs; i++)
			machine_set_input(path->machines[0], i,
					  reads_packets ? bundle->schema.inputs[i].name : NULL,
					  (uint64_t)batch.keys[(size_t)i * BATCH_ROWS + row] -
						  pipeline->registers[i].lo);
		for (uint32_t i = 0; i < path->count; i++) {
			if (i)
				machine_receive(path->machines[i], path->machines[i - 1]);
			machine_run(path->machines[i]);
		}
		assert_int_equal(machine_class(last), batch.classes[row]);
		if (bundle->phases.count)
			assert_int_equal(machine_sure(last),
					 bundle_lead(bundle, &batch, row) >=
						 bundle_verdict_rules(bundle).final_lead);
		for (size_t i = 0; with_margins && i < pipeline_decision(pipeline)->n_inputs; i++)
			assert_int_equal(machine_margin(last, i),
					 batch.margins[i * BATCH_ROWS + row]);
	}
}

static void check(struct bundle made, struct p4_options options, struct random *random)
{
	scoped(bundle_free) struct bundle bundle = made;
	scoped(export_job_free) struct export_job job = job_for(&bundle);
	scoped(path_free) struct path path = {};

	load(&path, &job, &options);
	compare(&path, &bundle, true, random);
}

/* With and without range matches. */
static const char *arch_for(int round)
{
	return round % 2 ? "pna" : "v1model";
}

static struct bundle random_forest(int round, uint32_t trees, uint32_t leaves,
				   struct random *random)
{
	return random_bundle(&(struct model_shape){ .trees = trees,
						    .leaves = leaves,
						    .depth = 14,
						    .outputs = 1 + round / 2 % 4,
						    .vector_leaves = round / 8 % 2,
						    .columns = round % 3 ? 0 : 5,
						    .thresholds = 40,
						    .sets = round % 5 < 3 },
			     random);
}

static void test_trees_in_every_style(void **state)
{
	static const char *const styles[] = { "codes", "depth", "merged" };
	struct random random = { 1 };

	for (int round = 0; round < 32; round++)
		for (size_t i = 0; i < ARRAY_SIZE(styles); i++)
			check(random_forest(round, 1 + round % 5, 1 + round % 9, &random),
			      (struct p4_options){ arch_for(round), styles[i] }, &random);
}

/* With actions and no header for margins, a merged forest gives the class alone. */
static void test_merged_classes(void **state)
{
	static const struct action actions[8];
	struct random random = { 9 };

	for (int round = 1; round < 32; round++) {
		scoped(bundle_free) struct bundle bundle =
			random_forest(round, 1 + round % 5, 1 + round % 9, &random);
		scoped(export_job_free) struct export_job job = job_for(&bundle);
		scoped(path_free) struct path path = {};

		job.actions = actions;
		load(&path, &job, &(struct p4_options){ arch_for(round), "merged" });
		compare(&path, &bundle, false, &random);
	}
}

static void test_a_merged_forest_gives_its_margins_in_three_stages(void **state)
{
	struct program_options options = { TREES_MERGED, .with_margins = true };
	struct random random = { 10 };

	for (int round = 0; round < 16; round++) {
		scoped(bundle_free) struct bundle bundle = random_forest(round, 6, 4, &random);
		scoped(switch_program_free) struct switch_program program = {};

		assert_int_equal(switch_program_build(&program, &bundle.pipeline, NULL, &options),
				 0);
		assert_in_range(switch_program_cost(&program, ALL_STAGES).stages, 1, 3);
	}
}

/* A lead is final from that of the first row which compare() will draw, or from one more. */
static struct bundle with_phases(struct bundle bundle, int above, struct random random)
{
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);

	random_batch(&bundle, &batch, &random);
	oracle_run(&bundle.pipeline, &batch);
	bundle.phases = (struct phases){ { 4, 8 }, 2, 0.75 };
	bundle.scoring = (struct scoring){
		LINK_SIGMOID,
		.scale = log(3) / ((double)bundle_lead(&bundle, &batch, 0) + above - 0.5)
	};
	return bundle;
}

static void test_how_sure_a_phase_is(void **state)
{
	static const struct p4_options ways[] = { { .trees = "codes" },
						  { .trees = "merged" },
						  { .headroom = 1 },
						  { .trees = "codes", .devices = 2 } };
	struct random random = { 11 };

	for (int round = 0; round < 40; round++) {
		struct model_shape shape = { 7, 3, 4, 1 + round / 8, .thresholds = 9 };
		struct bundle bundle = random_bundle(&shape, &random);

		check(with_phases(bundle, round / 4 % 2, random), ways[round % 4], &random);
	}
}

static void test_forests_with_too_many_tests_for_a_key(void **state)
{
	struct random random = { 2 };

	check(random_forest(0, 2, 900, &random), (struct p4_options){}, &random);
	for (int round = 1; round < 3; round++)
		check(random_forest(round, 24, 48, &random), (struct p4_options){ arch_for(round) },
		      &random);
}

static void test_every_kind_of_stage(void **state)
{
	struct random random = { 3 };

	for (int round = 0; round < 60; round++)
		check(random_pipeline(1 + round % 7, round % 3 ? 0 : 4, &random),
		      (struct p4_options){ arch_for(round) }, &random);
}

static void test_products_of_wide_inputs(void **state)
{
	struct random random = { 4 };

	for (int round = 0; round < 8; round++)
		check(random_linear_bundle(round / 4 * 3, 1 + round % 3, &random),
		      (struct p4_options){ arch_for(round) }, &random);
}

static void check_multiplied(struct bundle bundle, struct random *random)
{
	struct switch_cost cost;

	assert_int_equal(pipeline_switch_cost(&bundle.pipeline, &cost), 0);
	assert_true(cost.multiplies);
	check(bundle, (struct p4_options){}, random);
}

static void test_large_matrices_are_multiplied_out(void **state)
{
	struct network_shape rectified = { 2, { 48, 48, 2 }, FUNCTION_IDENTITY, 32, 12 };
	struct random random = { 12 };

	check_multiplied(random_linear_bundle(40, 18, &random), &random);
	check_multiplied(random_network(&rectified, &random), &random);
}

static void test_a_forest_past_any_metadata_shares_wider_keys(void **state)
{
	struct model_shape shape = { 200, 48, 14, 1, .columns = 5, .thresholds = 200 };
	struct random random = { 13 };
	struct bundle bundle = random_bundle(&shape, &random);
	struct switch_cost cost;

	assert_int_equal(pipeline_switch_cost(&bundle.pipeline, &cost), 0);
	assert_true(cost.metadata_bits > MAX_METADATA_BITS);
	assert_in_range(cost.key_bits, 200, 440);
	check(bundle, (struct p4_options){}, &random);
}

static void test_lattices(void **state)
{
	struct random random = { 7 };

	for (uint32_t round = 0; round < 16; round++) {
		struct lattice_shape shape = { round % 2, 1 + round / 2, round < 8 ? 3 : 2, 2 };

		check(random_lattice_bundle(shape, 1 + round % 3, 0, &random),
		      (struct p4_options){}, &random);
	}
}

static void test_networks(void **state)
{
	struct random random = { 8 };

	for (int round = 0; round < 4; round++) {
		struct network_shape narrow = {
			3, { 4, 3, 1 + round }, round % 2 ? FUNCTION_IDENTITY : FUNCTION_TANH, 24, 6
		};
		struct network_shape binary = { 3, { round ? 7 : 35, 5, 1 + round } };
		struct p4_options options = { arch_for(round) };

		check(random_network(&narrow, &random), options, &random);
		check(random_binary_network(&binary, &random), options, &random);
	}
}

static void test_a_path_of_devices(void **state)
{
	struct random random = { 5 };

	for (int round = 0; round < 12; round++)
		check(random_pipeline(5, round % 3 ? 0 : 4, &random),
		      (struct p4_options){ arch_for(round), .devices = 2 + round / 2 % 2,
					   .headroom = round / 4 % 2 && !(round % 2) },
		      &random);
}

static void remove_export(const struct export_job *job, const char *folder)
{
	for (size_t i = 0; i < job->files.count; i++) {
		autofree char *path = xasprintf("%s/%s", folder, job->files.items[i]->name);

		unlink(path);
	}
	assert_int_equal(rmdir(folder), 0);
}

static void test_a_retrained_forest_is_entries_alone(void **state)
{
	struct random random = { 6 };

	for (int round = 0; round < 8; round++) {
		struct model_shape shape = { 6, 12, 4, 1 + round / 2 % 2 * 2, .thresholds = 6 };
		scoped(bundle_free) struct bundle old = random_bundle(&shape, &random);
		scoped(export_job_free) struct export_job first = job_for(&old);
		scoped(path_free) struct path path = {};
		char folder[] = P_tmpdir "/xdpml-p4-XXXXXX";

		load(&path, &first,
		     &(struct p4_options){ arch_for(round), .devices = 1 + round / 4,
					   .headroom = 1 + round % 2 * 3 });
		compare(&path, &old, true, &random);
		assert_int_equal(export_files_save(&first.files, mkdtemp(folder)), 0);

		shape.trees = round % 3 ? 9 : 3;

		scoped(bundle_free) struct bundle new = random_bundle(&shape, &random);
		scoped(export_job_free) struct export_job second = job_for(&new);

		load(&path, &second, &(struct p4_options){ .update = folder });
		remove_export(&first, folder);
		compare(&path, &new, true, &random);
		machine_load(path.machines[0], "table_set_default version set_version 0");
		compare(&path, &old, true, &random);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_trees_in_every_style),
		cmocka_unit_test(test_merged_classes),
		cmocka_unit_test(test_a_merged_forest_gives_its_margins_in_three_stages),
		cmocka_unit_test(test_how_sure_a_phase_is),
		cmocka_unit_test(test_forests_with_too_many_tests_for_a_key),
		cmocka_unit_test(test_every_kind_of_stage),
		cmocka_unit_test(test_products_of_wide_inputs),
		cmocka_unit_test(test_large_matrices_are_multiplied_out),
		cmocka_unit_test(test_a_forest_past_any_metadata_shares_wider_keys),
		cmocka_unit_test(test_lattices),
		cmocka_unit_test(test_networks),
		cmocka_unit_test(test_a_path_of_devices),
		cmocka_unit_test(test_a_retrained_forest_is_entries_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
