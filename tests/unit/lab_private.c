// SPDX-License-Identifier: BSD-2-Clause
/* Private inference gives the pipeline's margins, and shows no party the other's secret. */
#include "tests/support/test.h"

#include <pthread.h>
#include <sys/socket.h>

#include "base/distinct.h"
#include "lab/private/asker.h"
#include "lab/private/evaluator.h"
#include "lab/private/records.h"
#include "tests/support/oracle.h"
#include "tests/support/private_rig.h"
#include "tests/support/random_model.h"

#define ROWS 24

static const struct network_shape usual = { 8, { 6, 5, 3 }, FUNCTION_IDENTITY, 12, 4 };

static void *evaluate(void *context)
{
	struct private_rig *rig = context;

	evaluator_run(&rig->perceptron, &rig->halves[PARTY_SERVER], &rig->channels[PARTY_SERVER]);
	shutdown(rig->channels[PARTY_SERVER].fd, SHUT_RDWR);
	return NULL;
}

static struct asker asker_of(struct private_rig *rig, size_t n_rows, struct random *random)
{
	struct asker asker =
		asker_new(&rig->halves[PARTY_CLIENT], &rig->channels[PARTY_CLIENT], NULL);

	random_batch(&rig->bundle, &asker.rows, random);
	asker.rows.n_rows = n_rows;
	return asker;
}

/* Against a real server. */
static int ask(struct private_rig *rig, struct asker *asker)
{
	pthread_t server;

	assert_int_equal(pthread_create(&server, NULL, evaluate, rig), 0);

	int result = asker_run(asker);

	shutdown(asker->channel->fd, SHUT_WR);
	pthread_join(server, NULL);
	return result;
}

static int64_t largest_difference(struct private_rig *rig, struct random *random)
{
	scoped(asker_free) struct asker asker = asker_of(rig, ROWS, random);
	scoped(batch_free) struct batch plain = batch_new(&rig->bundle.pipeline);
	int64_t largest = 0;

	plain.n_rows = ROWS;
	memcpy(plain.keys, asker.rows.keys,
	       rig->bundle.schema.n_inputs * sizeof(int64_t[BATCH_ROWS]));
	oracle_run(&rig->bundle.pipeline, &plain);
	assert_succeeds(ask(rig, &asker));
	assert_int_equal(asker.results.n_rows, ROWS);
	for (size_t i = 0; i < rig->bundle.model.n_outputs; i++)
		for (size_t at = i * BATCH_ROWS; at < i * BATCH_ROWS + ROWS; at++)
			largest =
				MAX(largest, llabs(asker.results.margins[at] - plain.margins[at]));
	if (!largest)
		assert_memory_equal(asker.results.classes, plain.classes, sizeof(uint32_t[ROWS]));
	return largest;
}

static struct network_shape small_shape(uint32_t bits, struct random *random)
{
	struct network_shape shape = random_network_shape(random);

	shape.inputs = 1 + random_below(random, 8);
	shape.widths[0] = 1 + random_below(random, 4);
	shape.widths[1] = 1 + random_below(random, 4);
	shape.widths[2] = random_below(random, 4);
	shape.widths[3] = 0;
	shape.accumulator_bits = bits;
	shape.activation_bits = bits / 2 - 2;
	return shape;
}

static void test_margins_are_exact_at_every_width(void **state)
{
	struct random random = {};

	for (uint32_t i = 0; i < 18; i++) {
		struct network_shape shape = small_shape(8 + i / 2, &random);
		scoped(private_rig_freep) struct private_rig *rig =
			private_rig_new(&shape, ROWS, false, &random);

		assert_int_equal(perceptron_truncation_error(&rig->perceptron), 0);
		assert_int_equal(largest_difference(rig, &random), 0);
	}
}

static void test_small_tables_stay_within_their_bound(void **state)
{
	struct random random = {};
	unsigned int n_inexact = 0;

	for (uint32_t i = 0; i < 36; i++) {
		struct network_shape shape = small_shape(8 + i / 4, &random);
		scoped(private_rig_freep) struct private_rig *rig =
			private_rig_new(&shape, ROWS, true, &random);
		int64_t difference = largest_difference(rig, &random);

		assert_in_range(difference, 0, perceptron_truncation_error(&rig->perceptron));
		n_inexact += difference > 0;
	}
	assert_true(n_inexact > 0);
}

static void test_the_outline_does_not_depend_on_the_weights(void **state)
{
	scoped(private_rig_freep) struct private_rig *rig =
		private_rig_new(&usual, 1, false, &(struct random){});
	struct bundle *bundle = &rig->bundle;
	scoped(buffer_free) struct buffer before = {};
	scoped(buffer_free) struct buffer after = {};

	outline_write(&rig->perceptron, &before);
	for (struct stage *stage = bundle->pipeline.stages; stage->kind != STAGE_DECIDE; stage++) {
		for (uint32_t i = 0; stage->kind == STAGE_DENSE && i < stage->n_outputs; i++) {
			stage->dense.weights[i]++;
			stage->dense.bias[i]++;
			bundle->pipeline.registers[stage->first_output + i].lo++;
		}
		for (uint32_t i = 0; stage->kind == STAGE_ALU && i < stage->n_outputs; i++)
			stage->alu.elements[i].shift++;
	}
	bundle->model.layers[1].dense.weights[0]++;
	bundle->scoring.error++;
	bundle_note_text(bundle, "seed", "1");
	outline_write(&rig->perceptron, &after);
	assert_int_equal(before.len, after.len);
	assert_memory_equal(before.data, after.data, before.len);
}

