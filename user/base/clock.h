/* SPDX-License-Identifier: BSD-2-Clause */
/* Clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "base/quantity.h"

/* The monotonic clock, as BPF programs read it. It stops while the machine is suspended. */
uint64_t kernel_now(void);
/* From that clock to the time of day. */
uint64_t kernel_clock_offset(void);

/* This thread's CPU time, which other work disturbs less than it does the wall clock. */
double cpu_nanoseconds(void);

/* For ppoll() and its like. Zero once the deadline has passed. */
static inline struct timespec time_until(uint64_t deadline, uint64_t now)
{
	uint64_t wait = deadline > now ? deadline - now : 0;

	return (struct timespec){ (time_t)(wait / NS_PER_SECOND), (long)(wait % NS_PER_SECOND) };
}
