/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The one way to fail: record a message and return -1, or NULL from a function that returns a
 * pointer. Only the outermost caller prints it. A message names the thing and the fault; a
 * second line, if there is one, gives the way out. Only a newline in the format starts a line, so
 * that a user's name cannot. An argument may be error_message(), which keeps its lines.
 */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

void error_set(const char *format, ...) PRINTF_LIKE(1);
/* Puts "CONTEXT: " before the message that is already there. */
void error_prefix(const char *format, ...) PRINTF_LIKE(1);
void error_add_line(const char *format, ...) PRINTF_LIKE(1);
const char *error_message(void);
/* Puts back a copy of error_message(), after other failures or from another thread. */
void error_restore(const char *saved);
void error_print(void);

/* Macros, so that compilers and analysers see the value. "%m" gives errno's text. */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
#define fail_in(...) (error_prefix(__VA_ARGS__), -1)
#define fail_hint(...) (error_add_line(__VA_ARGS__), -1)
#define fail_again(saved) (error_restore(saved), -1)

/* To stderr, with control characters made harmless. */
void warning(const char *format, ...) PRINTF_LIKE(1);
void notice(const char *format, ...) PRINTF_LIKE(1);

/* Begins each message. */
extern const char *executable_name;
/* Set by -v: libraries may then say what they are doing. */
extern bool verbose;
