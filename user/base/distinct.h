/* SPDX-License-Identifier: BSD-2-Clause */
/* Records of one size, each kept once and numbered in the order of first appearance. */
#pragma once

#include "base/bytes.h"

struct distinct {
	/* Of a record, in 64-bit words. The caller sets this, and leaves the rest zero. */
	size_t n_words;
	size_t count;
	struct buffer records;
	/* Open addressing. A slot has a record's number plus one, under bits of its hash. */
	uint32_t *slots;
	size_t n_slots;
};

#define WORDS_FOR(bytes) (((bytes) + sizeof(uint64_t) - 1) / sizeof(uint64_t))

/* The record's number, which is the old count if it is new. */
uint32_t distinct_add(struct distinct *distinct, const uint64_t *record);
/* The record's number, or -1. */
long distinct_find(const struct distinct *distinct, const uint64_t *record);
/* Sizes the index for so many records in all. */
void distinct_reserve(struct distinct *distinct, size_t count);
/* Keeps the records, but finds none until one is added again. */
void distinct_drop_index(struct distinct *distinct);
/* After a reserve: starts to fetch a record's slot, so that several can be waited for at once. */
void distinct_prefetch(const struct distinct *distinct, const uint64_t *record);
void distinct_free(struct distinct *distinct);

static inline const void *distinct_at(const struct distinct *distinct, size_t number)
{
	return distinct->records.data + number * distinct->n_words * sizeof(uint64_t);
}
