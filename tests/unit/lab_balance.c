// SPDX-License-Identifier: BSD-2-Clause
/* The balancer's reports, its watch on paths, and its table of flows. */
#include "tests/support/test.h"

#include <sodium.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "lab/balance/key.h"
#include "lab/balance/pin.h"
#include "lab/balance/rounds.h"

#define TIMEOUT 4

static struct balancer balancer;

static int start(void **state)
{
	balancer = (struct balancer){ .key = { { 1, 2 } },
				      .n_paths = 2,
				      .timeout_rounds = TIMEOUT,
				      .round = 1,
				      .usable = 3,
				      .paths = { { .session = 10 }, { .session = 11 } } };
	return 0;
}

static struct message report_of(__u32 path, __u32 round, __u32 sent, __u32 dropped)
{
	struct message report = { .kind = bpf_htonl(MESSAGE_REPORT),
				  .round = bpf_htonl(round),
				  .session = balancer.paths[path].session,
				  .sent = bpf_htonl(sent),
				  .dropped = bpf_htonl(dropped) };

	report.tag = message_tag(&report, &balancer.key);
	return report;
}

static bool accepts(__u32 path, struct message report)
{
	__u64 before = balancer.rejected;

	balancer_receive(&balancer, path, &report, sizeof(report));
	return balancer.rejected == before;
}

static void report_next(__u32 sent, __u32 dropped)
{
	assert_true(accepts(0, report_of(0, ++balancer.round, sent, dropped)));
}

static void siphash_is_libsodiums(void **state)
{
	__u64 words[10], wanted;

	randombytes_buf_deterministic(words, sizeof(words), (uint8_t[randombytes_SEEDBYTES]){});
	for (__u64 count = 0; count <= 8; count++) {
		crypto_shorthash_siphash24((uint8_t *)&wanted, (uint8_t *)(words + 2), 8 * count,
					   (uint8_t *)words);
		assert_int_equal(
			siphash(&(struct sip_key){ { words[0], words[1] } }, words + 2, count),
			wanted);
	}
}

static void any_changed_bit_voids_a_report(void **state)
{
	for (size_t bit = 0; bit < 8 * sizeof(struct message); bit++) {
		struct message report = report_of(0, 1, 5, 5);

		((uint8_t *)&report)[bit / 8] ^= 1 << bit % 8;
		assert_false(accepts(0, report));
	}
	assert_true(accepts(0, report_of(0, 1, 5, 5)));
}

static void a_genuine_message_serves_once_and_in_its_place(void **state)
{
	struct message poll = report_of(0, 100, 0, 0);

	balancer.round = 100;
	poll.kind = bpf_htonl(MESSAGE_POLL);
	poll.tag = message_tag(&poll, &balancer.key);
	assert_false(accepts(0, poll));
	assert_false(accepts(0, report_of(1, 100, 0, 0)));
	assert_false(accepts(0, report_of(0, 101, 0, 0)));
	assert_false(accepts(0, report_of(0, 99 - TIMEOUT, 0, 0)));
	assert_true(accepts(0, report_of(0, 99, 0, 0)));
	assert_false(accepts(0, report_of(0, 99, 0, 0)));
	assert_false(accepts(0, report_of(0, 98, 0, 0)));
	assert_int_equal(balancer.paths[0].reports, 1);

	balancer.paths[0].round = UINT32_MAX;
	balancer.round = 0;
	assert_true(accepts(0, report_of(0, 0, 0, 0)));
}

static void counters_may_wrap_or_start_again(void **state)
{
	const __u32 *congestion = &balancer.learner.agents[0].congestion;

	report_next(UINT32_MAX - 99, 7000);
	assert_int_equal(*congestion, 0);
	report_next(667, 7256);
	assert_int_equal(*congestion, FIXED_ONE / 4);
	report_next(0, 0);
	assert_int_equal(balancer.paths[0].all_sent, 767);
	report_next(100, 0);
	assert_int_equal(*congestion, 0);
}

static void a_step_waits_for_every_path_in_use(void **state)
{
	report_next(0, 0);
	report_next(0, 0);
	assert_int_equal(balancer.steps[IN_USER_SPACE], 0);
	assert_true(accepts(1, report_of(1, balancer.round, 0, 0)));
	assert_int_equal(balancer.steps[IN_USER_SPACE], 1);
	balancer.usable = 1;
	report_next(0, 0);
	assert_int_equal(balancer.steps[IN_USER_SPACE], 2);
}

static enum path_state judge(struct health *health, __u64 given)
{
	return health_judge(health, &balancer, &balancer.paths[0], true, given);
}

