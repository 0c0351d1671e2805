// SPDX-License-Identifier: BSD-2-Clause
/*
 * Sums that share a word, and how they come out of it. Truncation, clamp and activation are one
 * read: output = table[word >> (lane's place + shift) & mask].
 */
#include "xdp/emit/dense.h"

/* With more, a table would miss the cache for longer than the arithmetic takes. */
#define MAX_FINISH_ENTRIES (1 << 16)

static const enum reg value = R0, table = R1;

static struct span indexes_of(const struct lanes *lanes, uint32_t j)
{
	struct span sum = lanes->e->pipeline->registers[lanes->stage->first_output + j];
	struct alu_element element = activation_element(lanes->activation, j);

	return (struct span){ (sum.lo + element.addend) >> element.shift,
			      (sum.hi + element.addend) >> element.shift };
}

static uint32_t bits_for(uint64_t extent)
{
	return 64 - __builtin_clzll(extent | 1);
}

static bool finished_alike(struct activation activation, uint32_t a, uint32_t b)
{
	struct span x = activation_element(activation, a).clamp;
	struct span y = activation_element(activation, b).clamp;
	const struct lookup_stage *lookup = activation.lookup ? &activation.lookup->lookup : NULL;

	return x.lo == y.lo && x.hi == y.hi &&
	       (!lookup || (lookup->reads[a].table == lookup->reads[b].table &&
			    lookup->bias[a] == lookup->bias[b]));
}

/* False if the activation is too big for tables. */
static bool plan_tables(struct lanes *lanes)
{
	const struct stage *last = activation_last(lanes->activation, lanes->stage);
	struct span outputs = { 0, 0 };
	uint64_t entries = 0;

	for (uint32_t j = 0; j < last->n_outputs; j++) {
		struct span own = indexes_of(lanes, j);
		struct span bounds = lanes->e->pipeline->registers[last->first_output + j];

		if (span_extent(own) >= MAX_FINISH_ENTRIES ||
		    activation_element(lanes->activation, j).shift > 32)
			return false;
		if (!j || !finished_alike(lanes->activation, j - 1, j))
			*append(lanes->tables, lanes->n_tables) = (struct finish_table){ j, own };

		struct span *all = &lanes->tables[lanes->n_tables - 1].indexes;

		*all = (struct span){ MIN(all->lo, own.lo), MAX(all->hi, own.hi) };
		outputs = (struct span){ MIN(outputs.lo, bounds.lo), MAX(outputs.hi, bounds.hi) };
		lanes->items[j].table = lanes->n_tables - 1;
	}
	for (uint32_t i = 0; i < lanes->n_tables; i++)
		entries += MIN(span_extent(lanes->tables[i].indexes), MAX_FINISH_ENTRIES) + 1;
	lanes->floor = outputs.lo;
	lanes->cell = cell_size(span_extent(outputs));
	return entries <= MAX_FINISH_ENTRIES && span_extent(outputs) <= INT32_MAX;
}

/* The verifier knows only a lane's mask, so each table has room after it for all that allows. */
static void fill_table(struct lanes *lanes, struct finish_table *finish)
{
	size_t count = span_extent(finish->indexes) + 1;

	finish->offset = table_add(lanes->e, 3 * count * lanes->cell);
	for (size_t i = 0; i < count; i++)
		table_set(lanes->e, finish->offset + i * lanes->cell, lanes->cell,
			  activation_value(lanes->activation, finish->example,
					   finish->indexes.lo + (int64_t)i) -
				  lanes->floor);
}

struct lanes lanes_new(struct emitter *e, const struct stage *stage)
{
	struct lanes lanes = { e, stage, activation_after(stage),
			       xcalloc(stage->n_outputs, sizeof(struct lane)), .base = SIZE_MAX };

	if (lanes.activation.alu && !plan_tables(&lanes))
		lanes.activation = (struct activation){};
	for (uint32_t i = 0; i < lanes.n_tables && lanes.activation.alu; i++)
		fill_table(&lanes, &lanes.tables[i]);

