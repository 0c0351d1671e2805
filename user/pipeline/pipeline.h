/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A pipeline is what back ends run: a list of integer stages over a file of registers. The first
 * registers are the inputs. A stage reads any earlier registers and writes new ones, once. Each
 * register has bounds that are proved as its stage is added, so nothing can overflow.
 */
#pragma once

#include "pipeline/tree.h"

#define MAX_INPUTS 16384
#define MAX_REGISTERS 65536
#define MAX_CODES (1U << 20)
#define MAX_CLASSES 1024

/* These numbers are stored. */
enum stage_kind {
	STAGE_RANGE = 1,
	STAGE_FOREST = 2,
	STAGE_LOOKUP = 3,
	STAGE_ALU = 4,
	STAGE_DENSE = 5,
	STAGE_XNOR = 6,
	STAGE_LATTICE = 7,
	STAGE_DECIDE = 8,
	STAGE_KINDS,
};

/* One value to one code: the number of cuts that are at or below the value. */
struct range_stage {
	int64_t *cuts;
	uint32_t n_cuts;
};

struct forest_tree {
	struct tree tree;
	/* tree.n_outputs values for each node; only the leaves' are used. */
	int64_t *values;
};

/* Codes to sums: each output is its bias plus what one leaf of each tree adds to it. */
struct forest_stage {
	struct forest_tree *trees;
	uint32_t n_trees;
	int64_t *bias;
};

/* A row for each value from `first` up: value v selects &values[(v - first) * width]. */
struct lookup_table {
	int64_t first;
	uint32_t n_rows;
	uint32_t width;
	int64_t *values;
};

/* An input selects a row of this table, which is added to `width` outputs from first_output on. */
struct lookup_read {
	uint32_t table;
	uint32_t first_output;
};

/*
 * Codes to rows: each output is its bias plus what the rows that the inputs select add to it. A
 * row that has its outputs to itself is thus stored. Inputs may share a table, which must have a
 * row for every value within their bounds.
 */
struct lookup_stage {
	struct lookup_table *tables;
	uint32_t n_tables;
	/* One for each input. */
	struct lookup_read *reads;
	int64_t *bias;
};

/* What output i of n starts from. These numbers are stored. */
enum alu_operation {
	ALU_COPY,     /* input[i], of n inputs */
	ALU_ADD,      /* input[i] + input[n + i], of 2n */
	ALU_SUBTRACT, /* input[i] - input[n + i], of 2n */
	ALU_MAX,      /* the greater of input[i] and input[n + i], of 2n */
};

#define MAX_ALU_BITS 60
#define NO_CLAMP ((struct span){ INT64_MIN, INT64_MAX })

/* The steps that follow the operation, in this order. alu_finish() is their definition. */
struct alu_element {
	int64_t addend;
	/* To the right, by less than 64, which rounds down. */
	uint32_t shift;
	/* Unless 0, only so many low bits of the two's complement are kept, unsigned. */
	uint32_t bits;
	struct span clamp;
};

/* Arithmetic, element by element. No step overflows 64 bits. */
struct alu_stage {
	enum alu_operation operation;
	/* One for each output. */
	struct alu_element *elements;
};

#define MAX_DENSE_SHIFT 60

/*
 * A matrix times a vector: each output is its bias plus, for each input, the product with its
 * weight shifted right, which rounds down. A product may take 128 bits before the shift.
 */
struct dense_stage {
	/* Input i's weight in output j is weights[i * n_outputs + j]. */
	int64_t *weights;
	int64_t *bias;
	uint32_t shift;
};

#define XNOR_WORD_BITS 32
#define MAX_XNOR_WORDS 1024

/*
 * A layer of a binary network. Each input is a word of 32 bits, from 0 to 2^32 - 1. A unit's sum
 * is its bias plus the number of bits, of all the words, that equal its weights' bits:
 *
 *	sum[u] = bias[u] + popcount(~(input[0] ^ weights[u][0])) + popcount(~(input[1] ^ ...
 *
 * Without `signs` the outputs are the sums. With it they are words for the next layer: bit u % 32
 * of output u / 32 is 1 if sum[u] is above zero, and the bits past the last unit are 0.
 */
