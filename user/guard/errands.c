// SPDX-License-Identifier: BSD-2-Clause
#include "guard/errands.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

#define MAX_WAITING 16

struct waiting {
	errand *run;
	void *job;
};

struct errands {
	const char *name;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct waiting queue[MAX_WAITING];
	size_t added, taken, skipped;
	bool finishing;
};

/* `run` is NULL after the last. */
static struct waiting wait_for_next(struct errands *errands, size_t *skipped)
{
	struct waiting next = {};

	pthread_mutex_lock(&errands->lock);
	while (errands->taken == errands->added && !errands->finishing)
		pthread_cond_wait(&errands->changed, &errands->lock);
	if (errands->taken < errands->added)
		next = errands->queue[errands->taken++ % MAX_WAITING];
	*skipped = take(errands->skipped);
	pthread_mutex_unlock(&errands->lock);
	return next;
}

static void *work(void *context)
{
	struct errands *errands = context;
	size_t skipped;

	for (struct waiting next; (next = wait_for_next(errands, &skipped)).run;) {
		if (skipped)
			warning("%s come too fast, so %zu were left out", errands->name, skipped);
		next.run(next.job, false);
	}
	return NULL;
}

struct errands *errands_start(const char *name)
{
	autofree struct errands *errands = xcalloc(1, sizeof(*errands));

	*errands = (struct errands){ name, .lock = PTHREAD_MUTEX_INITIALIZER,
				     .changed = PTHREAD_COND_INITIALIZER };
	return thread_start(&errands->thread, work, errands) ? NULL : take(errands);
}

void errands_add(struct errands *errands, errand *run, void *job)
{
	struct waiting oldest = {};

	pthread_mutex_lock(&errands->lock);
	if (errands->added - errands->taken == MAX_WAITING) {
		oldest = errands->queue[errands->taken++ % MAX_WAITING];
		errands->skipped++;
	}
	errands->queue[errands->added++ % MAX_WAITING] = (struct waiting){ run, job };
	pthread_cond_signal(&errands->changed);
	pthread_mutex_unlock(&errands->lock);
	if (oldest.run)
		oldest.run(oldest.job, true);
}

void errands_finish(struct errands *errands)
{
	if (!errands)
		return;
	pthread_mutex_lock(&errands->lock);
	errands->finishing = true;
	pthread_cond_signal(&errands->changed);
	pthread_mutex_unlock(&errands->lock);
	pthread_join(errands->thread, NULL);
	free(errands);
}
