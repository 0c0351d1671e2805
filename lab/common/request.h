/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * For XDP programs: finds a UDP request for this host, for reply.h to answer.
 *
 *	if (!request_find(ctx, &listener, &request))
 *		return XDP_PASS;
 *	message = request_payload(ctx, &request, sizeof(*message));
 *	if (!message || !request_is_sound(ctx, &listener, &request))
 *		return XDP_DROP;
 *	... write the answer over the message ...
 *	return request_reply(ctx, &request, sizeof(*message));
 *
 * A request is one whole datagram with no VLAN tag, IP option or extension header.
 */
#pragma once

#include "lab/common/checksum.h"

struct request {
	/* The addresses, and in its features the ports and payload_len. */
	struct packet packet;
	/* Of the UDP header, in the frame. */
	__u32 offset;
};

static __always_inline bool listener_has(const volatile struct listener *listener,
					 const union address *address)
{
	for (__u32 i = 0; i < MAX_LISTENER_ADDRESSES && i < listener->n_addresses; i++)
		if (same_address(&listener->addresses[i], address))
			return true;
	return false;
}

/* Global, as the parser's many paths would multiply those of the caller. */
__noinline int request_parse(struct xdp_md *ctx, struct request *request)
{
	if (!request)
		return false;

	const struct features *f = &request->packet.features;

	__builtin_memset(request, 0, sizeof(*request));
	if (!frame_parse(ctx, &request->packet) || f->ip_proto != PROTO_UDP || f->ip_mf ||
	    f->ip_frag_offset)
		return false;
	request->offset = sizeof(struct ethernet_header) + f->ip_len - f->payload_len -
			  sizeof(struct udp_header);
	return request->offset == (f->ip_version == 4 ? UDP_OFFSET_V4 : UDP_OFFSET_V6);
}

/* Whether the frame is a request for the listener. If not, it is the stack's. */
static __always_inline bool
request_find(struct xdp_md *ctx, const volatile struct listener *listener, struct request *request)
{
	if (!request_parse(ctx, request) || request->packet.features.dport != listener->port)
		return false;

	const struct ethernet_header *ethernet = frame_at(ctx, 0, sizeof(*ethernet));

	return ethernet && is_for_mac(ethernet, listener->mac) &&
	       listener_has(listener, &request->packet.destination);
}

static __always_inline __u32 request_payload_offset(const struct request *request)
{
	return request->offset + sizeof(struct udp_header);
}

/* NULL if the payload is shorter than `len`, a constant. */
static __always_inline void *request_payload(const struct xdp_md *ctx,
					     const struct request *request, __u32 len)
{
	return request->packet.features.payload_len < len ?
		       NULL :
		       frame_at(ctx, request_payload_offset(request), len);
}

/* Whether a reply would go to one other host: not to a group, to nobody or to ourselves. */
static __always_inline bool is_one_sender(const volatile struct listener *listener,
					  const struct packet *packet)
{
	const union address *source = &packet->source;

	if (!packet->features.sport || listener_has(listener, source))
		return false;
	if (packet->features.ip_version == 6)
		return source->bytes[0] != 0xff && source->halves[0];
	for (__u32 i = 0; i < MAX_LISTENER_ADDRESSES && i < listener->n_addresses; i++)
		if (source->words[3] == listener->broadcasts[i])
			return false;
	return source->bytes[12] && source->bytes[12] != 127 && source->bytes[12] < 224;
}

/*
 * Whether it came whole from one sender, as the stack would have checked. A sender on this machine,
 * behind a veth or a tap, leaves only the pseudo-header's sum for hardware to finish.
 */
static __always_inline bool request_is_sound(struct xdp_md *ctx,
					     const volatile struct listener *listener,
					     const struct request *request)
{
	const struct packet *packet = &request->packet;
	const struct ethernet_header *ethernet = frame_at(ctx, 0, UDP_OFFSET_V4);
	const struct udp_header *udp = frame_at(ctx, request->offset, sizeof(*udp));
	__u32 len = sizeof(*udp) + packet->features.payload_len;
	bool is_ipv4 = packet->features.ip_version == 4;

	if (!ethernet || !udp || ethernet->source[0] & 1 || !is_one_sender(listener, packet) ||
	    packet->features.payload_len > MAX_DATAGRAM_PAYLOAD || udp->len != bpf_htons(len) ||
	    !frame_at(ctx, request->offset + len - 1, 1) ||
	    (is_ipv4 && ipv4_header_sum((const void *)(ethernet + 1)) != 0xffff))
		return false;
	if (!udp->checksum)
		return is_ipv4;

	__u64 pseudo = pseudo_header_sum(&packet->source, &packet->destination, len);

	return udp->checksum == checksum_fold(pseudo) ||
	       checksum_fold(pseudo + frame_sum(ctx, request->offset, len)) == 0xffff;
}
