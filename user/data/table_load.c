// SPDX-License-Identifier: BSD-2-Clause
#include "data/table_load.h"

#include <math.h>

#include "base/error.h"
#include "data/binding.h"
#include "data/capture.h"
#include "data/number.h"

struct column {
	enum column_kind kind;
	/* The packet feature that it may still be, or -1. */
	int feature;
	/* Until the kind is known, the rows are gaps and have no keys yet. */
	int32_t *keys;
	bool has_value;
	struct strings categories;
	struct dictionary index;
};

struct loader {
	struct table *table;
	struct column *columns;
	uint32_t *labels;
	size_t n_rows, capacity;
};

static void loader_free(struct loader *loader)
{
	for (size_t i = 0; loader->columns && i < loader->table->n_columns; i++) {
		free(loader->columns[i].keys);
		strings_free(&loader->columns[i].categories);
		dictionary_free(&loader->columns[i].index);
	}
	free(loader->columns);
	free(loader->labels);
	table_closep(&loader->table);
}

static void grow(struct loader *loader)
{
	loader->capacity = 2 * loader->capacity + 16;
	loader->labels = xrealloc(loader->labels, loader->capacity, sizeof(uint32_t));
	for (size_t i = 0; i < loader->table->n_columns; i++)
		if (!loader->table->set_aside[i])
			loader->columns[i].keys = xrealloc(loader->columns[i].keys,
							   loader->capacity, sizeof(int32_t));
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
	column->keys[loader->n_rows] = (int32_t)place + 1;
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
			column->keys[row] = (int32_t)key_of_float32((float)column->keys[row]);
	}
	column->has_value |= !isnan(value);
	column->keys[loader->n_rows] =
		column->feature >= 0 ? (int32_t)value : (int32_t)key_of_float32((float)value);
	return 0;
}

static int add_cell(struct loader *loader, size_t at)
{
	struct column *column = &loader->columns[at];

	/* A column of nothing but gaps is read as numbers until its first value. */
	if (unlikely(column->kind == COLUMN_EMPTY)) {
		column->kind = cell_kind(loader->table->records.cells[at]);
		if (column->kind == COLUMN_TEXT)
			memset(column->keys, 0, loader->n_rows * sizeof(*column->keys));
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
	*append(loaded->keys, n_inputs) = take(column->keys);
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
	*loaded = take(whole);
	return 0;
}

void loaded_table_free(struct loaded_table *loaded)
{
	for (size_t i = 0; i < loaded->schema.n_inputs; i++)
		free(loaded->keys[i]);
	free(loaded->keys);
	free(loaded->labels);
	schema_free(&loaded->schema);
	strings_free(&loaded->label_names);
	*loaded = (struct loaded_table){};
}
