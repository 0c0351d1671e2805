// SPDX-License-Identifier: BSD-2-Clause
#include "base/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A time namespace shifts a process's clock, and not the one that programs read. */
static uint64_t namespace_offset;

static void read_namespace_offset(void)
{
	FILE *offsets = fopen("/proc/self/timens_offsets", "re");
	char line[64], *end;

	if (!offsets)
		return;
	/* The first line is "monotonic SECONDS NANOSECONDS". */
	if (fgets(line, sizeof(line), offsets)) {
		namespace_offset = strtoll(line + strcspn(line, " "), &end, 10) * NS_PER_SECOND;
		namespace_offset += strtoull(end, NULL, 10);
	}
	fclose(offsets);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

uint64_t kernel_now(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_namespace_offset);
	return read_clock(CLOCK_MONOTONIC) - namespace_offset;
}

uint64_t kernel_clock_offset(void)
{
	uint64_t now = kernel_now();

	return read_clock(CLOCK_REALTIME) - now;
}

double cpu_nanoseconds(void)
{
	return (double)read_clock(CLOCK_THREAD_CPUTIME_ID);
}
