// SPDX-License-Identifier: BSD-2-Clause
#include "train/centres.h"

#include <math.h>

#include "base/error.h"
#include "train/lottery.h"

#define MAX_ROUNDS 100
/* Rounds stop when one takes less than this share off the mean squared distance. */
#define SETTLED 3e-4
/* Rows are cut into so many shares, however many workers there are. */
#define SHARES 8

/* Distances are found to this many centres at once, and k-means++ tries as many at each step. */
#define LANES 16
/* No coded value, and so no centre, is further from 0 than this. */
#define FURTHEST 4

typedef float four_floats __attribute__((vector_size(16), aligned(4), may_alias));

/* One coordinate of LANES centres, or a row's distances from them. */
struct lanes {
	float at[LANES];
};

struct centres centres_new(uint32_t count, size_t width)
{
	return (struct centres){ count, width, xcalloc(count * width, sizeof(double)) };
}

void centres_free(struct centres *centres)
{
	free(take(centres->values));
}

static struct lanes find_distances(const struct lanes *centres, const float *row, size_t width)
{
	four_floats sums[LANES / 4] = {};
	struct lanes distances;

	for (size_t i = 0; i < width; i++) {
#pragma GCC unroll 4
		for (size_t j = 0; j < LANES / 4; j++) {
			four_floats gap = ((const four_floats *)centres[i].at)[j] - row[i];

			sums[j] += gap * gap;
		}
	}
	memcpy(&distances, sums, sizeof(distances));
	return distances;
}

struct search {
	const struct coded_rows *rows;
	const struct lanes *blocks;
	uint32_t n_centres;
	/* For each row. */
	uint32_t *nearest;
	float *distances;
};

static void find_nearest(void *context, size_t share)
{
	const struct search *search = context;
	size_t count = search->rows->count, width = search->rows->width;

	for (size_t row = share_start(count, share, SHARES);
	     row < share_start(count, share + 1, SHARES); row++) {
		float least = INFINITY;
		uint32_t nearest = 0;

		for (uint32_t first = 0; first < search->n_centres; first += LANES) {
			struct lanes found = find_distances(&search->blocks[first / LANES * width],
							    coded_row(search->rows, row), width);

			for (uint32_t i = 0; i < MIN(LANES, search->n_centres - first); i++) {
				nearest = found.at[i] < least ? first + i : nearest;
				least = MIN(found.at[i], least);
			}
		}
		search->nearest[row] = nearest;
		search->distances[row] = least;
	}
}

static uint32_t majority(const struct allotment *allotment, size_t centre)
{
	return heaviest_class(&allotment->votes[centre * allotment->n_classes],
			      allotment->n_classes);
}

static struct allotment count_rows(const struct dataset *dataset, const struct search *search)
{
	const struct coded_rows *rows = search->rows;
	struct allotment allotment = {
		.sums = xcalloc(search->n_centres * rows->width, sizeof(double)),
		.weights = xcalloc(search->n_centres, sizeof(double)),
		.votes = xcalloc(search->n_centres, dataset->n_classes * sizeof(double)),
		.n_classes = dataset->n_classes,
	};
	double total = 0, agreeing = 0;

	for (size_t row = 0; row < rows->count; row++) {
		size_t centre = search->nearest[row];
		double weight = rows->weights[row];

		for (size_t i = 0; i < rows->width; i++)
			allotment.sums[centre * rows->width + i] +=
				weight * coded_row(rows, row)[i];
		allotment.votes[centre * allotment.n_classes +
				dataset_label(dataset, rows->numbers[row])] += weight;
		allotment.weights[centre] += weight;
		allotment.distance += weight * search->distances[row];
		total += weight;
	}
	for (size_t i = 0; i < search->n_centres; i++)
		agreeing += allotment.votes[i * allotment.n_classes + majority(&allotment, i)];
	allotment.distance /= total;
	allotment.outvoted = 1 - agreeing / total;
	return allotment;
}

struct allotment allotment_new(const struct space *space, const struct centres *centres)
{
	size_t width = centres->width;
	autofree struct lanes *blocks =
		xcalloc(howmany(centres->count, LANES) * width, sizeof(*blocks));
	autofree uint32_t *nearest = xcalloc(space->rows.count, sizeof(*nearest));
	autofree float *distances = xcalloc(space->rows.count, sizeof(*distances));
	struct search search = { &space->rows, blocks, centres->count, nearest, distances };

	for (size_t i = 0; i < centres->count; i++)
		for (size_t j = 0; j < width; j++)
			blocks[i / LANES * width + j].at[i % LANES] =
				(float)centre_at(centres, i)[j];
	workers_run(space->training->workers, SHARES, find_nearest, &search);
	return count_rows(space->training->dataset, &search);
}

void allotment_free(struct allotment *allotment)
{
	free(allotment->sums);
	free(allotment->weights);
	free(allotment->votes);
}

