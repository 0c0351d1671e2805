// SPDX-License-Identifier: BSD-2-Clause
/*
 * Support vector machines. A linear one is a table for each feature. So is an additive one, which
 * also has a weight for each of a feature's intervals. The RBF kernel is approximated by Nyström's
 * method: a linear machine over the kernel's values at a few landmarks, whose distances are again
 * a table for each feature.
 */
#include <math.h>

#include "base/error.h"
#include "base/vector.h"
#include "train/centres.h"
#include "train/components.h"
#include "train/hinge.h"
#include "train/lottery.h"

/* A sample stands for more rows than these, or than make so many values. */
#define MAX_COPIES 200000
#define MAX_VALUES (1 << 24)

/* Below this exponent the kernel is as good as 0. */
#define LEAST_EXPONENT (-16)
#define KERNEL_INDEX_BITS 16
#define KERNEL_BITS 20
#define MARGIN_BITS 44
/* Weaker axes of the landmarks' kernel matrix would only magnify rounding. */
#define WEAKEST_AXIS 1e-6

enum kernel {
	USUAL_KERNEL,
	LINEAR,
	ADDITIVE,
	RBF,
};

struct svm_settings {
	uint32_t kernel;
	double cost;
	uint32_t landmarks;
	double gamma;
};

static const struct setting table[] = {
	{ "kernel", "auto|linear|additive|rbf",
	  "auto is linear for a table and additive for captures", SETTING_CHOICE,
	  offsetof(struct svm_settings, kernel), "auto" },
	{ "cost", "C", "of a row on the wrong side of the margin", SETTING_NUMBER,
	  offsetof(struct svm_settings, cost), "1", 1e-9, 1e6 },
	{ "landmarks", "N", "for rbf: points at which the kernel is taken (64)", SETTING_COUNT,
	  offsetof(struct svm_settings, landmarks), .most = MAX_CENTRES },
	{ "gamma", "X", "for rbf: the kernel's sharpness (1 over the total variance)",
	  SETTING_NUMBER, offsetof(struct svm_settings, gamma), NULL, 1e-6, 1e3 },
	{},
};

static int settle(void *values, bool cautious)
{
	struct svm_settings *settings = values;

	/* Protocols, flags and ports have no order for a straight line to follow. */
	if (settings->kernel == USUAL_KERNEL)
		settings->kernel = cautious ? ADDITIVE : LINEAR;
	if (settings->kernel == RBF)
		settings->landmarks = settings->landmarks ?: 64;
	else if (settings->landmarks || settings->gamma)
		return fail("--landmarks and --gamma need --kernel rbf");
	return 0;
}

/* What the machine sees of a row: first its coded values, or their kernel values whitened. */
struct view {
	const struct dataset *dataset;
	const struct model *model;
	/* Then a flag for each interval of each term. */
	bool intervals;
	const struct components *whitening;
	uint32_t n_axes;
	int64_t *keys;
	double *coded;
};

static size_t count_intervals(const struct layer *coding)
{
	size_t count = 0;

	for (uint32_t i = 0; i < coding->tables.n_terms; i++)
		count += term_rows(&coding->tables.terms[i]);
	return count;
}

/* The two layers after the coding: a point's distances, and then its kernel values. */
static void apply_kernel(const struct model *model, const double *point, double *kernels)
{
	layer_apply(&model->layers[1], point, kernels);
	layer_apply(&model->layers[2], kernels, kernels);
}

static void describe_row(void *context, size_t row, double *values)
{
	const struct view *view = context;
	const struct layer *coding = view->model->layers;
	double kernels[MAX_CENTRES];

	dataset_keys(view->dataset, row, view->keys, 1);
	tables_layer_apply(coding, view->keys, 1, view->whitening ? view->coded : values);
	if (view->whitening) {
		apply_kernel(view->model, view->coded, kernels);
		for (size_t i = 0; i < view->n_axes; i++)
			values[i] = vector_dot(component_at(view->whitening, i), kernels,
					       view->whitening->width);
	}
	for (size_t i = 0, at = coding->n_outputs; view->intervals && i < coding->tables.n_terms;
	     i++) {
		const struct term *term = &coding->tables.terms[i];

		values[at + range_code(&term->intervals, view->keys[term->input])] = 1;
		at += term_rows(term);
	}
}

