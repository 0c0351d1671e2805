// SPDX-License-Identifier: BSD-2-Clause
#include "train/corpus/corpus.h"

#include "base/error.h"
#include "base/vector.h"

/* Up to this many packets, attacks may weigh as much as the benign ones, or nothing is learned. */
#define FEW_PACKETS 100

void corpus_start(struct corpus *corpus, const struct schema *schema, size_t most_rows,
		  bool weighed)
{
	corpus->dataset = dataset_new(schema);
	distinct_reserve(&corpus->dataset.rows, most_rows);
	for (size_t part = 0; part < ARRAY_SIZE(corpus->copies); part++)
		corpus->copies[part] = xcalloc(most_rows, sizeof(double));
	for (size_t part = 0; part < ARRAY_SIZE(corpus->weights) && weighed; part++)
		corpus->weights[part] = xcalloc(most_rows, sizeof(double));
}

void corpus_count(struct corpus *corpus, uint32_t row, enum part part, double copies, double weight)
{
	corpus->copies[part][row] += copies;
	if (part != PART_ORDINARY && corpus->weights[part])
		corpus->weights[part][row] += weight;
	corpus->any_held_out |= part == PART_HELD_OUT;
}

/* A long flood may not outvote the benign packets: where the two look alike, passing is safer. */
static double attack_factor(const struct corpus *corpus, double attack_weight)
{
	const double *fitted = part_weights(corpus, PART_FITTED);
	const double *held_out = part_weights(corpus, PART_HELD_OUT);
	double totals[2] = {};

	for (size_t row = 0; row < corpus->dataset.n_rows; row++)
		totals[dataset_label(&corpus->dataset, row) > 0] += fitted[row] + held_out[row];
	return fmin(fmax(attack_weight * totals[0], fmin(totals[0], FEW_PACKETS)) / totals[1], 1);
}

double *corpus_weights(const struct corpus *corpus, enum part part, double attack_weight)
{
	double factor = corpus->limits_attacks ? attack_factor(corpus, attack_weight) : 1;
	size_t n_rows = corpus->dataset.n_rows;
	double *sums = xmemdup(part_weights(corpus, PART_FITTED), n_rows, sizeof(*sums));

	if (part == PART_ALL)
		vector_add_scaled(sums, part_weights(corpus, PART_HELD_OUT), 1, n_rows);
	for (size_t row = 0; row < n_rows && factor != 1; row++)
		sums[row] *= dataset_label(&corpus->dataset, row) ? factor : 1;
	return sums;
}

static void hold_out_row(struct corpus *corpus, size_t row)
{
	double copies = corpus->copies[PART_FITTED][row];
	double weight = take(part_weights(corpus, PART_FITTED)[row]);

	corpus->copies[PART_FITTED][row] = 0;
	corpus_count(corpus, row, PART_HELD_OUT, copies, weight);
}

int corpus_learn_benign_only(struct corpus *corpus, struct bundle *bundle)
{
	if (bundle_benign_class(bundle))
		return fail(
			"anomalies are learned from benign data, and no class is named benign or normal\n"
			"give captures with --benign, or name a table's label with --benign-label");
	if (bundle->n_classes == 1)
		bundle_add_class(bundle, ATTACK_CLASS);
	for (size_t row = 0; row < corpus->dataset.n_rows; row++)
		if (dataset_label(&corpus->dataset, row))
			hold_out_row(corpus, row);
	return 0;
}

void corpus_free_rows(struct corpus *corpus)
{
	dataset_free(&corpus->dataset);
	for (size_t part = 0; part < ARRAY_SIZE(corpus->copies); part++)
		free(take(corpus->copies[part]));
	for (size_t part = 0; part < ARRAY_SIZE(corpus->weights); part++)
		free(take(corpus->weights[part]));
}

void corpus_free(struct corpus *corpus)
{
	corpus_free_rows(corpus);
	dataset_free(&corpus->unlabelled);
	for (size_t i = 0; i < corpus->n_mixed; i++)
		free(corpus->mixed[i].filter);
	free(corpus->mixed);
}
