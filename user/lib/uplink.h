/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A worker's UDP socket, which moves a window of chunks in a few system calls. The network may lose
 * any packet, so an error that may pass counts as a loss, and is kept to explain a timeout.
 */
#pragma once

#include "base/endpoint.h"
#include "lib/exchange.h"

struct inbox;

struct uplink {
	int fd;
	union endpoint peer;
	/* Whether the kernel cuts one send into many packets. */
	bool segments;
	/* The last errno since something was received, or 0. */
	int error;
	struct inbox *inbox;
};

typedef int datagram_handler(void *context, const void *datagram, size_t len);

int uplink_open(struct uplink *uplink, const union endpoint *peer);
/* Takes one that failed to open, or is all zero, too. */
void uplink_close(struct uplink *uplink);

void uplink_send(struct uplink *uplink, const void *datagram, size_t len);
int uplink_send_parcels(struct uplink *uplink, const struct parcel *parcels, size_t count);

/* Handles what comes before kernel_now() is `until`. Fails if the handler does. */
int uplink_receive(struct uplink *uplink, uint64_t until, datagram_handler *handle, void *context);
