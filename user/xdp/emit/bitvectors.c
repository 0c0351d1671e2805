// SPDX-License-Identifier: BSD-2-Clause
/*
 * A forest as a TCAM in software (Lakshman and Stiliadis, 1998), with no branch to mispredict.
 * A leaf is a box over the codes. Each group's index selects a row with a bit for each leaf whose
 * box allows it. AND the rows, and one bit of each tree is left.
 *
 *	for (w = 0; w < words; w++) {
 *		word = row[0][w] & row[1][w] & ...;
 *		for (each piece of the word)
 *			sums[] += leaves[piece][(its bits * DE_BRUIJN) >> 58];
 *	}
 */
#include "xdp/emit/rows.h"

/* Times a single bit, each of the 64 leaves other top six bits. Bit 0 leaves 0. */
#define DE_BRUIJN UINT64_C(0x03f79d71b4cb0a89)
#define HASH_SHIFT 58

/* R0 to R5 hold a block's words and R9 the sum. */
#define SCRATCH R6
#define ROW R7
#define MULTIPLIER R7
#define LEAVES R8

struct bitvectors {
	const struct forest *forest;
	struct packing packing;
	struct rows rows;
	/* The offset from FRAME of each group's row pointer. */
	int row_pointers[MAX_GROUPS];
	bool looping;
};

static const struct forest_tree *tree_of(const struct bitvectors *b, const struct piece *piece)
{
	return &b->forest->stage->forest.trees[piece->tree];
}

static int leaf_bytes(const struct bitvectors *b, const struct piece *piece)
{
	return (int)tree_of(b, piece)->tree.n_outputs * b->forest->cell;
}

/* The piece's leaves, by the hash of their bit once the piece has been shifted up by `shift`. */
static size_t add_leaves(struct emitter *e, const struct bitvectors *b, const struct piece *piece,
			 uint32_t shift)
{
	const struct forest_tree *tree = tree_of(b, piece);
	autofree uint32_t *nodes = leaf_nodes(&tree->tree);
	autofree int64_t *least = forest_least(tree);
	size_t table = table_add(e, 64 * (size_t)leaf_bytes(b, piece));

	for (uint32_t leaf = piece->first_leaf; leaf < piece->first_leaf + piece->n_leaves;
	     leaf++) {
		size_t hash = DE_BRUIJN << (shift + piece_bit(piece, leaf)) >> HASH_SHIFT;

		forest_set_leaf(e, b->forest, tree, least, nodes[leaf],
				table + hash * leaf_bytes(b, piece));
	}
	return table;
}

/* R6 = (code[0] * codes[1] + code[1]) * codes[2] + ... */
static void emit_index(struct emitter *e, const struct forest *forest, const struct group *group)
{
	for (uint32_t i = 0; i < group->n_inputs; i++) {
		emit_value(e, forest->stage->inputs[group->inputs[i]]);
		if (i)
			alu_imm(e->code, BPF_MUL, R6,
				(int32_t)forest->domains[group->inputs[i]].hi + 1);
		alu(e->code, i ? BPF_ADD : BPF_MOV, R6, R0);
	}
}

/* row[group] = rows[group][index] */
static void emit_row_pointers(struct emitter *e, struct bitvectors *b)
{
	for (uint32_t i = 0; i < b->forest->n_groups; i++) {
		b->row_pointers[i] = stack_take(e);
		emit_index(e, b->forest, &b->forest->groups[i]);
		jump_if_imm(e->code, R6, BPF_JGE, (int32_t)b->forest->groups[i].n_indexes,
			    e->impossible);
		alu_imm(e->code, BPF_MUL, R6, (int32_t)b->rows.row_bytes);
		move_address(e->code, ROW, AREA_TABLES, b->rows.offsets[i]);
		alu(e->code, BPF_ADD, ROW, R6);
		store(e->code, 8, FRAME, b->row_pointers[i], ROW);
	}
}

/* R0.. = row[0][first..] & row[1][first..] & ...; a loop also moves the rows on to its next turn */
static void emit_block(struct emitter *e, const struct bitvectors *b, uint32_t first,
		       uint32_t count)
{
	bool started[MAX_BLOCK_WORDS] = {};

	for (uint32_t group = 0; group < b->forest->n_groups; group++) {
		const bool *matters = &b->rows.matters[group * b->packing.n_words + first];
		bool last = group + 1 == b->forest->n_groups, loaded = false;

		for (enum reg word = R0; word < count; word++) {
			if (!b->looping && !matters[word] && (started[word] || !last))
				continue;
			if (!loaded)
				load(e->code, 8, ROW, FRAME, b->row_pointers[group]);
			load_from_table(e, 8, started[word] ? SCRATCH : word, ROW,
					8 * (int)(first + word));
			if (started[word])
				alu(e->code, BPF_AND, word, SCRATCH);
			started[word] = loaded = true;
		}
		if (b->looping) {
			alu_imm(e->code, BPF_ADD, ROW, 8 * (int)count);
			store(e->code, 8, FRAME, b->row_pointers[group], ROW);
		}
	}
}

