// SPDX-License-Identifier: BSD-2-Clause
#include "export/p4/schedule.h"

#include "base/error.h"
#include "base/memory.h"
#include "export/export.h"

/* What one stage has. */
#define STAGE_SRAM_BLOCKS 80
#define STAGE_TCAM_BLOCKS 24
#define SRAM_BLOCK_BITS (UINT64_C(1024) * 128)
#define TCAM_BLOCK_ENTRIES 512
#define TCAM_BLOCK_WIDTH 44
#define MAX_TCAM_KEY_BITS (UINT64_C(12) * TCAM_BLOCK_WIDTH)

const struct switch_profile switch_profiles[] = { { 12, 4096 }, { 20, MAX_METADATA_BITS } };

struct usage {
	uint64_t tables, sram_blocks, tcam_blocks;
};

struct footprint {
	uint64_t key_bits, sram_bits, tcam_bits;
	struct usage usage;
};

/* A range takes twice its bits. Action data is in SRAM, whatever the match. */
static struct footprint table_footprint(const struct switch_program *program,
					const struct table *table)
{
	struct footprint print = { .usage.tables = 1 };
	uint64_t key_bits = 0, data_bits = 0;
	bool exact = true;

	for (size_t i = 0; i < table->n_keys; i++) {
		exact &= table->keys[i].kind == MATCH_EXACT;
		key_bits += program->fields[table->keys[i].field].bits
			    << (table->keys[i].kind == MATCH_RANGE);
	}
	for (size_t i = 0; i < table->n_results; i++)
		data_bits += program->fields[table->results[i]].bits;

	print.sram_bits = table->size * (data_bits + (exact ? key_bits : 0));
	print.usage.sram_blocks = howmany(print.sram_bits, SRAM_BLOCK_BITS);
	if (!exact) {
		print.key_bits = key_bits;
		print.tcam_bits = table->size * key_bits;
		print.usage.tcam_blocks = howmany(key_bits, TCAM_BLOCK_WIDTH) *
					  howmany(table->size, TCAM_BLOCK_ENTRIES);
	}
	return print;
}

struct stages {
	struct usage *used;
	size_t count;
};

static struct usage *usage_of(struct stages *stages, size_t stage)
{
	while (!stages->used || stages->count <= stage)
		*append(stages->used, stages->count) = (struct usage){};
	return &stages->used[stage];
}

static bool has_room(struct stages *stages, uint32_t first, uint32_t count, struct usage need)
{
	for (size_t i = first; i < (size_t)first + count; i++) {
		const struct usage *used = usage_of(stages, i);

		if (used->tables + need.tables > STAGE_TABLES ||
		    used->sram_blocks + need.sram_blocks > STAGE_SRAM_BLOCKS ||
		    used->tcam_blocks + need.tcam_blocks > STAGE_TCAM_BLOCKS)
			return false;
	}
	return true;
}

/* A table that is too large for one stage is spread evenly over several in a row. */
static void place_table(struct stages *stages, struct step *step, struct usage need)
{
	uint32_t count = MAX(howmany(need.sram_blocks, STAGE_SRAM_BLOCKS),
			     howmany(need.tcam_blocks, STAGE_TCAM_BLOCKS));

	need.sram_blocks = howmany(need.sram_blocks, count);
	need.tcam_blocks = howmany(need.tcam_blocks, count);
	while (!has_room(stages, step->first_stage, count, need))
		step->first_stage++;
	step->last_stage = step->first_stage + count - 1;
	for (uint32_t i = step->first_stage; i <= step->last_stage; i++) {
		struct usage *used = usage_of(stages, i);

		used->tables++;
		used->sram_blocks += need.sram_blocks;
		used->tcam_blocks += need.tcam_blocks;
	}
}

/* The stage after which a field can be read. A table gives the version. */
static uint32_t ready_after(const struct switch_program *program, uint32_t field)
{
	uint32_t step = program->fields[field].step;

	return step == NO_STEP ? field == program->version : program->steps[step].last_stage;
}

void switch_program_schedule(struct switch_program *program)
{
	struct stages stages = {};

	for (struct step *step = program->steps; step < program->steps + program->n_steps; step++) {
		if (step->table ? !step->table->n_results :
				  !program->fields[step->operation.result].live)
			continue;
		step->first_stage = 1;
		for (size_t i = 0; step_reads(step, i) != NO_FIELD; i++)
			step->first_stage = MAX(step->first_stage,
						ready_after(program, step_reads(step, i)) + 1);
		step->last_stage = step->first_stage;
		if (step->table)
			place_table(&stages, step, table_footprint(program, step->table).usage);
	}
	free(stages.used);
}

