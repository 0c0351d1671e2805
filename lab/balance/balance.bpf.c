// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/*
 * On the ingress it sends forwarded flows to next hops. On the paths' interfaces it takes their
 * reports and learns. It drops nothing else: what it does not send is the kernel's.
 */
#include "headers/flow.h"
#include "lab/balance/balancer.h"
#include "lab/balance/pin.h"
#include "lab/common/frame.h"

#define AF_INET 2
#define AF_INET6 10

struct balancer balancer SEC(BALANCER_MAP);
const volatile bool learns_in_xdp;

struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_PREFIXES);
	__type(key, struct prefix_key);
	__type(value, __u8);
} prefixes SEC(".maps");

/* The loader sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, struct pin_set);
} pin_sets SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct balance_counts);
} balance_counts SEC(".maps");

struct decision {
	enum outcome outcome;
	__u32 path;
};

/* Global, as the parser's many paths would multiply those of the caller. */
__noinline int parse_packet(struct xdp_md *ctx, struct packet *packet)
{
	return packet && frame_parse(ctx, packet);
}

/* The path whose report this is, once accepted, or else -1. A refused one goes on to the socket. */
__noinline int accept_report(struct xdp_md *ctx, const struct packet *packet)
{
	struct message report;

	if (!packet)
		return -1;

	__u32 udp = packet->features.ip_version == 4 ? UDP_OFFSET_V4 : UDP_OFFSET_V6;

	if (bpf_xdp_load_bytes(ctx, udp + sizeof(struct udp_header), &report, sizeof(report)))
		return -1;
	for (int i = 0; i < MAX_PATHS; i++) {
		const struct path *path = &balancer.paths[i];

		if (path->port == packet->features.dport && path->ifindex == ctx->ingress_ifindex)
			return balancer_accept(&balancer, i, &report) ? i : -1;
	}
	return -1;
}

/* Two calls in turn: nested, they would need more stack than Linux 6.1 allows. */
static __always_inline bool take_report(struct xdp_md *ctx, const struct packet *packet)
{
	int path = accept_report(ctx, packet);

	if (path >= 0)
		balancer_advance(&balancer, path, IN_XDP);
	return path >= 0;
}

static __always_inline bool is_ours(const struct xdp_md *ctx, const struct packet *packet)
{
	const struct ethernet_header *ethernet = frame_at(ctx, 0, sizeof(*ethernet));
	struct prefix_key key = { .bits = 8 * (sizeof(key) - sizeof(key.bits)),
				  .ip_version = packet->features.ip_version };

	__builtin_memcpy(key.address, &packet->destination, sizeof(key.address));
	return ethernet && is_for_mac(ethernet, balancer.ingress_mac) &&
	       bpf_map_lookup_elem(&prefixes, &key);
}

/* Whether a router has more to do than to count down the TTL. */
static __always_inline bool is_unusual(struct xdp_md *ctx, const struct features *f)
{
	const void *ip = frame_at(ctx, sizeof(struct ethernet_header), sizeof(struct ipv4_header));

	if (!ip || f->ip_ttl <= 1)
		return true;
	if (f->ip_version == 4 ? ((const struct ipv4_header *)ip)->version_words != 0x45 :
				 ((const struct ipv6_header *)ip)->next == PROTO_HOP_BY_HOP)
		return true;
	return bpf_xdp_get_buff_len(ctx) < sizeof(struct ethernet_header) + f->ip_len;
}

static __always_inline bool is_mapped(const union address *address)
{
	return !address->halves[0] && address->words[2] == bpf_htonl(0xffff);
}

/* A hop has an address in each family, and we know one. For the other its interface must do. */
static __always_inline bool is_a_path(__u32 ifindex, const union address *gateway)
{
	for (__u32 i = 0; i < MAX_PATHS; i++) {
		const struct path *path = &balancer.paths[i];

		if (path->ifindex == ifindex && (same_address(&path->hop, gateway) ||
						 is_mapped(&path->hop) != is_mapped(gateway)))
			return true;
	}
	return false;
}

/*
 * Whether the kernel would forward it through one of the hops. This leaves the kernel its own
 * traffic, multicast, link-local addresses, attached networks, blackholes and narrower routes.
 */
__noinline int is_routed_via_paths(struct xdp_md *ctx, const struct packet *packet)
{
	if (!packet)
		return false;

	const struct features *f = &packet->features;
	struct bpf_fib_lookup route = {
		.l4_protocol = f->ip_proto,
		.sport = bpf_htons(f->sport),
		.dport = bpf_htons(f->dport),
		.ifindex = ctx->ingress_ifindex,
	};
	union address gateway = { .words[2] = bpf_htonl(0xffff) };

	if (f->ip_version == 4) {
		route.family = AF_INET;
		route.tos = f->ip_tos;
		route.ipv4_src = packet->source.words[3];
		route.ipv4_dst = packet->destination.words[3];
	} else {
		route.family = AF_INET6;
		route.flowinfo = bpf_htonl(f->ip_tos << 20);
		__builtin_memcpy(route.ipv6_src, &packet->source, sizeof(route.ipv6_src));
		__builtin_memcpy(route.ipv6_dst, &packet->destination, sizeof(route.ipv6_dst));
	}

	long result = bpf_fib_lookup(ctx, &route, sizeof(route), 0);

	/* The kernel's own choice may be the hop that died. */
	if (result != BPF_FIB_LKUP_RET_SUCCESS && result != BPF_FIB_LKUP_RET_NO_NEIGH)
		return false;
	if (route.family == AF_INET)
		gateway.words[3] = route.ipv4_dst;
	else
		__builtin_memcpy(&gateway, route.ipv6_dst, sizeof(gateway));
	return !same_address(&gateway, &packet->destination) && is_a_path(route.ifindex, &gateway);
}

