// SPDX-License-Identifier: BSD-2-Clause
#include "lab/private/perceptron.h"

#include <sodium.h>

#include "base/error.h"
#include "base/memory.h"

#define HOW_TO_TRAIN "train it with --model mlp --accumulator-bits 16"

static int fail_not_perceptron(void)
{
	return fail("only a multilayer perceptron can be run in private\n" HOW_TO_TRAIN);
}

static struct span sum_bounds(const struct perceptron *perceptron, uint32_t layer, uint32_t unit)
{
	return perceptron->bundle->pipeline
		.registers[perceptron->layers[layer].dense->first_output + unit];
}

static uint32_t widest_sum(const struct pipeline *pipeline)
{
	uint32_t bits = 0;

	for (const struct stage *stage = pipeline->stages; stage->kind != STAGE_DECIDE; stage++)
		for (uint32_t i = 0; stage->kind == STAGE_DENSE && i < stage->n_outputs; i++)
			bits = MAX(bits, span_bits(pipeline->registers[stage->first_output + i]));
	return bits;
}

/* The client gets the coding. Tables that add to the same outputs are weights, not a coding. */
static const struct stage *find_coding(const struct pipeline *pipeline)
{
	const struct stage *stage = pipeline->stages;
	uint32_t next_output = 0;

	while (stage->kind == STAGE_RANGE)
		stage++;
	if (stage->kind != STAGE_LOOKUP)
		return NULL;
	for (uint32_t i = 0; i < stage->n_inputs; i++) {
		if (stage->lookup.reads[i].first_output < next_output)
			return NULL;
		next_output =
			stage->lookup.reads[i].first_output + lookup_table_of(stage, i)->width;
	}
	return stage;
}

/* The layer is the stage after `before`, and may read only that one's outputs. */
static int add_layer(struct perceptron *perceptron, const struct stage *before)
{
	const struct stage *dense = before + 1;
	struct shape *shape = &perceptron->shape;
	size_t width = dense->n_outputs;

	if (dense->kind != STAGE_DENSE || dense->dense.shift)
		return fail_not_perceptron();
	if (shape->n_layers == MAX_PRIVATE_LAYERS || width > MAX_PRIVATE_WIDTH)
		return fail("the limit is %d layers of %d units\ntrain it with smaller --layers",
			    MAX_PRIVATE_LAYERS, MAX_PRIVATE_WIDTH);

	uint16_t *weights = xcalloc(before->n_outputs * width, sizeof(*weights));

	perceptron->layers[shape->n_layers++] =
		(struct perceptron_layer){ dense, activation_after(dense), weights };
	shape->widths[shape->n_layers] = width;
	for (size_t i = 0; i < dense->n_inputs; i++) {
		uint32_t value = dense->inputs[i] - before->first_output;

		if (value >= before->n_outputs)
			return fail_not_perceptron();
		for (size_t j = 0; j < width; j++)
			weights[value * width + j] += dense->dense.weights[i * width + j];
	}
	return 0;
}

static bool decides_on(const struct pipeline *pipeline, const struct stage *last)
{
	const struct stage *decision = pipeline_decision(pipeline);

	for (uint32_t i = 0; i < decision->n_inputs; i++)
		if (decision->inputs[i] != last->first_output + i)
			return false;
	return decision == last + 1 && decision->n_inputs == last->n_outputs;
}

static int add_layers(struct perceptron *perceptron)
{
	const struct perceptron_layer *layer = perceptron->layers;

	for (const struct stage *before = perceptron->coding;; layer++) {
		if (add_layer(perceptron, before))
			return -1;
		if (!layer->activation.alu)
			break;
		before = activation_last(layer->activation, layer->dense);
	}
	/* With no hidden layer, what looks like a coding may be all that the model knows. */
	if (layer == perceptron->layers || !decides_on(&perceptron->bundle->pipeline, layer->dense))
		return fail_not_perceptron();
	return 0;
}

int perceptron_init(struct perceptron *perceptron, const struct bundle *bundle)
{
	scoped(perceptron_free) struct perceptron found = {
		bundle, find_coding(&bundle->pipeline), { .bits = widest_sum(&bundle->pipeline) }
	};

	if (bundle->phases.count)
		return fail(
			"a model with phases cannot be run in private\ntrain it without --phases");
	if (found.shape.bits > MAX_RING_BITS)
		return fail("its sums take %u bits, and a share has at most %d\n" HOW_TO_TRAIN,
			    found.shape.bits, MAX_RING_BITS);
	if (!found.coding)
		return fail_not_perceptron();
	/* The client takes these as the margins of a pipeline. */
	if (found.coding->n_outputs > MAX_CLASSES)
		return fail("it codes its inputs as %u values, and the limit is %d\n"
			    "train it on fewer features",
			    found.coding->n_outputs, MAX_CLASSES);
	found.shape.widths[0] = found.coding->n_outputs;
	if (add_layers(&found))
		return -1;
	*perceptron = take(found);
	return 0;
}