/* For each field, the last stage that reads it. The verdict is read after all of them. */
static uint32_t *last_reads(const struct switch_program *program)
{
	uint32_t *last = xcalloc(program->n_fields, sizeof(*last));

	for (uint32_t i = 0; i < program->n_steps; i++) {
		const struct step *step = &program->steps[i];

		for (size_t j = 0; step_reads(step, j) != NO_FIELD; j++)
			last[step_reads(step, j)] =
				MAX(last[step_reads(step, j)], step->first_stage);
	}
	last[program->class] = UINT32_MAX;
	if (program->sure != NO_FIELD)
		last[program->sure] = UINT32_MAX;
	/* A kept verdict is of one version. */
	if (program->sure != NO_FIELD && program->version != NO_FIELD)
		last[program->version] = UINT32_MAX;
	for (uint32_t i = 0; i < program->n_margins; i++)
		last[program->margins[i]] = UINT32_MAX;
	return last;
}

static uint32_t written_in(const struct switch_program *program, uint32_t field)
{
	uint32_t step = program->fields[field].step;

	return step == NO_STEP ? 0 : program->steps[step].first_stage;
}

bool *fields_crossing(const struct switch_program *program, uint32_t stage)
{
	autofree uint32_t *last = last_reads(program);
	bool *crossing = xcalloc(program->n_fields, sizeof(*crossing));

	for (uint32_t i = 0; i < program->n_fields; i++)
		crossing[i] = program->fields[i].live && written_in(program, i) <= stage &&
			      last[i] > stage;
	return crossing;
}

static uint64_t peak_metadata(const struct switch_program *program, uint32_t first,
			      uint32_t last_stage)
{
	autofree uint32_t *last = last_reads(program);
	autofree int64_t *change = xcalloc((size_t)last_stage + 2, sizeof(*change));
	int64_t bits = 0, peak = 0;

	for (uint32_t i = 0; i < program->n_fields; i++) {
		if (!program->fields[i].live || written_in(program, i) > last_stage)
			continue;
		change[written_in(program, i)] += program->fields[i].bits;
		change[MIN(last[i], last_stage + 1)] -= program->fields[i].bits;
	}
	for (uint32_t i = 0; i <= last_stage; i++) {
		bits += change[i];
		peak = i + 1 >= first ? MAX(peak, bits) : 0;
	}
	return peak;
}

struct switch_cost switch_program_cost(const struct switch_program *program,
				       struct stage_range range)
{
	struct switch_cost cost = {};
	uint32_t last = range.first - 1;

	for (uint32_t i = 0; i < program->n_steps; i++) {
		const struct step *step = &program->steps[i];

		if (!step_is_in(step, range))
			continue;
		last = MAX(last, step->last_stage);
		cost.multiplies |= step->operation.opcode == OP_MULTIPLY;
		if (!step->table)
			continue;

		struct footprint print = table_footprint(program, step->table);

		cost.tables++;
		cost.entries += step->table->entries.count;
		cost.sram_bits += print.sram_bits;
		cost.tcam_bits += print.tcam_bits;
		cost.key_bits = MAX(cost.key_bits, print.key_bits);
	}
	cost.stages = last + 1 - range.first;
	cost.metadata_bits = peak_metadata(program, range.first, last);
	return cost;
}

int switch_fits(const struct switch_cost *cost, const struct switch_profile *profile)
{
	if (cost->multiplies)
		return fail("it needs multipliers, and the switch has none");
	if (check_limit("stages", cost->stages + VERDICT_STAGES, profile->stages) ||
	    check_limit("bits of metadata", cost->metadata_bits, profile->metadata_bits))
		return -1;
	return check_limit("bits in one TCAM key", cost->key_bits, MAX_TCAM_KEY_BITS);
}

int pipeline_switch_cost(const struct pipeline *pipeline, struct switch_cost *cost)
{
	scoped(switch_program_free) struct switch_program program = {};

	if (switch_program_build(&program, pipeline, NULL, &(struct program_options){}))
		return -1;
	*cost = switch_program_cost(&program, ALL_STAGES);
	return 0;
}
