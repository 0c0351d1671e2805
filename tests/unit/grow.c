// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include "train/grower/grow.h"

#define CLOSE 1e-6
#define INPUTS 3

struct problem {
	struct schema schema;
	struct dataset dataset;
	struct model model;
	enum gaps gaps;
};

static void problem_start(struct problem *problem, enum encoding encoding)
{
	for (int i = 0; i < INPUTS; i++) {
		struct input *input = schema_add(&problem->schema, "x", encoding);

		input->feature = FEATURE_L4_SPORT;
	}
	problem->dataset = dataset_new(&problem->schema);
}

static void problem_free(struct problem *problem)
{
	model_free(&problem->model);
	dataset_free(&problem->dataset);
	schema_free(&problem->schema);
}

static void add(struct problem *problem, int64_t key, uint32_t label, double weight)
{
	dataset_add(&problem->dataset, (int64_t[INPUTS]){ key }, 1, label, weight);
}

/* Noisy classes, with few enough values that each has a bin of its own. */
static void add_noise(struct problem *problem, size_t n_rows, uint32_t n_classes, uint64_t seed)
{
	struct random random = { seed };

	while (n_rows--) {
		int64_t keys[INPUTS];

		for (int i = 0; i < INPUTS; i++)
			keys[i] = (int64_t)random_below(&random, 40);
		dataset_add(&problem->dataset, keys, 1,
			    (keys[0] / 9 + keys[1] / 14 + !random_below(&random, 5)) % n_classes,
			    (double)(1 + random_below(&random, 4)));
	}
}

/* The tree lasts until the next one is grown. */
static const struct model_tree *grow(struct problem *problem, struct tree_limits limits,
				     struct workers *workers)
{
	scoped(bins_free) struct bins bins = bins_new(&problem->dataset, workers);
	struct model *model = &problem->model;

	*append(model->trees, model->n_trees) = grow_class_tree(
		(struct growth){ &bins, limits, .gaps = problem->gaps, .workers = workers },
		bins.weights);
	return &model->trees[model->n_trees - 1];
}

static double value_at(const struct model_tree *tree, int64_t key)
{
	return tree->values[tree_find_leaf(&tree->tree, (int64_t[INPUTS]){ key }, 1)];
}

static void a_threshold_falls_midway(void **state)
{
	scoped(problem_free) struct problem problem = {};

	problem_start(&problem, ENCODING_FEATURE);
	add(&problem, 100, 0, 3);
	add(&problem, 200, 1, 1);
	add(&problem, 150, 1, 0);

	const struct model_tree *tree = grow(&problem, (struct tree_limits){}, NULL);

	assert_int_equal(tree_leaves(&tree->tree), 2);
	assert_true(value_at(tree, 0) == 0 && value_at(tree, 149) == 0);
	assert_true(value_at(tree, 150) == 1 && value_at(tree, 65535) == 1);
	assert_true(tree->cover[1] == 3 && tree->cover[2] == 1);
}

static void a_gap_can_go_to_either_side(void **state)
{
	for (uint32_t low_label = 0; low_label < 2; low_label++) {
		for (enum gaps gaps = GAPS_TO_LOWER; gaps <= GAPS_TO_HIGHER; gaps++) {
			scoped(problem_free) struct problem problem = { .gaps = gaps };

			problem_start(&problem, ENCODING_FEATURE);
			add(&problem, 100, low_label, 1);
			add(&problem, 200, !low_label, 1);

			const struct model_tree *tree =
				grow(&problem, (struct tree_limits){}, NULL);

			assert_true(value_at(tree, 100) == low_label &&
				    value_at(tree, 200) != low_label);
			assert_true(value_at(tree, 101) == (gaps == GAPS_TO_HIGHER));
			assert_true(value_at(tree, 199) == (gaps == GAPS_TO_HIGHER));
		}
	}
}

static double gini_score(const struct dataset *dataset, size_t input, const struct spans *inside)
{
	double weights[2][4] = {}, totals[2] = {}, score = 0;

	for (size_t row = 0; row < dataset->n_rows; row++) {
		bool side = spans_contain(inside, dataset_key(dataset, row, input));

		weights[side][dataset_label(dataset, row)] += dataset->weights[row];
		totals[side] += dataset->weights[row];
	}
	for (int i = 0; i < 8; i++)
		score += pow(weights[i / 4][i % 4], 2) / fmax(totals[i / 4], 1);
	return score;
}

