// SPDX-License-Identifier: BSD-2-Clause
#include "lab/balance/status.h"

#include <string.h>

#include "base/json.h"
#include "cli/command.h"
#include "lab/common/counts.h"
#include "xdp/hook.h"
#include "xdp/kernel.h"

#define BALANCE_PROGRAM "xdpml_balance"

const char *const algorithm_names[] = { [Q_LEARNING] = "q-learning", [SARSA] = "sarsa" };
const char *const path_state_names[] = {
	[PATH_SILENT] = "silent",
	[PATH_UP] = "up",
	[PATH_DOWN] = "down",
	[PATH_LOSING] = "losing",
};

static const struct count_name outcomes[] = { OUTCOME_LIST(COUNT_NAME){} };

struct snapshot {
	struct hook hook;
	struct balancer balancer;
	struct balance_counts counts;
};

static bool json;

struct path_text path_text(const struct path *path)
{
	struct prefix hop = prefix_of(&path->hop, ADDRESS_BITS);
	char name[IF_NAMESIZE];
	struct path_text shown;

	snprintf(shown.text, sizeof(shown.text), "%s%%%s", prefix_text(&hop).text,
		 if_indextoname(path->ifindex, name) ?: "?");
	return shown;
}

static int open_map(uint32_t program_id, const char *name, size_t value_size)
{
	autoclose int program = bpf_prog_get_fd_by_id(program_id);
	uint32_t ids[MAX_PROGRAM_MAPS] = {}, count = kernel_program_maps(program, ids);

	if (!count)
		return fail("cannot open the balancer: %m");
	for (uint32_t i = 0; i < count; i++) {
		autoclose int fd = bpf_map_get_fd_by_id(ids[i]);
		struct bpf_map_info map = {};

		if (!kernel_info(fd, &map, sizeof(map)) && !strcmp(map.name, name) &&
		    map.value_size == value_size)
			return take_descriptor(&fd);
	}
	return fail("another version of xdpml-lab runs the balancer; ask that one");
}

static int snapshot_take(const char *interface, struct snapshot *snapshot)
{
	if (hook_find(interface, &snapshot->hook))
		return -1;
	if (strcmp(snapshot->hook.name, BALANCE_PROGRAM) != 0)
		return fail("%s: no balancer runs here; `xdpml-lab balance` starts one", interface);

	autoclose int state = open_map(snapshot->hook.id, BALANCER_MAP, sizeof(struct balancer));
	autoclose int counts = open_map(snapshot->hook.id, COUNTERS_MAP, sizeof(snapshot->counts));

	if (state < 0 || counts < 0 ||
	    counts_read(counts, 0, &snapshot->counts, sizeof(snapshot->counts)))
		return fail_in("%s", interface);
	if (bpf_map_lookup_elem(state, &(uint32_t){ 0 }, &snapshot->balancer))
		return fail("%s: cannot read the balancer: %m", interface);
	return 0;
}

/* Of new flows. */
static double path_share(const struct balancer *balancer, uint32_t path)
{
	double total = 0;

	for (uint32_t i = 0; i < balancer->n_paths; i++)
		total += (balancer->usable >> i & 1) * balancer->learner.agents[i].weight;
	return balancer->usable >> path & 1 ? balancer->learner.agents[path].weight / total : 0;
}

static double real(int64_t fixed)
{
	return (double)fixed / FIXED_ONE;
}

static void put_path(struct json_object *object, const struct snapshot *snapshot, uint32_t i)
{
	const struct path *path = &snapshot->balancer.paths[i];
	const struct agent *agent = &snapshot->balancer.learner.agents[i];

	json_put_text(object, "via", path_text(path).text);
	json_put_text(object, "state", path_state_names[path->state]);
	json_put_number(object, "share", path_share(&snapshot->balancer, i));
	json_put_number(object, "congestion", real(agent->congestion));
	json_put_count(object, "flows", agent->flows);
	json_put_count(object, "packets", snapshot->counts.packets[i]);
	json_put_count(object, "bytes", snapshot->counts.bytes[i]);
	json_put_count(object, "reports", path->reports);
	json_put_count(object, "report_port", path->port);
	json_put_count(object, "queue_sent", path->all_sent);
	json_put_count(object, "queue_dropped", path->all_dropped);
	json_put_count(object, "queue_length", path->queued);
}

static void print_json(const struct snapshot *snapshot)
{
	const struct balancer *balancer = &snapshot->balancer;
	struct json_object *report = json_object_new_object();

	json_put_text(report, "interface", snapshot->hook.device.name);
	json_put_text(report, "mode", mode_name(snapshot->hook.mode));
	json_put_text(report, "algorithm", algorithm_names[balancer->learner.algorithm]);
	json_put_count(report, "round", balancer->round);
	json_put_count(report, "steps_in_xdp", balancer->steps[IN_XDP]);
	json_put_count(report, "steps_in_user_space", balancer->steps[IN_USER_SPACE]);
	json_put_count(report, "updates", balancer->learner.updates);
	json_put_count(report, "rejected_reports", balancer->rejected);

	struct json_object *paths = json_put_array(report, "paths");

	for (uint32_t i = 0; i < balancer->n_paths; i++)
		put_path(json_push_object(paths), snapshot, i);
	counts_to_json(outcomes, snapshot->counts.outcomes, json_put_object(report, "packets"));
	json_print(report);
}

static void print_text(const struct snapshot *snapshot)
{
	const struct balancer *balancer = &snapshot->balancer;

	printf("%s: %s, %s mode, round %s\n", snapshot->hook.device.name,
	       algorithm_names[balancer->learner.algorithm], mode_name(snapshot->hook.mode),
	       text_count(balancer->round).text);
	printf("%s steps in XDP and %s in user space, %s updates, %s reports rejected\n\n",
	       text_count(balancer->steps[IN_XDP]).text,
	       text_count(balancer->steps[IN_USER_SPACE]).text,
	       text_count(balancer->learner.updates).text, text_count(balancer->rejected).text);
	printf("state   share  congestion     flows        packets  via\n");
	for (uint32_t i = 0; i < balancer->n_paths; i++) {
		const struct agent *agent = &balancer->learner.agents[i];

		printf("%-6s %5.1f%% %10.1f%% %9s %14s  %s\n",
		       path_state_names[balancer->paths[i].state], 100 * path_share(balancer, i),
		       100 * real(agent->congestion), text_count(agent->flows).text,
		       text_count(snapshot->counts.packets[i]).text,
		       path_text(&balancer->paths[i]).text);
	}
	putchar('\n');
	counts_print(outcomes, snapshot->counts.outcomes);
}

static int run(const struct strings *operands)
{
	struct snapshot snapshot;

	if (snapshot_take(operands->items[0], &snapshot))
		return -1;
	(json ? print_json : print_text)(&snapshot);
	return 0;
}

const struct command balance_status_command = {
	.name = "balance status",
	.usage = "IFACE [--json]",
	.summary = "show a running balancer's paths and counters",
	.options = (const struct option[]){ JSON_OPTION(&json), {} },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
