/* SPDX-License-Identifier: BSD-2-Clause */
/* Which instructions hot loops may use. Each gives the same results with any of them. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2,fma")))

static inline bool may_use_avx2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
	       !getenv("XDPML_NO_AVX2");
}

static inline bool may_use_avx512(void)
{
	return may_use_avx2() && __builtin_cpu_supports("avx512dq") && !getenv("XDPML_NO_AVX512");
}
#else
#define FOR_AVX2

static inline bool may_use_avx2(void)
{
	return false;
}
#endif
