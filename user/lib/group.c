// SPDX-License-Identifier: BSD-2-Clause
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "lib/applicant.h"
#include "lib/fixed.h"
#include "lib/uplink.h"
#include "lib/xdpml.h"

#define ROLL_CALL_INTERVAL (10 * NS_PER_MS)
/* With no sum for so long, every open chunk is sent again, and the pause doubles. */
#define SHORTEST_PAUSE (4 * NS_PER_MS)
#define LONGEST_PAUSE (128 * NS_PER_MS)
#define FEWEST_TRIES 8
/* Nothing answers a LEAVE. If all are lost, the next job of another name has to wait. */
#define FAREWELLS 3

struct xdpml_group {
	struct uplink uplink;
	struct applicant applicant;
	uint64_t timeout;
	uint64_t next_chunk;
	/* The workers may no longer agree on where they are. */
	bool broken;
};

/* Counts the time spent waiting, but not that in which this process was stopped or starved. */
struct stopwatch {
	uint64_t now, waited;
};

static void tick(struct stopwatch *watch)
{
	uint64_t before = watch->now;

	watch->now = kernel_now();
	watch->waited += MIN(watch->now - before, 2 * LONGEST_PAUSE);
}

static double timeout_seconds(const struct xdpml_group *group)
{
	return (double)group->timeout / NS_PER_SECOND;
}

static int fail_for_silence(const struct xdpml_group *group)
{
	int error = group->uplink.error;

	return fail("no answer in %g s%s%s\nis `xdpml-lab aggregate run` running there?",
		    timeout_seconds(group), error ? ": " : "", error ? strerror(error) : "");
}

static int fail_for_ranks(const struct xdpml_group *group, uint32_t missing, const char *deed,
			  const char *way_out)
{
	scoped(strings_free) struct strings ranks = {};

	for (unsigned int rank = 0; rank < group->applicant.call.n_workers; rank++)
		if (missing >> rank & 1)
			strings_add(&ranks, text_count(rank).text);

	autofree char *list = strings_join(&ranks, ", ");

	return fail("worker%s %s did not %s within %g s\n%s, or allow a longer timeout",
		    ranks.count == 1 ? "" : "s", list, deed, timeout_seconds(group), way_out);
}

static int hear_roll_call(void *applicant, const void *datagram, size_t len)
{
	return applicant_receive(applicant, datagram, len);
}

static int fail_to_join(const struct xdpml_group *group)
{
	switch (group->applicant.answer.message.kind) {
	case MESSAGE_GATHERING:
		return fail_for_ranks(group, group->applicant.answer.missing, "join",
				      "start one worker of each rank");
	case MESSAGE_BUSY:
		return fail("it is busy with a job of another name\nwait for that one to end");
	default:
		return fail_for_silence(group);
	}
}

static void call(struct xdpml_group *group)
{
	uplink_send(&group->uplink, &group->applicant.call, sizeof(group->applicant.call));
}

static int join(struct xdpml_group *group)
{
	struct stopwatch watch = { kernel_now() };

	for (uint64_t next_call = 0; !applicant_is_welcome(&group->applicant); tick(&watch)) {
		if (watch.waited > group->timeout)
			return fail_to_join(group);
		if (watch.now >= next_call) {
			call(group);
			next_call = watch.now + ROLL_CALL_INTERVAL;
		}
		if (uplink_receive(&group->uplink, next_call, hear_roll_call, &group->applicant))
			return -1;
	}
	return 0;
}

static int fail_at_aggregator(struct xdpml_group *group)
{
	group->broken = true;
	return fail_in("aggregator %s", endpoint_text(&group->uplink.peer).text);
}

DEFINE_CLEANUP(struct xdpml_group *, xdpml_group_leave)

struct xdpml_group *xdpml_group_join(const char *aggregator, const char *job, unsigned int rank,
				     unsigned int n_workers, unsigned int timeout_ms)
{
	scoped(xdpml_group_leavep) struct xdpml_group *group = xcalloc(1, sizeof(*group));
	union endpoint peer;

	if (!n_workers || n_workers > MAX_RANKS)
		return fail_null("a job has 1 to %d workers, not %u", MAX_RANKS, n_workers);
	if (rank >= n_workers)
		return fail_null("the ranks of %u workers go from 0 to %u, not %u", n_workers,
				 n_workers - 1, rank);
	if (!timeout_ms)
		return fail_null("the timeout must be 1 ms or more");
	group->timeout = timeout_ms * NS_PER_MS;
	group->applicant = applicant_new(job, rank, n_workers);
	if (endpoint_parse(aggregator, &peer) || uplink_open(&group->uplink, &peer) ||
	    (join(group) && fail_at_aggregator(group)))
		return NULL;
	return take(group);
}

