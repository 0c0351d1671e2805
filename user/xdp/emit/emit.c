// SPDX-License-Identifier: BSD-2-Clause
#include "base/error.h"
#include "headers/workspace.h"
#include "xdp/emit/emitter.h"

#define MAX_TABLE_BYTES (256UL << 20)

typedef void stage_emitter(struct emitter *e, const struct stage *stage);

static stage_emitter *const stage_emitters[STAGE_KINDS] = {
	[STAGE_RANGE] = range_emit, [STAGE_FOREST] = forest_emit,   [STAGE_LOOKUP] = lookup_emit,
	[STAGE_ALU] = alu_emit,	    [STAGE_DENSE] = dense_emit,	    [STAGE_DECIDE] = decide_emit,
	[STAGE_XNOR] = xnor_emit,   [STAGE_LATTICE] = lattice_emit,
};

int slots_take(struct emitter *e, uint32_t count)
{
	e->slots_used += count;
	return (int)(sizeof(struct workspace) + (e->slots_used - count) * sizeof(int64_t));
}

int stack_take(struct emitter *e)
{
	e->stack_used += sizeof(int64_t);
	return -e->stack_used;
}

int outputs_place(struct emitter *e, const struct stage *stage)
{
	struct place *places = &e->out->places[stage->first_output];

	for (uint32_t i = 0; i < stage->n_outputs; i++)
		places[i] = (struct place){ slots_take(e, 1), sizeof(int64_t) };
	return places->offset;
}

size_t table_add(struct emitter *e, size_t bytes)
{
	size_t offset = e->out->tables.len;

	buffer_extend(&e->out->tables, roundup(bytes, CACHE_LINE));
	return offset;
}

void load_from_table(struct emitter *e, int size, enum reg dst, enum reg base, int offset)
{
	e->out->cost.table_reads += e->code->repeats;
	load(e->code, size, dst, base, offset);
}

const struct stage *unstored_range(const struct emitter *e, uint32_t reg)
{
	return e->out->places[reg].size ? NULL : pipeline_writer(e->pipeline, reg);
}

void emit_value(struct emitter *e, uint32_t reg)
{
	struct place place = e->out->places[reg];

	if (place.size)
		load(e->code, place.size, R0, WORK, place.offset);
	else
		emit_code(e, unstored_range(e, reg));
}

void register_store(struct emitter *e, uint32_t reg)
{
	const struct stage *range = unstored_range(e, reg);

	if (range) {
		emit_code(e, range);
		store(e->code, 8, WORK, outputs_place(e, range), R0);
	}
}

/* Features are read where the parser left them. A table's keys get slots if they are read. */
static void place_inputs(struct emitter *e, const struct schema *schema)
{
	const int features = offsetof(struct workspace, packet.features);
	const int history =
		slots_take(e, keeps_history(e) ? sizeof(struct history) / sizeof(int64_t) : 0);

	for (uint32_t i = 0; i < e->pipeline->n_stages; i++) {
		const struct stage *stage = &e->pipeline->stages[i];

		for (uint32_t j = 0; j < stage->n_inputs; j++) {
			uint32_t reg = stage->inputs[j];
			struct place *place = &e->out->places[reg];

			if (reg >= schema->n_inputs || place->size)
				continue;

			enum feature feature = schema->inputs[reg].feature;
			const struct feature_info *info = &feature_info[feature];
			int base = feature < FEATURE_COUNT ? features : history;

			if (schema->inputs[reg].encoding == ENCODING_FEATURE)
				*place = (struct place){ base + info->offset, info->size };
			else
				*place = (struct place){ slots_take(e, 1), sizeof(int64_t) };
		}
	}
}

static int check_limit(uint64_t need, uint64_t limit, const char *unit)
{
	if (need <= limit)
		return 0;
	return fail(
		"the model is too big for the kernel: it needs %s %s, and the limit is %s\n"
		"make it smaller (--trees, --depth, --layers, --grid), or use fewer features, classes or --phases",
		text_count(need).text, unit, text_count(limit).text);
}

bool emitter_is_full(const struct emitter *e)
{
	/* Well past the limit on code, so that a model near it is told its true size. */
	return e->code->n_insns > 16UL * MAX_INSNS || e->out->tables.len > MAX_TABLE_BYTES;
}

static int check_limits(const struct emitter *e)
{
	if (check_limit(e->code->n_insns, MAX_INSNS, "instructions of code") ||
	    check_limit(e->code->executed, MAX_EXECUTED, "instructions for each packet") ||
	    check_limit(e->out->tables.len, MAX_TABLE_BYTES, "bytes of tables") ||
	    check_limit(e->slots_used, e->target->slots, "registers"))
		return -1;
	return 0;
}

static void emit_impossible(struct emitter *e)
{
	struct label end = label_new(e->code);

	if (!label_is_used(e->code, e->impossible))
		return;
	jump(e->code, end);
	label_place(e->code, e->impossible);
	move_imm(e->code, R0, 0);
	label_place(e->code, end);
}

static int emit_stages(struct emitter *e, bool with_lead)
{
	e->impossible = label_new(e->code);
	place_inputs(e, e->schema);
	move(e->code, WORK, R1);

	for (const struct stage *stage = e->pipeline->stages;
	     stage <= pipeline_decision(e->pipeline); stage = e->last_emitted + 1) {
		e->stack_used = 0;
		e->last_emitted = stage;
		stage_emitters[stage->kind](e, stage);
		if (check_limits(e))
			return -1;
	}
	if (with_lead)
		lead_emit(e);
	if (check_limits(e))
		return -1;
	emit_impossible(e);
	code_resolve(e->code);
	return 0;
}

static int emit_bundle(const struct bundle *bundle, const struct emit_target *target,
		       bool may_shortcut, struct emitted *emitted)
{
	const struct pipeline *pipeline = &bundle->pipeline;
	scoped(emitted_free) struct emitted out = {
		.code.repeats = 1,
		.places = xcalloc(pipeline->n_registers, sizeof(struct place)),
	};
	autofree struct code_table *code_tables =
		xcalloc(pipeline->n_registers, sizeof(*code_tables));
	struct emitter e = { .code_tables = code_tables,
			     .schema = &bundle->schema,
			     .pipeline = pipeline,
			     .target = target,
			     .out = &out,
			     .code = &out.code,
			     .may_shortcut = may_shortcut };

	/* Shortcuts are a luxury. If they did not fit, the model may yet do so without them. */
	if (emit_stages(&e, target->lead || bundle->phases.count))
		return e.has_shortcut ? emit_bundle(bundle, target, false, emitted) : -1;

	out.cost.instructions = out.code.n_insns;
	out.cost.worst_instructions = out.code.executed;
	out.cost.table_bytes = out.tables.len;
	out.cost.cached = out.cache_bytes;
	*emitted = take(out);
	return 0;
}

int emit_pipeline(const struct bundle *bundle, const struct emit_target *target,
		  struct emitted *emitted)
{
	return emit_bundle(bundle, target, true, emitted);
}

void emitted_free(struct emitted *emitted)
{
	code_free(&emitted->code);
	buffer_free(&emitted->tables);
	free(take(emitted->places));
}
