/* SPDX-License-Identifier: BSD-2-Clause */
/* Threads that share out numbered tasks. NULL stands for the calling thread alone. */
#pragma once

#include "base/memory.h"

#define MAX_THREADS 256

struct workers;

typedef void worker_task(void *context, size_t task);
typedef int fallible_task(void *context, size_t task);

/* The caller counts as one of the threads. 0 asks for one a CPU, up to a few. */
struct workers *workers_new(unsigned int n_threads);
void workers_free(struct workers *workers);
DEFINE_CLEANUP(struct workers *, workers_free)

unsigned int workers_count(const struct workers *workers);
/* Returns when every task has run. A task must not use the same workers. */
void workers_run(struct workers *workers, size_t n_tasks, worker_task *task, void *context);
/* Likewise, but none starts once one has failed. Fails as the first of those did. */
int workers_try(struct workers *workers, size_t n_tasks, fallible_task *task, void *context);

/* Where share `i` of `n_shares` starts, among `count` items. */
static inline size_t share_start(size_t count, size_t i, size_t n_shares)
{
	return count * i / n_shares;
}
