/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The filter's state. All of it is in maps of the attached program; none is in files or pins. */
#pragma once

#include "headers/action.h"
#include "headers/limit.h"
#include "headers/list.h"
#include "headers/reason.h"
#include "headers/rules.h"
#include "headers/state.h"
#include "headers/tap.h"
#include "headers/tunnel.h"
#include "headers/workspace.h"

/* Raise it when the layout or meaning of anything here, or in the headers above, changes. */
#define FILTER_ABI 6

/*
 * A class's counters and rate limit are in a slot, which keeps its name when the model changes.
 * Slot 0 is for packets that got no class.
 */
#define CLASS_SLOTS 64
#define MAX_FILTER_CLASSES (CLASS_SLOTS - 1)
#define CLASS_NAME_BYTES 64
#define MODEL_NAME_BYTES 256

#define PIPELINE_SLOTS 1024
#define SPARED_DATAGRAMS 1024

/* Each has a rate of its own, so that a flood of one does not starve the others. */
enum upkeep {
	UPKEEP_NEIGHBOUR,
	UPKEEP_MULTICAST,
	UPKEEP_DHCP,
	UPKEEP_PATH_MTU,
	/* Any of those, and a connection of this host, as claimed inside a stranger's tunnel. */
	UPKEEP_HEARSAY,
	UPKEEP_HEARSAY_CONNECTION,
	UPKEEP_COUNT,
};

/* What one attach asked for. */
struct settings {
	/* Nothing is dropped from then on, on CLOCK_MONOTONIC. 0 is never. */
	__u64 deadline;
	__u32 spare;
	__u32 cache;
	/* Places in the flow table. Until it is attached, 0 stands for as many as before. */
	__u32 n_flows;
	/* For a second model, and else zeros. */
	struct second_settings {
		__u64 unsure_lead;
		/* What its features need. */
		__u32 state;
		__u32 checksum;
	} second;
	struct action actions[CLASS_SLOTS];
	/* The map that holds model.bin. */
	__u32 model_map_id;
	/* Empty for a filter with no model. */
	char model_name[MODEL_NAME_BYTES];
};

/* A dry run is a trial that ended long ago. */
#define DEADLINE_DRY_RUN 1

/* Each program has its own. `abi` stays first in every version. */
struct policy {
	__u32 abi;
	/* Counts the attaches, from 1. */
	__u32 generation;
	__u32 cpus;
	__u8 slot_of_class[CLASS_SLOTS];
	struct settings now;

	/* The rest is for user space. */
	struct settings before;
	/* A copy of what is in TUNNELS_SECTION. */
	__u32 tunnels;
	/* And of STATE_SECTION. */
	struct state_config state;
	/* In seconds since 1970. */
	__u64 attached_at;
	char slot_names[CLASS_SLOTS][CLASS_NAME_BYTES];
};

/* Handed from each program to the next, as are the CPUs' states, the lists and the taps. */
struct shared {
	/* Under a dispatcher two programs overlap during a swap. This one judges nothing. */
	__u32 muted_generation;
	/* So that a packet pays only for what is in use: a bit for each LIST_TAG, and two flags. */
	__u32 lists;
	__u32 has_rules;
	__u32 has_taps;
	__u64 secret;
	struct tap taps[MAX_TAPS];
	/* When user space last took the expired entries out of the lists. */
	__u64 lists_tidied;
	/* The sizes hold until the first entry expires. 0 while they change. */
	__u64 lists_counted_until;
	__u32 list_sizes[LIST_COUNT];

	struct bucket class_buckets[CLASS_SLOTS];
	struct bucket upkeep_buckets[UPKEEP_COUNT];
	struct bucket tap_buckets[MAX_TAPS];
	__u64 spared_datagrams[SPARED_DATAGRAMS];
	__u64 listed_blocks[LIST_BLOCK_WORDS];
};

struct counter {
	__u64 packets;
	__u64 bytes;
};

struct cpu_state {
	struct workspace workspace;
	union {
		__s64 slots[PIPELINE_SLOTS];
		struct history history;
		/* Before either, a copy to parse. See parse_scattered(). */
		__u8 frame[MAX_PARSED_BYTES];
	};
	struct counter counters[CLASS_SLOTS][REASON_COUNT];
	/* Tokens that this CPU has taken from a bucket and not yet spent. */
	__u8 class_tokens[CLASS_SLOTS];
	__u8 rule_tokens[MAX_RULES];
	__u8 upkeep_tokens[UPKEEP_COUNT];
	__u8 tap_tokens[MAX_TAPS];
	__u64 random;
	struct held_hits held_hits[HELD_HITS];
	/* Of the packet in hand, if the model looks inside tunnels. See bpf/wrapped.h. */
	struct wrapping wrapping;
	bool hearsay;
};
