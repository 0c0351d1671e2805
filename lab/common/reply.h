/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* For XDP programs: turns a request's frame into the reply. */
#pragma once

#include "lab/common/request.h"

#define REPLY_TTL 64

static __always_inline bool write_ip_header(struct xdp_md *ctx, const struct packet *packet,
					    __u16 udp_len)
{
	if (packet->features.ip_version == 4) {
		struct ipv4_header *ip = frame_at(ctx, sizeof(struct ethernet_header), sizeof(*ip));

		if (!ip)
			return false;
		*ip = (struct ipv4_header){ .version_words = 0x45,
					    .len = bpf_htons(sizeof(*ip) + udp_len),
					    .fragment = bpf_htons(IPV4_DF),
					    .ttl = REPLY_TTL,
					    .proto = PROTO_UDP,
					    .source = packet->destination.words[3],
					    .destination = packet->source.words[3] };
		ip->checksum = ~ipv4_header_sum(ip);
		return true;
	}

	struct ipv6_header *ip = frame_at(ctx, sizeof(struct ethernet_header), sizeof(*ip));

	if (!ip)
		return false;
	*ip = (struct ipv6_header){
		.version_class_label = bpf_htonl(6 << 28),
		.payload_len = bpf_htons(udp_len),
		.next = PROTO_UDP,
		.hop_limit = REPLY_TTL,
		.source = { packet->destination.halves[0], packet->destination.halves[1] },
		.destination = { packet->source.halves[0], packet->source.halves[1] },
	};
	return true;
}

static __always_inline void swap_macs(struct ethernet_header *ethernet)
{
	__u16 *halves = (__u16 *)ethernet;

	for (int i = 0; i < 3; i++) {
		__u16 destination = halves[i];

		halves[i] = halves[i + 3];
		halves[i + 3] = destination;
	}
}

/* Ends the frame after `len` bytes of payload. Fails if that is more than came. */
static __always_inline bool request_trim(struct xdp_md *ctx, const struct request *request,
					 __u32 len)
{
	int excess = (int)(bpf_xdp_get_buff_len(ctx) - request_payload_offset(request) - len);

	return len <= request->packet.features.payload_len && excess >= 0 &&
	       (!excess || !bpf_xdp_adjust_tail(ctx, -excess));
}

/* The IP and UDP headers, before a payload of `len` bytes whose frame_sum() is `sum`. */
static __always_inline bool write_reply_headers(struct xdp_md *ctx, const struct request *request,
						__u32 len, __u32 sum)
{
	const struct packet *packet = &request->packet;
	struct udp_header *udp = frame_at(ctx, request->offset, sizeof(*udp));
	__u16 udp_len = sizeof(*udp) + len;

	if (!udp)
		return false;
	*udp = (struct udp_header){ .sport = bpf_htons(packet->features.dport),
				    .dport = bpf_htons(packet->features.sport),
				    .len = bpf_htons(udp_len) };

	__u16 checksum =
		~checksum_fold(pseudo_header_sum(&packet->source, &packet->destination, udp_len) +
			       udp->sport + udp->dport + udp->len + sum);

	udp->checksum = checksum ?: 0xffff;
	return write_ip_header(ctx, packet, udp_len);
}

/*
 * Sends the first `len` bytes of the payload, as they now are, back to the sender. Returns XDP_TX,
 * or XDP_DROP if that is more than came. Pointers into the frame do not outlast it.
 */
static __always_inline int request_reply(struct xdp_md *ctx, const struct request *request,
					 __u32 len)
{
	if (!request_trim(ctx, request, len) ||
	    !write_reply_headers(ctx, request, len,
				 frame_sum(ctx, request_payload_offset(request), len)))
		return XDP_DROP;

	struct ethernet_header *ethernet = frame_at(ctx, 0, sizeof(*ethernet));

	if (!ethernet)
		return XDP_DROP;
	swap_macs(ethernet);
	return XDP_TX;
}
