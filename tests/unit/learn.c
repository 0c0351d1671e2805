// SPDX-License-Identifier: BSD-2-Clause
/* The learner on generated traffic. scripts/bench/floods.c does the same on real captures. */
#include "tests/support/test.h"

#include <fcntl.h>

#include "headers/wire.h"
#include "learn/addresses.h"
#include "scripts/bench/floods/trial.h"

#define VICTIM "192.0.2.1"
#define PACKETS 10000

static struct site site_new(const char *kinds, const char *to)
{
	scoped(sample_free) struct sample before = sample_generate(kinds, to, PACKETS, 11);
	struct site site = { .during = sample_generate(kinds, to, PACKETS, 12),
			     .after = sample_generate(kinds, to, PACKETS, 13) };

	baseline_observe(&site.baseline, &before, 10);
	return site;
}

static void expect_stopped(const char *name, struct outcome outcome)
{
	if (outcome.dropped < 0.95 || outcome.harm > 0.005)
		fail_msg("%s: dropped %.4f of the flood and %.4f of the rest", name,
			 outcome.dropped, outcome.harm);
}

static void floods_are_stopped(void **state)
{
	static const char *const floods[] = { "syn", "counting", "ack",
					      "udp", "icmp",	 "fragments",
					      "dns", "cldap",	 "udp syn ntp" };
	static const char *const victims[] = { VICTIM, "192.0.2.0/24", "2001:db8::1" };

	for (size_t i = 0; i < ARRAY_SIZE(victims); i++) {
		scoped(site_free) struct site site = site_new("benign", victims[i]);

		for (size_t j = 0; j < ARRAY_SIZE(floods); j++) {
			scoped(sample_free) struct sample flood =
				sample_generate(floods[j], victims[i], PACKETS, j);

			expect_stopped(floods[j], trial(&site, &flood, (i + j) % 2 ? 50 : 10, 0));
		}
	}
}

static void the_generic_baseline_stands_in(void **state)
{
	scoped(site_free) struct site site = site_new("benign", VICTIM);
	scoped(sample_free) struct sample flood = sample_generate("ack ntp", VICTIM, PACKETS, 1);

	baseline_free(&site.baseline);
	expect_stopped("ack ntp", trial(&site, &flood, 10, 0));
}

/* The last datagram of each reply is 5% of the flood, which is less than peacetime would be. */
static void a_floods_tail_is_found_when_peacetime_is_quiet(void **state)
{
	scoped(site_free) struct site site = site_new("benign", VICTIM);
	scoped(sample_free) struct sample surge = sample_generate("ntp", VICTIM, 1500, 1);
	scoped(rules_free) struct rules rules =
		learn_rules(&site.baseline, &surge, &(struct learn_options){ 11, ABOVE });
	size_t missed = 0;

	for (size_t i = 0; i < surge.count; i++)
		missed += rules_match(&rules, &surge.packets[i]) < 0;
	assert_in_range(missed, 0, surge.count / 100);
}

static double side_effects_of(uint8_t proto, uint8_t type)
{
	struct packet packet = { .features = { .ip_proto = proto, .icmp_type = type } };
	struct rows rows = { &(const struct row *){ &(struct row){ .packet = &packet } }, 1 };

	return kinship_of(&rows, &rows).side_effects;
}

static void errors_of_both_icmps_are_side_effects(void **state)
{
	assert_true(side_effects_of(PROTO_ICMP, 3) == 1);
	assert_true(side_effects_of(PROTO_ICMP, 8) == 0);
	assert_true(side_effects_of(PROTO_ICMPV6, 1) == 1);
	/* Path MTU discovery needs "packet too big". */
	assert_true(side_effects_of(PROTO_ICMPV6, 2) == 0);
}

static void a_changing_flood_is_followed(void **state)
{
	scoped(site_free) struct site site = site_new("benign", VICTIM);

	expect_stopped("changing", trial_changing(&site, "syn udp ntp", VICTIM, 10));
}

static void an_application_that_began_with_the_flood_is_spared(void **state)
{
	scoped(site_free) struct site site = site_new("benign players", VICTIM);
	scoped(site_free) struct site earlier = site_new("benign", VICTIM);
	scoped(sample_free) struct sample flood = sample_generate("udp", VICTIM, PACKETS, 1);

	/* Now nothing but their ports tells the players from the flood. */
	for (size_t i = 0; i < PACKETS; i++) {
		site.during.packets[i].features.ip_df &=
			site.during.packets[i].features.dport != 27015;
		site.after.packets[i].features.ip_df &=
			site.after.packets[i].features.dport != 27015;
	}
	baseline_free(&site.baseline);
	site.baseline = take(earlier.baseline);
	expect_stopped("udp", trial(&site, &flood, 10, 0));
}

