// SPDX-License-Identifier: BSD-2-Clause
/*
 * Conversations give most customers away. The rest show by being like the benign captures, or by
 * being a minority of a kind that floods seldom are.
 */
#include "train/corpus/mixture.h"

#include <math.h>

#include "base/prefix.h"
#include "headers/wire.h"
#include "train/corpus/shapes.h"

/* Fewer ordinary packets than both of these are the background of any real capture. */
#define MIXED_PACKETS 100
#define MIXED_SHARE 0.05
/* A shape that is no more frequent than this, against its expected share, holds no flood. */
#define EXPECTED_EXCESS 3
/* What makes up more of a capture than this may be the flood itself. */
#define MOST 0.6
#define MINORITY 0.4
#define QUIC_PORT 443

typedef bool packet_test(const struct kept_packet *packet);

static double share_of(const struct recording *recording, packet_test *test)
{
	size_t count = 0;

	for (size_t i = 0; i < recording->n_packets; i++)
		count += test(&recording->packets[i]);
	return (double)count / (double)recording->n_packets;
}

static void mark(struct recording *recording, packet_test *test)
{
	for (size_t i = 0; i < recording->n_packets; i++)
		recording->packets[i].ordinary |= test(&recording->packets[i]);
}

static uint64_t count_of(const struct recording *recording, packet_test *test)
{
	return llround(share_of(recording, test) * (double)recording_size(recording));
}

static bool is_ordinary(const struct kept_packet *packet)
{
	return packet->ordinary;
}

static bool is_reply(const struct kept_packet *packet)
{
	return packet->reply;
}

static bool is_tcp(const struct kept_packet *packet)
{
	return packet->features.ip_proto == PROTO_TCP;
}

static bool is_udp(const struct kept_packet *packet)
{
	return packet->features.ip_proto == PROTO_UDP;
}

/* Reflectors answer from the ports of their services. */
static bool is_users_udp(const struct kept_packet *packet)
{
	const struct features *f = &packet->features;

	return is_udp(packet) && (f->sport >= FIRST_USER_PORT || f->sport == QUIC_PORT);
}

static bool is_users_stream(const struct kept_packet *packet)
{
	return packet->in_stream && is_users_udp(packet);
}

/* Most stacks put timestamps in every segment of a connection, and few flood tools do. */
static bool is_stamped(const struct kept_packet *packet)
{
	return packet->features.tcp_hdr_len > sizeof(struct tcp_header) &&
	       (packet->features.tcp_flags & (TCP_SYN | TCP_RST | TCP_ACK)) == TCP_ACK;
}

static bool is_stamped_data(const struct kept_packet *packet)
{
	return is_stamped(packet) && packet->features.payload_len;
}

/* Random bytes and padding are what floods carry too, so a likeness in those proves nothing. */
static bool has_structure(const struct features *f)
{
	return f->payload_len >= sizeof(f->payload) && f->payload_word &&
	       __builtin_popcountll(zero_bytes(f)) > 2;
}

/* Returns the share of the capture that is like the benign ones. */
static double mark_alike(struct shapes *shapes, struct recording *recording)
{
	double ratio = shapes_compare(shapes, recording);
	double share = ratio * (double)shapes->n_benign / (double)recording_size(recording);
	bool streams_tell = share_of(recording, is_users_stream) < MOST;

	for (size_t i = 0; i < recording->n_packets && share && share < MOST; i++) {
		struct kept_packet *packet = &recording->packets[i];

		if ((has_structure(&packet->features) ||
		     (streams_tell && is_users_stream(packet))) &&
		    shapes_ratio(shapes, &packet->features) <= EXPECTED_EXCESS * ratio)
			packet->ordinary = true;
	}
	return MIN(share, 1);
}

static void mark_minorities(struct recording *recording)
{
	double stamped = share_of(recording, is_stamped);
	double stamped_data = share_of(recording, is_stamped_data);

	/* Connections carry both data and bare acknowledgements. */
	if (stamped < MOST && stamped_data && stamped_data < stamped)
		mark(recording, is_stamped);
	if (share_of(recording, is_users_udp) < MINORITY)
		mark(recording, is_users_stream);
}

