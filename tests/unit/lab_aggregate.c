// SPDX-License-Identifier: BSD-2-Clause
/* The protocol's own code at both ends, with a seeded bad network between them. */
#include "tests/support/test.h"

#include <float.h>
#include <string.h>

#include "base/quantity.h"
#include "base/random.h"
#include "lab/aggregate/roster.h"
#include "lab/aggregate/slot.h"
#include "lib/applicant.h"
#include "lib/exchange.h"
#include "lib/fixed.h"

#define JOB 77
#define MAX_LENGTH (40 * CHUNK_VALUES)
#define FAULT_SHARE 0.1
#define HOLD (60 * NS_PER_SECOND)

static const uint32_t lengths[] = {
	1, CHUNK_VALUES, 0, MAX_LENGTH, CHUNK_VALUES + 1, 5000, 1, 9000
};

struct flight {
	struct chunk chunk;
	/* A rank, or MAX_RANKS for the aggregator. */
	uint32_t to;
};

struct member {
	struct exchange exchange;
	size_t n_vectors;
	int32_t values[MAX_LENGTH];
};

struct world {
	uint32_t n_workers, window;
	struct random random;
	struct slot slots[MAX_SLOTS];
	struct member members[MAX_RANKS];
	/* Any of these may come next. */
	struct flight flights[4096];
	size_t n_flights;
	size_t fates[FATE_COUNT];
};

/* Mostly small, so that most chunks fit, and at a few places of any size. */
static int32_t term(size_t vector, size_t i, uint32_t rank)
{
	return (int32_t)random_mix(vector << 40 | i << 8 | rank) / (i % 1000 < 990 ? MAX_RANKS : 1);
}

static void post(struct world *world, const struct chunk *chunk, uint32_t to)
{
	double chance = random_fraction(&world->random);
	int copies = chance < FAULT_SHARE ? 0 : 1 + (chance > 1 - FAULT_SHARE);

	while (copies-- && world->n_flights < ARRAY_SIZE(world->flights))
		world->flights[world->n_flights++] = (struct flight){ *chunk, to };
}

static void start_vector(struct world *world, uint32_t rank)
{
	struct member *member = &world->members[rank];
	struct exchange *exchange = &member->exchange;
	struct chunk_head head = { { AGGREGATE_MAGIC, MESSAGE_CHUNK, rank, JOB },
				   exchange->head.number + exchange->n_chunks,
				   lengths[member->n_vectors] };

	for (size_t i = 0; i < head.length; i++)
		member->values[i] = term(member->n_vectors, i, rank);
	*exchange = (struct exchange){ head, world->window, member->values, member->values };
	exchange_start(exchange);
}

static void check_sums(const struct world *world, const struct member *member)
{
	size_t overflow_at = NO_OVERFLOW;

	for (size_t i = member->exchange.head.length; i--;) {
		int64_t sum = 0;

		for (uint32_t rank = 0; rank < world->n_workers; rank++)
			sum += term(member->n_vectors, i, rank);
		assert_int_equal(member->values[i], MAX(MIN(sum, INT32_MAX), INT32_MIN));
		overflow_at = sum == (int32_t)sum ? overflow_at : i;
	}
	assert_int_equal(member->exchange.overflow_at, overflow_at);
}

static void send_due(struct world *world, struct exchange *exchange)
{
	struct parcel parcels[MAX_WINDOW];

	for (size_t i = exchange_take_due(exchange, parcels); i--;) {
		struct chunk chunk = { parcels[i].head };

		memcpy(chunk.values, parcels[i].values, parcels[i].count * sizeof(*chunk.values));
		post(world, &chunk, MAX_RANKS);
	}
}

static void reach_worker(struct world *world, const struct chunk *chunk, uint32_t rank)
{
	struct member *member = &world->members[rank];

	if (!member->exchange.open)
		return;
	assert_succeeds(
		exchange_receive(&member->exchange, chunk, message_size(chunk->head.message.kind)));
	if (!member->exchange.open) {
		check_sums(world, member);
		if (++member->n_vectors < ARRAY_SIZE(lengths))
			start_vector(world, rank);
	}
	send_due(world, &member->exchange);
}

static void reach_aggregator(struct world *world, struct chunk *chunk)
{
	uint32_t n_slots = SLOTS_PER_LANE * world->window;
	enum fate fate = slot_take(&world->slots[chunk->head.number % n_slots], chunk,
				   world->n_workers, n_slots);

	world->fates[fate]++;
	for (uint32_t rank = 0; rank < world->n_workers; rank++)
		if (fate_completes(fate) ||
		    (fate_replies(fate) && rank == chunk->head.message.rank))
			post(world, chunk, rank);
}

static void deliver_one(struct world *world)
{
	struct flight *chosen = &world->flights[random_below(&world->random, world->n_flights)];
	struct flight flight = *chosen;

	/* Now and then a copy stays behind, to come later still. */
	if (random_fraction(&world->random) > FAULT_SHARE)
		*chosen = world->flights[--world->n_flights];
	if (flight.to == MAX_RANKS)
		reach_aggregator(world, &flight.chunk);
	else
		reach_worker(world, &flight.chunk, flight.to);
}

static void run_world(uint32_t n_workers, uint32_t window, size_t *fates)
{
	autofree struct world *world = xcalloc(1, sizeof(*world));

	world->n_workers = n_workers;
	world->window = window;
	for (uint32_t i = 0; i < MAX_SLOTS; i++)
		world->slots[i] = (struct slot){ JOB, i };
	for (uint32_t rank = 0; rank < n_workers; rank++)
		start_vector(world, rank);
	for (int timeouts = 0, busy = true; busy; timeouts++) {
		assert_in_range(timeouts, 0, 10000);
		busy = false;
		for (uint32_t rank = 0; rank < n_workers; rank++) {
			busy |= world->members[rank].n_vectors < ARRAY_SIZE(lengths);
			exchange_repeat(&world->members[rank].exchange);
			send_due(world, &world->members[rank].exchange);
		}
		while (world->n_flights)
			deliver_one(world);
	}
	for (enum fate fate = 0; fate < FATE_COUNT; fate++)
		fates[fate] += world->fates[fate];
}

