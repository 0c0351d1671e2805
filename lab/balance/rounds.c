// SPDX-License-Identifier: BSD-2-Clause
#include "lab/balance/rounds.h"

#include <net/ethernet.h>
#include <string.h>

#include "base/clock.h"
#include "base/endpoint.h"
#include "base/error.h"
#include "base/stop.h"
#include "lab/balance/link.h"
#include "lab/balance/status.h"
#include "lab/common/counts.h"

static const struct {
	const char *cause, *remedy;
} explanations[] = {
	[PATH_SILENT] = { "no report has come",
			  "check that `xdpml-lab balance report` runs there, with the same key and port" },
	[PATH_DOWN] = { "a link is down, or the hop is no neighbour on that interface",
			"check `ip link` and `ip neighbour`" },
	[PATH_LOSING] = { "what XDP sends does not get to the reported queue",
			  "check the reporter's --queue; a veth's peer needs `ethtool -K PEER gro on`, "
			  "and a driver that cannot send for XDP needs --mode generic" },
};

/* Whether frames can go to the hop. */
static bool refresh_link(struct path *path)
{
	uint8_t macs[sizeof(path->macs)];
	struct device device;

	if (device_get((int)path->ifindex, &device) || !device.is_running ||
	    !neighbour_find(device.index, &path->hop, macs))
		return false;
	memcpy(macs + ETH_ALEN, device.mac, ETH_ALEN);
	memcpy(path->macs, macs, sizeof(macs));
	path->mtu = device.mtu;
	return true;
}

/* Every path has the time of one timeout to come up before it is complained of. */
static void announce(const struct balancer *balancer, const struct path *path,
		     enum path_state state)
{
	bool changed = state != path->state;
	bool is_starting = !path->reports && balancer->round <= balancer->timeout_rounds;

	if (state == PATH_UP && changed)
		notice("%s is up", path_text(path).text);
	else if (state != PATH_UP &&
		 (is_starting ? balancer->round == balancer->timeout_rounds : changed))
		warning("%s is %s: %s\n%s", path_text(path).text, path_state_names[state],
			explanations[state].cause, explanations[state].remedy);
}

static int judge_paths(struct rounds *rounds)
{
	struct balancer *balancer = rounds->balancer;
	struct balance_counts counts;
	enum path_state states[MAX_PATHS] = {};
	uint32_t usable = 0;

	if (counts_read(rounds->counts_map, 0, &counts, sizeof(counts)))
		return -1;
	for (uint32_t i = 0; i < balancer->n_paths; i++) {
		struct path *path = &balancer->paths[i];

		states[i] = health_judge(&rounds->health[i], balancer, path, refresh_link(path),
					 counts.packets[i]);
		if (states[i] == PATH_UP && rounds->is_native &&
		    link_refuses_redirects((int)path->ifindex))
			states[i] = PATH_LOSING;
		usable |= (uint32_t)(states[i] == PATH_UP) << i;
	}
	/* After the link addresses, and before anyone is told. */
	uint32_t before = __atomic_exchange_n(&balancer->usable, usable, __ATOMIC_SEQ_CST);

	for (uint32_t i = 0; i < balancer->n_paths; i++) {
		announce(balancer, &balancer->paths[i], states[i]);
		balancer->paths[i].state = states[i];
	}
	if (before && !usable)
		warning("no path is up, so the kernel routes by itself");
	return 0;
}

/* A poll that cannot go shows as silence. Polls also keep the kernel's neighbour entry fresh. */
static void send_poll(const struct rounds *rounds, uint32_t index)
{
	const struct path *path = &rounds->balancer->paths[index];
	struct message message = { .kind = htonl(MESSAGE_POLL),
				   .round = htonl(rounds->balancer->round),
				   .session = path->session,
				   .hop = path->hop };
	union endpoint to = { .v6 = { AF_INET6, htons(rounds->port),
				      .sin6_scope_id = path->ifindex } };

	if (address_is_ipv4(&path->hop))
		to.v4 = (struct sockaddr_in){ AF_INET,
					      htons(rounds->port),
					      { path->hop.words[3] } };
	else
		memcpy(&to.v6.sin6_addr, &path->hop, sizeof(path->hop));
	message.tag = message_tag(&message, &rounds->balancer->key);
	sendto(rounds->sockets[index].fd, &message, sizeof(message), MSG_DONTWAIT, &to.any,
	       sizeof(to));
}

int rounds_begin_next(struct rounds *rounds)
{
	struct balancer *balancer = rounds->balancer;
	struct device ingress;

	if (!device_get((int)balancer->ingress, &ingress))
		memcpy(balancer->ingress_mac, ingress.mac, sizeof(ingress.mac));
	if (judge_paths(rounds))
		return -1;
	WRITE_ONCE(balancer->round, balancer->round + 1);
	for (uint32_t i = 0; i < balancer->n_paths; i++)
		send_poll(rounds, i);
	return 0;
}

void balancer_receive(struct balancer *balancer, __u32 path, const void *datagram, size_t len)
{
	struct message report;

	if (len == sizeof(report) &&
	    balancer_accept(balancer, path, memcpy(&report, datagram, len)))
		balancer_advance(balancer, path, IN_USER_SPACE);
	else
		balancer->rejected++;
}

void rounds_listen(struct rounds *rounds, __u64 until)
{
	for (uint64_t now = kernel_now(); now < until && !stop_requested(); now = kernel_now()) {
		struct timespec wait = time_until(until, now);

		if (ppoll(rounds->sockets, rounds->balancer->n_paths, &wait, NULL) <= 0)
			continue;
		/* One from each in turn, so that a flood at one socket starves no other. */
		for (uint32_t i = 0; i < rounds->balancer->n_paths; i++) {
			uint8_t datagram[sizeof(struct message) + 1];
			ssize_t len = recv(rounds->sockets[i].fd, datagram, sizeof(datagram),
					   MSG_DONTWAIT);

			if (len >= 0)
				balancer_receive(rounds->balancer, i, datagram, len);
		}
	}
}
