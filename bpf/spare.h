/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* No model may cut a connection that this host already has. */
#pragma once

#include "bpf/maps.h"
#include "headers/hash.h"
#include "headers/wire.h"

/* A spared datagram is remembered for the rest of this tick and the next: one to two seconds. */
#define DATAGRAM_TICK_SHIFT 30

static __always_inline __u32 socket_tuple(const struct packet *packet, struct bpf_sock_tuple *tuple)
{
	__be16 sport = bpf_htons(packet->features.sport), dport = bpf_htons(packet->features.dport);

	if (packet->features.ip_version == 4) {
		tuple->ipv4.saddr = packet->source.words[3];
		tuple->ipv4.daddr = packet->destination.words[3];
		tuple->ipv4.sport = sport;
		tuple->ipv4.dport = dport;
		return sizeof(tuple->ipv4);
	}
	__builtin_memcpy(tuple->ipv6.saddr, packet->source.words, sizeof(tuple->ipv6.saddr));
	__builtin_memcpy(tuple->ipv6.daddr, packet->destination.words, sizeof(tuple->ipv6.daddr));
	tuple->ipv6.sport = sport;
	tuple->ipv6.dport = dport;
	return sizeof(tuple->ipv6);
}

/* Each look-up has its own read of `state`: the verifier refuses one load of two pointer types. */
static __always_inline __u32 take_state(struct bpf_sock *socket)
{
	if (!socket)
		return BPF_TCP_CLOSE;

	__u32 state = READ_ONCE(socket->state);

	bpf_sk_release(socket);
	return state;
}

static __always_inline bool for_connected_socket(struct xdp_md *ctx, const struct packet *packet)
{
	/* Anyone can get a listener, a request or an unconnected UDP socket to match. */
	const __u32 strangers = 1 << BPF_TCP_LISTEN | 1 << BPF_TCP_NEW_SYN_RECV |
				1 << BPF_TCP_SYN_RECV | 1 << BPF_TCP_CLOSE;
	const struct features *f = &packet->features;
	struct bpf_sock_tuple tuple;
	__u32 state, len;

	if (f->ip_proto == PROTO_TCP && (f->tcp_flags & (TCP_SYN | TCP_ACK)) != TCP_SYN) {
		len = socket_tuple(packet, &tuple);
		state = take_state(bpf_skc_lookup_tcp(ctx, &tuple, len, BPF_F_CURRENT_NETNS, 0));
		return !(strangers >> state & 1);
	}
	if (f->ip_proto == PROTO_UDP) {
		len = socket_tuple(packet, &tuple);
		state = take_state(bpf_sk_lookup_udp(ctx, &tuple, len, BPF_F_CURRENT_NETNS, 0));
		return state == BPF_TCP_ESTABLISHED;
	}
	return false;
}

static __always_inline __u64 datagram_hash(const struct packet *packet)
{
	__u64 hash =
		hash_address(hash_address(shared.secret, &packet->source), &packet->destination);

	return hash_word(hash, packet->fragment_id);
}

/* Later fragments have no ports, so the first leaves a mark: its hash plus the time. */
static __always_inline bool is_spared(struct xdp_md *ctx, const struct packet *packet)
{
	const struct features *f = &packet->features;

	if (likely(!f->ip_frag_offset)) {
		if (!for_connected_socket(ctx, packet))
			return false;
		if (!f->ip_mf)
			return true;
	}

	__u64 hash = datagram_hash(packet),
	      *mark = &shared.spared_datagrams[hash % SPARED_DATAGRAMS];
	__u64 now = hash + (bpf_ktime_get_coarse_ns() >> DATAGRAM_TICK_SHIFT);

	if (f->ip_frag_offset)
		return now - READ_ONCE(*mark) <= 1;
	WRITE_ONCE(*mark, now);
	return true;
}
