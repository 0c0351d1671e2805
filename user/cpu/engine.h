/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs a pipeline on the CPU, a batch at a time. */
#pragma once

#include "base/memory.h"
#include "pipeline/batch.h"

struct engine;

/* The pipeline must outlive the engine. One thread may use an engine at a time. */
struct engine *engine_new(const struct pipeline *pipeline);
void engine_free(struct engine *engine);
DEFINE_CLEANUP(struct engine *, engine_free)

/* False if the input's keys make no difference, and may be left as they are. */
bool engine_reads(const struct engine *engine, uint32_t input);

/* Keys must be within their registers' bounds. */
void engine_run(struct engine *engine, struct batch *batch);
