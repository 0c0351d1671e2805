// SPDX-License-Identifier: BSD-2-Clause
#include "train/lottery.h"

#include <math.h>

#include "base/bisect.h"
#include "base/memory.h"

#define LANES 16

struct lottery lottery_new(const double *weights, size_t n_rows)
{
	struct lottery lottery = { xcalloc(n_rows, sizeof(double)), .n_all = n_rows };

	for (size_t row = 0; row < n_rows; row++) {
		lottery.sums[row] = lottery.total += weights[row];
		if (weights[row])
			lottery.n_rows = row + 1;
	}
	return lottery;
}

void lottery_free(struct lottery *lottery)
{
	free(lottery->sums);
}

static uint32_t row_at(const struct lottery *lottery, double share)
{
	return bisect(lottery->n_rows - 1, i, lottery->sums[i] <= share * lottery->total);
}

uint32_t lottery_pick(const struct lottery *lottery, struct random *random)
{
	return row_at(lottery, random_fraction(random));
}

/* A search waits for memory at each step, so several take their steps together. */
void lottery_pick_many(const struct lottery *lottery, struct random *random, uint32_t *rows,
		       size_t count)
{
	for (size_t lanes; (lanes = MIN(count, LANES)); rows += lanes, count -= lanes) {
		double marks[LANES];

		for (size_t i = 0; i < lanes; i++) {
			marks[i] = random_fraction(random) * lottery->total;
			rows[i] = 0;
		}
		for (size_t left = lottery->n_rows; left > 1; left -= left / 2)
			for (size_t i = 0; i < lanes; i++)
				rows[i] += left / 2 &
					   -(size_t)(lottery->sums[rows[i] + left / 2 - 1] <=
						     marks[i]);
	}
}

void lottery_draw(const struct lottery *lottery, struct random *random, uint32_t *rows,
		  size_t count)
{
	for (size_t i = 0; i < count; i++)
		rows[i] = row_at(lottery, ((double)i + random_fraction(random)) / (double)count);
}

double *lottery_copies(const struct lottery *lottery, size_t count, uint64_t seed)
{
	autofree uint32_t *rows = xcalloc(count, sizeof(*rows));
	double *copies = xcalloc(lottery->n_all, sizeof(*copies));

	lottery_draw(lottery, &(struct random){ random_mix(seed) }, rows, count);
	for (size_t i = 0; i < count; i++)
		copies[rows[i]]++;
	return copies;
}

double *lottery_sample(const struct dataset *dataset, size_t most, uint64_t seed)
{
	scoped(lottery_free) struct lottery lottery =
		lottery_new(dataset->weights, dataset->n_rows);
	size_t count = 0;

	for (size_t row = 0; row < dataset->n_rows; row++)
		count += dataset->weights[row] > 0;
	return count > most ? lottery_copies(&lottery, most, seed) :
			      xmemdup(dataset->weights, dataset->n_rows, sizeof(double));
}

double *lottery_sample_classes(const struct dataset *dataset, size_t most, uint64_t seed)
{
	autofree double *sizes = xcalloc(dataset->n_classes, sizeof(*sizes));
	double *weights = xcalloc(dataset->n_rows, sizeof(*weights));
	double each = (double)most / dataset->n_classes;
	struct random random = { random_mix(seed) };

	for (size_t row = 0; row < dataset->n_rows; row++)
		sizes[dataset_label(dataset, row)] += sqrt(dataset->weights[row]);
	for (size_t row = 0; row < dataset->n_rows; row++) {
		double weight = dataset->weights[row];
		double chance = each * sqrt(weight) / sizes[dataset_label(dataset, row)];

		if (random_fraction(&random) < chance)
			weights[row] = weight / fmin(chance, 1);
	}
	return weights;
}
