// SPDX-License-Identifier: BSD-2-Clause
/* What guard decides over time, on a simulated clock. tests/live/guard.sh has the kernel's part. */
#include "tests/support/test.h"

#include "base/quantity.h"
#include "guard/defence.h"
#include "guard/peace.h"
#include "scripts/bench/floods/trial.h"

#define VICTIM "192.0.2.1"
#define FLOOD_RATE (30 * PEACE_RATE)
#define HOLD_SECONDS 10

struct world {
	struct peace peace;
	struct defence defence;
	uint64_t seconds;
};

static int make_world(void **state)
{
	struct world *world = *state = xcalloc(1, sizeof(*world));

	world->defence.hold = HOLD_SECONDS * NS_PER_SECOND;
	world->defence.regulars.per_source = 1000;
	return 0;
}

static int free_world(void **state)
{
	autofree struct world *world = *state;

	peace_free(&world->peace);
	rules_free(&world->defence.rules);
	return 0;
}

static struct sample next_second(struct world *world, const char *kinds, double rate)
{
	struct sample sample =
		sample_generate(kinds, VICTIM, MIN((size_t)rate, SURGE_PACKETS), ++world->seconds);

	sample.rate = rate;
	return sample;
}

static void observe(struct world *world, const char *kinds, double rate, int seconds)
{
	while (seconds--) {
		scoped(sample_free) struct sample sample = next_second(world, kinds, rate);

		peace_observe(&world->peace, &sample, 1, ABOVE / 10);
	}
}

static enum defence_change review_sample(struct world *world, const struct sample *sample)
{
	return defence_review(&world->defence, &world->peace.baseline, sample, ABOVE,
			      world->seconds * NS_PER_SECOND);
}

static enum defence_change review(struct world *world, const char *kinds, double rate)
{
	scoped(sample_free) struct sample sample = next_second(world, kinds, rate);

	return review_sample(world, &sample);
}

static size_t ntp_in_baseline(const struct world *world)
{
	const struct sample *sample = &world->peace.baseline.sample;
	size_t count = 0;

	for (size_t i = 0; i < sample->count; i++)
		count += sample->packets[i].features.sport == 123 &&
			 sample->packets[i].features.payload_len > 48;
	return count;
}

static void the_onset_of_a_flood_stays_out_of_the_baseline(void **state)
{
	struct world *world = *state;

	observe(world, "benign", PEACE_RATE, 20);
	observe(world, "benign ntp", 1.8 * PEACE_RATE, 2);
	observe(world, "benign ntp ntp", 2.9 * PEACE_RATE, 30);
	peace_break(&world->peace);
	observe(world, "benign", PEACE_RATE, 5);
	assert_int_equal(ntp_in_baseline(world), 0);
	assert_float_equal(world->peace.baseline.sample.rate, PEACE_RATE, 1);
}

static void a_lasting_rise_becomes_peacetime(void **state)
{
	struct world *world = *state;

	observe(world, "benign", PEACE_RATE / 10, 8);
	observe(world, "benign", PEACE_RATE, 60);
	assert_true(world->peace.baseline.sample.rate > PEACE_RATE / 2);
}

static void a_steady_flood_is_learned_once_and_its_rules_outlast_it(void **state)
{
	struct world *world = *state;

	observe(world, "benign", PEACE_RATE, 12);
	assert_int_equal(review(world, "udp syn ntp", ABOVE), DEFENCE_SAME);
	assert_int_equal(review(world, "udp syn ntp", FLOOD_RATE), DEFENCE_LEARNED);
	for (int i = 0; i < 2 * HOLD_SECONDS; i++)
		assert_int_not_equal(review(world, "udp syn ntp", FLOOD_RATE), DEFENCE_LEARNED);
	assert_int_equal(review(world, "benign", PEACE_RATE), DEFENCE_SAME);
	assert_true(world->defence.rules.count >= 3);
	world->seconds += HOLD_SECONDS;
	assert_int_equal(review(world, "benign", PEACE_RATE), DEFENCE_RETIRED);
	assert_int_equal(world->defence.rules.count, 0);
}

static void a_flood_that_comes_in_turns_finds_its_rules_waiting(void **state)
{
	struct world *world = *state;

	observe(world, "benign", PEACE_RATE, 12);
	assert_int_equal(review(world, "syn", FLOOD_RATE), DEFENCE_LEARNED);
	assert_int_equal(review(world, "gre", FLOOD_RATE), DEFENCE_LEARNED);
	assert_int_equal(review(world, "syn", FLOOD_RATE), DEFENCE_SAME);
	assert_int_equal(review(world, "gre", FLOOD_RATE), DEFENCE_SAME);
}

static void a_call_that_begins_during_a_random_flood_is_freed(void **state)
{
	struct world *world = *state;

	observe(world, "benign", PEACE_RATE, 12);
	assert_int_equal(review(world, "udp", FLOOD_RATE), DEFENCE_LEARNED);

	scoped(sample_free) struct sample sample = next_second(world, "udp", FLOOD_RATE);
	const struct packet *call = sample.packets;

	while (rules_match(&world->defence.rules, call) < 0)
		call++;
	for (size_t i = 500; i < sample.count; i += 500)
		sample.packets[i] = *call;
	assert_int_equal(review_sample(world, &sample), DEFENCE_LEARNED);
	assert_int_equal(rules_match(&world->defence.rules, call), -1);
}

static bool is_regular(const struct world *world, const struct packet *packet)
{
	const struct regulars *regulars = &world->defence.regulars;

	return memmem(regulars->sources, regulars->count * sizeof(union address), &packet->source,
		      sizeof(union address));
}

/* They first send a few harmless packets each, to become known. */
static void known_sources_that_join_a_flood_are_not_spared(void **state)
{
	struct world *world = *state;
	scoped(sample_free) struct sample bots = next_second(world, "ntp", FLOOD_RATE);
	scoped(sample_free) struct sample clients = next_second(world, "players", 100);
	scoped(sample_free) struct sample hello = next_second(world, "benign", SURGE_PACKETS);
	size_t spared = 0;

	observe(world, "players", PEACE_RATE, 12);
	for (size_t i = 0; i < hello.count; i++)
		hello.packets[i].source = bots.packets[i].source;
	hello.rate = PEACE_RATE;
	for (int i = 0; i < 2; i++)
		baseline_observe(&world->peace.baseline, &hello, 1);

	assert_int_equal(review_sample(world, &bots), DEFENCE_LEARNED);
	for (size_t i = 0; i < bots.count; i++)
		spared += is_regular(world, &bots.packets[i]);
	assert_true((double)spared / (double)bots.count * FLOOD_RATE <= 1.1 * ABOVE);
	for (size_t i = 0; i < clients.count; i++)
		assert_true(is_regular(world, &clients.packets[i]));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_world, free_world)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_onset_of_a_flood_stays_out_of_the_baseline),
		TEST(a_lasting_rise_becomes_peacetime),
		TEST(a_steady_flood_is_learned_once_and_its_rules_outlast_it),
		TEST(a_flood_that_comes_in_turns_finds_its_rules_waiting),
		TEST(a_call_that_begins_during_a_random_flood_is_freed),
		TEST(known_sources_that_join_a_flood_are_not_spared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
