/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * One-step temporal-difference learning in fixed point. XDP and the host compile this same text.
 *
 * Each path is an agent, and all share one Q-table.
 *
 *	state	the gap between its congestion and the others', and the mean of the two
 *	action	a factor: its weight for new flows is its share of the traffic times this
 *	reward	the flows that it shed, times the gap meanwhile
 *
 * Flows keep their path, so a weight takes a flow's lifetime to work in full. Set against the
 * present share, it decides at once whether the path gains or loses, and one step can judge it.
 *
 * The reward follows the fall in Beckmann's potential, which is least where congestion is equal.
 * The fall in the gap itself is mostly noise when flows live for many rounds.
 */
#pragma once

#include "headers/hash.h"
#include "lab/balance/learner.h"
#include "lab/common/verifier.h"

/* Over the paths in use, with one added to each count. */
struct totals {
	__u64 flows;
	__u64 sent;
	/* Each path's, times its flows. */
	__u64 congestion;
};

static __always_inline __s32 fixed_multiply(__s32 a, __s32 b)
{
	return (__s32)(((__s64)a * b + FIXED_ONE / 2) >> FIXED_SHIFT);
}

/* In sixteenths: 1/4, about 2/3, 1, 3/2 and 4. */
static __always_inline __u32 action_factor(__u32 action)
{
	return 0x4018100b04ULL >> 8 * action & 0xff;
}

/* For a zeroed learner: an empty table and an even split. */
static __always_inline void learner_start(struct learner *learner, enum algorithm algorithm,
					  __u32 n_paths)
{
	learner->algorithm = algorithm;
	for (__u32 i = 0; i < n_paths; i++)
		learner->agents[i].weight = SHARE_ONE / n_paths * action_factor(HOLD);
}

/* From 0 to span - 1. */
static __always_inline __u32 compress(__u32 congestion, __u32 span)
{
	return congestion * span / (congestion + STATE_KNEE);
}

/* Q-learning has a plain table. SARSA sums tilings that are shifted against each other. */
static __always_inline __u32 learner_tilings(const struct learner *learner)
{
	return learner->algorithm == SARSA ? MAX_TILINGS : 1;
}

static __always_inline struct tile *tile_at(struct learner *learner, __u32 tiling,
					    struct state state)
{
	__u32 gap = (state.gap + tiling * GAP_WIDTH / MAX_TILINGS) / GAP_WIDTH;
	/* Shifts of 1 and 3 keep the tilings off one diagonal. */
	__u32 level =
		(state.level + tiling * 3 % MAX_TILINGS * LEVEL_WIDTH / MAX_TILINGS) / LEVEL_WIDTH;

	return &learner->tiles[tiling][below(gap, GAP_TILES)][below(level, LEVEL_TILES)];
}

/* Q(state, action) for every action, and the visits of the first tiling. */
SUBPROGRAM int learner_read(struct learner *learner, const struct state *state, struct tile *sum)
{
	if (!learner || !state || !sum)
		return 0;
	*sum = *tile_at(learner, 0, *state);
	for (__u32 tiling = 1; tiling < learner_tilings(learner); tiling++) {
		const struct tile *tile = tile_at(learner, tiling, *state);

		for (int action = 0; action < N_ACTIONS; action++)
			sum->values[action] += tile->values[action];
	}
	return 0;
}

static __always_inline __u32 best_action(const struct tile *q)
{
	__u32 best = HOLD;
	__s32 best_value = q->values[HOLD];

	for (__u32 action = 0; action < N_ACTIONS; action++) {
		if (q->values[action] > best_value) {
			best_value = q->values[action];
			best = action;
		}
	}
	return best;
}

/* Epsilon-greedy. */
SUBPROGRAM __u32 learner_choose(struct learner *learner, const struct tile *q)
{
	if (!learner || !q)
		return HOLD;

	__u64 random = hash_word(0, ++learner->random);
	struct tile hoped = *q;

	if (random % FIXED_ONE < learner->explore)
		return (random >> 32) % N_ACTIONS;
	for (int action = 0; action < N_ACTIONS; action++)
		hoped.values[action] += (__s32)(OPTIMISM / (q->visits[action] + 1ULL));
	return best_action(&hoped);
}

