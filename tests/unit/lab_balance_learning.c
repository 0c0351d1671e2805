// SPDX-License-Identifier: BSD-2-Clause
/* The learner, on a model of three paths and the flows that come and go on them. */
#include "tests/support/test.h"

#include "base/random.h"
#include "lab/balance/balancer.h"

#define PATHS 3
#define ALL_PATHS 7
#define FLOWS 190
#define FLOW_PACKETS 5
#define PHASE_ROUNDS 150

/* Packets a round. Each phase has room for a little more than is offered. */
static const __u32 capacities[][PATHS] = { { 600, 300, 100 },
					   { 100, 300, 600 },
					   { 200, 700, 100 } };

struct world {
	struct learner learner;
	struct random random;
	/* A flow's mean life, in rounds. */
	__u32 life;
	__u32 flows[PATHS];
};

static struct world world_new(enum algorithm algorithm, __u64 seed, __u32 life)
{
	struct world world = { .learner = { .rate = (__u32)(DEFAULT_RATE * FIXED_ONE),
					    .discount = (__u32)(DEFAULT_DISCOUNT * FIXED_ONE),
					    .explore = (__u32)(DEFAULT_EXPLORE * FIXED_ONE),
					    .random = random_mix(seed) },
			       .random = { seed },
			       .life = life,
			       .flows = { FLOWS / 3, FLOWS / 3, FLOWS - FLOWS / 3 * 2 } };

	learner_start(&world.learner, algorithm, PATHS);
	return world;
}

static int draw(struct world *world, __u32 a, __u32 b, __u32 c)
{
	__u64 point = random_below(&world->random, a + b + c);

	return (point >= a) + (point >= a + b);
}

/* Returns the part of the packets that got through. */
static double run_phase(struct world *world, const __u32 *capacity)
{
	struct agent *agents = world->learner.agents;
	__u32 *flows = world->flows;
	double delivered = 0;

	for (int round = 0; round < PHASE_ROUNDS; round++) {
		for (__u32 n = 0; n < FLOWS / world->life; n++) {
			flows[draw(world, flows[0], flows[1], flows[2])]--;
			flows[draw(world, agents[0].weight, agents[1].weight, agents[2].weight)]++;
		}
		for (int i = 0; i < PATHS; i++) {
			__u32 offered = flows[i] * FLOW_PACKETS, sent = MIN(offered, capacity[i]);

			agents[i].flows = flows[i];
			agents[i].sent = sent;
			agents[i].congestion = congestion_of(sent, offered - sent, 0);
			delivered += sent;
		}
		learner_step(&world->learner, ALL_PATHS);
	}
	return delivered / (PHASE_ROUNDS * FLOWS * FLOW_PACKETS);
}

static void each_phase_delivers_nine_tenths(void **state)
{
	for (__u64 seed = 0; seed < 40; seed++) {
		struct world world =
			world_new(seed % 2 ? SARSA : Q_LEARNING, seed, seed & 2 ? 10 : 2);

		for (size_t phase = 0; phase < ARRAY_SIZE(capacities); phase++)
			assert_in_range(100 * run_phase(&world, capacities[phase]), 90, 100);
	}
}

/* As with TCP: a path finishes so many transfers a round, and the rest wait on it. */
static void transfers_do_not_pile_up_on_a_slow_path(void **state)
{
	static const __u32 finishes[PATHS] = { 12, 6, 2 }, arrivals = 18;

	for (__u64 seed = 0; seed < 20; seed++) {
		struct world world = world_new(seed % 2 ? SARSA : Q_LEARNING, seed, 0);
		struct agent *agents = world.learner.agents;
		__u32 waiting[PATHS] = {};

		for (int round = 0; round < PHASE_ROUNDS; round++) {
			for (__u32 n = 0; n < arrivals; n++)
				waiting[draw(&world, agents[0].weight, agents[1].weight,
					     agents[2].weight)]++;
			for (int i = 0; i < PATHS; i++) {
				__u32 done = MIN(waiting[i], finishes[i]);

				agents[i].flows = waiting[i];
				agents[i].sent = 50 * done;
				waiting[i] -= done;
				agents[i].congestion =
					FIXED_ONE / 2 * waiting[i] / (waiting[i] + 4 * finishes[i]);
			}
			learner_step(&world.learner, ALL_PATHS);
		}
		assert_in_range(waiting[0] + waiting[1] + waiting[2], 0,
				arrivals * PHASE_ROUNDS / 20);
	}
}

static void random_actions_deliver_less(void **state)
{
	struct world world = world_new(Q_LEARNING, 1, 10);

	world.learner.explore = FIXED_ONE;
	assert_in_range(100 * run_phase(&world, capacities[0]), 0, 89);
}

static void calm_paths_keep_their_weights(void **state)
{
	struct world world = world_new(SARSA, 1, 10);
	__u32 weight = world.learner.agents[0].weight;

	run_phase(&world, (const __u32[]){ 1000, 1000, 1000 });
	for (int i = 0; i < PATHS; i++)
		assert_int_equal(world.learner.agents[i].weight, weight);
	assert_int_equal(world.learner.updates, 0);
}

/* With no reward, a first update gives a tile its share of the discounted next value. */
static __s32 value_after_exploring(enum algorithm algorithm, __u32 *next_action)
{
	struct learner learner = { algorithm, .discount = FIXED_ONE / 2, .explore = FIXED_ONE,
				   .random = 1 };
	struct agent agent = { .acting = true, .share = share_of(0, 1) };
	struct tile *next = tile_at(&learner, 0, (struct state){ .gap = STATE_SPAN / 2 }), q;

	for (int action = 0; action < N_ACTIONS; action++)
		next->values[action] = 800 * (action + 1);
	agent_step(&learner, &agent, &(struct totals){ 1, 1 }, false);
	learner_read(&learner, &(struct state){}, &q);
	*next_action = agent.action;
	return q.values[0];
}

static void Q_learning_backs_up_the_best_action_and_SARSA_the_one_taken(void **state)
{
	__u32 taken;

	assert_int_equal(value_after_exploring(Q_LEARNING, &taken), 400 * N_ACTIONS);
	assert_int_not_equal(taken, N_ACTIONS - 1);

	__s32 value = value_after_exploring(SARSA, &taken);

	assert_int_equal(value, 400 * (taken + 1));
}

static void tiles_carry_a_lesson_to_nearby_states(void **state)
{
	struct learner learner = { SARSA };
	struct agent agent = { .state = { .gap = 26 } };
	__s32 last = FIXED_ONE;
	struct tile q;

	learner_update(&learner, &agent, FIXED_ONE);
	for (__u32 gap = 26; gap <= 26 + GAP_WIDTH; gap++, last = q.values[0]) {
		learner_read(&learner, &(struct state){ .gap = gap }, &q);
		assert_in_range(last - q.values[0], 0, FIXED_ONE / MAX_TILINGS);
	}
	assert_int_equal(last, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_phase_delivers_nine_tenths),
		cmocka_unit_test(transfers_do_not_pile_up_on_a_slow_path),
		cmocka_unit_test(random_actions_deliver_less),
		cmocka_unit_test(calm_paths_keep_their_weights),
		cmocka_unit_test(Q_learning_backs_up_the_best_action_and_SARSA_the_one_taken),
		cmocka_unit_test(tiles_carry_a_lesson_to_nearby_states),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
