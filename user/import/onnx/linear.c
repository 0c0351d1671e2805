// SPDX-License-Identifier: BSD-2-Clause
/* Linear models. Scaling before them is folded into their weights. */
#include "import/onnx/graph.h"

int add_weighted(struct draft *draft, size_t output, const struct draft_term *term, double weight)
{
	struct model *model = &draft->model;

	for (; term->kind != TERM_COLUMN; term = &draft->terms[term->operand]) {
		if (term->kind == TERM_ADD)
			model->bias[output] += weight * term->constant;
		else if (term->kind == TERM_MULTIPLY)
			weight *= term->constant;
		else if (term->kind == TERM_DIVIDE)
			weight /= term->constant;
		else
			return fail(
				"weights cannot follow an Imputer\nfill in the table, and export the model without it");
	}
	model->weights[(size_t)term->column * model->n_outputs + output] += weight;
	return 0;
}

/* One row of coefficients for each output, from row `first` on. */
static int read_rows(const struct step *step, size_t first)
{
	struct array weights = attribute_numbers(step, "coefficients");
	struct array biases = attribute_numbers(step, "intercepts");
	struct draft *draft = step->graph->draft;
	size_t width = step->in.n_terms, n_rows = first + draft->model.n_outputs;

	if (weights.count != n_rows * width || (biases.count && biases.count != n_rows))
		return fail(
			"it has %zu coefficients and %zu intercepts for %zu features and %zu outputs",
			weights.count, biases.count, width, n_rows);
	for (size_t row = first; row < n_rows; row++) {
		draft->model.bias[row - first] = biases.count ? biases.items[row] : 0;
		for (size_t i = 0; i < width; i++)
			if (add_weighted(draft, row - first, &draft->terms[step->in.terms[i]],
					 weights.items[row * width + i]))
				return -1;
	}
	return 0;
}

static bool halves_are_opposite(struct array array)
{
	for (size_t i = 0; i < array.count / 2; i++)
		if (array.items[i] != -array.items[array.count / 2 + i])
			return false;
	return true;
}

int run_linear_classifier(const struct step *step)
{
	struct array weights = attribute_numbers(step, "coefficients");
	struct draft *draft = step->graph->draft;
	int link = read_post_transform(step);

	if (link < 0 || read_class_labels(step))
		return -1;

	/* Two classes are stored as -w and +w, and one margin will do for both. */
	size_t n_rows = weights.count / step->in.n_terms;
	bool mirrored = n_rows == 2 && halves_are_opposite(weights) &&
			halves_are_opposite(attribute_numbers(step, "intercepts"));

	if (n_rows != draft->classes.count)
		return fail("it has %zu rows of coefficients for %zu classes", n_rows,
			    draft->classes.count);
	if (draft_start_model(draft, MODEL_LINEAR, (int64_t)n_rows - mirrored, link))
		return -1;
	if (mirrored && link == LINK_SOFTMAX) {
		draft->model.link = LINK_SIGMOID;
		draft->model.gain = 2;
	}
	return read_rows(step, mirrored);
}

int run_linear_regressor(const struct step *step)
{
	return start_regressor(step, MODEL_LINEAR, "targets") ?: read_rows(step, 0);
}

/* MatMul and Gemm, by a constant matrix. */
int run_product(const struct step *step)
{
	const Onnx__TensorProto *matrix = step_input(step, 1).constant;
	struct array weights = step_input(step, 1).numbers;
	struct array biases = step_input(step, 2).numbers;
	struct draft *draft = step->graph->draft;
	bool first = step->in.meaning == MEANS_FEATURES;
	size_t width = first ? step->in.n_terms : draft->model.n_outputs;
	size_t n_outputs = weights.count / width;
	bool transposed = attribute_number(step, "transB", 0) != 0;

	if (!n_outputs || weights.count % width || matrix->n_dims < 1U + transposed ||
	    matrix->n_dims > 2 || (size_t)matrix->dims[transposed] != width ||
	    (step->node->n_input > 2 && !biases.count))
		return fail("its weights are not a constant matrix for %zu features", width);
	if (attribute_number(step, "transA", 0) != 0 || attribute_number(step, "alpha", 1) != 1 ||
	    attribute_number(step, "beta", 1) != 1)
		return fail("transA, alpha and beta are not supported");
	if (n_outputs > MAX_CLASSES)
		return fail("a layer has %zu units; the limit is %d", n_outputs, MAX_CLASSES);
	if (draft_charge(draft, weights.count) || (!first && hide_scores(step)) ||
	    draft_start_model(draft, MODEL_LINEAR, (int64_t)n_outputs, LINK_IDENTITY))
		return -1;

	draft->model.regression = draft->multi_target = true;
	for (size_t i = 0; i < weights.count; i++) {
		size_t input = transposed ? i % width : i / n_outputs;
		size_t output = transposed ? i / width : i % n_outputs;

		if (!first)
			draft->model.weights[input * n_outputs + output] = weights.items[i];
		else if (add_weighted(draft, output, &draft->terms[step->in.terms[input]],
				      weights.items[i]))
			return -1;
	}
	step_output_scores(step, 0);
	return add_biases(&draft->model, biases);
}
