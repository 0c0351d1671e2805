// SPDX-License-Identifier: BSD-2-Clause
/* A network's gradients are those that finite differences give. */
#include "tests/support/test.h"

#include <math.h>

#include "train/network/lesson.h"

#define INPUTS 5
#define ROWS 5
#define NUDGE 1e-6

static double loss_of(const struct lesson *lesson, double target, double *gradient)
{
	static const double row[INPUTS] = { 0.3, -1.1, 0, 0.7, -0.2 };
	scoped(pass_free) struct pass pass = pass_new(lesson->network, ROWS);
	double targets[ROWS], weights[ROWS];

	for (size_t i = 0; i < ROWS; i++) {
		for (size_t j = 0; j < INPUTS; j++)
			pass.values[i * lesson->network->n_values + j] = row[(i + j) % INPUTS];
		targets[i] = target;
		weights[i] = 0.1 * (double)(i + 1);
	}
	return lesson_pass(lesson, lesson->network->parameters, &pass, targets, weights, gradient);
}

static void check_gradient(enum unit unit, struct lesson lesson, size_t n_outputs, double target)
{
	scoped(network_free) struct network network = {};
	struct random random = { unit };

	assert_int_equal(network_start(&network, INPUTS, &(struct sizes){ { 11, 6 }, 2 }, unit,
				       n_outputs, 1),
			 0);
	lesson.network = &network;

	autofree double *gradient = xcalloc(network.n_parameters, sizeof(double));
	autofree double *unused = xcalloc(network.n_parameters, sizeof(double));
	double size = 0;

	for (size_t i = 0; i < network.n_parameters; i++)
		network.parameters[i] += random_fraction(&random) / 5;
	loss_of(&lesson, target, gradient);
	for (size_t i = 0; i < network.n_parameters; i++) {
		double own = network.parameters[i], rise;

		network.parameters[i] = own + NUDGE;
		rise = loss_of(&lesson, target, unused);
		network.parameters[i] = own - NUDGE;
		rise -= loss_of(&lesson, target, unused);
		network.parameters[i] = own;
		assert_true(fabs(rise / (2 * NUDGE) - gradient[i]) < 1e-7);
		size += i < network.layers->bias ? fabs(gradient[i]) : 0;
	}
	assert_true(size > 1e-3);
}

static void for_each_unit_and_loss(void **state)
{
	for (enum unit unit = UNIT_RELU; unit <= UNIT_LINEAR; unit++) {
		check_gradient(unit, (struct lesson){ .link = LINK_SIGMOID }, 1, 0);
		check_gradient(unit, (struct lesson){ .link = LINK_SOFTMAX }, 3, 2);
		check_gradient(unit, (struct lesson){ .link = LINK_IDENTITY }, 1, -1.5);
		check_gradient(unit, (struct lesson){ .reconstruct = true }, INPUTS, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(for_each_unit_and_loss) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
