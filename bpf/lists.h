/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
#pragma once

#include "bpf/maps.h"
#include "bpf/upkeep.h"

/* After this many hits on other entries, the entry that a CPU holds makes way. */
#define RIVALS_TO_EVICT 32
/* One for each length that an IPv6 prefix can have. */
#define MAX_NESTED_PREFIXES 129
/* The bits of `shared.lists` for ports and protocols. */
#define NUMBER_TAGS(list) \
	((1 << LIST_TAG(list, FIELD_COUNT)) - (1 << LIST_TAG(list, FIELD_SOURCE_PORT)))

static __always_inline void count_hit(const struct list_key *key, struct list_entry *entry)
{
	struct cpu_state *cpu = only_value(&xdpml_cpus);

	if (!cpu)
		return;

	struct held_hits *held = &cpu->held_hits[entry->id % HELD_HITS];

	if (held->id == entry->id) {
		held->hits++;
		held->rivals = 0;
		return;
	}
	__sync_fetch_and_add(&entry->hits, 1);
	if (held->id && ++held->rivals < RIVALS_TO_EVICT)
		return;

	struct list_entry *evicted = bpf_map_lookup_elem(&xdpml_lists, &held->key);

	if (evicted && evicted->id == held->id)
		__sync_fetch_and_add(&evicted->hits, held->hits);
	*held = (struct held_hits){ .key = *key, .id = entry->id };
	held->key.bits = entry->bits;
}

/* Global, so that the verifier goes through the loop once and not for every caller. */
__noinline int list_holds(const struct list_key *given, __u32 shortest)
{
	if (!given)
		return false;

	/* Linux 6.1 takes no key from a global function's argument. */
	struct list_key key = *given;

	for (int i = 0; i < MAX_NESTED_PREFIXES; i++) {
		struct list_entry *entry = bpf_map_lookup_elem(&xdpml_lists, &key);

		if (!entry || entry->bits < LIST_TAG_BITS + shortest)
			return false;
		/* For the next turn: an expired prefix must not hide a shorter one. */
		key.bits = entry->bits - 1;
		if (likely(!entry->expires) || bpf_ktime_get_coarse_ns() < entry->expires) {
			count_hit(&key, entry);
			return true;
		}
	}
	return false;
}

static __always_inline bool block_listed(__be32 address)
{
	__u32 block = list_block(address);

	return READ_ONCE(shared.listed_blocks[block / 64]) >> block % 64 & 1;
}

static __always_inline bool address_listed(const struct packet *packet, __u32 tag_of_ipv4,
					   const union address *address, __u32 shortest)
{
	bool ipv6 = packet->features.ip_version == 6;
	struct list_key key = { .bits = LIST_TAG_BITS + (ipv6 ? 128 : 32),
				.tag = tag_of_ipv4 + ipv6 };

	if (!(READ_ONCE(shared.lists) >> key.tag & 1))
		return false;
	if (ipv6)
		__builtin_memcpy(key.value, address->words, sizeof(key.value));
	else if (block_listed(address->words[3]))
		key.value[0] = address->words[3];
	else
		return false;
	return list_holds(&key, shortest);
}

static __always_inline bool number_listed(__u32 tag, __u32 number)
{
	if (!(READ_ONCE(shared.lists) >> tag & 1))
		return false;

	struct list_key key = { .bits = LIST_TAG_BITS + LIST_NUMBER_BITS,
				.tag = tag,
				.value = { bpf_htonl(number << LIST_NUMBER_BITS) } };

	return list_holds(&key, 0);
}

static __always_inline bool ports_listed(const struct features *f, enum list list)
{
	bool udp = f->ip_proto == PROTO_UDP;

	if (f->ip_frag_offset || (!udp && f->ip_proto != PROTO_TCP))
		return false;
	return number_listed(LIST_TAG(list, FIELD_SOURCE_PORT), f->sport) ||
	       number_listed(LIST_TAG(list, FIELD_TCP_SOURCE_PORT) + udp, f->sport) ||
	       number_listed(LIST_TAG(list, FIELD_DESTINATION_PORT), f->dport) ||
	       number_listed(LIST_TAG(list, FIELD_TCP_DESTINATION_PORT) + udp, f->dport);
}

static __always_inline bool on_list(const struct packet *packet, enum list list)
{
	/* Like ARP, it lets an allowed peer in. Only an entry aimed at the link stops it. */
	bool keeps_link = list == LIST_DENY && is_neighbour_discovery(&packet->features);
	__u32 shortest = keeps_link ? LINK_PREFIX_BITS : 0;

	if (address_listed(packet, LIST_TAG(list, FIELD_SOURCE_4), &packet->source, shortest) ||
	    address_listed(packet, LIST_TAG(list, FIELD_DESTINATION_4), &packet->destination,
			   shortest))
		return true;
	if (keeps_link || !(READ_ONCE(shared.lists) & NUMBER_TAGS(list)))
		return false;
	return ports_listed(&packet->features, list) ||
	       number_listed(LIST_TAG(list, FIELD_PROTOCOL), packet->features.ip_proto);
}

/* The first list that has the packet, or LIST_COUNT. */
__noinline int lists_find(const struct packet *packet)
{
	if (!packet)
		return LIST_COUNT;
	if (on_list(packet, LIST_ALLOW))
		return LIST_ALLOW;
	return on_list(packet, LIST_DENY) ? LIST_DENY : LIST_COUNT;
}

static __always_inline enum reason list_reason(enum list list)
{
	return list == LIST_ALLOW ? REASON_ALLOWED : REASON_DENIED;
}
