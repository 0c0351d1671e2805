// SPDX-License-Identifier: BSD-2-Clause
#include "train/grower/split.h"

#include "train/grower/histogram.h"

/* A gain below this share of the node's own score is rounding. */
#define NOISE 1e-12

/* Weights and scores are in the fixed point of pulls. */
struct search {
	const struct growth *growth;
	const int64_t *total;
	size_t words;
	int64_t min_weight;
	double l2;
	double best_score;
	/* The share of its input's bins that the best cut leaves between its two sides. */
	double best_clearance;
	struct split best;

	/* The input in hand, and those of its bins from 1 on that hold any weight. */
	uint32_t input;
	const int64_t *cells;
	uint8_t order[MAX_BINS];
	size_t n_filled;
};

static const int64_t *cell_of(const struct search *search, size_t bin)
{
	return search->cells + bin * search->words;
}

static double square(int64_t x)
{
	return (double)x * (double)x;
}

/* Of a cut after so many bins of the order. */
static double clearance_after(const struct search *search, size_t count)
{
	const struct axis *axis = &search->growth->bins->inputs[search->input].axis;

	if (!search->growth->widest_on_ties || axis->kind != SPLIT_RANGE ||
	    count == search->n_filled)
		return 0;
	return (double)(search->order[count] - search->order[count - 1]) / axis->n_bins;
}

/* Whether putting these bins' sums inside beats the best so far, which it then becomes. */
static __always_inline bool improves(struct search *search, const int64_t *inside, size_t words,
				     size_t count)
{
	int64_t weight_outside = search->total[0] - inside[0];
	double in = 0, out = 0;

	if (inside[0] < search->min_weight || weight_outside < search->min_weight)
		return false;
	for (size_t i = 1; i < words; i++) {
		in += square(inside[i]);
		out += square(search->total[i] - inside[i]);
	}

	double score =
		in / ((double)inside[0] + search->l2) + out / ((double)weight_outside + search->l2);

	if (score < search->best_score)
		return false;

	double clearance = clearance_after(search, count);

	if (score == search->best_score && clearance <= search->best_clearance)
		return false;
	search->best_score = score;
	search->best_clearance = clearance;
	return true;
}

static bool *start_best(struct search *search)
{
	search->best = (struct split){ .input = search->input };
	return search->best.inside;
}

/* The middle of the least aligned run of bins that holds two: the first bin of its upper half. */
static size_t middle_bin(size_t lower, size_t upper)
{
	return upper & -(1U << (31 - __builtin_clz(lower ^ upper)));
}

/* How many bins of the order are in the lower half. */
static size_t lower_half(const struct search *search)
{
	size_t middle = middle_bin(search->order[0], search->order[search->n_filled - 1]),
	       count = 0;

	while (search->order[count] < middle)
		count++;
	return count;
}

static __always_inline size_t try_prefixes(struct search *search, bool with_bin_0, int64_t *inside,
					   size_t words)
{
	size_t best = 0;

	for (size_t i = 0; i < words; i++)
		inside[i] = with_bin_0 ? search->cells[i] : 0;
	for (size_t i = 0; i < search->n_filled; i++) {
		words_add(inside, search->cells + search->order[i] * words, words);
		if (improves(search, inside, words, i + 1))
			best = i + 1;
	}
	return best;
}

/* How many bins of the order to put inside to beat the best so far, or 0. */
static size_t best_prefix(struct search *search, bool with_bin_0)
{
	int64_t pair[2], sums[1 + MAX_CLASSES];

	/* With one output, the sums stay in registers. */
	if (search->words == ARRAY_SIZE(pair))
		return try_prefixes(search, with_bin_0, pair, ARRAY_SIZE(pair));
	return try_prefixes(search, with_bin_0, sums, search->words);
}

/* Whether the first `count` bins of the order have a lower first output than the rest. */
static bool inside_is_lower(const struct search *search, size_t count, bool with_bin_0)
{
	int64_t inside[2] = {};

	if (with_bin_0)
		words_add(inside, cell_of(search, 0), 2);
	for (size_t i = 0; i < count; i++)
		words_add(inside, cell_of(search, search->order[i]), 2);
	return (double)inside[1] * (double)search->total[0] <
	       (double)search->total[1] * (double)inside[0];
}

static int64_t place_threshold(const struct search *search, size_t count, bool with_bin_0)
{
	const struct axis *axis = &search->growth->bins->inputs[search->input].axis;
	enum gaps gaps = search->growth->gaps;

	if (count == search->n_filled)
		return axis->spans[axis->n_bins - 1].hi;

	size_t below = search->order[count - 1], above = search->order[count];

	if (search->growth->halving)
		return axis->spans[middle_bin(below, above) - 1].hi;
	if (gaps == GAPS_SHARED)
		return axis->spans[(below + above - 1) / 2].hi;
	if (inside_is_lower(search, count, with_bin_0) == (gaps == GAPS_TO_LOWER))
		return axis->seen[above].lo - 1;
	return axis->seen[below].hi;
}

