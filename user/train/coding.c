// SPDX-License-Identifier: BSD-2-Clause
#include "train/coding.h"

#include <math.h>

#include "base/bisect.h"
#include "base/error.h"
#include "base/memory.h"
#include "train/spectrum.h"

#define USUAL_BITS 8
#define USUAL_CATEGORIES 32
/* A tail is heavy if the whole is this many times as wide as the middle half. */
#define HEAVY_TAIL 20

/* A rising function of an input's value, from 0 at the rows' least to 1 at their greatest. */
struct ruler {
	const struct input *input;
	/* The finite values that rows have. */
	const struct spectrum_item *items;
	size_t count;
	/* The weight before each item, and after the last. */
	double *below;
	/* The logarithm starts about here. 0 for none. */
	double knee;
	double rank_share;
	/* How far beyond 0 and 1 it goes. */
	double reach;
};

static double value_at(const struct ruler *ruler, size_t item)
{
	return input_value(ruler->input, ruler->items[item].key);
}

static size_t item_at_share(const struct ruler *ruler, double share)
{
	size_t item = 0;

	while (item + 1 < ruler->count &&
	       ruler->below[item + 1] < share * ruler->below[ruler->count])
		item++;
	return item;
}

static double choose_knee(const struct ruler *ruler)
{
	double lo = value_at(ruler, 0), hi = value_at(ruler, ruler->count - 1);
	double middle = value_at(ruler, item_at_share(ruler, 0.75)) -
			value_at(ruler, item_at_share(ruler, 0.25));
	size_t first = 0, rank = ruler->count / 100;

	if (ruler->input->encoding == ENCODING_FEATURE)
		return input_domain(ruler->input).hi > UINT8_MAX ? 8 : 0;
	if (hi - lo <= HEAVY_TAIL * middle)
		return 0;

	/* Among the smallest sizes that occur, on either side of zero. */
	while (first + 1 < ruler->count && value_at(ruler, first) <= 0)
		first++;
	return fmax(fabs(value_at(ruler, MIN(first + rank, ruler->count - 1))), fmax(fabs(lo), fabs(hi)) * 0x1p-40) ?:
		       1;
}

static double by_size(const struct ruler *ruler, double value)
{
	/* Halves, so that a difference cannot overflow. */
	return ruler->knee ? asinh(value / ruler->knee) : value / 2;
}

/* The weight below the key, and half of its own. */
static double by_rank(const struct ruler *ruler, int64_t key)
{
	size_t lo = bisect(ruler->count, i, ruler->items[i].key < key);

	return (ruler->below[lo] +
		ruler->below[lo + (lo < ruler->count && ruler->items[lo].key == key)]) /
	       2;
}

static double position(const struct ruler *ruler, int64_t key)
{
	int64_t least = ruler->items->key, greatest = ruler->items[ruler->count - 1].key;
	double lo = by_size(ruler, value_at(ruler, 0));
	double hi = by_size(ruler, value_at(ruler, ruler->count - 1));

	if (!(lo < hi))
		return 0.5 + ((key > greatest) - (key < least)) * (0.5 + ruler->reach);

	double size = (by_size(ruler, input_value(ruler->input, key)) - lo) / (hi - lo);

	if (key < least || key > greatest)
		return fmin(fmax(size, -ruler->reach), 1 + ruler->reach);
	if (!ruler->rank_share)
		return size;

	double first = by_rank(ruler, least);
	double rank = (by_rank(ruler, key) - first) / (by_rank(ruler, greatest) - first);

	return size + ruler->rank_share * (rank - size);
}

/* Levels are `step` apart as outputs. A whole number of them spans all that the ruler reaches. */
static long level_of(const struct ruler *ruler, int64_t key, uint32_t bits)
{
	return lround((position(ruler, key) + ruler->reach) / (1 + 2 * ruler->reach) *
		      (double)((1 << bits) - 1));
}

/* Adds each key above `lo` and up to `hi` at which the level rises. */
static void find_cuts(const struct ruler *ruler, uint32_t bits, int64_t lo, int64_t hi,
		      struct range_stage *range)
{
	int64_t middle = lo + (int64_t)(span_extent((struct span){ lo, hi }) / 2);

	if (level_of(ruler, lo, bits) >= level_of(ruler, hi, bits))
		return;
	if (middle == lo) {
		*append(range->cuts, range->n_cuts) = hi;
		return;
	}
	find_cuts(ruler, bits, lo, middle, range);
	find_cuts(ruler, bits, middle, hi, range);
}

static bool is_linear(const struct input *input, enum scaling scaling)
{
	return scaling == SCALING_BY_TAIL && input->encoding == ENCODING_FEATURE &&
	       input_domain(input).hi <= UINT16_MAX;
}

static bool wants_asinh(const struct ruler *ruler, enum scaling scaling)
{
	if (scaling != SCALING_BY_COUNT)
		return scaling == SCALING_BY_LOGARITHM;
	for (size_t i = 0; i < ruler->count && !ruler->knee; i++)
		if (value_at(ruler, i) != round(value_at(ruler, i)))
			return false;
	return true;
}

