// SPDX-License-Identifier: BSD-2-Clause
#include "train/giveaway.h"

#include <math.h>

#include "base/error.h"
#include "eval/outcome.h"
#include "train/grower/axis.h"
#include "train/lottery.h"

#define SUSPICIOUS_ACCURACY 0.98
/* With fewer rows than this to each stretch of one class, the bins have merely memorised them. */
#define ROWS_PER_RUN 10
#define NAMES_SHOWN 6
#define SAMPLE_ROWS 32768

struct search {
	const struct dataset *dataset;
	const uint32_t *rows;
	double *class_weights;
	double weight;
	double *accuracies;
};

/* The mean recall of the classes, if each bin of the input votes for one. */
static void try_input(void *context, size_t input)
{
	const struct search *search = context;
	const struct dataset *dataset = search->dataset;
	size_t n_classes = dataset->n_classes, runs = 0, previous = n_classes;
	autofree uint8_t *bins = xcalloc(dataset->n_rows, 1);
	autofree double *shares = xcalloc(MAX_BINS, n_classes * sizeof(*shares));
	scoped(spectrum_free) struct spectrum values = spectrum_new(dataset);
	struct axis axis;
	double sum = 0;

	spectrum_count(&values, dataset, input);
	axis_fit(&axis, &dataset->schema->inputs[input], values);
	axis_find_bins(&axis, dataset, input, search->rows, dataset->n_rows, bins);
	for (size_t row = 0; row < dataset->n_rows; row++) {
		uint32_t label = dataset_label(dataset, row);

		shares[bins[row] * n_classes + label] +=
			dataset->weights[row] / search->class_weights[label];
	}
	for (const double *bin = shares; bin < shares + axis.n_bins * n_classes; bin += n_classes) {
		size_t best = heaviest_class(bin, n_classes);

		if (!bin[best])
			continue;
		sum += bin[best];
		runs += best != previous;
		previous = best;
	}
	if ((double)(runs * ROWS_PER_RUN) <= search->weight)
		search->accuracies[input] = round(1e4 * sum / (double)n_classes) / 1e4;
}

static struct dataset take_sample(const struct dataset *all)
{
	autofree double *weights = lottery_sample_classes(all, SAMPLE_ROWS, 0);
	struct dataset drawn = dataset_weighed(all, weights), sample = dataset_new(all->schema);

	sample.n_classes = all->n_classes;
	dataset_add_all(&sample, &drawn, NULL);
	return sample;
}

void giveaways_warn(const struct dataset *all, struct workers *workers)
{
	scoped(dataset_free) struct dataset sample = take_sample(all);
	const struct schema *schema = all->schema;
	autofree double *class_weights = xcalloc(sample.n_classes, sizeof(double));
	autofree double *accuracies = xcalloc(schema->n_inputs, sizeof(double));
	autofree uint32_t *rows = xcalloc(sample.n_rows, sizeof(*rows));
	struct search search = { &sample, rows, class_weights, 0, accuracies };
	scoped(strings_free) struct strings found = {};

	for (size_t row = 0; row < sample.n_rows; row++) {
		class_weights[dataset_label(&sample, row)] += sample.weights[row];
		search.weight += sample.weights[row];
		rows[row] = row;
	}
	workers_run(workers, schema->n_inputs, try_input, &search);

	for (size_t i = 0; i < schema->n_inputs && found.count < NAMES_SHOWN; i++)
		if (accuracies[i] >= SUSPICIOUS_ACCURACY)
			*append(found.items, found.count) =
				xasprintf("%s (%s)", schema->inputs[i].name,
					  text_percent(accuracies[i]).text);

	autofree char *list = strings_join(&found, ", ");

	if (found.count)
		warning("one feature alone separates the classes suspiciously well: %s\n"
			"if that comes from how the data was gathered, leave it out with --without",
			list);
}
