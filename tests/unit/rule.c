// SPDX-License-Identifier: BSD-2-Clause
/* A rule, its tcpdump filter and its tree must all match the same packets. */
#include "tests/support/test.h"

#include <pcap/pcap.h>

#include "cpu/engine.h"
#include "headers/parse.h"
#include "scripts/bench/floods/trial.h"
#include "scripts/traffic/frame.h"

#define EVERY_KIND \
	"benign benign syn ack udp icmp fragments dns ntp ssdp snmp memcached cldap gre shards"

static struct sample traffic;
static struct frame *frames;

static int make_traffic(void **state)
{
	scoped(sample_free) struct sample six =
		sample_generate(EVERY_KIND, "2001:db8::/126", 1000, 2);
	struct random random = {};

	traffic = sample_generate(EVERY_KIND, "192.0.2.0/30", 1000, 1);
	for (size_t i = 0; i < six.count; i++)
		sample_add(&traffic, six.packets[i]);
	frames = xcalloc(traffic.count, sizeof(*frames));
	for (size_t i = 0; i < traffic.count; i++) {
		traffic.packets[i].features.ip_tos = i % 3 * 92;
		/* What lies past a packet's end is padding, and must not be taken for payload. */
		memset(frames[i].bytes, 0xaa, MAX_FRAME);
		frame_build(&frames[i], &traffic.packets[i], &random);
	}
	return 0;
}

static int free_traffic(void **state)
{
	sample_free(&traffic);
	free(frames);
	return 0;
}

static void generated_frames_parse_back(void **state)
{
	for (size_t i = 0; i < traffic.count; i++) {
		struct packet parsed;

		assert_int_equal(
			parse_ethernet(frames[i].bytes, frames[i].bytes + frames[i].len, &parsed),
			PARSE_OK);
		assert_memory_equal(&parsed, &traffic.packets[i],
				    offsetof(struct packet, fragment_id));
	}
}

/* Tests a few features, around the values of some packet or against them. */
static struct rule random_rule(struct random *random)
{
	struct packet packet = sample_pick(&traffic, random);
	struct rule rule = rule_new();

	for (uint64_t tests = 1 + random_below(random, 3); tests--;) {
		enum feature feature = random_below(random, FEATURE_COUNT);
		int64_t value = feature_value(&packet.features, feature);
		int64_t width = (int64_t)random_below(random, 2) * feature_info[feature].max / 8;
		struct spans near = { &(struct span){ value - width, value + width }, 1 };
		scoped(spans_free) struct spans side = take(rule.sides[feature]);

		rule.sides[feature] =
			(random_below(random, 3) ? spans_intersect : spans_subtract)(&side, &near);
	}
	return rule;
}

static size_t check_filter(const struct rule *rule)
{
	autofree char *filter = rule_filter(rule);
	pcap_t *pcap = pcap_open_dead(DLT_EN10MB, MAX_FRAME);
	struct bpf_program program = {};
	size_t matched = 0;

	/* The optimiser refuses a filter that it finds can match nothing. */
	if (pcap_compile(pcap, &program, filter, true, PCAP_NETMASK_UNKNOWN) &&
	    pcap_compile(pcap, &program, filter, false, PCAP_NETMASK_UNKNOWN))
		fail_msg("%s: %s", pcap_geterr(pcap), filter);
	for (size_t i = 0; i < traffic.count; i++) {
		struct pcap_pkthdr header = { .caplen = MAX(frames[i].len, 60) };
		bool expected = rule_matches(rule, &traffic.packets[i]);

		header.len = header.caplen;
		if (expected != !!pcap_offline_filter(&program, &header, frames[i].bytes))
			fail_msg("packet %zu should%s match %s", i, expected ? "" : " not", filter);
		matched += expected;
	}
	pcap_freecode(&program);
	pcap_close(pcap);
	return matched;
}

static void filter_matches_what_a_random_rule_does(void **state)
{
	struct random random = {};
	size_t matched = 0;

	for (int i = 0; i < 200; i++) {
		scoped(rule_free) struct rule rule = random_rule(&random);

		if (i % 4 == 0) {
			prefix_parse("192.0.2.0/31", &rule.destinations[0]);
			prefix_parse("2001:db8::2", &rule.destinations[rule.n_destinations++]);
		}
		matched += check_filter(&rule);
	}
	assert_in_range(matched, 20 * traffic.count, 180 * traffic.count);
}

