// SPDX-License-Identifier: BSD-2-Clause
/* How a model's sums become scores: its own attributes, and the operators after it. */
#include <math.h>

#include "import/onnx/graph.h"

int read_post_transform(const struct step *step)
{
	static const char *const names[] = { "NONE", "SOFTMAX", "LOGISTIC", NULL };
	static const enum link links[] = { LINK_IDENTITY, LINK_SOFTMAX, LINK_SIGMOID };
	int choice = attribute_option(step, "post_transform", names);

	return choice < 0 ? -1 : (int)links[choice];
}

static void set_link(struct draft *draft, enum link link)
{
	draft->model.link = link;
	draft->model.regression = link == LINK_IDENTITY || link == LINK_EXP;
	draft->multi_target &= link != LINK_SOFTMAX;
}

int start_regressor(const struct step *step, enum model_form form, const char *count_name)
{
	double n_targets = attribute_number(step, count_name, 1);
	int link = read_post_transform(step);

	if (link < 0 ||
	    draft_start_model(step->graph->draft, form,
			      is_index(n_targets, INT32_MAX) ? (int64_t)n_targets : 0, link))
		return -1;
	if (link != LINK_IDENTITY && n_targets == 1)
		return fail(
			"ONNX Runtime ignores the post_transform of a single target, and the standard does not\n"
			"apply it with a Sigmoid operator instead");
	step->graph->draft->multi_target = true;
	set_link(step->graph->draft, link);
	step_output_scores(step, 0);
	return 0;
}

int add_biases(struct model *model, struct array biases)
{
	if (biases.count && biases.count != model->n_outputs)
		return fail("it has %zu biases for %u outputs", biases.count, model->n_outputs);
	for (size_t i = 0; i < biases.count; i++)
		model->bias[i] += biases.items[i] / model->gain;
	return 0;
}

static bool gives_probabilities(const struct draft *draft)
{
	return !draft->multi_target &&
	       (draft->model.link == LINK_SIGMOID || draft->model.link == LINK_SOFTMAX);
}

static int normalise(const struct step *step)
{
	struct model *model = &step->graph->draft->model;

	/* The others sum to one already. */
	if (model->link == LINK_SIGMOID && model->n_outputs > 1)
		model->link = LINK_SIGMOID_SHARE;
	step_output_scores(step, 0);
	return 0;
}

int run_normalizer(const struct step *step)
{
	static const char *const norms[] = { "MAX", "L1", "L2", NULL };

	if (attribute_option(step, "norm", norms) != 1 || !gives_probabilities(step->graph->draft))
		return fail("only the L1 norm of probabilities is supported");
	return normalise(step);
}

/* In double precision, a Normalizer is spelled Abs, ReduceSum and Div. */
int run_abs(const struct step *step)
{
	step_output(step, 0, step->in);
	return gives_probabilities(step->graph->draft) ? 0 :
							 fail("it can only be of probabilities");
}

int sum_scores(const struct step *step)
{
	struct array axes = step->node->n_input > 1 ? step_input(step, 1).numbers :
						      attribute_numbers(step, "axes");

	if (!gives_probabilities(step->graph->draft) || axes.count != 1 || fabs(axes.items[0]) != 1)
		return fail("it can only add up a row's probabilities");
	step_output(step, 0,
		    (struct tensor){ .meaning = MEANS_TOTAL, .revision = step->in.revision });
	return 0;
}

static bool gives_plain_sums(const struct draft *draft)
{
	return draft->model.link == LINK_IDENTITY &&
	       (draft->model.regression || draft->model.form == MODEL_LINEAR);
}

int run_link(const struct step *step)
{
	struct draft *draft = step->graph->draft;
	const char *name = step->node->op_type;
	enum link link = !strcmp(name, "Exp")	  ? LINK_EXP :
			 !strcmp(name, "Sigmoid") ? LINK_SIGMOID :
						    LINK_SOFTMAX;

	if (!gives_plain_sums(draft) || (link == LINK_EXP && !draft->model.regression))
		return fail("it can only follow plain sums");
	/* The softmax of -m and m is the sigmoid of 2m. */
	if (link == LINK_SOFTMAX && step->graph->paired) {
		link = LINK_SIGMOID;
		draft->model.gain *= 2;
	}
	if (link == LINK_SOFTMAX && (draft->model.n_outputs == 1 || !is_along_a_row(step, 1)))
		return fail("it must be taken over the outputs of one row");
	set_link(draft, link);
	step_output_scores(step, 0);
	return 0;
}

int scale_scores(const struct step *step)
{
	struct tensor second = step_input(step, 1);
	struct array factors = second.numbers;
	struct model *model = &step->graph->draft->model;
	double factor = factors.count == 1 ? factors.items[0] : NAN;
	bool plain = gives_plain_sums(step->graph->draft);

	if (!strcmp(step->node->op_type, "Div")) {
		if (second.meaning == MEANS_TOTAL && second.revision == step->in.revision)
			return normalise(step);
		factor = 1 / factor;
	}
	if (factor == -1 && plain && model->n_outputs == 1) {
		step_output(step, 0,
			    (struct tensor){ .meaning = MEANS_OPPOSITE,
					     .revision = step->in.revision });
		return 0;
	}

	if (factor > 0 && plain)
		model->gain *= factor;
	else if (factor > 0 && model->link == LINK_EXP)
		for (uint32_t i = 0; i < model->n_outputs; i++)
			model->bias[i] += log(factor) / model->gain;
	else if (factor != 1)
		return fail("only a regressor's values can be scaled, by one positive constant");
	step_output_scores(step, 0);
	return 0;
}

int shift_scores(const struct step *step)
{
	struct array biases = step_input(step, 1).numbers;
	struct model *model = &step->graph->draft->model;

	/* After a choice of class it would come too late to change that. */
	if (!biases.count || !model->regression || model->link != LINK_IDENTITY)
		return fail("it can only add a constant to a regressor's plain sums");
	step_output_scores(step, 0);
	return add_biases(model, biases);
}

/* The second of two classes is the one whose score is given anyway. */
int pick_scores(const struct step *step)
{
	struct array places = step_input(step, 1).numbers;

	if (step->graph->draft->classes.count != 2 || places.count != 1 || places.items[0] != 1)
		return fail("it can only pick the score of the second of two classes");
	step_output_scores(step, 0);
	return 0;
}
