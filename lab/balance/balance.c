// SPDX-License-Identifier: BSD-2-Clause
/* The command: its options, and the program's life. */
#include <sodium.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/socket.h"
#include "base/stop.h"
#include "cli/common/running.h"
#include "lab/balance/key.h"
#include "lab/balance/pin.h"
#include "lab/balance/rounds.h"
#include "lab/balance/status.h"
#include "lab/common/attachment.h"
#include "lab/common/options.h"
#include "xdp/kernel.h"
#include "xdp/splice.h"

#include <balance/balance.skel.h>

#define SHORTEST_INTERVAL (10 * NS_PER_MS)
#define LONGEST_WAIT (3600 * NS_PER_SECOND)
#define DEFAULT_TIMEOUT_ROUNDS 10
#define MAX_PINNED_FLOWS (1U << 26)

DEFINE_CLEANUP(struct balance_bpf *, balance_bpf__destroy)

struct via {
	union address hop;
	char interface[IF_NAMESIZE];
};

struct descriptors {
	int fds[MAX_PATHS + 1];
	size_t count;
};

static struct via vias[MAX_PATHS];
static struct prefix prefixes[MAX_PREFIXES];
static uint32_t n_vias, n_prefixes, flows = 1U << 20;
static const char *key_path;
static uint16_t port = DEFAULT_REPORT_PORT;
static enum algorithm algorithm;
static enum venue venue;
static enum xdp_attach_mode mode;
static uint64_t interval = 100 * NS_PER_MS, timeout, idle = 60 * NS_PER_SECOND;
static double rate = DEFAULT_RATE, discount = DEFAULT_DISCOUNT, explore = DEFAULT_EXPLORE;

static int option_to(const char *word, void *target)
{
	if (n_prefixes == MAX_PREFIXES)
		return fail("at most %d prefixes fit", MAX_PREFIXES);
	return prefix_parse(word, &prefixes[n_prefixes++]);
}

static int option_via(const char *word, void *target)
{
	autofree char *copy = xstrdup(word);
	char *interface = copy;
	struct prefix hop;
	struct via via = {};

	if (prefix_parse(strsep(&interface, "%"), &hop) || hop.len != ADDRESS_BITS || !interface ||
	    !*interface || strlen(interface) >= sizeof(via.interface))
		return fail("\"%s\" is not a next hop and its interface, such as 192.0.2.1%%eth1",
			    word);
	via.hop = hop.address;
	memcpy(via.interface, interface, strlen(interface));
	for (uint32_t i = 0; i < n_vias; i++)
		if (!memcmp(&vias[i], &via, sizeof(via)))
			return fail("%s is there twice", word);
	if (n_vias == MAX_PATHS)
		return fail("at most %d paths fit", MAX_PATHS);
	vias[n_vias++] = via;
	return 0;
}

static int option_algorithm(const char *word, void *target)
{
	algorithm = strcasecmp(word, algorithm_names[SARSA]) ? Q_LEARNING : SARSA;
	if (strcasecmp(word, algorithm_names[algorithm]) != 0)
		return fail("\"%s\" is not an algorithm: use q-learning or sarsa", word);
	return 0;
}

static int option_venue(const char *word, void *target)
{
	venue = strcasecmp(word, "user") ? IN_XDP : IN_USER_SPACE;
	if (venue == IN_XDP && strcasecmp(word, "xdp") != 0)
		return fail("\"%s\" is not a place to learn: use xdp or user", word);
	return 0;
}

static int check_options(void)
{
	if (n_vias < 2)
		return fail_usage("there is nothing to balance: give --via for at least 2 paths");
	if (interval < SHORTEST_INTERVAL || interval > LONGEST_WAIT / DEFAULT_TIMEOUT_ROUNDS)
		return fail_usage("--interval must be from 10ms to 6m");
	timeout = timeout ?: DEFAULT_TIMEOUT_ROUNDS * interval;
	if (MIN(timeout, idle) < 2 * interval || MAX(timeout, idle) > LONGEST_WAIT)
		return fail_usage("--timeout and --idle must be from twice --interval to 1h");
	if (flows > MAX_PINNED_FLOWS)
		return fail_usage("--flows is at most %s", text_count(MAX_PINNED_FLOWS).text);
	if (discount > MAX_DISCOUNT)
		return fail_usage("--discount is at most %g", MAX_DISCOUNT);
	return 0;
}

static void descriptors_close(struct descriptors *held)
{
	while (held->count)
		close(held->fds[--held->count]);
}

/* Passes a failure on. */
static int hold(struct descriptors *held, int fd)
{
	return fd < 0 ? -1 : (held->fds[held->count++] = fd);
}

/* Whether the path's interface needs the program, and has it for no other reason. */
static bool needs_own_link(const struct balancer *balancer, uint32_t index)
{
	uint32_t ifindex = balancer->paths[index].ifindex;

	for (uint32_t i = 0; i < index; i++)
		if (balancer->paths[i].ifindex == ifindex)
			return false;
	return venue == IN_XDP && ifindex != balancer->ingress;
}

static int add_path(struct rounds *rounds, const struct via *via, struct descriptors *sockets)
{
	struct balancer *balancer = rounds->balancer;
	uint32_t index = balancer->n_paths++;
	struct path *path = &balancer->paths[index];
	struct device device;

	if (device_find(via->interface, &device))
		return -1;
	if (!device.is_ethernet)
		return fail("%s: a path must be an Ethernet link", device.name);

	int fd = hold(sockets, socket_listen(device.name, 0, SOCK_DGRAM));

	if (fd < 0)
		return -1;
	rounds->sockets[index] = (struct pollfd){ fd, POLLIN };
	*path = (struct path){ .hop = via->hop, .ifindex = device.index, .port = socket_port(fd) };
	randombytes_buf(&path->session, sizeof(path->session));
	if (needs_own_link(balancer, index) && attachment_check(device.name))
		return fail_hint("--learn-in user needs no program on the paths");
	return 0;
}

