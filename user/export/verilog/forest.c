// SPDX-License-Identifier: BSD-2-Clause
/*
 * Each threshold is one comparator, which all trees share. A tree is a nest of choices among
 * constants: its leaves' values, or where it takes fewer bits, their row in a table.
 */
#include "export/verilog/stages.h"

/* So many levels of a tree make one wire. */
#define NEST_DEPTH 6

struct tree_builder {
	struct wiring *wiring;
	const struct tree *tree;
	/* For each node: its test, or what it chooses if it is a leaf. */
	const struct bus *tests;
	uint64_t *choices;
	uint64_t max;
};

uint32_t forest_source(const struct pipeline *pipeline, const struct stage *stage, uint32_t input)
{
	const struct stage *writer = pipeline_writer(pipeline, stage->inputs[input]);

	return writer && writer->kind == STAGE_RANGE ? writer->inputs[0] : stage->inputs[input];
}

struct range_stage split_cuts(const struct wiring *w, const struct node *node, bool *inside)
{
	uint32_t reg = w->stage->inputs[node->input];
	const struct stage *writer = pipeline_writer(w->pipeline, reg);
	struct span codes = w->pipeline->registers[reg];
	struct range_stage cuts = {};

	range_add_cuts(&cuts, &node->set, codes);
	range_sort_cuts(&cuts);
	for (uint32_t i = 0; writer && writer->kind == STAGE_RANGE && i < cuts.n_cuts; i++)
		cuts.cuts[i] = writer->range.cuts[cuts.cuts[i] - 1];
	*inside = spans_contain(&node->set, codes.lo);
	return cuts;
}

/* 1 where the answer is not that for the lowest value. Its offset is 1 if that one is inside. */
static struct bus build_test(struct wiring *w, const struct node *node)
{
	uint32_t source = forest_source(w->pipeline, w->stage, node->input);
	scoped(strings_free) struct strings passed = {};
	struct circuit *c = w->circuit;
	struct bus test = {};
	bool inside;
	struct range_stage cuts = split_cuts(w, node, &inside);

	circuit_topic(c, "%s", w->names[source]);
	for (uint32_t i = 0; i < cuts.n_cuts; i++) {
		struct bus reached = bus_at_least(c, wiring_read(w, source), cuts.cuts[i]);

		inside ^= reached.offset;
		if (reached.max) {
			test = reached;
			strings_add(&passed, whole(c, test).text);
		}
	}
	free(cuts.cuts);

	autofree char *list = strings_join(&passed, ", ");

	if (passed.count > 1)
		test = circuit_wire(c, "in_set", 1, DELAY_GATE, "^{%s}", list);
	return bus_plus(test, inside);
}

static struct bus build_nest(struct tree_builder *t, uint32_t at);

/* Allocated. A subtree whose leaves all choose alike is just that choice. */
static char *nest_formula(struct tree_builder *t, uint32_t at, int depth)
{
	const struct node *node = &t->tree->nodes[at];
	struct circuit *c = t->wiring->circuit;
	uint32_t bits = bits_for(t->max);

	if (node_is_leaf(node))
		return xstrdup(literal(t->choices[at], bits).text);
	if (depth == NEST_DEPTH)
		return xstrdup(whole(c, build_nest(t, at)).text);

	struct bus test = t->tests[at];
	autofree char *no = nest_formula(t, node->inside + !test.offset, depth + 1);
	autofree char *yes = nest_formula(t, node->inside + test.offset, depth + 1);
	int indent = 2 * depth + 6;

	if (!test.max || !strcmp(yes, no))
		return take(no);
	if (!strchr(yes, '?') && !strchr(no, '?'))
		return xasprintf("%s ? %s : %s", whole(c, test).text, yes, no);
	return xasprintf("%s\n%*s? %s\n%*s: %s", whole(c, test).text, indent, "", yes, indent, "",
			 no);
}

static struct bus build_nest(struct tree_builder *t, uint32_t at)
{
	autofree char *formula = nest_formula(t, at, 0);

	return circuit_wire(t->wiring->circuit, at ? "branch" : "leaf", t->max, DELAY_CARRY,
			    "\n    %s", formula);
}

/* Leaves near each other get near numbers, whose high bits then depend on few tests. */
static void number_leaves(struct tree_builder *t, const int64_t *values, uint32_t at,
			  struct distinct *rows)
{
	const struct node *node = &t->tree->nodes[at];

	if (node_is_leaf(node)) {
		t->choices[at] = distinct_add(rows, (const uint64_t *)&values[at * rows->n_words]);
		return;
	}
	number_leaves(t, values, node->inside, rows);
	number_leaves(t, values, node->inside + 1, rows);
}

static void add_tree(struct wiring *w, uint32_t number, const struct bus *tests,
		     struct buses *terms)
{
	const struct forest_tree *from = &w->stage->forest.trees[number];
	const struct tree *tree = &from->tree;
	autofree uint64_t *choices = xcalloc(tree->n_nodes, sizeof(*choices));
	struct tree_builder t = { w, tree, tests, choices };
	scoped(distinct_free) struct distinct rows = { .n_words = tree->n_outputs };
	struct span bounds = forest_tree_bounds(from, 0);

	circuit_topic(w->circuit, "%s_tree%u", w->name, number);
	number_leaves(&t, from->values, 0, &rows);
	t.max = rows.count - 1;

	struct column column = { distinct_at(&rows, 0), tree->n_outputs, rows.count };
	struct bus form = table_tightest_form(column);

	terms += tree->first_output;
	if (tree->n_outputs == 1 && bits_for(form.max) <= bits_for(t.max) + 1) {
		for (uint32_t i = 0; i < tree->n_nodes; i++)
			if (node_is_leaf(&tree->nodes[i]))
				choices[i] = (from->values[i] - bounds.lo) >> form.shift;
		t.max = form.max;
		buses_add(terms,
			  bus_plus(bus_shift_left(build_nest(&t, 0), form.shift), bounds.lo));
		return;
	}

	struct bus row = build_nest(&t, 0);

	for (uint32_t j = 0; j < tree->n_outputs; j++, column.first++)
		buses_add(&terms[j], table_read(w->circuit, "value", row, column));
}

static void nest_forest(struct wiring *w, struct buses *terms)
{
	const struct forest_stage *forest = &w->stage->forest;
	autofree struct bus **tests = xcalloc(forest->n_trees, sizeof(struct bus *));

	for (uint32_t i = 0; i < forest->n_trees; i++) {
		const struct tree *tree = &forest->trees[i].tree;

		tests[i] = xcalloc(tree->n_nodes, sizeof(struct bus));
		for (uint32_t j = 0; j < tree->n_nodes; j++)
			if (!node_is_leaf(&tree->nodes[j]))
				tests[i][j] = build_test(w, &tree->nodes[j]);
	}
	circuit_heading(w->circuit, "%s: the trees", w->name);
	for (uint32_t i = 0; i < forest->n_trees; i++) {
		add_tree(w, i, tests[i], terms);
		free(tests[i]);
	}
}

void wire_forest(struct wiring *w)
{
	autofree struct buses *terms = xcalloc(w->stage->n_outputs, sizeof(*terms));

	if (w->circuit->sizes)
		walk_forest(w, terms);
	else
		nest_forest(w, terms);
	wiring_add_up(w, terms, w->stage->forest.bias);
}