static void try_range(struct search *search, bool missing_inside)
{
	const struct axis *axis = &search->growth->bins->inputs[search->input].axis;
	size_t count = best_prefix(search, missing_inside);

	if (!count)
		return;
	/* A half may gain nothing itself, and is worth what the best cut within it would gain. */
	if (search->growth->halving && count < search->n_filled)
		count = lower_half(search);

	bool *inside = start_best(search);

	search->best.threshold = place_threshold(search, count, missing_inside);
	inside[0] = missing_inside || !cell_of(search, 0)[0];
	for (size_t bin = 1; bin < axis->n_bins; bin++)
		inside[bin] = axis->seen[bin].hi <= search->best.threshold;
}

static void try_equal(struct search *search)
{
	for (size_t i = 0; i < search->n_filled; i++)
		if (improves(search, cell_of(search, search->order[i]), search->words, 1))
			start_best(search)[search->order[i]] = true;
}

static int by_rank(const void *a, const void *b, void *ranks)
{
	uint8_t i = *(const uint8_t *)a, j = *(const uint8_t *)b;
	double x = ((const double *)ranks)[i], y = ((const double *)ranks)[j];

	return (x > y) - (x < y) ?: i - j;
}

/*
 * For one output the best set is a run at either end of the bins in order of value (Fisher,
 * 1958). For several, the largest output gives the order.
 */
static void try_set(struct search *search, double direction)
{
	double ranks[MAX_BINS];
	size_t output = 1;

	for (size_t i = 2; i < search->words; i++)
		if (search->total[i] > search->total[output])
			output = i;
	for (size_t i = 0; i < search->n_filled; i++) {
		const int64_t *cell = cell_of(search, search->order[i]);

		ranks[search->order[i]] =
			direction * (double)cell[output] / ((double)cell[0] + search->l2);
	}
	qsort_r(search->order, search->n_filled, 1, by_rank, ranks);

	size_t count = best_prefix(search, false);
	bool *inside = count ? start_best(search) : NULL;

	for (size_t i = 0; i < count; i++)
		inside[search->order[i]] = true;
}

/* False if the input is the same in every row. */
static bool try_input(struct search *search, const int64_t *histogram, uint32_t i)
{
	const struct binned_input *input = &search->growth->bins->inputs[i];
	size_t words = search->words, n_filled = 0;
	const int64_t *cells = histogram + input->first_cell * words;

	search->input = i;
	search->cells = cells;
	for (size_t bin = 1, n_bins = input->axis.n_bins; bin < n_bins; bin++) {
		search->order[n_filled] = bin;
		n_filled += cells[bin * words] > 0;
	}
	search->n_filled = n_filled;

	bool bin_0_filled = cell_of(search, 0)[0] > 0;

	if (search->n_filled + bin_0_filled < 2)
		return false;
	if (input->axis.kind == SPLIT_RANGE) {
		try_range(search, false);
		if (bin_0_filled)
			try_range(search, true);
		return true;
	}
	try_equal(search);
	try_set(search, -1);
	try_set(search, 1);
	return true;
}

/* Goes on past the limit while nothing has helped, so that chance does not end a branch. */
static void try_random_inputs(struct search *search, const int64_t *histogram,
			      struct random *random)
{
	size_t left = search->growth->bins->n_inputs;
	autofree uint32_t *untried = xcalloc(left, sizeof(*untried));
	double to_beat = search->best_score;

	for (size_t i = 0; i < left; i++)
		untried[i] = i;
	for (uint32_t tried = 0; left && (tried < search->growth->limits.inputs_tried ||
					  search->best_score == to_beat);) {
		size_t drawn = random_below(random, left);

		tried += try_input(search, histogram, untried[drawn]);
		untried[drawn] = untried[--left];
	}
}

struct split split_find(struct growth *growth, const int64_t *histogram)
{
	struct search search = {
		.growth = growth,
		.total = histogram_total(growth, histogram),
		.words = cell_words(growth),
		.min_weight = MAX(pull_of(0, growth->limits.min_weight).weight, 1),
		.l2 = growth->limits.l2 * PULL_UNIT,
		.best_clearance = 1,
	};
	double unsplit = 0;

	if (search.total[0] < 2 * search.min_weight)
		return search.best;
	for (size_t i = 1; i < search.words; i++)
		unsplit += square(search.total[i]) / ((double)search.total[0] + search.l2);
	search.best_score = unsplit *= 1 + NOISE;

	if (growth->limits.inputs_tried)
		try_random_inputs(&search, histogram, &growth->random);
	else
		for (uint32_t i = 0; i < growth->bins->n_inputs; i++)
			try_input(&search, histogram, i);
	search.best.gain = (search.best_score - unsplit) / PULL_UNIT;
	return search.best;
}

struct spans split_keys(const struct split *split, const struct bins *bins)
{
	const struct axis *axis = &bins->inputs[split->input].axis;
	struct spans keys = {};

	if (axis->kind == SPLIT_RANGE) {
		spans_add(&keys, axis->spans[!split->inside[0]].lo, split->threshold);
		return keys;
	}
	for (size_t bin = 1; bin < axis->n_bins; bin++)
		if (split->inside[bin])
			spans_add(&keys, axis->spans[bin].lo, axis->spans[bin].hi);
	return keys;
}
