// SPDX-License-Identifier: BSD-2-Clause
/*
 * A tree is a table with at most one entry for each leaf. Where it can, an input's table gives a
 * bit for each test that a group of trees makes of it, so that a path is one ternary match.
 * Otherwise a path is a range of each code.
 */
#include "export/p4/forest.h"

#include <math.h>
#include <string.h>

#include "export/p4/schedule.h"

#define TESTS_PER_FIELD 32
/* Neighbouring trees share their tests up to this many, which fill two blocks of TCAM. */
#define SHARED_TEST_BITS 88
/* More tests than this make a key too wide for one stage's TCAM. */
#define MAX_TEST_BITS 440

static size_t find_test(struct tests *tests, const struct spans *set)
{
	for (size_t i = 0; i < tests->count; i++)
		if (tests->sets[i]->count == set->count &&
		    !memcmp(tests->sets[i]->items, set->items, set->count * sizeof(*set->items)))
			return i;
	*append(tests->sets, tests->count) = set;
	return tests->count - 1;
}

static void drop_tests(struct forest *forest)
{
	for (uint32_t i = 0; forest->tests && i < forest->stage->n_inputs; i++) {
		free(forest->tests[i].sets);
		values_free(&forest->tests[i].answers);
	}
	free(take(forest->tests));
}

void forest_close(struct forest *forest)
{
	drop_tests(forest);
	free(forest->codes);
}

static void answer_tests(struct builder *builder, struct value input, struct tests *tests)
{
	scoped(stage_free) struct stage cuts = { .kind = STAGE_RANGE };

	if (!tests->count)
		return;
	for (size_t i = 0; i < tests->count; i++)
		range_add_cuts(&cuts.range, tests->sets[i], input.span);
	range_sort_cuts(&cuts.range);

	scoped(cases_free) struct cases codes =
		cases_between(builder, input, cuts.range.cuts, cuts.range.n_cuts);

	for (size_t first = 0; first < tests->count; first += TESTS_PER_FIELD) {
		scoped(cases_free) struct cases answers = cases_new(builder, codes.step);
		size_t count = MIN(tests->count - first, TESTS_PER_FIELD);

		for (size_t i = 0; i < codes.count; i++)
			for (size_t j = 0; j < count; j++)
				answers.values[i] |= (int64_t)spans_contain(tests->sets[first + j],
									    codes.values[i])
						     << j;

		struct value field = add_column(
			builder, &answers, label("%s_tests", name_of(builder, input)).text, true);

		builder->program->fields[field.field].bits = count;
		values_add(&tests->answers, field);
	}
}

/* Gives how many tests are new. Stops looking once that is past the limit. */
static size_t add_tests(struct forest *forest, const struct tree *tree, size_t limit)
{
	size_t added = 0;

	for (uint32_t i = 0; i < tree->n_nodes && added <= limit; i++) {
		const struct node *node = &tree->nodes[i];

		if (node_is_leaf(node))
			continue;

		size_t before = forest->tests[node->input].count;

		added += find_test(&forest->tests[node->input], &node->set) == before;
	}
	return added;
}

/* Leaves `tests` NULL if the first tree has too many. Without ranges, codes cost more. */
static void find_tests(struct forest *forest, const struct forest_tree *trees, size_t n_trees)
{
	struct builder *builder = forest->builder;
	size_t limit = builder->options->has_ranges ? MAX_TEST_BITS : 16 * MAX_TEST_BITS;
	/* Narrow keys save TCAM, which is no use once no switch can hold the answers. */
	size_t shared = builder->test_bits <= MAX_METADATA_BITS ? SHARED_TEST_BITS : MAX_TEST_BITS;
	size_t count = 0;

	forest->tests = xcalloc(forest->stage->n_inputs, sizeof(*forest->tests));
	/* A tree has at most a test for each split. */
	for (forest->n_trees = 0; forest->n_trees < n_trees; forest->n_trees++) {
		const struct tree *tree = &trees[forest->n_trees].tree;

		if (forest->n_trees && count + tree_leaves(tree) - 1 > shared)
			break;
		count += add_tests(forest, tree, limit);
	}
	if (count > limit)
		drop_tests(forest);
	else
		builder->test_bits += count;
}

