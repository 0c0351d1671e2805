// SPDX-License-Identifier: BSD-2-Clause
#include "data/rows.h"

#include <string.h>

#include "base/json.h"
#include "base/prefix.h"

int rows_start(struct rows *rows)
{
	if (rows->json)
		return 0;
	for (size_t i = 0; i < rows->names.count; i++)
		output_cell(&rows->output, rows->names.items[i]);
	return output_end_row(&rows->output, true);
}

struct output *rows_next(struct rows *rows)
{
	struct buffer *pending = &rows->output.pending;

	if (rows->json) {
		const char *name = rows->names.items[rows->column];

		put_bytes(pending, rows->column ? " \"" : "{\"", 2);
		put_bytes(pending, name, strlen(name));
		put_bytes(pending, "\": ", 3);
		rows->column++;
	}
	return &rows->output;
}

char *rows_escape(const struct rows *rows, const char *text)
{
	scoped(json_object_putp) struct json_object *string = json_text(text);

	return rows->json ? xstrdup(json_object_to_json_string(string)) : output_escape(text);
}

void rows_word(struct rows *rows, const char *word)
{
	autofree char *quoted = rows->json ? xasprintf("\"%s\"", word) : NULL;

	output_cell(rows_next(rows), quoted ?: word);
}

void rows_nothing(struct rows *rows)
{
	output_cell(rows_next(rows), rows->json ? "null" : "");
}

void rows_address(struct rows *rows, const union address *address)
{
	struct prefix host = prefix_of(address, ADDRESS_BITS);
	struct prefix_text text = prefix_text(&host);

	rows_word(rows, text.text);
}

int rows_end(struct rows *rows, bool urgent)
{
	/* The brace goes in place of the last cell's comma. */
	if (rows->json) {
		rows->output.pending.len--;
		output_cell(&rows->output, "}");
	}
	rows->column = 0;
	return output_end_row(&rows->output, urgent);
}

void rows_close(struct rows *rows)
{
	output_close(&rows->output);
	strings_free(&rows->names);
}
