// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/list_key.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/memory.h"
#include "base/protocol.h"
#include "base/quantity.h"
#include "base/text.h"
#include "headers/wire.h"

/* What a spreadsheet leaves around a lone column. */
#define PADDING " \t\","

static const char *const field_names[FIELD_COUNT] = {
	[FIELD_SOURCE_4] = "src:",
	[FIELD_SOURCE_6] = "src:",
	[FIELD_DESTINATION_4] = "dst:",
	[FIELD_DESTINATION_6] = "dst:",
	[FIELD_SOURCE_PORT] = "sport:",
	[FIELD_TCP_SOURCE_PORT] = "sport:tcp/",
	[FIELD_UDP_SOURCE_PORT] = "sport:udp/",
	[FIELD_DESTINATION_PORT] = "dport:",
	[FIELD_TCP_DESTINATION_PORT] = "dport:tcp/",
	[FIELD_UDP_DESTINATION_PORT] = "dport:udp/",
	[FIELD_PROTOCOL] = "proto:",
};

const char *list_name(enum list list)
{
	return list == LIST_ALLOW ? "allow" : "deny";
}

static int add_prefix(struct list_keys *keys, uint32_t tag_of_ipv4, const char *text)
{
	struct prefix prefix;

	if (prefix_parse(text, &prefix))
		return -1;

	struct list_key *key = append(keys->items, keys->count);

	if (address_is_ipv4(&prefix.address)) {
		*key = (struct list_key){ LIST_TAG_BITS + prefix.len - IPV4_MAPPED_BITS,
					  tag_of_ipv4,
					  { prefix.address.words[3] } };
	} else {
		*key = (struct list_key){ LIST_TAG_BITS + prefix.len, tag_of_ipv4 + 1 };
		memcpy(key->value, prefix.address.words, sizeof(key->value));
	}
	return 0;
}

/* `free_bits` of the number's last bits may be anything. */
static void add_number(struct list_keys *keys, uint32_t tag, uint32_t number, int free_bits)
{
	*append(keys->items, keys->count) =
		(struct list_key){ LIST_TAG_BITS + LIST_NUMBER_BITS - free_bits,
				   tag,
				   { bpf_htonl(number << LIST_NUMBER_BITS) } };
}

static int add_protocol(struct list_keys *keys, uint32_t tag, const char *text)
{
	uint8_t protocol;

	if (protocol_parse(text, &protocol))
		return -1;
	add_number(keys, tag, protocol, 0);
	return 0;
}

/* A range is stored as the fewest aligned blocks that cover it. */
static int add_ports(struct list_keys *keys, uint32_t tag, const char *text)
{
	autofree char *copy = xstrdup(text);
	char *end = copy, *start = strsep(&end, "-");
	uint64_t first, last;

	if (quantity_integer(start, UINT16_MAX, &first) ||
	    quantity_integer(end ?: start, UINT16_MAX, &last) || first > last)
		return fail("\"%s\" is not a port or a range, such as 53, udp/53 or 6000-6063",
			    text);

	while (first <= last) {
		int free_bits = MIN(__builtin_ctzll(first | 1 << LIST_NUMBER_BITS),
				    63 - __builtin_clzll(last - first + 1));

		add_number(keys, tag, first, free_bits);
		first += 1 << free_bits;
	}
	return 0;
}

int list_keys_add(struct list_keys *keys, enum list list, const char *text, bool destination)
{
	enum list_field field = destination ? FIELD_DESTINATION_4 : FIELD_SOURCE_4;
	size_t name_len = 0;

	if (keys->count >= MAX_LIST_ENTRIES)
		return fail("the lists hold at most %d entries", MAX_LIST_ENTRIES);
	for (enum list_field named = 0; named < FIELD_COUNT; named++) {
		size_t len = strlen(field_names[named]);

		if (len > name_len && !strncasecmp(text, field_names[named], len)) {
			name_len = len;
			field = named;
		}
	}
	if (field == FIELD_PROTOCOL)
		return add_protocol(keys, LIST_TAG(list, field), text + name_len);
	if (field >= FIELD_SOURCE_PORT)
		return add_ports(keys, LIST_TAG(list, field), text + name_len);
	if (!name_len && !strpbrk(text, ".:") && strpbrk(text, "0123456789"))
		return fail("\"%s\" is not an address; a port is written sport:123 or dport:udp/53",
			    text);
	return add_prefix(keys, LIST_TAG(list, field), text + name_len);
}

