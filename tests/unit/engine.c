// SPDX-License-Identifier: BSD-2-Clause
/* The fast engine gives the oracle's classes and margins, bit for bit. */
#include "tests/support/test.h"

#include <fenv.h>
#include <math.h>

#include "cpu/engine.h"
#include "cpu/keys.h"
#include "cpu/search.h"
#include "tests/support/oracle.h"
#include "tests/support/random_lattice.h"
#include "tests/support/random_linear.h"
#include "tests/support/random_network.h"
#include "tests/support/random_pipeline.h"

static const char *const switches[] = { "XDPML_NO_AVX2", "XDPML_NO_AVX512", "XDPML_ANY" };

static void expect_same_answers(const struct bundle *bundle, const struct pipeline *original,
				struct random *random)
{
	static const size_t sizes[] = { BATCH_ROWS, 0, 1, 3, 4, 33, BATCH_ROWS - 1 };
	const struct pipeline *pipeline = &bundle->pipeline;
	scoped(engine_freep) struct engine *engine = engine_new(pipeline);
	scoped(batch_free) struct batch got = batch_new(pipeline), wanted = batch_new(pipeline);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		random_batch(bundle, &got, random);
		memcpy(wanted.keys, got.keys, pipeline->n_inputs * sizeof(int64_t[BATCH_ROWS]));
		got.n_rows = wanted.n_rows = sizes[i];
		engine_run(engine, &got);
		oracle_run(original, &wanted);
		assert_memory_equal(got.classes, wanted.classes, sizeof(got.classes));
		assert_memory_equal(got.margins, wanted.margins,
				    pipeline_decision(pipeline)->n_inputs *
					    sizeof(int64_t[BATCH_ROWS]));
	}
}

static void expect_oracle(const struct bundle *bundle, struct random *random)
{
	expect_same_answers(bundle, &bundle->pipeline, random);
}

static void forests(void **state)
{
	static const uint32_t leaves[] = { 1, 2, 9, 64, 256, 400, 3000 };

	for (uint64_t seed = 0; seed < 140; seed++) {
		struct random random = { seed };
		struct model_shape shape = { .leaves = leaves[seed % ARRAY_SIZE(leaves)] };

		shape.trees = random_below(&random, shape.leaves > 1000 ? 3 : 12);
		shape.depth = 12 + random_below(&random, 30);
		shape.outputs = 1 + random_below(&random, 4);
		shape.vector_leaves = random_below(&random, 2);
		shape.columns = random_below(&random, 10);
		shape.thresholds = 1U << random_below(&random, 12);
		shape.sets = random_below(&random, 2);

		scoped(bundle_free) struct bundle bundle = random_bundle(&shape, &random);

		expect_oracle(&bundle, &random);
	}
}

static void forests_without_avx2(void **state)
{
	setenv("XDPML_NO_AVX2", "1", true);
	forests(state);
	unsetenv("XDPML_NO_AVX2");
}

static void networks_on_each_kind_of_cpu(void **state)
{
	for (uint64_t seed = 0; seed < 30; seed++) {
		struct random random = { seed };
		struct network_shape shape = random_network_shape(&random);
		scoped(bundle_free) struct bundle bundle = random_network(&shape, &random);
		scoped(bundle_free) struct bundle binary = random_binary_network(&shape, &random);

		setenv(switches[seed % 3], "1", true);
		expect_oracle(&bundle, &random);
		expect_oracle(&binary, &random);
		unsetenv(switches[seed % 3]);
	}
}

/* Of either sign, with at most so many bits. */
static int64_t random_signed(struct random *random, uint32_t bits)
{
	return (int64_t)random_next(random) >> (63 - bits);
}

/* A dense stage whose sums can nearly overflow, a clamp, and a decision. */
static struct pipeline wide_pipeline(uint32_t bits, uint32_t shift, struct random *random)
{
	uint32_t n_inputs = random_below(random, 8), width = 1 + random_below(random, 9);
	struct stage dense = { STAGE_DENSE, .n_outputs = width, .dense.shift = shift };
	struct stage alu = { STAGE_ALU }, decide = { STAGE_DECIDE, .n_outputs = 1 };
	struct pipeline pipeline = {};
	/* Past 53, a double would round them. */
	uint32_t weight_bits = random_below(random, 3) ? 55 : 20;

