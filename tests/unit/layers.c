// SPDX-License-Identifier: BSD-2-Clause
/* Models of layers lower to what they mean, within the bound that they state. */
#include "tests/support/test.h"

#include <math.h>

#include "lower/lower.h"
#include "model/contributions.h"
#include "tests/support/oracle.h"
#include "tests/support/random_model.h"
#include "tests/support/random_network.h"
#include "train/coding.h"

static double largest_difference(const struct bundle *bundle, struct random *random)
{
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	double margins[MAX_CLASSES], largest = 0;

	random_batch(bundle, &batch, random);
	oracle_run(&bundle->pipeline, &batch);
	for (size_t row = 0; row < BATCH_ROWS; row++) {
		model_predict(&bundle->model, batch.keys + row, BATCH_ROWS, margins);
		for (size_t i = 0; i < bundle->model.n_outputs; i++)
			largest = fmax(largest, fabs(margins[i] -
						     (double)batch.margins[i * BATCH_ROWS + row] *
							     bundle->scoring.scale));
	}
	return largest;
}

static void lowering_keeps_its_bound_and_its_width(void **state)
{
	for (uint64_t seed = 0; seed < 48; seed++) {
		struct random random = { seed };
		struct network_shape shape = { 7,
					       { 9, 5, 1 + seed % 3 },
					       seed % FUNCTION_COUNT,
					       12 + seed / 2,
					       4 + seed / 4 };
		scoped(bundle_free) struct bundle made = random_network(&shape, &random);
		scoped(buffer_free) struct buffer file = bundle_encode(&made);
		scoped(bundle_free) struct bundle bundle = {};
		const struct pipeline *pipeline = &bundle.pipeline;

		assert_int_equal(bundle_decode(&bundle, file.data, file.len), 0);
		bundle.model.bias[0] = seed % 5 ? 0 : 0.3;
		assert_int_equal(bundle_lower(&bundle), 0);
		assert_true(largest_difference(&bundle, &random) <= bundle.scoring.error);
		assert_true(seed < 44 || shape.function >= FUNCTION_SQUARE ||
			    bundle.scoring.error < 0.1);
		for (uint32_t reg = pipeline->n_inputs; reg < pipeline->n_registers; reg++)
			if (pipeline_writer(pipeline, reg)->kind == STAGE_DENSE && seed % 5)
				assert_in_range(span_bits(pipeline->registers[reg]), 0,
						shape.accumulator_bits);
	}
}

static void folding_changes_nothing(void **state)
{
	struct random random = { 1 };
	scoped(bundle_free) struct bundle bundle =
		random_network(&(struct network_shape){ 5, { 3 }, 0, 20 }, &random);
	scoped(layer_free) struct layer folded =
		tables_layer_fold(&bundle.model.layers[0], &bundle.model.layers[1]);
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);
	double wanted[3], got[3];

	random_batch(&bundle, &batch, &random);
	for (size_t row = 0; row < BATCH_ROWS; row++) {
		model_predict(&bundle.model, batch.keys + row, BATCH_ROWS, wanted);
		tables_layer_apply(&folded, batch.keys + row, BATCH_ROWS, got);
		for (size_t i = 0; i < ARRAY_SIZE(got); i++)
			assert_true(fabs(got[i] - wanted[i]) < 1e-12);
	}
}

static void contributions_add_up_to_the_margin(void **state)
{
	struct random random = { 2 };
	scoped(bundle_free) struct bundle bundle =
		random_network(&(struct network_shape){ 5, { 8, 1 }, 0, 20, 8 }, &random);
	scoped(contributions_free) struct contributions found =
		contributions_new(&bundle.model, bundle.schema.n_inputs);
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);
	double margin;

	random_batch(&bundle, &batch, &random);
	contributions_find(&found, batch.keys, BATCH_ROWS);
	model_predict(&bundle.model, batch.keys, BATCH_ROWS, &margin);
	for (size_t i = 0; i < bundle.schema.n_inputs; i++)
		margin -= found.shares[i];
	assert_true(fabs(margin - found.base[0]) < 1e-12);
	assert_true(found.shares[FEATURE_PAYLOAD_7] == 0);
}

static double coded(const struct layer *tables, double value, size_t output)
{
	int64_t keys[] = { key_of_float64(value), key_of_float64(value) };
	double outputs[4];

	tables_layer_apply(tables, keys, 1, outputs);
	return outputs[output];
}

/* The first column has a heavy tail, a gap and an infinity. The second never varies. */
static void the_coding_takes_any_number(void **state)
{
	static const double values[] = { NAN, 0, 1, 2, 3, 4, 5, 6, 100, 1e9, INFINITY };
	scoped(schema_free) struct schema schema = {};

	schema_add(&schema, "bytes", ENCODING_FLOAT64);
	schema_add(&schema, "constant", ENCODING_FLOAT64);

	scoped(dataset_free) struct dataset dataset = dataset_new(&schema);
	scoped(layer_free) struct layer plain = {}, novel = {};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		dataset_add(&dataset, (int64_t[]){ key_of_float64(values[i]), 0 }, 1, 0, 1);
	assert_int_equal(coding_fit(&dataset, (struct coding){}, &plain), 0);
	assert_int_equal(plain.n_outputs, 2);
	for (size_t i = 2; i < 10; i++)
		assert_true(coded(&plain, values[i], 0) > coded(&plain, values[i - 1], 0));
	assert_true(coded(&plain, INFINITY, 0) == coded(&plain, 1e9, 0));
	assert_true(coded(&plain, -1e300, 0) == coded(&plain, 0, 0));
	assert_true(fabs(coded(&plain, 1e9, 0) - coded(&plain, 0, 0) - 2) < 0.01);
	assert_true(coded(&plain, NAN, 0) == 0 && coded(&plain, NAN, 1) == 1);
	assert_true(coded(&plain, 3, 1) == 0);

	assert_int_equal(coding_fit(&dataset, (struct coding){ .keep_novelty = true }, &novel), 0);
	assert_true(coded(&novel, 1e12, 0) > coded(&novel, 1e9, 0));
	assert_true(coded(&novel, 0, 2) == 0 && coded(&novel, 1e-9, 2) > 1);
	assert_true(coded(&novel, -5, 2) < -1 && coded(&novel, NAN, 2) > 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lowering_keeps_its_bound_and_its_width),
		cmocka_unit_test(folding_changes_nothing),
		cmocka_unit_test(contributions_add_up_to_the_margin),
		cmocka_unit_test(the_coding_takes_any_number),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
