// SPDX-License-Identifier: BSD-2-Clause
/* Rates and flows in the kernel: the same as on the host, and kept when the model changes. */
#include "tests/support/loopback.h"

#include "cpu/engine.h"
#include "eval/keeper.h"
#include "scripts/traffic/frame.h"
#include "service/second.h"
#include "tests/support/random_model.h"
#include "tests/support/state_rig.h"
#include "xdp/probe.h"

static void expect_same(struct probe *probe, struct batch *batch, const void *frame, size_t len,
			uint64_t now, const struct history *wanted)
{
	bool malformed;

	batch->n_rows = 0;
	probe_set_clock(probe, now);
	assert_succeeds(probe_frame(probe, frame, len, batch, &malformed));
	assert_memory_equal(probe_history(probe), wanted, sizeof(*wanted));
	if (!malformed)
		assert_int_equal(batch->classes[0], wanted->bytes > 1000);
}

static void the_kernel_counts_as_the_host_does(void **state)
{
	require_kernel();

	scoped(bundle_free) struct bundle bundle =
		limit_bundle(FEATURE_FLOW_BYTES, 1000, EVERY_FEATURE);
	scoped(probe_closep) struct probe *probe = probe_open(&bundle, false);
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);
	scoped(tracker_freep) struct tracker *tracker = tracker_new(STATE_ALL);
	struct random random = { 1 };
	uint64_t now = OFFLINE_START_US;

	assert_succeeds(!probe);
	for (int i = 0; i < 3000; i++) {
		struct packet packet =
			packet_between(random_below(&random, 30), random_below(&random, 2));
		struct history wanted = {};
		struct frame frame;

		packet.features.tcp_flags = random_next(&random);
		packet.features.payload_len = random_below(&random, 200);
		packet.features.ip_len += packet.features.payload_len;
		now += random_below(&random, i < 1000 ? 100 : i < 2000 ? 10000 : 1000000);
		frame_build(&frame, &packet, &random);
		tracker_observe(tracker, &packet, now, &wanted);
		expect_same(probe, &batch, frame.bytes, frame.len, now, &wanted);
	}
}

static void and_does_so_for_every_real_packet(void **state)
{
	scoped(globfree) glob_t paths = real_captures();
	scoped(bundle_free) struct bundle bundle =
		limit_bundle(FEATURE_FLOW_BYTES, 1000, EVERY_FEATURE);
	scoped(probe_closep) struct probe *probe = probe_open(&bundle, false);
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);
	scoped(buffer_free) struct buffer frame = {};
	size_t packets = 0;

	assert_succeeds(!probe);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		scoped(capture_closep) struct capture *capture = capture_open(paths.gl_pathv[i], 0);
		struct captured captured;

		assert_succeeds(!capture || probe_forget(probe));
		capture_keep_state(capture, STATE_ALL);
		for (; capture_next(capture, &captured) > 0; packets++) {
			frame.len = 0;
			captured_to_ethernet(&captured, &frame);
			expect_same(probe, &batch, frame.data, frame.len, captured.now,
				    &captured.history);
		}
	}
	print_message("# %zu packets of %zu captures\n", packets, paths.gl_pathc);
	assert_true(packets > 100000);
}

/* How many of so many packets of one flow pass. */
static int passing(const struct filter *filter, uint32_t source, int count)
{
	struct packet packet = packet_between(source, 1);
	struct frame frame;
	int passed = 0;

	frame_build(&frame, &packet, &(struct random){});
	while (count--)
		passed += !drops(filter, &(struct buffer){ frame.bytes, frame.len });
	return passed;
}

static void swap(struct filter *filter, enum feature feature, uint32_t limit, uint64_t mask,
		 uint32_t n_flows)
{
	scoped(bundle_free) struct bundle bundle = limit_bundle(feature, limit, mask);
	bool changed;

	assert_succeeds(
		filter_attach("lo", &bundle, &(struct attach_options){ .n_flows = n_flows }));
	assert_succeeds(filter_refresh(filter, &changed));
}

