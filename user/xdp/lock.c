// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "xdp/pins.h"

#define LOCK_PATH LOCK_FOLDER "/lock"

/* A second descriptor of the lock, which holds it after the first is closed. */
static _Thread_local int *lock_keeper;

void filter_keep_next_lock(int *fd)
{
	lock_keeper = fd;
}

int lock_file_open(const char *path)
{
	mkdir(LOCK_FOLDER, S_IRWXU);

	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);

	return fd < 0 ? fail("%s: %m", path) : fd;
}

int filter_lock(void)
{
	autoclose int fd = lock_file_open(LOCK_PATH);

	if (fd < 0)
		return -1;
	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)))
		return fail(LOCK_PATH ": %m");
	if (lock_keeper)
		*take(lock_keeper) = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return take_descriptor(&fd);
}

int hook_find_locked(const char *interface, struct hook *hook)
{
	autoclose int lock = hook_find(interface, hook) ?: filter_lock();

	if (lock < 0)
		return -1;
	if (hook_refresh(hook))
		return fail_in("%s", interface);
	pins_sweep(hook);
	return take_descriptor(&lock);
}
