// SPDX-License-Identifier: BSD-2-Clause
#include "lab/private/asker.h"

#include "base/clock.h"
#include "base/error.h"

/* Fewer are not worth waking a thread for. */
#define ROWS_PER_TASK 8

struct asker asker_new(const struct material *material, struct channel *channel,
		       struct workers *workers)
{
	const struct outline *outline = &material->outline;

	return (struct asker){
		.material = material,
		.channel = channel,
		.workers = workers,
		.coder = engine_new(&outline->coding),
		.decider = engine_new(&outline->bundle.pipeline),
		.rows = batch_new(&outline->coding),
		.results = batch_new(&outline->bundle.pipeline),
		.received = shape_new_rows(&material->shape),
		.shares = shape_new_rows(&material->shape),
	};
}

void asker_free(struct asker *asker)
{
	engine_free(asker->coder);
	engine_free(asker->decider);
	batch_free(&asker->rows);
	batch_free(&asker->results);
	free(asker->received);
	free(asker->shares);
}

/* Masks used twice would give away the difference of two rows, so this trusts no server. */
static int agree_on_claim(struct asker *asker, uint32_t used)
{
	struct claim *claim = &asker->claim;
	uint32_t n_queries = asker->material->n_queries;

	if (channel_send_claim(asker->channel, (struct claim){ used, asker->rows.n_rows }) ||
	    channel_receive_claim(asker->channel, claim))
		return -1;
	if (claim->first < used || claim->first > n_queries ||
	    claim->count != MIN(asker->rows.n_rows, n_queries - claim->first))
		return fail("the server offered queries that are used, or were not asked for");
	return material_spend(asker->material, *claim);
}

static int claim_queries(struct asker *asker)
{
	long used = material_lock(asker->material);

	if (used < 0)
		return -1;

	int result = agree_on_claim(asker, used);

	material_unlock(asker->material);
	return result;
}

/* Our share of one value that goes into the layer. After the last, that is a masked margin. */
static uint16_t own_share(const struct asker *asker, size_t row, uint32_t i)
{
	const struct shape *shape = &asker->material->shape;
	uint32_t layer = asker->layer;

	if (!layer)
		return asker->rows.margins[(size_t)i * BATCH_ROWS + row];

	uint16_t sum = asker->received[row * shape->widths[layer] + i];

	if (layer == shape->n_layers)
		return sum;
	return prf_element(&asker->material->own,
			   (struct prf_label){ PRF_TABLE, asker->claim.first + row, layer - 1, i },
			   sum);
}

static void mask_rows(void *context, size_t task)
{
	const struct asker *asker = context;
	uint32_t width = asker->material->shape.widths[asker->layer];
	size_t end = MIN((task + 1) * ROWS_PER_TASK, asker->claim.count);

	for (size_t row = task * ROWS_PER_TASK; row < end; row++) {
		uint16_t *shares = &asker->shares[row * width];

		prf_fill(&asker->material->own,
			 (struct prf_label){ PRF_VALUES, asker->claim.first + row, asker->layer },
			 shares, width);
		for (uint32_t i = 0; i < width; i++)
			shares[i] = own_share(asker, row, i) - shares[i];
	}
}

/* Takes the layer's masks from our shares of its values. */
static void mask_layer(struct asker *asker, uint32_t layer)
{
	uint64_t start = kernel_now();

	asker->layer = layer;
	workers_run(asker->workers, howmany(asker->claim.count, ROWS_PER_TASK), mask_rows, asker);
	asker->costs.prf_time += kernel_now() - start;
}

static void decide(struct asker *asker)
{
	const struct pipeline *decision = &asker->material->outline.bundle.pipeline;

	for (size_t i = 0; i < decision->n_inputs; i++)
		for (size_t row = 0; row < asker->claim.count; row++)
			asker->results.keys[i * BATCH_ROWS + row] =
				ring_lift(asker->shares[row * decision->n_inputs + i],
					  decision->registers[i].lo, asker->material->shape.bits);
	engine_run(asker->decider, &asker->results);
}

static int evaluate(struct asker *asker)
{
	const struct shape *shape = &asker->material->shape;
	size_t n_rows = asker->claim.count;

	engine_run(asker->coder, &asker->rows);
	for (uint32_t layer = 0; layer < shape->n_layers; layer++) {
		mask_layer(asker, layer);
		if (channel_send_shares(asker->channel, asker->shares,
					n_rows * shape->widths[layer], shape->bits) ||
		    channel_receive_shares(asker->channel, asker->received,
					   n_rows * shape->widths[layer + 1],
					   shape_index_bits(shape, layer)))
			return -1;
	}
	mask_layer(asker, shape->n_layers);
	decide(asker);
	return 0;
}

int asker_run(struct asker *asker)
{
	uint64_t start = kernel_now();

	if (claim_queries(asker))
		return -1;
	asker->costs.claim_time += kernel_now() - start;
	asker->results.n_rows = asker->claim.count;
	if (asker->claim.count && evaluate(asker))
		return -1;
	asker->costs.rows += asker->claim.count;
	asker->costs.time += kernel_now() - start;
	return 0;
}
