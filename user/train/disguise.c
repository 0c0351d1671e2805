// SPDX-License-Identifier: BSD-2-Clause
#include "train/disguise.h"

/* How often a benign packet is shown in disguise, and how much of it is then an attack's. */
#define DISGUISED_SHARE 0.5
#define MOST_BORROWED 0.6

struct lottery disguise_donors(const struct training *training)
{
	const struct dataset *dataset = training->dataset;

	if (!training->cautious)
		return (struct lottery){};

	autofree double *weights = xcalloc(dataset->n_rows, sizeof(*weights));

	for (size_t row = 0; row < dataset->n_rows; row++)
		weights[row] = dataset_label(dataset, row) ? dataset->weights[row] : 0;
	return lottery_new(weights, dataset->n_rows);
}

struct disguise disguise_draw(const struct lottery *donors, uint32_t label, struct random *random)
{
	if (label || !donors->total || random_fraction(random) >= DISGUISED_SHARE)
		return (struct disguise){};

	uint32_t donor = lottery_pick(donors, random);

	return (struct disguise){ donor, MOST_BORROWED * random_fraction(random) };
}
