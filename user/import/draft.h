/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A model in its own library's terms, which is all that an importer has to produce. Its trees
 * test sets of real values, held as float64 keys; bind.h turns those into the keys of a schema.
 */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "import/import.h"

/* What the user supplies for one feature. */
struct column {
	/* NULL if the file has none. */
	char *name;
	/* The precision in which the library takes it: ENCODING_FLOAT32 or ENCODING_FLOAT64. */
	enum encoding precision;
	/* If there are labels or levels, the library sees a value's index among them, or NaN. */
	struct strings labels;
	double *levels;
	size_t n_levels;
	/* If the file shows that training saw what no packet gives, what that was. */
	const char *unlike_packets;
};

enum term_kind {
	TERM_COLUMN,
	TERM_ADD,
	TERM_MULTIPLY,
	TERM_DIVIDE,
	/* The constant in place of a missing value. */
	TERM_FILL,
};

/* A value that the model works out from one column. Each kind keeps or reverses its order. */
struct draft_term {
	enum term_kind kind;
	/* An earlier term. */
	uint32_t operand;
	double constant;
	/* Whether the result is rounded to float32. */
	bool narrow;
	/* Set by draft_add_term(). */
	uint32_t column;
	uint32_t depth;
};

struct draft {
	struct column *columns;
	uint32_t n_columns;
	/* Term i is column i, for as many as there are columns. */
	struct draft_term *terms;
	uint32_t n_terms;
	/* Its trees test terms, and its weights are those of the columns' values. */
	struct model model;
	/* Only its layers count. If there are any, `model` is linear and weighs their outputs. */
	struct model hidden;
	/* The outputs are separate predictions, not rival classes. */
	bool multi_target;
	/* Each pair of classes has an output, which above zero is a vote for the earlier. */
	bool pairwise;
	/* Empty if the file names none. */
	struct strings classes;
	/* For the notes, such as "XGBoost 3.4.1, binary:logistic". */
	char *origin;
	/* See draft_charge(). */
	size_t n_values;
};

struct importer {
	const char *name;
	bool (*recognises)(const uint8_t *data, size_t len);
	int (*read)(struct draft *draft, const uint8_t *data, size_t len, uint32_t rounds);
};

extern const struct importer xgboost_importer, lightgbm_importer, onnx_importer;

/* Fails, with the way out, if the file is of a kind that is known and cannot be compiled. */
int refuse_foreign(const uint8_t *data, size_t len);

/* All columns come before any other term. */
int draft_add_columns(struct draft *draft, int64_t count, enum encoding precision);
/* Returns the term's number. */
long draft_add_term(struct draft *draft, struct draft_term term);
int draft_start_model(struct draft *draft, enum model_form form, int64_t n_outputs, enum link link);
/* How many of the file's rounds to read, given the option. */
long draft_rounds(uint32_t wanted, size_t available);
/* Counts what takes more memory than it does bytes of the file, and fails past the limit. */
int draft_charge(struct draft *draft, size_t n_values);
/* With the gain multiplied in. */
struct layer dense_layer_of(const struct model *linear);
void draft_free(struct draft *draft);

/* One node of a tree, as its file has it. */
struct draft_node {
	bool is_leaf;
	/* Of a leaf: the tree's n_outputs values, which start as zeros. */
	double *values;
	double cover;

	int64_t term;
	/* The values that go to children[0]. All others go to children[1]. */
	struct spans set;
	int64_t children[2];
};

struct tree_reader {
	/* It gets whatever numbers the file gives as children, so it must check them. */
	int (*read_node)(void *context, int64_t number, struct draft_node *node);
	void *context;
	int64_t root;
	/* Meeting more nodes than the file holds shows a cycle. */
	size_t max_nodes;
	uint32_t first_output;
	uint32_t n_outputs;
	/* Whether the leaves' covers mean anything. */
	bool has_cover;
};

/* Reads the nodes that the root leads to. */
int draft_add_tree(struct draft *draft, const struct tree_reader *reader);

/* Sets of values. As in C, nothing compares with NaN. */
struct spans values_below(double bound);
struct spans values_at_most(double bound);
struct spans values_equal(double value);
/* Each of some numbers, which may come in any order, and what lies less than `width` above it. */
struct spans values_among(const double *numbers, size_t count, double width);
/* Puts the values from `lo` to `hi` in the set, or takes them out. NAN, NAN means missing. */
void values_put(struct spans *set, double lo, double hi, bool member);
