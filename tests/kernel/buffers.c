// SPDX-License-Identifier: BSD-2-Clause
/* The kernel's buffers: those that a frame arrives in, and the ring that it is sampled through. */
#include "tests/support/kernel_test.h"

#include <errno.h>

#include "tests/support/loopback.h"
#include "tests/support/packet_cases.h"
#include "xdp/tap.h"

static const struct tap_options everything = { TAP_PASSED | TAP_DROPPED, .rate = 10000000 };

static struct filter *attach_bare(uint32_t tunnels)
{
	scoped(bundle_free) struct bundle bundle = {};

	assert_succeeds(filter_bare_model(&bundle));
	bundle.schema.tunnels = tunnels;
	return attach(&bundle, NULL);
}

static int keep_record(void *kept, const struct tap_record *record)
{
	*(struct tap_record *)kept = *record;
	return 0;
}

/* What the filter makes of a frame that has `first` bytes in its first buffer. */
static void judge(const struct filter *filter, struct tap_reader *tap, const struct buffer *frame,
		  uint32_t first, struct tap_record *record)
{
	struct xdp_md context = { .data_end = first };
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = frame->data, .data_size_in = frame->len,
		    .ctx_in = &context, .ctx_size_in = sizeof(context));

	assert_return_code(bpf_prog_test_run_opts(filter->program, &options), errno);
	record->len = 0;
	assert_succeeds(tap_read(tap, keep_record, record));
	assert_int_equal(record->len, frame->len);
}

static void compare_splits(uint32_t tunnels, const struct packet_case *cases, size_t count)
{
	scoped(filter_closep) struct filter *filter = attach_bare(tunnels);
	scoped(tap_closep) struct tap_reader *tap = tap_open(filter, &everything);
	struct tap_record whole, split;

	assert_succeeds(!tap);
	for (const struct packet_case *test = cases; test < cases + count; test++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(test);

		for (size_t first = sizeof(struct ethernet_header); first < frame.len;
		     first += 1 + first / 128) {
			judge(filter, tap, &frame, frame.len, &whole);
			judge(filter, tap, &frame, first, &split);
			if (split.reason != whole.reason ||
			    memcmp(&split.packet, &whole.packet, sizeof(split.packet)) != 0)
				fail_msg("%s differs when split after %zu bytes", test->name,
					 first);
		}
	}
}

static void require_splitting(void)
{
	scoped(filter_closep) struct filter *filter = attach_bare(0);
	const struct ethernet_header frame[2] = {};
	struct xdp_md context = { .data_end = sizeof(*frame) };
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = frame, .data_size_in = sizeof(frame),
		    .ctx_in = &context, .ctx_size_in = sizeof(context));

	if (bpf_prog_test_run_opts(filter->program, &options) == -EINVAL) {
		filter_close(take(filter));
		skip_because("this kernel's BPF_PROG_TEST_RUN cannot split a small frame");
	}
}

static void it_does_not_matter_where_a_driver_splits_a_frame(void **state)
{
	require_kernel();
	require_splitting();
	compare_splits(0, packet_cases, n_packet_cases);
	compare_splits(ALL_TUNNELS, tunnel_cases, n_tunnel_cases);
}

struct flood {
	const struct filter *filter;
	struct buffer frame;
	int visits;
};

static int send_another(void *context, const struct tap_record *record)
{
	struct flood *flood = context;

	if (++flood->visits < 100)
		drops(flood->filter, &flood->frame);
	return 0;
}

static void a_read_ends_though_the_ring_never_runs_dry(void **state)
{
	require_kernel();

	scoped(filter_closep) struct filter *filter = attach_bare(0);
	scoped(tap_closep) struct tap_reader *tap = tap_open(filter, &everything);
	scoped(buffer_free) struct buffer frame = packet_case_frame(packet_cases);
	struct flood flood = { filter, frame };

	assert_succeeds(!tap);
	drops(filter, &frame);
	assert_succeeds(tap_read(tap, send_another, &flood));
	/* A clock that ticks slowly may give a few the same time. */
	assert_in_range(flood.visits, 1, 50);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_does_not_matter_where_a_driver_splits_a_frame),
		cmocka_unit_test(a_read_ends_though_the_ring_never_runs_dry),
	};

	verbose = getenv("VERBOSE");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
