// SPDX-License-Identifier: BSD-2-Clause
/*
 * usage: lab_aggregate udp|udp+gso IFACE PORT WORKERS WINDOW
 *        lab_aggregate work ADDRESS:PORT RANK WORKERS LENGTH ROUNDS
 *
 * The first is the rival: the same slots and roll call behind a socket, with recvmmsg and sendmmsg,
 * and with udp+gso UDP's receive and segmentation offloads too. The second is a worker for either
 * kind of aggregator. It checks its sums, and prints the seconds that they took.
 */
#include <err.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/quantity.h"
#include "base/socket.h"
#include "lab/aggregate/roster.h"
#include "lab/aggregate/slot.h"
#include "lib/xdpml.h"

#define BATCH 256
#define MOST_SEGMENTS (UINT16_MAX / sizeof(struct chunk))
#define IDLE_SECONDS 60

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

struct rival {
	int fd;
	/* How many chunks one datagram may carry, in either direction. */
	size_t segments;
	struct roster roster;
	struct slot slots[MAX_SLOTS];
	union endpoint workers[MAX_RANKS];
	/* What a batch has completed. Each sum stays in the buffer of its last chunk. */
	struct iovec sums[BATCH];
	size_t n_sums;
};

static struct rival rival;

static unsigned int number(const char *word)
{
	uint64_t value;

	if (quantity_integer(word, INT32_MAX, &value))
		errx(2, "%s", error_message());
	return value;
}

static void send_sums(void)
{
	static struct mmsghdr headers[BATCH * MAX_RANKS];
	size_t count = 0;

	for (uint32_t rank = 0; rank < rival.roster.n_workers; rank++)
		for (size_t i = 0; i < rival.n_sums; i += rival.segments)
			headers[count++].msg_hdr =
				(struct msghdr){ &rival.workers[rank], sizeof(union endpoint),
						 &rival.sums[i],
						 MIN(rival.segments, rival.n_sums - i) };
	for (size_t sent = 0; sent < count;) {
		int more = sendmmsg(rival.fd, headers + sent, count - sent, 0);

		sent += MAX(more, 1);
	}
	rival.n_sums = 0;
}

static void take_call(const void *datagram, size_t len, const union endpoint *from)
{
	struct roll_call answer;
	enum roster_step step = roster_receive(&rival.roster, datagram, len, kernel_now(), &answer);

	for (uint32_t i = 0; step == ROSTER_START && i < MAX_SLOTS; i++)
		rival.slots[i] = (struct slot){ rival.roster.running.job, i };
	if (step != ROSTER_SILENT)
		sendto(rival.fd, &answer, sizeof(answer), 0, &from->any, sizeof(*from));
}

VECTORISED static void take_chunk(struct chunk *chunk, const union endpoint *from)
{
	uint32_t n_slots = SLOTS_PER_LANE * rival.roster.window, n_workers = rival.roster.n_workers;
	const struct message *message = &chunk->head.message;

	if (message->magic != AGGREGATE_MAGIC || message->kind != MESSAGE_CHUNK ||
	    message->rank >= n_workers)
		return;

	enum fate fate =
		slot_take(&rival.slots[chunk->head.number % n_slots], chunk, n_workers, n_slots);

	if (fate == FATE_ADDED || fate_completes(fate))
		rival.workers[message->rank] = *from;
	if (fate_completes(fate))
		rival.sums[rival.n_sums++] = (struct iovec){ chunk, sizeof(*chunk) };
	if (fate_replies(fate))
		sendto(rival.fd, chunk, message_size(message->kind), 0, &from->any, sizeof(*from));
	if (rival.n_sums == BATCH)
		send_sums();
}

static void take_datagram(const struct mmsghdr *header)
{
	struct chunk *chunks = header->msg_hdr.msg_iov->iov_base;

	if (header->msg_len < sizeof(*chunks))
		take_call(chunks, header->msg_len, header->msg_hdr.msg_name);
	for (size_t i = 0; i < header->msg_len / sizeof(*chunks); i++)
		take_chunk(&chunks[i], header->msg_hdr.msg_name);
}

static void aggregate(bool offloads, char **words)
{
	static struct mmsghdr headers[BATCH];
	static struct iovec vectors[BATCH];
	static union endpoint senders[BATCH];

	rival.fd = socket_listen(words[0], number(words[1]), SOCK_DGRAM);
	rival.segments = offloads ? MOST_SEGMENTS : 1;
	rival.roster = (struct roster){ number(words[2]), number(words[3]) };
	if (rival.fd < 0)
		errx(1, "%s", error_message());
	if (socket_set(rival.fd, SOL_SOCKET, SO_RCVBUFFORCE, 8 << 20) ||
	    socket_set(rival.fd, SOL_SOCKET, SO_SNDBUFFORCE, 8 << 20) ||
	    socket_set(rival.fd, SOL_UDP, UDP_GRO, offloads) ||
	    socket_set(rival.fd, SOL_UDP, UDP_SEGMENT, offloads ? sizeof(struct chunk) : 0) ||
	    setsockopt(rival.fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ IDLE_SECONDS },
		       sizeof(struct timeval)))
		err(1, "setsockopt");

	autofree struct chunk *buffers = xcalloc(BATCH * rival.segments, sizeof(*buffers));

	for (size_t i = 0; i < BATCH; i++) {
		vectors[i] = (struct iovec){ buffers + i * rival.segments,
					     rival.segments * sizeof(*buffers) };
		headers[i].msg_hdr =
			(struct msghdr){ &senders[i], sizeof(*senders), &vectors[i], 1 };
	}
	notice("summing");
	for (int count; (count = recvmmsg(rival.fd, headers, BATCH, MSG_WAITFORONE, NULL)) > 0;) {
		for (int i = 0; i < count; i++)
			take_datagram(&headers[i]);
		send_sums();
	}
}

static int32_t term(size_t i, unsigned int rank)
{
	return (int32_t)(i % 100003) * (rank % 2 ? -7 : 11) + (int32_t)rank;
}

static void work(char **words)
{
	unsigned int rank = number(words[1]), n_workers = number(words[2]);
	unsigned int length = number(words[3]), rounds = number(words[4]);
	autofree int32_t *values = xcalloc(length, sizeof(*values));
	autofree int32_t *sums = xcalloc(length, sizeof(*sums));

	for (size_t i = 0; i < length; i++)
		values[i] = term(i, rank);

	struct xdpml_group *group = xdpml_group_join(words[0], "bench", rank, n_workers, 10000);
	uint64_t start = 0;

	/* The first round brings the workers into step, and is not timed. */
	for (unsigned int round = 0; round <= rounds; round++) {
		if (!group || xdpml_group_sum(group, values, sums, length))
			errx(1, "%s", xdpml_error());
		start = start ?: kernel_now();
	}
	printf("%.6f\n", (double)(kernel_now() - start) / NS_PER_SECOND);
	xdpml_group_leave(group);
	for (size_t i = 0; i < length; i++) {
		for (unsigned int other = 0; other < n_workers; other++)
			sums[i] -= term(i, other);
		if (sums[i])
			errx(1, "sum %zu is off by %d", i, sums[i]);
	}
}

int main(int argc, char **argv)
{
	if (argc == 7 && !strcmp(argv[1], "work"))
		work(argv + 2);
	else if (argc == 6)
		aggregate(!strcmp(argv[1], "udp+gso"), argv + 2);
	else
		errx(2, "scripts/bench/lab_aggregate.sh runs this");
	return 0;
}
