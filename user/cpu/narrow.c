// SPDX-License-Identifier: BSD-2-Clause
#include "cpu/narrow.h"

#include "pipeline/activation.h"

static bool within(struct span span, int64_t most)
{
	return span.lo >= -most - 1 && span.hi <= most;
}

static bool is_narrow(const struct pipeline *pipeline, const struct stage *stage)
{
	if (stage->kind != STAGE_DENSE || stage->dense.shift || !stage->n_inputs)
		return false;

	struct activation activation = activation_after(stage);
	bool narrow = true;

	for (uint32_t i = 0; i < stage->n_inputs; i++)
		narrow &= within(pipeline->registers[stage->inputs[i]], INT16_MAX);
	for (size_t i = 0; i < (size_t)stage->n_inputs * stage->n_outputs; i++)
		narrow &= stage->dense.weights[i] == (int16_t)stage->dense.weights[i];
	for (uint32_t j = 0; j < stage->n_outputs; j++) {
		struct span sum = pipeline->registers[stage->first_output + j];
		struct alu_element element = activation_element(activation, j);

		narrow &= within((struct span){ sum.lo + element.addend, sum.hi + element.addend },
				 INT32_MAX) &&
			  element.clamp.lo <= INT32_MAX && element.clamp.hi >= INT32_MIN;
	}
	return narrow;
}

/* Whether the stage after `last` can take its outputs straight from a tile. */
static bool goes_on(const struct pipeline *pipeline, const struct stage *last)
{
	const struct stage *next = last + 1;

	if (!is_narrow(pipeline, next))
		return false;
	for (uint32_t i = 0; i < next->n_inputs; i++)
		if (next->inputs[i] - last->first_output >= last->n_outputs ||
		    (i && next->inputs[i] <= next->inputs[i - 1]))
			return false;
	return last->only_next_reads;
}

/* A layer that follows another in the chain reads all its outputs, some with no weight. */
static struct narrow_layer layer_new(const struct stage *stage, const struct stage *before,
				     struct activation activation)
{
	struct narrow_layer layer = { howmany(before ? before->n_outputs : stage->n_inputs, 2),
				      howmany(stage->n_outputs, NARROW_BLOCK) };

	layer.weights = xcalloc(layer.n_pairs * layer.n_blocks, sizeof(uint32_t[NARROW_BLOCK]));
	layer.outputs = xcalloc(layer.n_blocks, sizeof(struct narrow_output[NARROW_BLOCK]));
	for (size_t j = 0; j < stage->n_outputs; j++) {
		struct alu_element element = activation_element(activation, j);
		uint32_t *weights = &layer.weights[j / NARROW_BLOCK * NARROW_BLOCK * layer.n_pairs +
						   j % NARROW_BLOCK];

		/* Parts of a sum may wrap, because the whole is proved to fit. */
		layer.outputs[j] = (struct narrow_output){
			(int32_t)(stage->dense.bias[j] + element.addend),
			(int32_t)MIN(element.shift, 31),
			(int32_t)MAX(element.clamp.lo, INT32_MIN),
			(int32_t)MIN(element.clamp.hi, INT32_MAX),
		};
		for (size_t i = 0; i < stage->n_inputs; i++) {
			size_t place = before ? stage->inputs[i] - before->first_output : i;
			uint32_t weight = (uint16_t)stage->dense.weights[i * stage->n_outputs + j];

			weights[place / 2 * NARROW_BLOCK] |= weight << place % 2 * 16;
		}
	}
	return layer;
}

struct narrow_chain *narrow_chain_new(const struct pipeline *pipeline, const struct stage *stage)
{
	if (!is_narrow(pipeline, stage))
		return NULL;

	struct narrow_chain *chain = xcalloc(1, sizeof(*chain));
	size_t most_pairs = 0;

	chain->first = stage;
	do {
		struct activation activation = activation_after(stage);
		struct narrow_layer *layer = append(chain->layers, chain->n_layers);

		*layer = layer_new(stage, chain->last, activation);
		most_pairs = MAX(most_pairs, layer->n_pairs + NARROW_BLOCK);
		chain->last = activation.alu ?: stage;
		stage = chain->last + 1;
	} while (goes_on(pipeline, chain->last));

	for (size_t i = 0; i < ARRAY_SIZE(chain->tiles); i++)
		chain->tiles[i] = xaligned(CACHE_LINE, most_pairs, sizeof(uint32_t[MAX_TILE_ROWS]));
	narrow_choose_kernel(chain);
	return chain;
}

void narrow_chain_free(struct narrow_chain *chain)
{
	for (size_t i = 0; i < chain->n_layers; i++) {
		free(chain->layers[i].weights);
		free(chain->layers[i].outputs);
	}
	free(chain->layers);
	free(chain->tiles[0]);
	free(chain->tiles[1]);
	free(chain);
}
