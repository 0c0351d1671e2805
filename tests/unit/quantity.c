// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include "base/quantity.h"

static const struct example {
	int (*parse)(const char *text, uint64_t *value);
	const char *text;
	/* 0 if it is refused. */
	uint64_t value;
} examples[] = {
	{ quantity_rate, "500", 500 },
	{ quantity_rate, "50k", 50000 },
	{ quantity_rate, "50 Kpps", 50000 },
	{ quantity_rate, "1.5Mpps", 1500000 },
	{ quantity_rate, "0" },
	{ quantity_rate, "-5k" },
	{ quantity_rate, "50Mbps" },
	{ quantity_rate, "50,000" },
	{ quantity_rate, "nan" },
	{ quantity_rate, "1001M" },
	{ quantity_duration, "60", 60 * NS_PER_SECOND },
	{ quantity_duration, "500ms", NS_PER_SECOND / 2 },
	{ quantity_duration, "10m", 600 * NS_PER_SECOND },
	{ quantity_duration, "10min", 600 * NS_PER_SECOND },
	{ quantity_duration, "7d", 604800 * NS_PER_SECOND },
	{ quantity_duration, "0s" },
	{ quantity_duration, "1h30m" },
	{ quantity_duration, "" },
};

static void rates_and_times(void **state)
{
	for (const struct example *e = examples; e < examples + ARRAY_SIZE(examples); e++) {
		uint64_t value = 0;

		assert_int_equal(e->parse(e->text, &value), e->value ? 0 : -1);
		assert_int_equal(value, e->value);
		assert_true(e->value || strstr(error_message(), e->text));
	}
}

static void a_fraction_needs_its_percent_sign(void **state)
{
	double fraction;

	assert_succeeds(quantity_fraction("0.3%", &fraction));
	assert_float_equal(fraction, 0.003, 1e-9);
	assert_succeeds(quantity_fraction("0.3", &fraction));
	assert_float_equal(fraction, 0.3, 1e-9);
	assert_int_equal(quantity_fraction("3", &fraction), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rates_and_times),
		cmocka_unit_test(a_fraction_needs_its_percent_sign),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
