/* SPDX-License-Identifier: BSD-2-Clause */
/* For code that both XDP and the host compile, and that the verifier must follow. */
#pragma once

#include "headers/compiler.h"

/* Global in BPF, so that the verifier goes through it once and not once for each call. */
#ifdef __bpf__
#define SUBPROGRAM __noinline
#else
#define SUBPROGRAM static inline
#endif

/* The same index, in a way that the verifier can follow. */
static __always_inline __u64 below(__u64 index, __u64 count)
{
	opaque(index);
	return index < count ? index : count - 1;
}