static struct ruler ruler_new(const struct input *input, const struct spectrum *spectrum,
			      const struct coding *coding)
{
	static const struct spectrum_item zero = { .weight = 1 };
	struct ruler ruler = {
		.input = input,
		.items = spectrum->items,
		.count = spectrum->count,
		.below = xcalloc(spectrum->count + 2, sizeof(double)),
		.rank_share = coding->scaling == SCALING_BY_RANK ? 0.5 : 0,
		.reach = coding->keep_novelty ? 0.5 : 0,
	};

	for (; ruler.count && !isfinite(value_at(&ruler, 0)); ruler.count--)
		ruler.items++;
	while (ruler.count && !isfinite(value_at(&ruler, ruler.count - 1)))
		ruler.count--;
	if (!ruler.count) {
		ruler.items = &zero;
		ruler.count = 1;
	}
	for (size_t i = 0; i < ruler.count; i++)
		ruler.below[i + 1] = ruler.below[i] + ruler.items[i].weight;
	ruler.knee = is_linear(input, coding->scaling) ? 0 : choose_knee(&ruler);
	if (wants_asinh(&ruler, coding->scaling) && input->encoding != ENCODING_FIXED)
		ruler.knee = 1;
	return ruler;
}

static double mean_level(const struct ruler *ruler, const struct term *term)
{
	const struct range_stage *range = &term->intervals;
	double mean = 0;

	for (size_t i = 0, row = 0; i < ruler->count; i++) {
		while (row < range->n_cuts && range->cuts[row] <= ruler->items[i].key)
			row++;
		mean += term->values[row * term->width] * ruler->items[i].weight /
			ruler->below[ruler->count];
	}
	return mean;
}

static void code_number(struct layer *layer, uint32_t index, const struct input *input,
			const struct spectrum *spectrum, const struct coding *coding)
{
	struct ruler ruler = ruler_new(input, spectrum, coding);
	struct span domain = input_domain(input);
	bool gap = input_can_be_missing(input), lacking = gap && spectrum->items->key == domain.lo;
	struct range_stage range = {};

	if (gap)
		*append(range.cuts, range.n_cuts) = domain.lo + 1;
	find_cuts(&ruler, coding->bits, domain.lo + gap, domain.hi, &range);

	struct term *term = tables_layer_add(layer, index, range, layer->n_outputs, 1 + lacking);

	for (size_t row = gap; row < term_rows(term); row++)
		term->values[row * term->width] = (double)level_of(
			&ruler, row ? range.cuts[row - 1] : domain.lo, coding->bits);

	double mean = round(mean_level(&ruler, term));

	for (size_t row = gap; row < term_rows(term); row++)
		term->values[row * term->width] =
			(term->values[row * term->width] - mean) * layer->step;
	/* Where no row lacks the value, that it is missing is as strange as anything can be. */
	if (lacking)
		term->values[1] = 1;
	else if (gap && coding->keep_novelty)
		term->values[0] = term->values[range.n_cuts];
	term->usual = ruler.items[item_at_share(&ruler, 0.5)].key;
	free(ruler.below);
}

/* Each chosen category is an interval of its own. The others share an output only as novelties. */
static void code_category(struct layer *layer, uint32_t index, const struct input *input,
			  struct spectrum *spectrum, const struct coding *coding)
{
	size_t count = MIN(spectrum->count, coding->max_categories);
	struct range_stage range = {};

	spectrum_sort_by_weight(spectrum);
	for (size_t i = 0; i < count; i++) {
		struct span key = { spectrum->items[i].key, spectrum->items[i].key };

		range_add_cuts(&range, &(struct spans){ &key, 1 }, input_domain(input));
	}
	range_sort_cuts(&range);

	struct term *term = tables_layer_add(layer, index, range, layer->n_outputs,
					     count + coding->keep_novelty);

	for (size_t row = 0; row < term_rows(term) && coding->keep_novelty; row++)
		term->values[row * term->width + count] = 1;
	for (size_t i = 0; i < count; i++) {
		size_t code = range_code(&range, spectrum->items[i].key);
		double *row = &term->values[code * term->width];

		row[term->width - 1] = 0;
		row[i] = 1;
	}
	term->usual = spectrum->items->key;
}

uint32_t coding_bits_for_bins(const struct dataset *dataset)
{
	double total = 0;

	for (size_t row = 0; row < dataset->n_rows; row++)
		total += dataset->weights[row];
	return (uint32_t)fmin(fmax(round(log2(total) / 2), 3), USUAL_BITS);
}

int coding_fit(const struct dataset *dataset, struct coding coding, struct layer *tables)
{
	const struct schema *schema = dataset->schema;
	struct layer layer = tables_layer_new(schema->n_inputs, 0);
	scoped(spectrum_free) struct spectrum spectrum = spectrum_new(dataset);

	coding.bits = coding.bits ?: USUAL_BITS;
	coding.max_categories = coding.max_categories ?: USUAL_CATEGORIES;
	layer.step = ldexp(coding.keep_novelty ? 4 : 2, -(int)coding.bits);
	for (uint32_t i = 0; i < schema->n_inputs; i++) {
		const struct input *input = &schema->inputs[i];

		spectrum_count(&spectrum, dataset, i);
		if (spectrum.count + coding.keep_novelty < 2)
			continue;
		if (input->encoding == ENCODING_CATEGORY)
			code_category(&layer, i, input, &spectrum, &coding);
		else
			code_number(&layer, i, input, &spectrum, &coding);
	}
	if (!layer.n_outputs)
		return fail("every feature has the same value in every row");
	*tables = layer;
	return 0;
}
