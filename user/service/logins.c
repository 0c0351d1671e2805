// SPDX-License-Identifier: BSD-2-Clause
#include "service/logins.h"

#include <ifaddrs.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <utmpx.h>

#include "base/error.h"
#include "headers/wire.h"
#include "service/session.h"

#define HEX_WORD_DIGITS 8

/* As packets that come in. */
struct connections {
	struct packet *items;
	size_t count;
};

static void connections_free(struct connections *connections)
{
	free(connections->items);
}

static union address address_of(const void *bytes, bool is_ipv6)
{
	union address address = { .words[2] = htonl(0xffff) };

	memcpy(&address.words[is_ipv6 ? 0 : 3], bytes,
	       is_ipv6 ? sizeof(address) : sizeof(in_addr_t));
	return address;
}

/* 0100007F:0016 is 127.0.0.1:22. An IPv6 address is four such words. */
static bool parse_end(const char *text, union address *address, __u16 *port)
{
	uint32_t words[4], count = 0;

	for (; *text != ':'; text += HEX_WORD_DIGITS) {
		char word[HEX_WORD_DIGITS + 1] = {};

		if (count == ARRAY_SIZE(words) || strlen(text) <= HEX_WORD_DIGITS)
			return false;
		words[count++] = strtoul(memcpy(word, text, HEX_WORD_DIGITS), NULL, 16);
	}
	if (count != 1 && count != ARRAY_SIZE(words))
		return false;
	*address = address_of(words, count > 1);
	*port = strtoul(text + 1, NULL, 16);
	return true;
}

static void add_connections(struct connections *found, const char *table, const union address *peer)
{
	char line[256], local[64], remote[64], state[4];
	FILE *file = fopen(table, "re");

	while (file && fgets(line, sizeof(line), file)) {
		struct packet packet = { .features.ip_proto = PROTO_TCP };

		packet.features.ip_version = address_is_ipv4(peer) ? 4 : 6;
		if (sscanf(line, "%*s %63s %63s %3s", local, remote, state) == 3 &&
		    strtoul(state, NULL, 16) == TCP_ESTABLISHED &&
		    parse_end(local, &packet.destination, &packet.features.dport) &&
		    parse_end(remote, &packet.source, &packet.features.sport) &&
		    !memcmp(&packet.source, peer, sizeof(*peer)))
			*append(found->items, found->count) = packet;
	}
	if (file)
		fclose(file);
}

/* The index of the interface that has the address, or 0. */
static int interface_with(const union address *wanted)
{
	struct ifaddrs *all = NULL;
	int index = 0;

	getifaddrs(&all);
	for (const struct ifaddrs *it = all; it && !index; it = it->ifa_next) {
		const union endpoint *own = (const void *)it->ifa_addr;
		int family = own ? own->any.sa_family : AF_UNSPEC;

		if (family != AF_INET && family != AF_INET6)
			continue;

		union address address = family == AF_INET ? address_of(&own->v4.sin_addr, false) :
							    address_of(&own->v6.sin6_addr, true);

		if (!memcmp(&address, wanted, sizeof(address)))
			index = (int)if_nametoindex(it->ifa_name);
	}
	freeifaddrs(all);
	return index;
}

/* Which of its connections is the login is not known. */
static int check_section(const struct section *section, const struct connections *connections,
			 const char *whose)
{
	const struct list_change change = { &section->keys, UINT64_MAX, .is_config = true };
	scoped(filter_closep) struct filter *filter = filter_open(section->interface);
	scoped(listing_free) struct listing listing = {};
	int index = (int)if_nametoindex(section->interface);

	if (!index)
		return 0;
	if (filter && lists_read(filter, &listing))
		return -1;
	for (const struct packet *it = connections->items;
	     it < connections->items + connections->count; it++)
		if (!session_check(it, whose, &listing, &change) ||
		    !device_carries(index, interface_with(&it->destination)))
			return 0;
	return -1;
}

static int check_login(const struct config *config, const struct utmpx *login)
{
	const int32_t *words = login->ut_addr_v6;
	union address peer = address_of(words, words[1] || words[2] || words[3]);
	autofree char *whose =
		xasprintf("the session of %.*s", (int)sizeof(login->ut_user), login->ut_user);
	scoped(connections_free) struct connections connections = {};

	add_connections(&connections, "/proc/self/net/tcp", &peer);
	add_connections(&connections, "/proc/self/net/tcp6", &peer);
	for (size_t i = 0; connections.count && i < config->n_sections; i++)
		if (check_section(&config->sections[i], &connections, whose))
			return fail_in("%s:%zu", config->path, config->sections[i].line);
	return 0;
}

static bool has_lists(const struct config *config)
{
	for (size_t i = 0; i < config->n_sections; i++) {
		const struct section *section = &config->sections[i];
		scoped(filter_closep) struct filter *filter = filter_open(section->interface);

		if (section->keys.count || (filter && filter->shared->lists))
			return true;
	}
	return false;
}

int logins_check(const struct config *config)
{
	int result = 0;

	/* A busy host's table of connections takes long to read. */
	if (!has_lists(config))
		return 0;
	setutxent();
	for (const struct utmpx *login; !result && (login = getutxent());)
		if (login->ut_type == USER_PROCESS && login->ut_addr_v6[0])
			result = check_login(config, login);
	endutxent();
	return result;
}
