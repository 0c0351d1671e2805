// SPDX-License-Identifier: BSD-2-Clause
/* The program that is attached, packet by packet: its parser, its classes and its defaults. */
#include "tests/support/kernel_test.h"

#include "cpu/engine.h"
#include "data/capture.h"
#include "guard/meter.h"
#include "tests/support/loopback.h"
#include "tests/support/packet_cases.h"
#include "tests/support/random_model.h"
#include "xdp/counters.h"
#include "xdp/probe.h"

#define ETHERNET "020000000002 020000000001"
#define IPV4(len, fragment, proto) \
	ETHERNET "0800 4500" len "0001" fragment "40" proto "0000 c0000201 c0000202"
#define IPV6(len, next, hops) ETHERNET "86dd 60000000" len next hops "fe80 00*13 01 fe80 00*13 02"

static const struct verdict_case {
	struct packet_case packet;
	enum reason reason;
} verdict_cases[] = {
	{ { "ARP", ETHERNET "0806 00*28" }, REASON_NOT_IP },
	{ { "a SYN", IPV4("0028", "0000", "06") "d431 0016 00*8 5002 ffff 00*4" }, REASON_DROP },
	{ { "an ACK for no socket", IPV4("0028", "0000", "06") "d431 0016 00*8 5010 ffff 00*4" },
	  REASON_DROP },
	{ { "a lone later fragment", IPV4("0024", "00b9", "11") "00*16" }, REASON_DROP },
	{ { "TCP cut short", IPV4("001c", "2000", "06") "d431 0016 00*4" }, REASON_MALFORMED },
	{ { "DHCP", IPV4("0024", "0000", "11") "0043 0044 0010 0000 00*8" }, REASON_UPKEEP },
	{ { "DNS to DHCP's port", IPV4("0024", "0000", "11") "0035 0044 0010 0000 00*8" },
	  REASON_DROP },
	{ { "fragmentation needed", IPV4("001c", "0000", "01") "0304 0000 00*4" }, REASON_UPKEEP },
	{ { "port unreachable", IPV4("001c", "0000", "01") "0303 0000 00*4" }, REASON_DROP },
	{ { "neighbour solicitation", IPV6("0018", "3a", "ff") "8700 00*22" }, REASON_UPKEEP },
	{ { "the same, routed", IPV6("0018", "3a", "3f") "8700 00*22" }, REASON_DROP },
	{ { "MLD query", IPV6("0020", "00", "01") "3a00 0502 0000 0100 8200 00*22" },
	  REASON_UPKEEP },
	{ { "packet too big", IPV6("0008", "3a", "3f") "0200 00*6" }, REASON_UPKEEP },
	{ { "DHCPv6", IPV6("0010", "11", "01") "0223 0222 0010 0000 00*8" }, REASON_UPKEEP },
	{ { "ping", IPV6("0008", "3a", "ff") "8000 00*6" }, REASON_DROP },
};

static struct bundle forest(void)
{
	return random_bundle(&(struct model_shape){ 30, 40, 6, 1, .thresholds = 12 },
			     &(struct random){ 1 });
}

static void the_kernel_parses_as_the_host_does(void **state)
{
	require_kernel();

	scoped(bundle_free) struct bundle bundle = forest();
	scoped(probe_closep) struct probe *probe = probe_open(&bundle, false);
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);

	assert_succeeds(!probe);
	for (const struct packet_case *test = packet_cases; test < packet_cases + n_packet_cases;
	     test++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(test);
		bool malformed;

		if (test->result == PARSE_NOT_IP)
			continue;
		batch.n_rows = 0;
		assert_succeeds(probe_frame(probe, frame.data, frame.len, &batch, &malformed));
		if (malformed != (test->result == PARSE_MALFORMED) ||
		    memcmp(&probe_packet(probe)->features, &test->features,
			   sizeof(test->features)) != 0)
			fail_msg("%s parses differently", test->name);
	}
}

