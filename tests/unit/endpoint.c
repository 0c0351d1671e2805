// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include "base/endpoint.h"

static void good_ones_are_shown_in_full(void **state)
{
	static const char *const examples[][2] = {
		{ "192.0.2.1:9000", "192.0.2.1:9000" },
		{ "[2001:DB8:0::1]:65535", "[2001:db8::1]:65535" },
		{ "[::ffff:192.0.2.1]:9", "192.0.2.1:9" },
		{ "localhost:1", "127.0.0.1:1" },
		{ "9000", "127.0.0.1:9000" },
	};
	union endpoint endpoint;

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		assert_succeeds(endpoint_parse(examples[i][0], &endpoint));

		struct endpoint_text shown = endpoint_text(&endpoint);

		assert_string_equal(shown.text, examples[i][1]);
	}
}

static void bad_ones_are_refused(void **state)
{
	static const char *const examples[] = { "",
						":9000",
						"192.0.2.1",
						"192.0.2.1:0",
						"192.0.2.1:65536",
						"2001:db8::1:9000",
						"[2001:db8::1]",
						"[::1]x:9000",
						"example.org:9000" };
	union endpoint endpoint;

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
		assert_int_equal(endpoint_parse(examples[i], &endpoint), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(good_ones_are_shown_in_full),
		cmocka_unit_test(bad_ones_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
