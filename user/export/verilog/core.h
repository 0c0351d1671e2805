/* SPDX-License-Identifier: BSD-2-Clause */
/* xdpml_core: a whole pipeline as a circuit, between two AXI4-Stream ports. */
#pragma once

#include "export/export.h"
#include "export/verilog/bus.h"

#define CLASS_BITS 16

/* A field of s_axis_tdata. It takes whole bytes, and is signed if its keys can be negative. */
struct port_field {
	char *name;
	uint32_t low, bits;
};

struct core {
	const struct bundle *bundle;
	struct circuit circuit;
	/* One for each input. */
	struct port_field *fields;
	uint32_t input_bits;
	/* With phases, the input that they go by. */
	long packet_count;
	/* The verdict, then the margins in two's complement. None has an offset. */
	struct buses outputs;
	/* The formula of each. */
	struct strings results;
	uint32_t margin_bits;
	/* In clock cycles. */
	uint32_t latency;
	uint32_t fingerprint;
};

/* The caller sets the bundle, and the circuit's levels and sizes. */
int core_build(struct core *core);
void core_free(struct core *core);

static inline uint32_t core_margins(const struct core *core)
{
	return core->outputs.count - 1;
}

/* limits.c */
struct core_cost {
	uint64_t wires, registers, multipliers, tables, table_bits;
};

/* Refuses, before anything is built, a pipeline that no FPGA holds. */
int pipeline_check_size(const struct pipeline *pipeline, bool reloadable);
struct core_cost core_cost(const struct core *core);
int core_check_cost(const struct core *core);

/* core_files.c */
void core_write(const struct core *core, struct export_job *job);
void core_write_load(const struct core *core, struct export_job *job);

/* vectors.c: rows at the boundaries, then those of the files. Returns how many, or -1. */
long core_write_vectors(const struct core *core, const struct strings *paths, FILE *out);

/* So many rows or frames of each file go into a test bench. */
#define MAX_FILE_VECTORS 10000
