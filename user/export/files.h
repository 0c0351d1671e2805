/* SPDX-License-Identifier: BSD-2-Clause */
/* The files of an export. They gather in memory, so that a refusal leaves the folder as it was. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/bytes.h"

struct export_file {
	char *name;
	struct buffer text;
	FILE *stream;
};

struct export_files {
	struct export_file **items;
	size_t count;
	/* Then only their owner may read them. */
	bool hold_secret;
};

/* A new file, to write to and leave open. */
FILE *export_file(struct export_files *files, const char *name);
/* What a file holds so far, or NULL if there is none. */
const char *export_file_text(const struct export_files *files, const char *name);
/* Makes the folder if need be. No file is replaced until all are on disk. Others there stay. */
int export_files_save(const struct export_files *files, const char *folder);
void export_files_free(struct export_files *files);
