/* SPDX-License-Identifier: BSD-2-Clause */
/* Calibrators, perhaps a dense layer, and lattices, over one array of parameters. */
#pragma once

#include "base/random.h"
#include "model/model.h"
#include "train/lattice/calibrator.h"
#include "train/lattice/constraint.h"

struct ensemble {
	/* From the caller. The ensemble owns the two lists, but not the calibrators' memory. */
	struct calibrator *calibrators;
	uint32_t n_calibrators;
	/* The width of the dense layer. With 0 the calibrators give the coordinates themselves. */
	uint32_t n_units;
	struct lattice_shape shape;
	uint32_t n_outputs;
	enum link link;
	struct roughness roughness;
	/* The penalty on steep calibrators. */
	double smoothing;

	/* The calibrators' come first. A unit has a weight for each calibrator, and then a bias. */
	double *parameters;
	size_t n_parameters, first_weight, first_vertex, first_bias;
	/* What a vertex or a bias of 1 adds to a margin, so that one learning rate suits all. */
	double gain;

	/* For each lattice, how much it counts in the next row. They start at 1. */
	double *votes;

	/* Working memory, for one row at a time. */
	struct grid grid;
	struct blend *blends;
	double *calibrated, *by_calibrated, *coordinates, *by_coordinate, *margins, *by_margin;
	double *scratch;
};

/* Lays out the parameters, and gives them their first values. The ensemble must not move. */
void ensemble_start(struct ensemble *ensemble, struct random *random);
void ensemble_free(struct ensemble *ensemble);

/*
 * The loss of a row, given as each calibrator's code. Adds its gradient, times `weight`, and leaves
 * the calibrators' outputs and the derivatives by them.
 */
double ensemble_learn(struct ensemble *ensemble, const uint16_t *codes, double target,
		      double weight, double *gradient);
double ensemble_add_penalty(struct ensemble *ensemble, double *gradient);
/* Puts the parameters within their bounds and directions. */
void ensemble_project(struct ensemble *ensemble);

/* `n_inputs` is the schema's. */
struct model ensemble_to_model(const struct ensemble *ensemble, uint32_t n_inputs,
			       uint32_t vertex_bits);

static inline uint32_t count_coordinates(const struct ensemble *ensemble)
{
	return ensemble->n_units ?: ensemble->n_calibrators;
}

static inline size_t count_lattices(const struct ensemble *ensemble)
{
	return (size_t)ensemble->n_outputs * ensemble->shape.per_output;
}
