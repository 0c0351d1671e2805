// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/tap.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "xdp/kernel.h"

#define MIN_RING_BYTES (256UL << 10)
#define MAX_RING_BYTES (16UL << 20)

struct tap_reader {
	const struct filter *filter;
	uint32_t number, owner;
	int ring_map;
	struct ring_buffer *ring;
	tap_visitor *visit;
	void *context;
	uint64_t read_began;
};

static struct tap *tap_of(const struct tap_reader *reader)
{
	return &reader->filter->shared->taps[reader->number];
}

/* libbpf goes on until the ring is empty, which in a flood it may never be. */
static int deliver(void *context, void *data, size_t size)
{
	struct tap_reader *reader = context;
	const struct tap_record *record = data;

	if (reader->visit(reader->context, record))
		return -ECANCELED;
	return record->time > reader->read_began ? -EAGAIN : 0;
}

/* Room for half a second at the full rate. */
static int create_ring(struct tap_reader *reader, const struct tap_options *options)
{
	size_t wanted = (sizeof(struct tap_record) + options->frame_bytes) * options->rate / 2;
	size_t bytes = MIN_RING_BYTES;

	while (bytes < MIN(wanted, MAX_RING_BYTES))
		bytes *= 2;
	reader->ring_map = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "xdpml_ring", 0, 0, bytes, NULL);
	if (reader->ring_map >= 0)
		reader->ring = ring_buffer__new(reader->ring_map, deliver, reader, NULL);
	return reader->ring ? 0 : fail("cannot make a ring buffer: %m");
}

static void renew(struct tap_reader *reader)
{
	__atomic_store_n(&tap_of(reader)->deadline,
			 kernel_now() + TAP_LEASE_SECONDS * NS_PER_SECOND, __ATOMIC_SEQ_CST);
	/* Only when it must: every packet reads this cache line. */
	if (!__atomic_load_n(&reader->filter->shared->has_taps, __ATOMIC_RELAXED))
		__atomic_store_n(&reader->filter->shared->has_taps, true, __ATOMIC_RELAXED);
}

static int claim(struct tap_reader *reader, const struct tap_options *options)
{
	const struct tap *taps = reader->filter->shared->taps;
	autoclose int lock = filter_lock();

	if (lock < 0)
		return -1;
	for (uint32_t i = 1; i < MAX_TAPS; i++)
		if (taps[i].deadline < tap_of(reader)->deadline)
			reader->number = i;
	if (tap_of(reader)->deadline > kernel_now())
		return fail("%d programs are sampling its packets, and no more can", MAX_TAPS);

	reader->owner = arc4random() | 1;
	*tap_of(reader) = (struct tap){
		.rate = options->rate,
		.verdicts = options->verdicts,
		.frame_bytes = options->frame_bytes,
		.owner = reader->owner,
	};
	reader->filter->shared->tap_buckets[reader->number].paid_until = 0;
	tap_set_chance(reader, 1);
	/* This waits for a grace period, so no CPU sees the deadline before the rest of the tap. */
	if (bpf_map_update_elem(reader->filter->maps[MAP_TAPS], &reader->number, &reader->ring_map,
				0))
		return fail("cannot add a ring buffer: %m");
	renew(reader);
	return 0;
}

struct tap_reader *tap_open(const struct filter *filter, const struct tap_options *options)
{
	scoped(tap_closep) struct tap_reader *reader = xcalloc(1, sizeof(*reader));

	reader->filter = filter;
	if (create_ring(reader, options) || claim(reader, options)) {
		error_prefix("%s", filter->hook.device.name);
		return NULL;
	}
	return take(reader);
}

static bool is_ours(const struct tap_reader *reader)
{
	return reader->owner && tap_of(reader)->owner == reader->owner;
}

void tap_close(struct tap_reader *reader)
{
	/* In this order, so that nobody claims the tap before its ring is gone. */
	if (is_ours(reader)) {
		bpf_map_delete_elem(reader->filter->maps[MAP_TAPS], &reader->number);
		__atomic_store_n(&tap_of(reader)->deadline, 0, __ATOMIC_SEQ_CST);
	}
	ring_buffer__free(reader->ring);
	close_descriptor(&reader->ring_map);
	free(reader);
}

void tap_set_chance(struct tap_reader *reader, double chance)
{
	if (is_ours(reader))
		__atomic_store_n(&tap_of(reader)->chance, (uint64_t)(MIN(chance, 1) * 0x1p32),
				 __ATOMIC_RELAXED);
}

int tap_read(struct tap_reader *reader, tap_visitor *visit, void *context)
{
	if (!is_ours(reader))
		return fail("%s: another reader took over the sampling while this one was stopped",
			    reader->filter->hook.device.name);
	renew(reader);
	reader->visit = visit;
	reader->context = context;
	reader->read_began = kernel_now();
	return ring_buffer__consume(reader->ring) == -ECANCELED ? -1 : 0;
}
