// SPDX-License-Identifier: BSD-2-Clause
#include "base/thread.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	int error = pthread_create(thread, NULL, run, context);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	return error ? fail("cannot start a thread: %s", strerror(error)) : 0;
}

struct job {
	int (*call)(void *context);
	void *context;
};

/* Gives a copy of the error, or NULL. */
static void *run_apart(void *context)
{
	const struct job *job = context;
	/* A copy would keep a socket in its epoll set after another thread had closed it. */
	bool is_apart = !close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
	char *error = job->call(job->context) ? xstrdup(error_message()) : NULL;

	/* Joining does not wait for the table to go, and what is left in it may hold locks. */
	if (is_apart)
		close_range(STDERR_FILENO + 1, ~0U, 0);
	return error;
}

int thread_call_apart(int (*call)(void *context), void *context)
{
	struct job job = { call, context };
	autofree void *error = NULL;
	pthread_t thread;

	if (thread_start(&thread, run_apart, &job))
		return -1;
	pthread_join(thread, &error);
	return error ? fail_again(error) : 0;
}