static void flows_outlast_a_change_of_features_and_memory_follows_the_model(void **state)
{
	scoped(bundle_free) struct bundle bundle = limit_bundle(FEATURE_IP_LEN, 100, 0);
	scoped(filter_closep) struct filter *filter = attach(&bundle, NULL);
	uint64_t bare = filter_memory(filter);
	struct flow_totals flows;

	assert_false(filter_flows(filter, &flows));
	swap(filter, FEATURE_FLOW_PACKETS, 3, 0, 5);
	assert_in_range(filter_memory(filter), bare, bare + 100000);
	assert_int_equal(passing(filter, 2, 5), 3);
	swap(filter, FEATURE_FLOW_BYTES, 7 * 40, EVERY_FEATURE, 0);
	assert_int_equal(passing(filter, 2, 5), 2);

	for (uint32_t source = 3; source < 2 + FLOW_WAYS; source++)
		assert_int_equal(passing(filter, source, 8), 7);
	assert_int_equal(passing(filter, 100, 9), 9);
	assert_true(filter_flows(filter, &flows));
	assert_int_equal(flows.held, FLOW_WAYS);
	assert_int_equal(flows.started, FLOW_WAYS);
	assert_int_equal(flows.unplaced, 9);

	struct bpf_map_info before = {}, after = {};

	assert_succeeds(kernel_info(filter->state_maps[RATE_DST], &before, sizeof(before)));
	swap(filter, FEATURE_RATE_DST, 1000, 0, 0);
	assert_succeeds(kernel_info(filter->state_maps[RATE_DST], &after, sizeof(after)));
	assert_int_equal(before.id, after.id);
	assert_false(filter_flows(filter, &flows));

	/* Two models that read no flows, and then the flow has its eleventh packet. */
	swap(filter, FEATURE_IP_LEN, 100, 0, 0);
	assert_int_equal(passing(filter, 2, 5), 5);
	swap(filter, FEATURE_FLOW_PACKETS, 13, 0, 0);
	assert_int_equal(passing(filter, 2, 2), 2);
	swap(filter, FEATURE_IP_LEN, 100, 0, 0);
	assert_succeeds(filter_rollback("lo") || filter_refresh(filter, &(bool){ false }));
	assert_int_equal(passing(filter, 2, 2), 1);

	swap(filter, FEATURE_IP_LEN, 100, 0, 0);
	filter->policy->attached_at -= 60;
	swap(filter, FEATURE_IP_LEN, 100, 0, 0);
	assert_in_range(filter_memory(filter), bare, bare + 8192);
}

static void compare_phases(uint32_t outputs)
{
	struct random random = { outputs };
	scoped(bundle_free) struct bundle bundle = random_bundle(
		&(struct model_shape){ 10, 30, 8, outputs, .thresholds = 50, .history = true },
		&random);

	bundle.phases = (struct phases){ { 2, 4, 7 }, 3, 0.7 };

	scoped(probe_closep) struct probe *probe = probe_open(&bundle, false);
	scoped(batch_free) struct batch ours = batch_new(&bundle.pipeline),
					theirs = batch_new(&bundle.pipeline);
	scoped(engine_freep) struct engine *engine = engine_new(&bundle.pipeline);
	scoped(tracker_freep) struct tracker *tracker = tracker_new(STATE_ALL);
	scoped(keeper_freep) struct keeper *keeper = keeper_new(&bundle);
	size_t judged_at[8] = {};

	assert_succeeds(!probe);
	for (uint64_t i = 0; i < 400; i++) {
		struct captured captured = { packet_between(i % 40, 1),
					     .now = OFFLINE_START_US + i };
		struct features *f = &captured.packet.features;
		struct frame frame;
		bool malformed;

		f->payload_len = sizeof(f->payload);
		f->ip_len += f->payload_len;
		f->payload_word = random_next(&random);
		f->tcp_window = random_next(&random);
		frame_build(&frame, &captured.packet, &random);
		ours.n_rows = theirs.n_rows = 0;
		probe_set_clock(probe, captured.now);
		assert_succeeds(probe_frame(probe, frame.bytes, frame.len, &theirs, &malformed));

		tracker_observe(tracker, &captured.packet, captured.now, &captured.history);
		keeper_apply(keeper, &captured);
		batch_add_packet(&ours, &bundle.schema, f, &captured.history);
		engine_run(engine, &ours);
		assert_int_equal(theirs.classes[0], ours.classes[0]);
		assert_int_equal(theirs.margins[0], ours.margins[0]);
		if (captured.history.packets == i / 40 + 1)
			assert_int_equal(probe_history(probe)->lead,
					 bundle_lead(&bundle, &ours, 0));
		assert_in_range(captured.history.packets, 1, 7);
		judged_at[captured.history.packets] += i >= 360;
	}
	/* Flows end with the verdict of a phase, and not all of the same one. */
	assert_int_equal(judged_at[2] + judged_at[4] + judged_at[7], 40);
	assert_true(judged_at[2] && judged_at[4] && judged_at[7]);
}

