// SPDX-License-Identifier: BSD-2-Clause
#include "train/grower/axis.h"

#include <sys/param.h>

#include "base/bisect.h"

#define BISECTIONS 32
#define LANES 8

/*
 * Where a bin that starts at `first` ends. It takes what fits, but at least one key, so a heavy
 * key is alone. The weights are running sums.
 */
static size_t bin_end(struct spectrum values, size_t first, double capacity)
{
	const struct spectrum_item *rest = values.items + first + 1;
	double before = first ? values.items[first - 1].weight : 0;
	size_t left = values.count - first - 1, reach = 1;

	while (reach < left && rest[reach - 1].weight - before <= capacity)
		reach *= 4;
	return first + 1 + bisect(MIN(reach, left), i, rest[i].weight - before <= capacity);
}

static bool bins_suffice(struct spectrum values, double capacity)
{
	size_t first = 0;

	for (unsigned int bin = 1; bin < MAX_BINS && first < values.count; bin++)
		first = bin_end(values, first, capacity);
	return first == values.count;
}

static double least_capacity(struct spectrum values, double enough)
{
	double too_small = 0;

	if (values.count < MAX_BINS)
		return 0;
	for (int i = 0; i < BISECTIONS; i++) {
		double capacity = (too_small + enough) / 2;

		if (bins_suffice(values, capacity))
			enough = capacity;
		else
			too_small = capacity;
	}
	return enough;
}

/* A key above `below` and up to `above`, half way between their values. */
static int64_t key_between(const struct input *input, int64_t below, int64_t above)
{
	double middle = input_value(input, below) / 2 + input_value(input, above) / 2;
	int64_t key = above;

	if (input->encoding == ENCODING_FEATURE)
		key = below + (above - below + 1) / 2;
	else if (input->encoding == ENCODING_FLOAT32)
		key = key_of_float32((float)middle);
	else if (input->encoding == ENCODING_FLOAT64)
		key = key_of_float64(middle);
	return key > below ? key : above;
}

static void fit_range(struct axis *axis, const struct input *input, struct spectrum values)
{
	struct span domain = input_domain(input);
	int64_t first_key = domain.lo + (input->encoding != ENCODING_FEATURE);
	double missing = 0, present = 0;

	if (values.items->key < first_key) {
		missing = values.items++->weight;
		values.count--;
	}
	for (size_t i = 0; i < values.count; i++) {
		present += values.items[i].weight;
		values.items[i].weight = present;
	}

	double capacity = least_capacity(values, missing + present);

	axis->spans[0] = (struct span){ domain.lo, first_key - 1 };
	axis->spans[1] = (struct span){ first_key, domain.hi };
	axis->n_bins = 2;
	for (size_t first = 0, end; first < values.count; first = end) {
		const struct spectrum_item *value = &values.items[first];

		if (first) {
			int64_t edge = key_between(input, value[-1].key, value->key);

			axis->spans[axis->n_bins - 1].hi = edge - 1;
			axis->spans[axis->n_bins++] = (struct span){ edge, domain.hi };
		}
		end = bin_end(values, first, capacity);
		axis->seen[axis->n_bins - 1] =
			(struct span){ value->key, values.items[end - 1].key };
	}
}

static void fit_set(struct axis *axis, struct spectrum values)
{
	spectrum_sort_by_weight(&values);
	values.count = MIN(values.count, MAX_BINS - 1);
	spectrum_sort_by_key(&values);
	for (size_t i = 0; i < values.count; i++) {
		int64_t key = values.items[i].key;

		/* A category that was never seen counts as missing, so that is never named. */
		if (key)
			axis->spans[axis->n_bins++] = (struct span){ key, key };
	}
}

void axis_fit(struct axis *axis, const struct input *input, struct spectrum values)
{
	*axis = (struct axis){ input->encoding == ENCODING_CATEGORY ? SPLIT_SET : SPLIT_RANGE,
			       .n_bins = 1 };
	if (axis->kind == SPLIT_SET)
		fit_set(axis, values);
	else if (values.count)
		fit_range(axis, input, values);
}

/* A search is a chain of loads, so several take their steps together. */
void axis_find_bins(const struct axis *axis, const struct dataset *dataset, size_t input,
		    const uint32_t *rows, size_t count, uint8_t *bins)
{
	for (size_t first = 0; first < count; first += LANES) {
		const struct span *found[LANES];
		int64_t keys[LANES];

		for (size_t i = 0; i < LANES; i++) {
			keys[i] = dataset_key(dataset, rows[MIN(first + i, count - 1)], input);
			found[i] = axis->spans;
		}
		for (size_t left = axis->n_bins; left > 1; left -= left / 2) {
#pragma GCC unroll 8
			for (size_t i = 0; i < LANES; i++)
				found[i] += left / 2 & -(size_t)(found[i][left / 2].lo <= keys[i]);
		}
		for (size_t i = 0; i < MIN(LANES, count - first); i++)
			bins[first + i] = keys[i] <= found[i]->hi ? found[i] - axis->spans : 0;
	}
}
