// SPDX-License-Identifier: BSD-2-Clause
#include "train/workers.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/thread.h"

/* More gain little, and each has its own working memory. */
#define MAX_DEFAULT_THREADS 8

struct workers {
	pthread_t threads[MAX_THREADS];
	unsigned int n_helpers;

	pthread_mutex_t lock;
	pthread_cond_t posted, finished;
	worker_task *task;
	void *context;
	size_t n_tasks, n_started, n_done;
	bool closing;
};

/* Called with the lock held. */
static void run_tasks(struct workers *workers)
{
	while (workers->n_started < workers->n_tasks) {
		size_t task = workers->n_started++;

		pthread_mutex_unlock(&workers->lock);
		workers->task(workers->context, task);
		pthread_mutex_lock(&workers->lock);
		if (++workers->n_done == workers->n_tasks)
			pthread_cond_signal(&workers->finished);
	}
}

static void *help(void *argument)
{
	struct workers *workers = argument;

	pthread_mutex_lock(&workers->lock);
	for (run_tasks(workers); !workers->closing; run_tasks(workers))
		pthread_cond_wait(&workers->posted, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

static unsigned int usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

struct workers *workers_new(unsigned int n_threads)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));

	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->posted, NULL);
	pthread_cond_init(&workers->finished, NULL);
	if (!n_threads)
		n_threads = MIN(usable_cpus(), MAX_DEFAULT_THREADS);
	while (workers->n_helpers + 1 < MIN(n_threads, MAX_THREADS) &&
	       !thread_start(&workers->threads[workers->n_helpers], help, workers))
		workers->n_helpers++;
	return workers;
}

void workers_free(struct workers *workers)
{
	pthread_mutex_lock(&workers->lock);
	workers->closing = true;
	pthread_cond_broadcast(&workers->posted);
	pthread_mutex_unlock(&workers->lock);
	for (unsigned int i = 0; i < workers->n_helpers; i++)
		pthread_join(workers->threads[i], NULL);
	free(workers);
}

unsigned int workers_count(const struct workers *workers)
{
	return workers ? workers->n_helpers + 1 : 1;
}

void workers_run(struct workers *workers, size_t n_tasks, worker_task *task, void *context)
{
	if (n_tasks == 1 || workers_count(workers) == 1) {
		for (size_t i = 0; i < n_tasks; i++)
			task(context, i);
		return;
	}

	pthread_mutex_lock(&workers->lock);
	workers->task = task;
	workers->context = context;
	workers->n_tasks = n_tasks;
	workers->n_started = workers->n_done = 0;
	pthread_cond_broadcast(&workers->posted);
	run_tasks(workers);
	while (workers->n_done < n_tasks)
		pthread_cond_wait(&workers->finished, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
}

struct attempts {
	fallible_task *task;
	void *context;
	/* One for each task, since a thread's errors are its own. */
	char **errors;
	atomic_bool failed;
};

static void attempt(void *context, size_t task)
{
	struct attempts *attempts = context;

	if (attempts->failed || !attempts->task(attempts->context, task))
		return;
	attempts->errors[task] = xstrdup(error_message());
	attempts->failed = true;
}

int workers_try(struct workers *workers, size_t n_tasks, fallible_task *task, void *context)
{
	autofree char **errors = xcalloc(n_tasks, sizeof(*errors));
	struct attempts attempts = { task, context, errors };

	workers_run(workers, n_tasks, attempt, &attempts);
	for (size_t i = n_tasks; i--;) {
		if (errors[i])
			error_restore(errors[i]);
		free(errors[i]);
	}
	return attempts.failed ? -1 : 0;
}
