// SPDX-License-Identifier: BSD-2-Clause
#include "train/corpus/recording.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "base/random.h"
#include "train/corpus/flows.h"
#include "train/progress.h"

/* This bounds the memory and the time that training takes, however long the captures are. */
#define MAX_KEPT_PACKETS 1000000
/* What a capture may keep however many others there are. */
#define MIN_KEPT_PACKETS 256

struct reading {
	struct recordings *recordings;
	uint64_t seed;
	/* Held to change what follows, or a recording that is finished. */
	pthread_mutex_t lock;
	size_t n_finished;
	/* Of the finished recordings, and 0 for the rest. */
	uint64_t *sizes;
	/* The most packets that any one recording keeps. */
	atomic_size_t cap;
};

static bool survives(const struct recording *recording, const struct kept_packet *packet)
{
	return packet->stamina >= recording->halvings;
}

static void thin_to(struct recording *recording, size_t cap)
{
	while (recording->n_packets > cap) {
		size_t kept = 0;

		recording->halvings++;
		for (size_t i = 0; i < recording->n_packets; i++) {
			if (!survives(recording, &recording->packets[i]))
				continue;
			if (recording->histories)
				recording->histories[kept] = recording->histories[i];
			recording->packets[kept] = recording->packets[i];
			recording->packets[kept].history = kept;
			kept++;
		}
		recording->n_packets = kept;
	}
}

static void note_packet(struct recording *recording, const struct captured *captured, size_t *lead)
{
	const struct packet *packet = &captured->packet;
	size_t wanted = MIN(packet->features.payload_len, sizeof(packet->features.payload));

	recording->n_read++;
	if (wanted) {
		recording->payloads++;
		recording->cut_payloads += captured->payload_offset + wanted > captured->len;
	}
	if (majority_vote(lead,
			  !memcmp(&recording->victim, &packet->destination, sizeof(union address))))
		recording->victim = packet->destination;
}

static int read_recording(struct reading *reading, struct recording *recording,
			  struct random random)
{
	scoped(capture_closep) struct capture *capture =
		capture_open(recording->path, reading->recordings->tunnels);
	scoped(flows_free) struct flows flows = recording->attack ? flows_new() : (struct flows){};
	struct screen screen = { &recording->left_out };
	struct captured captured;
	uint32_t state = reading->recordings->state;
	size_t lead = 0;
	int got = -1;

	if (capture)
		capture_keep_state(capture, state);
	while (capture && (got = screen_next(&screen, capture, &captured)) > 0) {
		struct kept_packet packet = {
			.features = captured.packet.features,
			.stamina = __builtin_clzll(random_next(&random) | 1),
		};

		note_packet(recording, &captured, &lead);
		if (recording->attack)
			packet.reply = flows_follow(&flows, &captured, &packet.flow);
		else if (state & STATE_FLOWS)
			packet.flow = flow_id(&captured.packet);
		if (!survives(recording, &packet))
			continue;
		packet.history = recording->n_packets;
		if (state) {
			size_t count = recording->n_packets;

			*append(recording->histories, count) = captured.history;
		}
		*append(recording->packets, recording->n_packets) = packet;
		thin_to(recording, reading->cap);
	}
	for (size_t i = 0; i < recording->n_packets; i++) {
		struct kept_packet *packet = &recording->packets[i];

		packet->ordinary =
			packet->reply || flow_is_among(&flows.conversations, packet->flow);
		packet->in_stream = flow_is_among(&flows.streams, packet->flow);
	}
	return got;
}

/* What the finished recordings would keep at most. It is the same in whatever order they finish. */
static size_t demand(const struct reading *reading)
{
	size_t total = 0;

	for (size_t i = 0; i < reading->recordings->count; i++)
		total += MIN(reading->sizes[i], reading->cap);
	return total;
}

/* Lowers the cap on each recording until all fit together, so that small captures stay whole. */
static void finish_recording(struct reading *reading, size_t finished)
{
	pthread_mutex_lock(&reading->lock);
	reading->sizes[finished] = reading->recordings->items[finished].n_read;
	while (reading->cap > MIN_KEPT_PACKETS && demand(reading) > MAX_KEPT_PACKETS)
		reading->cap -= reading->cap / 8;
	for (size_t i = 0; i < reading->recordings->count; i++) {
		struct recording *recording = &reading->recordings->items[i];

		if (!reading->sizes[i] || recording->n_packets <= reading->cap)
			continue;
		thin_to(recording, reading->cap);
		recording->packets = xrealloc(recording->packets, recording->n_packets,
					      sizeof(*recording->packets));
		if (recording->histories)
			recording->histories = xrealloc(recording->histories, recording->n_packets,
							sizeof(*recording->histories));
	}
	progress("reading captures", ++reading->n_finished, reading->recordings->count);
	pthread_mutex_unlock(&reading->lock);
}

static int read_task(void *context, size_t i)
{
	struct reading *reading = context;
	struct random random = { random_mix(random_mix(reading->seed) + i) };

	if (read_recording(reading, &reading->recordings->items[i], random))
		return -1;
	finish_recording(reading, i);
	return 0;
}

int recordings_read(struct recordings *recordings, uint64_t seed, struct workers *workers)
{
	autofree uint64_t *sizes = xcalloc(recordings->count, sizeof(*sizes));
	struct reading reading = {
		.recordings = recordings,
		.seed = seed,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.sizes = sizes,
		.cap = MAX_KEPT_PACKETS,
	};

	return workers_try(workers, recordings->count, read_task, &reading);
}

void recordings_free(struct recordings *recordings)
{
	for (size_t i = 0; i < recordings->count; i++) {
		free(recordings->items[i].packets);
		free(recordings->items[i].histories);
	}
	free(recordings->items);
}
