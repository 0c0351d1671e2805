/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The hot loops of narrow.h, included once for each kind of CPU. The includer defines KERNEL(name),
 * TARGET, the VECTORS in a tile, the type KERNEL(vector), and its add_products() and clamp().
 */
#define vector KERNEL(vector)
#define LANES (sizeof(vector) / sizeof(int32_t))
#define TILE_ROWS (VECTORS * LANES)

typedef int64_t KERNEL(wide)
	__attribute__((vector_size(2 * sizeof(vector)), aligned(8), may_alias));
typedef uint32_t KERNEL(bits) __attribute__((vector_size(sizeof(vector))));

static TARGET __always_inline vector KERNEL(pair)(vector lower, vector upper)
{
	return (lower & UINT16_MAX) | (vector)((KERNEL(bits))upper << 16);
}

static TARGET __always_inline vector KERNEL(load)(const int64_t *values)
{
	return __builtin_convertvector(*(const KERNEL(wide) *)values, vector);
}

static TARGET __always_inline void KERNEL(block)(const struct narrow_layer *layer, size_t block,
						 const vector *tile, vector sums[][VECTORS])
{
	const uint32_t *weights = &layer->weights[block * NARROW_BLOCK * layer->n_pairs];
	const struct narrow_output *outputs = &layer->outputs[block * NARROW_BLOCK];

	UNROLLED(j, NARROW_BLOCK)
		UNROLLED(v, VECTORS)
			sums[j][v] = (vector){} + outputs[j].bias;
	for (size_t left = layer->n_pairs; left; left--, weights += NARROW_BLOCK, tile += VECTORS)
		UNROLLED(j, NARROW_BLOCK)
			UNROLLED(v, VECTORS)
				sums[j][v] = KERNEL(add_products)(sums[j][v], tile[v],
								  (vector){} + (int32_t)weights[j]);
	UNROLLED(j, NARROW_BLOCK)
		UNROLLED(v, VECTORS)
			sums[j][v] = KERNEL(clamp)(sums[j][v] >> ((vector){} + outputs[j].shift),
						   (vector){} + outputs[j].lo,
						   (vector){} + outputs[j].hi);
}

static TARGET void KERNEL(hidden)(const struct narrow_chain *chain, size_t number)
{
	const struct narrow_layer *layer = &chain->layers[number];
	const vector *tile = chain->tiles[number % 2];
	vector *next = chain->tiles[1 - number % 2];

	for (size_t block = 0; block < layer->n_blocks; block++) {
		vector sums[NARROW_BLOCK][VECTORS];

		KERNEL(block)(layer, block, tile, sums);
		UNROLLED(j, NARROW_BLOCK / 2)
			UNROLLED(v, VECTORS)
				*next++ = KERNEL(pair)(sums[2 * j][v], sums[2 * j + 1][v]);
	}
}

static TARGET void KERNEL(last)(const struct narrow_chain *chain, const vector *tile,
				int64_t (*outputs)[BATCH_ROWS], size_t row)
{
	const struct narrow_layer *layer = &chain->layers[chain->n_layers - 1];

	for (size_t block = 0; block < layer->n_blocks; block++, outputs += NARROW_BLOCK) {
		size_t left = chain->last->n_outputs - block * NARROW_BLOCK;
		vector sums[NARROW_BLOCK][VECTORS];

		KERNEL(block)(layer, block, tile, sums);
		UNROLLED(j, NARROW_BLOCK)
			UNROLLED(v, VECTORS)
				if (j < left)
					*(KERNEL(wide) *)&outputs[j][row + v * LANES] =
						__builtin_convertvector(sums[j][v], KERNEL(wide));
	}
}

/* Works on whole tiles, as rows past the last do no harm. */
static TARGET void KERNEL(run)(const struct narrow_chain *chain, const struct columns *columns)
{
	const uint32_t *inputs = chain->first->inputs, n_inputs = chain->first->n_inputs;

	for (size_t row = 0; row < columns->n_rows; row += TILE_ROWS) {
		vector *tile = chain->tiles[0];

		for (size_t i = 0; i < n_inputs; i += 2) {
			const int64_t *lower = columns->registers[inputs[i]] + row;
			const int64_t *upper =
				columns->registers[inputs[MIN(i + 1, n_inputs - 1)]] + row;

			UNROLLED(v, VECTORS)
				*tile++ = KERNEL(pair)(KERNEL(load)(lower + v * LANES),
						       KERNEL(load)(upper + v * LANES));
		}
		for (size_t i = 0; i + 1 < chain->n_layers; i++)
			KERNEL(hidden)(chain, i);
		KERNEL(last)(chain, chain->tiles[(chain->n_layers - 1) % 2], columns->outputs, row);
	}
}

#undef vector
#undef LANES
#undef TILE_ROWS
#undef KERNEL
#undef TARGET
#undef VECTORS
