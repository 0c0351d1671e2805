// SPDX-License-Identifier: BSD-2-Clause
/*
 * An isolation forest (Liu, Ting and Zhou, 2008). Each tree cuts a few rows apart at random, and a
 * strange row is alone sooner. The score is 2^-(mean depth / usual depth), from 0 to 1.
 */
#include "base/error.h"
#include "train/lottery.h"
#include "train/trainer.h"

#define EULER_GAMMA 0.5772156649015329
#define MAX_SAMPLE 65536

struct iforest_settings {
	uint32_t trees;
	uint32_t sample;
};

/* A number, or one value of a category: what would be a column after one-hot coding. */
struct column {
	uint32_t input;
	int64_t category;
};

struct isolation {
	const struct dataset *dataset;
	struct random random;
	struct model_tree tree;
	uint32_t max_depth;
	/* In any order. */
	struct column *columns;
	size_t n_columns;
};

/* With the customary 100 trees, the seed alone can decide whether a whole flood is caught. */
static const struct setting table[] = {
	{ "trees", "N", "how many trees", SETTING_COUNT, offsetof(struct iforest_settings, trees),
	  "200", .most = MAX_TREES },
	{ "sample", "N", "rows for each tree", SETTING_COUNT,
	  offsetof(struct iforest_settings, sample), "256", 2, MAX_SAMPLE },
	{},
};

/* How deep a random tree over so many rows goes, on average. */
static double usual_depth(double rows)
{
	if (rows <= 2)
		return fmax(rows - 1, 0);
	return 2 * (log(rows - 1) + EULER_GAMMA) - 2 * (rows - 1) / rows;
}

static struct span keys_seen(const struct dataset *dataset, uint32_t input, const uint32_t *rows,
			     size_t count)
{
	struct span seen = { INT64_MAX, INT64_MIN };

	for (size_t i = 0; i < count; i++) {
		seen.lo = MIN(seen.lo, dataset_key(dataset, rows[i], input));
		seen.hi = MAX(seen.hi, dataset_key(dataset, rows[i], input));
	}
	return seen;
}

/* A cut between two keys, uniform over their values. Missing and infinite ones are cut off. */
static int64_t random_cut(const struct input *input, struct span seen, struct random *random)
{
	double lo = input_value(input, seen.lo), hi = input_value(input, seen.hi);
	double value = lo + random_fraction(random) * (hi - lo);
	int64_t key;

	if (!isfinite(lo))
		return seen.lo;
	if (input_key(input, input->encoding == ENCODING_FEATURE ? floor(value) : value, &key))
		return seen.hi - 1;
	return MIN(MAX(key, seen.lo), seen.hi - 1);
}

static void list_columns(struct isolation *isolation, const uint32_t *rows, size_t count)
{
	const struct dataset *dataset = isolation->dataset;

	free(take(isolation->columns));
	isolation->n_columns = 0;
	for (uint32_t input = 0; input < dataset->schema->n_inputs; input++) {
		scoped(distinct_free) struct distinct seen = { .n_words = 1 };
		bool is_category = dataset->schema->inputs[input].encoding == ENCODING_CATEGORY;
		size_t first = isolation->n_columns;

		for (size_t i = 0; i < (is_category ? count : MIN(count, 1)); i++) {
			int64_t key = dataset_key(dataset, rows[i], input);

			if (first + distinct_add(&seen, &(uint64_t){ key }) == isolation->n_columns)
				*append(isolation->columns, isolation->n_columns) =
					(struct column){ input, key };
		}
	}
}

static bool any_has(const struct dataset *dataset, struct column column, const uint32_t *rows,
		    size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (dataset_key(dataset, rows[i], column.input) == column.category)
			return true;
	return false;
}

/* Returns the input, or -1 if the rows are all alike. */
static long random_split(struct isolation *isolation, const uint32_t *rows, size_t count,
			 struct span *inside)
{
	const struct dataset *dataset = isolation->dataset;
	struct random *random = &isolation->random;

	for (size_t left = isolation->n_columns; left; left--) {
		struct column *drawn = &isolation->columns[random_below(random, left)];
		struct column column = *drawn;
		const struct input *input = &dataset->schema->inputs[column.input];
		struct span seen = keys_seen(dataset, column.input, rows, count);

		*drawn = isolation->columns[left - 1];
		isolation->columns[left - 1] = column;
		if (seen.lo == seen.hi)
			continue;
		if (input->encoding != ENCODING_CATEGORY)
			*inside = (struct span){ input_domain(input).lo,
						 random_cut(input, seen, random) };
		else if (any_has(dataset, column, rows, count))
			inside->lo = inside->hi = column.category;
		else
			continue;
		return column.input;
	}
	return -1;
}

static void isolate(struct isolation *isolation, uint32_t node, uint32_t depth, uint32_t *rows,
		    size_t count)
{
	struct model_tree *tree = &isolation->tree;
	struct spans set = {};
	struct span inside;
	size_t n_inside = 0;
	long input = count > 1 && depth < isolation->max_depth ?
			     random_split(isolation, rows, count, &inside) :
			     -1;

	if (input < 0) {
		tree->values[node] = -(depth + usual_depth((double)count));
		tree->cover[node] = (double)count;
		return;
	}
	spans_add(&set, inside.lo, inside.hi);
	for (size_t i = 0; i < count; i++) {
		uint32_t row = rows[i];

		if (spans_contain(&set, dataset_key(isolation->dataset, row, input))) {
			rows[i] = rows[n_inside];
			rows[n_inside++] = row;
		}
	}

	uint32_t first = tree_split(&tree->tree, node, input, set);

	isolate(isolation, first, depth + 1, rows, n_inside);
	isolate(isolation, first + 1, depth + 1, rows + n_inside, count - n_inside);
}

static int fit(const struct training *training, struct model *model)
{
	const struct iforest_settings *settings = training->settings;
	const struct dataset *dataset = training->dataset;
	scoped(lottery_free) struct lottery lottery =
		lottery_new(dataset->weights, dataset->n_rows);
	uint32_t size = (uint32_t)fmin(settings->sample, round(lottery.total));
	autofree uint32_t *rows = xcalloc(size, sizeof(*rows));
	struct isolation isolation = { dataset, { random_mix(training->seed) } };
	bool any_split = false;

	isolation.max_depth = (uint32_t)ceil(log2(fmax(size, 2)));

	*model = model_new(MODEL_TREES, 1, LINK_EXP);
	model->gain = M_LN2 / usual_depth(fmax(size, 2)) / settings->trees;
	for (uint32_t i = 0; i < settings->trees; i++) {
		isolation.tree = (struct model_tree){ tree_new(0, 1),
						      xcalloc(2UL * size + 1, sizeof(double)),
						      xcalloc(2UL * size + 1, sizeof(double)) };
		lottery_draw(&lottery, &isolation.random, rows, size);
		list_columns(&isolation, rows, size);
		isolate(&isolation, 0, 0, rows, size);
		any_split |= isolation.tree.tree.n_nodes > 1;
		*append(model->trees, model->n_trees) = isolation.tree;
	}
	free(isolation.columns);
	return any_split ? 0 :
			   fail("the benign rows are all alike, so there is nothing to isolate");
}

const struct trainer iforest_trainer = {
	.name = "iforest",
	.summary = "an isolation forest, which scores anomalies",
	.learns = LEARNS_ANOMALIES,
	.settings = table,
	.settings_size = sizeof(struct iforest_settings),
	.fit = fit,
};
