// SPDX-License-Identifier: BSD-2-Clause
/*
 *	for (j = 0; j < n_outputs; j++) {
 *		sum = bias[j];
 *		for (l = 0; l < per_output; l++)
 *			sum += interpolate(table of the next lattice + its cell);
 *		output[j] = sum;
 *	}
 *
 * Both loops are unrolled while the code stays short.
 */
#include "xdp/emit/lattice.h"

#define COORDINATE_BYTES 2
#define LOW_BYTE (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define HIGH_BYTE (!LOW_BYTE)

/*
 * The verifier knows an index only by its mask, and adds up the masks of the cell, of the corner
 * and of a step. So many tables' worth of padding lets it see that every read is within the map.
 */
#define PADDING_TABLES 5

_Static_assert(LATTICE_FRACTION_BITS == 8, "a coordinate's bytes are its cell and its fraction");

struct layout {
	struct lattices lattices;
	const struct stage *stage;
	const struct interpolator *interpolator;
	/* From WORK. */
	int inputs, outputs;
	/* In AREA_TABLES: for each output its bias, then each lattice's axes and table. */
	size_t records, axes_bytes, lattice_bytes, output_bytes;
};

void lattice_load_fraction(const struct lattices *lattices, enum reg dst, uint32_t axis)
{
	load(lattices->e->code, 1, dst, WORK, lattices->coordinates[axis] + LOW_BYTE);
}

void lattice_load(const struct lattices *lattices, int size, enum reg dst, enum reg base,
		  size_t offset)
{
	if (offset > INT16_MAX) {
		move(lattices->e->code, dst, base);
		alu_imm(lattices->e->code, BPF_ADD, dst, (int32_t)take(offset));
		base = dst;
	}
	load_from_table(lattices->e, size, dst, base, (int)offset);
}

static int take_coordinates(struct emitter *e, size_t count)
{
	return slots_take(e, howmany(count * COORDINATE_BYTES, sizeof(int64_t)));
}

static size_t record_of(const struct layout *layout, size_t number)
{
	size_t per_output = layout->lattices.shape->per_output;

	return layout->records + number / per_output * layout->output_bytes + sizeof(int64_t) +
	       number % per_output * layout->lattice_bytes;
}

static void fill_records(struct layout *layout)
{
	const struct lattice_stage *lattice = &layout->stage->lattice;
	const struct lattice_shape *shape = &lattice->shape;
	size_t table_bytes = roundup(layout->lattices.strides[shape->rank], sizeof(int64_t));
	size_t n_outputs = layout->stage->n_outputs;
	struct emitter *e = layout->lattices.e;

	layout->axes_bytes = roundup(shape->rank * sizeof(uint16_t), sizeof(int64_t));
	layout->lattice_bytes = layout->axes_bytes + table_bytes;
	layout->output_bytes = sizeof(int64_t) + shape->per_output * layout->lattice_bytes;
	layout->records =
		table_add(e, n_outputs * layout->output_bytes + PADDING_TABLES * table_bytes);

	for (size_t j = 0; j < n_outputs; j++)
		table_set(e, layout->records + j * layout->output_bytes, 8, lattice->bias[j]);
	for (size_t l = 0; l < n_outputs * shape->per_output; l++) {
		uint16_t *axes = table_at(e, record_of(layout, l));

		for (uint32_t d = 0; d < shape->rank; d++)
			axes[d] = shape->axes[l * shape->rank + d] * COORDINATE_BYTES;
		layout->interpolator->fill(&layout->lattices,
					   &lattice->vertices[l * lattice_size(shape)],
					   (uint8_t *)axes + layout->axes_bytes);
	}
}

/* Moves LATTICE_TABLE from the start of a table to the cell, and interpolates there. */
static void emit_lattice(const struct layout *layout)
{
	const struct lattices *lattices = &layout->lattices;
	uint32_t rank = lattices->shape->rank;
	struct code *code = lattices->e->code;

	if (lattices->shape->side > 2) {
		for (uint32_t d = 0; d < rank; d++) {
			load(code, 1, d ? R1 : R0, WORK, lattices->coordinates[d] + HIGH_BYTE);
			alu_imm(code, BPF_MUL, d ? R1 : R0, (int32_t)lattices->strides[d]);
			if (d)
				alu(code, BPF_ADD, R0, R1);
		}
		alu_imm(code, BPF_AND, R0,
			(int32_t)round_up_to_power_of_2(lattices->strides[rank]) - 1);
		alu(code, BPF_ADD, LATTICE_TABLE, R0);
	}
	layout->interpolator->add(lattices);
}

static void emit_unrolled(struct layout *layout)
{
	const struct lattice_shape *shape = layout->lattices.shape;
	struct code *code = layout->lattices.e->code;

	for (size_t j = 0, l = 0; j < layout->stage->n_outputs; j++) {
		move_imm(code, LATTICE_SUM, layout->stage->lattice.bias[j]);
		for (; l < (j + 1) * shape->per_output; l++) {
			for (uint32_t d = 0; d < shape->rank; d++)
				layout->lattices.coordinates[d] =
					layout->inputs +
					(int)shape->axes[l * shape->rank + d] * COORDINATE_BYTES;
			move_address(code, LATTICE_TABLE, AREA_TABLES,
				     record_of(layout, l) + layout->axes_bytes);
			emit_lattice(layout);
		}
		store(code, 8, WORK, layout->outputs + (int)(j * sizeof(int64_t)), LATTICE_SUM);
	}
}

