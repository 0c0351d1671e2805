// SPDX-License-Identifier: BSD-2-Clause
#include "train/grower/bins.h"

#include <stdatomic.h>

/* Few enough for a task's rows to stay in the cache from one input to the next. */
#define TASK_ROWS 1024
#define MERGED_AT_ONCE 32
/* More than two threads sort only if they need no more memory than this between them. */
#define SORTING_BYTES (256UL << 20)
/* If a smaller share than this is outside the usual bins, listing those is the faster way. */
#define SPARSE_SHARE 0.5

struct binning {
	struct bins *bins;
	const struct dataset *dataset;
	atomic_size_t next_input;
};

static void fit_axes(void *context, size_t task)
{
	struct binning *binning = context;
	const struct dataset *dataset = binning->dataset;
	scoped(spectrum_free) struct spectrum values = spectrum_new(dataset);

	for (size_t i; (i = binning->next_input++) < binning->bins->n_inputs;) {
		spectrum_count(&values, dataset, i);
		axis_fit(&binning->bins->inputs[i].axis, &dataset->schema->inputs[i], values);
	}
}

static void list_rows(struct bins *bins, const struct dataset *dataset)
{
	bins->origins = xcalloc(dataset->n_rows, sizeof(*bins->origins));
	for (size_t row = 0; row < dataset->n_rows; row++)
		if (dataset->weights[row])
			bins->origins[bins->n_rows++] = row;

	/* In one piece. Apart, they would all start alike in a page, and evict each other. */
	uint8_t *columns = xcalloc(bins->n_inputs, bins->n_rows + CACHE_LINE);

	for (size_t i = 0; i < bins->n_inputs; i++)
		bins->inputs[i].column = columns + i * (bins->n_rows + CACHE_LINE);
	bins->columns = columns;
}

static void fill_columns(void *context, size_t task)
{
	const struct binning *binning = context;
	const struct bins *bins = binning->bins;
	size_t first = task * TASK_ROWS;

	for (size_t i = 0; i < bins->n_inputs; i++)
		axis_find_bins(&bins->inputs[i].axis, binning->dataset, i, bins->origins + first,
			       MIN(TASK_ROWS, bins->n_rows - first),
			       bins->inputs[i].column + first);
}

/* A row's bins, and then its label. */
static void write_record(const struct bins *bins, const struct dataset *dataset, size_t row,
			 uint8_t *record)
{
	uint16_t label = dataset_label(dataset, bins->origins[row]);
	const struct binned_input *end = bins->inputs + bins->n_inputs;

	for (const struct binned_input *input = bins->inputs; input < end; input++)
		*record++ = input->column[row];
	memcpy(record, &label, sizeof(label));
}

/* Row `row` of those that were listed is row `merged` now, which is never later. */
static void merge_row(struct bins *bins, const struct dataset *dataset, size_t row, size_t merged)
{
	uint32_t origin = bins->origins[row];

	bins->weights[merged] += dataset->weights[origin];
	if (merged < bins->n_rows)
		return;
	bins->n_rows++;
	bins->origins[merged] = origin;
	bins->labels[merged] = dataset_label(dataset, origin);
	for (size_t i = 0; i < bins->n_inputs && merged < row; i++)
		bins->inputs[i].column[merged] = bins->inputs[i].column[row];
}

/* The records that tell rows apart become the dense rows. */
static void merge_rows(struct bins *bins, const struct dataset *dataset)
{
	size_t count = take(bins->n_rows), words = WORDS_FOR(bins->n_inputs + sizeof(uint16_t));
	autofree uint64_t *records = xcalloc(MERGED_AT_ONCE * words, sizeof(*records));
	scoped(distinct_free) struct distinct seen = { words };

	distinct_reserve(&seen, count);
	bins->labels = xcalloc(count, sizeof(*bins->labels));
	bins->weights = xcalloc(count, sizeof(*bins->weights));
	for (size_t first = 0; first < count; first += MERGED_AT_ONCE) {
		size_t some = MIN(MERGED_AT_ONCE, count - first);

		for (size_t i = 0; i < some; i++)
			write_record(bins, dataset, first + i, (uint8_t *)(records + i * words));
		for (size_t i = 0; i < some; i++)
			distinct_prefetch(&seen, records + i * words);
		for (size_t i = 0; i < some; i++)
			merge_row(bins, dataset, first + i,
				  distinct_add(&seen, records + i * words));
	}
	bins->dense = take(seen.records).data;
	bins->stride = words * sizeof(*records);
}

/* Returns how many rows are in the other bins. */
static size_t find_usual(struct binned_input *input, size_t n_rows)
{
	size_t counts[MAX_BINS] = {};

	for (size_t row = 0; row < n_rows; row++)
		counts[input->column[row]]++;
	for (uint32_t bin = 0; bin < input->axis.n_bins; bin++)
		if (counts[bin] > counts[input->usual])
			input->usual = bin;
	return n_rows - counts[input->usual];
}

static void list_cells(struct bins *bins, size_t n_unusual)
{
	struct binned_input *end = bins->inputs + bins->n_inputs;
	size_t count = 0;

	free(take(bins->dense));
	/* One to spare, because a cell is stored before it is known to be wanted. */
	bins->cells = xcalloc(n_unusual + 1, sizeof(*bins->cells));
	bins->starts = xcalloc(bins->n_rows + 1, sizeof(*bins->starts));
	for (size_t row = 0; row < bins->n_rows; row++) {
		for (const struct binned_input *input = bins->inputs; input < end; input++) {
			bins->cells[count] = input->first_cell + input->column[row];
			count += input->column[row] != input->usual;
		}
		bins->starts[row + 1] = count;
	}
}

struct bins bins_new(const struct dataset *dataset, struct workers *workers)
{
	struct bins bins = {
		.inputs = xcalloc(dataset->schema->n_inputs, sizeof(*bins.inputs)),
		.n_inputs = dataset->schema->n_inputs,
		.n_classes = dataset->n_classes,
	};
	struct binning binning = { &bins, dataset };
	size_t n_sorters = MAX(SORTING_BYTES / SPECTRUM_BYTES / (dataset->n_rows + 1), 2);
	size_t n_unusual = 0;

	workers_run(workers, MIN(n_sorters, workers_count(workers)), fit_axes, &binning);
	list_rows(&bins, dataset);
	workers_run(workers, howmany(bins.n_rows, TASK_ROWS), fill_columns, &binning);
	merge_rows(&bins, dataset);
	for (size_t i = 0; i < bins.n_inputs; i++) {
		bins.inputs[i].first_cell = bins.n_cells;
		bins.n_cells += bins.inputs[i].axis.n_bins;
		n_unusual += find_usual(&bins.inputs[i], bins.n_rows);
	}
	if ((double)n_unusual <= SPARSE_SHARE * (double)(bins.n_rows * bins.n_inputs))
		list_cells(&bins, n_unusual);
	return bins;
}

void bins_free(struct bins *bins)
{
	free(bins->inputs);
	free(bins->columns);
	free(bins->origins);
	free(bins->labels);
	free(bins->weights);
	free(bins->cells);
	free(bins->starts);
	free(bins->dense);
	*bins = (struct bins){};
}