	dense.dense.weights = xcalloc(n_inputs, width * sizeof(int64_t));
	dense.dense.bias = xcalloc(width, sizeof(int64_t));
	decide.decide.offsets = xcalloc(width, sizeof(int64_t));
	decide.decide.classes = xcalloc(width + 1, sizeof(uint32_t));
	for (uint32_t i = 0; i < n_inputs; i++) {
		pipeline_add_input(&pipeline, (struct span){ -(1L << bits), 1L << bits });
		*append(dense.inputs, dense.n_inputs) = i;
	}
	for (uint32_t i = 0; i < n_inputs * width; i++)
		dense.dense.weights[i] = random_signed(random, MIN(57 + shift - bits, weight_bits));
	for (uint32_t j = 0; j < width; j++) {
		dense.dense.bias[j] = random_signed(random, 48);
		*append(alu.inputs, alu.n_inputs) = n_inputs + j;
		*append(alu.alu.elements, alu.n_outputs) =
			(struct alu_element){ random_signed(random, 9), j / 2, 0,
					      j % 2 ? (struct span){ 0, 1L << 48 } : NO_CLAMP };
		*append(decide.inputs, decide.n_inputs) = n_inputs + width + j;
	}
	assert_true(pipeline_add(&pipeline, &dense) >= 0);
	assert_true(pipeline_add(&pipeline, &alu) >= 0);
	assert_true(pipeline_add(&pipeline, &decide) >= 0);
	return pipeline;
}

/* Values grow along the batch, from what doubles can sum to what they cannot. */
static void wide_products_on_each_kind_of_cpu(void **state)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct random random = { seed };
		uint32_t bits = 16 + random_below(&random, 41);
		uint32_t shift = seed % 4 ? random_below(&random, bits + 1) : 0;
		scoped(pipeline_free) struct pipeline pipeline =
			wide_pipeline(bits, shift, &random);
		scoped(batch_free) struct batch batch = batch_new(&pipeline);
		size_t n_margins = (size_t)pipeline_decision(&pipeline)->n_inputs * BATCH_ROWS;

		setenv(switches[seed % 3], "1", true);

		scoped(engine_freep) struct engine *engine = engine_new(&pipeline);

		unsetenv(switches[seed % 3]);
		batch.n_rows = BATCH_ROWS;
		for (size_t i = 0; i < (size_t)pipeline.n_inputs * BATCH_ROWS; i++)
			batch.keys[i] =
				random_signed(&random, bits - 11 + i % BATCH_ROWS / 32 * 3 / 2);
		engine_run(engine, &batch);

		autofree int64_t *got = xmemdup(batch.margins, n_margins, sizeof(*got));

		oracle_run(&pipeline, &batch);
		assert_memory_equal(got, batch.margins, n_margins * sizeof(*got));
		assert_int_equal(fegetround(), FE_TONEAREST);
	}
}

static void expect_keys(const struct input *input, struct strided values, size_t n_rows)
{
	int64_t got[BATCH_ROWS], wanted[BATCH_ROWS];
	size_t n_good = 0;

	while (n_good < n_rows && !input_key(input, strided_at(values, n_good), &wanted[n_good]))
		n_good++;
	assert_int_equal(keys_choose_filler()(input, &values, n_rows, got), n_good);
	assert_memory_equal(got, wanted, n_good * sizeof(*got));
}

static void a_column_gets_the_keys_of_its_values(void **state)
{
	static const double odd[] = { NAN,     INFINITY, -INFINITY, -0.0, -1,	  0.5,
				      2.5,     -3.5,	 255,	    256,  1e-320, 0x1p51,
				      -0x1p51, 0x1p52,	 0x1p53,    1e300 };

	for (size_t i = 0; i < ARRAY_SIZE(odd) * ENCODING_COUNT * 3; i++) {
		struct input input = { .encoding = i % ENCODING_COUNT, FEATURE_IP_TTL };
		double doubles[40];
		float floats[ARRAY_SIZE(doubles)];

		input.exponent = (int)(i / ENCODING_COUNT % 3) - 1;
		for (size_t row = 0; row < ARRAY_SIZE(doubles); row++) {
			doubles[row] = row == 20 ? odd[i / ENCODING_COUNT / 3] : (double)row;
			floats[row] = (float)doubles[row];
		}
		expect_keys(&input, (struct strided){ doubles, 1, false }, ARRAY_SIZE(doubles));
		expect_keys(&input, (struct strided){ floats, 2, true }, ARRAY_SIZE(floats) / 2);
	}
}

