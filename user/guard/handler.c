// SPDX-License-Identifier: BSD-2-Clause
#include "guard/handler.h"

#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "guard/errands.h"

#define CALL_SECONDS 30
#define STOP_SECONDS 3
#define POLL_US 10000

struct handler {
	struct strings words;
	char *interface;
	struct errands *errands;
	_Atomic uint64_t give_up_at;
};

struct call {
	struct handler *handler;
	char *event, *input;
};

static int spawn(char **words, int input, pid_t *pid)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	/* A session of its own, so that its children can be ended with it. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
	/* Standard output holds nothing but events. */
	posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

	int error = posix_spawn(pid, words[0], &files, &attributes, words, environ);

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return error ? fail("%s", strerror(error)) : 0;
}

static int await(const struct handler *handler, pid_t pid)
{
	uint64_t deadline = kernel_now() + CALL_SECONDS * NS_PER_SECOND;
	int status = 0;

	while (!waitpid(pid, &status, WNOHANG)) {
		if (kernel_now() > MIN(deadline, handler->give_up_at)) {
			kill(-pid, SIGKILL);
			waitpid(pid, NULL, 0);
			return fail("took too long, and was killed");
		}
		usleep(POLL_US);
	}
	if (WIFSIGNALED(status))
		return fail("%s", strsignal(WTERMSIG(status)));
	return status ? fail("exited with %d", WEXITSTATUS(status)) : 0;
}

static int run(const struct call *call)
{
	const struct handler *handler = call->handler;
	size_t count = handler->words.count;
	autofree char **words = xcalloc(count + 3, sizeof(*words));
	/* A file, because a pipe would block on a program that does not read. */
	autoclose int input = memfd_create("event", MFD_CLOEXEC);
	pid_t pid;

	if (kernel_now() > handler->give_up_at)
		return fail("not run, since guard is stopping");
	if (input < 0 || pwrite(input, call->input, strlen(call->input), 0) < 0)
		return fail("%m");
	memcpy(words, handler->words.items, count * sizeof(*words));
	words[count] = call->event;
	words[count + 1] = handler->interface;
	return spawn(words, input, &pid) ?: await(handler, pid);
}

static void run_errand(void *job, bool skipped)
{
	autofree struct call *call = job;

	if (!skipped && run(call))
		warning("%s, for \"%s\": %s", call->handler->words.items[0], call->event,
			error_message());
	free(call->event);
	free(call->input);
}

struct handler *handler_start(const struct strings *words, const char *interface)
{
	autofree struct handler *handler = xcalloc(1, sizeof(*handler));
	const char *path = words->items[0];
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return fail_null("%s: %m\ngive the path of a program; no shell reads it", path);
	if (!S_ISREG(status.st_mode))
		return fail_null("%s: not a program", path);
	handler->errands = errands_start("calls of the program");
	if (!handler->errands)
		return NULL;
	for (size_t i = 0; i < words->count; i++)
		strings_add(&handler->words, words->items[i]);
	handler->interface = xstrdup(interface);
	handler->give_up_at = UINT64_MAX;
	return take(handler);
}

void handler_call(struct handler *handler, const char *event, const char *input)
{
	struct call call = { handler, xstrdup(event), xstrdup(input) };

	errands_add(handler->errands, run_errand, xmemdup(&call, 1, sizeof(call)));
}

void handler_stop(struct handler *handler)
{
	if (!handler)
		return;
	handler->give_up_at = kernel_now() + STOP_SECONDS * NS_PER_SECOND;
	errands_finish(handler->errands);
	strings_free(&handler->words);
	free(handler->interface);
	free(handler);
}
