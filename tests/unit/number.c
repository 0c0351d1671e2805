// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include <math.h>
#include <stdio.h>

#include "base/random.h"
#include "data/number.h"
#include "data/output.h"

static void expect_as_strtod(const char *text)
{
	double got, wanted = strtod(text, NULL);

	if (!number_parse(text, '.', &got) || got != wanted || signbit(got) != signbit(wanted))
		fail_msg("%s is %a, not %a", text, got, wanted);
}

static double any_size(struct random *random)
{
	return (random_fraction(random) - 0.5) * pow(10, (double)random_below(random, 60) - 35);
}

static void rounds_as_strtod(void **state)
{
	static const char *const edges[] = {
		"0",
		"-0",
		"+1",
		".5",
		"5.",
		"1E5",
		"1e400",
		"1e-400",
		"4.9e-324",
		"Infinity",
		"-inf",
		"9007199254740993",
		"9007199254740995",
		"4503599627370496.5",
		"4503599627370497.5",
		"9999999999999999999",
		"18446744073709551616",
		"0.00000000000000000000000000",
		"000000000000000000000012",
		"1e99999999999999999999",
		"0.1e-99999999999999999999",
	};
	struct random random = { 1 };
	char text[80];

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		expect_as_strtod(edges[i]);
	for (int i = 0; i < 300000; i++) {
		snprintf(text, sizeof(text), i % 2 ? "%.*g" : "%.*f", 1 + i / 2 % 22,
			 any_size(&random));
		expect_as_strtod(text);
	}
}

static void refuses_what_is_no_number(void **state)
{
	static const char *const texts[] = {
		"",    "-",	".",	 "e5",	 "1e",	"1e+", "1e 5",
		"--1", "1.2.3", "12 kB", "0x10", "1,5", "nan",
	};
	double value;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (number_parse(texts[i], '.', &value))
			fail_msg("\"%s\" is taken as %g", texts[i], value);
}

static void a_comma_is_a_mark_only_where_it_must_be(void **state)
{
	double value;

	assert_true(number_parse("1,5", MARK_EITHER, &value) && value == 1.5);
	assert_true(number_parse("0,125", MARK_EITHER, &value) && value == 0.125);
	assert_false(number_parse("1,125", MARK_EITHER, &value));
	assert_true(number_parse("1,125", ',', &value) && value == 1.125);
	assert_false(number_parse("1.125", ',', &value));
}

static void output_keeps_nine_digits(void **state)
{
	struct random random = { 2 };

	for (int i = 0; i < 100000; i++) {
		struct output output = {};
		double number = any_size(&random);

		output_number(&output, number);
		assert_true(fabs(strtod((char *)output.pending.data, NULL) / number - 1) < 5.1e-9);
		buffer_free(&output.pending);
	}
}

static void output_spells_as_printf(void **state)
{
	static const double numbers[] = { 0,	   1,	   -1,	      0.5,	     100,
					  0.0001,  1.5e-5, 1234.5678, 0.99999999999, 1e12,
					  INFINITY };
	char wanted[32];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct output output = {};
		int len = snprintf(wanted, sizeof(wanted), "%.9g,", numbers[i]);

		output_number(&output, numbers[i]);
		assert_memory_equal(output.pending.data, wanted, len);
		buffer_free(&output.pending);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rounds_as_strtod),
		cmocka_unit_test(refuses_what_is_no_number),
		cmocka_unit_test(a_comma_is_a_mark_only_where_it_must_be),
		cmocka_unit_test(output_keeps_nine_digits),
		cmocka_unit_test(output_spells_as_printf),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
