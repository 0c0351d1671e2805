// SPDX-License-Identifier: BSD-2-Clause
/* The hot loops. They are compiled twice: for any CPU, and for AVX2, where a mask is a register. */
#include "cpu/forest.h"

/* Packs whose leaves are added in one pass over the sums. */
#define GROUP_PACKS 8

/* The exits that each row takes in a pack's trees, a byte each. */
union exits {
	mask planes[EXIT_BITS];
	uint8_t of_row[BATCH_ROWS];
};

/* Takes the same time for each row, however many cuts there are. */
static __always_inline void search_ladder(const struct ladder *ladder, mask *masks,
					  const int64_t *values, size_t n_rows)
{
	size_t count = ladder->cuts.n_cuts + 1;
	int64_t found[BATCH_ROWS], *rungs = found;
	mask below = {};

	search_run(ladder->search, values, found, n_rows);
	memset(masks, 0, count * sizeof(*masks));
	for (size_t bit = 0; bit * MASK_BYTES < n_rows; bit++, rungs += MASK_BYTES) {
		size_t n_bytes = MIN(n_rows - bit * MASK_BYTES, MASK_BYTES);

#pragma GCC unroll 4
		for (size_t byte = 0; byte < n_bytes; byte++)
			((uint8_t *)&masks[rungs[byte]])[byte] |= 1 << bit;
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		masks[i] = below |= masks[i];
}

static __always_inline void fill_masks(const struct forest_plan *plan,
				       const struct columns *columns)
{
	for (uint32_t i = 0; i < plan->n_ladders; i++) {
		const struct ladder *ladder = &plan->ladders[i];
		const int64_t *values = columns->registers[ladder->reg];
		mask *masks = &plan->masks[ladder->first_mask];

		if (!plan->compare || !plan->compare(ladder, masks, values, columns->n_rows))
			search_ladder(ladder, masks, values, columns->n_rows);
	}

	for (size_t i = 0; i < plan->n_compounds; i++) {
		const struct compound *compound = &plan->compounds[i];
		mask rows = {};

		for (size_t j = 0; j < compound->n_ends; j++)
			rows ^= plan->masks[compound->ends[j]];
		plan->masks[compound->mask] = rows;
	}
}

/* Swaps the bits of a byte's halves, quarters or eighths between planes that far apart. */
static __always_inline void swap_bits(mask *planes, int distance, uint64_t lower)
{
#pragma GCC unroll 8
	for (int i = 0; i < EXIT_BITS; i++) {
		if (i & distance)
			continue;

		mask differ = (planes[i] >> distance ^ planes[i + distance]) & lower;

		planes[i + distance] ^= differ;
		planes[i] ^= differ << distance;
	}
}

/* From the rows at each exit to planes: plane b has the rows whose exit has bit b set. */
static __always_inline void number_exits(const mask *at, size_t n_eights, mask *result)
{
	mask planes[EXIT_BITS] = {};

	for (size_t eight = 0; eight < n_eights; eight++, at += 8) {
		mask last_two = at[6] | at[7], low_two = at[2] | at[3];
		mask last_four = at[4] | at[5] | last_two;
		mask all = at[0] | at[1] | low_two | last_four;

		planes[0] |= at[1] | at[3] | at[5] | at[7];
		planes[1] |= low_two | last_two;
		planes[2] |= last_four;
#pragma GCC unroll 8
		for (int bit = 3; bit < EXIT_BITS; bit++)
			if (eight >> (bit - 3) & 1)
				planes[bit] |= all;
	}
#pragma GCC unroll 8
	for (int i = 0; i < EXIT_BITS; i++)
		result[i] = planes[i];
}

static __always_inline void slice_top(const struct tree_plan *tree, const mask *masks, mask *planes)
{
	const struct sliced_split *splits = tree->splits;
	size_t n_splits = tree->n_splits;
	mask at[MAX_EXITS + 8];

	at[0] = ~(mask){};
#pragma GCC unroll 2
	for (size_t i = 0; i < n_splits; i++) {
		mask inside = masks[splits[i].ends[0]] ^ masks[splits[i].ends[1]];
		mask *from = &at[splits[i].exit], rows = *from;

		*from = rows & inside;
		at[i + 1] = rows & ~inside;
	}
#pragma GCC unroll 8
	for (size_t i = 1; i < 8; i++)
		at[n_splits + i] = (mask){};
	number_exits(at, n_splits / 8 + 1, planes);
}

static __always_inline void find_exits(const struct pack *pack, const mask *masks,
				       union exits *exits)
{
	const struct tree_plan *trees = pack->trees;
	/* A tree writes eight planes. The next overwrites those that were not needed. */
	mask planes[2 * EXIT_BITS];

	slice_top(trees, masks, planes);
	for (size_t i = 1; i < pack->n_trees; i++)
		slice_top(&trees[i], masks, planes + trees[i].first_bit);

	/* The same byte of the eight planes is a square of bits, which this transposes. */
	swap_bits(planes, 4, 0x0f0f0f0f0f0f0f0f);
	swap_bits(planes, 2, 0x3333333333333333);
	swap_bits(planes, 1, 0x5555555555555555);
#pragma GCC unroll 8
	for (int i = 0; i < EXIT_BITS; i++)
		exits->planes[i] = planes[i];
}

static inline const struct tree *shape_of(const struct pack *pack)
{
	return &pack->trees->tree->tree;
}

/* Trees are out of their proved order, so a part of a sum may wrap. */
static __always_inline void add_group(const struct pack *packs, size_t count,
				      const union exits *exits, const struct columns *columns)
{
	static const uint64_t nothing[MAX_EXITS];
	const struct tree *shape = shape_of(packs);
	size_t n_rows = columns->n_rows;

	for (size_t output = 0; output < shape->n_outputs; output++) {
		int64_t *sums = columns->outputs[shape->first_output + output];
		const uint64_t *values[GROUP_PACKS];

#pragma GCC unroll 8
		for (size_t i = 0; i < GROUP_PACKS; i++)
			values[i] = i < count ? &packs[i].values[output << packs[i].bits] : nothing;
#pragma GCC unroll 2
		for (size_t row = 0; row < n_rows; row++) {
			uint64_t sum = sums[row];

#pragma GCC unroll 8
			for (size_t i = 0; i < GROUP_PACKS; i++)
				sum += values[i][exits[i].of_row[row]];
			sums[row] = (int64_t)sum;
		}
	}
}

static __always_inline void run_sliced(const struct forest_plan *plan,
				       const struct columns *columns)
{
	const struct pack *group = plan->packs, *end = plan->packs + plan->n_packs;
	union exits exits[GROUP_PACKS] = {};

	fill_masks(plan, columns);
	for (size_t count = 0; group < end; group += take(count)) {
		for (; count < GROUP_PACKS && group + count < end &&
		       !compare_outputs(shape_of(group), shape_of(group + count));
		     count++) {
			const struct pack *pack = &group[count];
			/* A tree that goes on below its top has the whole byte, and comes last. */
			const struct tree_plan *last = &pack->trees[pack->n_trees - 1];

			find_exits(pack, plan->masks, &exits[count]);
			if (last->exits)
				forest_walk(last, exits[count].of_row, columns);
		}
		add_group(group, count, exits, columns);
	}
}

static void run_portable(const struct forest_plan *plan, const struct columns *columns)
{
	run_sliced(plan, columns);
}

static FOR_AVX2 void run_avx2(const struct forest_plan *plan, const struct columns *columns)
{
	run_sliced(plan, columns);
}

forest_slicer *forest_choose_slicer(void)
{
	return may_use_avx2() ? run_avx2 : run_portable;
}
