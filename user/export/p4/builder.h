/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Arithmetic on a pipeline's registers, which turns into a program. Signs and constant terms cost
 * nothing, because they stay in the compiler. Neither does a function of what a table gives: it
 * becomes another column of that table, and columns that nothing reads are dropped at the end.
 */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "export/names.h"
#include "export/p4/merge.h"
#include "export/p4/program.h"

/* A number that is `base` plus what a field holds. */
struct value {
	uint32_t field;
	int64_t base;
	struct span span;
};

struct values {
	struct value *items;
	size_t count;
};

/* How a tree's node asks for its inside child: by one bit of a key, or else by the key's value. */
struct node_test {
	uint32_t key;
	uint64_t bit;
};

/*
 * A table tells cases apart, and has a column for each field that it writes. It is encoded at the
 * end, when it is known which cases need telling apart. With neither pieces nor a tree, it has
 * entries already, whose rows are cases.
 */
struct sheet {
	size_t n_cases;
	/* Of the one key, a piece for each case. */
	struct piece *pieces;
	/* A case for each node. */
	const struct tree *tree;
	struct node_test *tests;
	/* The bounds of the tree's inputs. The builder owns them. */
	const struct span *domains;
	size_t n_domains;
};

struct origin {
	/* What the field holds in each case of its table, or NULL. */
	uint64_t *column;
	/* The step of a table that has a case for each value of this field, or NO_STEP. */
	uint32_t index;
	/* How many steps lie between it and the inputs. */
	uint32_t depth;
};

struct builder {
	struct switch_program *program;
	const struct program_options *options;
	/* One for each register, field, step and stage. */
	struct value *registers;
	struct origin *origins;
	struct sheet *sheets;
	struct span **domains;
	uint32_t stage;
	/* With headroom: a code for every input, which every tree matches on. */
	struct values codes;
	/* With headroom: what any field of this stage must hold, however little it does today. */
	uint64_t least_room;
	uint32_t constants;
	struct forest_tree merged_classes;
	struct forest_stage merged_sums;
	struct names field_names, table_names;
	/* So far: values in columns, entries, and answers to trees' tests. */
	size_t cells, n_entries, test_bits;
	/* Set with the error. Building may go on until it is convenient to stop. */
	bool failed;
};

#define builder_fail(builder, ...) \
	((builder)->failed ? (void)0 : ((builder)->failed = true, error_set(__VA_ARGS__)))

/* What a value is in each case of a table. */
struct cases {
	uint32_t step;
	int64_t *values;
	size_t count;
};

static inline const char *name_of(const struct builder *builder, struct value value)
{
	return builder->program->fields[value.field].name;
}

static inline bool has_headroom(const struct builder *builder)
{
	return builder->options->headroom > 0;
}

static inline struct value value_plus(struct value value, int64_t constant)
{
	return (struct value){ value.field,
			       value.base + constant,
			       { value.span.lo + constant, value.span.hi + constant } };
}

/* The most that its field holds. */
static inline uint64_t value_max(struct value value)
{
	return (uint64_t)value.span.hi - (uint64_t)value.base;
}

static inline void values_add(struct values *values, struct value value)
{
	*append(values->items, values->count) = value;
}

void values_free(struct values *values);
void cases_free(struct cases *cases);

/* builder.c: fields and tables. */
uint32_t add_field(struct builder *builder, const char *name, unsigned int bits, uint32_t step);
/* The width of a field that must hold `max`, with any headroom. */
unsigned int width_for(struct builder *builder, const char *name, uint64_t max);
uint32_t add_step(struct builder *builder);
uint32_t add_table(struct builder *builder, const char *name, size_t n_cases);
/* Gives the key's place, which is its old one if the table has it already. */
uint32_t add_key(struct builder *builder, uint32_t step, uint32_t field, enum match_kind kind);
struct cases cases_new(const struct builder *builder, uint32_t step);
/* Makes the table write these values. The base is the least of them, or 0 with `from_zero`. */
struct value add_column(struct builder *builder, const struct cases *cases, const char *name,
			bool from_zero);
bool is_column(const struct builder *builder, struct value value);
/* Cases in which the value is known. Unless it is a column, that takes one for each value. */
struct cases cases_of(struct builder *builder, struct value value);
/* The same where it only matters which cuts lie below it. They are in order. */
struct cases cases_between(struct builder *builder, struct value value, const int64_t *cuts,
			   size_t n_cuts);

/* arithmetic.c */
struct value value_constant(struct builder *builder, int64_t constant, const char *name);
/* The same number in a field with another base, which is at most the least that it can be. */
struct value value_rebase(struct builder *builder, struct value value, int64_t base);
struct value value_negate(struct builder *builder, struct value value);
/* Whether both are columns of one table. */
bool share_a_table(const struct builder *builder, struct value a, struct value b);
struct value value_add(struct builder *builder, struct value a, struct value b, const char *name);
/* OP_MIN, OP_MAX, or OP_MULTIPLY of two that are not negative. */
struct value value_combine(struct builder *builder, enum opcode opcode, struct value a,
			   struct value b, const char *name);
/* a - b, which is known not to be negative. */
struct value value_excess(struct builder *builder, struct value a, struct value b,
			  const char *name);
/* Shifts right, then keeps so many low bits unless `bits` is 0. */
struct value value_slice(struct builder *builder, struct value value, unsigned int shift,
			 unsigned int bits, const char *name);
struct value value_clamp(struct builder *builder, struct value value, struct span clamp,
			 const char *name);
/* value * factor >> shift, with a positive factor that goes into the program's text. */
struct value value_scale(struct builder *builder, struct value value, int64_t factor,
			 unsigned int shift, const char *name);
uint32_t field_of_64_bits(struct builder *builder, struct value value, const char *name);

/* sum.c */
/* Reorders the terms. */
struct value value_sum(struct builder *builder, struct values *terms, const char *name);
/* Sets each output to its bias plus its terms, and frees them. */
void finish_sums(struct builder *builder, const struct stage *stage, struct values *terms,
		 const int64_t *bias);

/* Each sets the registers that the stage writes. */
typedef void stage_builder(struct builder *builder, const struct stage *stage);
stage_builder build_range, build_forest, build_lookup, build_alu, build_dense, build_xnor,
	build_lattice, build_decide;

static inline struct value stage_input(const struct builder *builder, const struct stage *stage,
				       uint32_t i)
{
	return builder->registers[stage->inputs[i]];
}

/* "dense2_7" for output 7 of stage 2, and "dense2_7_in3" for what input 3 adds to it. */
struct label output_label(const struct builder *builder, const struct stage *stage, uint32_t i);
struct label term_label(const struct builder *builder, const struct stage *stage, uint32_t input,
			uint32_t output);

/* A forest and the decision after it, in one stage of tables and at most one of adders. */
void build_merged(struct builder *builder, const struct stage *stage, const struct stage *decide);
/* 1 if the decision's lead is at least `final_lead`, and else 0. */
struct value build_sureness(struct builder *builder, const struct stage *decide);

/* box_entries.c */
/* Fails once there are too many. */
void count_entry(struct builder *builder);
struct match match_anything(const struct builder *builder, struct key key);
/* Adds entries that between them match each key in its set. An empty set matches anything. */
void add_box_entries(struct builder *builder, struct table *table, const struct spans *sets,
		     uint32_t priority, uint32_t row);

/* After the last stage. The first calls the second. */
void finish_program(struct builder *builder);
void add_headroom(struct builder *builder);
