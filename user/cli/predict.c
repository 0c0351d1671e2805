// SPDX-License-Identifier: BSD-2-Clause
#include "cli/common/columns.h"
#include "cli/common/predictions.h"
#include "cpu/engine.h"
#include "xdp/probe.h"

static struct column_choice columns;
static bool in_kernel, no_cache, with_margins, json;

struct predictor {
	struct bundle bundle;
	/* One or the other. */
	struct engine *engine;
	struct probe *probe;
	struct batch batch;
	struct predictions predictions;
};

static void predictor_free(struct predictor *predictor)
{
	predictions_close(&predictor->predictions);
	batch_free(&predictor->batch);
	engine_freep(&predictor->engine);
	probe_closep(&predictor->probe);
	bundle_free(&predictor->bundle);
}

static int predictor_load(struct predictor *predictor, const char *path)
{
	struct bundle *bundle = &predictor->bundle;

	if (bundle_load(bundle, path))
		return -1;
	predictor->predictions = predictions_new(bundle, with_margins, json);
	predictor->batch = batch_new(&bundle->pipeline);
	if (in_kernel)
		predictor->probe = probe_open(bundle, !no_cache);
	else
		predictor->engine = engine_new(&bundle->pipeline);
	return predictor->probe || predictor->engine ? 0 : -1;
}

static int predict_rows(struct predictor *predictor, struct source *source)
{
	int n_rows;

	while ((n_rows = source_next(source, &predictor->batch)) > 0) {
		if (predictor->engine)
			engine_run(predictor->engine, &predictor->batch);
		else if (probe_run(predictor->probe, &predictor->batch))
			return -1;
		if (predictions_write_batch(&predictor->predictions, &predictor->batch, source))
			return -1;
	}
	return n_rows;
}

/* The kernel gets whole frames, so that its parser is put to the test as well. */
static int predict_frames(struct predictor *predictor, struct capture *capture)
{
	scoped(buffer_free) struct buffer frame = {};
	struct captured captured = {};
	int result;

	if (probe_forget(predictor->probe))
		return -1;
	while ((result = capture_next(capture, &captured)) > 0) {
		bool malformed;

		frame.len = predictor->batch.n_rows = 0;
		captured_to_ethernet(&captured, &frame);
		probe_set_clock(predictor->probe, captured.now);
		if (probe_frame(predictor->probe, frame.data, frame.len, &predictor->batch,
				&malformed) ||
		    predictions_write_row(&predictor->predictions, &predictor->batch, 0, malformed,
					  capture_may_block(capture)))
			return -1;
	}
	return result;
}

static int predict_source(struct predictor *predictor, struct source *source)
{
	if (predictor->probe && source_capture(source))
		return predict_frames(predictor, source_capture(source));
	return predict_rows(predictor, source);
}

static int run(const struct strings *operands)
{
	scoped(predictor_free) struct predictor predictor = {};

	if (no_cache && !in_kernel)
		return fail_usage("--no-cache goes with --kernel");
	if (predictor_load(&predictor, operands->items[0]))
		return -1;
	for (size_t i = 1; i < operands->count; i++) {
		scoped(source_closep) struct source *source =
			source_open_for(operands->items[i], &predictor.bundle, &columns);

		if (!source || (i == 1 && predictions_write_header(&predictor.predictions)) ||
		    predict_source(&predictor, source))
			return -1;
	}
	return 0;
}

const struct command predict_command = {
	.name = "predict",
	.usage = "[--kernel] MODEL FILE...",
	.summary = "print the class and score of each packet or row, as CSV",
	.details = "A FILE is a capture or a table, compressed or not, or - for standard input.\n"
		   "The score is the probability of class 1 for two classes, that of the chosen\n"
		   "class for more, and the value itself for a regression.",
	.options =
		(const struct option[]){
			{ "kernel", NULL, "run the XDP program, attached to nothing (needs root)",
			  option_flag, &in_kernel },
			{ "no-cache", NULL, "with --kernel: leave out its cache of results",
			  option_flag, &no_cache },
			MARGINS_OPTION(&with_margins),
			WITHOUT_OPTION(&columns),
			{ "json", NULL, "print JSON Lines", option_flag, &json },
			{},
		},
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.run = run,
};
