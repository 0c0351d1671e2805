// SPDX-License-Identifier: BSD-2-Clause
/* Drops what the verdict does not need, and encodes the tables. */
#include <string.h>

#include "export/p4/builder.h"
#include "pipeline/box.h"

struct tree_walk {
	struct builder *builder;
	struct table *table;
	const struct sheet *sheet;
	const uint32_t *row_of_case;
	uint32_t *rows;
	/* What the path so far asks of each key, in the one form or the other. */
	struct match *bits;
	struct box codes;
};

static void note_leaf(void *context, uint32_t leaf, const struct box *box)
{
	struct tree_walk *walk = context;

	walk->rows[leaf] = walk->row_of_case[leaf];
}

static void add_tree_entries(struct tree_walk *walk, uint32_t at, uint32_t depth)
{
	struct node node = walk->sheet->tree->nodes[at];
	struct node_test test = walk->sheet->tests[at];
	struct table *table = walk->table;

	if (!at) {
		table->entries.default_row = walk->rows[at];
	} else if (walk->rows[at] != NO_ROW && walk->sheet->tests->bit) {
		count_entry(walk->builder);
		entries_add(&table->entries, walk->bits, table->n_keys, depth + 1, walk->rows[at]);
	} else if (walk->rows[at] != NO_ROW) {
		add_box_entries(walk->builder, table, walk->codes.sides, depth + 1, walk->rows[at]);
	}

	node.input = test.key;
	for (int child = 0; child < 2 && !node_is_leaf(&node) && !walk->builder->failed; child++) {
		struct match *bits = &walk->bits[test.key], before = *bits;
		struct spans replaced = box_enter(&walk->codes, &node, child);

		*bits = (struct match){ bits->value | (child ? 0 : test.bit),
					bits->mask | test.bit };
		if (test.bit || walk->codes.sides[test.key].count)
			add_tree_entries(walk, node.inside + child, depth + 1);
		box_leave(&walk->codes, &node, replaced);
		*bits = before;
	}
}

static void encode_tree(struct builder *builder, struct table *table, const struct sheet *sheet,
			const uint32_t *row_of_case)
{
	scoped(box_free) struct box reach = box_new(sheet->domains, sheet->n_domains);
	autofree struct span *widths = xcalloc(table->n_keys, sizeof(*widths));
	autofree struct match *bits = xcalloc(table->n_keys, sizeof(*bits));
	autofree uint32_t *rows = xcalloc(sheet->n_cases, sizeof(*rows));

	/* Codes past the last never come, and a set that includes them takes fewer prefixes. */
	for (size_t i = 0; i < table->n_keys; i++)
		widths[i].hi = (int64_t)low_bits(
			MIN(builder->program->fields[table->keys[i].field].bits, 62));

	struct tree_walk walk = {
		builder, table, sheet, row_of_case, rows, bits, box_new(widths, table->n_keys)
	};

	memset(rows, 0xff, sheet->n_cases * sizeof(*rows));
	box_visit_leaves(&reach, sheet->tree, note_leaf, &walk);
	cover_tree(sheet->tree, rows);
	add_tree_entries(&walk, 0, 0);
	box_free(&walk.codes);
}

static void encode_pieces(struct builder *builder, struct table *table, const struct sheet *sheet,
			  const uint32_t *row_of_case)
{
	struct key_function function = { sheet->pieces, sheet->n_cases,
					 builder->program->fields[table->keys->field].bits };
	unsigned int kinds = builder->options->has_ranges ? 1 << MATCH_RANGE : 0;

	/* With headroom the kind of match must suit any model. */
	if (has_headroom(builder))
		kinds = kinds ?: 1 << MATCH_TERNARY;
	else
		kinds |= 1 << MATCH_EXACT | 1 << MATCH_LPM | 1 << MATCH_TERNARY;

	for (size_t i = 0; i < sheet->n_cases; i++)
		sheet->pieces[i].row = row_of_case[i];
	table->entries = encode_cheapest(function, kinds, true, &table->keys->kind);
	for (size_t i = 0; i < table->entries.count; i++)
		count_entry(builder);
}

static void encode_table(struct builder *builder, struct table *table, const struct sheet *sheet)
{
	autofree uint32_t *row_of_case = xcalloc(sheet->n_cases, sizeof(*row_of_case));
	autofree uint64_t *row = xcalloc(table->n_results, sizeof(*row));
	struct entries *entries = &table->entries;

	table->rows.n_words = table->n_results;
	for (size_t i = 0; i < sheet->n_cases; i++) {
		for (size_t j = 0; j < table->n_results; j++)
			row[j] = builder->origins[table->results[j]].column[i];
		row_of_case[i] = distinct_add(&table->rows, row);
	}

	if (sheet->pieces) {
		encode_pieces(builder, table, sheet, row_of_case);
	} else if (sheet->tree) {
		encode_tree(builder, table, sheet, row_of_case);
	} else {
		for (size_t i = 0; i < entries->count; i++)
			entries->items[i].row = row_of_case[entries->items[i].row];
		entries->default_row =
			row_of_case[entries->default_row == NO_ROW ? 0 : entries->default_row];
	}
	table->size = MAX(entries->count, 1);
}

static void mark_live(struct switch_program *program)
{
	autofree bool *needed = xcalloc(program->n_steps, sizeof(*needed));

	program->fields[program->class].live = true;
	for (uint32_t i = 0; i < program->n_margins; i++)
		program->fields[program->margins[i]].live = true;
	if (program->sure != NO_FIELD)
		program->fields[program->sure].live = true;
	if (program->version != NO_FIELD)
		program->fields[program->version].live = true;

	/* A step's inputs were made before any of its results. */
	for (uint32_t i = program->n_fields; i--;) {
		uint32_t at = program->fields[i].step;

		if (!program->fields[i].live || at == NO_STEP || needed[at])
			continue;
		needed[at] = true;
		for (size_t j = 0; step_reads(&program->steps[at], j) != NO_FIELD; j++)
			program->fields[step_reads(&program->steps[at], j)].live = true;
	}
}

void finish_program(struct builder *builder)
{
	struct switch_program *program = builder->program;

	mark_live(program);
	for (uint32_t i = 0; i < program->n_fields; i++) {
		if (!program->fields[i].live || !builder->origins[i].column)
			continue;

		struct table *table = program->steps[program->fields[i].step].table;

		*append(table->results, table->n_results) = i;
	}
	for (uint32_t i = 0; i < program->n_steps && !builder->failed; i++)
		if (program->steps[i].table && program->steps[i].table->n_results)
			encode_table(builder, program->steps[i].table, &builder->sheets[i]);
	if (has_headroom(builder) && !builder->failed)
		add_headroom(builder);
}