/* Copies the coordinates that the record at LATTICE_TABLE names to where the body reads them. */
static void emit_axes(struct layout *layout)
{
	struct lattices *lattices = &layout->lattices;
	struct emitter *e = lattices->e;
	int copies = take_coordinates(e, lattices->shape->rank);

	for (int d = 0; d < (int)lattices->shape->rank; d++) {
		lattices->coordinates[d] = copies + d * COORDINATE_BYTES;
		load_from_table(e, 2, R0, LATTICE_TABLE, d * (int)sizeof(uint16_t));
		alu_imm(e->code, BPF_AND, R0,
			(int32_t)round_up_to_power_of_2(layout->stage->n_inputs) *
					COORDINATE_BYTES -
				COORDINATE_BYTES);
		alu(e->code, BPF_ADD, R0, WORK);
		load(e->code, COORDINATE_BYTES, R0, R0, layout->inputs);
		store(e->code, COORDINATE_BYTES, WORK, lattices->coordinates[d], R0);
	}
}

/* R0 = (*variable += change), for a variable on the stack */
static void emit_change(struct code *code, int variable, int64_t change)
{
	load(code, 8, R0, FRAME, variable);
	alu_imm(code, BPF_ADD, R0, (int32_t)change);
	store(code, 8, FRAME, variable, R0);
}

static void emit_loops(struct layout *layout)
{
	struct emitter *e = layout->lattices.e;
	int record = stack_take(e), lattices_left = stack_take(e), bytes_done = stack_take(e);
	int output_bytes = (int)(layout->stage->n_outputs * sizeof(int64_t));
	uint32_t per_output = layout->lattices.shape->per_output;
	struct code *code = e->code;

	/* Paths through the parser merge only after two jumps, which the verifier then removes. */
	for (int i = 0; i < 2; i++) {
		struct label next = label_new(code);

		jump(code, next);
		label_place(code, next);
	}
	move_address(code, R0, AREA_TABLES, layout->records);
	store(code, 8, FRAME, record, R0);
	move_imm(code, R0, 0);
	store(code, 8, FRAME, bytes_done, R0);

	struct loop outer = loop_begin(code, layout->stage->n_outputs);

	emit_change(code, record, sizeof(int64_t));
	load_from_table(e, 8, LATTICE_SUM, R0, -(int)sizeof(int64_t));
	move_imm(code, R0, per_output);
	store(code, 8, FRAME, lattices_left, R0);

	struct loop inner = loop_begin(code, per_output);

	load(code, 8, LATTICE_TABLE, FRAME, record);
	emit_axes(layout);
	alu_imm(code, BPF_ADD, LATTICE_TABLE, (int32_t)layout->axes_bytes);
	emit_lattice(layout);
	emit_change(code, record, (int64_t)layout->lattice_bytes);
	emit_change(code, lattices_left, -1);
	loop_end(code, inner, R0);

	emit_change(code, bytes_done, sizeof(int64_t));
	move(code, R1, WORK);
	alu(code, BPF_ADD, R1, R0);
	store(code, 8, R1, layout->outputs - (int)sizeof(int64_t), LATTICE_SUM);
	alu_imm(code, BPF_SUB, R0, output_bytes);
	loop_end(code, outer, R0);
}

/* Emits one lattice, and throws it away. */
static size_t measure(const struct layout *layout)
{
	struct emitter *e = layout->lattices.e;
	scoped(code_free) struct code code = {};
	struct code *real = e->code;
	struct xdp_cost cost = e->out->cost;

	e->code = &code;
	emit_lattice(layout);
	e->code = real;
	e->out->cost = cost;
	return code.n_insns;
}

void lattice_emit(struct emitter *e, const struct stage *stage)
{
	const struct lattice_shape *shape = &stage->lattice.shape;
	/* On one axis the two give the same. */
	bool simplex = shape->interpolation == INTERPOLATE_SIMPLEX || shape->rank == 1;
	struct layout layout = {
		.lattices = { e, shape },
		.stage = stage,
		.interpolator = simplex ? &simplex_interpolator : &hypercube_interpolator,
		.inputs = take_coordinates(e, round_up_to_power_of_2(stage->n_inputs)),
		.outputs = outputs_place(e, stage),
	};

	for (int i = 0; i < (int)stage->n_inputs; i++) {
		emit_value(e, stage->inputs[i]);
		store(e->code, COORDINATE_BYTES, WORK, layout.inputs + i * COORDINATE_BYTES, R0);
	}
	layout.interpolator->plan(&layout.lattices);
	fill_records(&layout);
	layout.interpolator->begin(&layout.lattices);
	if (measure(&layout) * stage->n_outputs * shape->per_output <= MAX_STRAIGHT_INSNS)
		emit_unrolled(&layout);
	else
		emit_loops(&layout);
}
