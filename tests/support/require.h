/* SPDX-License-Identifier: BSD-2-Clause */
/* For code that fuzzers and benchmarks run too, and that so has no cmocka to fail through. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "base/error.h"

static inline void require(bool condition)
{
	if (!condition) {
		error_print();
		abort();
	}
}