/* Only a datagram's first fragment has ports, so all fragments go without. */
static __always_inline __u64 flow_hash(const struct packet *packet)
{
	const struct features *f = &packet->features;
	__u64 hash =
		hash_address(hash_address(balancer.seed, &packet->source), &packet->destination);

	return hash_word(hash, f->ip_mf | f->ip_frag_offset ? 0 : flow_ports(f));
}

/* By the hash and not at random, so that two CPUs with one flow's first packets agree. */
__noinline __u32 choose_path(__u64 hash, __u32 usable, bool evenly)
{
	__u32 weights[MAX_PATHS], path = 0;
	__u64 total = 0;

	for (__u32 i = 0; i < MAX_PATHS; i++) {
		__u32 weight = evenly ? 1 : READ_ONCE(balancer.learner.agents[i].weight);

		weights[i] = (usable >> i & 1) * weight;
		total += weights[i];
	}

	__u64 point = (hash_word(hash, 0) >> 32) * total >> 32;

	while (path < MAX_PATHS - 1 && point >= weights[path])
		point -= weights[path++];
	return path;
}

__noinline int find_path(__u64 hash, __u32 usable, struct decision *decision)
{
	__u32 index = (__u64)(__u32)hash * balancer.n_sets >> 32, tag = pin_tag(hash);
	struct pin_set *set = bpf_map_lookup_elem(&pin_sets, &index);
	__u32 round = READ_ONCE(balancer.round);
	__s32 idle = (__s32)balancer.idle_rounds;

	if (!set || !decision)
		return 0;

	__u64 way = pin_place(set, tag, round, idle);

	if (way == PIN_WAYS) {
		*decision = (struct decision){ OUTCOME_UNPLACED, choose_path(hash, usable, true) };
		return 0;
	}

	__u64 *place = &set->pins[below(way, PIN_WAYS)], pin = READ_ONCE(*place);
	bool known = pin >> 32 == tag && pin_age(pin, round) <= idle;

	if (known && usable >> (pin & PIN_PATH) & 1)
		*decision = (struct decision){ OUTCOME_KEPT, pin & PIN_PATH };
	else
		*decision = (struct decision){ known ? OUTCOME_MOVED : OUTCOME_PLACED,
					       choose_path(hash, usable, false) };

	__u64 renewed = pin_make(tag, round, known, decision->path);

	/* Two newcomers on two CPUs may take one place. The loser is placed again. */
	if (renewed != pin)
		WRITE_ONCE(*place, renewed);
	if (decision->outcome != OUTCOME_KEPT || pin_age(pin, round) > 0)
		__sync_fetch_and_add(&balancer.paths[below(decision->path, MAX_PATHS)].flows, 1);
	return 0;
}

static __always_inline bool readdress(struct xdp_md *ctx, const struct features *f,
				      const struct path *path)
{
	struct ethernet_header *ethernet = frame_at(ctx, 0, UDP_OFFSET_V4);

	if (!ethernet || f->ip_len > path->mtu)
		return false;
	__builtin_memcpy(ethernet, path->macs, sizeof(path->macs));
	if (f->ip_version == 6) {
		((struct ipv6_header *)(ethernet + 1))->hop_limit--;
		return true;
	}

	struct ipv4_header *ip = (void *)(ethernet + 1);
	__u32 sum = ip->checksum + bpf_htons(0x0100);

	/* RFC 1624. A checksum that was wrong stays wrong. */
	ip->checksum = sum + (sum >= 0xffff);
	ip->ttl--;
	return true;
}

/* OUTCOME_KEPT if nothing stands in the way. */
static __always_inline enum outcome screen(struct xdp_md *ctx, const struct packet *packet,
					   __u32 usable)
{
	if (!is_ours(ctx, packet))
		return OUTCOME_NOT_OURS;
	if (!is_routed_via_paths(ctx, packet))
		return OUTCOME_OTHER_ROUTE;
	if (is_unusual(ctx, &packet->features))
		return OUTCOME_UNUSUAL;
	return usable ? OUTCOME_KEPT : OUTCOME_NO_PATH;
}

static __always_inline int leave_to_kernel(struct balance_counts *counts, enum outcome outcome)
{
	counts->outcomes[below(outcome, OUTCOME_COUNT)]++;
	return XDP_PASS;
}

SEC("xdp.frags")
int xdpml_balance(struct xdp_md *ctx)
{
	struct packet packet = {};
	const struct features *f = &packet.features;
	bool is_ip = parse_packet(ctx, &packet);

	if (learns_in_xdp && is_ip && f->payload_len == sizeof(struct message) &&
	    f->ip_proto == PROTO_UDP && take_report(ctx, &packet))
		return XDP_DROP;

	struct balance_counts *counts = bpf_map_lookup_elem(&balance_counts, &(__u32){ 0 });

	if (ctx->ingress_ifindex != balancer.ingress || !counts)
		return XDP_PASS;

	__u32 usable = READ_ONCE(balancer.usable);
	enum outcome outcome = is_ip ? screen(ctx, &packet, usable) : OUTCOME_NOT_OURS;
	struct decision decision = {};

	if (outcome != OUTCOME_KEPT)
		return leave_to_kernel(counts, outcome);
	find_path(flow_hash(&packet), usable, &decision);

	__u64 path = below(decision.path, MAX_PATHS);

	if (!readdress(ctx, f, &balancer.paths[path]))
		return leave_to_kernel(counts, OUTCOME_UNUSUAL);
	counts->outcomes[below(decision.outcome, OUTCOME_COUNT)]++;
	counts->packets[path]++;
	counts->bytes[path] += f->ip_len;
	return (int)bpf_redirect(balancer.paths[path].ifindex, 0);
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