/* `dense` has an input for each value of the view, and its weights are the start. */
static void solve(const struct training *training, struct view view, struct layer *dense)
{
	const struct svm_settings *settings = training->settings;
	const struct dataset *dataset = view.dataset = training->dataset;
	size_t n_values = view.n_axes ?: dataset->schema->n_inputs * (view.intervals ? 2 : 1);
	scoped(lottery_free) struct lottery lottery =
		lottery_new(dataset->weights, dataset->n_rows);
	size_t count =
		(size_t)fmin(ceil(lottery.total), (double)MIN(MAX_COPIES, MAX_VALUES / n_values));
	autofree double *drawn = lottery_copies(&lottery, count, training->seed);
	autofree uint32_t *labels = xcalloc(dataset->n_rows, sizeof(*labels));
	autofree uint32_t *copies = xcalloc(dataset->n_rows, sizeof(*copies));
	autofree int64_t *keys = view.keys = xcalloc(dataset->schema->n_inputs, sizeof(*keys));
	autofree double *coded = view.coded =
		xcalloc(view.model->layers->n_outputs, sizeof(*coded));
	struct hinge_problem problem = {
		labels,
		copies,
		dataset->n_rows,
		dense->n_inputs,
		describe_row,
		&view,
		.n_margins = dense->n_outputs,
		.cost = settings->cost * lottery.total / (double)count,
	};

	for (size_t row = 0; row < dataset->n_rows; row++) {
		labels[row] = dataset_label(dataset, row);
		copies[row] = (uint32_t)drawn[row];
	}
	hinge_solve(&problem, training->workers, dense->dense.weights, dense->dense.bias);
}

/* The coding and the weights become one layer, since a flag for each interval is a wide one. */
static void add_interval_weights(struct model *model, const struct layer *dense)
{
	struct layer folded = tables_layer_fold(model->layers, dense);
	size_t width = dense->n_outputs;
	const double *weights = &dense->dense.weights[model->layers->n_outputs * width];

	for (uint32_t i = 0; i < folded.tables.n_terms; i++) {
		const struct term *term = &folded.tables.terms[i];

		vector_add_scaled(term->values, weights, 1, term_rows(term) * width);
		weights += term_rows(term) * width;
	}
	layer_free(model->layers);
	model->layers[0] = folded;
}

static int fit_tables(const struct training *training, bool additive, struct model *model)
{
	struct coding plan = { additive ? SCALING_BY_SIZE : SCALING_BY_LOGARITHM,
			       .bits = additive ? coding_bits_for_bins(training->dataset) : 0 };
	struct layer coding;

	if (coding_fit(training->dataset, plan, &coding))
		return -1;
	model_add_layer(model, coding);

	scoped(layer_free) struct layer dense = dense_layer_new(
		coding.n_outputs + (additive ? count_intervals(&coding) : 0), model->n_outputs);

	dense.bits = model->n_outputs > 1 ? SUM_BITS : 0;
	solve(training, (struct view){ .model = model, .intervals = additive }, &dense);
	if (additive)
		add_interval_weights(model, &dense);
	else
		model_add_layer(model, take(dense));
	return 0;
}

static int fit_from(const struct training *training, struct model *model)
{
	const struct model *from = training->from;

	if (from->n_layers != 2 || from->layers[0].kind != LAYER_TABLES ||
	    from->layers[1].kind != LAYER_DENSE || from->n_outputs != model->n_outputs)
		return fail(
			"--from: an svm can be trained further only if it was made with --kernel linear --mapping tables");
	model_add_layer(model, layer_copy(&from->layers[0]));
	solve(training, (struct view){ .model = model },
	      model_add_layer(model, layer_copy(&from->layers[1])));
	return 0;
}