/* sums[] += LEAVES[offset + hash(bit)] */
static void emit_leaf(struct emitter *e, const struct bitvectors *b, const struct piece *piece,
		      enum reg bit, int offset)
{
	alu(e->code, BPF_MUL, bit, MULTIPLIER);
	alu_imm(e->code, BPF_RSH, bit, HASH_SHIFT);
	alu_imm(e->code, BPF_MUL, bit, leaf_bytes(b, piece));
	alu(e->code, BPF_ADD, bit, LEAVES);
	sums_add_leaf(e, b->forest, &tree_of(b, piece)->tree, bit, offset, R4, R5);
}

static void emit_straight(struct emitter *e, const struct bitvectors *b)
{
	const struct piece *piece = b->packing.pieces, *end = piece + b->packing.n_pieces;
	uint32_t width = block_words(b->forest->stage);
	size_t base = 0;

	for (bool based = false; piece < end; piece++) {
		enum reg word = piece->word % width;
		bool shares = piece + 1 < end && piece[1].word == piece->word;
		size_t leaves = add_leaves(e, b, piece, shares ? 64 - piece->bits : 0);

		if (word == R0 && !piece->shift) {
			emit_block(e, b, piece->word, MIN(width, b->packing.n_words - piece->word));
			move_imm(e->code, MULTIPLIER, DE_BRUIJN);
		}
		if (!based || leaves - base > INT16_MAX - MAX_LEAF_BYTES) {
			move_address(e->code, LEAVES, AREA_TABLES, base = leaves);
			based = true;
		}
		/* The piece goes to the top of a copy, and the rest of the word comes down. */
		if (shares) {
			move(e->code, SCRATCH, word);
			alu_imm(e->code, BPF_LSH, SCRATCH, 64 - (int)piece->bits);
			alu_imm(e->code, BPF_RSH, word, (int)piece->bits);
		}
		emit_leaf(e, b, piece, shares ? SCRATCH : word, (int)(leaves - base));
	}
}

/* One loop, for pieces that are alike. Past the last of them, words and leaves are zero. */
static void emit_loop(struct emitter *e, const struct bitvectors *b, const struct piece *pieces,
		      uint32_t count, int counter)
{
	uint32_t width = block_words(b->forest->stage);
	uint32_t to_a_turn = width * pieces_to_a_word(b->forest->stage, pieces);
	uint32_t turns = howmany(count, to_a_turn);
	int piece_bytes = 64 * leaf_bytes(b, pieces), offset = 0;

	move_address(e->code, LEAVES, AREA_TABLES, add_leaves(e, b, pieces, 0));
	for (uint32_t i = 1; i < count; i++)
		add_leaves(e, b, &pieces[i], 0);
	table_add(e, (size_t)(turns * to_a_turn - count) * piece_bytes);
	move_imm(e->code, SCRATCH, turns);

	struct loop loop = loop_begin(e->code, turns);

	store(e->code, 8, FRAME, counter, SCRATCH);
	emit_block(e, b, 0, width);
	move_imm(e->code, MULTIPLIER, DE_BRUIJN);
	for (enum reg word = R0; word < width; word++) {
		if (to_a_turn > width) {
			move_low_bits(e->code, SCRATCH, word, 32);
			alu_imm(e->code, BPF_RSH, word, 32);
			emit_leaf(e, b, pieces, SCRATCH, offset);
			offset += piece_bytes;
		}
		emit_leaf(e, b, pieces, word, offset);
		offset += piece_bytes;
	}
	alu_imm(e->code, BPF_ADD, LEAVES, offset);
	load(e->code, 8, SCRATCH, FRAME, counter);
	alu_imm(e->code, BPF_SUB, SCRATCH, 1);
	loop_end(e->code, loop, SCRATCH);
}

static void emit_loops(struct emitter *e, const struct bitvectors *b)
{
	const struct piece *pieces = b->packing.pieces;
	int counter = stack_take(e);

	for (uint32_t first = 0, end = 0; first < b->packing.n_pieces; first = end) {
		while (end < b->packing.n_pieces &&
		       !compare_loops(&pieces[first], &pieces[end], (void *)b->forest->stage))
			end++;
		emit_loop(e, b, &pieces[first], end - first, counter);
	}
}

void bitvectors_emit(struct emitter *e, const struct forest *forest)
{
	struct bitvectors b = { .forest = forest };

	b.packing = packing_choose(e, forest, &b.looping);
	b.rows = rows_add(e, forest, &b.packing);
	emit_row_pointers(e, &b);

	int saved_work = sums_begin(e, forest);

	if (b.looping)
		emit_loops(e, &b);
	else
		emit_straight(e, &b);
	sums_end(e, forest, saved_work);
	rows_free(&b.rows);
	packing_free(&b.packing);
}
