// SPDX-License-Identifier: BSD-2-Clause
/* Runs on each next hop, and answers the balancer's polls. It keeps no state and needs no root. */
#include <poll.h>

#include "base/memory.h"
#include "base/socket.h"
#include "base/stop.h"
#include "lab/balance/key.h"
#include "lab/balance/link.h"
#include "lab/balance/message.h"
#include "lab/common/listener.h"
#include "lab/common/options.h"

/* A signal that comes just before the wait is noticed after this long. */
#define WAIT_MS 200

static const char *key_path, *queue_name;
static uint16_t port = DEFAULT_REPORT_PORT;

static int read_queue(struct queue *queue)
{
	struct device device;

	if (device_find(queue_name, &device))
		return -1;
	return device.is_running ? queue_read(&device, queue) :
				   fail("%s: its link is down", queue_name);
}

/* A queue that cannot be read is reported as down, so that flows leave at once. */
static void fill_report(struct message *message, const struct sip_key *key)
{
	static bool was_up = true;
	struct queue queue = {};
	bool is_up = !read_queue(&queue);

	if (was_up && !is_up)
		warning("%s", error_message());
	was_up = is_up;
	message->kind = htonl(MESSAGE_REPORT);
	message->sent = htonl(queue.sent);
	message->dropped = htonl(queue.dropped);
	message->queued = htonl(queue.queued);
	message->is_down = htonl(!is_up);
	message->tag = message_tag(message, key);
}

static void answer(int fd, const char *interface, const struct sip_key *key)
{
	static bool warned;
	struct message message;
	union endpoint peer = {};
	socklen_t peer_len = sizeof(peer);
	ssize_t len = recvfrom(fd, &message, sizeof(message), MSG_DONTWAIT | MSG_TRUNC, &peer.any,
			       &peer_len);

	if (len != sizeof(message))
		return;
	if (message_is_genuine(&message, MESSAGE_POLL, key) &&
	    !listener_find(&(struct listener){}, interface, &message.hop)) {
		fill_report(&message, key);
		sendto(fd, &message, sizeof(message), MSG_DONTWAIT, &peer.any, peer_len);
	} else if (!warned) {
		warning("ignoring a poll from %s, and any like it\n"
			"it has another key, or is not for an address of %s",
			endpoint_text(&peer).text, interface);
		warned = true;
	}
}

static int run(const struct strings *operands)
{
	const char *interface = operands->items[0];
	struct device device;
	struct sip_key key;

	if (key_load(key_path, &key) || device_find(queue_name, &device) ||
	    (device.is_running && queue_read(&device, &(struct queue){})))
		return -1;

	autoclose int fd = socket_listen(interface, port, SOCK_DGRAM);

	if (fd < 0)
		return -1;
	stop_on_signals();
	notice("reporting the queue of %s on port %u of %s", queue_name, port, interface);
	while (!stop_requested())
		if (poll(&(struct pollfd){ fd, POLLIN }, 1, WAIT_MS) > 0)
			answer(fd, interface, &key);
	return 0;
}

static const struct option options[] = {
	{ "queue", "IFACE", "where the path's packets leave, and wait", option_text, &queue_name,
	  .required = true },
	KEY_OPTION(&key_path),
	{ "port", "PORT", "the UDP port to listen on (7447)", option_port, &port },
	{},
};

const struct command balance_report_command = {
	.name = "balance report",
	.usage = "IFACE --queue IFACE --key FILE",
	.summary = "tell a balancer of this hop's queue and losses",
	.details = "Run it on each next hop. The first IFACE faces the balancer.",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
