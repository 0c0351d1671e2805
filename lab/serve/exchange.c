// SPDX-License-Identifier: BSD-2-Clause
#include "lab/serve/exchange.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/socket.h"

/* A request goes again after four round trips. The wait then doubles, up to SLOW_RETRY. */
#define RETRY_TRIPS 4
#define FAST_RETRY (2 * NS_PER_MS)
#define SLOW_RETRY (100 * NS_PER_MS)
#define RECEIVE_BATCH 64
/* One byte more than any answer, so that a longer datagram shows. */
#define DATAGRAM_ROOM (MAX_DATAGRAM_PAYLOAD + 1)

struct pending {
	uint64_t sent_at, wait;
	bool answered;
};

struct exchange {
	int socket;
	union endpoint server;
	const struct format *format;
	struct exchange_options options;
	uint32_t parts;
	/* Of the batch's first row. It starts at random, so that a stranger cannot guess it. */
	uint64_t first_id;
	/* Smoothed. 0 until the first answer. */
	uint64_t round_trip;
	/* What the network last said instead of answering, or 0. */
	int last_error;

	struct pending rows[BATCH_ROWS];
	size_t n_sent, n_answered;
	/* The requests' datagrams, and then RECEIVE_BATCH for answers. */
	struct iovec *datagrams;
	uint8_t *memory;
	struct mmsghdr *headers;
};

