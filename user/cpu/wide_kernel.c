// SPDX-License-Identifier: BSD-2-Clause
/* For each kind of CPU, the two operations that C cannot spell, and then the loops over them. */
#include "cpu/origin.h"
#include "cpu/wide.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL(name) avx2_##name
#define TARGET FOR_AVX2
#define VECTORS 2

typedef uint64_t avx2_vector __attribute__((vector_size(32)));

static TARGET __always_inline avx2_vector avx2_add_product(avx2_vector sums, avx2_vector values,
							   double weight)
{
	return (avx2_vector)_mm256_fmadd_pd((__m256d)values, _mm256_set1_pd(weight), (__m256d)sums);
}

static TARGET __always_inline avx2_vector avx2_clamp(avx2_vector values, struct span clamp)
{
	__m256i x = (__m256i)values;
	__m256i lo = _mm256_set1_epi64x(clamp.lo), hi = _mm256_set1_epi64x(clamp.hi);

	x = _mm256_blendv_epi8(x, lo, _mm256_cmpgt_epi64(lo, x));
	return (avx2_vector)_mm256_blendv_epi8(x, hi, _mm256_cmpgt_epi64(x, hi));
}

#include "cpu/wide_kernel.h"

#define KERNEL(name) avx512_##name
#define TARGET __attribute__((target("avx512f,avx512dq")))
#define VECTORS 4

typedef uint64_t avx512_vector __attribute__((vector_size(64)));

static TARGET __always_inline avx512_vector avx512_add_product(avx512_vector sums,
							       avx512_vector values, double weight)
{
	return (avx512_vector)_mm512_fmadd_pd((__m512d)values, _mm512_set1_pd(weight),
					      (__m512d)sums);
}

static TARGET __always_inline avx512_vector avx512_clamp(avx512_vector values, struct span clamp)
{
	__m512i x = _mm512_max_epi64((__m512i)values, _mm512_set1_epi64(clamp.lo));

	return (avx512_vector)_mm512_min_epi64(x, _mm512_set1_epi64(clamp.hi));
}

#include "cpu/wide_kernel.h"
#endif

void wide_choose_kernel(struct wide_layer *layer)
{
#ifdef __x86_64__
	if (may_use_avx512()) {
		layer->run_tile = avx512_run_tile;
		layer->tile_rows = avx512_tile_rows;
	} else if (may_use_avx2()) {
		layer->run_tile = avx2_run_tile;
		layer->tile_rows = avx2_tile_rows;
	}
#endif
}
