/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* The allow and deny lists. All of them are in one trie, and a key's tag says which. */
#pragma once

#include "headers/feature.h"

#define MAX_LIST_ENTRIES (1 << 22)

enum list {
	LIST_ALLOW,
	LIST_DENY,
	LIST_COUNT,
};

/* What is compared. IPv6 follows IPv4, and UDP follows TCP, so that a boolean can be added. */
enum list_field {
	FIELD_SOURCE_4,
	FIELD_SOURCE_6,
	FIELD_DESTINATION_4,
	FIELD_DESTINATION_6,
	FIELD_SOURCE_PORT,
	FIELD_TCP_SOURCE_PORT,
	FIELD_UDP_SOURCE_PORT,
	FIELD_DESTINATION_PORT,
	FIELD_TCP_DESTINATION_PORT,
	FIELD_UDP_DESTINATION_PORT,
	FIELD_PROTOCOL,
	FIELD_COUNT,
};

#define LIST_TAG(list, field) ((list)*FIELD_COUNT + (field))
#define LIST_TAG_BITS 32
#define LIST_NUMBER_BITS 16
/*
 * No shorter entry denies neighbour discovery. Bogon lists have fe80::/10 and ff00::/8, and ::/0
 * has both. None of them means the link.
 */
#define LINK_PREFIX_BITS 64

struct list_key {
	/* Of the tag and the value together. */
	__u32 bits;
	__u32 tag;
	/* An address, or a port or protocol as 16 bits, in network order from the first byte. */
	__be32 value[4];
	__u32 padding;
};

/*
 * The trie puts an entry right behind what follows `bits`. An atomic add to its hits that is not
 * aligned faults on arm64, and may be a split lock on x86. The verifier does not notice.
 */
_Static_assert((sizeof(struct list_key) - sizeof(__u32)) % sizeof(__u64) == 0, "unaligned entries");

/*
 * A look-up in a large trie waits for memory at each level. So the IPv4 addresses are cut into
 * blocks, with a bit that is set if any entry of any list touches that block.
 */
#define LIST_BLOCK_BITS 20
#define LIST_BLOCK_WORDS ((1 << LIST_BLOCK_BITS) / 64)

static __always_inline __u32 list_block(__be32 address)
{
	return bpf_ntohl(address) >> (32 - LIST_BLOCK_BITS);
}

struct list_entry {
	/* On CLOCK_MONOTONIC. 0 is never. */
	__u64 expires;
	/* Less what the CPUs still hold. */
	__u64 hits;
	/* Random. It tells an entry from an earlier one with the same key. */
	__u32 id;
	__u16 bits;
	/* For user space: the service put it here, and takes it off when it leaves the config. */
	__u16 configured;
};

/* A busy entry's hits gather on each CPU, so that a flood does not fight over its cache line. */
#define HELD_HITS 16

struct held_hits {
	struct list_key key;
	__u32 id;
	__u32 rivals;
	__u64 hits;
};
