/* SPDX-License-Identifier: BSD-2-Clause */
/* The allow and deny lists of a running filter. Whoever changes them holds the lock. */
#pragma once

#include "xdp/filter.h"
#include "xdp/list_key.h"

struct listed {
	struct list_key key;
	/* With the hits that the CPUs hold added in. */
	struct list_entry entry;
};

/* Both lists, in order, without what has expired. */
struct listing {
	struct listed *items;
	size_t count;
};

int lists_read(const struct filter *filter, struct listing *listing);
void listing_free(struct listing *listing);
/* How many entries each list has. It reads them only during a change, or if some have expired. */
int lists_count(const struct filter *filter, size_t sizes[LIST_COUNT]);

/*
 * All of the keys or none. They expire after `lifetime` nanoseconds, or never if that is 0. A key
 * that is already there keeps its hits and gets the new expiry.
 */
int lists_add(const struct filter *filter, const struct list_keys *keys, uint64_t lifetime);
/* Likewise, for good, and marks them as the service's. */
int lists_add_configured(const struct filter *filter, const struct list_keys *keys);
/* Unless `may_be_absent`, a key that is not there is an error and nothing changes. */
int lists_remove(const struct filter *filter, const struct list_keys *keys, bool may_be_absent);
/* Takes out what has expired, so that a list that is empty again costs nothing. */
int lists_tidy(const struct filter *filter);
/* Whether something has expired, and they were not tidied lately. */
bool lists_need_tidying(const struct filter *filter);

static inline uint64_t list_entry_end(const struct list_entry *entry)
{
	return entry->expires ?: UINT64_MAX;
}
