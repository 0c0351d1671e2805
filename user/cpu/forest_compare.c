// SPDX-License-Identifier: BSD-2-Clause
/* With AVX2, comparing a batch with each of a few cuts is quicker than a search for each row. */
#include "cpu/forest.h"

#ifdef __x86_64__
#include <immintrin.h>

#define FEW_NARROW_CUTS 48
#define FEW_WIDE_CUTS 24

/* The lower words of eight values, in the order 0 1 4 5 2 3 6 7. */
static FOR_AVX2 __always_inline __m256i lower_words(__m256i first, __m256i second)
{
	return (__m256i)_mm256_shuffle_ps((__m256)first, (__m256)second, _MM_SHUFFLE(2, 0, 2, 0));
}

static FOR_AVX2 __always_inline __m256i four_at(const int64_t *values, size_t four)
{
	return _mm256_loadu_si256((const __m256i *)values + four);
}

/* -1 for each of eight rows that is below the cut. `words` is NULL if they need 64 bits. */
static FOR_AVX2 __always_inline __m256i eight_below(const int64_t *values, const __m256i *words,
						    size_t eight, int64_t cut)
{
	__m256i wide = _mm256_set1_epi64x(cut);

	if (words)
		return _mm256_cmpgt_epi32(_mm256_set1_epi32((int32_t)cut), words[eight]);
	return lower_words(_mm256_cmpgt_epi64(wide, four_at(values, 2 * eight)),
			   _mm256_cmpgt_epi64(wide, four_at(values, 2 * eight + 1)));
}

static FOR_AVX2 __always_inline mask rows_below(const int64_t *values, const __m256i *words,
						int64_t cut)
{
	typedef uint16_t pairs __attribute__((vector_size(MASK_BYTES)));
	__m256i bytes = {};

#pragma GCC unroll 8
	for (size_t bit = 8; bit--;) {
		__m256i below[4];

		UNROLLED(i, 4)
			below[i] = eight_below(values, words, 4 * bit + i, cut);
		bytes = _mm256_sub_epi8(_mm256_add_epi8(bytes, bytes),
					_mm256_packs_epi16(_mm256_packs_epi32(below[0], below[1]),
							   _mm256_packs_epi32(below[2], below[3])));
	}
	/* Packing works within each half of a register, so the halves have alternate pairs. */
	return (mask)__builtin_shufflevector((pairs)bytes, (pairs)bytes, 0, 8, 1, 9, 2, 10, 3, 11,
					     4, 12, 5, 13, 6, 14, 7, 15);
}

/* It reads the whole column, as rows past the last do no harm. */
static FOR_AVX2 bool compare_ladder(const struct ladder *ladder, mask *masks, const int64_t *values,
				    size_t n_rows)
{
	bool narrow = ladder->domain.lo >= INT32_MIN && ladder->domain.hi <= INT32_MAX;
	size_t n_cuts = ladder->cuts.n_cuts;
	__m256i words[BATCH_ROWS / 8];

	if (n_cuts * BATCH_ROWS >= n_rows * (narrow ? FEW_NARROW_CUTS : FEW_WIDE_CUTS))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words) && narrow; i++)
		words[i] = lower_words(four_at(values, 2 * i), four_at(values, 2 * i + 1));
	for (size_t i = 0; i < n_cuts; i++)
		masks[i] = narrow ? rows_below(values, words, ladder->cuts.cuts[i]) :
				    rows_below(values, NULL, ladder->cuts.cuts[i]);
	masks[n_cuts] = ~(mask){};
	return true;
}
#endif

ladder_comparer *forest_choose_comparer(void)
{
#ifdef __x86_64__
	if (may_use_avx2())
		return compare_ladder;
#endif
	return NULL;
}
