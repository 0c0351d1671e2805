// SPDX-License-Identifier: BSD-2-Clause
#include "lib/uplink.h"

#include <errno.h>
#include <netinet/udp.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/socket.h"

#define MAX_BURST_BYTES UINT16_MAX
#define CHUNKS_PER_BURST 32
#define INBOX_BURSTS 32
/* A packet may take a page. The kernel doubles this, which leaves room for repeats. */
#define RECEIVE_BUFFER_BYTES (MAX_WINDOW * 8192)

/* A burst is one packet, or several of one size that GRO has joined. */
struct inbox {
	struct mmsghdr headers[INBOX_BURSTS];
	struct iovec vectors[INBOX_BURSTS];
	_Alignas(struct cmsghdr) uint8_t controls[INBOX_BURSTS][CMSG_SPACE(sizeof(int))];
	/* The odd size spreads the bursts' starts over the cache. */
	uint8_t bursts[INBOX_BURSTS][MAX_BURST_BYTES + 1 + sizeof(struct chunk)];
};

static void offer(struct inbox *inbox, int i)
{
	inbox->vectors[i] = (struct iovec){ inbox->bursts[i], sizeof(inbox->bursts[i]) };
	inbox->headers[i].msg_hdr = (struct msghdr){ .msg_iov = &inbox->vectors[i],
						     .msg_iovlen = 1,
						     .msg_control = inbox->controls[i],
						     .msg_controllen = sizeof(inbox->controls[i]) };
}

int uplink_open(struct uplink *uplink, const union endpoint *peer)
{
	int fd = socket_connect(peer, SOCK_DGRAM);

	if (fd < 0)
		return -1;
	*uplink = (struct uplink){ fd, *peer, .inbox = xcalloc(1, sizeof(struct inbox)) };
	for (int i = 0; i < INBOX_BURSTS; i++)
		offer(uplink->inbox, i);
	/* These only make it faster. */
	uplink->segments = !socket_set(fd, SOL_UDP, UDP_SEGMENT, sizeof(struct chunk));
	socket_set(fd, SOL_UDP, UDP_GRO, true);
	socket_set(fd, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER_BYTES);
	return 0;
}

void uplink_close(struct uplink *uplink)
{
	if (uplink->inbox)
		close(uplink->fd);
	free(take(uplink->inbox));
}

static void note_error(struct uplink *uplink)
{
	/* The device cannot fill in checksums, which segmentation needs. */
	if (errno == EIO)
		uplink->segments = socket_set(uplink->fd, SOL_UDP, UDP_SEGMENT, 0);
	if (errno != EINTR && errno != EAGAIN)
		uplink->error = errno;
}

void uplink_send(struct uplink *uplink, const void *datagram, size_t len)
{
	if (send(uplink->fd, datagram, len, 0) < 0)
		note_error(uplink);
}

int uplink_send_parcels(struct uplink *uplink, const struct parcel *parcels, size_t count)
{
	static const int32_t zeros[CHUNK_VALUES];
	struct iovec vectors[3 * MAX_WINDOW], *vector = vectors;
	struct mmsghdr headers[MAX_WINDOW];
	size_t per_burst = uplink->segments ? CHUNKS_PER_BURST : 1, n_bursts = 0;

	for (size_t i = 0; i < count; i++) {
		size_t len = parcels[i].count * sizeof(*zeros);

		if (i % per_burst == 0)
			headers[n_bursts++] = (struct mmsghdr){ .msg_hdr.msg_iov = vector };

		struct msghdr *burst = &headers[n_bursts - 1].msg_hdr;

		*vector++ = (struct iovec){ (void *)&parcels[i].head, sizeof(parcels[i].head) };
		*vector++ = (struct iovec){ (void *)parcels[i].values, len };
		if (len < sizeof(zeros))
			*vector++ = (struct iovec){ (void *)zeros, sizeof(zeros) - len };
		burst->msg_iovlen = vector - burst->msg_iov;
	}
	if (!count || sendmmsg(uplink->fd, headers, n_bursts, 0) >= 0)
		return 0;
	if (errno == EMSGSIZE || errno == EINVAL)
		return fail("cannot send %zu bytes in a packet: %m\nthe path needs an MTU of 1500",
			    sizeof(struct chunk));
	note_error(uplink);
	return 0;
}

static int handle_burst(const struct mmsghdr *header, datagram_handler *handle, void *context)
{
	const struct cmsghdr *control = CMSG_FIRSTHDR(&header->msg_hdr);
	const uint8_t *burst = header->msg_hdr.msg_iov->iov_base;
	unsigned int size = header->msg_len;

	if (control && control->cmsg_level == SOL_UDP && control->cmsg_type == UDP_GRO)
		memcpy(&size, CMSG_DATA(control), sizeof(size));
	for (unsigned int at = 0; at < header->msg_len; at += size)
		if (handle(context, burst + at, MIN(size, header->msg_len - at)))
			return -1;
	return 0;
}

int uplink_receive(struct uplink *uplink, uint64_t until, datagram_handler *handle, void *context)
{
	struct timespec patience = time_until(until, kernel_now());
	struct inbox *inbox = uplink->inbox;
	int result = 0;

	if (ppoll(&(struct pollfd){ uplink->fd, POLLIN }, 1, &patience, NULL) <= 0)
		return 0;

	int count = recvmmsg(uplink->fd, inbox->headers, INBOX_BURSTS, MSG_DONTWAIT, NULL);

	if (count < 0)
		note_error(uplink);
	for (int i = 0; i < count; i++) {
		uplink->error = 0;
		result = result ?: handle_burst(&inbox->headers[i], handle, context);
		offer(inbox, i);
	}
	return result;
}
