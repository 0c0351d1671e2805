/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files that emit a dense stage share. */
#pragma once

#include "pipeline/activation.h"
#include "xdp/emit/emitter.h"

/* A table that takes a sum's top bits to an output. Outputs that are finished alike share one. */
struct finish_table {
	/* An output that uses it. */
	uint32_t example;
	struct span indexes;
	size_t offset;
};

/* An output's place in a word holds its sum plus `lift`, which is never negative. */
struct lane {
	int64_t lift;
	/* With an activation: the table, and the index that the bits from `shift` count from. */
	uint32_t shift;
	int64_t first_index;
	uint32_t table;
};

/* Output j is in lane j % per_word of word j / per_word. */
struct lanes {
	struct emitter *e;
	const struct stage *stage;
	struct activation activation;
	struct lane *items;
	uint32_t bits, per_word, n_words;
	/* The slots. */
	int outputs;

	struct finish_table *tables;
	uint32_t n_tables;
	int cell;
	/* A cell holds its output less this. */
	int64_t floor;
	/* Where R1 points in AREA_TABLES, or SIZE_MAX. */
	size_t base;
};

/* Lays out the lanes, the activation's tables and the outputs. */
struct lanes lanes_new(struct emitter *e, const struct stage *stage);
void lanes_free(struct lanes *lanes);

/* What one unit of an input adds to a word, and what the word starts from. */
int64_t lanes_weights(const struct lanes *lanes, uint32_t input, uint32_t word);
int64_t lanes_start(const struct lanes *lanes, uint32_t word);

/* Stores the outputs of a finished word. Clobbers it, R0 and R1. */
void lanes_emit_outputs(struct lanes *lanes, uint32_t word, enum reg packed);

/* For a stage that shifts its products, which may then be too wide for a word. */
void dense_emit_wide(struct emitter *e, const struct stage *stage);