static int configure(struct balancer *balancer, const char *interface)
{
	balancer->ingress = if_nametoindex(interface);
	balancer->n_sets = howmany(flows, PIN_WAYS);
	balancer->idle_rounds = howmany(idle, interval);
	balancer->timeout_rounds = howmany(timeout, interval);
	learner_start(&balancer->learner, algorithm, n_vias);
	balancer->learner.rate = (uint32_t)(rate * FIXED_ONE);
	balancer->learner.discount = (uint32_t)(discount * FIXED_ONE);
	balancer->learner.explore = (uint32_t)(explore * FIXED_ONE);
	if (key_load(key_path, &balancer->key))
		return -1;
	randombytes_buf(&balancer->seed, sizeof(balancer->seed));
	randombytes_buf(&balancer->learner.random, sizeof(balancer->learner.random));
	return 0;
}

static int load_program(struct balance_bpf *program)
{
	program->rodata->learns_in_xdp = venue == IN_XDP;
	if (bpf_map__set_max_entries(program->maps.pin_sets, howmany(flows, PIN_WAYS)) ||
	    balance_bpf__load(program))
		return fail_to_load();
	for (const struct prefix *prefix = prefixes; prefix < prefixes + n_prefixes; prefix++) {
		struct prefix_key key = { 8 * sizeof(key.ip_version) + prefix->len,
					  address_is_ipv4(&prefix->address) ? 4 : 6 };

		memcpy(key.address, &prefix->address, sizeof(key.address));
		if (bpf_map_update_elem(bpf_map__fd(program->maps.prefixes), &key, "", BPF_ANY))
			return fail("cannot store %s: %m", prefix_text(prefix).text);
	}
	return 0;
}

static int attach(struct balance_bpf *program, const char *interface, struct descriptors *links)
{
	const struct bpf_program *entry = program->progs.xdpml_balance;

	if (hold(links, attachment_open(interface, entry, mode)) < 0)
		return -1;
	for (uint32_t i = 0; i < n_vias; i++)
		if (needs_own_link(&program->data_balancer->balancer, i) &&
		    hold(links, attachment_open(vias[i].interface, entry, mode)) < 0)
			return -1;
	return 0;
}

static int run(const struct strings *operands)
{
	const char *interface = operands->items[0];
	int refused = check_options() ?: attachment_check(interface);

	if (refused)
		return refused;

	scoped(balance_bpf__destroyp) struct balance_bpf *program = balance_bpf__open();
	scoped(descriptors_close) struct descriptors sockets = {}, links = {};

	if (!program)
		return fail_to_load();

	/* Loading maps the kernel's copy at the same address. */
	struct rounds rounds = { .balancer = &program->data_balancer->balancer, .port = port };
	struct hook hook;

	if (configure(rounds.balancer, interface))
		return -1;
	for (uint32_t i = 0; i < n_vias; i++)
		if (add_path(&rounds, &vias[i], &sockets))
			return -1;
	stop_on_signals();
	if (load_program(program) || attach(program, interface, &links) ||
	    hook_find(interface, &hook))
		return -1;
	rounds.is_native = hook.mode == XDP_MODE_NATIVE;
	rounds.counts_map = bpf_map__fd(program->maps.balance_counts);

	/* A round that starts late is not made up for: every report gets its full time. */
	while (!stop_requested()) {
		if (attachment_verify(interface, links.fds[0]) || rounds_begin_next(&rounds))
			return -1;
		rounds_listen(&rounds, kernel_now() + interval);
	}
	return 0;
}

static const struct option options[] = {
	{ "to", "PREFIX...", "the destinations, all of which every path reaches", option_to,
	  .parse_more = option_to, .required = true },
	{ "via", "ADDRESS%IFACE...", "the next hops, from 2 to 8", option_via,
	  .parse_more = option_via, .required = true },
	KEY_OPTION(&key_path),
	{ "port", "PORT", "where the hops' reporters listen (7447)", option_port, &port },
	{ "mode", "MODE", "native, generic or auto (auto)", option_mode, &mode },
	{ "", NULL, "Paths and flows:" },
	{ "interval", "TIME", "the length of a round of reports (100ms)", option_duration,
	  &interval },
	{ "timeout", "TIME", "flows leave a path silent for so long (10 rounds)", option_duration,
	  &timeout },
	{ "idle", "TIME", "a flow ends after so long with no packet (60s)", option_duration,
	  &idle },
	{ "flows", "N", "places in the flow table, 8 bytes each (1048576)", option_count, &flows },
	{ "", NULL, "Learning:" },
	{ "algorithm", "NAME", "q-learning, or sarsa with tile coding (q-learning)",
	  option_algorithm },
	{ "learn-in", "PLACE", "update the Q-table in xdp or in user space (xdp)", option_venue },
	{ "learning-rate", "SHARE", "alpha, once it has fallen from 1 (0.03)", option_fraction,
	  &rate },
	{ "discount", "SHARE", "gamma (0.25)", option_fraction, &discount },
	{ "explore", "SHARE", "epsilon (0.05)", option_fraction, &explore },
	{},
};

const struct command balance_command = {
	.name = "balance",
	.usage = "IFACE --to PREFIX... --via ADDRESS%IFACE... --key FILE",
	.summary = "spread forwarded flows over next hops, and learn the split",
	.details =
		"It takes what arrives on IFACE for a prefix, and the kernel would route via one of\n"
		"the hops. Those packets bypass netfilter and qdiscs. It runs until it is stopped.",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