static void a_model_that_drops_everything_leaves_the_link_working(void **state)
{
	scoped(bundle_free) struct bundle bundle = forest();
	scoped(filter_closep) struct filter *filter = attach(&bundle, "benign=drop");
	struct counters before = {}, after;

	for (const struct verdict_case *test = verdict_cases;
	     test < verdict_cases + ARRAY_SIZE(verdict_cases); test++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(&test->packet);
		bool dropped = drops(filter, &frame);

		assert_succeeds(counters_read(filter, &after));
		if (dropped != reason_drops(test->reason) ||
		    after.by_reason[test->reason].packets !=
			    before.by_reason[test->reason].packets + 1 ||
		    after.by_reason[test->reason].bytes !=
			    before.by_reason[test->reason].bytes + frame.len)
			fail_msg("%s did not leave as %s", test->packet.name,
				 reason_name(test->reason));
		before = after;
	}
}

static void counters_that_start_again_are_no_flood(void **state)
{
	scoped(bundle_free) struct bundle bundle = {};
	scoped(buffer_free) struct buffer syn = packet_case_frame(&verdict_cases[1].packet);

	assert_succeeds(filter_bare_model(&bundle));

	scoped(filter_closep) struct filter *filter = attach(&bundle, NULL);
	scoped(meter_close) struct meter meter = {};
	bool changed;

	assert_false(drops(filter, &syn));
	assert_succeeds(meter_open(&meter, filter));
	/* As if earlier models had taken every slot. */
	for (int slot = 1; slot < CLASS_SLOTS; slot++)
		filter->policy->slot_names[slot][0] = '?';
	assert_succeeds(filter_attach("lo", &bundle, &(struct attach_options){}));
	assert_succeeds(filter_refresh(filter, &changed) || meter_read(&meter));
	assert_true(meter.judged == 0 && meter.rate == 0);
}

struct tally {
	uint64_t of_class[2], malformed, upkeep, excused;
};

static void compare_capture(const char *path, const struct bundle *bundle, struct engine *engine,
			    const struct filter *filter, struct tally *tally)
{
	scoped(capture_closep) struct capture *capture = capture_open(path, 0);
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	scoped(buffer_free) struct buffer frame = {};
	struct captured captured;

	assert_succeeds(!capture);
	while (capture_next(capture, &captured) > 0) {
		batch.n_rows = frame.len = 0;
		batch_add_packet(&batch, &bundle->schema, &captured.packet.features,
				 &captured.history);
		engine_run(engine, &batch);
		captured_to_ethernet(&captured, &frame);

		bool dropped = drops(filter, &frame),
		     should_drop = captured.malformed || batch.classes[0];

		/* Link upkeep gets no class. Counters are slow to read, so wait for a surprise. */
		if (dropped != should_drop) {
			struct counters counters;

			assert_succeeds(counters_read(filter, &counters));
			assert_true(!dropped &&
				    counters.by_reason[REASON_UPKEEP].packets > tally->upkeep);
			tally->upkeep = counters.by_reason[REASON_UPKEEP].packets;
			tally->excused++;
		}
		tally->malformed += captured.malformed;
		tally->of_class[batch.classes[0]] += !captured.malformed;
	}
}

static void every_real_packet_gets_the_class_that_the_cpu_gives_it(void **state)
{
	scoped(globfree) glob_t paths = real_captures();
	scoped(bundle_free) struct bundle bundle = forest();
	scoped(filter_closep) struct filter *filter = attach(&bundle, NULL);
	scoped(engine_freep) struct engine *engine = engine_new(&bundle.pipeline);
	struct counters counters;
	struct tally tally = {};

	for (size_t i = 0; i < paths.gl_pathc; i++)
		compare_capture(paths.gl_pathv[i], &bundle, engine, filter, &tally);

	assert_succeeds(counters_read(filter, &counters));
	assert_true(tally.of_class[0] > 10000 && tally.of_class[1] > 10000);
	assert_int_equal(counters.by_reason[REASON_MALFORMED].packets, tally.malformed);
	assert_int_equal(counters.by_reason[REASON_DROP].packets,
			 tally.of_class[1] - tally.excused);
	assert_int_equal(counters.by_reason[REASON_PASS].packets +
				 counters.by_reason[REASON_UPKEEP].packets,
			 tally.of_class[0] + tally.excused);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernel_parses_as_the_host_does),
		cmocka_unit_test(a_model_that_drops_everything_leaves_the_link_working),
		cmocka_unit_test(counters_that_start_again_are_no_flood),
		cmocka_unit_test(every_real_packet_gets_the_class_that_the_cpu_gives_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
