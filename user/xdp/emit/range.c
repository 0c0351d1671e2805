// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/emit/emitter.h"

/* For a float32, each has a thirty-second of an octave. */
#define BUCKETS (1 << 14)
/* With more, the buckets would outgrow the cache, and their instructions the limit on code. */
#define MAX_BUCKETED_INPUTS 128

/* A code is computed for the cache's key, and again after a miss. Both read one table. */
static bool find_table(struct emitter *e, const struct stage *stage, size_t bytes, size_t *table)
{
	struct code_table *known = &e->code_tables[stage->first_output];
	bool found = known->exists;

	if (!found)
		*known = (struct code_table){ true, table_add(e, bytes) };
	*table = known->offset;
	return found;
}

/* code = table[value - least], for a value of 16 bits or fewer */
static void emit_direct(struct emitter *e, const struct stage *stage)
{
	const struct range_stage *range = &stage->range;
	int size = e->out->places[stage->inputs[0]].size, cell = cell_size(range->n_cuts);
	bool narrow = size == 1 || size == 2;
	/* The verifier knows the bounds of a narrow load, and needs a mask for any other. */
	struct span values = narrow ? (struct span){ 0, (1 << 8 * size) - 1 } :
				      e->pipeline->registers[stage->inputs[0]];
	size_t n_values = round_up_to_power_of_2(span_extent(values) + 1), table;

	if (!find_table(e, stage, n_values * cell, &table)) {
		for (size_t i = 0, code = 0; i <= span_extent(values); i++) {
			code += code < range->n_cuts && range->cuts[code] == values.lo + (int64_t)i;
			table_set(e, table + i * cell, cell, code);
		}
	}

	if (!narrow) {
		add_wide(e->code, R0, (int64_t) - (uint64_t)values.lo, R1);
		alu_imm(e->code, BPF_AND, R0, (int32_t)n_values - 1);
	}
	alu_imm(e->code, BPF_MUL, R0, cell);
	move_address(e->code, R1, AREA_TABLES, table);
	alu(e->code, BPF_ADD, R1, R0);
	load_from_table(e, cell, R0, R1, 0);
}

/* The keys that share their bits from `shift` up are a bucket, whose first code is in a table. */
struct search {
	int shift;
	/* The codes that the steps tell apart, and the cuts that they may read: powers of 2. */
	size_t window, size;
};

/* Whether the difference of two keys can overflow, as for a float64. */
static bool is_wide(struct span keys)
{
	return span_extent(keys) >= INT64_MAX;
}

static size_t most_cuts_in_a_bucket(const struct range_stage *range, int shift)
{
	size_t most = 0;

	for (size_t i = 0, first = 0; i < range->n_cuts; i++) {
		first = range->cuts[i] >> shift == range->cuts[first] >> shift ? first : i;
		most = MAX(most, i + 1 - first);
	}
	return most;
}

/* A `shift` of 0 is no table of buckets, which costs about as much as a step. */
static struct search plan_search(const struct emitter *e, const struct range_stage *range,
				 struct span keys)
{
	size_t size = round_up_to_power_of_2(MAX(range->n_cuts + 1, 2));
	int shift = 1;

	while ((keys.hi >> shift) - (keys.lo >> shift) >= BUCKETS)
		shift++;

	size_t window = round_up_to_power_of_2(MAX(most_cuts_in_a_bucket(range, shift) + 1, 2));

	if (range->n_cuts > UINT8_MAX || 4 * window > size || is_wide(keys) ||
	    e->pipeline->n_inputs > MAX_BUCKETED_INPUTS)
		return (struct search){ 0, size, size };
	return (struct search){ shift, window, 2 * size };
}

/* Entry 0 is never read, which saves the "- 1". The buckets follow the cuts. */
static size_t add_search_table(struct emitter *e, const struct stage *stage, struct search search)
{
	const struct range_stage *range = &stage->range;
	struct span keys = e->pipeline->registers[stage->inputs[0]];
	size_t cut_bytes = search.size * sizeof(int64_t), table;

	if (find_table(e, stage, cut_bytes + (search.shift ? BUCKETS : 0), &table))
		return table;

	int64_t *cuts = table_at(e, table);
	uint8_t *firsts = table_at(e, table + cut_bytes);

	for (size_t i = 1; i < search.size; i++)
		cuts[i] = i <= range->n_cuts ? range->cuts[i - 1] : keys.hi + 1;
	for (int64_t i = keys.lo >> search.shift, code = 0;
	     search.shift && i <= keys.hi >> search.shift; i++) {
		while (code < range->n_cuts && range->cuts[code] >> search.shift < i)
			code++;
		firsts[i & (BUCKETS - 1)] = code;
	}
	return table;
}

/*
 *	for (code = firsts[value >> shift], step = window / 2; step; step /= 2)
 *		code += step * (cuts[code + step - 1] <= value);
 *
 * A branch here would have the verifier try every outcome. Instead, cut <= value is the sign of
 * cut + ~value or, where that could overflow, of their mean.
 */
