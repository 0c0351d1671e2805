// SPDX-License-Identifier: BSD-2-Clause
#include "train/grower/histogram.h"

/* Less than this is not worth waking a thread for. */
#define MIN_SHARE_ROWS 4096
#define PREFETCH_ROWS 24
/* Dense rows are counted for so many inputs at a time, whose cells then stay in the cache. */
#define GROUP_INPUTS 64

/* A struct pull, and a cell of one output, as one register. */
typedef int64_t pair __attribute__((vector_size(sizeof(struct pull)), aligned(8), may_alias));

struct counting {
	const struct growth *growth;
	const uint32_t *rows;
	size_t n_rows;
	size_t n_shares;
	int64_t *histograms[MAX_THREADS];
};

static void count_listed(const struct growth *growth, const uint32_t *rows, size_t n_rows,
			 pair *histogram)
{
	const uint32_t *cells = growth->bins->cells;
	const size_t *starts = growth->bins->starts;
	const pair *pulls = (const pair *)growth->pulls;
	pair total = {};

	for (size_t i = 0; i < n_rows; i++) {
		const uint32_t *end = cells + starts[rows[i] + 1];
		pair pull = pulls[rows[i]];
		size_t later = rows[MIN(i + PREFETCH_ROWS, n_rows - 1)];

		__builtin_prefetch(starts + later);
		__builtin_prefetch(pulls + later);
		__builtin_prefetch(cells + starts[rows[MIN(i + PREFETCH_ROWS / 2, n_rows - 1)]]);
		for (const uint32_t *cell = cells + starts[rows[i]]; cell < end; cell++)
			histogram[*cell] += pull;
		total += pull;
	}
	histogram[growth->bins->n_cells] = total;
}

static void count_dense(const struct growth *growth, size_t first_input, const uint32_t *rows,
			size_t n_rows, pair *histogram)
{
	const struct bins *bins = growth->bins;
	const uint8_t *dense = bins->dense + first_input;
	const pair *pulls = (const pair *)growth->pulls;
	size_t width = MIN(bins->n_inputs - first_input, GROUP_INPUTS), stride = bins->stride;
	pair *cells[GROUP_INPUTS], total = {};

	for (size_t j = 0; j < width; j++)
		cells[j] = histogram + bins->inputs[first_input + j].first_cell;
	for (size_t i = 0; i < n_rows; i++) {
		size_t later = rows[MIN(i + PREFETCH_ROWS, n_rows - 1)];
		const uint8_t *row = dense + rows[i] * stride;
		pair pull = pulls[rows[i]];

		__builtin_prefetch(dense + later * stride);
		__builtin_prefetch(dense + later * stride + width - 1);
		__builtin_prefetch(pulls + later);
#pragma GCC unroll 4
		for (size_t j = 0; j < width; j++)
			cells[j][row[j]] += pull;
		total += pull;
	}
	histogram[bins->n_cells] = total;
}

static void add_pull(int64_t *cell, struct pull pull, uint32_t output)
{
	cell[0] += pull.weight;
	cell[1 + output] += pull.sum;
}

static void count_outputs(const struct growth *growth, const uint32_t *rows, size_t n_rows,
			  int64_t *histogram)
{
	const struct bins *bins = growth->bins;
	size_t words = cell_words(growth);

	for (const uint32_t *row = rows; row < rows + n_rows; row++) {
		struct pull pull = growth->pulls[*row];
		uint32_t output = growth->outputs[*row];

		add_pull(histogram + bins->n_cells * words, pull, output);
		if (!bins->dense) {
			for (size_t at = bins->starts[*row]; at < bins->starts[*row + 1]; at++)
				add_pull(histogram + bins->cells[at] * words, pull, output);
			continue;
		}
		for (size_t i = 0; i < bins->n_inputs; i++) {
			size_t cell =
				bins->inputs[i].first_cell + bins->dense[*row * bins->stride + i];

			add_pull(histogram + cell * words, pull, output);
		}
	}
}

static void count_share(void *context, size_t share)
{
	struct counting *counting = context;
	const struct growth *growth = counting->growth;
	size_t first = share_start(counting->n_rows, share, counting->n_shares);
	size_t count = share_start(counting->n_rows, share + 1, counting->n_shares) - first;
	int64_t *histogram = xcalloc(histogram_words(growth), sizeof(*histogram));
	const uint32_t *rows = counting->rows + first;

	if (growth->n_outputs > 1)
		count_outputs(growth, rows, count, histogram);
	else if (!growth->bins->dense)
		count_listed(growth, rows, count, (pair *)histogram);
	else
		for (size_t i = 0; i < growth->bins->n_inputs; i += GROUP_INPUTS)
			count_dense(growth, i, rows, count, (pair *)histogram);
	counting->histograms[share] = histogram;
}

static void fill_usual_bins(const struct growth *growth, int64_t *histogram)
{
	size_t words = cell_words(growth);

	for (size_t i = 0; i < growth->bins->n_inputs; i++) {
		const struct binned_input *input = &growth->bins->inputs[i];
		int64_t *cells = histogram + input->first_cell * words;

		for (size_t word = 0; word < words; word++) {
			int64_t rest = histogram_total(growth, histogram)[word];

			for (size_t bin = 0; bin < input->axis.n_bins; bin++)
				rest -= cells[bin * words + word];
			cells[input->usual * words + word] = rest;
		}
	}
}

int64_t *histogram_build(const struct growth *growth, const uint32_t *rows, size_t n_rows)
{
	struct counting counting = {
		.growth = growth,
		.rows = rows,
		.n_rows = n_rows,
		.n_shares = MIN(MAX(n_rows / MIN_SHARE_ROWS, 1), workers_count(growth->workers)),
	};

	workers_run(growth->workers, counting.n_shares, count_share, &counting);
	for (size_t i = 1; i < counting.n_shares; i++) {
		words_add(counting.histograms[0], counting.histograms[i], histogram_words(growth));
		free(counting.histograms[i]);
	}
	if (!growth->bins->dense)
		fill_usual_bins(growth, counting.histograms[0]);
	return counting.histograms[0];
}