struct forest forest_open(struct builder *builder, const struct stage *stage,
			  const struct forest_tree *trees, size_t n_trees)
{
	struct forest forest = { builder, stage, SIZE_MAX,
				 .codes = xcalloc(stage->n_inputs, sizeof(struct value)) };

	if (!has_headroom(builder) && builder->options->trees != TREES_DEPTH)
		find_tests(&forest, trees, n_trees);
	for (uint32_t i = 0; i < stage->n_inputs; i++) {
		struct value input = stage_input(builder, stage, i);

		if (forest.tests)
			answer_tests(builder, input, &forest.tests[i]);
		else
			forest.codes[i] = input.base ? value_rebase(builder, input, 0) : input;
	}
	return forest;
}

uint32_t add_tree_table(struct forest *forest, const struct tree *tree, const char *name)
{
	struct builder *builder = forest->builder;
	struct node_test *tests = xcalloc(tree->n_nodes, sizeof(*tests));
	uint32_t step = add_table(builder, name, tree->n_nodes);

	for (size_t i = 0; i < builder->codes.count; i++)
		add_key(builder, step, builder->codes.items[i].field, code_match(builder));
	for (uint32_t i = 0; i < tree->n_nodes; i++) {
		const struct node *node = &tree->nodes[i];

		if (node_is_leaf(node))
			continue;
		if (!forest->tests) {
			tests[i].key = add_key(builder, step, forest->codes[node->input].field,
					       code_match(builder));
			continue;
		}

		struct tests *of_input = &forest->tests[node->input];
		size_t test = find_test(of_input, &node->set);

		tests[i].key = add_key(builder, step,
				       of_input->answers.items[test / TESTS_PER_FIELD].field,
				       MATCH_TERNARY);
		tests[i].bit = UINT64_C(1) << test % TESTS_PER_FIELD;
	}
	builder->sheets[step] = (struct sheet){ tree->n_nodes, .tree = tree, .tests = tests,
						.domains = builder->domains[builder->stage],
						.n_domains = forest->stage->n_inputs };
	return step;
}

/* A node that is no leaf never comes, and borrows a leaf's value so as not to widen the field. */
struct value add_leaf_column(struct builder *builder, uint32_t step, const struct forest_tree *tree,
			     uint32_t output, const char *name, bool from_zero)
{
	scoped(cases_free) struct cases leaves = cases_new(builder, step);

	for (size_t i = leaves.count; i--;) {
		uint32_t child = tree->tree.nodes[i].inside;

		leaves.values[i] = child ? leaves.values[child] :
					   tree->values[i * tree->tree.n_outputs + output];
	}
	return add_column(builder, &leaves, name, from_zero);
}

static uint32_t count_with_spares(struct builder *builder, uint32_t n_trees)
{
	const struct program_options *options = builder->options;
	uint32_t room = options->mould ? options->mould->n_trees :
					 (uint32_t)floor(n_trees * (1 + options->headroom));

	if (!builder->codes.count || !n_trees)
		return n_trees;
	if (n_trees > room)
		builder_fail(builder, "it has %u trees, and the program has room for %u", n_trees,
			     room);
	builder->program->n_trees = room;
	return room;
}

void build_forest(struct builder *builder, const struct stage *stage)
{
	static struct node leaf;
	static const struct tree stump = { &leaf, 1 };
	const struct forest_stage *trees = &stage->forest;
	scoped(forest_close) struct forest forest = {};
	autofree struct values *terms = xcalloc(stage->n_outputs, sizeof(*terms));
	autofree int64_t *zeros = xcalloc(stage->n_outputs, sizeof(*zeros));
	uint32_t count = count_with_spares(builder, trees->n_trees);

	for (uint32_t i = 0; i < count && !builder->failed; i++) {
		if (!forest.n_trees) {
			forest_close(&forest);
			forest = forest_open(builder, stage, trees->trees + i, count - i);
		}
		forest.n_trees--;

		/* Spares take turns at the outputs as the trees do, and add nothing. */
		struct forest_tree tree = trees->trees[i % trees->n_trees];
		const struct tree *shape = i < trees->n_trees ? &trees->trees[i].tree : &stump;
		struct label name = label("tree%u", i);
		bool by_depth = builder->options->trees == TREES_DEPTH && shape->n_nodes > 1;
		uint32_t step =
			(by_depth ? add_level_tables : add_tree_table)(&forest, shape, name.text);

		if (shape == &stump)
			tree = (struct forest_tree){
				{ &leaf, 1, tree.tree.first_output, tree.tree.n_outputs }, zeros
			};
		for (uint32_t j = 0; j < tree.tree.n_outputs && !builder->failed; j++) {
			uint32_t output = tree.tree.first_output + j;

			values_add(&terms[output],
				   add_leaf_column(builder, step, &tree, j,
						   label("%s_%u", name.text, output).text, false));
		}
	}
	finish_sums(builder, stage, terms, trees->bias);
}
