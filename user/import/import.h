/* SPDX-License-Identifier: BSD-2-Clause */
/* Models that other libraries saved. docs/importing.md says what is read and what is refused. */
#pragma once

#include "model/bundle.h"

#define MAX_SOURCE_BYTES (1UL << 30)
#define ALL_ROUNDS UINT32_MAX
/* A model with this note has layers only to count the votes of linear models. */
#define VOTES_NOTE "votes"

/* Zero or empty leaves each choice to the file. */
struct import_options {
	struct strings names;
	struct strings classes;
	/* How many rounds of boosting to keep. */
	uint32_t rounds;
	/* Which target of several to keep, from 1. */
	uint32_t target;
};

/* Tells from some kilobytes whether a file is worth reading to its end. */
int import_check_start(const void *data, size_t len);
/* Fills in all of the bundle but its pipeline and scoring. The bytes are not trusted. */
int import_model(struct bundle *bundle, const void *data, size_t len,
		 const struct import_options *options);
