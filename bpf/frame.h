/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
#pragma once

#include <linux/bpf.h>

#include "headers/tunnel.h"

/* The model's. The verifier knows the value, and cuts out what it rules out. */
const volatile __u32 tunnels SEC(TUNNELS_SECTION);

/* Global, so that its many paths do not multiply those of its caller. */
__noinline int parse_tunnelled(struct xdp_md *ctx, struct packet *packet, struct wrapping *wrapping)
{
	if (!packet || !wrapping || !tunnels)
		return PARSE_NOT_IP;
	return parse_ethernet_inside((void *)(long)ctx->data, (void *)(long)ctx->data_end, tunnels,
				     packet, wrapping);
}

/*
 * Parses the frame's first buffer, and clears `whole` if the parser may have wanted more than that.
 * Without tunnels, `wrapping` is left as it was.
 */
static __always_inline enum parse_result parse_frame(struct xdp_md *ctx, struct packet *packet,
						     struct wrapping *wrapping, bool *whole)
{
	if (unlikely(tunnels)) {
		enum parse_result result = parse_tunnelled(ctx, packet, wrapping);
		__u64 end = sizeof(struct ethernet_header) + wrapping->payload_offset +
			    packet->features.payload_len;

		*whole = result == PARSE_OK && end <= ctx->data_end - ctx->data;
		return result;
	}

	struct cursor cursor = { .at = (void *)(long)ctx->data,
				 .end = (void *)(long)ctx->data_end };
	enum parse_result result = parse_link(&cursor, packet);

	*whole = result == PARSE_OK &&
		 (!cursor.left || cursor_has(&cursor, sizeof(packet->features.payload)));
	return result;
}
