// SPDX-License-Identifier: BSD-2-Clause
#include "cpu/keys.h"

#include <math.h>

#include "cpu/dispatch.h"
#include "cpu/origin.h"

/* Loops over a fixed number of rows, with no branch in them, are compiled to vectors. */
#define CHUNK 16

static __always_inline int64_t nearest_integer(double value)
{
	union {
		double real;
		uint64_t bits;
	} sum = { ORIGIN + value };

	return (int64_t)(sum.bits - ORIGIN_BITS);
}

/* False if some value may have no key. `scale` is a fixed point's, and `most` a feature's. */
static __always_inline bool fill_chunk(enum encoding encoding, double scale, double most,
				       struct strided values, size_t first, int64_t *restrict keys)
{
	int64_t doubt = 0;

	for (size_t i = 0; i < CHUNK; i++) {
		double value = strided_at(values, first + i);

		if (encoding == ENCODING_FLOAT32) {
			keys[i] = key_of_float32((float)value);
		} else if (encoding == ENCODING_FLOAT64) {
			keys[i] = key_of_float64(value);
		} else if (encoding == ENCODING_FIXED) {
			keys[i] = nearest_integer((float)value * scale);
			doubt |= !(fabs((float)value * scale) < ORIGIN_REACH);
		} else {
			keys[i] = nearest_integer(value);
			doubt |= (value < 0) | (value > most) | (ORIGIN + value - ORIGIN != value);
		}
	}
	return !doubt;
}

static __always_inline size_t fill_chunks(const struct input *input, enum encoding encoding,
					  struct strided values, size_t n_rows, int64_t *keys)
{
	double scale = encoding == ENCODING_FIXED ? input_value(input, 1) : 1;
	double most = feature_info[input->feature].max;
	size_t row = 0;

	while (row + CHUNK <= n_rows &&
	       fill_chunk(encoding, 1 / scale, most, values, row, keys + row))
		row += CHUNK;
	return row;
}

/* The constant arguments give each encoding, at each width, a loop of its own. */
static __always_inline size_t fill_quickly(const struct input *input, struct strided values,
					   size_t n_rows, int64_t *keys)
{
	switch (input->encoding) {
	case ENCODING_FLOAT32:
		return fill_chunks(input, ENCODING_FLOAT32, values, n_rows, keys);
	case ENCODING_FLOAT64:
		return fill_chunks(input, ENCODING_FLOAT64, values, n_rows, keys);
	case ENCODING_FIXED:
		return fill_chunks(input, ENCODING_FIXED, values, n_rows, keys);
	case ENCODING_FEATURE:
		return fill_chunks(input, ENCODING_FEATURE, values, n_rows, keys);
	default:
		return 0;
	}
}

static __always_inline size_t fill(const struct input *input, const struct strided *values,
				   size_t n_rows, int64_t *keys)
{
	const struct strided floats = { values->first, values->stride, true };
	const struct strided doubles = { values->first, values->stride, false };
	size_t row = values->narrow ? fill_quickly(input, floats, n_rows, keys) :
				      fill_quickly(input, doubles, n_rows, keys);

	while (row < n_rows && !input_key(input, strided_at(*values, row), &keys[row]))
		row++;
	return row;
}

static size_t fill_portable(const struct input *input, const struct strided *values, size_t n_rows,
			    int64_t *keys)
{
	return fill(input, values, n_rows, keys);
}

static FOR_AVX2 size_t fill_avx2(const struct input *input, const struct strided *values,
				 size_t n_rows, int64_t *keys)
{
	return fill(input, values, n_rows, keys);
}

keys_filler *keys_choose_filler(void)
{
	return may_use_avx2() ? fill_avx2 : fill_portable;
}