static void the_first_split_is_the_best_of_all(void **state)
{
	for (uint32_t seed = 0; seed < 12; seed++) {
		scoped(problem_free) struct problem problem = {};
		double best = 0;

		problem_start(&problem, ENCODING_FEATURE);
		add_noise(&problem, 300, 2 + seed % 3, seed);
		for (size_t input = 0; input < INPUTS; input++)
			for (struct span span = {}; span.hi < 40; span.hi++)
				best = fmax(best, gini_score(&problem.dataset, input,
							     &(struct spans){ &span, 1 }));

		const struct node *root =
			grow(&problem, (struct tree_limits){ .leaves = 2 }, NULL)->tree.nodes;

		assert_float_equal(gini_score(&problem.dataset, root->input, &root->set), best,
				   CLOSE);
	}
}

/* Deep leaves come from many subtractions of histograms, and from rows that were merged. */
static void each_leaf_holds_the_shares_of_its_rows(void **state)
{
	scoped(problem_free) struct problem problem = {};
	double weights[2 * 150][3] = {};

	problem_start(&problem, ENCODING_FEATURE);
	add_noise(&problem, 5000, 3, 1);

	const struct model_tree *tree = grow(&problem, (struct tree_limits){ .leaves = 150 }, NULL);

	for (size_t row = 0; row < problem.dataset.n_rows; row++) {
		int64_t keys[INPUTS];

		dataset_keys(&problem.dataset, row, keys, 1);
		weights[tree_find_leaf(&tree->tree, keys, 1)]
		       [dataset_label(&problem.dataset, row)] += problem.dataset.weights[row];
	}
	assert_int_equal(tree_leaves(&tree->tree), 150);
	for (size_t node = 0; node < tree->tree.n_nodes; node++)
		for (size_t class = 0; class < 3; class ++)
			assert_float_equal(tree->values[node * 3 + class] * tree->cover[node],
					   weights[node][class], 1e-3);
}

/* Dense rows are counted some inputs at a time, and sparse ones by their lists. */
static void the_telling_input_is_found_among_many(void **state)
{
	enum {
		WIDTH = 150,
		ROWS = 400
	};

	for (uint32_t sparse = 0; sparse < 2; sparse++) {
		for (uint32_t telling = 1; telling < WIDTH; telling += WIDTH / 2 - 1) {
			scoped(problem_free) struct problem problem = {};
			struct random random = { telling };
			int64_t keys[WIDTH];

			for (int i = 0; i < WIDTH; i++)
				schema_add(&problem.schema, "x", ENCODING_FLOAT32);
			problem.dataset = dataset_new(&problem.schema);
			for (int row = 0; row < ROWS; row++) {
				for (int i = 0; i < WIDTH; i++)
					keys[i] = (int64_t)random_below(&random, 9) *
						  (!sparse || !random_below(&random, 4));
				dataset_add(&problem.dataset, keys, 1, keys[telling] > 4, 1);
			}

			const struct model_tree *tree =
				grow(&problem, (struct tree_limits){}, NULL);

			assert_int_equal(tree_leaves(&tree->tree), 2);
			assert_int_equal(tree->tree.nodes->input, telling);
			assert_true(tree->cover[1] + tree->cover[2] == ROWS);
		}
	}
}

static void limits_hold(void **state)
{
	scoped(problem_free) struct problem problem = {};

	problem_start(&problem, ENCODING_FEATURE);
	add_noise(&problem, 5000, 2, 2);
	assert_int_equal(tree_depth(&grow(&problem, (struct tree_limits){ 5 }, NULL)->tree), 5);

	const struct model_tree *tree =
		grow(&problem, (struct tree_limits){ .min_weight = 200 }, NULL);

	assert_true(tree_leaves(&tree->tree) > 10);
	for (size_t node = 0; node < tree->tree.n_nodes; node++)
		assert_true(!node_is_leaf(&tree->tree.nodes[node]) || tree->cover[node] >= 200);
}

static void the_leaf_that_gains_most_splits_first(void **state)
{
	for (int heavy = 0; heavy < 2; heavy++) {
		scoped(problem_free) struct problem problem = {};

		problem_start(&problem, ENCODING_FEATURE);
		add(&problem, 1, 1, heavy ? 1 : 9);
		add(&problem, 2, 0, 100);
		add(&problem, 3, 1, 100);
		add(&problem, 4, 0, heavy ? 9 : 1);

		const struct model_tree *tree =
			grow(&problem, (struct tree_limits){ .leaves = 3 }, NULL);

		assert_true(heavy ? value_at(tree, 4) == 0 : value_at(tree, 1) == 1);
	}
}

