// SPDX-License-Identifier: BSD-2-Clause
#include "data/binding.h"

#include <math.h>

#include "base/error.h"
#include "data/number.h"

struct bound_input {
	size_t column;
	struct dictionary categories;
	uint64_t n_unknown;
	char *first_unknown;
};

struct binding {
	struct table *table;
	const struct schema *schema;
	struct bound_input *inputs;
};

/* The number in a name such as "f12", or -1. */
static long number_after(const char *name, const char *prefix)
{
	size_t len = strlen(prefix);

	if (strncmp(name, prefix, len) != 0 || !name[len] ||
	    name[len + strspn(name + len, "0123456789")])
		return -1;
	return strtol(name + len, NULL, 10);
}

/* What XGBoost, LightGBM, scikit-learn and we call inputs that were given no names. */
static bool is_nameless(const struct schema *schema)
{
	for (size_t i = 0; i < schema->n_inputs; i++) {
		const char *name = schema->inputs[i].name;

		if (number_after(name, "f") != (long)i &&
		    number_after(name, "Column_") != (long)i &&
		    number_after(name, "x") != (long)i && number_after(name, UNNAMED_COLUMN) < 1)
			return false;
	}
	return true;
}

/* The first input that has no column of its own, or NULL. */
static const struct input *bind_by_name(struct binding *binding, bool nameless)
{
	const struct table *table = binding->table;
	scoped(dictionary_free) struct dictionary index = {};
	autofree bool *taken = xmemdup(table->set_aside, table->n_columns, sizeof(bool));

	for (size_t i = 0; i < binding->schema->n_inputs; i++) {
		const struct input *input = &binding->schema->inputs[i];
		long column = dictionary_find(&index, &table->layout.names, input->name, false);

		if (column < 0)
			column = table_find_column(table, input->name);
		if (column < 0 && nameless)
			column = number_after(input->name, UNNAMED_COLUMN) - 1;
		if (column < 0 || (size_t)column >= table->n_columns || taken[column])
			return input;
		binding->inputs[i].column = column;
		taken[column] = true;
	}
	return NULL;
}

/* Takes, in order, the columns whose kind is in the mask. Returns how many there are. */
static size_t bind_in_order(struct binding *binding, unsigned int kinds)
{
	const struct table *table = binding->table;
	size_t count = 0;

	for (size_t i = 0; i < table->n_columns; i++)
		if (!table->set_aside[i] && kinds >> table->layout.kinds[i] & 1 &&
		    count++ < binding->schema->n_inputs)
			binding->inputs[count - 1].column = i;
	return count;
}

/* Spare columns are passed over only where they cannot be inputs: a label in words, or nothing. */
static int bind_by_position(struct binding *binding)
{
	const struct schema *schema = binding->schema;
	unsigned int usable = 1 << COLUMN_NUMBERS;
	size_t count = bind_in_order(binding, ~0U);

	for (size_t i = 0; i < schema->n_inputs; i++)
		if (schema->inputs[i].encoding == ENCODING_CATEGORY)
			usable |= 1 << COLUMN_TEXT;
	if (count == schema->n_inputs ||
	    bind_in_order(binding, usable | 1 << COLUMN_EMPTY) == schema->n_inputs ||
	    bind_in_order(binding, usable) == schema->n_inputs)
		return 0;
	error_set("%s: the table has %zu columns for the model's %zu inputs, and %s",
		  binding->table->stream->name, count, schema->n_inputs,
		  binding->table->layout.header.count ? "the model has no names to match" :
							"no header to match them by");
	return count > schema->n_inputs ? fail_hint("leave the others out with --without") : -1;
}

static bool shares_a_name(const struct binding *binding)
{
	for (size_t i = 0; i < binding->schema->n_inputs; i++)
		if (table_find_column(binding->table, binding->schema->inputs[i].name) >= 0)
			return true;
	return false;
}

