/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Where one chunk is summed, as in SwitchML (Sapio and others, 2021). Chunk n has slot
 * n % (2 * window). A worker sends n + 2 * window only once it has the sum of n + window, to which
 * every worker gave only once it had the sum of n. So a sum stays until nobody can still need it.
 */
#pragma once

#include "headers/aggregate.h"

#define SLOTS_PER_LANE 2
#define MAX_SLOTS (SLOTS_PER_LANE * MAX_WINDOW)

/* What can become of a packet: its constant, its name in reports, and its meaning. */
#define FATE_LIST(X)                                                                \
	X(ADDED, "added", "added to a sum that needs more")                         \
	X(SUMMED, "summed", "completed a sum")                                      \
	X(OVERFLOWED, "overflowed", "completed a sum that does not fit")            \
	X(EARLY, "early", "came again before the sum was complete")                 \
	X(REPEATED, "repeated", "came again, and got the sum again")                \
	X(STALE, "stale", "came after every worker had the sum")                    \
	X(WRONG_LENGTH, "wrong_length", "belonged to vectors of different lengths") \
	X(WRONG_JOB, "wrong_job", "belonged to no running job")                     \
	X(MALFORMED, "malformed", "broke the protocol")

enum fate {
#define X(constant, name, meaning) FATE_##constant,
	FATE_LIST(X)
#undef X
	FATE_COUNT,
};

struct slot {
	/* The controller sets these two when a job starts, and clears the rest. No job is 0. */
	__u64 job;
	__u64 number;
	/* A bit for each rank that has given. */
	__u32 seen;
	/* Of the first giver's vector, and of any that differs. */
	__u32 length, other_length;
	/* Wide, so that whether a sum fits does not depend on the order of its terms. */
	__s64 sums[CHUNK_VALUES];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name to declare. */
#ifdef __bpf__
#define EACH_VALUE(i) _Pragma("clang loop unroll_count(16)") for (int i = 0; i < CHUNK_VALUES; i++)
#else
#define EACH_VALUE(i) for (int i = 0; i < CHUNK_VALUES; i++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

static __always_inline void slot_add(struct slot *__restrict slot, const __s32 *__restrict values)
{
	if (slot->seen)
		EACH_VALUE(i)
			slot->sums[i] += values[i];
	else
		EACH_VALUE(i)
			slot->sums[i] = values[i];
}

/* Zero if and only if it fits 32 bits. */
static __always_inline __u64 excess_of(__s64 sum)
{
	return ((__u64)sum + (1U << 31)) >> 32;
}

static __always_inline void slot_answer(const struct slot *__restrict slot,
					struct chunk *__restrict chunk)
{
	__u64 excess = 0;

	EACH_VALUE(i) {
		chunk->values[i] = (__s32)slot->sums[i];
		excess |= excess_of(slot->sums[i]);
	}
	chunk->head.message.kind = excess ? MESSAGE_OVERFLOW : MESSAGE_SUM;
	if (likely(!excess))
		return;
	for (int i = CHUNK_VALUES; i--;) {
		if (excess_of(slot->sums[i])) {
			chunk->values[i] = (__s32)(slot->sums[i] >> 63) ^ 0x7fffffff;
			chunk->head.overflow_at = i;
		}
	}
}

/*
 * Takes a chunk from a rank below `n_workers`, and writes over it the answer, if there is one.
 * The caller keeps other CPUs out.
 */
static __always_inline enum fate slot_take(struct slot *slot, struct chunk *chunk, __u32 n_workers,
					   __u32 n_slots)
{
	struct chunk_head *head = &chunk->head;
	__u32 all = all_ranks(n_workers), rank_bit = 1U << head->message.rank;

	if (!slot->job || head->message.job != slot->job) {
		head->message.kind = MESSAGE_GONE;
		return FATE_WRONG_JOB;
	}
	if (slot->seen == all && head->number == slot->number + n_slots) {
		slot->number = head->number;
		slot->seen = 0;
	}
	if (head->number != slot->number)
		return head->number < slot->number ? FATE_STALE : FATE_MALFORMED;

	if (!slot->seen)
		slot->length = slot->other_length = head->length;
	if (head->length != slot->length)
		slot->other_length = head->length;
	if (slot->length != slot->other_length) {
		head->message.kind = MESSAGE_WRONG_LENGTH;
		head->length = head->length == slot->length ? slot->other_length : slot->length;
		return FATE_WRONG_LENGTH;
	}

	bool is_new = !(slot->seen & rank_bit);

	if (is_new)
		slot_add(slot, chunk->values);
	slot->seen |= rank_bit;
	if (slot->seen != all) {
		head->message.kind = MESSAGE_WAITING;
		head->missing = all & ~slot->seen;
		return is_new ? FATE_ADDED : FATE_EARLY;
	}
	slot_answer(slot, chunk);
	if (!is_new)
		return FATE_REPEATED;
	return head->message.kind == MESSAGE_SUM ? FATE_SUMMED : FATE_OVERFLOWED;
}

/* Whether the answer goes to every worker. */
static __always_inline bool fate_completes(enum fate fate)
{
	return fate == FATE_SUMMED || fate == FATE_OVERFLOWED;
}

/* Whether the answer goes to the sender alone. A first chunk's answer is the sum, later. */
static __always_inline bool fate_replies(enum fate fate)
{
	return fate == FATE_EARLY || fate == FATE_REPEATED || fate == FATE_WRONG_LENGTH ||
	       fate == FATE_WRONG_JOB;
}
