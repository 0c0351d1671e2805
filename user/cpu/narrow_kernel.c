// SPDX-License-Identifier: BSD-2-Clause
/* For each kind of CPU, the two operations that C cannot spell, and then the loops over them. */
#include "cpu/narrow.h"

typedef int32_t portable_vector __attribute__((vector_size(16)));
typedef uint32_t unsigned_vector __attribute__((vector_size(16)));

static __always_inline unsigned_vector lower_half(portable_vector pairs)
{
	return (unsigned_vector)((portable_vector)((unsigned_vector)pairs << 16) >> 16);
}

/* sums += a.lower * b.lower + a.upper * b.upper */
static __always_inline portable_vector portable_add_products(portable_vector sums,
							     portable_vector a, portable_vector b)
{
	return (portable_vector)((unsigned_vector)sums + lower_half(a) * lower_half(b) +
				 (unsigned_vector)((a >> 16) * (b >> 16)));
}

static __always_inline portable_vector portable_clamp(portable_vector x, portable_vector lo,
						      portable_vector hi)
{
	x ^= (x ^ lo) & (x < lo);
	return x ^ ((x ^ hi) & (x > hi));
}

#define KERNEL(name) portable_##name
#define TARGET
#define VECTORS 2
#include "cpu/narrow_kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL(name) avx2_##name
#define TARGET FOR_AVX2
#define VECTORS 2

typedef int32_t avx2_vector __attribute__((vector_size(32)));

static TARGET __always_inline avx2_vector avx2_add_products(avx2_vector sums, avx2_vector a,
							    avx2_vector b)
{
	return (avx2_vector)_mm256_add_epi32((__m256i)sums,
					     _mm256_madd_epi16((__m256i)a, (__m256i)b));
}

static TARGET __always_inline avx2_vector avx2_clamp(avx2_vector x, avx2_vector lo, avx2_vector hi)
{
	return (avx2_vector)_mm256_min_epi32(_mm256_max_epi32((__m256i)x, (__m256i)lo),
					     (__m256i)hi);
}

#include "cpu/narrow_kernel.h"

#define KERNEL(name) avx512_##name
#define TARGET __attribute__((target("avx512f,avx512vnni")))
#define VECTORS 4

typedef int32_t avx512_vector __attribute__((vector_size(64)));

static TARGET __always_inline avx512_vector avx512_add_products(avx512_vector sums, avx512_vector a,
								avx512_vector b)
{
	return (avx512_vector)_mm512_dpwssd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

static TARGET __always_inline avx512_vector avx512_clamp(avx512_vector x, avx512_vector lo,
							 avx512_vector hi)
{
	return (avx512_vector)_mm512_min_epi32(_mm512_max_epi32((__m512i)x, (__m512i)lo),
					       (__m512i)hi);
}

#include "cpu/narrow_kernel.h"
#endif

void narrow_choose_kernel(struct narrow_chain *chain)
{
	chain->run = portable_run;
#ifdef __x86_64__
	if (may_use_avx2())
		chain->run = avx2_run;
	if (may_use_avx512() && __builtin_cpu_supports("avx512vnni"))
		chain->run = avx512_run;
#endif
}