/* The server takes no fragments, so sending must fail instead. Either family ignores the other. */
static void tune(int socket)
{
	socket_set(socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
	socket_set(socket, IPPROTO_IPV6, IPV6_DONTFRAG, true);
	/* A driver may spend a page on each answer. The kernel caps this. */
	socket_set(socket, SOL_SOCKET, SO_RCVBUF, BATCH_ROWS * 4096);
}

struct exchange *exchange_open(const union endpoint *server, const struct format *format,
			       uint32_t parts, const struct exchange_options *options)
{
	size_t count = (size_t)BATCH_ROWS * parts + RECEIVE_BATCH;
	int socket = socket_connect(server, SOCK_DGRAM);

	if (socket < 0)
		return NULL;
	tune(socket);

	struct exchange *exchange = xcalloc(1, sizeof(*exchange));

	*exchange = (struct exchange){ socket,
				       *server,
				       format,
				       *options,
				       parts,
				       .datagrams = xcalloc(count, sizeof(struct iovec)),
				       .memory = xcalloc(count, DATAGRAM_ROOM),
				       .headers = xcalloc(count, sizeof(struct mmsghdr)) };
	arc4random_buf(&exchange->first_id, sizeof(exchange->first_id));
	for (size_t i = 0; i < count; i++)
		exchange->datagrams[i] =
			(struct iovec){ exchange->memory + i * DATAGRAM_ROOM, DATAGRAM_ROOM };
	return exchange;
}

void exchange_close(struct exchange *exchange)
{
	close(exchange->socket);
	free(exchange->datagrams);
	free(exchange->memory);
	free(exchange->headers);
	free(exchange);
}

uint64_t exchange_id(const struct exchange *exchange, size_t row)
{
	return exchange->first_id + row;
}

struct iovec *exchange_datagram(struct exchange *exchange, size_t row, uint32_t part)
{
	return &exchange->datagrams[row * exchange->parts + part];
}

static void add_headers(struct mmsghdr *headers, struct iovec *datagrams, size_t count)
{
	for (size_t i = 0; i < count; i++)
		headers[i].msg_hdr = (struct msghdr){ .msg_iov = &datagrams[i], .msg_iovlen = 1 };
}

/* Whatever else the network says may pass, and counts as the loss of one datagram. */
static int note_error(struct exchange *exchange)
{
	if (errno == EMSGSIZE)
		return fail("%s: a request is longer than the path's MTU allows",
			    endpoint_text(&exchange->server).text);
	if (errno != EAGAIN && errno != EINTR)
		exchange->last_error = errno;
	return 0;
}

static int send_all(struct exchange *exchange, size_t count)
{
	for (size_t done = 0; done < count;) {
		int sent = sendmmsg(exchange->socket, exchange->headers + done, count - done, 0);

		if (sent < 0 && note_error(exchange))
			return -1;
		done += MAX(sent, 1);
	}
	return 0;
}

/* Sends what is overdue and what the window has room for, and says when more may be due. */
static int send_due(struct exchange *exchange, size_t n_rows, uint64_t now, uint64_t *next)
{
	size_t window = MAX(exchange->options.window / exchange->parts, 1), count = 0;
	uint64_t first_wait = exchange->round_trip ?
				      MAX(RETRY_TRIPS * exchange->round_trip, FAST_RETRY) :
				      SLOW_RETRY;

	exchange->n_sent = MIN(n_rows, exchange->n_answered + window);
	for (size_t i = 0; i < exchange->n_sent; i++) {
		struct pending *row = &exchange->rows[i];

		if (row->answered)
			continue;
		if (row->sent_at + row->wait <= now) {
			row->sent_at = now;
			row->wait = MAX(first_wait, MIN(2 * row->wait, SLOW_RETRY));
			add_headers(exchange->headers + count, exchange_datagram(exchange, i, 0),
				    exchange->parts);
			count += exchange->parts;
		}
		*next = MIN(*next, row->sent_at + row->wait);
	}
	return send_all(exchange, count);
}

/* An answer to an earlier try makes a trip look short, but that still moves the estimate up. */
static void take_answer(struct exchange *exchange, const uint8_t *message, size_t len,
			struct batch *batch, uint64_t now)
{
	uint64_t id;

	if (!format_is_answer(exchange->format, message, len, &id) ||
	    id - exchange->first_id >= exchange->n_sent)
		return;

	size_t i = id - exchange->first_id;
	uint64_t trip = now - exchange->rows[i].sent_at;

	if (exchange->rows[i].answered || !format_read_answer(exchange->format, message, batch, i))
		return;
	exchange->rows[i].answered = true;
	exchange->n_answered++;
	exchange->round_trip = (7 * (exchange->round_trip ?: trip) + trip) / 8;
	exchange->last_error = 0;
}

/* Takes what has come, or else waits until something does. */
static int receive(struct exchange *exchange, struct batch *batch, uint64_t until)
{
	struct iovec *datagrams = exchange_datagram(exchange, BATCH_ROWS, 0);

	add_headers(exchange->headers, datagrams, RECEIVE_BATCH);

	int count =
		recvmmsg(exchange->socket, exchange->headers, RECEIVE_BATCH, MSG_DONTWAIT, NULL);
	uint64_t now = kernel_now();
	struct timespec wait = time_until(until, now);

	for (int i = 0; i < count; i++)
		take_answer(exchange, datagrams[i].iov_base, exchange->headers[i].msg_len, batch,
			    now);
	if (count > 0)
		return 0;
	if (note_error(exchange))
		return -1;
	ppoll(&(struct pollfd){ exchange->socket, POLLIN }, 1, &wait, NULL);
	return 0;
}

static int fail_for_silence(const struct exchange *exchange)
{
	struct endpoint_text server = endpoint_text(&exchange->server);

	errno = exchange->last_error;
	if (errno)
		return fail("%s: %m\nis `xdpml-lab serve` running there?", server.text);
	return fail(
		"%s: no answer in %g s\n"
		"a server answers only for its own model, and this one is %08x; a veth's peer needs GRO",
		server.text, (double)exchange->options.patience / NS_PER_SECOND,
		exchange->format->model);
}

int exchange_run(struct exchange *exchange, struct batch *batch)
{
	uint64_t now = kernel_now(), last_answer = now;

	memset(exchange->rows, 0, sizeof(exchange->rows));
	for (exchange->n_answered = 0; exchange->n_answered < batch->n_rows;) {
		uint64_t deadline = last_answer + exchange->options.patience, next = deadline;
		size_t before = exchange->n_answered;
		bool last_try = now >= deadline;

		if (send_due(exchange, batch->n_rows, now, &next) || receive(exchange, batch, next))
			return -1;
		now = kernel_now();
		if (exchange->n_answered > before)
			last_answer = now;
		else if (last_try)
			return fail_for_silence(exchange);
	}
	exchange->first_id += batch->n_rows;
	return 0;
}

int exchange_vectors(struct exchange *exchange, struct batch *batch)
{
	for (size_t row = 0; row < batch->n_rows; row++) {
		struct iovec *datagram = exchange_datagram(exchange, row, 0);

		datagram->iov_len = exchange->format->vector_bytes;
		format_write_vector(exchange->format, batch, row, exchange_id(exchange, row),
				    datagram->iov_base);
	}
	return exchange_run(exchange, batch);
}