static struct rules rules_for(const char *usual, const struct sample *surge)
{
	scoped(site_free) struct site site = site_new(usual, VICTIM);

	return learn_rules(&site.baseline, surge, &(struct learn_options){ 20, ABOVE });
}

static void ordinary_surges_get_no_rule(void **state)
{
	static const char *const surges[] = { "benign", "download", "download download benign" };

	for (size_t i = 0; i < ARRAY_SIZE(surges); i++) {
		scoped(sample_free) struct sample surge =
			sample_generate(surges[i], VICTIM, SURGE_PACKETS, 1);

		assert_int_equal(rules_for("benign", &surge).count, 0);
	}
	assert_int_equal(rules_for("benign", &(struct sample){}).count, 0);
}

static void a_busy_site_with_no_baseline_gets_no_rule(void **state)
{
	static const char *const sites[] = { "benign", "benign players", "benign benign streams" };

	for (size_t i = 0; i < ARRAY_SIZE(sites); i++) {
		scoped(sample_free) struct sample surge =
			sample_generate(sites[i], VICTIM, SURGE_PACKETS, 1);
		struct learn_options options = { .above = ABOVE };

		assert_int_equal(learn_rules(&(struct baseline){}, &surge, &options).count, 0);
	}
}

static void a_service_is_limited_only_to_the_threshold(void **state)
{
	scoped(sample_free) struct sample surge =
		sample_generate("queries", VICTIM, SURGE_PACKETS, 1);

	surge.rate = 20 * PEACE_RATE;

	scoped(rules_free) struct rules rules = rules_for("benign", &surge);
	size_t limit = 0;

	for (size_t i = 0; i < rules.count; i++) {
		assert_true(rules.items[i].service);
		limit += rules.items[i].limit;
	}
	assert_in_range(limit, ABOVE, ABOVE + MAX_RULES);
}

static void expect_destinations(const char *const *victims, size_t count)
{
	scoped(sample_free) struct sample surge = {};
	struct packet elsewhere;

	for (size_t i = 0; i < count; i++) {
		scoped(sample_free) struct sample part =
			sample_generate("syn", victims[i], 1000, i);

		for (size_t j = 0; j < part.count; j++)
			sample_add(&surge, part.packets[j]);
	}

	scoped(rules_free) struct rules rules = rules_for("benign", &surge);
	autofree char *words = rule_words(&rules.items[0]);

	assert_int_equal(rules.items[0].n_destinations, count);
	for (size_t i = 0; i < count; i++)
		assert_non_null(strstr(words, victims[i]));
	elsewhere = sample_pick(&surge, &(struct random){});
	assert_int_equal(rules_match(&rules, &elsewhere), 0);
	elsewhere.destination.bytes[14] ^= 0x80;
	assert_int_equal(rules_match(&rules, &elsewhere), -1);
}

static void rules_cover_only_the_victims(void **state)
{
	expect_destinations((const char *[]){ "192.0.2.0/24" }, 1);
	expect_destinations((const char *[]){ "2001:db8::1" }, 1);
	expect_destinations((const char *[]){ "192.0.2.1", "203.0.113.2", "198.51.100.0/24" }, 3);
}

/* Any sample, however odd, gives rules that have a tree and a filter. */
static void odd_surges_are_survived(void **state)
{
	scoped(sample_free) struct sample pool =
		sample_generate("benign download udp dns", "192.0.2.0/24", 2000, 1);
	struct random random = {};

	for (int round = 0; round < 60; round++) {
		struct sample some = { pool.packets + round,
				       1 + random_below(&random, 1 << round % 11) };
		struct learn_options options = { 1.01 + (double)(1 << round % 13) / 8 };
		scoped(sample_free) struct sample surge = { .rate = round % 2 ? 1e12 : 0 };
		scoped(bundle_free) struct bundle bundle = {};

		for (size_t count = random_below(&random, 600); surge.count < count;) {
			struct packet packet = sample_pick(&some, &random);
			enum feature feature = round % FEATURE_COUNT;

			feature_set(&packet.features, feature,
				    random_below(&random, feature_info[feature].max + 1));
			packet.destination.halves[0] = round % 7 ? 0 : random_next(&random);
			sample_add(&surge, packet);
		}

		scoped(rules_free) struct rules rules =
			learn_rules(&(struct baseline){}, &surge, &options);

		assert_int_equal(rules_to_bundle(&rules, RULES_AS_CLASSES, &bundle), 0);
		for (size_t i = 0; i < rules.count; i++)
			json_object_put(rule_json(&rules.items[i]));
	}
}

