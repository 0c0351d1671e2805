// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/span.h"

#include "base/memory.h"

void spans_add(struct spans *spans, int64_t lo, int64_t hi)
{
	struct span *last = spans->count ? &spans->items[spans->count - 1] : NULL;

	if (lo > hi)
		return;
	if (last && (lo <= last->hi || lo - 1 == last->hi))
		last->hi = MAX(last->hi, hi);
	else
		*append(spans->items, spans->count) = (struct span){ lo, hi };
}

struct spans spans_copy(const struct spans *spans)
{
	struct spans copy = {};

	for (size_t i = 0; i < spans->count; i++)
		spans_add(&copy, spans->items[i].lo, spans->items[i].hi);
	return copy;
}

struct spans spans_intersect(const struct spans *a, const struct spans *b)
{
	struct spans both = {};

	for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
		struct span x = a->items[i], y = b->items[j];

		spans_add(&both, MAX(x.lo, y.lo), MIN(x.hi, y.hi));
		if (x.hi < y.hi)
			i++;
		else
			j++;
	}
	return both;
}

struct spans spans_subtract(const struct spans *a, const struct spans *b)
{
	scoped(spans_free) struct spans gaps = {};
	int64_t from = INT64_MIN;

	for (size_t i = 0; i < b->count; i++) {
		if (b->items[i].lo > from)
			spans_add(&gaps, from, b->items[i].lo - 1);
		if (b->items[i].hi == INT64_MAX)
			return spans_intersect(a, &gaps);
		from = b->items[i].hi + 1;
	}
	spans_add(&gaps, from, INT64_MAX);
	return spans_intersect(a, &gaps);
}

void spans_free(struct spans *spans)
{
	free(spans->items);
	*spans = (struct spans){};
}

double span_magnitude(struct span span)
{
	return MAX(-(double)span.lo, (double)span.hi);
}

unsigned int span_bits(struct span span)
{
	if (span.lo >= 0)
		return 64 - __builtin_clzll(span.hi | 1);
	return 64 - MIN(__builtin_clrsbll(span.lo), __builtin_clrsbll(span.hi));
}
