// SPDX-License-Identifier: BSD-2-Clause
/* The operators before a model. Each works on every feature alone. */
#include <math.h>

#include "import/onnx/graph.h"

static struct tensor new_features(const struct step *step, size_t count)
{
	return (struct tensor){
		.meaning = MEANS_FEATURES,
		.terms = graph_allocate(step->graph, count, sizeof(uint32_t)),
		.n_terms = count,
		.narrow = step->in.narrow,
		.whole = step->in.whole,
	};
}

/* Adds a term for each feature, with its own constant or one for all, times `sign`. */
static int apply(const struct step *step, struct tensor *features, enum term_kind kind,
		 struct array constants, double sign)
{
	uint32_t *terms = graph_allocate(step->graph, features->n_terms, sizeof(*terms));

	if (constants.count != 1 && constants.count != features->n_terms)
		return fail("it has %zu constants for %u features", constants.count,
			    features->n_terms);
	for (uint32_t i = 0; i < features->n_terms; i++) {
		struct draft_term term = { kind, features->terms[i],
					   sign * constants.items[i % constants.count],
					   features->narrow };
		long added = draft_add_term(step->graph->draft, term);

		if (added < 0)
			return -1;
		terms[i] = added;
	}
	features->terms = terms;
	features->whole = false;
	return 0;
}

static int output_narrowed(const struct step *step, struct tensor features)
{
	static const double zero = 0;

	if (!features.narrow || features.whole) {
		features.narrow = true;
		if (apply(step, &features, TERM_ADD, (struct array){ &zero, 1 }, 1))
			return -1;
	}
	step_output(step, 0, features);
	return 0;
}

static int output_applied(const struct step *step, enum term_kind kind, struct array constants,
			  double sign)
{
	struct tensor features = step->in;

	if (apply(step, &features, kind, constants, sign))
		return -1;
	step_output(step, 0, features);
	return 0;
}

int run_scaler(const struct step *step)
{
	struct tensor features = step->in;

	if (apply(step, &features, TERM_ADD, attribute_numbers(step, "offset"), -1) ||
	    apply(step, &features, TERM_MULTIPLY, attribute_numbers(step, "scale"), 1))
		return -1;
	return output_narrowed(step, features);
}

int run_imputer(const struct step *step)
{
	if (!isnan(attribute_number(step, "replaced_value_float", 0)))
		return fail("it replaces a value other than NaN");
	return output_applied(step, TERM_FILL, attribute_numbers(step, "imputed_value_floats"), 1);
}

int adjust_features(const struct step *step)
{
	struct array constants = step_input(step, 1).numbers;
	const char *name = step->node->op_type;
	enum term_kind kind = !strcmp(name, "Mul") ? TERM_MULTIPLY :
			      !strcmp(name, "Div") ? TERM_DIVIDE :
						     TERM_ADD;
	int type = constants.count ? step_input(step, 1).constant->data_type : 0;

	if (type != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT &&
	    type != ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE)
		return fail("its second input is not a floating-point constant");
	return output_applied(step, kind, constants, !strcmp(name, "Sub") ? -1 : 1);
}

int cast_features(const struct step *step)
{
	double to = attribute_number(step, "to", 0);
	struct draft *draft = step->graph->draft;
	struct tensor features = step->in;

	if (to == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT)
		return output_narrowed(step, features);
	if (to != ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE)
		return fail("it makes something other than a float of the features");
	for (uint32_t i = 0; i < features.n_terms && features.whole; i++)
		draft->columns[draft->terms[features.terms[i]].column].precision = ENCODING_FLOAT64;
	features.narrow = features.whole = false;
	step_output(step, 0, features);
	return 0;
}

int run_concat(const struct step *step)
{
	size_t count = 0;

	if (!is_along_a_row(step, 1))
		return fail("it joins rows, not columns");
	for (size_t i = 0; i < step->node->n_input; i++) {
		count += step_input(step, i).n_terms;
		if (step_input(step, i).meaning != MEANS_FEATURES || count > MAX_INPUTS)
			return fail("it must join features, and at most %d", MAX_INPUTS);
	}

	struct tensor joined = new_features(step, count);
	uint32_t *end = joined.terms;

	for (size_t i = 0; i < step->node->n_input; i++) {
		struct tensor part = step_input(step, i);

		end = mempcpy(end, part.terms, part.n_terms * sizeof(*end));
	}
	step_output(step, 0, joined);
	return 0;
}

int pick_features(const struct step *step)
{
	struct array places = step_input(step, 1).numbers;

	if (!places.count || places.count > MAX_INPUTS)
		return fail("its second input must be a constant, of at most %d places",
			    MAX_INPUTS);

	struct tensor picked = new_features(step, places.count);

	for (size_t i = 0; i < places.count; i++) {
		if (!is_index(places.items[i], step->in.n_terms))
			return fail("it picks a feature that does not exist");
		picked.terms[i] = step->in.terms[(size_t)places.items[i]];
	}
	step_output(step, 0, picked);
	return 0;
}
