// SPDX-License-Identifier: BSD-2-Clause
#include "data/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/spelling.h"
#include "data/number.h"

#define NAMES_SHOWN 8

long table_find_column(const struct table *table, const char *name)
{
	const struct strings *names = &table->layout.names;
	long exact = strings_find(names, name);

	if (exact >= 0)
		return exact;

	/* Names that came through pandas keep the spaces that the file had around them. */
	autofree char *bare = xstrdup(name + strspn(name, " _"));

	for (char *end = strchr(bare, 0); end > bare && end[-1] == ' ';)
		*--end = 0;
	for (size_t i = 0; i < names->count; i++)
		if (names_alike(names->items[i], name) ||
		    (*bare && names_alike(names->items[i], bare)))
			return (long)i;
	return -1;
}

int table_lacks_column(const struct table *table, const char *name)
{
	struct strings shown = table->layout.names;
	struct spelling spelling = { name };

	if (!table->layout.header.count)
		return fail("%s: there is no column \"%s\"\n"
			    "the table has no header; its columns go by number, from 1 to %zu",
			    table->stream->name, name, table->n_columns);

	for (size_t i = 0; i < shown.count; i++)
		spelling_compare(&spelling, shown.items[i]);
	if (spelling.meant)
		return fail("%s: there is no column \"%s\"\nthe closest in the header is \"%s\"",
			    table->stream->name, name, spelling.meant);

	shown.count = MIN(shown.count, NAMES_SHOWN);

	autofree char *list = strings_join(&shown, ", ");

	return fail("%s: there is no column \"%s\"\nthe header, on line %" PRIu64 ", has %zu: %s%s",
		    table->stream->name, name, table->layout.first_line, table->n_columns, list,
		    table->n_columns > NAMES_SHOWN ? ", ..." : "");
}

static long set_aside(struct table *table, const char *name_or_number)
{
	long column = table_find_column(table, name_or_number);
	char *end;
	long number = strtol(name_or_number, &end, 10);

	if (column < 0 && !*end && number > 0 && (size_t)number <= table->n_columns)
		column = number - 1;
	if (column < 0)
		return table_lacks_column(table, name_or_number);
	table->set_aside[column] = true;
	return column;
}

static int apply_choice(struct table *table, const struct column_choice *choice)
{
	for (size_t i = 0; i < choice->without.count; i++)
		if (set_aside(table, choice->without.items[i]) < 0)
			return -1;
	if (!choice->label)
		return 0;
	table->label_column = set_aside(table, choice->label);
	return table->label_column < 0 ? -1 : 0;
}

struct table *table_open(struct stream *stream, const struct column_choice *choice,
			 const struct strings *expected)
{
	scoped(table_closep) struct table *table = xcalloc(1, sizeof(*table));

	table->stream = stream;
	table->label_column = -1;
	if (layout_find(&table->layout, stream, expected))
		return NULL;
	records_init(&table->records, stream, table->layout.separator);
	table->n_columns = table->layout.names.count;
	if (!table->n_columns) {
		/* The sample hides faults, and one may be why it has no rows. */
		if (records_next(&table->records) >= 0)
			error_set("%s: the table is empty", stream->name);
		return NULL;
	}

	table->set_aside = xcalloc(table->n_columns, sizeof(bool));
	for (size_t i = 0; i < table->n_columns; i++)
		table->set_aside[i] = !*table->layout.names.items[i];
	return choice && apply_choice(table, choice) ? NULL : take(table);
}

void table_close(struct table *table)
{
	records_free(&table->records);
	layout_free(&table->layout);
	strings_free(&table->labels);
	dictionary_free(&table->label_index);
	stream_close(table->stream);
	free(table->set_aside);
	free(table);
}

static bool empty_from(const struct records *records, size_t first)
{
	for (size_t i = first; i < records->n_cells; i++)
		if (*records->cells[i])
			return false;
	return true;
}

/* Joining files with cat repeats the header. */
static bool repeats_header(const struct table *table)
{
	const struct strings *header = &table->layout.header;
	char **cells = table->records.cells;

	if (!header->count || table->records.n_cells < header->count)
		return false;
	/* From the end, since the first cell of each file may carry a byte-order mark. */
	for (size_t i = header->count; i--;)
		if (i || header->count == 1 ? strcmp(cells[i], header->items[i]) != 0 :
					      !strstr(cells[i], header->items[i]))
			return false;
	return cell_kind(cells[header->count - 1]) != COLUMN_NUMBERS;
}

/* ",,," is a spreadsheet's blank row, unless this table writes its gaps as empty cells. */
static bool skip_empty_row(struct table *table)
{
	if (table->label_column >= 0 || table->records.n_cells < table->n_columns)
		return true;
	if (table->layout.has_empty_cells || table->n_columns == 1)
		return false;
	table->n_empty_rows++;
	return true;
}

int table_next(struct table *table)
{
	struct records *records = &table->records;
	int result;

	while ((result = records_next(records)) > 0) {
		if (records->line < table->layout.first_line + !!table->layout.header.count ||
		    repeats_header(table) || (empty_from(records, 0) && skip_empty_row(table)))
			continue;
		if (records->n_cells >= table->n_columns && empty_from(records, table->n_columns))
			return 1;
		return fail("%s:%" PRIu64 ": the row has %zu cell%s, and line %" PRIu64 " has %zu",
			    table->stream->name, records->line, records->n_cells,
			    records->n_cells == 1 ? "" : "s", table->layout.first_line,
			    table->n_columns);
	}
	if (!result && table->n_empty_rows)
		warning("%s: skipped rows with nothing but separators: %s\n"
			"write NA in one cell of a row whose values are all missing",
			table->stream->name, text_count(take(table->n_empty_rows)).text);
	return result;
}

int table_bad_cell(const struct table *table, size_t column, const char *fault)
{
	const char *name = table->layout.names.items[column];
	autofree char *title = table->layout.header.count && *name ? xasprintf("\"%s\"", name) :
								     xasprintf("%zu", column + 1);

	return fail("%s:%" PRIu64 ": column %s holds \"%.200s\", which %s", table->stream->name,
		    table->records.line, title, table->records.cells[column], fault);
}

long table_label(struct table *table)
{
	const char *cell = table->records.cells[table->label_column];
	/* BENIGN is benign, but a and A may well be two classes. */
	long place = dictionary_find(&table->label_index, &table->labels, cell, *cell && cell[1]);

	if (place >= 0)
		return place;
	if (number_is_missing(cell))
		return table_bad_cell(table, table->label_column, "is no label");
	strings_add(&table->labels, cell);
	return (long)table->labels.count - 1;
}

int table_number(const struct table *table, size_t column, double *value)
{
	const char *cell = table->records.cells[column];

	if (likely(number_parse(cell, table->layout.mark, value)))
		return 0;
	*value = NAN;
	/* Among strings, None is as often a value. */
	if (number_is_missing(cell) || !strcmp(cell, "None"))
		return 0;
	if (!number_is_dressed(cell))
		return table_bad_cell(table, column, "is not a number");
	table_bad_cell(table, column, "is not a plain number");
	return fail_hint(
		"write numbers with one kind of decimal mark, and no thousands separators or units");
}
