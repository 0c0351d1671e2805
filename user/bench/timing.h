/* SPDX-License-Identifier: BSD-2-Clause */
/* Nanoseconds a packet on one core, with the cost of the harness taken off. */
#pragma once

#include "bench/frames.h"
#include "xdp/program.h"
#include "xdp/settings.h"

/* A run has this many packets, going round the frames as often as that takes. */
struct timing_plan {
	size_t packets;
	uint32_t rounds;
};

/* Long enough for the CPU's caches to settle, as they do in a flood. */
#define STEADY_PACKETS (1 << 19)

/* Loads the whole filter, attached to nothing. Returns its descriptor. */
int timing_load_filter(struct program *program, const struct bundle *bundle,
		       const struct attach_options *options);

/*
 * In each round the programs run in turn. Gives each one's median.
 * The programs must have been loaded with BPF_F_XDP_HAS_FRAGS.
 */
int timing_in_xdp(const struct frames *frames, const int *programs, size_t count,
		  struct timing_plan plan, double *nanoseconds);

/* The parser and the CPU engine. */
double timing_on_cpu(const struct frames *frames, const struct bundle *bundle,
		     struct timing_plan plan);

/* Reorders the values. */
double median(double *values, size_t count);
