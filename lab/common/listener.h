/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* Where an XDP program takes requests. Its loader fills this in, and request.h reads it. */
#pragma once

#include "headers/feature.h"

#define MAX_LISTENER_ADDRESSES 8
/* What fits an Ethernet frame of 1,500 bytes with IPv6, and so with IPv4. */
#define MAX_DATAGRAM_PAYLOAD 1452

struct listener {
	union address addresses[MAX_LISTENER_ADDRESSES];
	/* Of each IPv4 address's subnet, or 0. No reply goes there. */
	__be32 broadcasts[MAX_LISTENER_ADDRESSES];
	__u32 n_addresses;
	__u16 port;
	__u8 mac[6];
};

#ifndef __bpf__
/* Adds the interface's addresses to a zeroed listener, or `only` if that is one of them. */
int listener_find(struct listener *listener, const char *interface, const union address *only);
/*
 * For one of the interface's addresses, or with NULL or a wildcard for all that it has now.
 * Returns a socket that holds the port: no other service can then be on it, to have its packets
 * taken. What the program passes to the stack for that port ends in this socket.
 */
int listener_open(struct listener *listener, const char *interface, const union address *only,
		  __u16 port);
#endif
