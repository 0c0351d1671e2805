/* SPDX-License-Identifier: BSD-2-Clause */
/* What `train` says of a model that it made. */
#pragma once

#include "train/judge.h"
#include "train/search/front.h"

struct train_summary {
	uint64_t rows;
	/* What those are: "packets" or "rows". */
	const char *unit;
	bool sampled;
	struct left_out left_out;
	uint64_t strays;
	/* In words. NULL if nothing was, and then there is no judgement. */
	const char *held_out;
	struct judgement judgement;
	bool anomalies;
	const struct trainer *trainer;
	struct findings findings;
	/* Empty unless there was a search. */
	struct front front;
};

/* `output` is the file that the bundle was written to. */
void train_summary_print(const struct train_summary *summary, const struct bundle *bundle,
			 const char *output);
void train_summary_print_json(const struct train_summary *summary, const struct bundle *bundle,
			      const char *output);
void train_summary_free(struct train_summary *summary);
