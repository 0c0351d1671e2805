// SPDX-License-Identifier: BSD-2-Clause
#include "base/distinct.h"

#include "base/memory.h"
#include "base/random.h"

#define FIRST_SLOTS 64

static bool same_words(const uint64_t *a, const uint64_t *b, size_t n_words)
{
	for (size_t i = 0; i < n_words; i++)
		if (a[i] != b[i])
			return false;
	return true;
}

static uint64_t hash_of(const struct distinct *distinct, const uint64_t *record)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < distinct->n_words; i++)
		hash += random_mix(record[i] + i * 0x9e3779b97f4a7c15);
	return hash;
}

/* What a slot has above the number. It spares a look at most records that are not the one. */
static uint32_t tag_of(const struct distinct *distinct, uint64_t hash)
{
	return hash >> 32 & -distinct->n_slots;
}

static long number_in(const struct distinct *distinct, uint32_t slot)
{
	return (long)(slot & (distinct->n_slots - 1)) - 1;
}

/* The slot that holds the record, or the empty one where it belongs. */
static uint32_t *find_slot(const struct distinct *distinct, const uint64_t *record, uint64_t hash)
{
	for (size_t at = hash;; at++) {
		uint32_t *slot = &distinct->slots[at & (distinct->n_slots - 1)];

		if (!*slot || ((*slot & -distinct->n_slots) == tag_of(distinct, hash) &&
			       same_words(distinct_at(distinct, number_in(distinct, *slot)), record,
					  distinct->n_words)))
			return slot;
	}
}

void distinct_reserve(struct distinct *distinct, size_t count)
{
	distinct_drop_index(distinct);
	for (distinct->n_slots = FIRST_SLOTS; distinct->n_slots < 2 * MAX(count, distinct->count);)
		distinct->n_slots *= 2;
	distinct->slots = xcalloc(distinct->n_slots, sizeof(*distinct->slots));
	for (size_t i = 0; i < distinct->count; i++) {
		const uint64_t *record = distinct_at(distinct, i);
		uint64_t hash = hash_of(distinct, record);

		*find_slot(distinct, record, hash) = tag_of(distinct, hash) | (i + 1);
	}
}

void distinct_drop_index(struct distinct *distinct)
{
	free(take(distinct->slots));
	distinct->n_slots = 0;
}

void distinct_prefetch(const struct distinct *distinct, const uint64_t *record)
{
	__builtin_prefetch(&distinct->slots[hash_of(distinct, record) & (distinct->n_slots - 1)]);
}

uint32_t distinct_add(struct distinct *distinct, const uint64_t *record)
{
	if (2 * distinct->count >= distinct->n_slots)
		distinct_reserve(distinct, distinct->count + 1);

	uint64_t hash = hash_of(distinct, record);
	uint32_t *slot = find_slot(distinct, record, hash);

	if (!*slot) {
		put_bytes(&distinct->records, record, distinct->n_words * sizeof(*record));
		*slot = tag_of(distinct, hash) | ++distinct->count;
	}
	return number_in(distinct, *slot);
}

long distinct_find(const struct distinct *distinct, const uint64_t *record)
{
	if (!distinct->n_slots)
		return -1;
	return number_in(distinct, *find_slot(distinct, record, hash_of(distinct, record)));
}

void distinct_free(struct distinct *distinct)
{
	buffer_free(&distinct->records);
	free(distinct->slots);
	*distinct = (struct distinct){ .n_words = distinct->n_words };
}
