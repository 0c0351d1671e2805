// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include "headers/tunnel.h"
#include "pipeline/feature.h"
#include "tests/support/packet_cases.h"

/* In a block of exactly its size, so that AddressSanitizer sees any read past the end. */
static enum parse_result parse_copy(const struct buffer *frame, size_t len, struct packet *packet)
{
	autofree uint8_t *copy = xmemdup(frame->data, len, 1);

	return parse_ethernet(copy, copy + len, packet);
}

static void expect_features(const char *name, const struct features *got,
			    const struct features *wanted, enum feature end)
{
	for (enum feature i = 0; i < end; i++)
		if (feature_value(got, i) != feature_value(wanted, i))
			fail_msg("%s: %s is %u, not %u", name, feature_info[i].name,
				 feature_value(got, i), feature_value(wanted, i));
}

static void each_case_gives_its_features(void **state)
{
	for (const struct packet_case *c = packet_cases; c < packet_cases + n_packet_cases; c++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(c);
		struct packet packet = {};
		enum parse_result result = parse_copy(&frame, frame.len, &packet);

		if (result != c->result)
			fail_msg("%s: the result is %d, not %d", c->name, result, c->result);
		expect_features(c->name, &packet.features, &c->features, FEATURE_COUNT);
	}
}

static void a_snap_length_changes_only_payload_bytes(void **state)
{
	for (const struct packet_case *c = packet_cases; c < packet_cases + n_packet_cases; c++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(c);

		for (size_t len = 0; len < frame.len; len++) {
			struct packet packet = {};

			if (parse_copy(&frame, len, &packet) != PARSE_OK)
				continue;
			assert_int_equal(c->result, PARSE_OK);
			expect_features(c->name, &packet.features, &c->features, FEATURE_PAYLOAD_0);
		}
	}
}

/* Pipelines index tables by feature, and rely on this. */
static void no_byte_takes_a_feature_out_of_bounds(void **state)
{
	for (const struct packet_case *c = packet_cases; c < packet_cases + n_packet_cases; c++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(c);

		for (size_t step = 0; step < 256 * MIN(frame.len, 80); step++) {
			struct packet packet = {};

			frame.data[step / 256]++;
			parse_copy(&frame, frame.len, &packet);
			for (enum feature i = 0; i < FEATURE_COUNT; i++)
				assert_true(feature_value(&packet.features, i) <=
					    feature_info[i].max);
		}
	}
}

static void addresses_are_kept_as_ipv6(void **state)
{
	static const uint8_t mapped[16] = { [10] = 0xff, 0xff, 192, 0, 2, 1 };
	static const uint8_t native[16] = { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 };

	for (const struct packet_case *c = packet_cases; c < packet_cases + n_packet_cases; c++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(c);
		struct packet packet = {};

		if (parse_copy(&frame, frame.len, &packet) != PARSE_OK)
			continue;
		assert_memory_equal(&packet.source, c->features.ip_version == 4 ? mapped : native,
				    16);
		assert_memory_equal(&packet.destination, &packet.source, 15);
		assert_int_equal(packet.destination.bytes[15], 2);
	}
}

static enum parse_result parse_copy_inside(const struct buffer *frame, size_t len, uint32_t tunnels,
					   struct packet *packet)
{
	autofree uint8_t *copy = xmemdup(frame->data, len, 1);

	return parse_ethernet_inside(copy, copy + len, tunnels, packet, &(struct wrapping){});
}

static void each_tunnel_gives_its_features(void **state)
{
	for (const struct packet_case *c = tunnel_cases; c < tunnel_cases + n_tunnel_cases; c++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(c);
		struct packet packet = {};
		enum parse_result result =
			parse_copy_inside(&frame, frame.len, ALL_TUNNELS, &packet);

		if (result != c->result)
			fail_msg("%s: the result is %d, not %d", c->name, result, c->result);
		if (result == PARSE_OK)
			expect_features(c->name, &packet.features, &c->features, FEATURE_COUNT);
	}
}

/* What is not IP passes the filter, so no tunnel header may turn IP into that. */
static void tunnels_are_opt_in_and_never_hide_ip(void **state)
{
	for (size_t i = 0; i < n_packet_cases + n_tunnel_cases; i++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(
			i < n_packet_cases ? &packet_cases[i] : &tunnel_cases[i - n_packet_cases]);

		for (size_t len = 0; len <= frame.len; len++) {
			struct packet plain = {}, inside = {};
			enum parse_result result = parse_copy(&frame, len, &plain);

			assert_int_equal(parse_copy_inside(&frame, len, 0, &inside), result);
			assert_memory_equal(&inside, &plain, sizeof(plain));
			if (parse_copy_inside(&frame, len, ALL_TUNNELS, &inside) == PARSE_NOT_IP)
				assert_int_equal(result, PARSE_NOT_IP);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_case_gives_its_features),
		cmocka_unit_test(a_snap_length_changes_only_payload_bytes),
		cmocka_unit_test(no_byte_takes_a_feature_out_of_bounds),
		cmocka_unit_test(addresses_are_kept_as_ipv6),
		cmocka_unit_test(each_tunnel_gives_its_features),
		cmocka_unit_test(tunnels_are_opt_in_and_never_hide_ip),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