/* Q(s, a) += alpha * (target - Q(s, a)). A tile's alpha starts at 1 and falls to the rate. */
SUBPROGRAM int learner_update(struct learner *learner, const struct agent *agent, __s32 target)
{
	struct tile q = {};

	if (!learner || !agent)
		return 0;
	learner_read(learner, &agent->state, &q);

	__u64 action = below(agent->action, N_ACTIONS);
	__s32 error = target - q.values[action];
	__u32 tilings = learner_tilings(learner);

	for (__u32 tiling = 0; tiling < tilings; tiling++) {
		struct tile *tile = tile_at(learner, tiling, agent->state);
		__u32 visits = tile->visits[action] + (tile->visits[action] < FIXED_ONE);
		__u32 rate =
			FIXED_ONE / visits > learner->rate ? FIXED_ONE / visits : learner->rate;

		tile->visits[action] = visits;
		tile->values[action] += fixed_multiply(error, (__s32)(rate / tilings));
	}
	learner->updates++;
	return 0;
}

/* From -FIXED_ONE to FIXED_ONE. */
static __always_inline __s32 gap_between(__u32 own, __u32 others)
{
	__s32 size = (__s32)compress(own > others ? own - others : others - own, FIXED_ONE);

	return own > others ? size : -size;
}

static __always_inline __s32 agent_reward(const struct agent *agent, __s32 gap, __u32 share)
{
	__s32 shed = (__s32)(2 * agent->share * FIXED_ONE / (agent->share + share)) - FIXED_ONE;

	return fixed_multiply(agent->gap + gap, shed);
}

/* With a little more, so that an emptied path can grow again. Never 0. */
static __always_inline __u32 share_of(__u64 own, __u64 all)
{
	return (own + 1) * SHARE_ONE / all + SHARE_ONE / 64;
}

/*
 * Either share alone misleads. TCP flows pile up on a slow path, and one huge flow can make most of
 * a path's packets. So a path worse than the others is held to the smaller.
 */
static __always_inline __u32 base_weight(__u32 of_flows, __u32 of_packets, __s32 gap)
{
	return (gap > 0) == (of_flows < of_packets) ? of_flows : of_packets;
}

/* Rewards the agent's last action and takes the next. */
SUBPROGRAM int agent_step(struct learner *learner, struct agent *agent, const struct totals *all,
			  bool calm)
{
	struct tile q = {};

	if (!learner || !agent || !all)
		return 0;

	__u64 flows = agent->flows + 1ULL;
	__u32 others = (all->congestion - flows * agent->congestion) / (all->flows - flows ?: 1);
	__u32 share = share_of(agent->flows, all->flows);
	__s32 gap = gap_between(agent->congestion, others);
	struct state state = {
		.gap = (__u32)(FIXED_ONE + gap) * (STATE_SPAN / 2) / FIXED_ONE,
		.level = compress((agent->congestion + others) / 2, STATE_SPAN),
	};

	learner_read(learner, &state, &q);

	__u32 action = calm ? HOLD : learner_choose(learner, &q);

	if (agent->acting) {
		__u32 next = learner->algorithm == SARSA ? action : best_action(&q);
		__s32 future = calm ? 0 : q.values[below(next, N_ACTIONS)];

		learner_update(learner, agent,
			       agent_reward(agent, gap, share) +
				       fixed_multiply(future, (__s32)learner->discount));
	}
	if (agent->acting || !calm)
		agent->weight = base_weight(share, share_of(agent->sent, all->sent), gap) *
				action_factor(action);
	agent->acting = !calm;
	agent->action = action;
	agent->gap = gap;
	agent->share = share;
	agent->state = state;
	return 0;
}

/* `paths` has a bit for each path in use. */
SUBPROGRAM int learner_step(struct learner *learner, __u32 paths)
{
	struct totals all = {};
	__u32 congestion_bits = 0;

	if (!learner)
		return 0;
#pragma GCC unroll 1 /* Unrolled, it takes a quarter of the stack that BPF has. */
	for (__u32 i = 0; i < MAX_PATHS; i++) {
		const struct agent *agent = &learner->agents[i];
		__u64 in_use = paths >> i & 1, flows = in_use * (agent->flows + 1ULL);

		all.flows += flows;
		all.sent += in_use * (agent->sent + 1ULL);
		all.congestion += flows * agent->congestion;
		congestion_bits |= in_use * agent->congestion;
	}

	bool calm = congestion_bits < CALM || !(paths & (paths - 1));

	for (__u32 i = 0; i < MAX_PATHS; i++) {
		if (paths >> i & 1)
			agent_step(learner, &learner->agents[i], &all, calm);
		else
			learner->agents[i].acting = false;
	}
	return 0;
}
