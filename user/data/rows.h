/* SPDX-License-Identifier: BSD-2-Clause */
/* Rows with named columns on standard output, as CSV or as JSON Lines. */
#pragma once

#include "base/text.h"
#include "data/output.h"
#include "headers/feature.h"

/* The caller sets `json` and adds the names, which must need no quoting. */
struct rows {
	bool json;
	struct strings names;
	struct output output;
	size_t column;
};

/* Writes the header, if the format has one. */
int rows_start(struct rows *rows);
/* The output, ready for the next cell. */
struct output *rows_next(struct rows *rows);
/* A text as a cell for output_cell(). Allocated. */
char *rows_escape(const struct rows *rows, const char *text);
/* For a text that needs no escaping. */
void rows_word(struct rows *rows, const char *word);
/* An empty cell, or null. */
void rows_nothing(struct rows *rows);
void rows_address(struct rows *rows, const union address *address);
int rows_end(struct rows *rows, bool urgent);
void rows_close(struct rows *rows);
