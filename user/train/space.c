// SPDX-License-Identifier: BSD-2-Clause
#include "train/space.h"

#include "train/lottery.h"

#define SAMPLED_ROWS 32768

struct coded_rows coded_rows_new(const struct dataset *dataset, const struct layer *tables)
{
	struct coded_rows rows = { .width = tables->n_outputs };
	autofree int64_t *keys = xcalloc(tables->n_inputs, sizeof(*keys));
	autofree double *outputs = xcalloc(rows.width, sizeof(*outputs));

	for (uint32_t row = 0; row < dataset->n_rows; row++)
		if (dataset->weights[row] > 0)
			*append(rows.numbers, rows.count) = row;
	rows.values = xcalloc(rows.count * rows.width, sizeof(*rows.values));
	rows.weights = xcalloc(rows.count, sizeof(*rows.weights));
	for (size_t row = 0; row < rows.count; row++) {
		dataset_keys(dataset, rows.numbers[row], keys, 1);
		tables_layer_apply(tables, keys, 1, outputs);
		for (size_t i = 0; i < rows.width; i++)
			rows.values[row * rows.width + i] = (float)outputs[i];
		rows.weights[row] = dataset->weights[rows.numbers[row]];
	}
	return rows;
}

void coded_rows_free(struct coded_rows *rows)
{
	free(rows->values);
	free(rows->weights);
	free(rows->numbers);
	*rows = (struct coded_rows){};
}

int space_new(const struct training *training, struct space *space)
{
	/* A port or a set of flags that many packets share is unlike the numbers next to it. */
	return space_new_scaled(training,
				training->cautious ? SCALING_BY_RANK : SCALING_BY_LOGARITHM, space);
}

int space_new_scaled(const struct training *training, enum scaling scaling, struct space *space)
{
	struct coding plan = { scaling, .keep_novelty = training->anomalies };
	struct dataset sample = *training->dataset;

	*space = (struct space){ training };
	if (coding_fit(&sample, plan, &space->coding))
		return -1;

	autofree double *weights = lottery_sample(&sample, SAMPLED_ROWS, training->seed);

	sample.weights = weights;
	space->rows = coded_rows_new(&sample, &space->coding);
	return 0;
}

void space_free(struct space *space)
{
	layer_free(&space->coding);
	coded_rows_free(&space->rows);
}