struct xnor_stage {
	uint32_t n_units;
	bool signs;
	/* Unit u's for input i are weights[u * n_inputs + i]. */
	uint32_t *weights;
	/* Within 2^16 of zero. */
	int32_t *bias;
};

/* These numbers are stored. */
enum interpolation {
	INTERPOLATE_SIMPLEX,
	INTERPOLATE_HYPERCUBE,
};

#define LATTICE_FRACTION_BITS 8
#define LATTICE_STEP (1 << LATTICE_FRACTION_BITS)
#define MAX_LATTICE_SIDE 64
#define MAX_LATTICE_RANK 20
/* In all the lattices of a stage. */
#define MAX_LATTICE_VERTICES (1U << 22)

/* Lattices of one size. Output j is a sum over the `per_output` from number j * per_output on. */
struct lattice_shape {
	enum interpolation interpolation;
	/* A lattice has `rank` axes with `side` vertices on each, at least two. */
	uint32_t rank;
	uint32_t side;
	uint32_t per_output;
	/* Axis d of lattice l is input axes[l * rank + d]. */
	uint32_t *axes;
};

/*
 * Coordinates to sums: each output is its bias plus the values of its lattices. A coordinate x is
 * from 0 to (side - 1) * 256 - 1. It lies in cell x >> 8 of its axis, at fraction f = x & 255.
 * With stride[d] = side^d, the cell's lowest corner is v = the sum of cell[d] * stride[d].
 *
 * Simplex takes the axes by falling f; the order of equal ones does not change the result:
 *
 *	value = vertex[v] << 8;
 *	for each axis d in that order:
 *		value += f[d] * (vertex[v + stride[d]] - vertex[v]), v += stride[d];
 *
 * Hypercube gives corner(rank, v), which merges along axis 0 first:
 *
 *	corner(0, v) = vertex[v] << 8;
 *	corner(d + 1, v) = (corner(d, v) * (256 - f[d]) + corner(d, v + stride[d]) * f[d]) >> 8;
 *
 * Either value is from 256 times the least vertex to 256 times the greatest, and unsigned 32-bit
 * arithmetic is enough. If no vertex is above its next along an axis, no value falls as that
 * coordinate rises: simplex is exact, and each step of hypercube rises with both corners.
 */
struct lattice_stage {
	struct lattice_shape shape;
	/* Lattice after lattice, side^rank each. */
	uint16_t *vertices;
	int64_t *bias;
};

/*
 * Margins to a class. Each margin gets its offset added. One margin picks index 1 if it is then
 * above zero, and index 0 if not; several pick the index of the largest, the first on a tie.
 */
struct decide_stage {
	int64_t *offsets;
	/* The class of each index. */
	uint32_t *classes;
};

struct stage {
	enum stage_kind kind;
	/* Register numbers. A stage's tables refer to an input by its place in this list. */
	uint32_t *inputs;
	uint32_t n_inputs;
	/* Set by pipeline_add(). */
	uint32_t first_output;
	uint32_t n_outputs;
	/* Kept by pipeline_add(): no stage after the next one reads these outputs. */
	bool only_next_reads;
	union {
		struct range_stage range;
		struct forest_stage forest;
		struct lookup_stage lookup;
		struct alu_stage alu;
		struct dense_stage dense;
		struct xnor_stage xnor;
		struct lattice_stage lattice;
		struct decide_stage decide;
	};
};

struct pipeline {
	/* The bounds of each register. */
	struct span *registers;
	uint32_t n_registers;
	uint32_t n_inputs;
	struct stage *stages;
	uint32_t n_stages;
};

/* Inputs come before any stage. */
void pipeline_add_input(struct pipeline *pipeline, struct span bounds);
/* Checks the stage and takes it, also on failure. Returns its first output register. */
long pipeline_add(struct pipeline *pipeline, struct stage *given);
void pipeline_free(struct pipeline *pipeline);

void pipeline_write(const struct pipeline *pipeline, struct buffer *out);
/* Adds the stored stages to a pipeline that has its inputs. */
int pipeline_read(struct pipeline *pipeline, struct reader *in);

void stage_free(struct stage *stage);
const char *stage_name(const struct stage *stage);
/* The stage that writes a register, or NULL for an input. */
const struct stage *pipeline_writer(const struct pipeline *pipeline, uint32_t reg);
/* The bounds of a stage's inputs, in its own order. Allocated. */
struct span *stage_domains(const struct pipeline *pipeline, const struct stage *stage);