void xdpml_group_leave(struct xdpml_group *group)
{
	if (!group)
		return;
	group->applicant.call.message.kind = MESSAGE_LEAVE;
	for (int i = 0; i < FAREWELLS && applicant_is_welcome(&group->applicant); i++)
		call(group);
	uplink_close(&group->uplink);
	free(group);
}

static int hear_sum(void *exchange, const void *datagram, size_t len)
{
	return exchange_receive(exchange, datagram, len);
}

static int fail_to_sum(const struct xdpml_group *group, const struct exchange *exchange)
{
	uint32_t missing = exchange_missing(exchange);

	if (group->uplink.error)
		return fail_for_silence(group);
	if (missing)
		return fail_for_ranks(group, missing, "send", "restart all the workers");
	if (group->next_chunk || exchange->n_summed)
		return fail_for_silence(group);
	return fail("it started the job, but nothing has come from its XDP program in %g s\n"
		    "the path needs an MTU of 1500, and a veth's peer `ethtool -K PEER gro on`",
		    timeout_seconds(group));
}

static int transfer(struct xdpml_group *group, struct exchange *exchange)
{
	uint64_t longest_pause = MIN(LONGEST_PAUSE, group->timeout / FEWEST_TRIES);
	struct stopwatch watch = { kernel_now() };
	uint64_t repeat_at = watch.now + SHORTEST_PAUSE;
	struct parcel parcels[MAX_WINDOW];

	while (exchange->open) {
		size_t n_summed = exchange->n_summed, n_due = exchange_take_due(exchange, parcels);

		if (uplink_send_parcels(&group->uplink, parcels, n_due) ||
		    uplink_receive(&group->uplink, repeat_at, hear_sum, exchange))
			return -1;
		tick(&watch);
		if (exchange->n_summed > n_summed) {
			watch.waited = 0;
			repeat_at = watch.now + SHORTEST_PAUSE;
		} else if (watch.waited > group->timeout) {
			return fail_to_sum(group, exchange);
		} else if (watch.now >= repeat_at) {
			exchange_repeat(exchange);
			repeat_at = watch.now + MIN(watch.waited, longest_pause);
		}
	}
	return 0;
}

int xdpml_group_sum(struct xdpml_group *group, const int32_t *values, int32_t *sums, size_t count)
{
	struct exchange exchange = {
		.head = { group->applicant.call.message, group->next_chunk, count },
		.window = group->applicant.answer.window,
		.values = values,
		.sums = sums,
	};

	if (group->broken)
		return fail("an earlier sum failed, and ended the job");
	if (count > UINT32_MAX)
		return fail("a vector has at most %s values", text_count(UINT32_MAX).text);
	exchange.head.message.kind = MESSAGE_CHUNK;
	exchange_start(&exchange);
	if (transfer(group, &exchange))
		return fail_at_aggregator(group);
	group->next_chunk += exchange.n_chunks;
	if (exchange.overflow_at == NO_OVERFLOW)
		return 0;
	error_set("the sum at index %zu does not fit in 32 bits\nscale the values down",
		  exchange.overflow_at);
	return XDPML_OVERFLOW;
}

/* Each worker fills its own element alone, so the sum shows every worker's exponent to all. */
static int agree_on_scale(struct xdpml_group *group, int32_t own, double *scale)
{
	int32_t exponents[MAX_RANKS] = {}, largest = own;
	unsigned int n_workers = group->applicant.call.n_workers;

	exponents[group->applicant.call.message.rank] = own;
	if (xdpml_group_sum(group, exponents, exponents, n_workers))
		return -1;
	for (unsigned int rank = 0; rank < n_workers; rank++) {
		if (exponents[rank] == NO_EXPONENT)
			return fail("worker %u has a value that is not finite", rank);
		largest = MAX(largest, exponents[rank]);
	}
	*scale = fixed_scale(largest, n_workers);
	return 0;
}

int xdpml_group_sum_reals(struct xdpml_group *group, const double *values, double *sums,
			  size_t count)
{
	autofree int32_t *fixed = xrealloc(NULL, count, sizeof(*fixed));
	double scale;

	if (agree_on_scale(group, fixed_exponent(values, count), &scale))
		return -1;
	for (size_t i = 0; i < count; i++)
		fixed[i] = fixed_from_real(values[i], scale);
	if (xdpml_group_sum(group, fixed, fixed, count))
		return -1;
	for (size_t i = 0; i < count; i++)
		sums[i] = fixed[i] * (1 / scale);
	return 0;
}
