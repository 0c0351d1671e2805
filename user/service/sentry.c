// SPDX-License-Identifier: BSD-2-Clause
#include "service/sentry.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

struct sentry {
	/* The thread's own until it is joined. */
	struct guard *guard;
	pthread_t thread;
	atomic_bool stopping;
	char *_Atomic error;

	pthread_mutex_t state_lock;
	struct guard_state state;
};

static void publish_state(struct sentry *sentry)
{
	pthread_mutex_lock(&sentry->state_lock);
	sentry->state = guard_state(sentry->guard);
	pthread_mutex_unlock(&sentry->state_lock);
}

static void *keep_watch(void *context)
{
	struct sentry *sentry = context;
	uint64_t next;

	while (!sentry->stopping) {
		if (guard_step(sentry->guard, &next)) {
			sentry->error = xstrdup(error_message());
			break;
		}
		publish_state(sentry);

		struct timespec wait = time_until(next, kernel_now());

		nanosleep(&wait, NULL);
	}
	return NULL;
}

static void release(struct sentry *sentry)
{
	guard_stop(sentry->guard);
	free(sentry->error);
	free(sentry);
}

struct sentry *sentry_start(const char *interface, const struct guard_options *options)
{
	struct guard *guard = guard_start(interface, options);

	if (!guard)
		return NULL;

	struct sentry *sentry = xcalloc(1, sizeof(*sentry));

	sentry->guard = guard;
	pthread_mutex_init(&sentry->state_lock, NULL);
	publish_state(sentry);
	if (!thread_start(&sentry->thread, keep_watch, sentry))
		return sentry;
	release(sentry);
	return NULL;
}

void sentry_stop(struct sentry *sentry)
{
	sentry->stopping = true;
	pthread_join(sentry->thread, NULL);
	release(sentry);
}

int sentry_check(const struct sentry *sentry)
{
	const char *error = sentry->error;

	return error ? fail_again(error) : 0;
}

struct guard_state sentry_state(struct sentry *sentry)
{
	pthread_mutex_lock(&sentry->state_lock);
	struct guard_state state = sentry->state;
	pthread_mutex_unlock(&sentry->state_lock);

	return state;
}
