// SPDX-License-Identifier: BSD-2-Clause
#include "watch/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/stop.h"
#include "cpu/engine.h"
#include "data/pcapng_write.h"
#include "xdp/counters.h"

#define STEP_MS 50
/* A file waits in memory until it is whole. */
#define MAX_FILE_PACKETS 100000

/* The kernel hands over a packet's features and class. Its score is worked out again here. */
struct scorer {
	uint32_t generation;
	struct bundle bundle;
	struct engine *engine;
	struct batch batch;
};

struct sampling {
	const struct capture_options *options;
	struct filter *filter;
	/* After a swap, packets that the model before judged are still on their way. */
	struct scorer *scorer, *previous;
	/* From the kernel's clock to the time of day. */
	uint64_t clock_offset;
	uint32_t taken;
	struct buffer pending;
	/* -1 for a regular file. */
	int stream;
	bool reader_gone;
};

static void scorer_free(struct scorer *scorer)
{
	if (!scorer)
		return;
	engine_freep(&scorer->engine);
	batch_free(&scorer->batch);
	bundle_free(&scorer->bundle);
	free(scorer);
}

static void sampling_free(struct sampling *sampling)
{
	filter_closep(&sampling->filter);
	scorer_free(sampling->scorer);
	scorer_free(sampling->previous);
	buffer_free(&sampling->pending);
	close_descriptor(&sampling->stream);
}

static int follow_model(struct sampling *sampling)
{
	bool changed;

	if (filter_refresh(sampling->filter, &changed))
		return -1;
	if (sampling->scorer && !changed)
		return 0;

	struct scorer *scorer = xcalloc(1, sizeof(*scorer));

	scorer_free(sampling->previous);
	sampling->previous = sampling->scorer;
	sampling->scorer = scorer;
	scorer->generation = sampling->filter->policy->generation;
	/* A verdict that a flow kept is not the one that this packet's score would give. */
	if (!filter_has_model(sampling->filter) ||
	    keeps_verdicts(&sampling->filter->policy->state.verdicts))
		return 0;
	if (filter_model(&sampling->filter->policy->now, &scorer->bundle))
		return -1;
	scorer->engine = engine_new(&scorer->bundle.pipeline);
	scorer->batch = batch_new(&scorer->bundle.pipeline);
	return 0;
}

static struct short_text score_text(struct sampling *sampling, const struct tap_record *record)
{
	struct scorer *scorer = record->generation == sampling->scorer->generation ?
					sampling->scorer :
					sampling->previous;
	struct short_text out = {};

	if (!scorer || scorer->generation != record->generation || !scorer->engine)
		return out;
	scorer->batch.n_rows = 0;
	batch_add_packet(&scorer->batch, &scorer->bundle.schema, &record->packet.features,
			 &record->history);
	engine_run(scorer->engine, &scorer->batch);
	snprintf(out.text, sizeof(out.text), " score=%.6g",
		 bundle_score(&scorer->bundle, &scorer->batch, 0));
	return out;
}

static char *comment_on(struct sampling *sampling, const struct tap_record *record)
{
	autofree char *class = text_printable(sampling->filter->policy->slot_names[record->slot]);
	autofree char *outcome = xasprintf("reason=%s verdict=%s", reason_name(record->reason),
					   reason_verdict(record->reason));

	if (!record->slot)
		return take(outcome);
	return xasprintf("class=%s%s %s", class, score_text(sampling, record).text, outcome);
}

static int take_packet(void *context, const struct tap_record *record)
{
	struct sampling *sampling = context;

	if (sampling->taken == sampling->options->count)
		return 0;
	if (record->generation > sampling->scorer->generation && follow_model(sampling))
		return -1;

	autofree char *comment = comment_on(sampling, record);

	pcapng_put_packet(&sampling->pending,
			  &(struct pcapng_packet){ .time = record->time + sampling->clock_offset,
						   .frame = record->frame,
						   .captured = record->captured,
						   .wire_len = record->len,
						   .comment = comment });
	sampling->taken++;
	return 0;
}

static int open_output(struct sampling *sampling)
{
	const char *path = sampling->options->path;
	struct stat status;

	if (path && (stat(path, &status) || S_ISREG(status.st_mode))) {
		if (sampling->options->count > MAX_FILE_PACKETS)
			return fail("a file takes at most %s packets; pipe a larger sample",
				    text_count(MAX_FILE_PACKETS).text);
		return file_check_replaceable(path);
	}
	sampling->stream = path ? open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC) : dup(STDOUT_FILENO);
	if (sampling->stream < 0)
		return fail("%s: %m", path ?: "standard output");
	if (isatty(sampling->stream))
		return fail("a capture is not for a terminal\n"
			    "give -o FILE, or pipe it into `tshark -r -`");
	return 0;
}

static int flush_stream(struct sampling *sampling)
{
	if (sampling->stream < 0 ||
	    !file_write_all(sampling->stream, sampling->pending.data, take(sampling->pending.len)))
		return 0;
	sampling->reader_gone = errno == EPIPE;
	return sampling->reader_gone ? 0 :
				       fail("%s: %m", sampling->options->path ?: "standard output");
}

static int sample(struct sampling *sampling, struct tap_reader *tap)
{
	const struct capture_options *options = sampling->options;
	uint64_t end = options->duration ? kernel_now() + options->duration : UINT64_MAX;
	struct pollfd hang_up = { .fd = sampling->stream };

	for (;;) {
		bool last = stop_requested() || kernel_now() >= end;

		if (tap_read(tap, take_packet, sampling) || flush_stream(sampling))
			return -1;
		if (last || sampling->taken == options->count || sampling->reader_gone ||
		    poll(&hang_up, 1, STEP_MS) > 0)
			return 0;
		if (follow_model(sampling))
			return -1;
	}
}

int capture_live(const char *interface, const struct capture_options *options)
{
	scoped(sampling_free) struct sampling sampling = { .options = options,
							   .clock_offset = kernel_clock_offset(),
							   .stream = -1 };

	if (open_output(&sampling))
		return -1;
	sampling.filter = filter_open(interface);
	if (!sampling.filter || follow_model(&sampling))
		return -1;

	scoped(tap_closep) struct tap_reader *tap = tap_open(sampling.filter, &options->tap);

	if (!tap)
		return -1;
	stop_on_signals();
	notice("%s: sampling up to %s packets, at most %s a second; Ctrl-C ends it sooner",
	       interface, text_count(options->count).text, text_count(options->tap.rate).text);
	pcapng_put_header(&sampling.pending, interface, options->tap.frame_bytes);

	int result = sample(&sampling, tap);

	/* What came before a detach is worth keeping, but nothing is no reason to lose a file. */
	if (sampling.stream < 0 && (!result || sampling.taken) &&
	    file_replace(options->path, sampling.pending.data, sampling.pending.len))
		return -1;
	notice("%s: captured %s packet%s", interface, text_count(sampling.taken).text,
	       sampling.taken == 1 ? "" : "s");
	return result;
}
