/* SPDX-License-Identifier: BSD-2-Clause */
/* What the file of each stage works with. */
#pragma once

#include "base/memory.h"
#include "xdp/emit/emit.h"

/* Holds the workspace between stages. Every other register is a stage's to use. */
#define WORK R9

/* Jumps have 16 bits, and net.core.bpf_jit_harden can make one instruction three. */
#define MAX_INSNS 8192
/*
 * Past this, a stage loops. Straight-line code is faster only while it fits the CPU's cache of
 * decoded instructions.
 */
#define MAX_STRAIGHT_INSNS 4096
/* The verifier follows every turn of a loop. This keeps it under half of its million. */
#define MAX_EXECUTED 400000

struct code_table {
	bool exists;
	size_t offset;
};

struct emitter {
	const struct schema *schema;
	const struct pipeline *pipeline;
	const struct emit_target *target;
	struct emitted *out;
	struct code *code;
	/* For each register. */
	struct code_table *code_tables;
	uint32_t slots_used;
	/* A stage moves this on if it does the work of the next ones too. */
	const struct stage *last_emitted;
	/* By the stage now being emitted. */
	int stack_used;
	/* For a check that cannot fail and that only the verifier needs. */
	struct label impossible;
	/* Whether a forest may have shortcuts, and whether one has. */
	bool may_shortcut, has_shortcut;
};

/* Whether the filter is the one with state, whose struct history takes the first slots. */
static inline bool keeps_history(const struct emitter *e)
{
	return schema_state(e->schema) || e->target->lead;
}

void range_emit(struct emitter *e, const struct stage *stage);
void forest_emit(struct emitter *e, const struct stage *stage);
void lookup_emit(struct emitter *e, const struct stage *stage);
void alu_emit(struct emitter *e, const struct stage *stage);
void dense_emit(struct emitter *e, const struct stage *stage);
void xnor_emit(struct emitter *e, const struct stage *stage);
void lattice_emit(struct emitter *e, const struct stage *stage);
/* Leaves the class in R0. */
void decide_emit(struct emitter *e, const struct stage *stage);
/* After the last stage. Keeps R0. */
void lead_emit(struct emitter *e);

/* R0 = a pipeline register. Clobbers R1 to R5. */
void emit_value(struct emitter *e, uint32_t reg);
/* The same for a range stage's code, which is computed where it is used. */
void emit_code(struct emitter *e, const struct stage *range);
/* Whether that is one table read, which for an unstored range clobbers only R1. */
bool code_is_direct(const struct emitter *e, const struct stage *range);
/* Whether it is a search of a 32-bit feature. */
bool code_is_narrow(const struct emitter *e, const struct stage *range);
/* The range stage that gives a register from an input and stores nothing, or NULL. */
const struct stage *unstored_range(const struct emitter *e, uint32_t reg);
/* Gives such a register a slot and computes it. Does nothing for any other. */
void register_store(struct emitter *e, uint32_t reg);
/* Whether the model is sure to be refused, so that a stage may stop short. */
bool emitter_is_full(const struct emitter *e);

/* Each returns an offset: from WORK, from FRAME, and into AREA_TABLES. */
int slots_take(struct emitter *e, uint32_t count);
int stack_take(struct emitter *e);
size_t table_add(struct emitter *e, size_t bytes);

/* Gives each output of the stage a slot, in a row, and returns the offset of the first. */
int outputs_place(struct emitter *e, const struct stage *stage);

static inline void *table_at(const struct emitter *e, size_t offset)
{
	return e->out->tables.data + offset;
}

static inline void table_set(struct emitter *e, size_t offset, int size, uint64_t value)
{
	cell_write(table_at(e, offset), size, value);
}

/* load(), counted as a table read. */
void load_from_table(struct emitter *e, int size, enum reg dst, enum reg base, int offset);

static inline uint64_t round_up_to_power_of_2(uint64_t x)
{
	return x <= 1 ? 1 : UINT64_C(2) << (63 - __builtin_clzll(x - 1));
}
