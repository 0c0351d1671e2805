/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The hot loops of wide.h, included once for each kind of CPU. The includer defines KERNEL(name),
 * TARGET, the VECTORS in a tile, the type KERNEL(vector), and its add_product() and clamp().
 */
#define vector KERNEL(vector)
#define LANES (sizeof(vector) / sizeof(uint64_t))

typedef uint64_t KERNEL(column) __attribute__((vector_size(sizeof(vector)), aligned(8), may_alias));
typedef int64_t KERNEL(signed) __attribute__((vector_size(sizeof(vector))));
typedef double KERNEL(reals) __attribute__((vector_size(sizeof(vector))));

static TARGET __always_inline bool
KERNEL(load)(const struct wide_layer *layer, const struct columns *columns, size_t row, bool reals)
{
	const uint32_t *inputs = layer->stage->inputs, n_inputs = layer->stage->n_inputs;
	const int64_t *const *registers = columns->registers;
	uint64_t limit = layer->limit, any = 0;
	vector *tile = layer->tile, seen = {};

	for (size_t i = 0; i < n_inputs; i++) {
		const KERNEL(column) *values = (const void *)(registers[inputs[i]] + row);

		UNROLLED(v, VECTORS) {
			vector x = values[v];

			seen |= x + limit;
			*tile++ = reals ? (vector)((KERNEL(reals))(x + ORIGIN_BITS) - ORIGIN) : x;
		}
	}
	for (size_t lane = 0; lane < LANES; lane++)
		any |= seen[lane];
	return !reals || any < 2 * limit;
}

static TARGET __always_inline void KERNEL(block)(const struct wide_layer *layer, size_t first,
						 bool reals, vector sums[][VECTORS])
{
	const union wide_weight *weights = &layer->weights[first * layer->stage->n_inputs];
	const vector *tile = layer->tile;

	UNROLLED(j, WIDE_BLOCK)
		UNROLLED(v, VECTORS)
			sums[j][v] = (vector){} + ORIGIN_BITS;
	for (size_t left = layer->stage->n_inputs; left;
	     left--, weights += WIDE_BLOCK, tile += VECTORS)
		UNROLLED(j, WIDE_BLOCK)
			UNROLLED(v, VECTORS)
				sums[j][v] = reals ? KERNEL(add_product)(sums[j][v], tile[v],
									 weights[j].real) :
						     sums[j][v] + tile[v] * weights[j].whole;
}

static TARGET __always_inline void KERNEL(finish)(const vector *sums, struct alu_element element,
						  int64_t *outputs)
{
	UNROLLED(v, VECTORS) {
		KERNEL(signed) x = (KERNEL(signed))(sums[v] + (element.addend - ORIGIN_BITS));

		((KERNEL(column) *)outputs)[v] =
			KERNEL(clamp)((vector)(x >> element.shift), element.clamp);
	}
}

/* Works on a whole tile, as rows past the last do no harm. */
static TARGET __always_inline bool
KERNEL(run)(const struct wide_layer *layer, const struct columns *columns, size_t row, bool reals)
{
	int64_t(*outputs)[BATCH_ROWS] = columns->outputs;
	size_t n_outputs = layer->stage->n_outputs;

	if (!KERNEL(load)(layer, columns, row, reals))
		return false;
	for (size_t first = 0; first < n_outputs; first += WIDE_BLOCK) {
		vector sums[WIDE_BLOCK][VECTORS];

		KERNEL(block)(layer, first, reals, sums);
		UNROLLED(j, WIDE_BLOCK) {
			size_t at = first + j;

			if (at < n_outputs)
				KERNEL(finish)(sums[j], layer->elements[at], outputs[at] + row);
		}
	}
	return true;
}

static TARGET bool KERNEL(run_tile)(const struct wide_layer *layer, const struct columns *columns,
				    size_t row)
{
	return layer->reals ? KERNEL(run)(layer, columns, row, true) :
			      KERNEL(run)(layer, columns, row, false);
}

static const size_t KERNEL(tile_rows) = VECTORS * LANES;

#undef vector
#undef LANES
#undef KERNEL
#undef TARGET
#undef VECTORS
