// SPDX-License-Identifier: BSD-2-Clause
#include "watch/monitor.h"

#include "base/clock.h"
#include "xdp/status.h"
#include "xdp/tap.h"

/* Packets a second. The tap's own limit is well above, so that it is chance that chooses. */
#define SAMPLE_RATE 4000
#define TAP_RATE (3 * SAMPLE_RATE)

struct moment {
	uint64_t time;
	struct counters counters;
};

struct monitor {
	struct filter *filter;
	struct tap_reader *tap;
	struct moment last_step, last_reading;
	struct drop_sample sample;
	struct reading reading;
};

static int read_moment(const struct monitor *monitor, struct moment *moment)
{
	moment->time = kernel_now();
	return counters_read(monitor->filter, &moment->counters);
}

struct monitor *monitor_open(const char *interface)
{
	scoped(monitor_closep) struct monitor *monitor = xcalloc(1, sizeof(*monitor));
	const struct tap_options options = { .verdicts = TAP_DROPPED, .rate = TAP_RATE };

	monitor->reading.filter = monitor->filter = filter_open(interface);
	if (monitor->filter)
		monitor->tap = tap_open(monitor->filter, &options);
	if (!monitor->tap || read_moment(monitor, &monitor->last_step))
		return NULL;
	monitor->last_reading = monitor->last_step;
	return take(monitor);
}

void monitor_close(struct monitor *monitor)
{
	tap_closep(&monitor->tap);
	filter_closep(&monitor->filter);
	free(monitor);
}

static double seconds_between(const struct moment *then, const struct moment *now)
{
	return (double)(now->time - then->time) / NS_PER_SECOND;
}

static double growth(uint64_t before, uint64_t after)
{
	return (double)count_growth(before, after);
}

/* A malformed packet may have no addresses to rank. */
static uint64_t rankable(const struct counters *counters)
{
	return counters->dropped.packets + counters->by_reason[REASON_DRY_RUN].packets -
	       counters->by_reason[REASON_MALFORMED].packets;
}

static int keep_packet(void *context, const struct tap_record *record)
{
	struct drop_sample *sample = context;

	if (record->reason != REASON_MALFORMED && sample->count < MAX_SAMPLES)
		sample->items[sample->count++].packet = record->packet;
	return 0;
}

/* Each step's packets stand for that step's drops, whatever the chance was then. */
static void weigh_step(struct monitor *monitor, size_t first, const struct moment *now)
{
	double drops = growth(rankable(&monitor->last_step.counters), rankable(&now->counters));
	double wanted = SAMPLE_RATE * seconds_between(&monitor->last_step, now);
	struct drop_sample *sample = &monitor->sample;

	for (size_t i = first; i < sample->count; i++)
		sample->items[i].weight = MAX(drops / (double)(sample->count - first), 1);
	tap_set_chance(monitor->tap, drops > wanted ? wanted / drops : 1);
}

static void advance(struct series *series, struct counter before, struct counter after,
		    double seconds)
{
	memmove(series->packets + 1, series->packets, sizeof(series->packets) - sizeof(double));
	series->packets[0] = growth(before.packets, after.packets) / seconds;
	series->bits = growth(before.bytes, after.bytes) * CHAR_BIT / seconds;
	series->active |= series->packets[0] > 0;
}

static struct counter whole_slot(const struct counters *counters, uint32_t slot)
{
	struct counter passed = counters_of_slot(counters, slot, false);
	struct counter dropped = counters_of_slot(counters, slot, true);

	return (struct counter){ passed.packets + dropped.packets, passed.bytes + dropped.bytes };
}

static void make_reading(struct monitor *monitor, const struct moment *now)
{
	const struct counters *before = &monitor->last_reading.counters, *after = &now->counters;
	double seconds = seconds_between(&monitor->last_reading, now);
	struct reading *reading = &monitor->reading;

	reading->number++;
	advance(&reading->passed, before->passed, after->passed, seconds);
	advance(&reading->dropped, before->dropped, after->dropped, seconds);
	for (uint32_t slot = 0; slot < CLASS_SLOTS; slot++)
		advance(&reading->by_slot[slot], whole_slot(before, slot), whole_slot(after, slot),
			seconds);
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		advance(&reading->by_reason[reason], before->by_reason[reason],
			after->by_reason[reason], seconds);

	reading->ranked_rate = growth(rankable(before), rankable(after)) / seconds;
	for (enum ranked_by by = 0; by < BY_COUNT; by++)
		ranking_make(&reading->rankings[by], &monitor->sample, by);
	reading->n_sampled = take(monitor->sample.count);
	monitor->last_reading = *now;
}

int monitor_step(struct monitor *monitor)
{
	size_t first = monitor->sample.count;
	struct moment now;
	bool changed;

	if (filter_refresh(monitor->filter, &changed) ||
	    tap_read(monitor->tap, keep_packet, &monitor->sample) || read_moment(monitor, &now))
		return -1;
	weigh_step(monitor, first, &now);
	monitor->last_step = now;
	if (seconds_between(&monitor->last_reading, &now) >= 1)
		make_reading(monitor, &now);
	return 0;
}

bool monitor_has_news(const struct monitor *monitor)
{
	return monitor->last_reading.time == monitor->last_step.time;
}

const struct reading *monitor_reading(const struct monitor *monitor)
{
	return &monitor->reading;
}

bool reading_shows_slot(const struct reading *reading, uint32_t slot)
{
	return slot &&
	       (reading->by_slot[slot].active || slot_action(reading->filter->policy, slot));
}
