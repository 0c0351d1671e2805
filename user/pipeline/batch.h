/* SPDX-License-Identifier: BSD-2-Clause */
/* Rows on their way through a back end: keys in, classes and margins out. */
#pragma once

#include "pipeline/schema.h"

#define BATCH_ROWS 256

/* By column: input i of a row is keys[i * BATCH_ROWS + row], and margins are laid out alike. */
struct batch {
	size_t n_rows;
	int64_t *keys;
	int64_t *margins;
	uint32_t classes[BATCH_ROWS];
};

/* Zeroed, and aligned for vectors. */
int64_t *batch_columns_new(size_t count);
struct batch batch_new(const struct pipeline *pipeline);
void batch_free(struct batch *batch);

/* The schema must be of packets. `history` may be NULL if it needs no state. */
void batch_add_packet(struct batch *batch, const struct schema *schema,
		      const struct features *features, const struct history *history);
