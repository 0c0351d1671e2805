/* SPDX-License-Identifier: BSD-2-Clause */
/* For XDP programs: the ones' complement sums of IP and UDP. */
#pragma once

#include "lab/common/frame.h"
#include "lab/common/listener.h"

/*
 * The sum of a stretch of the frame, not yet folded. Global, so that the verifier goes through its
 * loop once. bpf_csum_diff() stops at 512 bytes.
 */
__noinline __u32 frame_sum(struct xdp_md *ctx, __u32 offset, __u32 len)
{
	__u64 sum = 0;

	for (int i = 0; i <= MAX_DATAGRAM_PAYLOAD / 32 && len >= 32; i++, offset += 32, len -= 32) {
		const __u32 *words = frame_at(ctx, offset, 32);

		if (!words)
			return 0;
#pragma unroll
		for (int j = 0; j < 8; j++)
			sum += words[j];
		/* Or the verifier would follow each length by itself. */
		opaque(len);
	}
#pragma unroll
	for (__u32 size = 16; size; size /= 2) {
		const __u8 *at = len & size ? frame_at(ctx, offset, size) : NULL;

		if (!at)
			continue;
		offset += size;
		for (__u32 j = 0; j < size / 2; j++)
			sum += ((const __u16 *)at)[j];
		if (size == 1)
			sum += bpf_htons(*at << 8);
	}
	sum = (sum >> 32) + (__u32)sum;
	return (sum >> 32) + sum;
}

static __always_inline __u16 checksum_fold(__u64 sum)
{
	sum = (sum >> 32) + (__u32)sum;
	for (int i = 0; i < 3; i++)
		sum = (sum >> 16) + (__u16)sum;
	return sum;
}

/* The ffff in ::ffff:a.b.c.d is a zero in this arithmetic, so one sum serves both families. */
static __always_inline __u64 pseudo_header_sum(const union address *a, const union address *b,
					       __u16 udp_len)
{
	__u64 sum = bpf_htons(PROTO_UDP) + bpf_htons(udp_len);

	for (int i = 0; i < 4; i++)
		sum += (__u64)a->words[i] + b->words[i];
	return sum;
}

static __always_inline __u16 ipv4_header_sum(const struct ipv4_header *ip)
{
	__u64 sum = 0;

	for (__u32 i = 0; i < sizeof(*ip) / sizeof(__u32); i++)
		sum += ((const __u32 *)ip)[i];
	return checksum_fold(sum);
}
