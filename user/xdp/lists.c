// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/lists.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "xdp/kernel.h"

#define READ_BATCH 4096
/* Adding one entry should not read a long list each time. */
#define TIDY_INTERVAL (60 * NS_PER_SECOND)

void listing_free(struct listing *listing)
{
	free(listing->items);
	*listing = (struct listing){};
}

static bool has_expired(const struct list_entry *entry, uint64_t now)
{
	return list_entry_end(entry) <= now;
}

/*
 * A key may be deleted under a reader that has no lock. The kernel then gives it the entry of a
 * shorter prefix, or starts again from the first key. Older ones also stop short with EINTR.
 */
static int read_trie(const struct filter *filter, struct listing *all)
{
	autofree struct list_key *keys = xcalloc(READ_BATCH, sizeof(*keys));
	autofree struct list_entry *entries = xcalloc(READ_BATCH, sizeof(*entries));
	struct list_key position, *from = NULL;

	for (int error = 0; error != ENOENT;) {
		uint32_t count = READ_BATCH;

		error = -bpf_map_lookup_batch(filter->maps[MAP_LISTS], from, &position, keys,
					      entries, &count, NULL);
		if (error && error != ENOENT && error != EINTR)
			return fail("cannot read the lists: %m");
		for (uint32_t i = 0; i < count; i++)
			if (entries[i].bits == keys[i].bits)
				*append(all->items, all->count) =
					(struct listed){ keys[i], entries[i] };
		if (count)
			from = &position;
	}
	return 0;
}

/* A CPU holds the address of the packet that hit, with the entry's length. */
static struct list_key without_host_bits(struct list_key key)
{
	union address address;

	memcpy(address.words, key.value, sizeof(key.value));
	address = prefix_of(&address, key.bits - MIN(key.bits, LIST_TAG_BITS)).address;
	memcpy(key.value, address.words, sizeof(key.value));
	return key;
}

static int add_held_hits(const struct filter *filter, struct listing *listing)
{
	autofree struct cpu_state *states = filter_cpu_states(filter);

	for (size_t i = 0; states && i < (size_t)filter->policy->cpus * HELD_HITS; i++) {
		const struct held_hits *held = &states[i / HELD_HITS].held_hits[i % HELD_HITS];
		struct list_key key = without_host_bits(held->key);
		struct listed *found = bsearch(&key, listing->items, listing->count, sizeof(*found),
					       list_key_compare);

		if (found && found->entry.id == held->id)
			found->entry.hits += held->hits;
	}
	return states ? 0 : -1;
}

int lists_read(const struct filter *filter, struct listing *listing)
{
	scoped(listing_free) struct listing all = {};
	uint64_t now = kernel_now();
	size_t kept = 0;

	if (read_trie(filter, &all))
		return -1;
	all.count = list_sort_unique(all.items, all.count, sizeof(*all.items));
	for (size_t i = 0; i < all.count; i++)
		if (!has_expired(&all.items[i].entry, now))
			all.items[kept++] = all.items[i];
	all.count = kept;
	if (all.count && add_held_hits(filter, &all))
		return -1;
	*listing = take(all);
	return 0;
}

int lists_count(const struct filter *filter, size_t sizes[LIST_COUNT])
{
	scoped(listing_free) struct listing all = {};

	if (kernel_now() <
	    __atomic_load_n(&filter->shared->lists_counted_until, __ATOMIC_ACQUIRE)) {
		for (enum list list = 0; list < LIST_COUNT; list++)
			sizes[list] = filter->shared->list_sizes[list];
		return 0;
	}
	if (lists_read(filter, &all))
		return -1;
	memset(sizes, 0, LIST_COUNT * sizeof(*sizes));
	for (size_t i = 0; i < all.count; i++)
		sizes[list_of_key(&all.items[i].key)]++;
	return 0;
}

/* Gives the old value. A process that is killed in a change leaves the sizes marked as stale. */
static uint64_t set_counted_until(const struct filter *filter, uint64_t until)
{
	return __atomic_exchange_n(&filter->shared->lists_counted_until, until, __ATOMIC_SEQ_CST);
}

static void mark_blocks(__u64 *blocks, const struct list_key *key)
{
	enum list_field field = key->tag % FIELD_COUNT;

	if (field != FIELD_SOURCE_4 && field != FIELD_DESTINATION_4)
		return;

	uint32_t count = 1 << (LIST_BLOCK_BITS - MIN(key->bits - LIST_TAG_BITS, LIST_BLOCK_BITS));
	uint32_t first = list_block(key->value[0]) & -count;
	uint64_t bits = UINT64_MAX >> (64 - MIN(count, 64)) << first % 64;

	for (uint32_t block = first; block < first + count; block += 64)
		WRITE_ONCE(blocks[block / 64], blocks[block / 64] | bits);
}

