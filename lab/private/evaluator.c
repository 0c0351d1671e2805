// SPDX-License-Identifier: BSD-2-Clause
#include "lab/private/evaluator.h"

#include "base/error.h"
#include "base/memory.h"
#include "lab/private/records.h"

struct evaluator {
	const struct perceptron *perceptron;
	const struct material *material;
	struct channel *channel;
	struct claim claim;
	/* Row after row: a layer's masked values and sums, and our shares of its outputs. */
	uint16_t *values, *sums, *entries;
};

int evaluator_check(const struct perceptron *perceptron, const struct material *material)
{
	struct shape shape = perceptron->shape;

	memcpy(shape.dropped, material->shape.dropped, sizeof(shape.dropped));
	if (memcmp(perceptron_digest(perceptron).bytes, &material->own, sizeof(material->own)) !=
		    0 ||
	    memcmp(&shape, &material->shape, sizeof(shape)) != 0)
		return fail(
			"%s was dealt for another model\nserve that one, or deal again for this",
			material->path);
	return 0;
}

/* After a crash either side may be ahead. What only one of them counts as used is skipped. */
static int grant_claim(struct evaluator *evaluator)
{
	const struct material *material = evaluator->material;
	struct claim *claim = &evaluator->claim;

	if (channel_receive_claim(evaluator->channel, claim))
		return -1;
	if (claim->first > material->n_queries || claim->count > BATCH_ROWS)
		return fail("the client asked for queries that cannot be had");

	long used = material_lock(material);

	if (used < 0)
		return -1;
	claim->first = MAX(claim->first, used);
	claim->count = MIN(claim->count, material->n_queries - claim->first);

	int result = material_spend(material, *claim);

	material_unlock(material);
	return result ?: channel_send_claim(evaluator->channel, *claim);
}

static int compute_sums(struct evaluator *evaluator, uint32_t layer)
{
	const struct shape *shape = &evaluator->material->shape;
	const int64_t *bias = evaluator->perceptron->layers[layer].dense->dense.bias;
	struct series corrections = series_of_corrections(evaluator->material, layer);

	for (size_t row = 0; row < evaluator->claim.count; row++) {
		uint16_t *sums = &evaluator->sums[row * corrections.count];

		if (record_read(evaluator->material, corrections, evaluator->claim.first + row, 0,
				corrections.count, sums))
			return -1;
		perceptron_multiply(evaluator->perceptron, layer,
				    &evaluator->values[row * shape->widths[layer]], sums);
		for (uint32_t i = 0; i < corrections.count; i++)
			sums[i] = ((sums[i] + bias[i]) & (ring_size(shape->bits) - 1)) >>
				  shape->dropped[layer];
	}
	return 0;
}

static int read_entries(struct evaluator *evaluator, uint32_t layer, uint32_t unit)
{
	const struct material *material = evaluator->material;
	struct series tables = series_of_tables(material, layer, unit);
	struct claim claim = evaluator->claim;
	size_t width = material->shape.widths[layer + 1];
	const uint16_t *sums = evaluator->sums + unit;

	/* A disk is far faster when it has many reads to do at once. */
	if (claim.count > 1 && !record_is_cached(material, tables, claim.first, *sums))
		for (size_t row = 0; row < claim.count; row++)
			record_prefetch(material, tables, claim.first + row, sums[row * width]);
	for (size_t row = 0; row < claim.count; row++)
		if (record_read(material, tables, claim.first + row, sums[row * width], 1,
				&evaluator->entries[row * width + unit]))
			return -1;
	return 0;
}

static int run_layer(struct evaluator *evaluator, uint32_t layer)
{
	const struct shape *shape = &evaluator->material->shape;
	size_t n_values = (size_t)evaluator->claim.count * shape->widths[layer];
	size_t n_sums = (size_t)evaluator->claim.count * shape->widths[layer + 1];

	if (channel_receive_shares(evaluator->channel, evaluator->values, n_values, shape->bits))
		return -1;
	for (size_t i = 0; layer && i < n_values; i++)
		evaluator->values[i] += evaluator->entries[i];
	if (compute_sums(evaluator, layer) ||
	    channel_send_shares(evaluator->channel, evaluator->sums, n_sums,
				shape_index_bits(shape, layer)))
		return -1;
	/* The client is working out its own shares meanwhile. */
	for (uint32_t unit = 0; shape_is_hidden(shape, layer) && unit < shape->widths[layer + 1];
	     unit++)
		if (read_entries(evaluator, layer, unit))
			return -1;
	return 0;
}

long evaluator_run(const struct perceptron *perceptron, const struct material *material,
		   struct channel *channel)
{
	const struct shape *shape = &material->shape;
	autofree uint16_t *values = shape_new_rows(shape);
	autofree uint16_t *sums = shape_new_rows(shape);
	autofree uint16_t *entries = shape_new_rows(shape);
	struct evaluator evaluator = { perceptron, material, channel, {}, values, sums, entries };
	long n_rows = 0;

	for (; channel_has_more(channel); n_rows += evaluator.claim.count) {
		if (grant_claim(&evaluator))
			return -1;
		for (uint32_t layer = 0; evaluator.claim.count && layer < shape->n_layers; layer++)
			if (run_layer(&evaluator, layer))
				return -1;
	}
	return n_rows;
}
