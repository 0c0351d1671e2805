// SPDX-License-Identifier: BSD-2-Clause
/* Numbers on the wire, and images' features, against values worked out by other means. */
#include "tests/support/test.h"

#include <math.h>

#include "lab/serve/convolution.h"
#include "lab/serve/format.h"
#include "lab/serve/tiles.h"
#include "tests/support/random_model.h"

static void floats_are_IEEE_754_and_give_the_schemas_keys(void **state)
{
	const double values[] = {
		0, -0.0, 1.5, -1.5, 1e-42, -1e300, INFINITY, -INFINITY, NAN, -NAN
	};
	struct number narrow = { .type = NUMBER_FLOAT32 },
		      wide = { .offset = sizeof(float), .type = NUMBER_FLOAT64 };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		struct __attribute__((packed)) {
			union {
				float real;
				uint32_t bits;
			} narrow;
			union {
				double real;
				uint64_t bits;
			} wide;
		} message = { { (float)values[i] }, { values[i] } }, again;
		__s64 keys[2];

		message.narrow.bits = htobe32(message.narrow.bits);
		message.wide.bits = htobe64(message.wide.bits);
		assert_true(number_read(&narrow, (uint8_t *)&message, &keys[0]));
		assert_true(number_read(&wide, (uint8_t *)&message, &keys[1]));
		assert_int_equal(keys[0], key_of_float32((float)values[i]));
		assert_int_equal(keys[1], key_of_float64(values[i]));
		number_write(&narrow, (uint8_t *)&again, keys[0]);
		number_write(&wide, (uint8_t *)&again, keys[1]);
		if (values[i] != 0 && !isnan(values[i]))
			assert_memory_equal(&again, &message, sizeof(message));
	}
}

static void a_model_wider_than_a_datagram_is_refused(void **state)
{
	scoped(bundle_free) struct bundle bundle = random_bundle(
		&(struct model_shape){ 40, 60, 12, 1, .columns = 500, .thresholds = 3 },
		&(struct random){ 1 });

	assert_null(format_new(&bundle));
	assert_non_null(strstr(error_message(), "a datagram holds 1452"));
}

/* 8 by 8, with each pixel 30 above the one to its left and 1 above the one over it. */
static struct image ramp(uint8_t pixels[64])
{
	for (int i = 0; i < 64; i++)
		pixels[i] = 10 + i % 8 * 30 + i / 8;
	return (struct image){ 8, 8, pixels };
}

static void statistics_of_a_ramp(void **state)
{
	uint8_t pixels[64];
	struct image image = ramp(pixels);
	struct statistics statistics = image_statistics(&image);
	/* Three columns are dark, three middling and two bright. Half the pixels have an edge. */
	const uint8_t wanted[] = { 118, 217, 63, 95, 95, 63, 15, 0, 25, 85, 145, 205, 27 };

	assert_memory_equal(statistics.values, wanted, sizeof(wanted));
	assert_int_equal(statistics.values[STATISTICS - 1], 211);
}

static void convolution_of_a_ramp(void **state)
{
	/* The pixel right of a window's centre, and 100 less the window's first pixel. */
	const double terms[] = { 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 100 };
	const double wanted[] = { 102, 162, 222, 104, 164, 224, 106, 166, 226,
				  90,  30,  0,	 88,  28,  0,	86,  26,  0 };
	uint8_t pixels[64];
	struct image image = ramp(pixels);
	double features[2 * REGIONS];
	uint32_t peaks[2 * REGIONS];

	convolve(terms, 2, &image, features, peaks);
	assert_memory_equal(features, wanted, sizeof(wanted));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(floats_are_IEEE_754_and_give_the_schemas_keys),
		cmocka_unit_test(a_model_wider_than_a_datagram_is_refused),
		cmocka_unit_test(statistics_of_a_ramp),
		cmocka_unit_test(convolution_of_a_ramp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
