// SPDX-License-Identifier: BSD-2-Clause
#include "train/network/lesson.h"

#include <math.h>
#include <zlib.h>

#include "base/error.h"
#include "base/vector.h"
#include "train/disguise.h"

#define BATCH_SIZE 64
#define USUAL_EPOCHS 60
/* Unless the user gives the epochs. */
#define FEWEST_STEPS 3000
#define MOST_STEPS 20000
/* With more, a few rows are learnt by heart, and every other row seems strange beside them. */
#define MOST_EPOCHS_TO_RECONSTRUCT 1000
/* Sharing a minibatch among threads pays only for a network of so many parameters a share. */
#define PARAMETERS_PER_SHARE 16384
#define MAX_SHARES 4
#define WEIGHT_DECAY 1e-6

struct classroom {
	const struct lesson *lesson;
	struct pass passes[MAX_SHARES];
	double *used;
	size_t steps_taken, n_steps;
	/* For each row that has weight, its interval in each term of the coding. */
	uint16_t *codes;
	size_t n_terms;
	/* If packets are to be disguised. */
	struct lottery attacks;
};

double lesson_pass(const struct lesson *lesson, const double *parameters, struct pass *pass,
		   const double *targets, const double *weights, double *gradient)
{
	size_t first = network_forward(lesson->network, parameters, pass);
	size_t stride = lesson->network->n_values, count = stride - first;
	double total = 0;

	for (size_t row = 0; row < pass->n_rows; row++) {
		const double *inputs = pass->values + row * stride, *outputs = inputs + first;
		double *slopes = pass->slopes + row * stride + first, loss = 0;

		for (size_t i = 0; i < count && lesson->reconstruct; i++)
			loss += loss_and_slopes(LINK_IDENTITY, &outputs[i], 1, inputs[i],
						&slopes[i]);
		if (!lesson->reconstruct)
			loss = loss_and_slopes(lesson->link, outputs, count, targets[row], slopes);
		for (size_t i = 0; i < count; i++)
			slopes[i] *= weights[row];
		total += loss * weights[row];
	}
	network_backward(lesson->network, parameters, pass, gradient);
	return total;
}

static uint16_t *codes_of(const struct classroom *classroom, size_t row)
{
	return classroom->codes + row * classroom->n_terms;
}

static int find_codes(struct classroom *classroom)
{
	const struct dataset *dataset = classroom->lesson->training->dataset;
	const struct term *terms = classroom->lesson->coding->tables.terms;

	for (size_t i = 0; i < classroom->n_terms; i++)
		if (term_rows(&terms[i]) > UINT16_MAX)
			return fail("the model to start from is not such a network");
	classroom->codes = xcalloc(dataset->n_rows, classroom->n_terms * sizeof(uint16_t));
	for (size_t row = 0; row < dataset->n_rows; row++)
		for (size_t i = 0; i < classroom->n_terms && dataset->weights[row]; i++)
			codes_of(classroom, row)[i] = range_code(
				&terms[i].intervals, dataset_key(dataset, row, terms[i].input));
	return 0;
}

/* Makes a row of the dataset the next of a pass. */
static void add_row(const struct classroom *classroom, struct pass *pass, size_t row,
		    struct disguise disguise, struct random *random)
{
	const struct lesson *lesson = classroom->lesson;
	double *inputs = pass->values + pass->n_rows++ * lesson->network->n_values;

	memset(inputs, 0, lesson->coding->n_outputs * sizeof(*inputs));
	for (size_t i = 0; i < classroom->n_terms; i++) {
		const struct term *term = &lesson->coding->tables.terms[i];
		size_t code = codes_of(
			classroom, disguise_borrows(disguise, random) ? disguise.donor : row)[i];

		for (size_t j = 0; j < term->width; j++)
			inputs[term->first_output + j] += term->values[code * term->width + j];
	}
}

static void add_gradient(void *context, struct minibatch *batch, double *gradient)
{
	struct classroom *classroom = context;
	const struct lesson *lesson = classroom->lesson;
	struct pass *pass = &classroom->passes[batch->share];
	double labels[BATCH_SIZE] = {};

	/* The rows were drawn from all over memory. Asked for together, they come together. */
	for (size_t i = 0; i < batch->count; i++) {
		labels[i] = dataset_label(lesson->training->dataset, batch->rows[i]);
		__builtin_prefetch(codes_of(classroom, batch->rows[i]));
		__builtin_prefetch(codes_of(classroom, batch->rows[i] + 1) - 1);
	}
	pass->n_rows = 0;
	for (size_t i = 0; i < batch->count; i++)
		add_row(classroom, pass, batch->rows[i],
			disguise_draw(&classroom->attacks, (uint32_t)labels[i], &batch->random),
			&batch->random);
	lesson_pass(lesson, classroom->used ?: lesson->network->parameters, pass, labels,
		    batch->weights, gradient);
}

