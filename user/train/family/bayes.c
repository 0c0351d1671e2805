// SPDX-License-Identifier: BSD-2-Clause
/* Naive Bayes. Each feature's table holds its log likelihood under every class. */
#include <math.h>

#include "train/coding.h"
#include "train/trainer.h"

#define MAX_COUNTED_CATEGORIES 128
/* Of a log likelihood, in integers. */
#define STEP 0x1p-11

enum likelihood {
	GAUSSIAN,
	CATEGORICAL,
};

struct bayes_settings {
	uint32_t likelihood;
	double smoothing;
};

static const struct setting table[] = {
	{ "likelihood", "gaussian|categorical", "a bell curve for each number, or counts in bins",
	  SETTING_CHOICE, offsetof(struct bayes_settings, likelihood), "categorical" },
	{ "smoothing", "X", "added to each count (1), or to each variance (0.001)", SETTING_NUMBER,
	  offsetof(struct bayes_settings, smoothing), NULL, 1e-9, 1e6 },
	{},
};

static int settle(void *values, bool cautious)
{
	struct bayes_settings *settings = values;

	if (!settings->smoothing)
		settings->smoothing = settings->likelihood == GAUSSIAN ? 1e-3 : 1;
	return 0;
}

struct counts {
	const struct training *training;
	uint32_t n_classes;
	/* Of each class, and of all. */
	double *totals, total;
	/* For the term at hand: [class * rows + row]. */
	double *cells;
	size_t n_rows;
};

static void counts_free(struct counts *counts)
{
	free(counts->totals);
	free(counts->cells);
}

static struct counts counts_new(const struct training *training)
{
	const struct dataset *dataset = training->dataset;
	struct counts counts = { training, dataset->n_classes,
				 xcalloc(dataset->n_classes, sizeof(double)) };

	for (size_t row = 0; row < dataset->n_rows; row++) {
		counts.totals[dataset_label(dataset, row)] += dataset->weights[row];
		counts.total += dataset->weights[row];
	}
	return counts;
}

static void count_term(struct counts *counts, const struct term *term)
{
	const struct dataset *dataset = counts->training->dataset;

	free(counts->cells);
	counts->n_rows = term_rows(term);
	counts->cells = xcalloc(counts->n_rows, counts->n_classes * sizeof(double));
	for (size_t row = 0; row < dataset->n_rows; row++)
		counts->cells[dataset_label(dataset, row) * counts->n_rows +
			      range_code(&term->intervals,
					 dataset_key(dataset, row, term->input))] +=
			dataset->weights[row];
}

/* A class whose rows were all held out is next to impossible. */
static double log_prior(const struct counts *counts, uint32_t class)
{
	return log(fmax(counts->totals[class] / counts->total, 1e-30));
}

/*
 * Laplace's rule makes a value that no class has seen likeliest under the smallest class, which
 * in captures is an attack. There, each class gets its share of `added`, and such a value is
 * neutral.
 */
static double log_chance(const struct counts *counts, uint32_t class, double count, double added)
{
	double total = counts->totals[class];

	if (counts->training->cautious && total)
		added *= total / counts->total;
	return log((count + added) / (total + added * (double)counts->n_rows));
}

static uint32_t margin_of(const struct counts *counts, uint32_t class)
{
	return counts->n_classes > 2 ? class : 0;
}

static double sign_of(const struct counts *counts, uint32_t class)
{
	return counts->n_classes > 2 || class ? 1 : -1;
}

static struct layer categorical_layer(struct counts *counts, const struct layer *coding,
				      double smoothing)
{
	struct layer layer =
		tables_layer_new(coding->n_inputs, outputs_for_classes(counts->n_classes));

	for (uint32_t i = 0; i < coding->tables.n_terms; i++) {
		const struct term *coded = &coding->tables.terms[i];
		struct term *term = tables_layer_add(
			&layer, coded->input, range_copy(&coded->intervals), 0, layer.n_outputs);

		term->usual = coded->usual;
		count_term(counts, coded);
		for (size_t cell = 0; cell < counts->n_classes * counts->n_rows; cell++) {
			uint32_t class = cell / counts->n_rows;

			term->values[cell % counts->n_rows * term->width +
				     margin_of(counts, class)] +=
				sign_of(counts, class) *
				(log_chance(counts, class, counts->cells[cell], smoothing) +
				 (i ? 0 : log_prior(counts, class)));
		}
	}
	return layer;
}

/* The weight of a class's rows that set one of a term's flags. */
static double count_flagged(const struct counts *counts, uint32_t class, const struct term *term,
			    uint32_t flag)
{
	double count = 0;

	for (size_t row = 0; row < counts->n_rows; row++)
		count += counts->cells[class * counts->n_rows + row] *
			 term->values[row * term->width + flag];
	return count;
}

