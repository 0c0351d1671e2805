/* SPDX-License-Identifier: BSD-2-Clause */
/* For XDP programs: the bytes and addresses of a frame. */
#pragma once

#include <linux/bpf.h>

#include "headers/parse.h"

#define UDP_OFFSET_V4 (sizeof(struct ethernet_header) + sizeof(struct ipv4_header))
#define UDP_OFFSET_V6 (sizeof(struct ethernet_header) + sizeof(struct ipv6_header))

/* NULL unless the frame has `len` bytes there. `len` is a constant. */
static __always_inline void *frame_at(const struct xdp_md *ctx, __u64 offset, __u32 len)
{
	opaque(offset);

	__u8 *at = (__u8 *)(long)ctx->data + (offset & 0xfff);

	return at + len <= (__u8 *)(long)ctx->data_end ? at : NULL;
}

/* Whether it is sound IP with no VLAN tag. The packet starts cleared. */
static __always_inline bool frame_parse(struct xdp_md *ctx, struct packet *packet)
{
	const struct ethernet_header *ethernet = frame_at(ctx, 0, sizeof(*ethernet));

	if (!ethernet)
		return false;

	struct cursor cursor = { .at = (const __u8 *)(ethernet + 1),
				 .end = (const __u8 *)(long)ctx->data_end };

	return parse_ip(&cursor, ethernet->ethertype, packet) == PARSE_OK;
}

static __always_inline bool same_address(const volatile union address *a, const union address *b)
{
	return !((a->halves[0] ^ b->halves[0]) | (a->halves[1] ^ b->halves[1]));
}

static __always_inline bool is_for_mac(const struct ethernet_header *ethernet,
				       const volatile __u8 *mac)
{
	__u16 difference = 0;

	for (int i = 0; i < 3; i++)
		difference |= ((const __u16 *)ethernet->destination)[i] ^
			      ((const volatile __u16 *)mac)[i];
	return !difference;
}

static __always_inline void copy_mac(__u8 *to, const volatile __u8 *from)
{
	for (int i = 0; i < 3; i++)
		((__u16 *)to)[i] = ((const volatile __u16 *)from)[i];
}
