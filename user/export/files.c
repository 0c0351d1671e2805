// SPDX-License-Identifier: BSD-2-Clause
#include "export/files.h"

#include <errno.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

static ssize_t append_text(void *text, const char *data, size_t len)
{
	put_bytes(text, data, len);
	return (ssize_t)len;
}

/* open_memstream() copies all that it holds each time it grows, and so needs twice the memory. */
FILE *export_file(struct export_files *files, const char *name)
{
	struct export_file *file = xcalloc(1, sizeof(*file));

	file->name = xstrdup(name);
	file->stream =
		fopencookie(&file->text, "w", (cookie_io_functions_t){ .write = append_text });
	/* It fails only for lack of memory. */
	if (!file->stream)
		abort();
	__fsetlocking(file->stream, FSETLOCKING_BYCALLER);
	*append(files->items, files->count) = file;
	return file->stream;
}

const char *export_file_text(const struct export_files *files, const char *name)
{
	for (size_t i = 0; i < files->count; i++) {
		struct export_file *file = files->items[i];

		if (strcmp(file->name, name) != 0)
			continue;
		/* A zero byte after the end, which is no part of the file. */
		fflush(file->stream);
		put_bytes(&file->text, "", 1);
		file->text.len--;
		return (char *)file->text.data;
	}
	return NULL;
}

static int write_then_rename(const struct export_files *files, const char *folder,
			     struct strings *drafts)
{
	scoped(strings_free) struct strings paths = {};

	for (size_t i = 0; i < files->count; i++) {
		const struct export_file *file = files->items[i];
		autofree char *draft = xasprintf("%s/.xdpml-%08x", folder, arc4random());
		autofree char *path = xasprintf("%s/%s", folder, file->name);

		strings_add(drafts, draft);
		strings_add(&paths, path);
		if (file_check_replaceable(path))
			return -1;
		if (fflush(file->stream) || file_replace(draft, file->text.data, file->text.len))
			return fail("%s: %m", path);
	}
	for (size_t i = 0; i < paths.count; i++)
		if (rename(drafts->items[i], paths.items[i]))
			return fail("%s: %m", paths.items[i]);
	return 0;
}

int export_files_save(const struct export_files *files, const char *folder)
{
	scoped(strings_free) struct strings drafts = {};
	bool made = !mkdir(folder, ACCESSPERMS);
	sigset_t all, before;

	if (!made && errno != EEXIST)
		return fail("%s: %m", folder);

	/* Ctrl-C waits, so that it cannot leave a program beside another model's entries. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	mode_t mask = umask(S_IRWXG | S_IRWXO);

	if (!files->hold_secret)
		umask(mask);

	int result = write_then_rename(files, folder, &drafts);

	umask(mask);
	for (size_t i = 0; result && i < drafts.count; i++)
		unlink(drafts.items[i]);
	if (result && made)
		rmdir(folder);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return result;
}

void export_files_free(struct export_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		fclose(files->items[i]->stream);
		free(files->items[i]->name);
		buffer_free(&files->items[i]->text);
		free(files->items[i]);
	}
	free(take(*files).items);
}
