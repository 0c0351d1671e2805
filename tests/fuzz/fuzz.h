/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include <stdio.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/text.h"
#include "tests/support/require.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

/* The path of a file in memory that holds these bytes until the next call. */
static inline struct short_text fuzz_file(const uint8_t *data, size_t len)
{
	static int fd = -1;
	struct short_text path;

	if (fd < 0)
		fd = memfd_create("fuzz", 0);
	require(!ftruncate(fd, 0) && pwrite(fd, data, len, 0) == (ssize_t)len);
	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}