/* The last stage. Its inputs are the margins and its output is the class. */
static inline const struct stage *pipeline_decision(const struct pipeline *pipeline)
{
	return &pipeline->stages[pipeline->n_stages - 1];
}

static inline uint32_t decide_choices(const struct stage *stage)
{
	return stage->n_inputs > 1 ? stage->n_inputs : 2;
}

static inline __int128 dense_product(int64_t weight, int64_t value, uint32_t shift)
{
	return (__int128)weight * value >> shift;
}

static inline int64_t alu_finish(const struct alu_element *element, int64_t value)
{
	value = (value + element->addend) >> element->shift;
	if (element->bits)
		value &= (INT64_C(1) << element->bits) - 1;
	value = value < element->clamp.lo ? element->clamp.lo : value;
	return value > element->clamp.hi ? element->clamp.hi : value;
}

/* The bounds of output i before it is clamped, given stage_domains(). */
struct span alu_unclamped(const struct stage *stage, const struct span *inputs, uint32_t i);

static inline const struct lookup_table *lookup_table_of(const struct stage *stage, uint32_t input)
{
	return &stage->lookup.tables[stage->lookup.reads[input].table];
}

static inline int64_t *lookup_row(const struct lookup_table *table, int64_t value)
{
	return &table->values[(size_t)(value - table->first) * table->width];
}

/*
 * To build a lookup stage that has its n_outputs: add tables of zeros, fill them, and add reads.
 * A table's address holds until the next is added. The bias may be set after the first table.
 */
struct lookup_table *lookup_add_table(struct stage *stage, struct span domain, uint32_t width);
/* Adds register `reg` as an input that reads the newest table. */
void lookup_add_read(struct stage *stage, uint32_t reg, uint32_t first_output);
/* The least and the most in one column of a table. */
struct span lookup_column_bounds(const struct lookup_table *table, uint32_t column);

/* side^axis, which at shape->rank is the number of vertices in a lattice. */
static inline size_t lattice_stride(const struct lattice_shape *shape, uint32_t axis)
{
	size_t stride = 1;

	while (axis--)
		stride *= shape->side;
	return stride;
}

static inline size_t lattice_size(const struct lattice_shape *shape)
{
	return lattice_stride(shape, shape->rank);
}

/* In all the lattices of so many outputs. */
static inline size_t lattice_count_vertices(const struct lattice_shape *shape, uint32_t n_outputs)
{
	return (size_t)n_outputs * shape->per_output * lattice_size(shape);
}

static inline size_t lattice_count_axes(const struct lattice_shape *shape, uint32_t n_outputs)
{
	return (size_t)n_outputs * shape->per_output * shape->rank;
}

static inline int64_t lattice_top_coordinate(const struct lattice_shape *shape)
{
	return (int64_t)(shape->side - 1) * LATTICE_STEP - 1;
}

/* Whether the sizes are within the limits. The axes are not looked at. */
bool lattice_shape_fits(const struct lattice_shape *shape, uint32_t n_outputs);
int lattice_shape_check(const struct lattice_shape *shape, uint32_t n_inputs, uint32_t n_outputs);
void lattice_shape_write(const struct lattice_shape *shape, uint32_t n_outputs, struct buffer *out);
/* Returns the number of vertices in all, each of which has a byte left to read; 0 on failure. */
size_t lattice_shape_read(struct lattice_shape *shape, uint32_t n_inputs, uint32_t n_outputs,
			  struct reader *in);

uint32_t range_code(const struct range_stage *range, int64_t value);
/* Adds each value of the domain at which the set starts or stops, in no order. */
void range_add_cuts(struct range_stage *range, const struct spans *set, struct span domain);
/* Puts the cuts in order, each once. */
void range_sort_cuts(struct range_stage *range);
struct range_stage range_copy(const struct range_stage *range);
void range_write_cuts(const struct range_stage *range, struct buffer *out);
struct range_stage range_read_cuts(struct reader *in);
/* The least and the most that a tree adds to one of its outputs. */
struct span forest_tree_bounds(const struct forest_tree *tree, uint32_t output);