/* Of LANES rows drawn by their distance from the centres so far, the one that lowers it most. */
static size_t choose_seed(const struct coded_rows *rows, const struct lottery *lottery,
			  float *distances, struct random *random)
{
	autofree struct lanes *block = xcalloc(rows->width, sizeof(*block));
	autofree struct lanes *found = xrealloc(NULL, rows->count, sizeof(*found));
	size_t drawn[LANES], best = 0;
	double left[LANES] = {};

	for (size_t i = 0; i < LANES; i++) {
		drawn[i] = lottery_pick(lottery, random);
		for (size_t j = 0; j < rows->width; j++)
			block[j].at[i] = coded_row(rows, drawn[i])[j];
	}
	for (size_t row = 0; row < rows->count; row++) {
		found[row] = find_distances(block, coded_row(rows, row), rows->width);
		for (size_t i = 0; i < LANES; i++)
			left[i] += rows->weights[row] * MIN(found[row].at[i], distances[row]);
	}
	for (size_t i = 1; i < LANES; i++)
		best = left[i] < left[best] ? i : best;
	for (size_t row = 0; row < rows->count; row++)
		distances[row] = MIN(found[row].at[best], distances[row]);
	return drawn[best];
}

static struct centres seed_centres(const struct coded_rows *rows, uint32_t count,
				   struct random *random)
{
	struct centres centres = centres_new(count, rows->width);
	autofree float *distances = xcalloc(rows->count, sizeof(*distances));
	autofree double *chances = xmemdup(rows->weights, rows->count, sizeof(*chances));

	for (size_t row = 0; row < rows->count; row++)
		distances[row] = INFINITY;
	for (centres.count = 0; centres.count < count; centres.count++) {
		scoped(lottery_free) struct lottery lottery = lottery_new(chances, rows->count);

		if (!lottery.total)
			break;

		const float *seed = coded_row(rows, choose_seed(rows, &lottery, distances, random));

		for (size_t i = 0; i < rows->width; i++)
			centre_at(&centres, centres.count)[i] = seed[i];
		for (size_t row = 0; row < rows->count; row++)
			chances[row] = rows->weights[row] * distances[row];
	}
	return centres;
}

struct centres centres_cluster(const struct space *space, uint32_t count, struct random *random)
{
	struct centres centres = seed_centres(&space->rows, count, random);
	double before = INFINITY;

	for (int round = 0; round < MAX_ROUNDS; round++) {
		scoped(allotment_free) struct allotment allotment = allotment_new(space, &centres);

		for (size_t i = 0; i < centres.count * centres.width; i++)
			if (allotment.weights[i / centres.width])
				centres.values[i] =
					allotment.sums[i] / allotment.weights[i / centres.width];
		if (allotment.distance >= before * (1 - SETTLED))
			break;
		before = allotment.distance;
	}
	return centres;
}

struct layer centres_layer(const struct centres *centres, double factor)
{
	struct layer layer = quadratic_layer_new(centres->width, centres->count);

	for (uint32_t i = 0; i < centres->count; i++)
		for (uint32_t j = 0; j < centres->width; j++)
			quadratic_add_distance(&layer, j, i, centre_at(centres, i)[j], -factor);
	layer.bits = SUM_BITS;
	return layer;
}

int centres_to_model(struct space *space, const struct centres *centres, const char *option,
		     struct model *model)
{
	const struct training *training = space->training;
	scoped(allotment_free) struct allotment allotment = allotment_new(space, centres);
	scoped(centres_free) struct centres kept = centres_new(centres->count, centres->width);
	uint32_t n_outputs = training->anomalies ? 1 : allotment.n_classes;
	scoped(layer_free) struct layer nearest = maximum_layer_new(
		centres->count, n_outputs, -4.0 * FURTHEST * FURTHEST * (double)centres->width);
	bool classes_differ = false;

	kept.count = 0;
	for (uint32_t i = 0; i < centres->count; i++) {
		if (!allotment.weights[i])
			continue;
		memcpy(centre_at(&kept, kept.count), centre_at(centres, i),
		       kept.width * sizeof(double));
		nearest.maximum.outputs[kept.count++] = majority(&allotment, i);
		classes_differ |= majority(&allotment, i) != nearest.maximum.outputs[0];
	}
	if (!training->anomalies && !classes_differ)
		return fail(
			"one class has the majority in every cluster, so the model would give everything that class\n"
			"raise --%s, or use another --model",
			option);
	nearest.n_inputs = kept.count;
	findings_add_count(training->findings, "centres", kept.count);
	findings_add_number(training->findings, "mean squared distance", allotment.distance);

	*model = model_new(MODEL_LAYERS, n_outputs,
			   training->anomalies ? LINK_IDENTITY : LINK_SOFTMAX);
	model_add_layer(model, take(space->coding));
	model_add_layer(model, centres_layer(&kept, 1));
	model_add_layer(model, take(nearest));
	if (training->anomalies)
		model_add_layer(model, dense_layer_new(1, 1))->dense.weights[0] = -1;
	else
		model->gain = 1 / fmax(allotment.distance, 1e-3);
	return 0;
}
