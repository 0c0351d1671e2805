/* SPDX-License-Identifier: BSD-2-Clause */
/* cmocka, with what it needs before it. Its fail() gives way to that of base/error.h. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#undef fail
#undef fail_msg

#include "base/error.h"
#include "base/memory.h"

/* _fail() does not return, but only abort() tells the compiler so. */
#define fail_msg(...)                      \
	do {                               \
		print_error(__VA_ARGS__);  \
		print_error("\n");         \
		_fail(__FILE__, __LINE__); \
		abort();                   \
	} while (0)

/* For a call that returns non-zero after setting the error. */
#define assert_succeeds(failed)                                       \
	do {                                                          \
		if (failed)                                           \
			fail_msg("%s: %s", #failed, error_message()); \
	} while (0)

static inline void skip_because(const char *reason)
{
	print_message("%s\n", reason);
	skip();
}
