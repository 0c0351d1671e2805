/* SPDX-License-Identifier: BSD-2-Clause */
/* Minibatch descent with Adam (Kingma and Ba, 2015), and the losses that it lowers. */
#pragma once

#include "base/random.h"
#include "model/model.h"
#include "train/team.h"
#include "train/workers.h"

/* Some of a minibatch. The weights of a whole minibatch add up to 1, on average. */
struct minibatch {
	const uint32_t *rows;
	const double *weights;
	size_t count;
	/* Which share this is. Shares may run at once, so each needs working memory of its own. */
	size_t share;
	/* For noise that does not depend on the threads. */
	struct random random;
};

struct descent {
	double *parameters;
	size_t n_parameters;
	/* Rows of weight 0 are never drawn. At least one must have weight. */
	const double *weights;
	size_t n_rows;

	size_t n_steps;
	size_t batch_size;
	/* A minibatch is cut into so many shares, however many workers there are. 0 means 1. */
	size_t n_shares;
	/* The greatest. It rises over the first steps, and then falls to nothing. */
	double learning_rate;
	uint64_t seed;
	struct workers *workers;
	/* If not NULL, each member takes `n_shares` of every minibatch. */
	const struct team *team;
	/* For the line that shows progress, or NULL. */
	const char *job;

	void *context;
	/* Adds the gradient of the rows' weighted loss to `gradient`. */
	void (*add_gradient)(void *context, struct minibatch *batch, double *gradient);
	/* The same for a penalty on the parameters, once a step. May be NULL. */
	void (*add_penalty)(void *context, double *gradient);
	/* After each step, puts the parameters back where they are allowed. May be NULL. */
	void (*project)(void *context);
};

/* Fails if the parameters stop being finite. */
int adam_descend(const struct descent *descent);

/* Steps for so many passes over the rows that have weight, and no fewer than `least`. */
size_t steps_for_epochs(const struct descent *descent, double epochs, size_t least);

/*
 * The loss of one row, and its slope in each margin. LINK_SIGMOID and LINK_SOFTMAX take the cross
 * entropy of class `target`. LINK_IDENTITY takes half the squared distance from `target`, or with
 * several margins from 1 for that class and 0 for the others.
 */
double loss_and_slopes(enum link link, const double *margins, uint32_t n_margins, double target,
		       double *slopes);
