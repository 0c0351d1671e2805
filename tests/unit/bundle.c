// SPDX-License-Identifier: BSD-2-Clause
/* model.bin: what is written is read back, and nothing that is read can do harm. */
#include "tests/support/test.h"

#include "tests/support/exercise.h"
#include "tests/support/random_network.h"
#include "tests/support/random_pipeline.h"

#define VERSION_OFFSET 8
#define CHECKSUM_BYTES 4
#define MUTATIONS 100

static struct buffer random_file(uint64_t seed)
{
	const struct network_shape network = { 3, { 4, 2 }, FUNCTION_TANH, 24, 6 };
	struct random random = { seed };
	scoped(bundle_free) struct bundle bundle = seed % 4 ?
							   random_pipeline(4, seed % 3, &random) :
							   random_network(&network, &random);

	return bundle_encode(&bundle);
}

static void assert_refused(const struct buffer *file, size_t len, const char *cause)
{
	struct bundle untouched = {};

	assert_int_equal(bundle_decode(&untouched, file->data, len), -1);
	assert_null(untouched.classes);
	if (!strstr(error_message(), cause))
		assert_string_equal(error_message(), cause);
}

static struct buffer with_section(const char *tag)
{
	struct buffer file = random_file(1);

	file.len -= CHECKSUM_BYTES;
	put_bytes(&file, tag, strlen(tag));
	put_u64(&file, 3);
	buffer_extend(&file, 3 + CHECKSUM_BYTES);
	reseal(file.data, file.len);
	return file;
}

static void reading_and_writing_again_gives_the_same_bytes(void **state)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		scoped(buffer_free) struct buffer file = random_file(seed), again = {};
		scoped(bundle_free) struct bundle bundle = {};

		assert_succeeds(bundle_decode(&bundle, file.data, file.len));
		again = bundle_encode(&bundle);
		assert_int_equal(again.len, file.len);
		assert_memory_equal(again.data, file.data, file.len);
	}
}

static void a_count_leaves_out_its_own_bytes(void **state)
{
	struct reader whole = { (const uint8_t *)"\2ab", 3 }, cut = { whole.at, 2 };

	assert_int_equal(get_count(&whole, 9), 2);
	assert_int_equal(get_count(&cut, 9), 0);
	assert_true(cut.failed);
}

static void every_cut_and_every_flipped_bit_is_refused(void **state)
{
	scoped(buffer_free) struct buffer file = random_file(1);

	assert_refused(&file, 0, "empty");
	for (size_t i = 1; i < file.len; i++) {
		assert_refused(&file, i, "cut short");
		file.data[i] ^= 1 << i % 8;
		assert_refused(&file, file.len, "model");
		file.data[i] ^= 1 << i % 8;
	}
}

static void a_later_release_may_add_sections(void **state)
{
	scoped(buffer_free) struct buffer optional = with_section("news");
	scoped(buffer_free) struct buffer required = with_section("NEWS");
	scoped(bundle_free) struct bundle bundle = {};

	assert_succeeds(bundle_decode(&bundle, optional.data, optional.len));
	assert_refused(&required, required.len, "NEWS section needs a newer xdpml");
	optional.data[VERSION_OFFSET]++;
	assert_refused(&optional, optional.len, "upgrade");
}

static void damage_under_a_good_checksum_is_refused_or_harmless(void **state)
{
	struct random random = { 1 };
	int opened = 0, refused = 0;

	for (uint64_t seed = 0; seed < 8; seed++) {
		scoped(buffer_free) struct buffer file = random_file(seed);

		for (int i = 0; i < MUTATIONS; i++) {
			autofree uint8_t *copy = xmemdup(file.data, file.len, 1);
			scoped(bundle_free) struct bundle bundle = {};

			/* Structure is densest at the start. */
			copy[random_below(&random, 1 + random_below(&random, file.len))] =
				random_next(&random);
			reseal(copy, file.len);
			if (bundle_decode(&bundle, copy, file.len)) {
				refused++;
			} else {
				opened++;
				assert_true(exercise(&bundle));
			}
		}
	}
	assert_true(opened > MUTATIONS && refused > MUTATIONS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reading_and_writing_again_gives_the_same_bytes),
		cmocka_unit_test(a_count_leaves_out_its_own_bytes),
		cmocka_unit_test(every_cut_and_every_flipped_bit_is_refused),
		cmocka_unit_test(a_later_release_may_add_sections),
		cmocka_unit_test(damage_under_a_good_checksum_is_refused_or_harmless),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