static void emit_search(struct emitter *e, const struct stage *stage)
{
	const enum reg at = R0, inverted = R1, step = R2, cut = R3, half = R4, cuts = R5;
	struct span keys = e->pipeline->registers[stage->inputs[0]];
	struct search search = plan_search(e, &stage->range, keys);
	const int cell = sizeof(int64_t);
	struct code *code = e->code;

	move(code, inverted, R0);
	alu_imm(code, BPF_XOR, inverted, -1);
	move_address(code, cuts, AREA_TABLES, add_search_table(e, stage, search));
	if (search.shift) {
		alu_imm(code, BPF_ARSH, at, search.shift);
		alu_imm(code, BPF_AND, at, BUCKETS - 1);
		alu(code, BPF_ADD, at, cuts);
		load_from_table(e, 1, at, at, (int)search.size * cell);
		alu_imm(code, BPF_MUL, at, cell);
	} else {
		move_imm(code, at, 0);
	}
	move_imm(code, step, (int64_t)search.window / 2 * cell);

	struct loop loop = loop_begin(code, __builtin_ctzll(search.window));

	move(code, cut, cuts);
	alu(code, BPF_ADD, cut, step);
	alu(code, BPF_ADD, cut, at);
	load_from_table(e, cell, cut, cut, 0);
	if (!is_wide(keys)) {
		alu(code, BPF_ADD, cut, inverted);
	} else {
		move(code, half, cut);
		alu(code, BPF_XOR, half, inverted);
		alu_imm(code, BPF_ARSH, half, 1);
		alu(code, BPF_AND, cut, inverted);
		alu(code, BPF_ADD, cut, half);
	}
	alu_imm(code, BPF_RSH, cut, 63);
	alu(code, BPF_MUL, cut, step);
	alu(code, BPF_ADD, at, cut);
	alu_imm(code, BPF_RSH, step, 1);
	alu_imm(code, BPF_AND, step, -cell);
	loop_end(code, loop, step);
	alu_imm(code, BPF_RSH, at, __builtin_ctz(cell));
}

bool code_is_direct(const struct emitter *e, const struct stage *range)
{
	int size = e->out->places[range->inputs[0]].size;

	return size == 1 || size == 2 ||
	       span_extent(e->pipeline->registers[range->inputs[0]]) <= UINT16_MAX;
}

/*
 * The same for a rate or a flow's count. With 32 bits a plain difference cannot overflow, and
 * unrolled, the searches of several features overlap in the CPU.
 */
static void emit_narrow_search(struct emitter *e, const struct stage *stage)
{
	const struct range_stage *range = &stage->range;
	const enum reg above = R1, cut = R2, at = R3;
	size_t size = round_up_to_power_of_2(MAX(range->n_cuts + 1, 2)), table;
	const int cell = sizeof(uint32_t);
	struct code *code = e->code;

	if (!find_table(e, stage, size * cell, &table))
		for (size_t i = 1; i < size; i++)
			table_set(e, table + i * cell, cell,
				  i <= range->n_cuts ? MIN(MAX(range->cuts[i - 1], 0), UINT32_MAX) :
						       UINT32_MAX);

	move(code, above, R0);
	alu_imm(code, BPF_ADD, above, 1);
	move_imm(code, R0, 0);
	move_address(code, at, AREA_TABLES, table);
	for (int step = (int)size / 2 * cell; step >= cell; step /= 2) {
		load_from_table(e, cell, cut, at, step);
		alu(code, BPF_SUB, cut, above);
		alu_imm(code, BPF_RSH, cut, 63);
		alu_imm(code, BPF_LSH, cut, __builtin_ctz(step));
		alu(code, BPF_ADD, at, cut);
		alu(code, BPF_ADD, R0, cut);
	}
	alu_imm(code, BPF_RSH, R0, __builtin_ctz(cell));
}

/* Each step must fit a load's offset. */
bool code_is_narrow(const struct emitter *e, const struct stage *range)
{
	return e->out->places[range->inputs[0]].size == sizeof(uint32_t) &&
	       e->pipeline->registers[range->inputs[0]].hi < UINT32_MAX &&
	       range->range.n_cuts < INT16_MAX / sizeof(uint32_t);
}

void emit_code(struct emitter *e, const struct stage *range)
{
	emit_value(e, range->inputs[0]);
	if (code_is_direct(e, range))
		emit_direct(e, range);
	else if (code_is_narrow(e, range))
		emit_narrow_search(e, range);
	else
		emit_search(e, range);
}

void range_emit(struct emitter *e, const struct stage *stage)
{
	/* Left to its reader, which keeps the code in a register or tests the input itself. */
	if (stage->inputs[0] < e->pipeline->n_inputs)
		return;
	emit_code(e, stage);
	store(e->code, 8, WORK, outputs_place(e, stage), R0);
}
