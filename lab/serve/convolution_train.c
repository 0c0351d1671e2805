// SPDX-License-Identifier: BSD-2-Clause
/* The parameters are the filters' terms, and then for each class a weight a feature and a bias. */
#include <math.h>

#include "base/error.h"
#include "base/vector.h"
#include "lab/serve/convolution.h"
#include "lab/serve/statistics.h"
#include "train/adam.h"

#define STEPS 1500
#define MINIBATCH 32
#define LEARNING_RATE 0.02
/* Each step hides this share of the features, so that no filter leans on another. */
#define DROPOUT 0.2

struct course {
	/* Their pixels are end to end in `pixels`. */
	struct image shape;
	struct buffer pixels;
	uint32_t *labels;
	size_t n_images;

	size_t n_filters, n_features, n_classes;
	double *parameters;
};

static void course_free(struct course *course)
{
	buffer_free(&course->pixels);
	free(course->labels);
	free(course->parameters);
}

static size_t class_start(const struct course *course, size_t class)
{
	return course->n_filters * FILTER_TERMS + class * (course->n_features + 1);
}

static void add_filter_gradient(const struct image *image, uint32_t corner, double slope,
				double *gradient)
{
	for (uint32_t i = 0; i < KERNEL_WEIGHTS; i++)
		gradient[i] += slope * image->pixels[window_pixel(image, corner, i)] / WHITE;
	gradient[KERNEL_WEIGHTS] += slope;
}

/* `terms` are the filters for pixels as they are. The parameters take white for 1. */
static void learn_image(const struct course *course, const double *terms, size_t row, double weight,
			struct random *random, double *gradient)
{
	double features[MAX_FILTERS * REGIONS + 1], feature_slopes[MAX_FILTERS * REGIONS] = {};
	double margins[MAX_CLASSES], slopes[MAX_CLASSES];
	uint32_t peaks[MAX_FILTERS * REGIONS];
	size_t n_features = course->n_features;
	struct image image = course->shape;

	image.pixels = course->pixels.data + row * image.width * image.height;
	convolve(terms, course->n_filters, &image, features, peaks);
	for (size_t i = 0; i < n_features; i++)
		features[i] *= random_fraction(random) >= DROPOUT;
	features[n_features] = 1;
	for (size_t k = 0; k < course->n_classes; k++)
		margins[k] = vector_dot(course->parameters + class_start(course, k), features,
					n_features + 1);
	loss_and_slopes(LINK_SOFTMAX, margins, course->n_classes, course->labels[row], slopes);
	for (size_t k = 0; k < course->n_classes; k++) {
		size_t start = class_start(course, k);

		vector_add_scaled(gradient + start, features, weight * slopes[k], n_features + 1);
		vector_add_scaled(feature_slopes, course->parameters + start, weight * slopes[k],
				  n_features);
	}
	for (size_t i = 0; i < n_features; i++)
		if (features[i] > 0)
			add_filter_gradient(&image, peaks[i], feature_slopes[i],
					    gradient + i / REGIONS * FILTER_TERMS);
}

static void add_gradient(void *context, struct minibatch *batch, double *gradient)
{
	const struct course *course = context;
	double terms[MAX_FILTERS * FILTER_TERMS];

	for (size_t i = 0; i < course->n_filters * FILTER_TERMS; i++)
		terms[i] = course->parameters[i] / (i % FILTER_TERMS < KERNEL_WEIGHTS ? WHITE : 1);
	for (size_t i = 0; i < batch->count; i++)
		learn_image(course, terms, batch->rows[i], batch->weights[i], &batch->random,
			    gradient);
}

static int read_all(struct course *course, struct images *images)
{
	const char *name = images->table->stream->name;
	int result;

	course->shape = images->image;
	while ((result = images_next(images)) > 0) {
		put_bytes(&course->pixels, images->image.pixels,
			  (size_t)images->image.width * images->image.height);
		*append(course->labels, course->n_images) = images->label;
	}
	course->n_classes = images->table->labels.count;
	if (!result && (course->n_classes < 2 || course->n_classes > MAX_CLASSES))
		return fail("%s: training needs from 2 to %d different labels, and there are %zu",
			    name, MAX_CLASSES, course->n_classes);
	return result;
}

/* ReLU and the maximum let each filter have a scale of its own. */
static void quantise(const double *filter, double *terms)
{
	double largest = fabs(filter[KERNEL_WEIGHTS]) * WHITE * MAX_WEIGHT / MAX_BIAS;

	for (int i = 0; i < KERNEL_WEIGHTS; i++)
		largest = fmax(largest, fabs(filter[i]));
	for (int i = 0; i < FILTER_TERMS; i++)
		terms[i] =
			round(filter[i] * MAX_WEIGHT / largest * (i < KERNEL_WEIGHTS ? 1 : WHITE));
}

int convolution_train(struct convolution *convolution, struct images *images, uint32_t n_filters,
		      uint64_t seed)
{
	scoped(course_free) struct course course = { .n_filters = n_filters,
						     .n_features = (size_t)n_filters * REGIONS };
	struct random random = { seed };

	if (read_all(&course, images))
		return -1;

	size_t n_parameters = class_start(&course, course.n_classes);
	autofree double *weights = xcalloc(course.n_images, sizeof(*weights));

	for (size_t i = 0; i < course.n_images; i++)
		weights[i] = 1;
	course.parameters = xcalloc(n_parameters, sizeof(double));
	for (size_t i = 0; i < class_start(&course, 0); i++)
		if (i % FILTER_TERMS < KERNEL_WEIGHTS)
			course.parameters[i] = random_fraction(&random) - 0.5;

	struct descent descent = { course.parameters,
				   n_parameters,
				   weights,
				   course.n_images,
				   .n_steps = STEPS,
				   .batch_size = MINIBATCH,
				   .learning_rate = LEARNING_RATE,
				   .seed = random_next(&random),
				   .job = "filters",
				   .context = &course,
				   .add_gradient = add_gradient };

	if (adam_descend(&descent))
		return -1;
	convolution->n_filters = n_filters;
	for (size_t i = 0; i < class_start(&course, 0); i += FILTER_TERMS)
		quantise(&course.parameters[i], &convolution->terms[i]);
	return 0;
}
