// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include "base/random.h"
#include "export/p4/encode.h"

static uint32_t look_up(const struct entries *entries, enum match_kind kind, uint64_t key)
{
	const struct entry *best = NULL;

	for (const struct entry *at = entries->items; at < entries->items + entries->count; at++) {
		struct match match = *at->matches;

		if (kind == MATCH_RANGE ? key < match.value || key > match.mask :
					  (key & match.mask) != match.value)
			continue;
		assert_true(!best || best->priority != at->priority);
		best = !best || at->priority > best->priority ? at : best;
	}
	return best ? best->row : entries->default_row;
}

static size_t count_checked(struct key_function function, enum match_kind kind, bool use_default)
{
	scoped(entries_free) struct entries entries = encode_as(function, kind, use_default);

	assert_true(use_default || entries.default_row == NO_ROW);
	for (size_t i = 0; i < function.n_pieces; i++)
		for (uint64_t key = function.pieces[i].lo; key <= function.pieces[i].hi; key++)
			assert_int_equal(look_up(&entries, kind, key), function.pieces[i].row);
	return entries.count;
}

/* Table V of Zheng et al., "In-Network Machine Learning Using Programmable Network Devices". */
static void test_the_surveys_table(void **state)
{
	static const struct piece pieces[] = { { 1, 1, 1 }, { 2, 2, 0 }, { 3, 3, 0 }, { 4, 4, 2 },
					       { 5, 5, 2 }, { 6, 6, 0 }, { 7, 7, 0 }, { 8, 8, 1 } };
	struct key_function function = { pieces, ARRAY_SIZE(pieces), 5 };

	assert_int_equal(count_checked(function, MATCH_EXACT, false), 8);
	assert_int_equal(count_checked(function, MATCH_EXACT, true), 4);
	assert_int_equal(count_checked(function, MATCH_RANGE, false), 5);
	/* The survey takes 5 and 4. */
	assert_int_equal(count_checked(function, MATCH_LPM, false), 4);
	assert_in_range(count_checked(function, MATCH_TERNARY, false), 3, 4);
}

static void test_every_encoding_keeps_the_function(void **state)
{
	struct random random = { 1 };

	for (int round = 0; round < 300; round++) {
		unsigned int bits = 1 + random_below(&random, 8);
		struct piece pieces[256];
		size_t count = 0;

		for (uint64_t lo = 0; lo <= low_bits(bits); count++) {
			uint64_t hi = lo + random_below(&random, 1 + round % 20);

			pieces[count] = (struct piece){ lo, MIN(hi, low_bits(bits)),
							random_below(&random, 2 + round % 5) };
			lo = hi + 1 + (round % 2 ? random_below(&random, 3) : 0);
		}

		struct key_function function = { pieces, count, bits };
		size_t counts[MATCH_KINDS];

		for (enum match_kind kind = 0; kind < MATCH_KINDS; kind++) {
			counts[kind] = count_checked(function, kind, false);
			assert_true(count_checked(function, kind, true) < counts[kind]);
		}
		assert_true(counts[MATCH_TERNARY] <= counts[MATCH_LPM]);
		assert_true(counts[MATCH_LPM] <= counts[MATCH_EXACT]);
	}
}

static enum match_kind cheapest(const struct piece *pieces, size_t count, unsigned int bits,
				unsigned int allowed)
{
	enum match_kind kind;
	scoped(entries_free) struct entries entries =
		encode_cheapest((struct key_function){ pieces, count, bits }, allowed, true, &kind);

	return kind;
}

static void test_the_cheapest_allowed_is_chosen(void **state)
{
	static const struct piece one_port[] = { { 0, 52, 0 }, { 53, 53, 1 }, { 54, 65535, 0 } };
	static const struct piece threshold[] = { { 0, 1234567, 0 }, { 1234568, UINT64_MAX, 1 } };
	static const struct piece low_bit[] = {
		{ 0, 63, 0 }, { 64, 127, 1 }, { 128, 191, 0 }, { 192, 255, 1 }
	};
	const unsigned int all = (1 << MATCH_KINDS) - 1;

	assert_int_equal(cheapest(one_port, 3, 16, all), MATCH_EXACT);
	assert_int_equal(cheapest(threshold, 2, 64, all), MATCH_RANGE);
	assert_int_equal(cheapest(threshold, 2, 64, all & ~(1 << MATCH_RANGE)), MATCH_LPM);
	assert_int_equal(cheapest(low_bit, 4, 8, all), MATCH_TERNARY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_surveys_table),
		cmocka_unit_test(test_every_encoding_keeps_the_function),
		cmocka_unit_test(test_the_cheapest_allowed_is_chosen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
