/* SPDX-License-Identifier: BSD-2-Clause */
/* Works out from a table's first lines how it is written. docs/tables.md gives the rules. */
#pragma once

#include "base/text.h"
#include "data/stream.h"

/* The name of a column in a table with no header, from 1. */
#define UNNAMED_COLUMN "column"

enum column_kind {
	/* Nothing but gaps so far. */
	COLUMN_EMPTY,
	COLUMN_NUMBERS,
	COLUMN_TEXT,
};

struct layout {
	char separator;
	/* For number_parse(). */
	char mark;
	/* The line on which the header, or else the first row, starts. Titles come before it. */
	uint64_t first_line;
	/* As written; empty if there is none. */
	struct strings header;
	/* For each column. A name is unique, or "" where a header leaves it out. */
	struct strings names;
	enum column_kind *kinds;
	/* Whether a row with values also has empty cells. */
	bool has_empty_cells;
};

/* `expected` are names that would mark a row as the header. Skips only a byte-order mark. */
int layout_find(struct layout *layout, struct stream *stream, const struct strings *expected);
void layout_free(struct layout *layout);

/* What one cell says of its column. */
enum column_kind cell_kind(const char *cell);
/* Whether two names differ at most in capitals, and among spaces, underscores and points. */
bool names_alike(const char *a, const char *b);
