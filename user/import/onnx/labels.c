// SPDX-License-Identifier: BSD-2-Clause
/* A classifier's classes: in its attributes, or spelled out in the operators after a product. */
#include "import/onnx/graph.h"

/* Takes the texts if there are any, and else the numbers. */
static int name_classes(struct draft *draft, const ProtobufCBinaryData *texts, size_t n_texts,
			struct array numbers)
{
	size_t count = n_texts ?: numbers.count;

	if (count < 2 || count > MAX_CLASSES)
		return fail("a classifier must have from 2 to %d classes, and it has %zu",
			    MAX_CLASSES, count);
	if (draft->classes.count)
		return fail("the file combines several models; export one alone");
	for (size_t i = 0; i < count; i++)
		*append(draft->classes.items, draft->classes.count) =
			n_texts ?
				xasprintf("%.*s", (int)texts[i].len, (char *)texts[i].data ?: "") :
				xasprintf("%.17g", numbers.items[i]);
	return 0;
}

int read_class_labels(const struct step *step)
{
	const Onnx__AttributeProto *texts = attribute_find(step, "classlabels_strings");
	const char *numbers = attribute_find(step, "classlabels_ints") ? "classlabels_ints" :
									 "classlabels_int64s";

	step_output(step, 0, (struct tensor){ .meaning = MEANS_LABEL });
	step_output_scores(step, 1);
	return name_classes(step->graph->draft, texts ? texts->strings : NULL,
			    texts ? texts->n_strings : 0, attribute_numbers(step, numbers));
}

static bool second_is_scores(const struct step *step)
{
	struct tensor second = step_input(step, 1);

	return second.meaning == MEANS_SCORES && second.revision == step->graph->revision;
}

int subtract_scores(const struct step *step)
{
	struct array whole = step->in.numbers;
	const struct model *model = &step->graph->draft->model;

	if (!second_is_scores(step) || whole.count != 1 || whole.items[0] != 1 ||
	    model->link != LINK_SIGMOID || model->n_outputs != 1)
		return fail("it can only take a probability from 1");
	step_output(
		step, 0,
		(struct tensor){ .meaning = MEANS_OPPOSITE, .revision = step->graph->revision });
	return 0;
}

/* The one margin stands for both. */
int join_scores(const struct step *step)
{
	if (step->node->n_input != 2 || !second_is_scores(step) || !is_along_a_row(step, 0))
		return fail("it can only put one score beside its opposite");
	step->graph->draft->model.regression = false;
	step->graph->paired = true;
	step_output_scores(step, 0);
	return 0;
}

int run_argmax(const struct step *step)
{
	struct draft *draft = step->graph->draft;

	if (!is_along_a_row(step, 0) || attribute_number(step, "select_last_index", 0) != 0 ||
	    (draft->model.n_outputs == 1 && !step->graph->paired))
		return fail("it must pick the first of a row's largest scores");
	draft->model.regression = draft->multi_target = false;
	step_output(step, 0, (struct tensor){ .meaning = MEANS_CHOICE });
	return 0;
}

int pick_label(const struct step *step)
{
	const Onnx__TensorProto *labels = step->in.constant;

	if (step_input(step, 1).meaning != MEANS_CHOICE)
		return fail("it can only pick a label by the largest score");
	step_output(step, 0, (struct tensor){ .meaning = MEANS_LABEL });
	return name_classes(step->graph->draft, labels->string_data, labels->n_string_data,
			    step->in.numbers);
}