static void expect_within_bound(const struct bundle *bundle, struct random *random)
{
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	double margins[MAX_CLASSES];

	random_batch(bundle, &batch, random);
	oracle_run(&bundle->pipeline, &batch);
	for (size_t row = 0; row < BATCH_ROWS; row++) {
		model_predict(&bundle->model, batch.keys + row, BATCH_ROWS, margins);

		/* A double holds fewer bits than a sum does, so the model is a little off too. */
		double slack = ldexp(bundle->scoring.scale, 10);
		double got = (double)batch.margins[row] * bundle->scoring.scale;

		assert_true(fabs(got - margins[0]) <= bundle->scoring.error + slack);
	}
}

static void linear_models(void **state)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		struct random random = { seed };
		scoped(bundle_free) struct bundle made =
			random_linear_bundle(seed % 4 * 7, 1 + seed % 3, &random);
		scoped(buffer_free) struct buffer file = bundle_encode(&made);
		scoped(bundle_free) struct bundle bundle = {};

		assert_int_equal(bundle_decode(&bundle, file.data, file.len), 0);
		expect_oracle(&bundle, &random);
		expect_within_bound(&bundle, &random);
	}
}

static void lattices(void **state)
{
	for (uint64_t seed = 0; seed < 30; seed++) {
		struct random random = { seed };
		scoped(bundle_free) struct bundle made = random_lattice_bundle(
			random_lattice_shape(&random), 1 + seed % 3, seed % 4 * 5, &random);
		scoped(buffer_free) struct buffer file = bundle_encode(&made);
		scoped(bundle_free) struct bundle bundle = {};

		assert_int_equal(bundle_decode(&bundle, file.data, file.len), 0);
		if (seed % 2)
			setenv("XDPML_NO_AVX2", "1", true);
		expect_oracle(&bundle, &random);
		unsetenv("XDPML_NO_AVX2");
	}
}

/* Lowering never makes these: a forest that reads a feature itself, and a code as a margin. */
static void stages_in_any_order(void **state)
{
	struct random random = { 1 };
	struct model_shape shape = { 6, 300, 20, 1, .thresholds = 40, .sets = true };
	scoped(bundle_free) struct bundle bundle = random_bundle(&shape, &random);
	struct pipeline *pipeline = &bundle.pipeline;
	struct stage *forest = &pipeline->stages[pipeline->n_stages - 2];
	struct stage *decision = forest + 1;

	forest->inputs[1] = FEATURE_IP_LEN;
	expect_oracle(&bundle, &random);
	decision->inputs[0] = forest->inputs[2];
	expect_oracle(&bundle, &random);
}

static void mixed_stages(void **state)
{
	for (uint64_t seed = 0; seed < 100; seed++) {
		struct random random = { seed };
		scoped(bundle_free) struct bundle made =
			seed % 4 ? random_pipeline(12, seed % 3 * 3, &random) :
				   random_feature_tables(1 + seed % 19, 1 + seed % 35, seed % 3,
							 &random);
		scoped(buffer_free) struct buffer file = bundle_encode(&made);
		scoped(bundle_free) struct bundle bundle = {};

		assert_int_equal(bundle_decode(&bundle, file.data, file.len), 0);
		expect_same_answers(&bundle, &made.pipeline, &random);
	}
}