/* Returns the log density at 0, which is what a missing number is coded as. */
static double add_bell(const struct counts *counts, uint32_t class, const struct term *term,
		       double smoothing, struct layer *layer)
{
	double weight = 0, sum = 0, squares = 0, sign = sign_of(counts, class);

	/* A second output flags a missing number, whose row is the first. */
	for (size_t row = term->width - 1; row < counts->n_rows; row++) {
		double count = counts->cells[class * counts->n_rows + row];
		double value = term->values[row * term->width];

		weight += count;
		sum += count * value;
		squares += count * value * value;
	}

	double mean = weight ? sum / weight : 0;
	double variance = (weight ? fmax(squares / weight - mean * mean, 0) : 1) + smoothing;
	double peak = -log(2 * M_PI * variance) / 2;

	quadratic_add_distance(layer, term->first_output, margin_of(counts, class), mean,
			       -sign / (2 * variance));
	layer->quadratic.bias[margin_of(counts, class)] += sign * peak;
	return peak - mean * mean / (2 * variance);
}

/* Categories, and being missing, are counted: a bell curve says nothing about them. */
static void add_term(const struct counts *counts, uint32_t class, const struct term *term,
		     double smoothing, struct layer *layer)
{
	const struct input *input = &counts->training->dataset->schema->inputs[term->input];
	uint32_t first_flag = input->encoding != ENCODING_CATEGORY;
	uint32_t margin = margin_of(counts, class);
	double at_zero = first_flag ? add_bell(counts, class, term, smoothing, layer) : 0;
	double others = counts->totals[class], sign = sign_of(counts, class);

	if (first_flag == term->width)
		return;
	for (uint32_t flag = first_flag; flag < term->width; flag++)
		others -= count_flagged(counts, class, term, flag);

	double unflagged = log_chance(counts, class, fmax(others, 0), 1);

	layer->quadratic.bias[margin] += sign * unflagged;
	for (uint32_t flag = first_flag; flag < term->width; flag++)
		layer->quadratic.weights[(term->first_output + flag) * layer->n_outputs + margin] +=
			sign *
			(log_chance(counts, class, count_flagged(counts, class, term, flag), 1) -
			 unflagged - at_zero);
}

static struct layer gaussian_layer(struct counts *counts, const struct layer *coding,
				   double smoothing)
{
	struct layer layer =
		quadratic_layer_new(coding->n_outputs, outputs_for_classes(counts->n_classes));

	for (uint32_t class = 0; class < counts->n_classes; class ++)
		layer.quadratic.bias[margin_of(counts, class)] +=
			sign_of(counts, class) * log_prior(counts, class);
	for (uint32_t i = 0; i < coding->tables.n_terms; i++) {
		count_term(counts, &coding->tables.terms[i]);
		for (uint32_t class = 0; class < counts->n_classes; class ++)
			add_term(counts, class, &coding->tables.terms[i], smoothing, &layer);
	}
	return layer;
}

static int fit(const struct training *training, struct model *model)
{
	const struct bayes_settings *settings = training->settings;
	scoped(counts_free) struct counts counts = counts_new(training);
	struct coding plan = { .max_categories = MAX_COUNTED_CATEGORIES };
	scoped(layer_free) struct layer coding = {};

	/* The logarithm of a port or a window is a spike with a long tail, and no bell curve. */
	if (settings->likelihood == GAUSSIAN)
		plan.scaling = SCALING_BY_TAIL;
	else
		plan.bits = coding_bits_for_bins(training->dataset);
	if (coding_fit(training->dataset, plan, &coding))
		return -1;

	struct layer likelihoods =
		(settings->likelihood == GAUSSIAN ? gaussian_layer : categorical_layer)(
			&counts, &coding, settings->smoothing);

	likelihoods.step = STEP;
	*model = model_new(MODEL_LAYERS, likelihoods.n_outputs,
			   logistic_link(likelihoods.n_outputs));
	if (settings->likelihood == GAUSSIAN)
		model_add_layer(model, take(coding));
	model_add_layer(model, likelihoods);
	return 0;
}

const struct trainer bayes_trainer = {
	.name = "bayes",
	.summary = "naive Bayes",
	.settings = table,
	.settings_size = sizeof(struct bayes_settings),
	.settle = settle,
	.fit = fit,
	.attack_weight = 0.15,
	.coarse = true,
	.partitions = true,
	.sizes = (const char *const[]){ "likelihood=categorical", NULL },
};
