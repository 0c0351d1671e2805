// SPDX-License-Identifier: BSD-2-Clause
/* The controller: XDP sums, and this decides whose job it is. */
#include <poll.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/socket.h"
#include "base/stop.h"
#include "cli/common/running.h"
#include "lab/aggregate/pool.h"
#include "lab/aggregate/roster.h"
#include "lab/common/counts.h"
#include "lab/common/options.h"

#define TICK_MS 100
/* All workers' windows together fill half of a veth's ring, which leaves room for repeats. */
#define USUAL_IN_FLIGHT 128

static const struct count_name fates[] = { FATE_LIST(COUNT_NAME){} };

static struct pool_options given = { .port = 9750, .mode = XDP_MODE_NATIVE };
static uint64_t hold = 60 * NS_PER_SECOND;
static bool json;

static const struct option options[] = {
	{ "workers", "N", "how many workers a job has, up to 32", option_count, &given.n_workers,
	  .required = true },
	{ "port", "N", "the UDP port (9750)", option_port, &given.port },
	{ "window", "N", "a worker's packets in flight, up to 64 (128 among all)", option_count,
	  &given.window },
	{ "hold", "TIME", "how long a silent job keeps out jobs of other names (60s)",
	  option_duration, &hold },
	{ "mode", "native|generic", "how to attach (native)", option_mode, &given.mode },
	JSON_OPTION(&json),
	{},
};

struct controller {
	struct pool *pool;
	struct roster roster;
	uint64_t n_jobs;
	__u64 packets[FATE_COUNT];
};

/* The packet's own IP_PKTINFO goes back with the answer, which so comes from the address called. */
static int answer_call(struct controller *controller)
{
	_Alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	struct roll_call call, answer;
	union endpoint worker;
	struct iovec vector = { &call, sizeof(call) };
	struct msghdr header = { &worker, sizeof(worker), &vector, 1, control, sizeof(control) };
	ssize_t len = recvmsg(controller->pool->socket, &header, MSG_DONTWAIT | MSG_TRUNC);
	enum roster_step step =
		roster_receive(&controller->roster, &call, MAX(len, 0), kernel_now(), &answer);

	if (step == ROSTER_START) {
		if (pool_start_job(controller->pool, controller->roster.running.job))
			return -1;
		notice("job %s has started", text_count(++controller->n_jobs).text);
	}
	vector.iov_base = &answer;
	/* If this fails, the worker calls again. */
	if (step != ROSTER_SILENT)
		sendmsg(controller->pool->socket, &header, MSG_DONTWAIT);
	return 0;
}

static uint64_t signs_of_life(const __u64 *packets)
{
	return packets[FATE_ADDED] + packets[FATE_SUMMED] + packets[FATE_OVERFLOWED] +
	       packets[FATE_EARLY];
}

static int watch_job(struct controller *controller)
{
	uint64_t before = signs_of_life(controller->packets);

	if (pool_count(controller->pool, controller->packets))
		return -1;
	if (signs_of_life(controller->packets) != before)
		controller->roster.running.heard_at = kernel_now();
	return 0;
}

static void print_text(const struct controller *controller)
{
	printf("Jobs started: %s. Packets:\n", text_count(controller->n_jobs).text);
	counts_print(fates, controller->packets);
}

static void print_json(const struct controller *controller)
{
	struct json_object *report = json_object_new_object();

	json_put_count(report, "jobs", controller->n_jobs);
	counts_to_json(fates, controller->packets, json_put_object(report, "packets"));
	json_print(report);
}

static int run(const struct strings *operands)
{
	if (given.n_workers > MAX_RANKS)
		return fail_usage("--workers: the limit is %d", MAX_RANKS);
	if (given.window > MAX_WINDOW)
		return fail_usage("--window: the limit is %d", MAX_WINDOW);
	if (given.mode == XDP_MODE_UNSPEC)
		return fail_usage("--mode: give native, or generic, which is far slower");
	given.interface = operands->items[0];
	given.window = given.window ?: MIN(USUAL_IN_FLIGHT / given.n_workers, MAX_WINDOW);
	stop_on_signals();

	scoped(pool_closep) struct pool *pool = pool_open(&given);
	struct controller controller = { pool, { given.n_workers, given.window, hold } };

	if (!pool)
		return -1;
	/* The socket is IPv4's only where the kernel has no IPv6. */
	if (socket_set(pool->socket, SOL_IPV6, IPV6_RECVPKTINFO, true))
		socket_set(pool->socket, SOL_IP, IP_PKTINFO, true);
	notice("summing for %u workers on port %u", given.n_workers, given.port);
	for (bool last = false; !last;) {
		last = stop_requested();
		if (watch_job(&controller) ||
		    (!last && poll(&(struct pollfd){ pool->socket, POLLIN }, 1, TICK_MS) > 0 &&
		     answer_call(&controller)))
			return -1;
	}
	(json ? print_json : print_text)(&controller);
	return 0;
}

const struct command aggregate_run_command = {
	.name = "aggregate run",
	.usage = "IFACE --workers N",
	.summary = "sum workers' vectors in XDP, until interrupted",
	.details =
		"Any host that reaches the port on IFACE may start a job. At the end it prints what became\nof the packets.",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
