// SPDX-License-Identifier: BSD-2-Clause
#include "data/layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/lines.h"
#include "data/dictionary.h"
#include "data/number.h"
#include "data/record.h"
#include "data/sample.h"

/* Below this, 0,1,2 is as likely a row as the header that pandas gives an array. */
#define MIN_COUNTING_HEADER 4
/* Below this, a cell too many in each row is as likely a slip as a row number. */
#define MIN_NUMBERED_ROWS 3

enum column_kind cell_kind(const char *cell)
{
	if (number_is_missing(cell))
		return COLUMN_EMPTY;
	return number_is_dressed(cell) ? COLUMN_NUMBERS : COLUMN_TEXT;
}

bool names_alike(const char *a, const char *b)
{
	for (; *a && *b; a++, b++)
		if (tolower((uint8_t)*a) != tolower((uint8_t)*b) &&
		    !(strchr(" _.", *a) && strchr(" _.", *b)))
			return false;
	return *a == *b;
}

static bool has_expected_name(const struct sampled_row *row, const struct strings *expected)
{
	for (size_t i = 0; i < row->cells.count; i++) {
		if (cell_kind(row->cells.items[i]) != COLUMN_TEXT)
			continue;
		for (size_t j = 0; j < expected->count; j++)
			if (names_alike(row->cells.items[i], expected->items[j]))
				return true;
	}
	return false;
}

/* A spreadsheet pads its title to the width of the table, and a comment has any width. */
static bool is_title(const struct table_sample *sample, const struct sampled_row *row)
{
	const char *first = row->cells.items[0];

	if (row->cells.count != sample->width)
		return *first == '#' || (cell_kind(first) != COLUMN_NUMBERS &&
					 2 * row->n_filled <= sample->width + 1);
	if (row->n_numbers || 2 * row->n_filled > sample->width)
		return false;
	/* Above numbers it may be a header with few names, or a row with many gaps. */
	return !row[1].n_numbers || (row->n_filled == 1 && *first && sample->width > 2);
}

static enum column_kind vote(const struct sampled_row *rows, const struct sampled_row *end,
			     size_t column)
{
	size_t votes[3] = {};

	for (; rows < end; rows++)
		if (column < rows->cells.count)
			votes[cell_kind(rows->cells.items[column])]++;
	if (votes[COLUMN_TEXT] > votes[COLUMN_NUMBERS])
		return COLUMN_TEXT;
	return votes[COLUMN_NUMBERS] ? COLUMN_NUMBERS : COLUMN_EMPTY;
}

static bool recurs(const struct sampled_row *first, const struct sampled_row *end, size_t column)
{
	for (const struct sampled_row *row = first + 1; row < end; row++)
		if (column < row->cells.count &&
		    !strcmp(row->cells.items[column], first->cells.items[column]))
			return true;
	return false;
}

static bool counts_from_zero(const struct sampled_row *row)
{
	bool has_index = !*row->cells.items[0];

	for (size_t i = has_index; i < row->cells.count; i++) {
		char digits[24];

		snprintf(digits, sizeof(digits), "%zu", i - has_index);
		if (strcmp(row->cells.items[i], digits) != 0)
			return false;
	}
	return row->cells.count >= MIN_COUNTING_HEADER;
}

/* A header has text above numbers. Where all is text, its cells are not among the values. */
static bool is_header(const struct sampled_row *first, const struct sampled_row *end)
{
	size_t names = 0, numbers = 0, values = 0;

	for (size_t i = 0; i < first->cells.count; i++) {
		enum column_kind kind = cell_kind(first->cells.items[i]);

		numbers += kind == COLUMN_NUMBERS;
		if (kind == COLUMN_TEXT && vote(first + 1, end, i) == COLUMN_NUMBERS)
			names++;
		else if (kind == COLUMN_TEXT)
			values += recurs(first, end, i);
	}
	return names || numbers ? names > numbers : !values;
}

/* R's write.table() numbers the rows in a first column, for which its header has no cell. */
static bool has_row_numbers(const struct sampled_row *header, const struct sampled_row *end)
{
	size_t width = header->cells.count;

	for (const struct sampled_row *row = header + 1; row < end; row++) {
		const char *first = row->cells.items[0];

		if (row->cells.count != width + 1 || !*first ||
		    first[strspn(first, "0123456789")] || recurs(row, end, 0))
			return false;
	}
	return end - header > MIN_NUMBERED_ROWS && vote(header + 1, end, width) != COLUMN_EMPTY;
}