static void normalise(struct classroom *classroom)
{
	const struct dataset *dataset = classroom->lesson->training->dataset;
	struct network *network = classroom->lesson->network;
	autofree double *most = xcalloc(network->n_values, sizeof(*most));
	struct pass *pass = classroom->passes;

	for (size_t row = 0; row < dataset->n_rows;) {
		for (pass->n_rows = 0; row < dataset->n_rows && pass->n_rows < BATCH_SIZE; row++)
			if (dataset->weights[row])
				add_row(classroom, pass, row, (struct disguise){}, NULL);
		network_forward(network, network->parameters, pass);
		for (size_t done = 0; done < pass->n_rows; done++)
			for (size_t i = 0; i < network->n_values; i++)
				most[i] = MAX(most[i], pass->values[done * network->n_values + i]);
	}
	network_normalise(network, most);
}

/* Small weights generalise, and leave accumulators more bits for precision. */
static void add_decay(void *context, double *gradient)
{
	const struct network *network = ((struct classroom *)context)->lesson->network;

	for (size_t i = 0; i < network->n_layers; i++) {
		size_t first = network->layers[i].weights, count = network->layers[i].bias - first;

		vector_add_scaled(gradient + first, network->parameters + first, WEIGHT_DECAY,
				  count);
	}
}

static void derive(void *context)
{
	struct classroom *classroom = context;
	double done = (double)classroom->steps_taken++ / (double)classroom->n_steps;

	classroom->lesson->derive(classroom->lesson->network, done, classroom->used);
}

static void classroom_free(struct classroom *classroom)
{
	for (size_t i = 0; i < MAX_SHARES; i++)
		pass_free(&classroom->passes[i]);
	lottery_free(&classroom->attacks);
	free(classroom->used);
	free(classroom->codes);
}

static size_t usual_steps(const struct lesson *lesson, const struct descent *descent)
{
	size_t most = lesson->reconstruct ?
			      steps_for_epochs(descent, MOST_EPOCHS_TO_RECONSTRUCT, 1) :
			      MOST_STEPS;

	return MIN(MIN(steps_for_epochs(descent, USUAL_EPOCHS, FEWEST_STEPS), MOST_STEPS), most);
}

/* Of all that decides the steps. */
static uint32_t fingerprint(const struct classroom *classroom, const struct descent *descent)
{
	const struct dataset *dataset = classroom->lesson->training->dataset;
	const struct network *network = classroom->lesson->network;
	double plan[] = { (double)descent->n_steps, descent->learning_rate, network->layers->unit };
	uLong crc = crc32_z(0, (const void *)plan, sizeof(plan));

	crc = crc32_z(crc, (const void *)&descent->seed, sizeof(descent->seed));
	crc = crc32_z(crc, (const void *)network->parameters,
		      network->n_parameters * sizeof(double));
	crc = crc32_z(crc, (const void *)classroom->codes,
		      dataset->n_rows * classroom->n_terms * sizeof(uint16_t));
	crc = crc32_z(crc, (const void *)dataset->weights, dataset->n_rows * sizeof(double));
	for (size_t row = 0; row < dataset->n_rows; row++) {
		uint32_t label = dataset_label(dataset, row);

		crc = crc32_z(crc, (const void *)&label, sizeof(label));
	}
	return crc;
}

int lesson_run(const struct lesson *lesson)
{
	const struct training *training = lesson->training;
	const struct network_settings *settings = training->settings;
	struct network *network = lesson->network;
	scoped(classroom_free) struct classroom classroom = {
		.lesson = lesson,
		.n_terms = lesson->coding->tables.n_terms,
		.attacks = disguise_donors(training),
	};
	struct descent descent = {
		.parameters = network->parameters,
		.n_parameters = network->n_parameters,
		.weights = training->dataset->weights,
		.n_rows = training->dataset->n_rows,
		.batch_size = BATCH_SIZE,
		.n_shares = MIN(1 + network->n_parameters / PARAMETERS_PER_SHARE, MAX_SHARES),
		.learning_rate = settings->learning_rate,
		.seed = training->seed,
		.workers = training->workers,
		.team = training->team,
		.job = training->show_progress ? "training" : NULL,
		.context = &classroom,
		.add_gradient = add_gradient,
		.add_penalty = lesson->derive ? NULL : add_decay,
		.project = lesson->derive ? derive : NULL,
	};

	descent.n_steps = settings->epochs ? steps_for_epochs(&descent, settings->epochs, 1) :
					     usual_steps(lesson, &descent);
	for (size_t i = 0; i < descent.n_shares; i++)
		classroom.passes[i] = pass_new(network, BATCH_SIZE);
	if (lesson->derive) {
		classroom.used = xcalloc(network->n_parameters, sizeof(double));
		classroom.n_steps = descent.n_steps;
		derive(&classroom);
	}
	if (find_codes(&classroom) ||
	    (training->team && team_check_alike(training->team, fingerprint(&classroom, &descent))))
		return -1;
	findings_add_count(training->findings, "steps", descent.n_steps);
	if (adam_descend(&descent))
		return -1;
	if (network->layers->unit == UNIT_RELU)
		normalise(&classroom);
	return 0;
}
