/* SPDX-License-Identifier: BSD-2-Clause */
/* What learn.h keeps: an agent for each path, and the Q-table that they share. */
#pragma once

#include "headers/compiler.h"

#define MAX_PATHS 8

#define FIXED_SHIFT 16
#define FIXED_ONE (1 << FIXED_SHIFT)

/* A weight is a share times a factor. */
#define SHARE_ONE 4096

#define N_ACTIONS 5
#define HOLD (N_ACTIONS / 2)

/* Both sides of the state run from 0 to STATE_SPAN - 1. */
#define STATE_SPAN 64
/* The congestion that lies half way. Small values need the finer steps. */
#define STATE_KNEE (FIXED_ONE / 8)
#define MAX_TILINGS 4
/* The first tiling has five gaps, of which the middle one is none, and a single level. */
#define GAP_WIDTH 13
#define GAP_TILES 6
#define LEVEL_WIDTH STATE_SPAN
#define LEVEL_TILES 2

/* With every path below this there is no reason to disturb the split. A power of 2. */
#define CALM (FIXED_ONE / 64)
/* An action seldom tried is given this over its tries, or one unlucky reward would rule it out. */
#define OPTIMISM (FIXED_ONE / 12)

#define DEFAULT_RATE 0.03
#define DEFAULT_DISCOUNT 0.25
#define DEFAULT_EXPLORE 0.05
/* A reward is within 2, so values stay far inside 32 bits. */
#define MAX_DISCOUNT 0.99

enum algorithm {
	Q_LEARNING,
	SARSA,
};

struct tile {
	__s32 values[N_ACTIONS];
	__u32 visits[N_ACTIONS];
};

struct state {
	__u32 gap;
	__u32 level;
};

struct agent {
	/* Given before each step. Congestion is from 0 to FIXED_ONE. */
	__u32 congestion;
	__u32 flows;
	/* Packets a round that got through. */
	__u32 sent;
	/* The result. */
	__u32 weight;

	/* The step that waits for its reward. */
	bool acting;
	__u32 action;
	__s32 gap;
	__u32 share;
	struct state state;
};

struct learner {
	enum algorithm algorithm;
	/* Alpha, gamma and epsilon, from 0 to FIXED_ONE. */
	__u32 rate;
	__u32 discount;
	__u32 explore;

	__u64 random;
	__u64 updates;
	struct agent agents[MAX_PATHS];
	struct tile tiles[MAX_TILINGS][GAP_TILES][LEVEL_TILES];
};
