// SPDX-License-Identifier: BSD-2-Clause
/* Rates and flows against their definitions, worked out the slow way. */
#include "tests/support/test.h"

#include "data/tracker.h"
#include "tests/support/state_rig.h"

#define SECOND UINT64_C(1000000)
#define VICTIM 1

static struct history observe(struct tracker *tracker, struct packet packet, uint64_t time)
{
	struct history history = {};

	tracker_observe(tracker, &packet, OFFLINE_START_US + time, &history);
	return history;
}

static struct history history_of(const struct features *packets, const uint64_t *times,
				 size_t count)
{
	struct history wanted = { .packets = count, .len_min = UINT16_MAX };

	for (size_t i = 0; i < count; i++) {
		uint64_t gap = i ? times[i] - times[i - 1] : 0;

		wanted.bytes += packets[i].ip_len;
		wanted.len_min = MIN(wanted.len_min, packets[i].ip_len);
		wanted.len_max = MAX(wanted.len_max, packets[i].ip_len);
		wanted.gap_min = i == 1 ? gap : MIN(wanted.gap_min, gap);
		wanted.gap_max = MAX(wanted.gap_max, gap);
		wanted.syn += !!(packets[i].tcp_flags & TCP_SYN);
		wanted.fin += !!(packets[i].tcp_flags & TCP_FIN);
		wanted.rst += !!(packets[i].tcp_flags & TCP_RST);
	}
	wanted.duration = times[count - 1] - times[0];
	wanted.len_mean = wanted.bytes / count;
	wanted.gap_mean = wanted.duration / MAX(count - 1, 1);
	return wanted;
}

static void flows_are_as_defined(void **state)
{
	enum {
		FLOWS = 32,
		PACKETS = 2000
	};
	static struct features packets[FLOWS][PACKETS];
	static uint64_t times[FLOWS][PACKETS];
	scoped(tracker_freep) struct tracker *tracker = tracker_new(STATE_FLOWS | STATE_TIMES);
	struct random random = { 1 };
	size_t counts[FLOWS] = {}, timeouts = 0;
	uint64_t now = 0;

	for (int i = 0; i < PACKETS; i++) {
		/* Each part of the key takes two values. */
		uint32_t flow = random_below(&random, FLOWS);
		struct packet packet = packet_between(flow & 1, flow & 2);
		size_t *count = &counts[flow];

		packet.features.sport = flow & 4;
		packet.features.dport = flow & 8;
		packet.features.ip_proto = flow & 16;
		packet.features.ip_len = random_next(&random);
		packet.features.tcp_flags = random_next(&random);
		now += random_below(&random, 4) ? random_below(&random, SECOND) : 0;
		if (*count && now - times[flow][*count - 1] > FLOW_TIMEOUT_US) {
			*count = 0;
			timeouts++;
		}
		packets[flow][*count] = packet.features;
		times[flow][(*count)++] = now;

		struct history got = observe(tracker, packet, now);
		struct history wanted = history_of(packets[flow], times[flow], *count);

		wanted.place = got.place;
		assert_memory_equal(&got, &wanted, sizeof(got));
	}
	assert_true(timeouts > 10);
}

static void large_values_stop_at_their_bounds(void **state)
{
	scoped(tracker_freep) struct tracker *tracker = tracker_new(STATE_FLOWS | STATE_TIMES);
	struct packet packet = packet_between(2, VICTIM);
	struct history last = {};

	packet.features.ip_len = UINT16_MAX;
	packet.features.tcp_flags = TCP_SYN;
	for (uint64_t i = 0; i < 70000; i++)
		last = observe(tracker, packet, i * SECOND);
	assert_int_equal(last.packets, 70000);
	assert_int_equal(last.bytes, MAX_TALLY);
	assert_int_equal(last.duration, MAX_TALLY);
	assert_int_equal(last.syn, UINT16_MAX);
	assert_int_equal(last.len_mean, UINT16_MAX);
	assert_int_equal(last.gap_mean, SECOND);
}