void perceptron_free(struct perceptron *perceptron)
{
	for (uint32_t i = 0; i < perceptron->shape.n_layers; i++)
		free(perceptron->layers[i].weights);
}

struct secret perceptron_digest(const struct perceptron *perceptron)
{
	scoped(buffer_free) struct buffer file = bundle_encode(perceptron->bundle);
	struct secret digest;

	crypto_generichash(digest.bytes, sizeof(digest), file.data, file.len, NULL, 0);
	return digest;
}

/* How many of the ring's values a sum never takes. */
static uint32_t slack(const struct perceptron *perceptron, struct span sum)
{
	return ring_size(perceptron->shape.bits) - 1 - span_extent(sum);
}

void perceptron_shrink_tables(struct perceptron *perceptron)
{
	struct shape *shape = &perceptron->shape;

	for (uint32_t i = 0; shape_is_hidden(shape, i); i++) {
		uint32_t dropped = shape->bits - 1;

		for (uint32_t unit = 0; unit < shape->widths[i + 1]; unit++) {
			const struct stage *alu = perceptron->layers[i].activation.alu;

			if (!span_extent(perceptron->bundle->pipeline
						 .registers[alu->first_output + unit]))
				continue;
			dropped = MIN(dropped, alu->alu.elements[unit].shift);
			/* The error must not carry a sum round the ring, to its other bound. */
			while (dropped &&
			       ring_size(dropped) >
				       slack(perceptron, sum_bounds(perceptron, i, unit)))
				dropped--;
		}
		shape->dropped[i] = dropped;
	}
}

/* How far a unit's output can move when its sum moves by `error`. */
static int64_t activation_error(const struct perceptron *perceptron, uint32_t layer, uint32_t unit,
				int64_t error)
{
	struct activation activation = perceptron->layers[layer].activation;
	const struct span *registers = perceptron->bundle->pipeline.registers;
	struct span indices = registers[activation.alu->first_output + unit];
	uint32_t shift = activation_element(activation, unit).shift;
	int64_t steps = error ? ((error - 1) >> shift) + 1 : 0, steepest = 0;

	for (int64_t i = indices.lo; i < indices.hi; i++)
		steepest = MAX(steepest, llabs(activation_value(activation, unit, i + 1) -
					       activation_value(activation, unit, i)));
	return MIN(steps, indices.hi - indices.lo) * MIN(steepest, UINT16_MAX);
}

int64_t perceptron_truncation_error(const struct perceptron *perceptron)
{
	const struct shape *shape = &perceptron->shape;
	autofree int64_t *errors =
		xcalloc(perceptron->bundle->pipeline.n_registers, sizeof(*errors));
	int64_t largest = 0;

	for (uint32_t i = 0; i < shape->n_layers; i++) {
		const struct stage *dense = perceptron->layers[i].dense;
		const struct stage *last = activation_last(perceptron->layers[i].activation, dense);

		for (size_t unit = 0; unit < dense->n_outputs; unit++) {
			int64_t error = ring_size(shape->dropped[i]) / 2;

			for (size_t j = 0; j < dense->n_inputs; j++)
				error += errors[dense->inputs[j]] *
					 llabs(dense->dense.weights[j * dense->n_outputs + unit]);
			error = MIN(error, (int64_t)span_extent(sum_bounds(perceptron, i, unit)));
			if (shape_is_hidden(shape, i))
				errors[last->first_output + unit] =
					activation_error(perceptron, i, unit, error);
			else
				largest = MAX(largest, error);
		}
	}
	return largest;
}

void perceptron_multiply(const struct perceptron *perceptron, uint32_t layer,
			 const uint16_t *values, uint16_t *sums)
{
	const uint16_t *weights = perceptron->layers[layer].weights;
	uint32_t width = perceptron->shape.widths[layer + 1];

	for (uint32_t i = 0; i < perceptron->shape.widths[layer]; i++, weights += width) {
		uint32_t value = values[i];

		for (uint32_t j = 0; j < width; j++)
			sums[j] += value * weights[j];
	}
}

uint16_t perceptron_activate(const struct perceptron *perceptron, uint32_t layer, uint32_t unit,
			     uint16_t sum)
{
	struct activation activation = perceptron->layers[layer].activation;
	struct alu_element element = activation_element(activation, unit);
	struct span bounds = sum_bounds(perceptron, layer, unit);
	int64_t value =
		ring_lift(sum, bounds.lo - slack(perceptron, bounds) / 2, perceptron->shape.bits);

	value = MIN(MAX(value, bounds.lo), bounds.hi);
	return activation_value(activation, unit, alu_finish(&element, value));
}
