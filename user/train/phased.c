// SPDX-License-Identifier: BSD-2-Clause
#include "train/phased.h"

#include "base/error.h"
#include "base/memory.h"

/* The values of flow.packets that one part of the model is for. */
struct gate {
	uint32_t input;
	struct spans counts;
};

static void gate_free(struct gate *gate)
{
	spans_free(&gate->counts);
}

/* Phase `count`, one past the last, is for all other packets. */
static struct gate gate_of(const struct phases *phases, uint32_t phase, uint32_t input)
{
	struct gate gate = { input };
	int64_t from = 0;

	if (phase < phases->count) {
		spans_add(&gate.counts, phases->packets[phase], phases->packets[phase]);
		return gate;
	}
	for (uint32_t i = 0; i < phases->count; from = phases->packets[i++] + 1)
		if (from < phases->packets[i])
			spans_add(&gate.counts, from, phases->packets[i] - 1);
	spans_add(&gate.counts, from, MAX_TALLY);
	return gate;
}

/* A phase's rows stand for whole flows, so together they weigh at least as many. */
static double *weights_within(const struct dataset *dataset, const struct gate *gate)
{
	double *weights = xcalloc(dataset->n_rows, sizeof(*weights)), sum = 0, rows = 0;

	for (size_t row = 0; row < dataset->n_rows; row++) {
		if (!spans_contain(&gate->counts, dataset_key(dataset, row, gate->input)))
			continue;
		sum += weights[row] = dataset->weights[row];
		rows += weights[row] > 0;
	}
	for (size_t row = 0; row < dataset->n_rows && sum < rows; row++)
		weights[row] *= rows / sum;
	return weights;
}

static bool has_two_classes(const struct dataset *dataset)
{
	long first = -1;

	for (size_t row = 0; row < dataset->n_rows; row++) {
		if (!dataset->weights[row])
			continue;
		if (first >= 0 && first != dataset_label(dataset, row))
			return true;
		first = dataset_label(dataset, row);
	}
	return false;
}

/* Moves the nodes up to make room for a new root, whose other child is a leaf of zeros. */
static void *make_room(const void *items, size_t count, size_t size)
{
	char *moved = xcalloc(count + 2, size);

	memcpy(moved + size, items, size);
	memcpy(moved + 3 * size, (const char *)items + size, (count - 1) * size);
	return moved;
}

static void add_gated(struct model *model, const struct model_tree *from, const struct gate *gate,
		      double factor)
{
	size_t count = from->tree.n_nodes, width = from->tree.n_outputs;
	autofree struct node *nodes = make_room(from->tree.nodes, count, sizeof(*nodes));
	double *values = make_room(from->values, count, width * sizeof(double));
	struct tree tree = { .first_output = from->tree.first_output, .n_outputs = width };

	nodes[0] = (struct node){ gate->counts, gate->input, 1 };
	for (size_t i = 0; i < count + 2; i++) {
		nodes[i].set = spans_copy(&nodes[i].set);
		nodes[i].inside += i && nodes[i].inside ? 2 : 0;
		*append(tree.nodes, tree.n_nodes) = nodes[i];
	}
	for (size_t i = 0; i < (count + 2) * width; i++)
		values[i] *= factor;
	model_add_tree(model, tree, values,
		       from->cover ? make_room(from->cover, count, sizeof(double)) : NULL);
}

static void add_part(struct model *model, const struct model *part, const struct gate *gate)
{
	double factor = part->gain / model->gain;

	for (uint32_t i = 0; i < part->n_trees; i++)
		add_gated(model, &part->trees[i], gate, factor);
	for (uint32_t output = 0; output < part->n_outputs; output++) {
		struct model_tree bias = { { &(struct node){}, 1, output, 1 },
					   &part->bias[output],
					   &(double){ 1 } };

		if (part->bias[output])
			add_gated(model, &bias, gate, factor);
	}
}

/* One forest needs no stage to choose a part, and back ends can cache it as a whole. */
static void join_forests(const struct phases *phases, struct model *model)
{
	scoped(model_free) struct model switched = take(*model);

	*model = model_new(MODEL_TREES, switched.n_outputs, switched.link);
	model->gain = switched.parts->gain;
	memcpy(model->offsets, switched.offsets, model->n_outputs * sizeof(*model->offsets));
	for (uint32_t phase = 0; phase < switched.n_parts; phase++) {
		scoped(gate_free) struct gate gate = gate_of(phases, phase, switched.selector);

		add_part(model, &switched.parts[phase], &gate);
	}
}

static int fit_phase(const struct recipe *recipe, struct training training, const struct gate *gate,
		     part_fitter *fit, struct model *part)
{
	autofree double *weights = weights_within(training.dataset, gate);
	struct dataset rows = dataset_weighed(training.dataset, weights);

	if (!has_two_classes(&rows))
		return fail("fewer than two classes have such packets to learn from\n"
			    "choose earlier --phases");
	training.dataset = &rows;
	training.held_out = NULL;
	training.findings = training.measured = NULL;
	return fit(recipe, &training, part);
}

int phased_fit(const struct recipe *recipe, const struct training *training, part_fitter *fit,
	       struct model *model)
{
	const struct phases *phases = &recipe->phases;
	long input = phases_input(training->dataset->schema);

	if (input < 0)
		return -1;
	if (training->anomalies)
		return fail(
			"--phases needs to know how sure a verdict is, and an anomaly score does not say\n"
			"use a --model that learns classes");
	for (uint32_t phase = 0; phase <= phases->count; phase++) {
		scoped(gate_free) struct gate gate = gate_of(phases, phase, input);
		scoped(model_free) struct model part = {};

		if (fit_phase(recipe, *training, &gate, fit, &part))
			return phase < phases->count ?
				       fail_in("packet %u of each flow", phases->packets[phase]) :
				       fail_in("the packets outside --phases");
		if (!phase) {
			*model = model_new(MODEL_SWITCHED, part.n_outputs, part.link);
			memcpy(model->offsets, part.offsets,
			       part.n_outputs * sizeof(*part.offsets));
			model->cases =
				xmemdup(phases->packets, phases->count, sizeof(*model->cases));
			model->selector = input;
		}
		*append(model->parts, model->n_parts) = take(part);
	}
	if (model->parts->form == MODEL_TREES)
		join_forests(phases, model);
	return 0;
}