/* Plays a server that offers these queries, and then says no more. */
static int ask_with_offer(struct private_rig *rig, struct asker *asker, struct claim offer)
{
	struct channel *server = &rig->channels[PARTY_SERVER];

	assert_succeeds(channel_send_claim(server, offer));
	shutdown(server->fd, SHUT_WR);

	int result = asker_run(asker);

	shutdown(asker->channel->fd, SHUT_WR);
	assert_succeeds(channel_receive_claim(server, &offer));
	return result;
}

static void test_equal_rows_look_different_to_the_server(void **state)
{
	struct random random = {};
	scoped(private_rig_freep) struct private_rig *rig =
		private_rig_new(&usual, ROWS, false, &random);
	scoped(asker_free) struct asker asker = asker_of(rig, ROWS, &random);
	scoped(distinct_free) struct distinct seen = { .n_words = 2 };
	uint64_t rows[ROWS][2];

	memset(asker.rows.keys, 0, rig->bundle.schema.n_inputs * sizeof(int64_t[BATCH_ROWS]));
	assert_int_equal(ask_with_offer(rig, &asker, (struct claim){ 0, ROWS }), -1);
	assert_succeeds(channel_receive_shares(&rig->channels[PARTY_SERVER], (uint16_t *)rows,
					       sizeof(rows) / sizeof(uint16_t),
					       usual.accumulator_bits));
	for (size_t row = 0; row < ROWS; row++)
		assert_int_equal(distinct_add(&seen, rows[row]), row);
	assert_int_equal(material_left(&rig->halves[PARTY_CLIENT]), 0);
}

/* A ReLU is flat over half the ring, and the edge of that would give the sum's mask away. */
static void test_a_table_has_no_flat_part(void **state)
{
	scoped(private_rig_freep) struct private_rig *rig =
		private_rig_new(&usual, 1, false, &(struct random){});
	struct series tables = series_of_tables(&rig->halves[PARTY_SERVER], 0, 0);
	autofree uint16_t *table = xcalloc(tables.count, sizeof(*table));
	unsigned int repeats = 0;

	assert_succeeds(record_read(&rig->halves[PARTY_SERVER], tables, 0, 0, tables.count, table));
	for (uint32_t i = 1; i < tables.count; i++)
		repeats += table[i] == table[i - 1];
	/* By chance there is one. */
	assert_in_range(repeats, 0, 30);
}

static void test_the_client_refuses_a_bad_offer(void **state)
{
	static const struct claim offers[] = {
		{ 3, 2 }, { 4, 3 }, { 4, 1 }, { 9, 2 }, { UINT32_MAX, 2 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(offers); i++) {
		struct random random = {};
		scoped(private_rig_freep) struct private_rig *rig =
			private_rig_new(&usual, 10, true, &random);
		scoped(asker_free) struct asker asker = asker_of(rig, 2, &random);

		assert_succeeds(material_spend(&rig->halves[PARTY_CLIENT], (struct claim){ 0, 4 }));
		assert_int_equal(ask_with_offer(rig, &asker, offers[i]), -1);
		assert_non_null(strstr(error_message(), "the server offered"));
		assert_false(channel_has_more(&rig->channels[PARTY_SERVER]));
		assert_int_equal(material_left(&rig->halves[PARTY_CLIENT]), 6);
	}
}

static void test_nothing_is_used_until_the_disk_says_so(void **state)
{
	for (enum party party = 0; party < PARTIES; party++) {
		struct random random = {};
		scoped(private_rig_freep) struct private_rig *rig =
			private_rig_new(&usual, 2, true, &random);
		scoped(asker_free) struct asker asker = asker_of(rig, 1, &random);

		private_rig_broken_fd = rig->halves[party].fd;
		assert_int_equal(ask(rig, &asker), -1);
		private_rig_broken_fd = -1;
		/* Only claims went: the client's, and the server's if its own disk worked. */
		assert_int_equal(rig->channels[PARTY_CLIENT].out.messages, 1);
		assert_int_equal(rig->channels[PARTY_SERVER].out.messages, party == PARTY_CLIENT);
	}
}

static void test_shares_pack_at_every_width(void **state)
{
	struct random random = {};
	uint16_t shares[37], share;

	for (uint32_t bits = 1; bits <= MAX_RING_BITS; bits++) {
		autofree uint8_t *packed = xcalloc(ring_packed_size(ARRAY_SIZE(shares), bits), 1);

		for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
			shares[i] = random_next(&random);
		ring_pack(packed, shares, ARRAY_SIZE(shares), bits);
		for (size_t i = 0; i < ARRAY_SIZE(shares); i++) {
			ring_unpack(&share, packed, i, 1, bits);
			assert_int_equal(share, shares[i] % ring_size(bits));
		}
	}
}

/* The value is from Python's hashlib. */
static void test_the_prf_is_blake2b(void **state)
{
	struct prf_label label = { PRF_TABLE, 3, 4, 5 };
	struct secret key = { { 7 } };
	uint16_t shares[42];

	assert_succeeds(prf_start());
	prf_fill(&key, label, shares, ARRAY_SIZE(shares));
	assert_int_equal(shares[41], 0x3a23);
	assert_int_equal(prf_element(&key, label, 41), shares[41]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_margins_are_exact_at_every_width),
		cmocka_unit_test(test_small_tables_stay_within_their_bound),
		cmocka_unit_test(test_the_outline_does_not_depend_on_the_weights),
		cmocka_unit_test(test_equal_rows_look_different_to_the_server),
		cmocka_unit_test(test_a_table_has_no_flat_part),
		cmocka_unit_test(test_the_client_refuses_a_bad_offer),
		cmocka_unit_test(test_nothing_is_used_until_the_disk_says_so),
		cmocka_unit_test(test_shares_pack_at_every_width),
		cmocka_unit_test(test_the_prf_is_blake2b),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
