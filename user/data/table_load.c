// SPDX-License-Identifier: BSD-2-Clause
#include "data/table_load.h"

#include <math.h>
#include <sys/mman.h>

#include "base/error.h"
#include "data/binding.h"
#include "data/capture.h"
#include "data/number.h"

struct column {
	enum column_kind kind;
	/* The packet feature that it may still be, or -1. */
	int feature;
	/* Among a row's keys. */
	uint32_t place;
	bool has_value;
	struct strings categories;
	struct dictionary index;
};

struct loader {
	struct table *table;
	struct column *columns;
	int32_t *keys;
	uint32_t *labels;
	size_t n_rows, width, capacity;
};

static void loader_free(struct loader *loader)
{
	for (size_t i = 0; loader->columns && i < loader->table->n_columns; i++) {
		strings_free(&loader->columns[i].categories);
		dictionary_free(&loader->columns[i].index);
	}
	free(loader->columns);
	free(loader->keys);
	free(loader->labels);
	table_closep(&loader->table);
}

static void grow(struct loader *loader)
{
	loader->capacity = 2 * loader->capacity + 16;
	loader->labels = xrealloc(loader->labels, loader->capacity, sizeof(uint32_t));
	loader->keys = xrealloc(loader->keys, loader->capacity, loader->width * sizeof(int32_t));
}

static int32_t *key_at(const struct loader *loader, size_t row, const struct column *column)
{
	return &loader->keys[row * loader->width + column->place];
}

static int add_category(struct loader *loader, size_t at)
{
	struct column *column = &loader->columns[at];
	const char *cell = loader->table->records.cells[at];
	long place = dictionary_find(&column->index, &column->categories, cell, false);

	if (place < 0 && !number_is_missing(cell)) {
		if (column->categories.count == MAX_CATEGORIES) {
			table_bad_cell(loader->table, at, "is one category too many");
			return fail_hint("leave the column out with --without");
		}
		place = (long)column->categories.count;
		strings_add(&column->categories, cell);
		column->has_value = true;
	}
	*key_at(loader, loader->n_rows, column) = (int32_t)place + 1;
	return 0;
}

static int add_number(struct loader *loader, size_t at)
{
	struct column *column = &loader->columns[at];
	double value;

	if (table_number(loader->table, at, &value))
		return -1;
	if (column->feature >= 0 && !feature_can_be(column->feature, value)) {
		column->feature = -1;
		for (size_t row = 0; row < loader->n_rows; row++)
			*key_at(loader, row, column) =
				(int32_t)key_of_float32((float)*key_at(loader, row, column));
	}
	column->has_value |= !isnan(value);
	*key_at(loader, loader->n_rows, column) =
		column->feature >= 0 ? (int32_t)value : (int32_t)key_of_float32((float)value);
	return 0;
}

static int add_cell(struct loader *loader, size_t at)
{
	struct column *column = &loader->columns[at];

	/* A column of nothing but gaps is read as numbers until its first value. */
	if (unlikely(column->kind == COLUMN_EMPTY)) {
		column->kind = cell_kind(loader->table->records.cells[at]);
		for (size_t row = 0; row < loader->n_rows && column->kind == COLUMN_TEXT; row++)
			*key_at(loader, row, column) = 0;
	}
	return column->kind == COLUMN_TEXT ? add_category(loader, at) : add_number(loader, at);
}

static int add_row(struct loader *loader)
{
	struct table *table = loader->table;
	long label = table->label_column < 0 ? 0 : table_label(table);

	if (label < 0)
		return -1;
	if (loader->n_rows == loader->capacity)
		grow(loader);
	for (size_t i = 0; i < table->n_columns; i++)
		if (!table->set_aside[i] && add_cell(loader, i))
			return -1;
	loader->labels[loader->n_rows++] = label;
	return 0;
}

static void add_input(struct loaded_table *loaded, const char *name, struct column *column)
{
	size_t n_inputs = loaded->schema.n_inputs;

	if (column->kind == COLUMN_TEXT) {
		schema_add(&loaded->schema, name, ENCODING_CATEGORY)->categories =
			take(column->categories);
	} else if (column->feature >= 0) {
		schema_add_feature(&loaded->schema, column->feature);
	} else {
		schema_add(&loaded->schema, name, ENCODING_FLOAT32);
	}
	*append(loaded->places, n_inputs) = column->place;
}

static int open_table(struct loader *loader, const char *path, const struct column_choice *choice)
{
	scoped(stream_closep) struct stream *stream = stream_open(path);
	scoped(strings_free) struct strings expected = {};

	if (!stream)
		return -1;
	if (stream_is_capture(stream))
		return fail("%s: this is a capture, not a table", stream->name);
	if (choice && choice->label)
		strings_add(&expected, choice->label);
	loader->table = table_open(take(stream), choice, &expected);
	if (!loader->table)
		return -1;

	const struct layout *layout = &loader->table->layout;

	loader->columns = xcalloc(layout->names.count, sizeof(*loader->columns));
	for (size_t i = 0; i < layout->names.count; i++) {
		loader->columns[i].kind = layout->kinds[i];
		loader->columns[i].feature = feature_find(layout->names.items[i]);
		if (!loader->table->set_aside[i])
			loader->columns[i].place = loader->width++;
	}
	return 0;
}

int table_load(struct loaded_table *loaded, const char *path, const struct column_choice *choice)
{
	scoped(loader_free) struct loader loader = {};
	scoped(loaded_table_free) struct loaded_table whole = {};
	int result;

	if (open_table(&loader, path, choice))
		return -1;
	while ((result = table_next(loader.table)) > 0)
		if (add_row(&loader))
			return -1;
	if (result)
		return -1;

	struct table *table = loader.table;

	whole.n_rows = loader.n_rows;
	if (!whole.n_rows)
		return fail("%s: the table has a header and no rows", table->stream->name);
	for (size_t i = 0; i < table->n_columns; i++)
		if (loader.columns[i].has_value)
			add_input(&whole, table->layout.names.items[i], &loader.columns[i]);
	if (!whole.schema.n_inputs)
		return fail("%s: no column is left to learn from", table->stream->name);
	if (table->label_column >= 0) {
		whole.label_names = take(table->labels);
		whole.labels = take(loader.labels);
	}
	whole.keys = take(loader.keys);
	whole.width = loader.width;
	*loaded = take(whole);
	return 0;
}

void loaded_table_discard(struct loaded_table *loaded, size_t row)
{
	size_t page = getpagesize(), ragged = -(uintptr_t)loaded->keys % page;
	size_t bytes = row * loaded->width * sizeof(*loaded->keys);

	if (bytes > ragged)
		madvise((char *)loaded->keys + ragged, (bytes - ragged) / page * page,
			MADV_DONTNEED);
}

void loaded_table_free(struct loaded_table *loaded)
{
	free(loaded->keys);
	free(loaded->places);
	free(loaded->labels);
	schema_free(&loaded->schema);
	strings_free(&loaded->label_names);
	*loaded = (struct loaded_table){};
}
