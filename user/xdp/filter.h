/* SPDX-License-Identifier: BSD-2-Clause */
/* The filter that is attached to an interface: its maps, and what they say. */
#pragma once

#include "base/memory.h"
#include "model/bundle.h"
#include "xdp/lock.h"
#include "xdp/state.h"

enum filter_map {
	MAP_POLICY,
	/* From here on, each program hands its maps to the next. */
	MAP_SHARED_STATE,
	MAP_CPUS,
	MAP_LISTS,
	MAP_TAPS,
	MAP_RULES,
	MAP_COUNT,
};

extern const char *const filter_map_names[MAP_COUNT];

/* When the model is replaced, `policy` and its models stay readable and the rest stays live. */
struct filter {
	struct hook hook;
	uint32_t program_id;
	int program;
	int maps[MAP_COUNT];
	/* -1 for each that the model does not need. */
	int state_maps[STATE_PIECES];
	int questions;
	/* The running program's own memory: a store here changes what it does. */
	struct policy *policy;
	struct shared *shared;
};

/* Fails if xdpml is not attached. Errors name the interface, here and in attach.h. */
struct filter *filter_open(const char *interface);
/* The same, after taking the lock, which it leaves in *lock. */
struct filter *filter_open_locked(const char *interface, int *lock);
/* Sets *found to NULL if xdpml is not attached. Fails with EPROTO if another version is. */
int filter_find(const struct hook *hook, struct filter **found);
/* The same, but looks at the hook again if a swap takes the program away between two steps. */
int filter_find_unlocked(struct hook *hook, struct filter **filter);
void filter_close(struct filter *filter);
DEFINE_CLEANUP(struct filter *, filter_close)

/* `settings` is the policy's `now` or `before`. */
int filter_model(const struct settings *settings, struct bundle *bundle);
int filter_model_bytes(const struct settings *settings, struct buffer *bytes);

static inline bool filter_has_model(const struct filter *filter)
{
	return *filter->policy->now.model_name;
}

enum enforcement {
	ENFORCING,
	DRY_RUN,
	TRIAL_RUNNING,
	TRIAL_OVER,
};

enum enforcement filter_enforcement(const struct filter *filter);
/* Whether it may drop: for good, or on trial. */
bool filter_is_enforcing(const struct filter *filter);

/* Every CPU's state. Allocated. */
struct cpu_state *filter_cpu_states(const struct filter *filter);
/* False if the filter keeps no flows. */
bool filter_flows(const struct filter *filter, struct flow_totals *totals);
/* What the program and its maps take in the kernel, apart from the lists. */
uint64_t filter_memory(const struct filter *filter);

/*
 * For whatever watches a filter for long: moves `filter` on to the program that runs now, and
 * sets `changed` if that is another. Fails if xdpml was detached, even if it is attached again.
 */
int filter_refresh(struct filter *filter, bool *changed);
