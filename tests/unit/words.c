// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include <math.h>

#include "pipeline/words.h"

#define EXPECT(input, words, ...)                                  \
	expect_words(input, words, (struct span[]){ __VA_ARGS__ }, \
		     sizeof((struct span[]){ __VA_ARGS__ }) / sizeof(struct span))

static void expect_words(const struct input *input, const char *wanted, struct span *items,
			 size_t count)
{
	autofree char *words = words_condition(input, &(struct spans){ items, count });

	assert_string_equal(words ?: "anything", wanted);
}

static void packet_features(void **state)
{
	scoped(schema_free) struct schema schema = {};
	const struct input *input = schema_add_feature(&schema, FEATURE_IP_LEN);

	EXPECT(input, "ip.len <= 60", { INT64_MIN, 60 });
	EXPECT(input, "ip.len >= 61", { 61, 65535 });
	EXPECT(input, "40 <= ip.len <= 60", { 40, 60 });
	EXPECT(input, "ip.len != 40", { 0, 39 }, { 41, 65535 });
	EXPECT(input, "ip.len not in {40..60}", { 0, 39 }, { 61, 65535 });
	EXPECT(input, "anything", { 0, 65535 });
	input = schema_add_feature(&schema, FEATURE_IP_PROTO);
	EXPECT(input, "ip.proto in {tcp, udp, 99}", { 6, 6 }, { 17, 17 }, { 99, 99 });
	input = schema_add_feature(&schema, FEATURE_TCP_FLAGS);
	EXPECT(input, "tcp.flags = SYN+ACK", { 0x12, 0x12 });
}

static void floats(void **state)
{
	scoped(schema_free) struct schema schema = {};
	const struct input *input = schema_add(&schema, "x", ENCODING_FLOAT32);
	int64_t missing = key_of_float32(NAN), cut = key_of_float32(2.45F);

	EXPECT(input, "x < 2.45", { missing + 1, cut - 1 });
	EXPECT(input, "(x <= 2.45 or missing)", { missing, cut });
	EXPECT(input, "0 < x < 2.45", { 1, cut - 1 });
	EXPECT(input, "x >= 2.45", { cut, INT64_MAX });
	EXPECT(input, "x is missing", { missing, missing });
	EXPECT(input, "x is not missing", { missing + 1, INT64_MAX });
}

static void categories(void **state)
{
	static const char *const names[] = { "a", "b", "c", "d", "\033[2J" };
	scoped(schema_free) struct schema schema = {};
	struct input *input = schema_add(&schema, "kind", ENCODING_CATEGORY);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		strings_add(&input->categories, names[i]);
	EXPECT(input, "kind in {a, b}", { 1, 2 });
	EXPECT(input, "(kind not in {a, b} or missing)", { 0, 0 }, { 3, 5 });
	EXPECT(input, "kind = \\x1b[2J", { 5, 5 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(packet_features),
		cmocka_unit_test(floats),
		cmocka_unit_test(categories),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
