/* SPDX-License-Identifier: BSD-2-Clause */
/* From what an operator asks for to what the program reads. */
#pragma once

#include "model/bundle.h"
#include "xdp/hook.h"

#define UNSURE_NAME "unsure"

/* Zeroed, these are the defaults. */
struct attach_options {
	/* What status calls the model: its path. */
	const char *model_name;
	/* Each is CLASS=ACTION. */
	struct strings actions;
	enum xdp_attach_mode mode;
	bool dry_run;
	/* Replaces a filter of another version too, whose lists and counters are then lost. */
	bool take_over;
	/* Stops dropping after this many nanoseconds, unless confirmed. */
	uint64_t trial;
	/* Places in the flow table, rounded up to a power of two. 0 leaves it as it is. */
	uint32_t n_flows;
	/* Judges, in user space, what the model is less sure of than `confidence`. May be NULL. */
	const struct bundle *second;
	double confidence;
	bool no_cache;
	bool no_spare;
};

/* What `n_flows` is rounded up to. */
uint32_t flow_places(uint32_t n_flows);
/* Fails for a model that cannot be attached, or whose classes' actions are not clear. */
int settings_make(const struct bundle *bundle, const struct attach_options *options,
		  struct settings *settings);
