/* SPDX-License-Identifier: BSD-2-Clause */
/* Sets of integers as sorted, separate intervals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bisect.h"

/* Both ends are included. */
struct span {
	int64_t lo, hi;
};

struct spans {
	struct span *items;
	size_t count;
};

/* Spans must come in order of `lo`. Empty ones are skipped and touching ones joined. */
void spans_add(struct spans *spans, int64_t lo, int64_t hi);
struct spans spans_copy(const struct spans *spans);
struct spans spans_intersect(const struct spans *a, const struct spans *b);
struct spans spans_subtract(const struct spans *a, const struct spans *b);
void spans_free(struct spans *spans);

static inline bool spans_contain(const struct spans *spans, int64_t value)
{
	/* A threshold, as most splits are. No branch then depends on the value. */
	if (spans->count == 1)
		return (spans->items->lo <= value) & (value <= spans->items->hi);

	size_t lo = bisect(spans->count, i, spans->items[i].hi < value);

	return lo < spans->count && spans->items[lo].lo <= value;
}

static inline bool spans_single(const struct spans *spans)
{
	return spans->count == 1 && spans->items[0].lo == spans->items[0].hi;
}

/* One less than the number of values, which always fits. */
static inline uint64_t span_extent(struct span span)
{
	return (uint64_t)span.hi - (uint64_t)span.lo;
}

/* How far from zero a value can be. */
double span_magnitude(struct span span);
/* The width of the narrowest integer that holds the span: signed only if `lo` is negative. */
unsigned int span_bits(struct span span);
