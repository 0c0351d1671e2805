// SPDX-License-Identifier: BSD-2-Clause
#include "service/session.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/prefix.h"
#include "base/quantity.h"
#include "headers/wire.h"

#define VARIABLE "SSH_CONNECTION="
#define MAX_PROC_FILE_BYTES (4 << 20)

static int read_proc(long pid, const char *name, struct buffer *contents)
{
	autofree char *path = xasprintf("/proc/%ld/%s", pid, name);

	return file_read(path, MAX_PROC_FILE_BYTES, contents);
}

static long parent_of(long pid)
{
	scoped(buffer_free) struct buffer status = {};
	const char *field =
		read_proc(pid, "status", &status) ? NULL : strstr((char *)status.data, "\nPPid:");

	return field ? strtol(field + strlen("\nPPid:"), NULL, 10) : 0;
}

static bool parse_end(char **rest, union address *address, __u16 *port)
{
	char *host = strsep(rest, " "), *number = strsep(rest, " ");
	struct prefix prefix;
	uint64_t value;

	/* A link-local address comes with its interface: fe80::1%eth0. */
	if (!number || prefix_parse(strsep(&host, "%"), &prefix) ||
	    quantity_integer(number, UINT16_MAX, &value))
		return false;
	*address = prefix.address;
	*port = value;
	return true;
}

static bool find_in_environment(long pid, struct packet *packet)
{
	scoped(buffer_free) struct buffer environment = {};

	read_proc(pid, "environ", &environment);
	for (size_t at = 0; at < environment.len; at += strlen((char *)environment.data + at) + 1) {
		char *variable = (char *)environment.data + at;

		if (strncmp(variable, VARIABLE, strlen(VARIABLE)) != 0)
			continue;
		variable += strlen(VARIABLE);
		return parse_end(&variable, &packet->source, &packet->features.sport) &&
		       parse_end(&variable, &packet->destination, &packet->features.dport);
	}
	return false;
}

static bool session_packet(struct packet *packet)
{
	/* sudo clears the variable, but the shell above it still has it. */
	for (long pid = getpid(); pid > 0; pid = parent_of(pid)) {
		if (find_in_environment(pid, packet)) {
			packet->features.ip_proto = PROTO_TCP;
			packet->features.ip_version = address_is_ipv4(&packet->source) ? 4 : 6;
			return true;
		}
	}
	return false;
}

static bool has_key(const struct list_keys *keys, const struct list_key *key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (!list_key_compare(&keys->items[i], key))
			return true;
	return false;
}

static void extend(uint64_t ends[LIST_COUNT], const struct list_key *key, uint64_t end)
{
	ends[list_of_key(key)] = MAX(ends[list_of_key(key)], end);
}

static struct list_keys keys_matching(const struct list_keys *keys, const struct packet *session)
{
	struct list_keys found = {};

	for (size_t i = 0; i < keys->count; i++)
		if (list_key_matches(&keys->items[i], session))
			*append(found.items, found.count) = keys->items[i];
	return found;
}

int session_check(const struct packet *session, const char *whose, const struct listing *listing,
		  const struct list_change *change)
{
	scoped(list_keys_free) struct list_keys touching = keys_matching(change->keys, session);
	const struct list_key *culprit = NULL;
	/* Until when each list has the session. */
	uint64_t before[LIST_COUNT] = {}, after[LIST_COUNT] = {};

	for (size_t i = 0; i < listing->count; i++) {
		const struct listed *old = &listing->items[i];
		bool replaced = change->is_config && old->entry.configured;

		/* A config's denial excuses nothing: it may have done no harm in a dry run. */
		if (!list_key_matches(&old->key, session) ||
		    (replaced && list_of_key(&old->key) == LIST_DENY))
			continue;
		extend(before, &old->key, list_entry_end(&old->entry));
		if (replaced)
			culprit = &old->key;
		else if (!has_key(&touching, &old->key))
			extend(after, &old->key, list_entry_end(&old->entry));
	}
	for (size_t i = 0; i < touching.count; i++) {
		culprit = &touching.items[i];
		extend(after, culprit, change->end);
	}
	if (!culprit || after[LIST_DENY] <= after[LIST_ALLOW] ||
	    (after[LIST_DENY] <= before[LIST_DENY] && after[LIST_ALLOW] >= before[LIST_ALLOW]))
		return 0;

	struct prefix client = prefix_of(&session->source, ADDRESS_BITS);

	return fail("%s %s would cut off %s%s\n"
		    "keep %s on the allow list, with no expiry%s",
		    list_of_key(culprit) == LIST_DENY ? "denying" : "ending the allowance of",
		    list_key_text(culprit).text, whose, after[LIST_ALLOW] ? " later" : "",
		    prefix_text(&client).text, change->is_config ? "" : ", or add --force");
}

int session_check_change(const struct filter *filter, const struct list_keys *keys, uint64_t end)
{
	scoped(listing_free) struct listing listing = {};
	struct packet session = {};

	if (!session_packet(&session))
		return 0;

	scoped(list_keys_free) struct list_keys touching = keys_matching(keys, &session);

	/* Long lists are slow to read. */
	if (filter && touching.count && lists_read(filter, &listing))
		return -1;
	return session_check(&session, "this SSH session", &listing,
			     &(struct list_change){ &touching, end, .is_config = !filter });
}
