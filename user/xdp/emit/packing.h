/* SPDX-License-Identifier: BSD-2-Clause */
/* Gives each leaf of a forest a bit, in as few 64-bit words as it can. */
#pragma once

#include "headers/workspace.h"
#include "xdp/emit/forest.h"

/* A pointer to each group's row is on the stack, beside the cache's entry, WORK and a counter. */
#define MAX_GROUPS (PIPELINE_STACK_BYTES / 8 - 3)
/* The filter's function for rates takes 64 bytes more stack than any other that it calls. */
#define MAX_GROUPS_WITH_STATE (MAX_GROUPS - 64 / 8)
/* So that 16-bit offsets reach every leaf of a block. */
#define MAX_LEAF_BYTES 128

/* Words are combined a block at a time, one to a register. Several sums need two registers more. */
#define MAX_BLOCK_WORDS 6

static inline uint32_t block_words(const struct stage *stage)
{
	return stage->n_outputs == 1 ? MAX_BLOCK_WORDS : MAX_BLOCK_WORDS - 2;
}

/*
 * Some leaves of one tree, in a run of bits. A tree of more than 64 leaves is cut into several.
 * All but one of those then come out as zero, which hashes as bit 0 does, so they leave it unused.
 */
struct piece {
	uint32_t tree;
	uint32_t first_leaf, n_leaves;
	uint32_t bits;
	uint32_t word, shift;
};

/* The pieces are in order of word, then of shift. */
struct packing {
	struct piece *pieces;
	uint32_t n_pieces;
	uint32_t n_words;
};

/* Small trees share words. */
struct packing packing_tight(const struct stage *stage);
/* That, if it gives code short enough to leave straight; else a regular packing, for loops. */
struct packing packing_choose(const struct emitter *e, const struct forest *forest, bool *looping);
/* About how many instructions a packet takes. */
uint64_t packing_insns(const struct forest *forest, const struct packing *packing);
void packing_free(struct packing *packing);

/* In a regular packing: how many such pieces fill a word; and 0 for two that share a loop. */
uint32_t pieces_to_a_word(const struct stage *stage, const struct piece *piece);
int compare_loops(const void *a, const void *b, void *stage);

/* Which bit of the piece a leaf has. A tree's leaves count in the order of their nodes. */
static inline uint32_t piece_bit(const struct piece *piece, uint32_t leaf)
{
	return piece->bits - piece->n_leaves + leaf - piece->first_leaf;
}
