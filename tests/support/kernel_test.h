/* SPDX-License-Identifier: BSD-2-Clause */
/* What a test of the kernel may need, and is skipped without. */
#pragma once

#include "tests/support/test.h"

#include <glob.h>

#include "xdp/kernel.h"

static inline void require_kernel(void)
{
	if (kernel_require_privileges())
		skip_because("loading BPF programs needs root");
}

static inline void require_real_cpu(void)
{
	if (getenv("XDPML_VM"))
		skip_because("too slow under emulation");
}

/* The public floods and benign captures. Call it first: a skip frees nothing. */
static inline glob_t real_captures(void)
{
	const char *data = getenv("XDPML_DATA");
	glob_t paths;

	if (!data)
		skip_because("XDPML_DATA is not set");
	require_real_cpu();
	require_kernel();

	autofree char *pattern = xasprintf("%s/{attack,benign}/*", data);

	assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &paths), 0);
	return paths;
}