static void filter_matches_what_a_learned_rule_does(void **state)
{
	scoped(sample_free) struct sample surge =
		sample_generate("udp icmp dns ntp", "192.0.2.0/30", SURGE_PACKETS, 3);
	scoped(rules_free) struct rules rules =
		learn_rules(&(struct baseline){}, &surge, &(struct learn_options){ .ratio = 100 });
	size_t matched = 0;

	assert_true(rules.count >= 4);
	for (size_t i = 0; i < rules.count; i++)
		matched += check_filter(&rules.items[i]);
	assert_in_range(matched, 100, traffic.count);
}

static void check_tree(const struct rules *rules, enum rule_classes classes)
{
	scoped(bundle_free) struct bundle bundle = {};

	assert_int_equal(rules_to_bundle(rules, classes, &bundle), 0);
	assert_int_equal(bundle.model.n_trees, 1);

	scoped(engine_freep) struct engine *engine = engine_new(&bundle.pipeline);
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);

	for (size_t first = 0; first + BATCH_ROWS <= traffic.count; first += BATCH_ROWS) {
		for (batch.n_rows = 0; batch.n_rows < BATCH_ROWS;)
			batch_add_packet(&batch, &bundle.schema,
					 &traffic.packets[first + batch.n_rows].features, NULL);
		engine_run(engine, &batch);
		for (size_t i = 0; i < BATCH_ROWS; i++) {
			int class = 1 + rules_match(rules, &traffic.packets[first + i]);

			assert_int_equal(batch.classes[i],
					 classes == RULES_AS_ATTACK ? !!class : class);
		}
	}
}

static void tree_gives_the_first_rule_that_matches(void **state)
{
	struct random random = {};

	for (size_t round = 0; round < 35; round++) {
		scoped(rules_free) struct rules rules = {};

		while (rules.count < round % 7)
			rules.items[rules.count++] = random_rule(&random);
		check_tree(&rules, RULES_AS_ATTACK);
		check_tree(&rules, RULES_AS_CLASSES);
	}
}

static void pin(struct rule *rule, enum feature feature, int64_t value)
{
	spans_free(&rule->sides[feature]);
	spans_add(&rule->sides[feature], value, value);
}

static void only_overlapping_rules_outgrow_a_tree(void **state)
{
	scoped(rules_free) struct rules apart = {}, tangled = {};
	struct bundle bundle = {};

	for (; apart.count < MAX_RULES; apart.count++, tangled.count++) {
		size_t i = apart.count;

		apart.items[i] = rule_new();
		pin(&apart.items[i], FEATURE_IP_TTL, 40 + (int64_t)i);
		pin(&apart.items[i], FEATURE_IP_PROTO, PROTO_UDP);
		tangled.items[i] = rule_new();
		pin(&tangled.items[i], FEATURE_L4_SPORT + i % 8, 2 + (int64_t)i);
		pin(&tangled.items[i], FEATURE_PAYLOAD_0 + i % 8, 2 + (int64_t)i);
	}
	check_tree(&apart, RULES_AS_CLASSES);
	assert_int_equal(rules_to_bundle(&tangled, RULES_AS_CLASSES, &bundle), -1);
}

static void words_name_the_victim_and_the_tests(void **state)
{
	scoped(rule_free) struct rule rule = rule_new();

	prefix_parse("192.0.2.77/24", &rule.destinations[0]);
	pin(&rule, FEATURE_IP_PROTO, PROTO_UDP);
	pin(&rule, FEATURE_L4_SPORT, 123);

	autofree char *words = rule_words(&rule);

	assert_string_equal(words, "to 192.0.2.0/24, ip.proto = udp, l4.sport = 123");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generated_frames_parse_back),
		cmocka_unit_test(filter_matches_what_a_random_rule_does),
		cmocka_unit_test(filter_matches_what_a_learned_rule_does),
		cmocka_unit_test(tree_gives_the_first_rule_that_matches),
		cmocka_unit_test(only_overlapping_rules_outgrow_a_tree),
		cmocka_unit_test(words_name_the_victim_and_the_tests),
	};

	return cmocka_run_group_tests(tests, make_traffic, free_traffic);
}