static void sums_are_exact_under_loss_duplication_and_reordering(void **state)
{
	static const uint32_t shapes[][2] = { { 1, 1 }, { 2, 1 },	   { 2, 2 },
					      { 3, 5 }, { 4, MAX_WINDOW }, { MAX_RANKS, 4 } };
	size_t fates[FATE_COUNT] = {};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		run_world(shapes[i][0], shapes[i][1], fates);
	for (enum fate fate = 0; fate < FATE_COUNT; fate++)
		assert_int_equal(fates[fate] > 0, fate <= FATE_STALE);
}

static void a_worker_takes_nothing_of_another_job_and_stops_when_its_own_is_gone(void **state)
{
	int32_t value = 5;
	struct chunk_head head = { { AGGREGATE_MAGIC, MESSAGE_SUM, 0, JOB }, .length = 1 };
	struct exchange exchange = { head, 1, &value, &value };
	struct chunk chunk = { head, { 9 } };

	exchange_start(&exchange);
	chunk.head.message.job++;
	assert_succeeds(exchange_receive(&exchange, &chunk, sizeof(chunk)));
	assert_true(exchange.open && value == 5);
	head.message.kind = MESSAGE_GONE;
	assert_int_equal(exchange_receive(&exchange, &head, sizeof(head)), -1);
}

static enum message_kind call(struct roster *roster, struct applicant *applicant, uint64_t now)
{
	struct roll_call answer;

	if (roster_receive(roster, &applicant->call, sizeof(answer), now, &answer) != ROSTER_SILENT)
		assert_succeeds(applicant_receive(applicant, &answer, sizeof(answer)));
	return applicant->answer.message.kind;
}

/* Returns what both are told in the end. */
static enum message_kind call_both(struct roster *roster, struct applicant *pair, const char *job,
				   uint64_t now)
{
	for (int rank = 0; rank < 2; rank++)
		pair[rank] = applicant_new(job, rank, 2);
	for (int i = 0; i < 8; i++)
		call(roster, &pair[i % 2], now);
	assert_memory_equal(&pair[0].call.message.job, &pair[1].call.message.job, sizeof(uint64_t));
	assert_int_equal(pair[0].answer.message.kind, pair[1].answer.message.kind);
	return pair->answer.message.kind;
}

static void no_job_starts_with_a_dead_process_or_an_old_member(void **state)
{
	struct roster roster = { 2, 8, HOLD };
	struct applicant old[2], dead = applicant_new("a", 0, 2), lone = applicant_new("a", 1, 2),
				 new[2];

	assert_int_equal(call_both(&roster, old, "a", 0), MESSAGE_WELCOME);
	for (int i = 0; i < 4; i++)
		call(&roster, &dead, 0);
	/* The network may go on delivering their last calls. */
	for (int i = 0; i < 4; i++) {
		assert_int_equal(call(&roster, &lone, 0), MESSAGE_GATHERING);
		call(&roster, &old[0], 0);
		call(&roster, &(struct applicant){ dead.call }, 0);
	}
	assert_int_equal(lone.answer.missing, 1);
	assert_int_equal(roster.running.job, old->call.message.job);
	assert_int_equal(call_both(&roster, new, "a", 0), MESSAGE_WELCOME);
	assert_int_not_equal(new->call.message.job, old->call.message.job);
}

static void a_job_keeps_out_other_names_until_it_leaves_or_falls_silent(void **state)
{
	struct roster roster = { 2, 8, HOLD };
	struct applicant first[2], second[2];

	assert_int_equal(call_both(&roster, first, "a", 0), MESSAGE_WELCOME);
	for (int rank = 0; rank < 2; rank++) {
		assert_int_equal(call_both(&roster, second, "b", HOLD - 1), MESSAGE_BUSY);
		first[rank].call.message.kind = MESSAGE_LEAVE;
		call(&roster, &first[rank], 0);
	}
	assert_int_equal(call_both(&roster, second, "b", 0), MESSAGE_WELCOME);
	assert_int_equal(call_both(&roster, first, "a", HOLD), MESSAGE_WELCOME);
}

static void reals_never_overflow_and_keep_their_bound(void **state)
{
	const double values[] = { 0,   1,	nextafter(1, 0),    -nextafter(1, 0),
				  0.3, -1e-200, DBL_MAX / MAX_RANKS };

	for (unsigned int n = 1; n <= MAX_RANKS; n++) {
		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			double scale = fixed_scale(fixed_exponent(&values[i], 1), n);
			int64_t sum = (int64_t)n * fixed_from_real(values[i], scale);

			assert_int_equal(sum, (int32_t)sum);
			assert_true(fabs((double)sum / n / scale - values[i]) <=
				    ldexp(fabs(values[i]), -30) * n);
		}
	}
	assert_int_equal(fixed_exponent((double[]){ 1, NAN }, 2), NO_EXPONENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sums_are_exact_under_loss_duplication_and_reordering),
		cmocka_unit_test(
			a_worker_takes_nothing_of_another_job_and_stops_when_its_own_is_gone),
		cmocka_unit_test(no_job_starts_with_a_dead_process_or_an_old_member),
		cmocka_unit_test(a_job_keeps_out_other_names_until_it_leaves_or_falls_silent),
		cmocka_unit_test(reals_never_overflow_and_keep_their_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
