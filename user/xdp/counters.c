// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/counters.h"

static const struct {
	const char *name, *meaning;
} reasons[REASON_COUNT] = {
#define X(constant, name, drops, meaning) { name, meaning },
	REASON_LIST(X)
#undef X
};

const char *reason_name(enum reason reason)
{
	return reasons[reason].name;
}

const char *reason_meaning(enum reason reason)
{
	return reasons[reason].meaning;
}

const char *reason_verdict(enum reason reason)
{
	return reason_drops(reason) ? "dropped" : "passed";
}

static void add(struct counter *sum, struct counter term)
{
	sum->packets += term.packets;
	sum->bytes += term.bytes;
}

int counters_read(const struct filter *filter, struct counters *counters)
{
	autofree struct cpu_state *states = filter_cpu_states(filter);

	if (!states)
		return -1;
	*counters = (struct counters){};
	for (uint32_t cpu = 0; cpu < filter->policy->cpus; cpu++) {
		for (int slot = 0; slot < CLASS_SLOTS; slot++) {
			for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
				struct counter counter = states[cpu].counters[slot][reason];

				add(&counters->by[slot][reason], counter);
				add(&counters->by_reason[reason], counter);
				add(reason_drops(reason) ? &counters->dropped : &counters->passed,
				    counter);
			}
		}
	}
	return 0;
}

struct counter counters_of_slot(const struct counters *counters, uint32_t slot, bool dropped)
{
	struct counter sum = {};

	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		if (reason_drops(reason) == dropped)
			add(&sum, counters->by[slot][reason]);
	return sum;
}
