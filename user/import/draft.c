// SPDX-License-Identifier: BSD-2-Clause
#include "import/draft.h"

#include <inttypes.h>
#include <math.h>

#include "base/vector.h"

#define MAX_TERMS (1U << 20)
#define MAX_TERM_DEPTH 16
#define MAX_VALUES (1U << 27)

int draft_add_columns(struct draft *draft, int64_t count, enum encoding precision)
{
	if (count < 1)
		return fail("the model has no features");
	if (count > MAX_INPUTS - draft->n_columns)
		return fail("the model has %" PRIu64 " features; the limit is %d",
			    (uint64_t)count + draft->n_columns, MAX_INPUTS);
	while (count--) {
		append(draft->terms, draft->n_terms)->column = draft->n_columns;
		append(draft->columns, draft->n_columns)->precision = precision;
	}
	return 0;
}

long draft_add_term(struct draft *draft, struct draft_term term)
{
	term.column = draft->terms[term.operand].column;
	term.depth = draft->terms[term.operand].depth + 1;
	if (draft->n_terms == MAX_TERMS || term.depth > MAX_TERM_DEPTH)
		return fail(
			"the features go through too many steps before the model; the limit is %d",
			MAX_TERM_DEPTH);
	/* Either could make NaN of a number, which is in no order. */
	if (!isfinite(term.constant) ||
	    (term.constant == 0 && (term.kind == TERM_MULTIPLY || term.kind == TERM_DIVIDE)))
		return fail("a feature is scaled or shifted by %g", term.constant);
	*append(draft->terms, draft->n_terms) = term;
	return draft->n_terms - 1;
}

int draft_start_model(struct draft *draft, enum model_form form, int64_t n_outputs, enum link link)
{
	if (draft->model.form)
		return fail("the file combines several models; export one alone");
	if (n_outputs < 1 || n_outputs > MAX_CLASSES)
		return fail("the model has %" PRId64 " outputs; it may have from 1 to %d",
			    n_outputs, MAX_CLASSES);
	draft->model = model_new(form, n_outputs, link);
	if (form == MODEL_LINEAR) {
		const struct model *hidden = &draft->hidden;

		draft->model.n_weighted = hidden->n_layers ?
						  hidden->layers[hidden->n_layers - 1].n_outputs :
						  draft->n_columns;
		draft->model.weights = xcalloc(draft->model.n_weighted, n_outputs * sizeof(double));
	}
	return 0;
}

long draft_rounds(uint32_t wanted, size_t available)
{
	if (!wanted || wanted == ALL_ROUNDS)
		return (long)available;
	if (wanted > available)
		return fail("--rounds asks for %u rounds, and the model has %zu", wanted,
			    available);
	return wanted;
}

void draft_free(struct draft *draft)
{
	for (uint32_t i = 0; i < draft->n_columns; i++) {
		free(draft->columns[i].name);
		free(draft->columns[i].levels);
		strings_free(&draft->columns[i].labels);
	}
	free(draft->columns);
	free(draft->terms);
	free(draft->origin);
	model_free(&draft->model);
	model_free(&draft->hidden);
	strings_free(&draft->classes);
}

int draft_charge(struct draft *draft, size_t n_values)
{
	draft->n_values += n_values;
	if (draft->n_values > MAX_VALUES)
		return fail("the model has more than the limit of %s values",
			    text_count(MAX_VALUES).text);
	return 0;
}

struct layer dense_layer_of(const struct model *linear)
{
	struct layer layer = dense_layer_new(linear->n_weighted, linear->n_outputs);

	vector_add_scaled(layer.dense.weights, linear->weights, linear->gain,
			  (size_t)layer.n_inputs * layer.n_outputs);
	vector_add_scaled(layer.dense.bias, linear->bias, linear->gain, layer.n_outputs);
	return layer;
}

struct copying {
	struct draft *draft;
	const struct tree_reader *reader;
	struct tree tree;
	struct buffer values, cover;
};

static void copying_free(struct copying *copying)
{
	tree_free(&copying->tree);
	buffer_free(&copying->values);
	buffer_free(&copying->cover);
}

static int make_room(struct copying *copying, size_t n_nodes)
{
	if (copying->tree.n_nodes > copying->reader->max_nodes)
		return fail("its nodes do not form a tree");
	if (draft_charge(copying->draft, n_nodes * copying->tree.n_outputs))
		return -1;
	buffer_extend(&copying->values, n_nodes * copying->tree.n_outputs * sizeof(double));
	buffer_extend(&copying->cover, n_nodes * sizeof(double));
	return 0;
}

static void node_free(struct draft_node *node)
{
	spans_free(&node->set);
}

static int copy_subtree(struct copying *copying, int64_t number, size_t to, unsigned int depth)
{
	scoped(node_free) struct draft_node node = {
		.values = (double *)copying->values.data + to * copying->tree.n_outputs,
	};

	if (depth > MAX_TREE_DEPTH)
		return fail("it is deeper than the limit of %d levels", MAX_TREE_DEPTH);
	if (copying->reader->read_node(copying->reader->context, number, &node))
		return -1;
	if (node.is_leaf) {
		((double *)copying->cover.data)[to] = isfinite(node.cover) ? node.cover : 0;
		return 0;
	}
	if (node.term < 0 || node.term >= copying->draft->n_terms)
		return fail("it tests feature %" PRId64 ", which does not exist", node.term);

	uint32_t first = tree_split(&copying->tree, to, node.term, take(node.set));

	if (make_room(copying, 2) || copy_subtree(copying, node.children[0], first, depth + 1))
		return -1;
	return copy_subtree(copying, node.children[1], first + 1, depth + 1);
}

int draft_add_tree(struct draft *draft, const struct tree_reader *reader)
{
	scoped(copying_free) struct copying copying = {
		.draft = draft,
		.reader = reader,
		.tree = tree_new(reader->first_output, reader->n_outputs),
	};

	if (draft->model.n_trees == MAX_TREES)
		return fail("the model has more than the limit of %d trees", MAX_TREES);
	if (tree_check(&copying.tree, draft->n_terms, draft->model.n_outputs) ||
	    make_room(&copying, 1) || copy_subtree(&copying, reader->root, 0, 0))
		return -1;
	model_add_tree(&draft->model, take(copying.tree), (double *)take(copying.values.data),
		       reader->has_cover ? (double *)take(copying.cover.data) : NULL);
	return 0;
}
