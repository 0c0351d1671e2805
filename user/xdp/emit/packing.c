// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/emit/packing.h"

static struct packing cut_into_pieces(const struct forest_stage *forest)
{
	struct packing packing = {};

	for (uint32_t tree = 0; tree < forest->n_trees; tree++) {
		uint32_t leaves = tree_leaves(&forest->trees[tree].tree), unused = leaves > 64;

		for (uint32_t first = 0; first < leaves; first += 64 - unused) {
			struct piece *piece = append(packing.pieces, packing.n_pieces);

			piece->tree = tree;
			piece->first_leaf = first;
			piece->n_leaves = MIN(leaves - first, 64 - unused);
			piece->bits = piece->n_leaves + unused;
		}
	}
	return packing;
}

static int widest_first(const void *a, const void *b)
{
	return (int)((const struct piece *)b)->bits - (int)((const struct piece *)a)->bits;
}

static int by_place(const void *a, const void *b)
{
	const struct piece *x = a, *y = b;

	return (int)x->word - (int)y->word ?: (int)x->shift - (int)y->shift;
}

struct packing packing_tight(const struct stage *stage)
{
	struct packing packing = cut_into_pieces(&stage->forest);
	autofree uint8_t *used = xcalloc(packing.n_pieces, sizeof(*used));

	if (!packing.n_pieces)
		return packing;
	qsort(packing.pieces, packing.n_pieces, sizeof(*packing.pieces), widest_first);
	for (uint32_t i = 0; i < packing.n_pieces; i++) {
		struct piece *piece = &packing.pieces[i];

		while (used[piece->word] + piece->bits > 64)
			piece->word++;
		piece->shift = used[piece->word];
		used[piece->word] += piece->bits;
		packing.n_words = MAX(packing.n_words, piece->word + 1);
	}
	qsort(packing.pieces, packing.n_pieces, sizeof(*packing.pieces), by_place);
	return packing;
}

uint32_t pieces_to_a_word(const struct stage *stage, const struct piece *piece)
{
	/* With several outputs there is a loop for each already. */
	return stage->n_outputs == 1 && piece->bits <= 32 ? 2 : 1;
}

int compare_loops(const void *a, const void *b, void *stage)
{
	const struct forest_tree *trees = ((const struct stage *)stage)->forest.trees;
	const struct piece *x = a, *y = b;

	return compare_outputs(&trees[x->tree].tree, &trees[y->tree].tree) ?:
		       (int)pieces_to_a_word(stage, x) - (int)pieces_to_a_word(stage, y);
}

/* A word or half of one to a piece, and whole blocks for the pieces that share a loop. */
static struct packing packing_regular(const struct stage *stage)
{
	struct packing packing = cut_into_pieces(&stage->forest);
	struct piece *pieces = packing.pieces;
	uint32_t bit = 0;

	if (!packing.n_pieces)
		return packing;
	qsort_r(pieces, packing.n_pieces, sizeof(*pieces), compare_loops, (void *)stage);
	for (uint32_t i = 0; i < packing.n_pieces; i++) {
		pieces[i].word = bit / 64;
		pieces[i].shift = bit % 64;
		bit += 64 / pieces_to_a_word(stage, &pieces[i]);
		if (i + 1 == packing.n_pieces ||
		    compare_loops(&pieces[i], &pieces[i + 1], (void *)stage))
			bit = roundup(bit, 64 * block_words(stage));
	}
	packing.n_words = bit / 64;
	return packing;
}

uint64_t packing_insns(const struct forest *forest, const struct packing *packing)
{
	uint64_t insns = (uint64_t)packing->n_words * forest->n_groups * 2;

	for (uint32_t i = 0; i < packing->n_pieces; i++) {
		uint32_t outputs =
			forest->stage->forest.trees[packing->pieces[i].tree].tree.n_outputs;

		insns += 6 + (forest->stage->n_outputs > 1 ? 4 * outputs + 2 : 2);
	}
	return insns;
}

struct packing packing_choose(const struct emitter *e, const struct forest *forest, bool *looping)
{
	struct packing tight = packing_tight(forest->stage);
	uint64_t insns = packing_insns(forest, &tight);

	/* Shortcuts come first and serve most packets, so it is the later code that gives way. */
	*looping = insns > MAX_STRAIGHT_INSNS ||
		   (e->has_shortcut && e->code->n_insns + insns > MAX_INSNS * 13 / 16);
	if (!*looping)
		return tight;
	packing_free(&tight);
	return packing_regular(forest->stage);
}

void packing_free(struct packing *packing)
{
	free(take(packing->pieces));
}
