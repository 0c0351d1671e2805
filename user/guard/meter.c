// SPDX-License-Identifier: BSD-2-Clause
#include "guard/meter.h"

#include <string.h>

#include "base/clock.h"
#include "learn/learn.h"
#include "xdp/counters.h"

#define CALM_SAMPLES_A_SECOND 4000
#define ALERT_SAMPLES_A_SECOND 20000
/* Above what is aimed for, so that the cap seldom skews the sample. */
#define MAX_SAMPLES_A_SECOND 28000

#define CALM_PERIOD_SECONDS 0.5
#define ALERT_PERIOD_SECONDS 0.15
/* A slow flood gets up to this long to show this many packets. */
#define LONGEST_PERIOD_SECONDS 1
#define ENOUGH_PACKETS 1024

static int read_counters(struct meter *meter)
{
	struct counters counters;

	if (counters_read(meter->filter, &counters))
		return -1;
	meter->dropped = counters.by_reason[REASON_GUARD].packets;
	meter->judged = 0;
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		meter->judged += reason_is_judged(reason) ? counters.by_reason[reason].packets : 0;
	return 0;
}

static int open_tap(struct meter *meter)
{
	const struct tap_options options = { TAP_JUDGED, TAP_HEADER_BYTES, MAX_SAMPLES_A_SECOND };

	meter->tap = tap_open(meter->filter, &options);
	return meter->tap ? 0 : -1;
}

int meter_open(struct meter *meter, const struct filter *filter)
{
	meter->filter = filter;
	meter->period.sample.packets = xcalloc(SURGE_PACKETS, sizeof(struct packet));
	meter->period.headers = xcalloc(SURGE_PACKETS, sizeof(struct header_copy));
	meter->unconnected_share = 1;
	if (open_tap(meter) || read_counters(meter))
		return -1;
	meter->period_start = meter->read_at = kernel_now();
	return 0;
}

void meter_close(struct meter *meter)
{
	tap_closep(&meter->tap);
	sample_free(&meter->period.sample);
	free(meter->period.headers);
}

static int take_sample(void *context, const struct tap_record *record)
{
	struct meter *meter = context;
	struct sample *sample = &meter->period.sample;

	meter->new_samples++;
	if (record->connected)
		return 0;
	meter->new_unconnected++;
	if (sample->count == SURGE_PACKETS)
		return 0;

	struct header_copy *header = &meter->period.headers[sample->count];

	*header = (struct header_copy){ record->time, record->len,
					MIN(record->captured, sizeof(header->bytes)) };
	memcpy(header->bytes, record->frame, header->captured);
	sample->packets[sample->count++] = record->packet;
	return 0;
}

static int read_tap(struct meter *meter)
{
	meter->new_samples = meter->new_unconnected = 0;
	/* A process that was stopped for long may have lost its tap to another reader. */
	if (tap_read(meter->tap, take_sample, meter)) {
		tap_close(take(meter->tap));
		return open_tap(meter);
	}
	if (meter->new_samples)
		meter->unconnected_share = (double)meter->new_unconnected / meter->new_samples;
	return 0;
}

static void aim_tap(struct meter *meter)
{
	double wanted = meter->alert ? ALERT_SAMPLES_A_SECOND : CALM_SAMPLES_A_SECOND;

	tap_set_chance(meter->tap, wanted / MAX(meter->judged_rate, wanted));
}

int meter_read(struct meter *meter)
{
	struct period *period = &meter->period;
	uint64_t judged_before = meter->judged;

	if (read_tap(meter) || read_counters(meter))
		return -1;

	uint64_t now = kernel_now();
	double packets = (double)count_growth(judged_before, meter->judged);

	meter->judged_rate = packets * NS_PER_SECOND / (double)(now - meter->read_at);
	meter->rate = meter->judged_rate * meter->unconnected_share;
	meter->period_packets += packets * meter->unconnected_share;
	meter->read_at = now;
	period->seconds = (double)(now - meter->period_start) / NS_PER_SECOND;
	period->sample.rate = meter->period_packets / period->seconds;
	aim_tap(meter);
	return 0;
}

bool meter_period_is_over(const struct meter *meter)
{
	const struct period *period = &meter->period;

	if (period->sample.count == SURGE_PACKETS)
		return true;
	if (!meter->alert)
		return period->seconds >= CALM_PERIOD_SECONDS;
	return period->seconds >= (period->sample.count >= ENOUGH_PACKETS ? ALERT_PERIOD_SECONDS :
									    LONGEST_PERIOD_SECONDS);
}

void meter_begin_period(struct meter *meter, bool alert)
{
	meter->alert = alert;
	meter->period_start = meter->read_at;
	meter->period_packets = 0;
	meter->period.seconds = 0;
	meter->period.sample.count = 0;
	aim_tap(meter);
}