static void the_kernel_keeps_the_verdicts_that_the_host_does(void **state)
{
	require_kernel();
	compare_phases(1);
	compare_phases(4);
}

static struct flow_totals totals_of(const struct filter *filter)
{
	struct flow_totals totals;

	assert_true(filter_flows(filter, &totals));
	return totals;
}

static void attach_with_second(struct filter *filter, const struct bundle *first,
			       const struct bundle *second, double confidence)
{
	bool changed;

	assert_succeeds(filter_attach("lo", first,
				      &(struct attach_options){ .second = second,
								.confidence = confidence,
								.n_flows = 1024 }));
	assert_succeeds(filter_refresh(filter, &changed));
}

/* The first model drops everything, and is 73% sure. The second drops what it is asked late. */
static void a_second_model_settles_what_the_first_is_unsure_of(void **state)
{
	scoped(bundle_free) struct bundle first = limit_bundle(FEATURE_IP_LEN, 0, 0);
	scoped(bundle_free) struct bundle large = limit_bundle(FEATURE_FLOW_BYTES, 40, 0);
	scoped(filter_closep) struct filter *filter = attach(&first, NULL);

	attach_with_second(filter, &first, &large, 0.72);
	assert_int_equal(passing(filter, 2, 1), 0);
	assert_int_equal(totals_of(filter).asked, 0);

	attach_with_second(filter, &first, &large, 0.74);
	assert_int_equal(passing(filter, 2, 5) + passing(filter, 3, 5), 10);
	assert_int_equal(totals_of(filter).asked, 2);

	struct second *second = second_start(filter, &large);

	assert_succeeds(!second);
	for (int tries = 0; tries < 10000 && totals_of(filter).answered < 2; tries++)
		usleep(1000);
	second_stop(second);
	assert_int_equal(passing(filter, 2, 5), 0);
	assert_int_equal(passing(filter, 3, 5), 5);
	assert_int_equal(totals_of(filter).asked, 2);

	/* Verdicts go with the models that reached them. */
	attach_with_second(filter, &first, &large, 0.72);
	assert_int_equal(passing(filter, 3, 1), 0);
}

static void questions_that_nobody_reads_hold_nothing_up(void **state)
{
	enum {
		FLOWS = QUESTION_RING_BYTES / sizeof(struct question)
	};

	require_real_cpu();

	scoped(bundle_free) struct bundle first = limit_bundle(FEATURE_IP_LEN, 0, 0);
	scoped(filter_closep) struct filter *filter = attach(&first, NULL);
	bool changed;

	assert_succeeds(filter_attach("lo", &first, &(struct attach_options){ .second = &first }));
	assert_succeeds(filter_refresh(filter, &changed));
	for (uint32_t source = 0; source < FLOWS; source++)
		assert_int_equal(passing(filter, source, 1), 1);

	struct flow_totals totals = totals_of(filter);

	assert_true(totals.asked > FLOWS / 2 && totals.unheard);
	assert_int_equal(totals.asked + totals.unheard + totals.unplaced, FLOWS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernel_counts_as_the_host_does),
		cmocka_unit_test(and_does_so_for_every_real_packet),
		cmocka_unit_test(flows_outlast_a_change_of_features_and_memory_follows_the_model),
		cmocka_unit_test(the_kernel_keeps_the_verdicts_that_the_host_does),
		cmocka_unit_test(a_second_model_settles_what_the_first_is_unsure_of),
		cmocka_unit_test(questions_that_nobody_reads_hold_nothing_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
