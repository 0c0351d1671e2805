// SPDX-License-Identifier: BSD-2-Clause
/* k nearest neighbours. No data plane can hold the rows, so the model partitions the space. */
#include "train/mapping.h"
#include "train/neighbours.h"

struct knn_settings {
	uint32_t neighbours;
	struct student student;
};

struct voters {
	const struct dataset *dataset;
	const struct layer *coding;
	const struct neighbourhood *neighbourhood;
	uint32_t count;
};

static const struct setting table[] = {
	{ "neighbours", "K", "how many rows vote", SETTING_COUNT,
	  offsetof(struct knn_settings, neighbours), "5", .most = MAX_NEIGHBOURS },
	{ "mapping", "partition|quadtree", "cut cells anywhere, or in halves", SETTING_CHOICE,
	  offsetof(struct knn_settings, student.cuts), "partition" },
	{ "leaves", "N", "the most cells", SETTING_COUNT,
	  offsetof(struct knn_settings, student.leaves), PARTITION_LEAVES, 2 },
	{},
};

/* A row votes with its weight, as its copies would. A tie goes to the first class. */
static uint32_t vote(const struct voters *voters, const double *point, double *votes)
{
	const struct dataset *dataset = voters->dataset;
	struct neighbour nearest[MAX_NEIGHBOURS];
	size_t found = neighbourhood_search(voters->neighbourhood, point, nearest, voters->count);
	double left = voters->count;

	memset(votes, 0, dataset->n_classes * sizeof(*votes));
	for (size_t first = 0, end; first < found && left > 0; first = end) {
		double weight = 0;

		/* Rows that are equally near share the votes that are left. */
		for (end = first; end < found && nearest[end].distance == nearest[first].distance;
		     end++)
			weight += dataset->weights[nearest[end].row];
		for (const struct neighbour *one = nearest + first; one < nearest + end; one++)
			votes[dataset_label(dataset, one->row)] +=
				dataset->weights[one->row] * fmin(left / weight, 1);
		left -= weight;
	}
	return heaviest_class(votes, dataset->n_classes);
}

struct query {
	uint32_t place;
	const double *point;
	uint32_t *class;
};

static int by_place(const void *a, const void *b)
{
	const struct query *x = a, *y = b;

	return (x->place > y->place) - (x->place < y->place);
}

/* Points that are close are taken together, while the rows around them are in the cache. */
static void answer(const void *context, struct batch *batches, size_t n_batches)
{
	const struct voters *voters = context;
	size_t width = voters->coding->n_outputs, count = 0;
	autofree struct query *queries = xcalloc(n_batches * BATCH_ROWS, sizeof(*queries));
	autofree double *points = xcalloc(n_batches * BATCH_ROWS, width * sizeof(*points));
	autofree double *votes = xcalloc(voters->dataset->n_classes, sizeof(*votes));

	for (struct batch *batch = batches; batch < batches + n_batches; batch++) {
		for (size_t i = 0; i < batch->n_rows; i++) {
			double *point = points + count * width;

			tables_layer_apply(voters->coding, batch->keys + i, BATCH_ROWS, point);
			queries[count++] =
				(struct query){ neighbourhood_locate(voters->neighbourhood, point),
						point, &batch->classes[i] };
		}
	}
	qsort(queries, count, sizeof(*queries), by_place);
	for (size_t i = 0; i < count; i++)
		*queries[i].class = vote(voters, queries[i].point, votes);
}

static struct neighbourhood *settle_rows(const struct dataset *dataset, const struct layer *coding)
{
	scoped(coded_rows_free) struct coded_rows rows = coded_rows_new(dataset, coding);

	return neighbourhood_new(&rows);
}

static int fit(const struct training *training, struct model *model)
{
	const struct knn_settings *settings = training->settings;
	/* Counts of 1 and 2 differ more than those of 41 and 42. */
	struct coding plan = { training->cautious ? SCALING_BY_SIZE : SCALING_BY_COUNT };
	scoped(layer_free) struct layer coding = {};

	if (coding_fit(training->dataset, plan, &coding))
		return -1;

	scoped(neighbourhood_freep) struct neighbourhood *neighbourhood =
		settle_rows(training->dataset, &coding);
	struct voters voters = { training->dataset, &coding, neighbourhood, settings->neighbours };
	struct fidelity fidelity =
		distill(training, &(struct teacher){ answer, &voters }, settings->student, model);

	partition_report(training, model, fidelity);
	return 0;
}

const struct trainer knn_trainer = {
	.name = "knn",
	.summary = "nearest neighbours, as a partition of the space",
	.settings = table,
	.settings_size = sizeof(struct knn_settings),
	.fit = fit,
	.attack_weight = 0.15,
	.sizes = (const char *const[]){ "leaves=200", NULL },
};
