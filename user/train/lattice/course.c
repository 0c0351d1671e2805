// SPDX-License-Identifier: BSD-2-Clause
#include "train/lattice/course.h"

#include <math.h>

#include "train/adam.h"
#include "train/disguise.h"
#include "train/lattice/deal.h"

#define BATCH_SIZE 64
#define USUAL_EPOCHS 60
/* Unless the user gives the epochs. Work is about a nanosecond a unit, and bounds large models. */
#define FEWEST_STEPS 4000
#define MOST_STEPS 20000
#define MOST_WORK 1e10
#define FEWEST_COSTLY_STEPS 200

#define DROPOUT 0.35
#define FEWEST_FOR_DROPOUT 12
#define WARM_UP_SHARE 0.3
#define MOST_WARM_UP_RANK 8

#define PILOT_RANK 3
#define PILOT_SHARE 0.2
#define PILOT_ROWS 10000
/* Worths differ a millionfold. Places in lattices should differ only a few times. */
#define WORTH_POWER 0.125

struct sitting {
	const struct course *course;
	struct ensemble *ensemble;
	uint16_t *codes;
};

struct course course_new(const struct training *training, const struct layer *coding,
			 uint32_t most_knots)
{
	struct course course = {
		.training = training,
		.calibrators = xcalloc(coding->tables.n_terms, sizeof(struct calibrator)),
		.n_calibrators = coding->tables.n_terms,
		.attacks = disguise_donors(training),
		.random = { random_mix(training->seed) },
	};

	for (uint32_t i = 0; i < course.n_calibrators; i++)
		course.calibrators[i] =
			calibrator_new(training->dataset, &coding->tables.terms[i], most_knots);
	return course;
}

void course_free(struct course *course)
{
	for (uint32_t i = 0; i < course->n_calibrators; i++)
		calibrator_free(&course->calibrators[i]);
	free(course->calibrators);
	lottery_free(&course->attacks);
}

/* Dropout: lattices that cannot count on each other each learn something that holds by itself. */
static void draw_votes(struct ensemble *ensemble, struct random *random)
{
	if (ensemble->shape.per_output < FEWEST_FOR_DROPOUT)
		return;
	for (size_t l = 0; l < count_lattices(ensemble); l++)
		ensemble->votes[l] = (random_fraction(random) >= DROPOUT) / (1 - DROPOUT);
}

static void learn_row(const struct sitting *sitting, uint32_t row, double weight,
		      struct random *random, double *gradient)
{
	struct ensemble *ensemble = sitting->ensemble;
	uint32_t label = dataset_label(sitting->course->training->dataset, row);
	struct disguise disguise = disguise_draw(&sitting->course->attacks, label, random);

	for (uint32_t i = 0; i < ensemble->n_calibrators; i++)
		sitting->codes[i] =
			ensemble->calibrators[i]
				.codes[disguise_borrows(disguise, random) ? disguise.donor : row];
	draw_votes(ensemble, random);
	ensemble_learn(ensemble, sitting->codes, label, weight, gradient);
}

static void add_gradient(void *sitting, struct minibatch *batch, double *gradient)
{
	for (size_t i = 0; i < batch->count; i++)
		learn_row(sitting, batch->rows[i], batch->weights[i], &batch->random, gradient);
}

static void add_penalty(void *sitting, double *gradient)
{
	ensemble_add_penalty(((struct sitting *)sitting)->ensemble, gradient);
}

static void project(void *sitting)
{
	ensemble_project(((struct sitting *)sitting)->ensemble);
}

static size_t affordable_steps(const struct ensemble *ensemble)
{
	const struct lattice_shape *shape = &ensemble->shape;
	double row = 10.0 * shape->rank, step = (double)lattice_size(shape) * (shape->rank + 4);

	if (shape->interpolation == INTERPOLATE_HYPERCUBE)
		row += ldexp(1, (int)shape->rank);
	step = (step + BATCH_SIZE * row) * (double)count_lattices(ensemble);
	return MAX((size_t)(MOST_WORK / step), FEWEST_COSTLY_STEPS);
}

/* Takes this share of the steps that the course has. */
static int descend(struct course *course, struct ensemble *ensemble, double share, const char *job)
{
	const struct training *training = course->training;
	autofree uint16_t *codes = xcalloc(ensemble->n_calibrators, sizeof(*codes));
	struct descent descent = {
		.parameters = ensemble->parameters,
		.n_parameters = ensemble->n_parameters,
		.weights = training->dataset->weights,
		.n_rows = training->dataset->n_rows,
		.batch_size = BATCH_SIZE,
		.learning_rate = course->learning_rate,
		.seed = random_next(&course->random),
		.workers = training->workers,
		.job = training->show_progress ? job : NULL,
		.context = &(struct sitting){ course, ensemble, codes },
		.add_gradient = add_gradient,
		.add_penalty = add_penalty,
		.project = project,
	};
	size_t usual = MIN(steps_for_epochs(&descent, USUAL_EPOCHS, FEWEST_STEPS), MOST_STEPS);
	size_t steps = course->epochs ? steps_for_epochs(&descent, course->epochs, 1) :
					MIN(usual, affordable_steps(ensemble));

	descent.n_steps = (size_t)ceil(share * (double)steps);
	return adam_descend(&descent);
}

