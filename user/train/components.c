// SPDX-License-Identifier: BSD-2-Clause
#include "train/components.h"

#include <lapacke.h>
#include <math.h>

#include "base/error.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/vector.h"

int components_of_matrix(const double *matrix, size_t width, struct components *components)
{
	typeof(LAPACKE_dsyevd) *solve = LIBRARY_FUNCTION("liblapacke.so.3", LAPACKE_dsyevd);
	autofree double *axes = xcalloc(width * width, sizeof(*axes));
	autofree double *variances = xcalloc(width, sizeof(*variances));

	if (!solve)
		return fail_in("principal components need LAPACKE");
	/* LAPACK reads columns for rows, and gives the least eigenvalue first. */
	for (size_t i = 0; i < width * width; i++)
		axes[i] = -matrix[i];
	if (solve(LAPACK_COL_MAJOR, 'V', 'U', (int)width, axes, (int)width, variances))
		return fail("the principal components could not be found");
	for (size_t i = 0; i < width; i++)
		variances[i] = fmax(-variances[i], 0);
	*components = (struct components){ width, take(axes), take(variances) };
	return 0;
}

int components_find(const struct coded_rows *rows, struct components *components)
{
	size_t width = rows->width;
	double total = 0;

	if (width > MAX_COMPONENT_WIDTH)
		return fail(
			"the features come to %zu numbers, and principal components take at most %d\n"
			"leave some out with --without",
			width, MAX_COMPONENT_WIDTH);

	autofree double *covariance = xcalloc(width * width, sizeof(*covariance));
	autofree double *mean = xcalloc(width, sizeof(*mean));
	autofree double *values = xcalloc(width, sizeof(*values));

	for (size_t row = 0; row < rows->count; row++) {
		for (size_t i = 0; i < width; i++) {
			values[i] = coded_row(rows, row)[i];
			if (values[i])
				vector_add_scaled(&covariance[i * width], values,
						  rows->weights[row] * values[i], i + 1);
		}
		vector_add_scaled(mean, values, rows->weights[row], width);
		total += rows->weights[row];
	}
	for (size_t i = 0; i < width; i++) {
		mean[i] /= total;
		for (size_t j = 0; j <= i; j++)
			covariance[i * width + j] =
				covariance[i * width + j] / total - mean[i] * mean[j];
	}
	if (components_of_matrix(covariance, width, components))
		return -1;
	components->mean = take(mean);
	return 0;
}

void components_free(struct components *components)
{
	free(components->axes);
	free(components->variances);
	free(components->mean);
}

uint32_t components_above(const struct components *components, double share)
{
	uint32_t count = 0;

	/* What is left of a variance of 0 after rounding does not count. */
	while (count < components->width &&
	       components->variances[count] > fmax(share * components->variances[0], 1e-12))
		count++;
	return count;
}

double components_share(const struct components *components, uint32_t count)
{
	double total = 0, kept = 0;

	for (size_t i = 0; i < components->width; i++) {
		total += components->variances[i];
		kept = i < count ? total : kept;
	}
	return kept ? kept / total : 0;
}

void components_report(const struct components *components, uint32_t count,
		       struct findings *findings)
{
	findings_add_count(findings, "components kept", count);
	findings_add_rate(findings, "variance explained", components_share(components, count));
}

struct layer components_layer(const struct components *components, uint32_t count, uint32_t spare)
{
	struct layer layer = quadratic_layer_new(components->width, count + spare);

	for (size_t j = 0; j < count; j++) {
		const double *axis = component_at(components, j);

		for (size_t i = 0; i < components->width; i++)
			layer.quadratic.weights[i * layer.n_outputs + j] = axis[i];
		layer.quadratic.bias[j] = -vector_dot(axis, components->mean, components->width);
	}
	return layer;
}
