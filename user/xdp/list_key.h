/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Entries of the lists as text:
 *
 *	192.0.2.0/24  src:192.0.2.1  dst:2001:db8::/32  sport:udp/123  dport:6000-6063  proto:gre
 */
#pragma once

#include <stddef.h>

#include "base/prefix.h"
#include "headers/list.h"

struct list_keys {
	struct list_key *items;
	size_t count;
};

/* A bare prefix is a source unless `destination` is set. A range of ports may add several keys. */
int list_keys_add(struct list_keys *keys, enum list list, const char *text, bool destination);
/* One entry to a line. "#" and ";" start comments. An error names the line. "-" is stdin. */
int list_keys_add_file(struct list_keys *keys, enum list list, const char *path, bool destination);
void list_keys_free(struct list_keys *keys);

/* Always with its direction, in a form that list_keys_add() reads back. */
struct prefix_text list_key_text(const struct list_key *key);
int list_key_compare(const void *a, const void *b);
/* For items of `size` bytes that begin with a key. Keeps each key once, and gives the new count. */
size_t list_sort_unique(void *items, size_t count, size_t size);
/* Whether an entry matches a TCP or UDP packet. */
bool list_key_matches(const struct list_key *key, const struct packet *packet);

const char *list_name(enum list list);

static inline enum list list_of_key(const struct list_key *key)
{
	return key->tag / FIELD_COUNT;
}
