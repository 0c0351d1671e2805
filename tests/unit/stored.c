// SPDX-License-Identifier: BSD-2-Clause
/* The files that a released version left on operators' machines. tests/cli has the models. */
#include "tests/support/test.h"

#include "base/file.h"
#include "base/quantity.h"
#include "learn/baseline.h"
#include "service/config.h"

#define STORED "tests/stored/1/"

static void baseline_opens_whole(void **state)
{
	scoped(baseline_free) struct baseline baseline = {};
	union address regulars[64];
	size_t n_ipv6 = 0, n_bytes = 0;

	assert_int_equal(baseline_load(&baseline, STORED "baseline"), 0);
	assert_int_equal(baseline.sample.count, 300);
	assert_true(baseline.sample.rate == 100 && baseline.seconds == 600);
	assert_int_equal(baseline_active_sources(&baseline, regulars, ARRAY_SIZE(regulars)), 41);
	for (size_t i = 0; i < baseline.sample.count; i++) {
		const struct packet *packet = &baseline.sample.packets[i];
		struct prefix to = prefix_of(&packet->destination, ADDRESS_BITS);
		bool is_ipv6 = packet->features.ip_version == 6;

		assert_string_equal(prefix_text(&to).text, is_ipv6 ? "2001:db8::2" : "192.0.2.2");
		n_ipv6 += is_ipv6;
		n_bytes += packet->features.ip_len;
	}
	assert_int_equal(n_ipv6, 100);
	assert_int_equal(n_bytes, 128074);
}

static void assert_lists(const struct list_keys *keys, enum list list, const char *expected)
{
	scoped(strings_free) struct strings entries = {};

	for (size_t i = 0; i < keys->count; i++)
		if (list_of_key(&keys->items[i]) == list)
			strings_add(&entries, list_key_text(&keys->items[i]).text);

	autofree char *joined = strings_join(&entries, " ");

	assert_string_equal(joined, expected);
}

static void config_opens_whole(void **state)
{
	scoped(config_free) struct config config = {};

	assert_int_equal(config_read(STORED "xdpml.conf", &config), 0);
	assert_int_equal(config_load_models(&config), 0);
	assert_int_equal(config.n_sections, 2);
	assert_true(IN6_IS_ADDR_LOOPBACK(&config.metrics.v6.sin6_addr));
	assert_int_equal(ntohs(config.metrics.v6.sin6_port), 9000);

	const struct section *section = config_section(&config, "eth0");
	const struct attach_options *options = &section->options;

	assert_true(file_is_same(options->model_name, "models/ddos.bin"));
	assert_int_equal(section->settings.actions[1].rate, 10000);
	assert_int_equal(options->mode, XDP_MODE_SKB);
	assert_true(options->dry_run && options->no_spare && options->no_cache);
	assert_int_equal(options->n_flows, 4096);
	assert_true(options->second && options->confidence == 0.9);
	assert_lists(&section->keys, LIST_ALLOW, "src:192.0.2.0/24 src:2001:db8::/32");
	assert_lists(&section->keys, LIST_DENY,
		     "src:198.51.100.7 dst:2001:db8:1::/48 sport:19 sport:udp/11211 "
		     "dport:tcp/6016-6031 proto:gre");

	const struct guard_options *guard = &config_section(&config, "eth1")->guard;

	assert_int_equal(guard->above, 50000);
	assert_int_equal(guard->per_source, 2000);
	assert_int_equal(guard->hold, 600 * NS_PER_SECOND);
	assert_true(guard->dry_run);
	assert_true(file_is_same(guard->baseline.items[0], STORED "rows.csv"));
	assert_string_equal(guard->state, "/var/lib/xdpml/eth1");
	assert_int_equal(guard->on_event.count, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(baseline_opens_whole),
		cmocka_unit_test(config_opens_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
