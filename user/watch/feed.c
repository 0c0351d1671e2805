// SPDX-License-Identifier: BSD-2-Clause
#include "watch/feed.h"

#include <poll.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/stop.h"
#include "xdp/counters.h"
#include "xdp/tap.h"

/* More than a reader can print, so that only the ring limits the feed. */
#define FEED_RATE 10000000
#define STEP_MS 5
/* The filter counts a packet just before it writes it to the ring. */
#define SETTLE_US 1000
#define CHECK_NS (NS_PER_SECOND / 4)

struct feed {
	const struct feed_options *options;
	struct filter *filter;
	struct tracker *tracker;
	struct capture_clock clock;
	uint64_t clock_offset;
	/* Frames that were read, and the filter's count at the start. */
	uint64_t taken, first;
};

static void feed_free(struct feed *feed)
{
	filter_closep(&feed->filter);
	tracker_freep(&feed->tracker);
}

static bool filter_has_history(const struct feed *feed, const struct tap_record *record)
{
	const struct policy *policy = feed->filter->policy;

	return feed->options->from_filter && record->generation == policy->generation &&
	       !(feed->options->state & ~policy->state.kept) &&
	       (reason_is_judged(record->reason) || record->reason == REASON_UPKEEP);
}

static int take_record(void *context, const struct tap_record *record)
{
	struct feed *feed = context;
	struct captured captured = {
		.packet = record->packet,
		.malformed = record->reason == REASON_MALFORMED,
		.number = ++feed->taken,
		.time_ns = (int64_t)(record->time + feed->clock_offset),
		.now = capture_clock_read(&feed->clock, (int64_t)record->time),
	};

	if (record->reason == REASON_NOT_IP)
		return 0;
	if (feed->tracker && !captured.malformed)
		tracker_observe(feed->tracker, &captured.packet, captured.now, &captured.history);
	if (filter_has_history(feed, record))
		captured.history = record->history;
	return feed->options->packet(feed->options->context, &captured);
}

static int count_frames(const struct feed *feed, uint64_t *frames)
{
	struct counters counters;

	if (counters_read(feed->filter, &counters))
		return -1;
	*frames = counters.passed.packets + counters.dropped.packets;
	return 0;
}

/* Whatever the filter had counted before a read is in that read, or lost. */
static int read_and_count_loss(struct feed *feed, struct tap_reader *tap, bool last, uint64_t *lost)
{
	uint64_t frames;

	if (count_frames(feed, &frames))
		return -1;
	/* Later packets would stand in for lost ones, and keep a slow reader from finishing. */
	if (last)
		tap_set_chance(tap, 0);
	usleep(SETTLE_US);
	if (tap_read(tap, take_record, feed))
		return -1;
	if (frames > feed->first + feed->taken + *lost) {
		if (!*lost)
			warning("packets come faster than they are read; rows and their counts miss some");
		*lost = frames - feed->first - feed->taken;
	}
	return 0;
}

static int follow(struct feed *feed, struct tap_reader *tap, uint64_t *lost)
{
	const struct feed_options *options = feed->options;
	uint64_t end = options->duration ? kernel_now() + options->duration : UINT64_MAX, check = 0;
	struct pollfd hang_up = { .fd = STDOUT_FILENO };

	for (;;) {
		uint64_t now = kernel_now();
		bool last = stop_requested() || now >= end, changed;

		if (last || now >= check) {
			check = now + CHECK_NS;
			if (read_and_count_loss(feed, tap, last, lost) ||
			    filter_refresh(feed->filter, &changed))
				return -1;
		} else if (tap_read(tap, take_record, feed)) {
			return -1;
		}
		if (options->pause(options->context,
				   capture_clock_read(&feed->clock, (int64_t)now)))
			return -1;
		if (last || poll(&hang_up, 1, STEP_MS) > 0)
			return 0;
	}
}

int feed_run(const char *interface, const struct feed_options *options)
{
	const struct tap_options everything = { TAP_PASSED | TAP_DROPPED, .rate = FEED_RATE };
	scoped(feed_free) struct feed feed = {
		.options = options,
		.filter = filter_open(interface),
		.tracker = tracker_new(options->state),
		.clock_offset = kernel_clock_offset(),
	};
	scoped(tap_closep) struct tap_reader *tap =
		feed.filter ? tap_open(feed.filter, &everything) : NULL;
	uint64_t lost = 0;

	if (!tap || count_frames(&feed, &feed.first) || options->start(options->context))
		return -1;
	stop_on_signals();
	notice("%s: reading its packets; Ctrl-C ends it", interface);

	int result = follow(&feed, tap, &lost);

	if (lost)
		warning("%s: %s of %s packets were lost", interface, text_count(lost).text,
			text_count(lost + feed.taken).text);
	return result;
}
