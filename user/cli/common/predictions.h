/* SPDX-License-Identifier: BSD-2-Clause */
/* What `predict` prints: the class and score of each row, on standard output. */
#pragma once

#include "data/rows.h"
#include "eval/source.h"
#include "model/bundle.h"

#define MARGINS_OPTION(flag)                                                                \
	{                                                                                   \
		"margins", NULL, "add the integer margins, which every back end agrees on", \
			option_flag, flag                                                   \
	}

struct predictions {
	const struct bundle *bundle;
	/* The classes' names, as cells. */
	struct strings classes;
	uint32_t margins_shown;
	struct rows rows;
};

/* The bundle must outlive them. */
struct predictions predictions_new(const struct bundle *bundle, bool with_margins, bool json);
void predictions_close(struct predictions *predictions);

int predictions_write_header(struct predictions *predictions);
int predictions_write_row(struct predictions *predictions, const struct batch *batch, size_t row,
			  bool malformed, bool urgent);
/* The rows of a batch that came from the source and has been run. */
int predictions_write_batch(struct predictions *predictions, const struct batch *batch,
			    const struct source *source);
