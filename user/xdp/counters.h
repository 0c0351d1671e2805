/* SPDX-License-Identifier: BSD-2-Clause */
/* Packets and bytes by class and reason, summed over the CPUs. */
#pragma once

#include "xdp/filter.h"

struct counters {
	/* The policy names the slots. Slot 0 is for packets that got no class. */
	struct counter by[CLASS_SLOTS][REASON_COUNT];
	struct counter by_reason[REASON_COUNT];
	struct counter passed, dropped;
};

int counters_read(const struct filter *filter, struct counters *counters);
/* The sum of a slot's reasons that drop, or of those that pass. */
struct counter counters_of_slot(const struct counters *counters, uint32_t slot, bool dropped);

/* Counters start again when the class names outgrow their slots. */
static inline uint64_t count_growth(uint64_t before, uint64_t after)
{
	return after >= before ? after - before : after;
}

const char *reason_name(enum reason reason);
const char *reason_meaning(enum reason reason);
/* "dropped" or "passed" */
const char *reason_verdict(enum reason reason);