static double usual_gamma(const struct space *space)
{
	/* The coding puts numbers' means at about 0, but not those of categories. */
	scoped(centres_free) struct centres mean = centres_cluster(space, 1, &(struct random){});
	scoped(allotment_free) struct allotment allotment = allotment_new(space, &mean);

	return 1 / fmax(allotment.distance, 1e-3);
}

/* Axes scaled so that dot products of the kernel values along them approximate the kernel. */
static int find_whitening(const struct model *model, const struct centres *landmarks,
			  struct components *axes, uint32_t *n_axes)
{
	size_t count = landmarks->count;
	autofree double *matrix = xcalloc(count * count, sizeof(*matrix));

	for (size_t i = 0; i < count; i++)
		apply_kernel(model, centre_at(landmarks, i), &matrix[i * count]);
	if (components_of_matrix(matrix, count, axes))
		return -1;
	*n_axes = components_above(axes, WEAKEST_AXIS);
	for (size_t i = 0; i < *n_axes * count; i++)
		axes->axes[i] /= sqrt(axes->variances[i / count]);
	return 0;
}

static int fit_over_landmarks(const struct training *training, const struct centres *landmarks,
			      struct model *model)
{
	scoped(components_free) struct components axes = {};
	size_t n_margins = model->n_outputs;
	uint32_t n_axes;

	if (find_whitening(model, landmarks, &axes, &n_axes))
		return -1;

	scoped(layer_free) struct layer solved = dense_layer_new(n_axes, n_margins);

	solve(training, (struct view){ .model = model, .whitening = &axes, .n_axes = n_axes },
	      &solved);

	struct layer *dense = model_add_layer(model, dense_layer_new(landmarks->count, n_margins));

	for (size_t axis = 0; axis < n_axes; axis++)
		for (size_t i = 0; i < landmarks->count; i++)
			vector_add_scaled(&dense->dense.weights[i * n_margins],
					  &solved.dense.weights[axis * n_margins],
					  component_at(&axes, axis)[i], n_margins);
	memcpy(dense->dense.bias, solved.dense.bias, n_margins * sizeof(double));
	dense->bits = MARGIN_BITS;
	return 0;
}

static int fit_rbf(const struct training *training, struct model *model)
{
	const struct svm_settings *settings = training->settings;
	scoped(space_free) struct space space = {};

	if (space_new(training, &space))
		return -1;

	double gamma = settings->gamma ?: usual_gamma(&space);
	scoped(centres_free) struct centres landmarks = centres_cluster(
		&space, settings->landmarks, &(struct random){ random_mix(training->seed) });
	struct layer kernel =
		activation_layer_new(landmarks.count, FUNCTION_EXP, LEAST_EXPONENT, 0);

	kernel.activation.index_bits = KERNEL_INDEX_BITS;
	kernel.bits = KERNEL_BITS;
	findings_add_number(training->findings, "kernel gamma", gamma);
	model_add_layer(model, take(space.coding));
	model_add_layer(model, centres_layer(&landmarks, gamma));
	model_add_layer(model, kernel);
	return fit_over_landmarks(training, &landmarks, model);
}

static int fit(const struct training *training, struct model *model)
{
	const struct svm_settings *settings = training->settings;

	*model = model_new(MODEL_LAYERS, outputs_for_classes(training->dataset->n_classes),
			   LINK_IDENTITY);
	if (training->from)
		return fit_from(training, model);
	if (settings->kernel == RBF)
		return fit_rbf(training, model);
	return fit_tables(training, settings->kernel == ADDITIVE, model);
}

const struct trainer svm_trainer = {
	.name = "svm",
	.summary = "a support vector machine",
	.settings = table,
	.settings_size = sizeof(struct svm_settings),
	.settle = settle,
	.fit = fit,
	.attack_weight = 0.15,
	.coarse = true,
	.partitions = true,
	.continues = true,
	.sizes = (const char *const[]){ "kernel=additive", "kernel=rbf", NULL },
};
