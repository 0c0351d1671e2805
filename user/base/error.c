// SPDX-License-Identifier: BSD-2-Clause
#include "base/error.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define MESSAGE_SIZE 2048

const char *executable_name = "xdpml";
bool verbose;

static _Thread_local char message[MESSAGE_SIZE];

/* The middle goes: a long value is named before its fault is. */
static void shorten(char out[MESSAGE_SIZE], const char *text)
{
	const int kept = MESSAGE_SIZE / 2 - sizeof("...");
	size_t len = strlen(text);

	if (len < MESSAGE_SIZE)
		memcpy(out, text, len + 1);
	else
		snprintf(out, MESSAGE_SIZE, "%.*s...%.*s", kept, text, kept, text + len - kept);
}

/* `format` has been checked where the caller wrote it. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

/* The first occurrence of `blank` becomes spaces. */
static void format_short(char out[MESSAGE_SIZE], const char *format, va_list args,
			 const char *blank)
{
	int saved_errno = errno;
	autofree char *text = xvasprintf(format, args);
	char *found = strstr(text, blank);

	if (found)
		memset(found, ' ', strlen(blank));
	shorten(out, text);
	errno = saved_errno;
}

/*
 * A second formatting, with neither the format's newlines nor those of a quoted error_message(),
 * shows which newlines are a user's. Those become \x0a.
 */
static char *format_lines(const char *format, va_list args)
{
	char text[MESSAGE_SIZE], flat[MESSAGE_SIZE];
	autofree char *flat_format = xstrdup(format);
	va_list again;

	for (char *at = flat_format; (at = strchr(at, '\n'));)
		*at = ' ';
	va_copy(again, args);
	format_short(text, format, args, "");
	format_short(flat, flat_format, again, message);
	va_end(again);

	char *lines = xcalloc(strlen(text) + 1, strlen("\\x0a")), *end = lines;

	for (size_t i = 0; text[i]; i++)
		end = flat[i] == '\n' ? stpcpy(end, "\\x0a") : mempcpy(end, text + i, 1);
	return lines;
}

/* The arguments of the variadic function that it stands in, formatted. */
#define FORMAT_LINES(format)                              \
	({                                                \
		va_list args;                             \
		va_start(args, format);                   \
		char *lines = format_lines(format, args); \
		va_end(args);                             \
		lines;                                    \
	})

static void keep(const char *first, const char *separator, const char *second)
{
	int saved_errno = errno;
	autofree char *text = xasprintf("%s%s%s", first, separator, second);

	shorten(message, text);
	errno = saved_errno;
}

void error_set(const char *format, ...)
{
	autofree char *text = FORMAT_LINES(format);

	error_restore(text);
}

void error_prefix(const char *format, ...)
{
	autofree char *context = FORMAT_LINES(format);

	keep(context, ": ", message);
}

void error_add_line(const char *format, ...)
{
	autofree char *line = FORMAT_LINES(format);

	keep(message, "\n", line);
}

void error_restore(const char *saved)
{
	keep(saved, "", "");
}

const char *error_message(void)
{
	return message;
}

/* A message that nobody reads must not end the work, as in `xdpml train ... 2>&1 | head -1`. */
static void print_without_sigpipe(const char *line)
{
	sigset_t broken_pipe, before;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
	if (fputs(line, stderr) == EOF)
		sigtimedwait(&broken_pipe, NULL, &(struct timespec){});
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void print_lines(const char *label, const char *lines)
{
	int indent = strlen(executable_name) + 2;
	char text[MESSAGE_SIZE];

	shorten(text, lines);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		autofree char *shown = text_printable(line);
		autofree char *whole =
			line == text ? xasprintf("%s: %s%s\n", executable_name, label, shown) :
				       xasprintf("%*s%s\n", indent, "", shown);

		print_without_sigpipe(whole);
	}
}

void error_print(void)
{
	print_lines("", message);
}

void warning(const char *format, ...)
{
	autofree char *text = FORMAT_LINES(format);

	print_lines("warning: ", text);
}

void notice(const char *format, ...)
{
	autofree char *text = FORMAT_LINES(format);

	print_lines("", text);
}