/*
 * A simplex has flat faces and creases, on which calibrators get stuck. The same vertices as a
 * hypercube give a smooth function that is near it, so small lattices begin as that.
 */
int course_run(struct course *course, struct ensemble *ensemble)
{
	struct lattice_shape *shape = &ensemble->shape;
	bool warms_up =
		shape->interpolation == INTERPOLATE_SIMPLEX && shape->rank <= MOST_WARM_UP_RANK;

	if (warms_up)
		shape->interpolation = INTERPOLATE_HYPERCUBE;
	ensemble_start(ensemble, &course->random);
	if (warms_up) {
		if (descend(course, ensemble, WARM_UP_SHARE, "warming up"))
			return -1;
		shape->interpolation = INTERPOLATE_SIMPLEX;
	}
	return descend(course, ensemble, 1 - warms_up * WARM_UP_SHARE, "training");
}

/* The square of the loss's change, to first order, when a row takes another row's feature. */
static void measure_worths(struct course *course, struct ensemble *pilot, double *worths)
{
	const struct dataset *dataset = course->training->dataset;
	autofree double *gradient = xcalloc(pilot->n_parameters, sizeof(*gradient));
	autofree double *before = xcalloc(pilot->n_calibrators, sizeof(*before));
	autofree uint16_t *codes = xcalloc(pilot->n_calibrators, sizeof(*codes));
	scoped(lottery_free) struct lottery rows = lottery_new(dataset->weights, dataset->n_rows);
	struct sitting sitting = { course, pilot, codes };

	for (int turn = 0; turn < PILOT_ROWS; turn++) {
		learn_row(&sitting, lottery_pick(&rows, &course->random), 1, &course->random,
			  gradient);
		for (uint32_t i = 0; i < pilot->n_calibrators; i++) {
			double change =
				pilot->by_calibrated[i] * (pilot->calibrated[i] - before[i]);

			worths[i] += turn ? change * change : 0;
			before[i] = pilot->calibrated[i];
		}
	}
}

/* A short fit of tiny lattices over every feature tells what each is worth. */
static int find_worths(struct course *course, const struct ensemble *ensemble, double *worths)
{
	uint32_t count = course->n_calibrators, rank = MIN(count, PILOT_RANK);
	scoped(ensemble_free) struct ensemble pilot = {
		.calibrators = xmemdup(course->calibrators, count, sizeof(struct calibrator)),
		.n_calibrators = count,
		.shape = { INTERPOLATE_HYPERCUBE, rank, 2, howmany(count, rank) },
		.n_outputs = ensemble->n_outputs,
		.link = ensemble->link,
		.roughness = ensemble->roughness,
		.smoothing = ensemble->smoothing,
	};

	deal_axes(&pilot.shape, pilot.n_outputs, NULL, count, &course->random);
	ensemble_start(&pilot, &course->random);
	if (descend(course, &pilot, PILOT_SHARE, "weighing features"))
		return -1;
	measure_worths(course, &pilot, worths);
	return 0;
}

/* Whether fewer than `most` are worth more. Of equals, the first is worth the most. */
static bool is_among_best(const double *worths, uint32_t count, uint32_t i, uint32_t most)
{
	uint32_t better = 0;

	for (uint32_t j = 0; j < count; j++)
		better += worths[j] > worths[i] || (worths[j] == worths[i] && j < i);
	return better < most;
}

int course_choose_features(struct course *course, uint32_t most, struct ensemble *ensemble)
{
	uint32_t count = course->n_calibrators;
	autofree double *worths = xcalloc(count, sizeof(*worths));
	autofree double *kept = xcalloc(count, sizeof(*kept));

	if (!ensemble->n_units)
		most = MIN(most, lattice_count_axes(&ensemble->shape, 1));
	if ((most < count || (!ensemble->n_units && ensemble->shape.rank < count)) &&
	    find_worths(course, ensemble, worths))
		return -1;

	ensemble->calibrators = xcalloc(count, sizeof(struct calibrator));
	for (uint32_t i = 0; i < count; i++) {
		if (is_among_best(worths, count, i, most)) {
			kept[ensemble->n_calibrators] = pow(worths[i], WORTH_POWER);
			ensemble->calibrators[ensemble->n_calibrators++] = course->calibrators[i];
		}
	}
	deal_axes(&ensemble->shape, ensemble->n_outputs, ensemble->n_units ? NULL : kept,
		  count_coordinates(ensemble), &course->random);
	return 0;
}
