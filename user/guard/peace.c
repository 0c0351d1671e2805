// SPDX-License-Identifier: BSD-2-Clause
#include "guard/peace.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

#define QUARANTINE_SECONDS 3
/* A rate of so many times the baseline's must last this long to be taken for the new normal. */
#define RAISED_RATIO 2
#define PATIENCE_SECONDS 120
/* A young baseline knows little of what is usual, so it waits at most so many times its age. */
#define PATIENCE_PER_AGE 4

static void release_oldest(struct peace *peace)
{
	struct waiting_period *oldest = peace->quarantine;

	baseline_observe(&peace->baseline, &oldest->sample, oldest->seconds);
	sample_free(&oldest->sample);
	memmove(oldest, oldest + 1, --peace->waiting * sizeof(*oldest));
}

static double seconds_after_oldest(const struct peace *peace)
{
	double seconds = 0;

	for (size_t i = 1; i < peace->waiting; i++)
		seconds += peace->quarantine[i].seconds;
	return seconds;
}

static bool is_suspect(struct peace *peace, double rate, double seconds, double harmless)
{
	const struct baseline *baseline = &peace->baseline;

	if (rate <= fmax(RAISED_RATIO * baseline->sample.rate, harmless)) {
		/* A lull does not restart the wait, or bursty traffic would never be learned. */
		peace->raised_seconds = fmax(peace->raised_seconds - seconds, 0);
		return false;
	}
	peace->raised_seconds = fmin(peace->raised_seconds + seconds, PATIENCE_SECONDS);
	return peace->raised_seconds < fmin(PATIENCE_PER_AGE * baseline->seconds, PATIENCE_SECONDS);
}

void peace_observe(struct peace *peace, const struct sample *sample, double seconds,
		   double harmless)
{
	if (is_suspect(peace, sample->rate, seconds, harmless))
		return;

	struct waiting_period *newest = &peace->quarantine[peace->waiting++];

	*newest = (struct waiting_period){ *sample, seconds };
	newest->sample.packets = xmemdup(sample->packets, sample->count, sizeof(struct packet));
	while (peace->waiting == QUARANTINE_PERIODS ||
	       seconds_after_oldest(peace) >= QUARANTINE_SECONDS)
		release_oldest(peace);
}

void peace_break(struct peace *peace)
{
	while (peace->waiting)
		sample_free(&peace->quarantine[--peace->waiting].sample);
	peace->raised_seconds = 0;
}

void peace_free(struct peace *peace)
{
	peace_break(peace);
	baseline_free(&peace->baseline);
}
