/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * Verdicts that a flow keeps, so that the model need not run for each of its packets.
 *
 * A model with phases names packet counts. Its verdict on such a packet stands until the next of
 * them, and for good if its lead is at least `final_lead`. The lead is how far the winning margin
 * is from the next, with their offsets, or a lone margin from zero.
 *
 * With a second model, a packet whose lead is below `unsure_lead` passes and becomes a question for
 * user space. The answer stands for good.
 */
#pragma once

#include "headers/feature.h"

#define MAX_PHASES 8
#define QUESTION_RING_BYTES (2 << 20)

#define NO_VERDICT 0xfff
/* No model has this class. It passes. */
#define UNSURE_CLASS 63

struct verdict_rules {
	/* In order, and then zeros. */
	__u32 phases[MAX_PHASES];
	__u64 final_lead;
	__u64 unsure_lead;
	/* Of the program. Another's verdicts do not count. */
	__u64 generation;
};

enum standing {
	STANDING_NONE,
	STANDING_UNTIL_PHASE,
	STANDING_FOR_GOOD,
	STANDING_ASKED,
};

/* A verdict is one word: ticket << 40 | generation << 14 | standing << 12 | class. */
#define STANDING_SHIFT 12
#define GENERATION_SHIFT 14
#define TICKET_SHIFT 40

struct question {
	struct features features;
	struct history history;
	/* The flow's verdict while it waits. If that has changed, the answer is too late. */
	__u64 verdict;
};

typedef const volatile struct verdict_rules constant_rules;

static __always_inline bool keeps_verdicts(constant_rules *rules)
{
	return rules->phases[0] || rules->unsure_lead;
}

static __always_inline __u64 verdict_make(constant_rules *rules, enum standing standing,
					  __u32 class)
{
	return (rules->generation << GENERATION_SHIFT) % (1ULL << TICKET_SHIFT) |
	       standing << STANDING_SHIFT | class;
}

static __always_inline enum standing verdict_standing(constant_rules *rules, __u64 verdict)
{
	__u64 own = (verdict ^ verdict_make(rules, STANDING_NONE, 0)) % (1ULL << TICKET_SHIFT);

	return own >> GENERATION_SHIFT ? STANDING_NONE : own >> STANDING_SHIFT;
}

static __always_inline bool is_phase(constant_rules *rules, __u32 packets)
{
	for (int i = 0; i < MAX_PHASES && rules->phases[i]; i++)
		if (rules->phases[i] == packets)
			return true;
	return false;
}

/* The class that holds for a flow's packet, or NO_VERDICT if the model must run. */
static __always_inline __u32 verdict_class(constant_rules *rules, __u64 verdict, __u32 packets)
{
	enum standing standing = verdict_standing(rules, verdict);

	if (standing == STANDING_FOR_GOOD ||
	    (standing == STANDING_UNTIL_PHASE && !is_phase(rules, packets)))
		return verdict & NO_VERDICT;
	return NO_VERDICT;
}

/* What a flow keeps of the model's verdict at a phase. */
static __always_inline __u64 phase_verdict(constant_rules *rules, __u32 class, __u64 lead)
{
	return verdict_make(rules,
			    lead >= rules->final_lead ? STANDING_FOR_GOOD : STANDING_UNTIL_PHASE,
			    class & NO_VERDICT);
}