typedef uint32_t packet_field(const struct features *f);

static uint32_t protocol(const struct features *f)
{
	return f->ip_proto;
}

/* What a short filter can ask for. tcpdump looks into the TCP header of IPv4 only. */
static uint32_t flags_or_service(const struct features *f)
{
	if (f->ip_proto == PROTO_UDP)
		return f->sport < 2 * FIRST_USER_PORT ? f->sport : 0;
	return f->ip_version == 4 ? f->tcp_flags : 0;
}

/* The value that most of the packets have, ordinary ones aside, if most have one. */
static uint32_t flood_value(const struct recording *recording, packet_field *field)
{
	uint32_t candidate = 0;
	size_t lead = 0;

	for (size_t i = 0; i < recording->n_packets; i++) {
		uint32_t value = field(&recording->packets[i].features);

		if (!recording->packets[i].ordinary && majority_vote(&lead, value == candidate))
			candidate = value;
	}
	return candidate;
}

/* Once a capture is known to be mixed, only the flood's own protocol is presumed guilty. */
static void mark_other_protocols(struct recording *recording, uint32_t proto)
{
	for (size_t i = 0; i < recording->n_packets; i++)
		recording->packets[i].ordinary |= recording->packets[i].features.ip_proto != proto;
}

static char *suggest_filter(const struct recording *recording, uint32_t proto)
{
	struct prefix victim = prefix_of(&recording->victim, ADDRESS_BITS);
	uint32_t detail = flood_value(recording, flags_or_service);
	struct prefix_text host = prefix_text(&victim);

	if (!detail)
		return xasprintf("dst host %s and proto %u", host.text, proto);
	if (proto == PROTO_UDP)
		return xasprintf("dst host %s and udp src port %u", host.text, detail);
	return xasprintf("dst host %s and tcp[tcpflags] = %#x", host.text, detail);
}

/* A little TCP beside a UDP flood, or the reverse, is more likely a customer than a flood. */
static void mark_background(struct recording *recording)
{
	if (share_of(recording, is_tcp) < MIXED_SHARE)
		mark(recording, is_tcp);
	if (share_of(recording, is_udp) < MIXED_SHARE)
		mark(recording, is_udp);
}

static void remove_ordinary(struct recording *recording)
{
	size_t kept = 0;

	for (size_t i = 0; i < recording->n_packets; i++)
		if (!recording->packets[i].ordinary)
			recording->packets[kept++] = recording->packets[i];
	recording->n_packets = kept;
}

static void add_mixed(struct corpus *corpus, struct recording *recording, double alike)
{
	uint32_t proto = flood_value(recording, protocol);

	mark_other_protocols(recording, proto);
	*append(corpus->mixed, corpus->n_mixed) = (struct mixed_capture){
		.path = recording->path,
		.packets = recording_size(recording),
		.ordinary = count_of(recording, is_ordinary),
		.replies = count_of(recording, is_reply),
		.alike = alike,
		.filter = suggest_filter(recording, proto),
	};
}

static void examine(struct shapes *shapes, struct recording *recording, struct corpus *corpus)
{
	double alike = mark_alike(shapes, recording);
	double known = fmax(alike, share_of(recording, is_ordinary));

	/* Being a minority is weaker evidence, which counts only as a share of the capture. */
	mark_minorities(recording);
	if (known * (double)recording_size(recording) >= MIXED_PACKETS ||
	    fmax(known, share_of(recording, is_ordinary)) >= MIXED_SHARE) {
		add_mixed(corpus, recording, alike);
	} else {
		mark_background(recording);
		corpus->strays += count_of(recording, is_ordinary);
		remove_ordinary(recording);
	}
}

void mixture_find(struct recordings *recordings, struct corpus *corpus)
{
	scoped(shapes_free) struct shapes shapes = { .seen.n_words = 1 };
	struct recording *end = recordings->items + recordings->count;

	for (const struct recording *recording = recordings->items; recording < end; recording++)
		if (!recording->attack)
			shapes_add_benign(&shapes, recording);
	for (struct recording *recording = recordings->items; recording < end && shapes.count;
	     recording++)
		if (recording->attack && recording->n_packets)
			examine(&shapes, recording, corpus);
}
