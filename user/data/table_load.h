/* SPDX-License-Identifier: BSD-2-Clause */
/* A whole table in memory, with the schema that its cells imply, for training. */
#pragma once

#include "data/table.h"
#include "pipeline/schema.h"

struct loaded_table {
	/*
	 * Text gives categories, and numbers give ENCODING_FLOAT32. A column that has the name and
	 * the values of a packet feature is that feature, so a model trained on what `features`
	 * wrote can be attached. A column with no value in any row is left out.
	 */
	struct schema schema;
	/* Input i is at keys[row * width + places[i]]. No encoding of these needs more bits. */
	int32_t *keys;
	uint32_t *places;
	size_t n_rows, width;
	/* The distinct labels in order of appearance, and each row's place among them. */
	struct strings label_names;
	uint32_t *labels;
};

/* Without a label in `choice` there are no labels. Fails if no row or no input is left. */
int table_load(struct loaded_table *loaded, const char *path, const struct column_choice *choice);
/* Gives back the memory of the keys before this row, for a caller that makes its own copy. */
void loaded_table_discard(struct loaded_table *loaded, size_t row);
void loaded_table_free(struct loaded_table *loaded);
