/* SPDX-License-Identifier: BSD-2-Clause */
/* What each kind of stage provides to engine.c. A register is a column of BATCH_ROWS values. */
#pragma once

#include "base/memory.h"
#include "cpu/dispatch.h"
#include "pipeline/batch.h"

struct columns {
	const int64_t *const *registers;
	/* The stage's own. */
	int64_t (*outputs)[BATCH_ROWS];
	size_t n_rows;
};

struct runner {
	void (*run)(const struct stage *stage, void *plan, const struct columns *columns);
	/* For a stage that lays out tables of its own, in time linear in its size. */
	void *(*plan_new)(const struct pipeline *pipeline, const struct stage *stage);
	void (*plan_free)(void *plan);
	/* Where an input is a range stage's code, it reads that stage's input instead. */
	bool absorbs_ranges;
	/* For a plan that may run the next stages too. Their outputs follow its own. */
	const struct stage *(*last_stage)(const void *plan);
};

extern const struct runner range_runner, forest_runner, dense_runner, decide_runner;
extern const struct runner lookup_runner, alu_runner, xnor_runner, lattice_runner;

#define UNROLLED(index, count) \
	_Pragma("GCC unroll 4") for (size_t(index) = 0; (index) < (count); (index)++)

/* The range stage that writes a register, or NULL. */
static inline const struct stage *range_writer(const struct pipeline *pipeline, uint32_t reg)
{
	const struct stage *writer = pipeline_writer(pipeline, reg);

	return writer && writer->kind == STAGE_RANGE ? writer : NULL;
}
