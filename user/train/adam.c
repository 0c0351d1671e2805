// SPDX-License-Identifier: BSD-2-Clause
#include "train/adam.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/vector.h"
#include "train/lottery.h"
#include "train/progress.h"

#define MEAN_DECAY 0.9
#define SQUARE_DECAY 0.999
#define EPSILON 1e-8
#define WARM_UP_SHARE 0.03
#define STEPS_PER_REPORT 64

struct adam {
	const struct descent *descent;
	size_t n_shares;
	struct lottery lottery;
	/* From the root of a row's weight to its weight in a minibatch. */
	double factor;
	struct random random;
	uint32_t *rows;
	double *weights;
	uint64_t noise;
	/* One for each share. The first gets their sum. */
	double *gradients;
	double *means, *squares;
};

/*
 * One row of a flood may stand for a million packets. Drawing by weight would starve the rare
 * rows, and drawing evenly would make steps wild, so the draw and the loss each take a square root.
 */
static void prepare_draws(struct adam *adam)
{
	const struct descent *descent = adam->descent;
	autofree double *roots = xcalloc(descent->n_rows, sizeof(*roots));
	double total = 0;

	for (size_t row = 0; row < descent->n_rows; row++) {
		roots[row] = sqrt(descent->weights[row]);
		total += descent->weights[row];
	}
	adam->lottery = lottery_new(roots, descent->n_rows);
	adam->factor = adam->lottery.total / total / (double)descent->batch_size;
}

static void draw_minibatch(struct adam *adam)
{
	const struct descent *descent = adam->descent;

	lottery_pick_many(&adam->lottery, &adam->random, adam->rows, descent->batch_size);
	for (size_t i = 0; i < descent->batch_size; i++)
		adam->weights[i] = sqrt(descent->weights[adam->rows[i]]) * adam->factor;
	adam->noise = random_next(&adam->random);
}

static void run_share(void *context, size_t share)
{
	const struct adam *adam = context;
	const struct descent *descent = adam->descent;
	const struct team *team = descent->team ?: &(struct team){ .size = 1 };
	size_t part = team->rank * adam->n_shares + share, n_parts = team->size * adam->n_shares;
	size_t first = share_start(descent->batch_size, part, n_parts);
	size_t end = share_start(descent->batch_size, part + 1, n_parts);
	struct minibatch batch = { adam->rows + first, adam->weights + first, end - first, share,
				   .random = { random_mix(adam->noise + part) } };
	double *gradient = adam->gradients + share * descent->n_parameters;

	memset(gradient, 0, descent->n_parameters * sizeof(*gradient));
	descent->add_gradient(descent->context, &batch, gradient);
}

static double rate_at(const struct descent *descent, size_t step)
{
	double done = ((double)step + 0.5) / (double)descent->n_steps;

	return descent->learning_rate * fmin(done / WARM_UP_SHARE, fmin(1, 2 * (1 - done)));
}

static __always_inline void update_some(double *restrict parameters, double *restrict means,
					double *restrict squares, const double *restrict slopes,
					double rate, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		double mean = means[i] + (1 - MEAN_DECAY) * (slopes[i] - means[i]);
		double square =
			squares[i] + (1 - SQUARE_DECAY) * (slopes[i] * slopes[i] - squares[i]);

		/* Where nothing flows the mean would decay to a subnormal, which is very slow. */
		means[i] = fabs(mean) < 1e-100 ? 0 : mean;
		squares[i] = square < 1e-200 ? 0 : square;
		parameters[i] -= rate * mean / (sqrt(square) + EPSILON);
	}
}

/* With a count that it knows to be a multiple of four, the compiler uses vectors. */
ALSO_FOR_AVX2 static void update(struct adam *adam, double rate)
{
	double *parameters = adam->descent->parameters;
	size_t count = adam->descent->n_parameters, most = count & ~3UL;

	update_some(parameters, adam->means, adam->squares, adam->gradients, rate, most);
	update_some(parameters + most, adam->means + most, adam->squares + most,
		    adam->gradients + most, rate, count - most);
}