static void a_flood_pushes_out_no_established_flow(void **state)
{
	enum {
		ACTIVE = 100,
		FLOOD = 400000
	};
	struct state_config config = state_config_new(STATE_FLOWS, 1, 1024, 1);
	scoped(tracker_freep) struct tracker *tracker = tracker_with_config(&config);
	size_t unplaced = 0;

	for (uint32_t i = 0; i < 2 * ACTIVE; i++)
		observe(tracker, packet_between(i % ACTIVE, VICTIM), 0);
	for (uint64_t i = 0; i < FLOOD; i++) {
		struct history got = observe(tracker, packet_between(ACTIVE + i, VICTIM), 70 * i);

		assert_int_equal(got.packets, 1);
		assert_int_equal(got.bytes, 40);
		unplaced += got.place == UNPLACED_FLOW;
	}
	assert_in_range(unplaced, FLOOD / 4, FLOOD * 3 / 4);
	for (uint32_t i = 0; i < ACTIVE; i++)
		assert_int_equal(observe(tracker, packet_between(i, VICTIM), 29 * SECOND).packets,
				 3);
}

static void a_first_packet_is_forgotten_however_the_clock_wraps(void **state)
{
	scoped(tracker_freep) struct tracker *tracker = tracker_new(STATE_FLOWS);
	struct packet packet = packet_between(2, VICTIM);

	for (uint64_t turn = 0; turn < 4; turn++)
		assert_int_equal(observe(tracker, packet, turn << 32).packets, 1);
}

static void closed_and_idle_flows_make_room(void **state)
{
	struct state_config config = state_config_new(STATE_FLOWS, 1, FLOW_WAYS, 1);
	scoped(tracker_freep) struct tracker *tracker = tracker_with_config(&config);
	struct packet reset = packet_between(0, VICTIM), first = packet_between(100, VICTIM),
		      second = packet_between(101, VICTIM);

	reset.features.tcp_flags = TCP_RST;
	for (uint32_t i = 0; i < 2 * FLOW_WAYS; i++)
		observe(tracker, packet_between(i % FLOW_WAYS, VICTIM), 0);
	assert_int_equal(observe(tracker, first, SECOND).place, UNPLACED_FLOW);
	observe(tracker, reset, SECOND);
	assert_int_equal(observe(tracker, first, 2 * SECOND).packets, 1);
	assert_int_equal(observe(tracker, first, 2 * SECOND).packets, 2);
	assert_int_equal(observe(tracker, second, 29 * SECOND).place, UNPLACED_FLOW);
	assert_int_not_equal(observe(tracker, second, 32 * SECOND).place, UNPLACED_FLOW);
}

static void each_rate_counts_its_own_key(void **state)
{
	scoped(tracker_freep) struct tracker *tracker = tracker_new(STATE_RATES);
	struct history got = {};

	for (uint32_t i = 0; i < 3000; i++) {
		struct packet packet = packet_between(10 + i % 10, VICTIM);

		packet.features.sport = i % 4;
		packet.features.dport = i;
		packet.features.tcp_flags =
			(uint8_t[]){ TCP_SYN, TCP_SYN | TCP_ACK, 0, 0, 0 }[i % 5];
		got = observe(tracker, packet, i * SECOND / 1000);
	}
	assert_in_range(got.rates[RATE_SRC], 100, 101);
	assert_in_range(got.rates[RATE_DST], 1000, 1001);
	assert_in_range(got.rates[RATE_SERVICE], 250, 251);
	assert_in_range(got.rates[RATE_SYN], 199, 201);

	got = observe(tracker, packet_between(10, VICTIM), 4400 * SECOND / 1000);
	assert_memory_equal(got.rates, ((uint32_t[]){ 1, 1, 1, 0 }), sizeof(got.rates));
}

/* How many of the times, which are in order, are within `span` of the last. */
static size_t count_within(const uint64_t *times, size_t count, uint64_t span)
{
	size_t lo = 0, hi = count - 1;

	while (lo < hi) {
		size_t middle = (lo + hi) / 2;

		if (times[count - 1] - times[middle] <= span)
			hi = middle;
		else
			lo = middle + 1;
	}
	return count - lo;
}

