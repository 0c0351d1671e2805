/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A calibrator turns one input into a coordinate. For a number it is piecewise linear in the
 * coded value, with knots at quantiles. A missing number and each common category have a
 * parameter of their own, and the other categories share one.
 */
#pragma once

#include "train/coding.h"

#define MAX_KNOTS 256

/* The output is (1 - share) * parameters[knot] + share * parameters[knot + 1]. */
struct between {
	uint32_t knot;
	float share;
};

struct calibrator {
	/* Of the coding, which must outlive it. */
	const struct term *term;
	/* One for each of the term's intervals. */
	struct between *places;
	/* The interval of each row of the dataset. */
	uint16_t *codes;
	/* The knots come first. A category has none. */
	uint32_t n_knots;
	uint32_t n_parameters;
	/* 1 if the score must not fall as the input rises, -1 if it must not rise, or 0. */
	int direction;
	/* Where its parameters are among the model's. */
	size_t first;
};

struct calibrator calibrator_new(const struct dataset *dataset, const struct term *term,
				 uint32_t most_knots);
void calibrator_free(struct calibrator *calibrator);

/* Starts as a straight line from 0 to `top`, with everything else in the middle. */
void calibrator_start(const struct calibrator *calibrator, double top, double *parameters);
/* On the mean square of its slope. Adds the gradient, and returns the penalty. */
double calibrator_add_penalty(const struct calibrator *calibrator, double strength, double top,
			      const double *parameters, double *gradient);
/* Keeps it from 0 to `top`, and in its direction. */
void calibrator_project(const struct calibrator *calibrator, double top, double *parameters);
/* Adds a term for the next output. */
void calibrator_to_term(const struct calibrator *calibrator, const double *parameters,
			struct layer *tables);

static inline double calibrator_value(const struct calibrator *calibrator, const double *parameters,
				      uint32_t code)
{
	struct between place = calibrator->places[code];
	const double *knot = &parameters[calibrator->first + place.knot];

	return knot[0] + place.share * (knot[1] - knot[0]);
}

static inline void calibrator_derive(const struct calibrator *calibrator, uint32_t code,
				     double factor, double *gradient)
{
	struct between place = calibrator->places[code];
	double *knot = &gradient[calibrator->first + place.knot];

	knot[0] += factor * (1.0 - place.share);
	knot[1] += factor * place.share;
}
