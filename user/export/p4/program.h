/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A pipeline as a switch sees it: tables and two-operand arithmetic over unsigned fields, each
 * written once. P4, its entries and the resource estimate are all written from this.
 */
#pragma once

#include "base/distinct.h"
#include "base/error.h"
#include "export/names.h"
#include "export/p4/encode.h"
#include "pipeline/schema.h"

#define NO_FIELD UINT32_MAX
#define NO_STEP UINT32_MAX
/* Of all tables together. */
#define MAX_SWITCH_ENTRIES (1U << 21)

/* A name returned by value, so that a call can stand among arguments. */
struct label {
	char text[2 * MAX_NAME_BYTES];
};

struct label label(const char *format, ...) PRINTF_LIKE(1);

struct field {
	char *name;
	unsigned int bits;
	/* The step that writes it, or NO_STEP for an input. */
	uint32_t step;
	/* Whether the verdict depends on it. Others are not written. */
	bool live;
};

struct operand {
	/* NO_FIELD for a constant. */
	uint32_t field;
	/* The field's bits from `low` up: so many of them, or all if `bits` is 0. */
	unsigned int low, bits;
	uint64_t constant;
};

enum opcode {
	OP_COPY,
	OP_ADD,
	OP_SUBTRACT,
	OP_MIN,
	OP_MAX,
	OP_MULTIPLY,
};

/* The operands are cast to the result's width, and the arithmetic wraps there. */
struct operation {
	enum opcode opcode;
	uint32_t result;
	struct operand a, b;
};

struct key {
	uint32_t field;
	enum match_kind kind;
};

/* Each table has one action, which copies a row to the result fields. */
struct table {
	char *name;
	struct key *keys;
	size_t n_keys;
	uint32_t *results;
	size_t n_results;
	struct distinct rows;
	struct entries entries;
	/* The entries that it has room for. */
	size_t size;
};

struct step {
	/* NULL for an operation. */
	struct table *table;
	struct operation operation;
	/* The switch's stages that it takes, from 1. 0 if the verdict does not depend on it. */
	uint32_t first_stage, last_stage;
};

struct switch_program {
	/* The inputs come first. Each holds its key less the least that it can be. */
	struct field *fields;
	uint32_t n_fields, n_inputs;
	/* A step reads only what earlier ones wrote. */
	struct step *steps;
	uint32_t n_steps;
	uint32_t class;
	/* With a `final_lead`, 1 where the verdict has it. Else NO_FIELD. */
	uint32_t sure;
	/* In 64-bit two's complement, if they were asked for. */
	uint32_t *margins;
	uint32_t n_margins;
	/* With headroom, the first key of every table. Else NO_FIELD. */
	uint32_t version;
	/* With headroom, how many trees there is room for. */
	uint32_t n_trees;
};

enum tree_style {
	/* A table for each tree, and adders. */
	TREES_CODES,
	/* A table for each level of each tree. */
	TREES_DEPTH,
	/* One table for the class, and at most two for each margin. */
	TREES_MERGED,
	TREE_STYLES,
};

/* The shape of a program that has headroom, for another model to be poured into. */
struct mould {
	uint32_t *widths;
	size_t n_widths;
	/* Of each step's table. */
	uint32_t *sizes;
	size_t n_sizes;
	uint32_t n_trees;
};

/* Zeroed, these suit a hardware switch. */
struct program_options {
	enum tree_style trees;
	bool has_ranges;
	bool with_margins;
	/* Of a model with phases, as in struct verdict_rules. Else 0. */
	uint64_t final_lead;
	/* Above 0, nothing learned is in the program's text, and tables have room to spare. */
	double headroom;
	const struct mould *mould;
	/* With headroom, 0 or 1. */
	unsigned int version;
};

/* Builds and schedules. `schema` gives names, and may be NULL. Free the program either way. */
int switch_program_build(struct switch_program *program, const struct pipeline *pipeline,
			 const struct schema *schema, const struct program_options *options);
void switch_program_free(struct switch_program *program);

/* For loops over what a step reads: gives NO_FIELD after the last. */
uint32_t step_reads(const struct step *step, size_t i);
