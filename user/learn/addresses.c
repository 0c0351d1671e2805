// SPDX-License-Identifier: BSD-2-Clause
#include "learn/addresses.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

#include "headers/wire.h"

#include "base/bisect.h"

/* The share of a flood that may be left uncovered as strays. */
#define STRAYS 0.01
#define MANY_SOURCES 8

uint64_t source_key(const struct packet *packet)
{
	return address_hash(&packet->source);
}

uint64_t flow_key(const struct packet *packet)
{
	const struct features *f = &packet->features;
	uint64_t ports = (uint64_t)f->ip_proto << 32 | (uint32_t)f->sport << 16 | f->dport;

	return random_mix(source_key(packet) + ports) ^ address_hash(&packet->destination);
}

static int compare_keys(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

struct census census_take(const struct rows *rows, packet_key *key)
{
	struct census census = { xcalloc(rows->count + 1, sizeof(uint64_t)), rows->count };

	for (size_t i = 0; i < rows->count; i++)
		census.keys[i] = key(rows->items[i]->packet);
	qsort(census.keys, census.count, sizeof(uint64_t), compare_keys);
	return census;
}

struct census census_of_sample(const struct sample *sample, packet_key *key)
{
	struct census census = { xcalloc(sample->count + 1, sizeof(uint64_t)), sample->count };

	for (size_t i = 0; i < sample->count; i++)
		census.keys[i] = key(&sample->packets[i]);
	qsort(census.keys, census.count, sizeof(uint64_t), compare_keys);
	return census;
}

static size_t keys_below(const struct census *census, uint64_t key, bool or_equal)
{
	return bisect(census->count, i,
		      census->keys[i] < key || (or_equal && census->keys[i] == key));
}

size_t census_count(const struct census *census, uint64_t key)
{
	return keys_below(census, key, true) - keys_below(census, key, false);
}

void census_free(struct census *census)
{
	free(census->keys);
}

bool has_many_sources(const struct rows *rows)
{
	scoped(census_free) struct census sources = census_take(rows, source_key);
	size_t squares = 0;

	for (size_t i = 0, run; i < sources.count; i += run) {
		run = census_count(&sources, sources.keys[i]);
		squares += run * run;
	}
	/* Two packets picked at random seldom have the same source. */
	return squares * MANY_SOURCES <= sources.count * sources.count;
}

static double share_of_side_effects(const struct rows *part, const struct rows *flood)
{
	size_t from_port[IPPORT_RESERVED] = {}, fragments = 0, common = flood->count / 100,
	       count = 0;

	for (size_t i = 0; i < flood->count; i++) {
		const struct features *f = &flood->items[i]->packet->features;

		fragments += f->ip_mf;
		if (f->sport && f->sport < IPPORT_RESERVED)
			from_port[f->sport]++;
	}
	for (size_t i = 0; i < part->count; i++) {
		const struct features *f = &part->items[i]->packet->features;

		if (f->ip_frag_offset)
			count += fragments > common;
		else if (f->ip_proto == PROTO_ICMP)
			count += f->icmp_type == ICMP_DEST_UNREACH ||
				 f->icmp_type == ICMP_TIME_EXCEEDED;
		else if (f->ip_proto == PROTO_ICMPV6)
			count += f->icmp_type == ICMP6_DST_UNREACH ||
				 f->icmp_type == ICMP6_TIME_EXCEEDED;
		else
			count += f->sport < IPPORT_RESERVED && from_port[f->sport] > common;
	}
	return (double)count / (double)part->count;
}

struct kinship kinship_of(const struct rows *part, const struct rows *flood)
{
	scoped(census_free) struct census known = census_take(flood, source_key);
	scoped(census_free) struct census own = census_take(part, source_key);
	struct kinship kinship = { .side_effects = share_of_side_effects(part, flood) };

	for (size_t i = 0, run; i < own.count; i += run) {
		run = census_count(&own, own.keys[i]);
		/* A busy client may have a packet or two in the flood by chance. */
		if (census_count(&known, own.keys[i]) * 4 >= run)
			kinship.shared += (double)run / (double)own.count;
		else if (run >= MAX(own.count / 10, 3))
			kinship.busy_strangers += (double)run / (double)own.count;
	}
	return kinship;
}

static int compare_addresses(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(union address));
}

struct group {
	struct prefix prefix;
	size_t packets;
};

/* Groups the sorted addresses by their first `len` bits, and keeps the largest groups. */
static size_t largest_groups(const union address *sorted, size_t count, uint32_t len,
			     struct group *groups)
{
	size_t covered = 0;

	memset(groups, 0, MAX_RULE_DESTINATIONS * sizeof(*groups));
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct group *smallest = groups;

		while (end < count && address_common_bits(&sorted[first], &sorted[end]) >= len)
			end++;
		for (size_t i = 1; i < MAX_RULE_DESTINATIONS; i++)
			if (groups[i].packets < smallest->packets)
				smallest = &groups[i];
		if (end - first <= MAX(smallest->packets, (size_t)(STRAYS * (double)count)))
			continue;
		covered += end - first - smallest->packets;
		smallest->packets = end - first;
		smallest->prefix = prefix_of(&sorted[first],
					     address_common_bits(&sorted[first], &sorted[end - 1]));
	}
	return covered;
}

/* Two halves become the whole. So do two quarters of a range, which a small sample leaves. */
static void add_destination(struct rule *rule, struct prefix prefix)
{
	for (struct prefix *other = rule->destinations;
	     other < rule->destinations + rule->n_destinations; other++) {
		uint32_t shorter = MIN(other->len, prefix.len),
			 longer = MAX(other->len, prefix.len);
		uint32_t len = MIN(address_common_bits(&other->address, &prefix.address), shorter);

		if (len == shorter || longer <= len + (longer == ADDRESS_BITS ? 1 : 2)) {
			*other = rule->destinations[--rule->n_destinations];
			add_destination(rule, prefix_of(&prefix.address, len));
			return;
		}
	}
	rule->destinations[rule->n_destinations++] = prefix;
}

void cover_destinations(struct rule *rule, const struct rows *rows)
{
	autofree union address *sorted = xcalloc(rows->count, sizeof(*sorted));
	struct group groups[MAX_RULE_DESTINATIONS];

	for (size_t i = 0; i < rows->count; i++)
		sorted[i] = rows->items[i]->packet->destination;
	qsort(sorted, rows->count, sizeof(*sorted), compare_addresses);

	for (uint32_t len = ADDRESS_BITS; (double)largest_groups(sorted, rows->count, len, groups) <
					  (1 - STRAYS) * (double)rows->count;)
		len--;
	rule->n_destinations = 0;
	for (size_t i = 0; i < MAX_RULE_DESTINATIONS; i++)
		if (groups[i].packets)
			add_destination(rule, groups[i].prefix);
}
