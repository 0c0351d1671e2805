// SPDX-License-Identifier: BSD-2-Clause
#include "train/lattice/calibrator.h"

#include <math.h>

#include "base/memory.h"
#include "train/lattice/constraint.h"

static double coded(const struct term *term, size_t interval)
{
	return term->values[interval * term->width];
}

/*
 * Knots are intervals that rows have, from `first` on. Each takes an equal share of the mass that
 * is left, so that one value which most rows have does not use them up.
 */
static uint32_t choose_knots(const double *masses, size_t first, size_t end, uint32_t most,
			     size_t *knots)
{
	double left = 0, since = 0;
	uint32_t count = 0;

	while (end > first + 1 && !masses[end - 1])
		end--;
	for (size_t i = first; i < end; i++)
		left += masses[i];
	for (size_t i = first; i + 1 < end && count + 1 < most; i++) {
		since += masses[i];
		if (masses[i] && (!count || since * (most - count) >= left)) {
			knots[count++] = i;
			left -= take(since);
		}
	}
	knots[count++] = end - 1;
	return count;
}

static void place_number(struct calibrator *calibrator, const struct input *input,
			 const double *masses, uint32_t most_knots)
{
	const struct term *term = calibrator->term;
	bool gap = input_can_be_missing(input);
	size_t knots[MAX_KNOTS];
	uint32_t count = choose_knots(masses, gap, term_rows(term), most_knots, knots);

	for (uint32_t i = gap, k = 0; i < term_rows(term); i++) {
		k += k + 1 < count && i == knots[k + 1];
		calibrator->places[i].knot = k;
		if (i > knots[k] && k + 1 < count)
			calibrator->places[i].share =
				(float)((coded(term, i) - coded(term, knots[k])) /
					(coded(term, knots[k + 1]) - coded(term, knots[k])));
	}
	calibrator->n_knots = calibrator->n_parameters = count;

	/* If no row lacks the value there is nothing to learn from, and it counts as the usual. */
	if (gap && masses[0])
		calibrator->places[0].knot = calibrator->n_parameters++;
	else if (gap)
		calibrator->places[0] =
			calibrator->places[range_code(&term->intervals, term->usual)];
}

/* The coding gives a common category a 1 in a column of its own. */
static void place_categories(struct calibrator *calibrator)
{
	const struct term *term = calibrator->term;

	for (size_t i = 0; i < term_rows(term); i++)
		for (uint32_t j = 0; j < term->width; j++)
			if (term->values[i * term->width + j])
				calibrator->places[i].knot = j + 1;
	calibrator->n_parameters = term->width + 1;
}

struct calibrator calibrator_new(const struct dataset *dataset, const struct term *term,
				 uint32_t most_knots)
{
	const struct input *input = &dataset->schema->inputs[term->input];
	autofree double *masses = xcalloc(term_rows(term), sizeof(*masses));
	struct calibrator calibrator = {
		.term = term,
		.places = xcalloc(term_rows(term), sizeof(struct between)),
		.codes = xcalloc(dataset->n_rows, sizeof(uint16_t)),
	};

	for (size_t row = 0; row < dataset->n_rows; row++) {
		calibrator.codes[row] =
			range_code(&term->intervals, dataset_key(dataset, row, term->input));
		masses[calibrator.codes[row]] += sqrt(dataset->weights[row]);
	}
	if (input->encoding == ENCODING_CATEGORY)
		place_categories(&calibrator);
	else
		place_number(&calibrator, input, masses, most_knots);
	return calibrator;
}

void calibrator_free(struct calibrator *calibrator)
{
	free(take(calibrator->places));
	free(take(calibrator->codes));
}

void calibrator_start(const struct calibrator *calibrator, double top, double *parameters)
{
	for (uint32_t k = 0; k < calibrator->n_parameters; k++) {
		double share = k < calibrator->n_knots ? (k + 0.5) / calibrator->n_knots : 0.5;

		parameters[calibrator->first + k] =
			top * (calibrator->direction < 0 ? 1 - share : share);
	}
}

double calibrator_add_penalty(const struct calibrator *calibrator, double strength, double top,
			      const double *parameters, double *gradient)
{
	double factor = strength * calibrator->n_knots / (top * top), penalty = 0;

	for (size_t k = calibrator->first + 1; k < calibrator->first + calibrator->n_knots; k++) {
		double rise = parameters[k] - parameters[k - 1];

		penalty += factor * rise * rise;
		gradient[k] += 2 * factor * rise;
		gradient[k - 1] -= 2 * factor * rise;
	}
	return penalty;
}

void calibrator_project(const struct calibrator *calibrator, double top, double *parameters)
{
	double *own = parameters + calibrator->first;

	if (calibrator->direction)
		make_rising(calibrator->direction > 0 ? own : own + calibrator->n_knots - 1,
			    calibrator->n_knots, calibrator->direction);
	for (uint32_t k = 0; k < calibrator->n_parameters; k++)
		own[k] = MIN(MAX(own[k], 0), top);
}

void calibrator_to_term(const struct calibrator *calibrator, const double *parameters,
			struct layer *tables)
{
	const struct term *from = calibrator->term;
	struct term *term = tables_layer_add(tables, from->input, range_copy(&from->intervals),
					     tables->n_outputs, 1);

	for (uint32_t i = 0; i < term_rows(term); i++)
		term->values[i] = calibrator_value(calibrator, parameters, i);
	term->usual = from->usual;
}
