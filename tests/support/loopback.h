/* SPDX-License-Identifier: BSD-2-Clause */
/* A filter that is really attached, and frames put through it. */
#pragma once

#include "tests/support/kernel_test.h"

#include <sched.h>

#include "xdp/attach.h"

#define MAX_FRAME_BYTES 3000

/* On the loopback device of a network namespace that this process has to itself. */
static inline struct filter *attach(const struct bundle *bundle, const char *action)
{
	struct attach_options options = { .mode = XDP_MODE_SKB,
					  .actions = { (char **)&action, !!action } };
	struct filter *filter;

	require_kernel();
	assert_return_code(unshare(CLONE_NEWNET), 0);
	/* A dispatcher's program cannot be run alone, and its pins would outlive the namespace. */
	setenv("LIBXDP_SKIP_DISPATCHER", "1", true);
	assert_succeeds(filter_attach("lo", bundle, &options));
	assert_succeeds(!(filter = filter_open("lo")));
	return filter;
}

static inline bool drops(const struct filter *filter, const struct buffer *frame)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = frame->data,
		    .data_size_in = MIN(frame->len, MAX_FRAME_BYTES));

	assert_return_code(bpf_prog_test_run_opts(filter->program, &options), 0);
	assert_in_range(options.retval, XDP_DROP, XDP_PASS);
	return options.retval == XDP_DROP;
}