static void adam_free(struct adam *adam)
{
	lottery_free(&adam->lottery);
	free(adam->rows);
	free(adam->weights);
	free(adam->gradients);
	free(adam->means);
	free(adam->squares);
}

int adam_descend(const struct descent *descent)
{
	size_t count = descent->n_parameters, n_shares = descent->n_shares ?: 1;
	scoped(adam_free) struct adam adam = {
		.descent = descent,
		.n_shares = n_shares,
		.random = { descent->seed },
		.rows = xcalloc(descent->batch_size, sizeof(uint32_t)),
		.weights = xcalloc(descent->batch_size, sizeof(double)),
		.gradients = xcalloc(count * n_shares, sizeof(double)),
		.means = xcalloc(count, sizeof(double)),
		.squares = xcalloc(count, sizeof(double)),
	};
	/* How much of each average is still the zero that it started from. */
	double unfilled_mean = 1, unfilled_square = 1;

	prepare_draws(&adam);
	for (size_t step = 0; step < descent->n_steps; step++) {
		draw_minibatch(&adam);
		workers_run(descent->workers, n_shares, run_share, &adam);
		for (size_t share = 1; share < n_shares; share++)
			vector_add_scaled(adam.gradients, adam.gradients + share * count, 1, count);
		if (descent->team &&
		    descent->team->sum(descent->team->context, adam.gradients, count))
			return -1;
		if (descent->add_penalty)
			descent->add_penalty(descent->context, adam.gradients);

		unfilled_mean *= MEAN_DECAY;
		unfilled_square *= SQUARE_DECAY;
		update(&adam,
		       rate_at(descent, step) * sqrt(1 - unfilled_square) / (1 - unfilled_mean));
		if (descent->project)
			descent->project(descent->context);
		if (descent->job && (descent->n_steps - step - 1) % STEPS_PER_REPORT == 0)
			progress(descent->job, step + 1, descent->n_steps);
	}
	for (size_t i = 0; i < count; i++)
		if (!isfinite(descent->parameters[i]))
			return fail("training diverged\nlower --learning-rate");
	return 0;
}

size_t steps_for_epochs(const struct descent *descent, double epochs, size_t least)
{
	size_t n_rows = 0;

	for (size_t row = 0; row < descent->n_rows; row++)
		n_rows += descent->weights[row] > 0;
	return MAX((size_t)ceil(epochs * (double)n_rows / (double)descent->batch_size), least);
}

static double softmax_loss(const double *margins, uint32_t n_margins, uint32_t class,
			   double *slopes)
{
	double largest = -INFINITY, sum = 0;

	for (uint32_t i = 0; i < n_margins; i++)
		largest = fmax(largest, margins[i]);
	for (uint32_t i = 0; i < n_margins; i++)
		sum += slopes[i] = exp(margins[i] - largest);
	for (uint32_t i = 0; i < n_margins; i++)
		slopes[i] = slopes[i] / sum - (i == class);
	return log(sum) + largest - margins[class];
}

double loss_and_slopes(enum link link, const double *margins, uint32_t n_margins, double target,
		       double *slopes)
{
	double loss = 0;

	if (link == LINK_SOFTMAX)
		return softmax_loss(margins, n_margins, (uint32_t)target, slopes);
	if (link == LINK_SIGMOID) {
		*slopes = link_score(LINK_SIGMOID, margins, 1, 0) - target;
		return link_score(LINK_SOFTPLUS, margins, 1, 0) - target * *margins;
	}
	for (uint32_t i = 0; i < n_margins; i++) {
		slopes[i] = margins[i] - (n_margins == 1 ? target : i == target);
		loss += slopes[i] * slopes[i] / 2;
	}
	return loss;
}