static double share_of_udp(const struct baseline *baseline)
{
	double count = 0;

	for (size_t i = 0; i < baseline->sample.count; i++)
		count += baseline->sample.packets[i].features.ip_proto == PROTO_UDP;
	return count / (double)baseline->sample.count;
}

static void observe(struct baseline *baseline, const char *kinds, double rate, int minutes)
{
	for (int minute = 0; minute < minutes; minute++) {
		scoped(sample_free) struct sample recent =
			sample_generate(kinds, VICTIM, 2000, minute);

		recent.rate = rate;
		baseline_observe(baseline, &recent, 60);
	}
}

static void the_baseline_is_bounded_and_ages(void **state)
{
	scoped(baseline_free) struct baseline baseline = {};

	observe(&baseline, "download", 100, 180);
	observe(&baseline, "players", 100, 6);
	assert_int_equal(baseline.sample.count, BASELINE_PACKETS);
	assert_float_equal(share_of_udp(&baseline), 0.1, 0.02);
	observe(&baseline, "players", 300, 240);
	assert_true(share_of_udp(&baseline) > 0.98);
	assert_float_equal(baseline.sample.rate, 300, 5);
}

static void forged_sources_do_not_push_out_regulars(void **state)
{
	scoped(baseline_free) struct baseline baseline = {};
	scoped(sample_free) struct sample players = sample_generate("players", VICTIM, 100, 1);
	union address active[32];

	observe(&baseline, "players", 100, 1);
	observe(&baseline, "syn", 100, 30);
	assert_int_equal(baseline_active_sources(&baseline, active, 32), 32);
	for (size_t i = 0; i < players.count; i++)
		assert_non_null(memmem(active, sizeof(active), &players.packets[i].source,
				       sizeof(*active)));
}

static void the_baseline_survives_its_file_and_refuses_damage(void **state)
{
	scoped(baseline_free) struct baseline saved = {}, loaded = {};
	char path[] = "/tmp/xdpml-baseline-XXXXXX";
	union address active[1000];

	close(mkstemp(path));
	assert_int_equal(baseline_load(&loaded, path), -1);
	observe(&saved, "benign", 123, 2);
	assert_int_equal(baseline_save(&saved, path), 0);
	assert_int_equal(baseline_load(&loaded, path), 0);

	autoclose int fd = open(path, O_RDWR);

	for (off_t at = lseek(fd, 0, SEEK_END) - 1; at > 0; at = at * 2 / 3) {
		uint8_t byte;

		assert_int_equal(pread(fd, &byte, 1, at), 1);
		assert_int_equal(pwrite(fd, &(uint8_t){ byte ^ 0x81 }, 1, at), 1);
		assert_int_equal(baseline_load(&loaded, path), -1);
		assert_int_equal(pwrite(fd, &byte, 1, at), 1);
	}
	assert_int_equal(ftruncate(fd, 5000), 0);
	assert_int_equal(baseline_load(&loaded, path), -1);
	unlink(path);

	assert_float_equal(loaded.sample.rate, 123, 0.001);
	assert_int_equal(loaded.sample.count, saved.sample.count);
	for (size_t i = 0; i < saved.sample.count; i++)
		assert_memory_equal(&loaded.sample.packets[i], &saved.sample.packets[i],
				    sizeof(struct features));
	assert_in_range(baseline_active_sources(&loaded, active, 1000), 380, 400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(floods_are_stopped),
		cmocka_unit_test(the_generic_baseline_stands_in),
		cmocka_unit_test(a_floods_tail_is_found_when_peacetime_is_quiet),
		cmocka_unit_test(errors_of_both_icmps_are_side_effects),
		cmocka_unit_test(a_changing_flood_is_followed),
		cmocka_unit_test(an_application_that_began_with_the_flood_is_spared),
		cmocka_unit_test(ordinary_surges_get_no_rule),
		cmocka_unit_test(a_busy_site_with_no_baseline_gets_no_rule),
		cmocka_unit_test(a_service_is_limited_only_to_the_threshold),
		cmocka_unit_test(rules_cover_only_the_victims),
		cmocka_unit_test(odd_surges_are_survived),
		cmocka_unit_test(the_baseline_is_bounded_and_ages),
		cmocka_unit_test(forged_sources_do_not_push_out_regulars),
		cmocka_unit_test(the_baseline_survives_its_file_and_refuses_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
