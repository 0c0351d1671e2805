/* SPDX-License-Identifier: BSD-2-Clause */
/* Whole files, read with a limit and replaced atomically. Errors name the path. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

/* A zero byte follows the contents, so that text can be used as a string. */
int file_read(const char *path, size_t limit, struct buffer *contents);
/* Gives only the start of a file that does not begin with `mark`, which is enough to refuse it. */
int file_read_if_marked(const char *path, const char *mark, size_t limit, struct buffer *contents);

/* Sets only errno. */
int file_write_all(int fd, const uint8_t *data, size_t len);

/* Whatever happens, `path` holds either its old contents or all of the new ones. */
int file_replace(const char *path, const void *data, size_t len);

/* Whether both paths lead to one regular file. */
bool file_is_same(const char *a, const char *b);

/* Tells before a long job whether file_replace() could work. Changes nothing. */
int file_check_replaceable(const char *path);

/* These fail if writing the output would destroy an input. "-" is standard input. */
int file_check_not_input(const char *output, const char *input);
int file_check_not_among(const char *output, const struct strings *inputs);