static void missing_values_go_to_the_side_that_suits_them(void **state)
{
	for (uint32_t label = 0; label < 2; label++) {
		scoped(problem_free) struct problem problem = {};

		problem_start(&problem, ENCODING_FLOAT32);
		add(&problem, key_of_float32(-INFINITY), 0, 1);
		add(&problem, key_of_float32(-1), 0, 1);
		add(&problem, key_of_float32(2), 1, 1);
		add(&problem, key_of_float32(INFINITY), 1, 1);
		add(&problem, key_of_float32(NAN), label, 1);

		const struct model_tree *tree = grow(&problem, (struct tree_limits){}, NULL);

		assert_int_equal(tree_leaves(&tree->tree), 2);
		assert_true(value_at(tree, key_of_float32(NAN)) == label);
		assert_true(value_at(tree, key_of_float32(0.49F)) == 0);
		assert_true(value_at(tree, key_of_float32(0.51F)) == 1);
	}
}

static void one_split_separates_any_set_of_categories(void **state)
{
	scoped(problem_free) struct problem problem = {};

	problem_start(&problem, ENCODING_CATEGORY);
	for (int key = 0; key < 200; key++)
		add(&problem, key, key % 3 == 1, 1);

	const struct model_tree *tree = grow(&problem, (struct tree_limits){}, NULL);

	assert_int_equal(tree_leaves(&tree->tree), 2);
	for (int key = 0; key < 200; key++)
		assert_true(value_at(tree, key) == (key % 3 == 1));
}

static void a_frequent_key_is_told_from_thousands_of_neighbours(void **state)
{
	scoped(problem_free) struct problem problem = {};

	problem_start(&problem, ENCODING_FEATURE);
	for (int key = 0; key < 9000; key++)
		add(&problem, key, key == 1900, key == 1900 ? 500 : 1);

	const struct model_tree *tree = grow(&problem, (struct tree_limits){}, NULL);

	assert_int_equal(tree_leaves(&tree->tree), 3);
	assert_true(!value_at(tree, 1899) && value_at(tree, 1900) && !value_at(tree, 1901));
}

static void rows_that_cannot_be_told_apart_give_one_leaf(void **state)
{
	scoped(problem_free) struct problem problem = {};

	problem_start(&problem, ENCODING_FLOAT32);
	assert_true(value_at(grow(&problem, (struct tree_limits){}, NULL), 0) == 0);
	add(&problem, 7, 0, 3);
	add(&problem, 7, 1, 1);

	const struct model_tree *tree = grow(&problem, (struct tree_limits){}, NULL);

	assert_int_equal(tree->tree.n_nodes, 1);
	assert_true(tree->values[0] == 0.25);
}

static void threads_change_nothing(void **state)
{
	scoped(problem_free) struct problem problem = {};
	scoped(workers_freep) struct workers *workers = workers_new(5);
	struct buffer written[2] = {};

	problem_start(&problem, ENCODING_FEATURE);
	add_noise(&problem, 40000, 2, 3);
	for (int i = 0; i < 2; i++) {
		const struct model_tree *tree =
			grow(&problem, (struct tree_limits){ .leaves = 100 }, i ? workers : NULL);

		tree_write(&tree->tree, &written[i]);
		put_bytes(&written[i], tree->values, tree->tree.n_nodes * sizeof(double));
	}
	assert_int_equal(written[0].len, written[1].len);
	assert_memory_equal(written[0].data, written[1].data, written[0].len);
	buffer_free(&written[0]);
	buffer_free(&written[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_threshold_falls_midway),
		cmocka_unit_test(a_gap_can_go_to_either_side),
		cmocka_unit_test(the_first_split_is_the_best_of_all),
		cmocka_unit_test(each_leaf_holds_the_shares_of_its_rows),
		cmocka_unit_test(the_telling_input_is_found_among_many),
		cmocka_unit_test(limits_hold),
		cmocka_unit_test(the_leaf_that_gains_most_splits_first),
		cmocka_unit_test(missing_values_go_to_the_side_that_suits_them),
		cmocka_unit_test(one_split_separates_any_set_of_categories),
		cmocka_unit_test(a_frequent_key_is_told_from_thousands_of_neighbours),
		cmocka_unit_test(rows_that_cannot_be_told_apart_give_one_leaf),
		cmocka_unit_test(threads_change_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
