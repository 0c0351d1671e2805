// SPDX-License-Identifier: BSD-2-Clause
#include "train/spectrum.h"

#include "base/memory.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)
#define PREFETCH_ROWS 32

/* Joins the last item if that has the same key. */
static void add_item(struct spectrum *spectrum, struct spectrum_item item)
{
	if (spectrum->count && spectrum->items[spectrum->count - 1].key == item.key)
		spectrum->items[spectrum->count - 1].weight += item.weight;
	else
		spectrum->items[spectrum->count++] = item;
}

static size_t digit_of(int64_t key, struct span keys, uint32_t shift)
{
	return (((uint64_t)key - keys.lo) >> shift) % DIGITS;
}

/* Stable, so that weights add up in the order of the rows. */
static void radix_sort(struct spectrum *spectrum, struct span keys)
{
	size_t count = spectrum->count;

	for (uint32_t shift = 0; shift < span_bits(keys); shift += DIGIT_BITS) {
		struct spectrum_item *from = spectrum->items, *to = spectrum->spare;
		uint32_t next[DIGITS + 1] = {};

		for (size_t i = 0; i < count; i++)
			next[digit_of(from[i].key, keys, shift) + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[next[digit_of(from[i].key, keys, shift)]++] = from[i];
		spectrum->items = to;
		spectrum->spare = from;
	}
}

struct spectrum spectrum_new(const struct dataset *dataset)
{
	return (struct spectrum){ xrealloc(NULL, dataset->n_rows, sizeof(struct spectrum_item)),
				  .spare = xrealloc(NULL, dataset->n_rows,
						    sizeof(struct spectrum_item)) };
}

void spectrum_count(struct spectrum *spectrum, const struct dataset *dataset, size_t input)
{
	struct spectrum runs = { spectrum->items, 0, spectrum->spare };
	struct span keys = { INT64_MAX, INT64_MIN };

	for (size_t row = 0; row < dataset->n_rows; row++) {
		if (!dataset->weights[row])
			continue;

		int64_t key = dataset_key(dataset, row, input);

		__builtin_prefetch(dataset_field(
			dataset, MIN(row + PREFETCH_ROWS, dataset->n_rows - 1), input));
		add_item(&runs, (struct spectrum_item){ key, dataset->weights[row] });
		keys = (struct span){ MIN(keys.lo, key), MAX(keys.hi, key) };
	}
	if (runs.count)
		radix_sort(&runs, keys);

	struct spectrum merged = { runs.items, 0, runs.spare };

	for (size_t i = 0; i < runs.count; i++)
		add_item(&merged, runs.items[i]);
	*spectrum = merged;
}

void spectrum_free(struct spectrum *spectrum)
{
	free(take(spectrum->items));
	free(take(spectrum->spare));
}

static int by_key(const void *a, const void *b)
{
	const struct spectrum_item *x = a, *y = b;

	return (x->key > y->key) - (x->key < y->key);
}

static int heaviest_first(const void *a, const void *b)
{
	const struct spectrum_item *x = a, *y = b;

	return (x->weight < y->weight) - (x->weight > y->weight) ?: by_key(a, b);
}

void spectrum_sort_by_key(struct spectrum *spectrum)
{
	if (spectrum->count)
		qsort(spectrum->items, spectrum->count, sizeof(*spectrum->items), by_key);
}

void spectrum_sort_by_weight(struct spectrum *spectrum)
{
	if (spectrum->count)
		qsort(spectrum->items, spectrum->count, sizeof(*spectrum->items), heaviest_first);
}
