// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/batch.h"

#include "base/memory.h"

int64_t *batch_columns_new(size_t count)
{
	size_t size = sizeof(int64_t[BATCH_ROWS]);

	return memset(xaligned(CACHE_LINE, count, size), 0, count * size);
}

struct batch batch_new(const struct pipeline *pipeline)
{
	return (struct batch){
		.keys = batch_columns_new(pipeline->n_inputs),
		.margins = batch_columns_new(pipeline_decision(pipeline)->n_inputs),
	};
}

void batch_free(struct batch *batch)
{
	free(take(batch->keys));
	free(take(batch->margins));
}

void batch_add_packet(struct batch *batch, const struct schema *schema,
		      const struct features *features, const struct history *history)
{
	int64_t *row = batch->keys + batch->n_rows++;

	for (size_t i = 0; i < schema->n_inputs; i++)
		row[i * BATCH_ROWS] = feature_read(features, history, schema->inputs[i].feature);
}
