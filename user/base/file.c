// SPDX-License-Identifier: BSD-2-Clause
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#define READ_SIZE 65536

int file_read_if_marked(const char *path, const char *mark, size_t limit, struct buffer *contents)
{
	scoped(buffer_free) struct buffer read_so_far = {};
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fail("%s: %m", path);

	while ((size_t)status.st_size <= limit && read_so_far.len <= limit) {
		ssize_t got = read(fd, buffer_extend(&read_so_far, READ_SIZE), READ_SIZE);

		if (got < 0)
			return fail("%s: %m", path);
		read_so_far.len -= READ_SIZE - got;
		if (!got || memcmp(read_so_far.data, mark, MIN(read_so_far.len, strlen(mark)))) {
			*contents = take(read_so_far);
			return 0;
		}
	}
	return fail("%s: larger than the limit of %s", path, text_bytes(limit).text);
}

int file_read(const char *path, size_t limit, struct buffer *contents)
{
	return file_read_if_marked(path, "", limit, contents);
}

int file_write_all(int fd, const uint8_t *data, size_t len)
{
	while (len) {
		ssize_t wrote = write(fd, data, len);

		if (wrote < 0)
			return -1;
		data += wrote;
		len -= wrote;
	}
	return 0;
}

/* A symbolic link stays a link: it is its target that gets replaced. */
static char *resolve(const char *path)
{
	return realpath(path, NULL) ?: xstrdup(path);
}

static int copy_permissions(int fd, const char *target)
{
	struct stat old;

	if (stat(target, &old))
		return 0;
	/* Only root may give a file away. Anyone else ends up owning it, as with any editor. */
	if (fchown(fd, old.st_uid, old.st_gid) && errno != EPERM)
		return -1;
	return fchmod(fd, old.st_mode & ACCESSPERMS);
}

static int write_and_rename(const char *target, const void *data, size_t len)
{
	autofree char *copy = xstrdup(target);
	const char *folder = dirname(copy);
	autofree char *temporary = xasprintf("%s/.xdpml-%08x", folder, arc4random());
	autoclose int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);

	if (fd < 0)
		return fail("%m");
	if (copy_permissions(fd, target) || file_write_all(fd, data, len) || fsync(fd) ||
	    rename(temporary, target)) {
		error_set("%m");
		unlink(temporary);
		return -1;
	}

	/* The new contents are in place already; this only hurries the new name to the disk. */
	autoclose int folder_fd = open(folder, O_DIRECTORY | O_CLOEXEC);

	if (folder_fd >= 0)
		fsync(folder_fd);
	return 0;
}

static bool is_special(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

int file_replace(const char *path, const void *data, size_t len)
{
	/* Renaming over /dev/null or a pipe would destroy it. */
	if (is_special(path)) {
		autoclose int fd = open(path, O_WRONLY | O_CLOEXEC);

		return fd < 0 || file_write_all(fd, data, len) ? fail("%s: %m", path) : 0;
	}

	autofree char *target = resolve(path);
	sigset_t all, before;

	/* Ctrl-C waits, so that it leaves no temporary file behind. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	int result = write_and_rename(target, data, len);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	return result ? fail_in("%s", path) : 0;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && S_ISREG(x.st_mode) && x.st_dev == y.st_dev &&
	       x.st_ino == y.st_ino;
}

int file_check_replaceable(const char *path)
{
	autofree char *target = resolve(path);
	struct stat status;

	if (!strcmp(path, "-"))
		return fail(
			"this command cannot write to standard output; name a file in place of -");
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return fail("%s: %s", path, strerror(EISDIR));
	if (access(is_special(path) ? path : dirname(target), W_OK))
		return fail("%s: %m", path);
	return 0;
}

int file_check_not_input(const char *output, const char *input)
{
	if (file_is_same(strcmp(input, "-") ? input : "/dev/stdin", output))
		return fail("%s is both an input and the output", output);
	return 0;
}

int file_check_not_among(const char *output, const struct strings *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		if (file_check_not_input(output, inputs->items[i]))
			return -1;
	return 0;
}