/* Bursts and pauses, spread over the CPUs at random. */
static void cpus_hold_back_no_more_than_stated(void **state)
{
	enum {
		PACKETS = 100000,
		CPUS = 8
	};
	static uint64_t times[PACKETS];
	struct state_config config = state_config_new(STATE_RATE(RATE_DST), CPUS, 0, 1);
	scoped(tracker_freep) struct tracker *spread = tracker_with_config(&config);
	scoped(tracker_freep) struct tracker *pinned = tracker_with_config(&config);
	scoped(tracker_freep) struct tracker *offline = tracker_new(STATE_RATE(RATE_DST));
	struct packet packet = packet_between(2, VICTIM);
	struct random random = { 1 };
	uint64_t now = 0, gap = 1, peak = 0, worst = 0;

	for (size_t i = 0; i < PACKETS; i++) {
		if (!random_below(&random, 1 + 200000 / gap))
			gap = UINT64_C(8) << random_below(&random, 18);
		times[i] = now += MIN(gap, SECOND) + 8;

		uint32_t rate = observe(offline, packet, now).rates[RATE_DST];
		struct history got;

		assert_in_range(rate, count_within(times, i + 1, 2 * SECOND / 3),
				count_within(times, i + 1, 4 * SECOND / 3 + 1));
		assert_int_equal(observe(pinned, packet, now).rates[RATE_DST], rate);
		tracker_observe_on(spread, random_below(&random, CPUS), &packet,
				   OFFLINE_START_US + now, &got);
		peak = rate > 1 ? MAX(peak, rate) : 1;
		worst = MAX(worst, rate - got.rates[RATE_DST]);
		assert_in_range(rate - got.rates[RATE_DST], 0,
				MIN(peak / HELD_PART, (CPUS - 1UL) * MAX_HELD));
	}
	assert_true(worst > 0);
}

static void busy_cpus_hold_back_no_more_than_stated(void **state)
{
	struct state_config config = state_config_new(STATE_RATE(RATE_DST), 2, 0, 1);
	scoped(tracker_freep) struct tracker *tracker = tracker_with_config(&config);
	struct packet flood = packet_between(2, VICTIM), quiet = packet_between(2, 3);
	struct history got;
	uint32_t worst = 0;

	for (int i = 0; i < BUSY_PACKETS; i++)
		tracker_observe_on(tracker, 1, &flood, OFFLINE_START_US, &got);
	for (uint32_t sent = 2; sent <= 1000; sent += 2) {
		tracker_observe_on(tracker, 1, &quiet, OFFLINE_START_US, &got);
		tracker_observe_on(tracker, 0, &quiet, OFFLINE_START_US, &got);
		assert_in_range(got.rates[RATE_DST], sent - sent / 4, sent);
		worst = MAX(worst, sent - got.rates[RATE_DST]);
	}
	assert_true(worst > 1000 / HELD_PART);
}

/* Every source sends once, so all but 1 of each reading is other keys' packets. */
static void collisions_add_no_more_than_stated(void **state)
{
	enum {
		PACKETS = 300000,
		TIMES = 4
	};
	scoped(tracker_freep) struct tracker *tracker = tracker_new(STATE_RATE(RATE_SRC));
	size_t beyond = 0;

	for (uint32_t i = 0; i < PACKETS; i++) {
		uint32_t rate = observe(tracker, packet_between(i << 8, VICTIM), i).rates[RATE_SRC];

		assert_true(rate >= 1);
		beyond += rate - 1 > TIMES * i / SKETCH_COLUMNS;
	}
	assert_in_range(beyond, 0, PACKETS / (TIMES * TIMES));
}

static void the_clock_survives_any_time_stamps(void **state)
{
	static const int64_t second = 1000000000;
	static const struct {
		int64_t stamp;
		uint64_t elapsed;
	} steps[] = {
		{ 100 * second, 0 },
		{ 101 * second, SECOND },
		/* Out of order. */
		{ 101 * second - 5000, SECOND },
		{ 101 * second + 7000, SECOND + 7 },
		/* The clock was set. */
		{ 3 * second, SECOND + 7 },
		{ 4 * second, 2 * SECOND + 7 },
		{ INT64_MAX, 62 * SECOND + 7 },
		{ INT64_MIN, 62 * SECOND + 7 },
		{ INT64_MAX, 122 * SECOND + 7 },
	};
	struct capture_clock clock = {};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		assert_int_equal(capture_clock_read(&clock, steps[i].stamp),
				 OFFLINE_START_US + steps[i].elapsed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flows_are_as_defined),
		cmocka_unit_test(large_values_stop_at_their_bounds),
		cmocka_unit_test(a_flood_pushes_out_no_established_flow),
		cmocka_unit_test(a_first_packet_is_forgotten_however_the_clock_wraps),
		cmocka_unit_test(closed_and_idle_flows_make_room),
		cmocka_unit_test(each_rate_counts_its_own_key),
		cmocka_unit_test(cpus_hold_back_no_more_than_stated),
		cmocka_unit_test(busy_cpus_hold_back_no_more_than_stated),
		cmocka_unit_test(collisions_add_no_more_than_stated),
		cmocka_unit_test(the_clock_survives_any_time_stamps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
