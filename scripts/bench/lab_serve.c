// SPDX-License-Identifier: BSD-2-Clause
/*
 * The rival of `xdpml-lab serve`, and the load for both. lab_serve.sh runs it.
 * usage: lab_serve socket model.bin
 *        lab_serve load model.bin FILE count.bpf.o ADDRESS:PORT
 */
#include <math.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/socket.h"
#include "cpu/engine.h"
#include "eval/source.h"
#include "lab/common/attachment.h"
#include "lab/serve/format.h"
#include "xdp/splice.h"

#define PORT 9751
/* Less than a veth's ring, so that nothing is lost. */
#define WINDOW 224
#define BURST 32
#define RUNS 20
#define RUN_NS (50 * NS_PER_MS)
#define SOCKET_BYTES (8 << 20)

DEFINE_CLEANUP(struct bpf_object *, bpf_object__close)

struct letter {
	union endpoint peer;
	struct iovec data;
	uint8_t bytes[MAX_DATAGRAM_PAYLOAD];
};

static bool read_vector(const struct format *format, const uint8_t *message, size_t len,
			struct batch *batch)
{
	const struct message_header *header = (const void *)message;
	__s64 key;

	if (len != format->vector_bytes || be32toh(header->kind) != MESSAGE_VECTOR ||
	    be32toh(header->model) != format->model)
		return false;
	for (uint32_t i = 0; i < format->n_inputs; i++) {
		if (!number_read(&format->inputs[i], message, &key))
			return false;
		batch->keys[(size_t)format->inputs[i].reg * BATCH_ROWS + batch->n_rows] = key;
	}
	return true;
}

static void write_answer(const struct format *format, const struct batch *batch, size_t row,
			 struct iovec *data)
{
	struct answer_header *header = data->iov_base;

	header->message.kind = htobe32(MESSAGE_ANSWER);
	header->class = htobe32(batch->classes[row]);
	header->zero = 0;
	for (size_t i = 0; i < format->n_margins; i++)
		number_write(&format->margins[i], data->iov_base,
			     batch->margins[i * BATCH_ROWS + row]);
	data->iov_len = format->answer_bytes;
}

/* Two system calls and one run of the CPU engine for up to 256 requests, answered in place. */
static int serve_socket(const struct bundle *bundle, const struct format *format)
{
	static struct letter letters[BATCH_ROWS];
	static struct mmsghdr in[BATCH_ROWS], out[BATCH_ROWS];
	scoped(engine_freep) struct engine *engine = engine_new(&bundle->pipeline);
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	autoclose int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct sockaddr_in any = { AF_INET, htons(PORT) };

	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ SOCKET_BYTES }, sizeof(int)) ||
	    bind(fd, (struct sockaddr *)&any, sizeof(any)))
		return fail("socket: %m");
	notice("answering");
	for (int count = BATCH_ROWS; count >= 0;) {
		for (int i = 0; i < count; i++) {
			struct letter *letter = &letters[i];

			letter->data = (struct iovec){ letter->bytes, sizeof(letter->bytes) };
			in[i].msg_hdr = (struct msghdr){ &letter->peer, sizeof(letter->peer),
							 &letter->data, 1 };
		}
		count = recvmmsg(fd, in, BATCH_ROWS, MSG_WAITFORONE, NULL);
		batch.n_rows = 0;
		for (int i = 0; i < count; i++)
			if (read_vector(format, letters[i].bytes, in[i].msg_len, &batch))
				out[batch.n_rows++] = in[i];
		engine_run(engine, &batch);
		for (size_t row = 0; row < batch.n_rows; row++)
			write_answer(format, &batch, row, out[row].msg_hdr.msg_iov);
		sendmmsg(fd, out, batch.n_rows, 0);
	}
	return fail("recvmmsg: %m");
}

/* Whole bursts of them, end to end. */
static int read_requests(struct buffer *requests, const struct bundle *bundle,
			 const struct format *format, const char *path)
{
	scoped(source_closep) struct source *source = source_open_for(path, bundle, NULL);
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	int n_rows = -1;

	while (source && (n_rows = source_next(source, &batch)) > 0)
		for (int row = 0; row < n_rows / BURST * BURST; row++)
			format_write_vector(format, &batch, row, requests->len,
					    buffer_extend(requests, format->vector_bytes));
	return n_rows || requests->len ? n_rows : fail("%s: too few rows", path);
}

/* The best of a few runs, in answers a second. The kernel cuts each burst into datagrams. */
static double best_rate(int fd, const struct buffer *requests, size_t burst_bytes,
			const volatile uint64_t *answers)
{
	uint64_t sent = 0;
	double best = 0;

	for (int run = 0; run < RUNS; run++) {
		uint64_t start = kernel_now(), before = *answers, now;

		while ((now = kernel_now()) < start + RUN_NS)
			if (sent + BURST <= *answers + WINDOW &&
			    send(fd, requests->data + sent / BURST * burst_bytes % requests->len,
				 burst_bytes, 0) > 0)
				sent += BURST;
		best = fmax(best,
			    (double)(*answers - before) * NS_PER_SECOND / (double)(now - start));
	}
	return best;
}

/* `words` are FILE, count.bpf.o and the server. */
static int apply_load(const struct bundle *bundle, const struct format *format, char **words)
{
	scoped(buffer_free) struct buffer requests = {};
	union endpoint server;

	if (attachment_check("eth0") || endpoint_parse(words[2], &server) ||
	    read_requests(&requests, bundle, format, words[0]))
		return -1;

	scoped(bpf_object__closep) struct bpf_object *object = bpf_object__open(words[1]);

	if (!object || bpf_object__load(object))
		return fail_to_load();

	uint64_t *answers =
		area_map(bpf_object__find_map_fd_by_name(object, ".bss"), sizeof(*answers));
	autoclose int link =
		attachment_open("eth0", bpf_object__next_program(object, NULL), XDP_MODE_NATIVE);
	autoclose int fd = socket_connect(&server, SOCK_DGRAM);

	if (!answers || link < 0 || fd < 0)
		return -1;
	if (setsockopt(fd, SOL_UDP, UDP_SEGMENT, &format->vector_bytes, sizeof(int)) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &(int){ SOCKET_BYTES }, sizeof(int)))
		return fail("socket: %m");
	printf("%.0f\n", best_rate(fd, &requests, (size_t)BURST * format->vector_bytes, answers));
	return 0;
}

static int run(int count, char **words)
{
	scoped(bundle_free) struct bundle bundle = {};

	if (count < 3 || count != (strcmp(words[1], "socket") ? 6 : 3))
		return fail("lab_serve.sh runs this");

	autofree struct format *format =
		bundle_load(&bundle, words[2]) ? NULL : format_new(&bundle);

	if (!format)
		return -1;
	return count == 3 ? serve_socket(&bundle, format) : apply_load(&bundle, format, words + 3);
}

int main(int argc, char **argv)
{
	if (!run(argc, argv))
		return 0;
	error_print();
	return 1;
}