	lanes.bits = 1;
	for (uint32_t j = 0; j < stage->n_outputs; j++) {
		struct alu_element element = activation_element(lanes.activation, j);
		struct span indexes = indexes_of(&lanes, j);
		struct lane *lane = &lanes.items[j];

		lane->shift = element.shift;
		lane->first_index = indexes.lo;
		lane->lift = (int64_t)(element.addend - ((uint64_t)indexes.lo << element.shift));
		lanes.bits = MAX(lanes.bits, bits_for(span_extent(indexes)) + element.shift);
	}
	lanes.per_word = 64 / lanes.bits;
	lanes.bits = 64 / lanes.per_word;
	lanes.n_words = howmany(stage->n_outputs, lanes.per_word);
	e->last_emitted = activation_last(lanes.activation, stage);
	lanes.outputs = outputs_place(e, e->last_emitted);
	return lanes;
}

void lanes_free(struct lanes *lanes)
{
	free(lanes->items);
	free(lanes->tables);
}

/* A negative value borrows from the lane above, and the finished sum pays that back. */
static int64_t pack(const struct lanes *lanes, const int64_t *values, uint32_t word, bool lifted)
{
	uint32_t first = word * lanes->per_word;
	uint64_t packed = 0;

	for (uint32_t j = first; j < MIN(first + lanes->per_word, lanes->stage->n_outputs); j++)
		packed += ((uint64_t)values[j] + (lifted ? lanes->items[j].lift : 0))
			  << (j - first) * lanes->bits;
	return (int64_t)packed;
}

int64_t lanes_weights(const struct lanes *lanes, uint32_t input, uint32_t word)
{
	return pack(lanes, &lanes->stage->dense.weights[(size_t)input * lanes->stage->n_outputs],
		    word, false);
}

int64_t lanes_start(const struct lanes *lanes, uint32_t word)
{
	return pack(lanes, lanes->stage->dense.bias, word, true);
}

static void emit_activation(struct lanes *lanes, uint32_t j, enum reg word)
{
	const struct lane *lane = &lanes->items[j];
	const struct finish_table *finish = &lanes->tables[lane->table];
	size_t entry = finish->offset + (lane->first_index - finish->indexes.lo) * lanes->cell;
	int scale = __builtin_ctz(lanes->cell);
	int down = (int)(j % lanes->per_word * lanes->bits + lane->shift) - scale;
	uint32_t index_bits = bits_for(span_extent(indexes_of(lanes, j)));
	struct code *code = lanes->e->code;

	if (lanes->base == SIZE_MAX || labs((long)(entry - lanes->base)) > INT16_MAX)
		move_address(code, table, AREA_TABLES, lanes->base = entry);
	alu_imm(code, down < 0 ? BPF_LSH : BPF_RSH, word, abs(down));
	alu_imm(code, BPF_AND, word, ((1 << index_bits) - 1) << scale);
	alu(code, BPF_ADD, word, table);
	load_from_table(lanes->e, lanes->cell, word, word, (int)(entry - lanes->base));
	alu_imm(code, BPF_ADD, word, (int32_t)lanes->floor);
}

static void emit_sum(const struct lanes *lanes, uint32_t j, enum reg word, bool highest)
{
	struct code *code = lanes->e->code;

	alu_imm(code, BPF_RSH, word, (int32_t)(j % lanes->per_word * lanes->bits));
	if (!highest)
		move_low_bits(code, word, word, (int)lanes->bits);
	add_wide(code, word, -lanes->items[j].lift, table);
}

void lanes_emit_outputs(struct lanes *lanes, uint32_t word, enum reg packed)
{
	uint32_t end = MIN((word + 1) * lanes->per_word, lanes->stage->n_outputs);

	for (uint32_t j = word * lanes->per_word; j < end; j++) {
		enum reg own = j + 1 < end ? value : packed;

		if (own != packed)
			move(lanes->e->code, own, packed);
		if (lanes->activation.alu)
			emit_activation(lanes, j, own);
		else
			emit_sum(lanes, j, own, j + 1 == end);
		store(lanes->e->code, 8, WORK, lanes->outputs + 8 * (int)j, own);
	}
}
