/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a program would take of a switch with match-action stages. This is an estimate from the
 * published shape of such switches: only a vendor's compiler knows.
 */
#pragma once

#include "export/p4/program.h"

/* After the model: the class's action, then its meter and the counters. */
#define VERDICT_STAGES 2
/* The most in one stage. */
#define STAGE_TABLES 16

struct switch_cost {
	/* Of the model alone. */
	uint32_t stages;
	uint32_t tables;
	uint64_t entries;
	uint64_t sram_bits, tcam_bits;
	/* The most that crosses from one stage to the next. */
	uint64_t metadata_bits;
	/* The widest key in TCAM. */
	uint64_t key_bits;
	bool multiplies;
};

struct switch_profile {
	uint32_t stages;
	uint32_t metadata_bits;
};

#define SWITCH_PROFILES 2
#define MAX_METADATA_BITS 5120
extern const struct switch_profile switch_profiles[SWITCH_PROFILES];

/* Stages from `first` to `last`, which one device runs. */
struct stage_range {
	uint32_t first, last;
};

#define ALL_STAGES ((struct stage_range){ 1, UINT32_MAX })

static inline bool step_is_in(const struct step *step, struct stage_range range)
{
	return step->first_stage >= range.first && step->first_stage <= range.last;
}

/* Puts each step in the first stage that has its inputs and has room. */
void switch_program_schedule(struct switch_program *program);
struct switch_cost switch_program_cost(const struct switch_program *program,
				       struct stage_range range);
/* For each field, whether it is written by the end of `stage` and read later. Allocated. */
bool *fields_crossing(const struct switch_program *program, uint32_t stage);
/* Fails with the resource, the need and the limit. */
int switch_fits(const struct switch_cost *cost, const struct switch_profile *profile);

/* For choosing among models: a pipeline's cost on hardware, with trees by codes. */
int pipeline_switch_cost(const struct pipeline *pipeline, struct switch_cost *cost);