static void a_path_is_silent_until_it_reports_and_after_a_timeout(void **state)
{
	struct health health = {};

	assert_int_equal(judge(&health, 0), PATH_SILENT);
	report_next(0, 0);
	assert_int_equal(health_judge(&health, &balancer, &balancer.paths[0], false, 0), PATH_DOWN);
	for (int missed = 0; missed <= TIMEOUT; missed++, balancer.round++)
		assert_int_equal(judge(&health, 0), missed < TIMEOUT ? PATH_UP : PATH_SILENT);
}

static void bursts_and_late_reports_are_no_loss(void **state)
{
	for (__u32 burst = 1; burst < 4 * TIMEOUT; burst++) {
		struct health health = {};

		start(state);
		for (__u32 round = 0; round < 8 * TIMEOUT; round++) {
			report_next(round >= burst + TIMEOUT ? 1000 : 0, 0);
			assert_int_equal(judge(&health, round >= burst ? 1000 : 0), PATH_UP);
		}
	}
}

static void a_black_hole_is_tried_ever_more_seldom(void **state)
{
	struct health health = {};
	__u32 rounds_up = 0, tries = 0;

	for (int round = 0; round < 250 * TIMEOUT; round++) {
		report_next(0, 0);
		rounds_up += judge(&health, 100ULL * rounds_up) == PATH_UP;
		tries += health.rounds_up == 1;
	}
	assert_int_equal(tries, 5);
	assert_int_equal(rounds_up, tries * 2 * TIMEOUT);
}

static void a_black_hole_shows_under_a_trickle(void **state)
{
	struct health health = {};
	__u32 round = 0;

	/* A packet in each window. At first they arrive. */
	for (; round < 100 * TIMEOUT; round++) {
		report_next(round / TIMEOUT, 0);
		assert_int_equal(judge(&health, round / TIMEOUT), PATH_UP);
	}
	do
		report_next(100, 0);
	while (judge(&health, round / TIMEOUT) == PATH_UP && ++round < 200 * TIMEOUT);
	assert_in_range(round / TIMEOUT, 116, 134);
}

static void newcomers_displace_no_living_flow(void **state)
{
	const __s32 idle = 100;
	const __u32 then = PIN_ROUNDS - 2;
	struct pin_set set = {};

	for (__u32 way = 0; way < PIN_WAYS; way++) {
		assert_int_equal(pin_place(&set, way + 1, then, idle), way);
		set.pins[way] = pin_make(way + 1, then, way != 5, 0);
	}
	assert_int_equal(pin_place(&set, 99, then - 1, idle), PIN_WAYS);
	assert_int_equal(pin_place(&set, 99, then + NEWCOMER_ROUNDS, idle), PIN_WAYS);
	assert_int_equal(pin_place(&set, 99, then + idle, idle), 5);
	assert_int_equal(pin_place(&set, 99, then + idle + 1, idle), 0);
	assert_int_equal(pin_place(&set, 4, then + idle + 1, idle), 3);
}

static int load_key(const char *text, mode_t mode, struct sip_key *key)
{
	autoclose int fd = memfd_create("key", 0);
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);

	assert_false(file_write_all(fd, (const uint8_t *)text, strlen(text)) || fchmod(fd, mode));
	return key_load(path, key);
}

static void keys_are_long_and_private(void **state)
{
	struct sip_key bare, saved, other;

	assert_succeeds(load_key("sixteen letters!", 0600, &bare));
	assert_succeeds(load_key("sixteen letters!\r\n", 0640, &saved));
	assert_succeeds(load_key("sixteen letters!?", 0600, &other));
	assert_memory_equal(&bare, &saved, sizeof(bare));
	assert_memory_not_equal(&bare, &other, sizeof(bare));
	assert_true(load_key("fifteen letters\n", 0600, &other));
	assert_non_null(strstr(error_message(), "at least 16 bytes"));
	assert_true(load_key("sixteen letters!", 0644, &other));
	assert_non_null(strstr(error_message(), "chmod"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(siphash_is_libsodiums),
		cmocka_unit_test_setup(any_changed_bit_voids_a_report, start),
		cmocka_unit_test_setup(a_genuine_message_serves_once_and_in_its_place, start),
		cmocka_unit_test_setup(counters_may_wrap_or_start_again, start),
		cmocka_unit_test_setup(a_step_waits_for_every_path_in_use, start),
		cmocka_unit_test_setup(a_path_is_silent_until_it_reports_and_after_a_timeout,
				       start),
		cmocka_unit_test(bursts_and_late_reports_are_no_loss),
		cmocka_unit_test_setup(a_black_hole_is_tried_ever_more_seldom, start),
		cmocka_unit_test_setup(a_black_hole_shows_under_a_trickle, start),
		cmocka_unit_test(newcomers_displace_no_living_flow),
		cmocka_unit_test(keys_are_long_and_private),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