bool lists_need_tidying(const struct filter *filter)
{
	return kernel_now() > MAX(filter->shared->lists_counted_until,
				  filter->shared->lists_tidied + TIDY_INTERVAL);
}

int lists_tidy(const struct filter *filter)
{
	scoped(listing_free) struct listing all = {};
	autofree __u64 *blocks = xcalloc(LIST_BLOCK_WORDS, sizeof(*blocks));
	uint64_t now = kernel_now(), first_expiry = UINT64_MAX;
	uint32_t in_use = 0, sizes[LIST_COUNT] = {};

	if (read_trie(filter, &all))
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		const struct listed *listed = &all.items[i];

		if (has_expired(&listed->entry, now)) {
			bpf_map_delete_elem(filter->maps[MAP_LISTS], &listed->key);
			continue;
		}
		in_use |= 1U << listed->key.tag;
		mark_blocks(blocks, &listed->key);
		sizes[list_of_key(&listed->key)]++;
		first_expiry = MIN(first_expiry, list_entry_end(&listed->entry));
	}
	for (size_t i = 0; i < LIST_BLOCK_WORDS; i++)
		WRITE_ONCE(filter->shared->listed_blocks[i], blocks[i]);
	__atomic_store_n(&filter->shared->lists, in_use, __ATOMIC_RELAXED);
	memcpy(filter->shared->list_sizes, sizes, sizeof(sizes));
	set_counted_until(filter, first_expiry);
	filter->shared->lists_tidied = now;
	return 0;
}

/* A trie's look-up gives the longest prefix of the key, which may be another entry. */
static bool find_exactly(const struct filter *filter, const struct list_key *key,
			 struct list_entry *entry)
{
	return !bpf_map_lookup_elem(filter->maps[MAP_LISTS], key, entry) &&
	       entry->bits == key->bits;
}

/* `before` has an id of 0 for each key that was new. */
static void undo(const struct filter *filter, const struct list_key *keys,
		 const struct list_entry *before, size_t count)
{
	while (count--) {
		if (before[count].id)
			bpf_map_update_elem(filter->maps[MAP_LISTS], &keys[count], &before[count],
					    0);
		else
			bpf_map_delete_elem(filter->maps[MAP_LISTS], &keys[count]);
	}
}

static int add(const struct filter *filter, const struct list_keys *keys, uint64_t lifetime,
	       bool configured)
{
	autofree struct list_entry *before = xcalloc(keys->count, sizeof(*before));
	struct random random = { arc4random() };
	uint64_t now = kernel_now();

	if (lists_need_tidying(filter) && lists_tidy(filter))
		return -1;

	uint64_t counted_until = set_counted_until(filter, 0);

	for (size_t i = 0; i < keys->count; i++) {
		const struct list_key *key = &keys->items[i];
		struct list_entry entry;

		if (find_exactly(filter, key, &entry) && !has_expired(&entry, now))
			before[i] = entry;
		else
			entry = (struct list_entry){ .id = random_next(&random) | 1U << 31,
						     .bits = key->bits };
		entry.expires = lifetime ? now + lifetime : 0;
		entry.configured = configured;
		filter->shared->list_sizes[list_of_key(key)] += !before[i].id;
		counted_until = MIN(counted_until, list_entry_end(&entry));

		/* First, so that the entry counts even if this process is killed. */
		__atomic_fetch_or(&filter->shared->lists, 1U << key->tag, __ATOMIC_RELAXED);
		mark_blocks(filter->shared->listed_blocks, key);
		if (bpf_map_update_elem(filter->maps[MAP_LISTS], key, &entry, 0)) {
			int error = errno;

			undo(filter, keys->items, before, i);
			lists_tidy(filter);
			if (error == ENOSPC)
				return fail("the lists hold at most %d entries", MAX_LIST_ENTRIES);
			return fail("cannot add %s: %s", list_key_text(key).text, strerror(error));
		}
	}
	set_counted_until(filter, counted_until);
	return 0;
}

int lists_add(const struct filter *filter, const struct list_keys *keys, uint64_t lifetime)
{
	return add(filter, keys, lifetime, false);
}

int lists_add_configured(const struct filter *filter, const struct list_keys *keys)
{
	return add(filter, keys, 0, true);
}

int lists_remove(const struct filter *filter, const struct list_keys *keys, bool may_be_absent)
{
	struct list_entry entry;

	for (size_t i = 0; i < keys->count && !may_be_absent; i++)
		if (!find_exactly(filter, &keys->items[i], &entry))
			return fail("%s is not on the %s list", list_key_text(&keys->items[i]).text,
				    list_name(list_of_key(&keys->items[i])));
	set_counted_until(filter, 0);
	for (size_t i = 0; i < keys->count; i++)
		bpf_map_delete_elem(filter->maps[MAP_LISTS], &keys->items[i]);
	return lists_tidy(filter);
}