static int bind(struct binding *binding)
{
	bool nameless = is_nameless(binding->schema);
	const struct input *unbound = bind_by_name(binding, nameless);

	if (!unbound)
		return 0;
	/* A header of f0, f2 and label lacks f1. It does not offer three inputs. */
	if (!binding->table->layout.header.count || (nameless && !shares_a_name(binding)))
		return bind_by_position(binding);

	long column = table_find_column(binding->table, unbound->name);

	if (column < 0)
		return table_lacks_column(binding->table, unbound->name);
	if (!binding->table->set_aside[column])
		return fail(
			"%s: column \"%s\" could be either of two of the model's inputs\ngive each a column with its exact name",
			binding->table->stream->name, binding->table->layout.names.items[column]);
	return fail("%s: the model reads column \"%s\", so it cannot be the label or left out",
		    binding->table->stream->name, unbound->name);
}

struct binding *binding_new(struct table *table, const struct schema *schema)
{
	scoped(binding_freep) struct binding *binding = xcalloc(1, sizeof(*binding));

	binding->table = table;
	binding->schema = schema;
	binding->inputs = xcalloc(schema->n_inputs, sizeof(*binding->inputs));
	return bind(binding) ? NULL : take(binding);
}

void binding_free(struct binding *binding)
{
	for (size_t i = 0; i < binding->schema->n_inputs; i++) {
		dictionary_free(&binding->inputs[i].categories);
		free(binding->inputs[i].first_unknown);
	}
	free(binding->inputs);
	free(binding);
}

/* pandas writes the category 8 as 8.0 once its column has a gap. */
static long find_respelled(struct bound_input *bound, const struct input *input, double value)
{
	long place = -1;
	char text[32];

	for (int decimals = 0; decimals < 2 && place < 0 && value == floor(value); decimals++) {
		snprintf(text, sizeof(text), "%.*f", decimals, value);
		place = dictionary_find(&bound->categories, &input->categories, text, false);
	}
	return place;
}

static int64_t category_key(const struct table *table, struct bound_input *bound,
			    const struct input *input)
{
	const char *cell = table->records.cells[bound->column];
	long place = dictionary_find(&bound->categories, &input->categories, cell, true);
	double value;

	if (place < 0 && number_parse(cell, table->layout.mark, &value))
		place = find_respelled(bound, input, value);
	if (place < 0 && !number_is_missing(cell) && !bound->n_unknown++)
		bound->first_unknown = xstrdup(cell);
	return place + 1;
}

static int number_key(const struct table *table, size_t column, const struct input *input,
		      int64_t *key)
{
	double value;

	if (table_number(table, column, &value))
		return -1;
	if (input->encoding == ENCODING_FLOAT32)
		*key = key_of_float32((float)value);
	else if (input->encoding == ENCODING_FLOAT64)
		*key = key_of_float64(value);
	else if (input_key(input, value, key))
		return table_bad_cell(table, column, error_message());
	return 0;
}

int binding_add_row(struct binding *binding, struct batch *batch)
{
	int64_t *key = batch->keys + batch->n_rows;

	for (size_t i = 0; i < binding->schema->n_inputs; i++, key += BATCH_ROWS) {
		const struct input *input = &binding->schema->inputs[i];
		struct bound_input *bound = &binding->inputs[i];

		if (input->encoding == ENCODING_CATEGORY)
			*key = category_key(binding->table, bound, input);
		else if (number_key(binding->table, bound->column, input, key))
			return -1;
	}
	batch->n_rows++;
	return 0;
}

void binding_report(const struct binding *binding)
{
	for (size_t i = 0; i < binding->schema->n_inputs; i++)
		if (binding->inputs[i].n_unknown)
			warning("%s: \"%s\" counts as missing where its category is new to the "
				"model: %s of the rows, the first with \"%.200s\"",
				binding->table->stream->name, binding->schema->inputs[i].name,
				text_count(binding->inputs[i].n_unknown).text,
				binding->inputs[i].first_unknown);
}