int list_keys_add_file(struct list_keys *keys, enum list list, const char *path, bool destination)
{
	scoped(lines_close) struct lines lines = {};

	if (lines_open(strcmp(path, "-") ? path : "/dev/stdin", &lines))
		return -1;
	for (char *line; (line = lines_next(&lines));) {
		const char *entry = text_strip(strsep(&line, "#;"), PADDING);

		if (*entry && list_keys_add(keys, list, entry, destination)) {
			error_prefix("%s:%zu", path, lines.number);
			return fail_hint(
				"a line holds one entry; put # before a title or a remark");
		}
	}
	return 0;
}

void list_keys_free(struct list_keys *keys)
{
	free(keys->items);
	*keys = (struct list_keys){};
}

static struct prefix key_prefix(const struct list_key *key)
{
	struct prefix prefix = { .len = key->bits - LIST_TAG_BITS };
	enum list_field field = key->tag % FIELD_COUNT;

	if (field == FIELD_SOURCE_6 || field == FIELD_DESTINATION_6) {
		memcpy(prefix.address.words, key->value, sizeof(key->value));
	} else {
		prefix.address =
			(union address){ .words = { 0, 0, bpf_htonl(0xffff), key->value[0] } };
		prefix.len += IPV4_MAPPED_BITS;
	}
	return prefix;
}

static void key_numbers(const struct list_key *key, unsigned int *first, unsigned int *last)
{
	*first = bpf_ntohl(key->value[0]) >> LIST_NUMBER_BITS;
	*last = *first | UINT16_MAX >> (key->bits - LIST_TAG_BITS);
}

struct prefix_text list_key_text(const struct list_key *key)
{
	enum list_field field = key->tag % FIELD_COUNT;
	struct prefix_text out;
	unsigned int first, last;

	if (field < FIELD_SOURCE_PORT) {
		struct prefix prefix = key_prefix(key);

		snprintf(out.text, sizeof(out.text), "%s%.56s", field_names[field],
			 prefix_text(&prefix).text);
		return out;
	}
	key_numbers(key, &first, &last);
	if (field == FIELD_PROTOCOL && protocol_name(first))
		snprintf(out.text, sizeof(out.text), "%s%s", field_names[field],
			 protocol_name(first));
	else if (first == last)
		snprintf(out.text, sizeof(out.text), "%s%u", field_names[field], first);
	else
		snprintf(out.text, sizeof(out.text), "%s%u-%u", field_names[field], first, last);
	return out;
}

int list_key_compare(const void *a, const void *b)
{
	const struct list_key *x = a, *y = b;

	if (x->tag != y->tag)
		return (int)x->tag - (int)y->tag;
	return memcmp(x->value, y->value, sizeof(x->value)) ?: (int)x->bits - (int)y->bits;
}

size_t list_sort_unique(void *items, size_t count, size_t size)
{
	char *first = items;
	size_t kept = 1;

	if (!count)
		return 0;
	qsort(items, count, size, list_key_compare);
	for (size_t i = 1; i < count; i++)
		if (list_key_compare(first + (kept - 1) * size, first + i * size))
			memmove(first + kept++ * size, first + i * size, size);
	return kept;
}

bool list_key_matches(const struct list_key *key, const struct packet *packet)
{
	enum list_field field = key->tag % FIELD_COUNT;
	unsigned int first, last;

	if (field < FIELD_SOURCE_PORT) {
		struct prefix prefix = key_prefix(key);

		return field % 2 == (packet->features.ip_version == 6) &&
		       prefix_contains(&prefix, field < FIELD_DESTINATION_4 ? &packet->source :
									      &packet->destination);
	}

	const struct features *f = &packet->features;
	enum list_field either =
		field < FIELD_DESTINATION_PORT ? FIELD_SOURCE_PORT : FIELD_DESTINATION_PORT;
	unsigned int port = either == FIELD_SOURCE_PORT ? f->sport : f->dport;

	key_numbers(key, &first, &last);
	if (field == FIELD_PROTOCOL)
		return f->ip_proto == first;
	return (field == either || field == either + 1 + (f->ip_proto == PROTO_UDP)) &&
	       port >= first && port <= last;
}