/* A repeated name gets ".1", then ".2", as in pandas, so that imported models find theirs. */
static void name_columns(struct layout *layout, size_t width)
{
	scoped(dictionary_free) struct dictionary index = {};
	autofree unsigned int *repeats = xcalloc(width, sizeof(*repeats));

	for (size_t i = 0; i < width; i++) {
		const char *written = layout->header.count ? layout->header.items[i] : NULL;

		/* NumPy writes its header as a comment. */
		if (written && !i && !strncmp(written, "# ", 2))
			written += 2;

		char *name = written ? xstrdup(written) : xasprintf(UNNAMED_COLUMN "%zu", i + 1);
		long first = *name ? dictionary_find(&index, &layout->names, name, false) : -1;

		while (first >= 0 && dictionary_find(&index, &layout->names, name, false) >= 0) {
			free(name);
			name = xasprintf("%s.%u", written, ++repeats[first]);
		}
		*append(layout->names.items, layout->names.count) = name;
	}
}

static char choose_mark(const struct sampled_row *rows, const struct sampled_row *end)
{
	size_t points = 0, commas = 0;
	double value;

	for (; rows < end; rows++) {
		for (size_t i = 0; i < rows->cells.count; i++) {
			const char *cell = rows->cells.items[i];

			if (strpbrk(cell, ".,") && number_parse(cell, MARK_EITHER, &value))
				*(strchr(cell, ',') ? &commas : &points) += 1;
		}
	}
	return commas > points ? ',' : points ? '.' : MARK_EITHER;
}

static void describe_rows(struct layout *layout, const struct sampled_row *rows,
			  const struct sampled_row *end)
{
	layout->mark = choose_mark(rows, end);
	layout->kinds = xcalloc(layout->names.count, sizeof(*layout->kinds));
	for (size_t i = 0; i < layout->names.count; i++) {
		layout->kinds[i] = vote(rows, end, i);
		for (const struct sampled_row *row = rows; row < end && layout->kinds[i]; row++)
			layout->has_empty_cells |= i < row->cells.count && !*row->cells.items[i];
	}
}

static bool starts_with(struct stream *stream, const char *bytes)
{
	return stream_has(stream, strlen(bytes)) && !memcmp(stream->at, bytes, strlen(bytes));
}

/* What people take for a table, by how it starts. */
static const struct not_table {
	const char *start, *what, *remedy;
} not_tables[] = {
	{ "\xff\xfe", "UTF-16 text", "save it as UTF-8" },
	{ "\xfe\xff", "UTF-16 text", "save it as UTF-8" },
	{ "PK\3\4", "a zip archive or a workbook", "unpack it, or save it as CSV" },
	{ "PAR1\x15", "a Parquet file", "save it as CSV" },
	{ "{\"", "JSON", "a table must be CSV" },
	{ "\x89XDPML", "a model", "a capture or a table goes here" },
};

static int check_text(struct stream *stream)
{
	for (const struct not_table *it = not_tables; it < not_tables + ARRAY_SIZE(not_tables);
	     it++)
		if (starts_with(stream, it->start))
			return fail("%s: this is %s\n%s", stream->name, it->what, it->remedy);
	while (starts_with(stream, UTF8_BYTE_ORDER_MARK))
		stream_skip(stream, strlen(UTF8_BYTE_ORDER_MARK));

	size_t len = stream_peek_lines(stream, 2);

	if (memchr(stream->at, 0, len))
		return fail("%s: neither a capture nor a table in UTF-8 text", stream->name);
	return 0;
}

static void take_header(struct layout *layout, const struct sampled_row *header, size_t usual_width)
{
	size_t width = header->cells.count;

	/* A separator at the end is no column, unless the rows have one too. */
	while (width > usual_width && !*header->cells.items[width - 1])
		width--;
	for (size_t i = 0; i < width; i++)
		strings_add(&layout->header, header->cells.items[i]);
}

int layout_find(struct layout *layout, struct stream *stream, const struct strings *expected)
{
	if (check_text(stream))
		return -1;

	scoped(table_sample_free) struct table_sample sample = table_sample_take(stream);

	layout->separator = sample.separator;
	if (!sample.n_rows)
		return 0;

	const struct sampled_row *first = sample.rows, *end = first + sample.n_rows;

	while (first + 1 < end && is_title(&sample, first))
		first++;
	if (first->cells.count > MAX_COLUMNS)
		return fail("%s: has more than the limit of %d columns", stream->name, MAX_COLUMNS);

	bool counting = counts_from_zero(first);

	layout->first_line = first->line;
	if (counting)
		warning("%s:%" PRIu64 ": taking 0, 1, 2, ... as the header", stream->name,
			first->line);
	if (counting || has_expected_name(first, expected) || is_header(first, end)) {
		if (has_row_numbers(first, end)) {
			warning("%s: the header is one name short, so the first column is taken for R's row numbers",
				stream->name);
			strings_add(&layout->header, "");
		}
		take_header(layout, first++, sample.width);
	} else if (first > sample.rows) {
		warning("%s: taking what is above line %" PRIu64 " as a title", stream->name,
			first->line);
	}
	name_columns(layout, layout->header.count ?: first->cells.count);
	describe_rows(layout, first, end);
	return 0;
}

void layout_free(struct layout *layout)
{
	strings_free(&layout->header);
	strings_free(&layout->names);
	free(layout->kinds);
}