static void a_product_that_could_overflow_is_refused(void **state)
{
	scoped(pipeline_free) struct pipeline pipeline = {};

	pipeline_add_input(&pipeline, (struct span){ -(INT64_C(1) << 40), 1 });
	for (uint32_t shift = 19; shift <= 20; shift++) {
		struct stage stage = {
			.kind = STAGE_DENSE,
			.inputs = xcalloc(1, sizeof(uint32_t)),
			.n_inputs = 1,
			.n_outputs = 1,
			.dense = { xcalloc(1, sizeof(int64_t)), xcalloc(1, sizeof(int64_t)),
				   shift },
		};

		*stage.dense.weights = INT64_C(1) << 40;
		assert_int_equal(pipeline_add(&pipeline, &stage), shift == 19 ? -1 : 1);
	}
	assert_int_equal(pipeline.registers[1].lo, -(INT64_C(1) << 60));
	assert_int_equal(pipeline.registers[1].hi, 1 << 20);
}

static long add_lookup(struct pipeline *pipeline, struct span rows, uint32_t first_output,
		       int64_t value)
{
	struct stage stage = { STAGE_LOOKUP, .n_outputs = 2 };

	lookup_add_table(&stage, rows, 2)->values[1] = value;
	lookup_add_read(&stage, 0, first_output);
	lookup_add_read(&stage, 0, 0);
	return pipeline_add(pipeline, &stage);
}

static void a_lookup_that_could_go_astray_is_refused(void **state)
{
	scoped(pipeline_free) struct pipeline pipeline = {};
	const struct span rows = { -3, 4 };

	pipeline_add_input(&pipeline, rows);
	assert_int_equal(add_lookup(&pipeline, (struct span){ -2, 4 }, 0, 1), -1);
	assert_int_equal(add_lookup(&pipeline, (struct span){ -3, 3 }, 0, 1), -1);
	assert_int_equal(add_lookup(&pipeline, rows, 1, 1), -1);
	assert_int_equal(add_lookup(&pipeline, rows, 0, (INT64_C(1) << 59) + 1), -1);
	assert_int_equal(add_lookup(&pipeline, rows, 0, INT64_C(1) << 59), 1);
	assert_int_equal(pipeline.registers[2].hi, INT64_C(1) << 60);
}

static void alu_steps_come_in_their_stated_order(void **state)
{
	assert_int_equal(alu_finish(&(struct alu_element){ 2, 2, 0, NO_CLAMP }, -7), -2);
	assert_int_equal(alu_finish(&(struct alu_element){ 2, 2, 3, NO_CLAMP }, -7), 6);
	assert_int_equal(alu_finish(&(struct alu_element){ 2, 2, 3, { 1, 5 } }, -7), 5);
}

/* Cuts that crowd at the ends of the widest domain, and at every distance from zero. */
static void searches(void **state)
{
	struct span domain = { INT64_MIN, INT64_MAX };

	for (uint64_t seed = 0; seed < 200; seed++) {
		struct random random = { seed };
		struct range_stage range = {};

		for (uint64_t i = 0; i < seed; i++) {
			uint64_t near = (uint64_t)((int64_t)random_next(&random) >>
						   random_below(&random, 64));
			struct span span = { (int64_t)(near + (i % 2 << 63)), INT64_MAX };

			range_add_cuts(&range, &(struct spans){ &span, 1 }, domain);
		}
		range_sort_cuts(&range);

		scoped(search_freep) struct search *search = search_new(&range, domain);

		for (uint32_t i = 0; i < range.n_cuts; i++) {
			int64_t values[] = { range.cuts[i] - 1, range.cuts[i], domain.lo,
					     domain.hi };
			int64_t wanted[] = { i, i + 1, 0, range.n_cuts }, got[ARRAY_SIZE(values)];

			search_run(search, values, got, ARRAY_SIZE(values));
			assert_memory_equal(got, wanted, sizeof(got));
		}
		free(range.cuts);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(forests),
		cmocka_unit_test(forests_without_avx2),
		cmocka_unit_test(linear_models),
		cmocka_unit_test(networks_on_each_kind_of_cpu),
		cmocka_unit_test(wide_products_on_each_kind_of_cpu),
		cmocka_unit_test(a_column_gets_the_keys_of_its_values),
		cmocka_unit_test(lattices),
		cmocka_unit_test(stages_in_any_order),
		cmocka_unit_test(a_product_that_could_overflow_is_refused),
		cmocka_unit_test(mixed_stages),
		cmocka_unit_test(a_lookup_that_could_go_astray_is_refused),
		cmocka_unit_test(alu_steps_come_in_their_stated_order),
		cmocka_unit_test(searches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
