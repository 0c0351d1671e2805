// SPDX-License-Identifier: BSD-2-Clause
/* A line of vectors.hex is s_axis_tdata, then the m_axis_tdata and m_axis_tuser that it gives. */
#include "base/random.h"
#include "cpu/engine.h"
#include "eval/source.h"
#include "export/verilog/core.h"

/* Each of the first rows has one input on a cut or just below it. */
#define MAX_BOUNDARY_ROWS 4096

struct writer {
	const struct core *core;
	struct engine *engine;
	struct batch batch;
	FILE *out;
	struct verdict_rules rules;
	long count;
};

static void write_number(FILE *out, int64_t number, uint32_t bits)
{
	for (; bits; bits -= 4)
		putc_unlocked("0123456789abcdef"[(wide)number >> (bits - 4) & 15], out);
}

static uint32_t verdict_of(const struct writer *writer, size_t row)
{
	const struct bundle *bundle = writer->core->bundle;
	const struct batch *batch = &writer->batch;

	if (!bundle->phases.count ||
	    !is_phase(&writer->rules, batch->keys[writer->core->packet_count * BATCH_ROWS + row]))
		return batch->classes[row];
	return phase_verdict(&writer->rules, batch->classes[row], bundle_lead(bundle, batch, row));
}

static void write_batch(struct writer *writer)
{
	const struct core *core = writer->core;
	struct batch *batch = &writer->batch;

	engine_run(writer->engine, batch);
	for (size_t row = 0; row < batch->n_rows; row++, writer->count++) {
		for (size_t i = core->bundle->pipeline.n_inputs; i--;)
			write_number(writer->out, batch->keys[i * BATCH_ROWS + row],
				     core->fields[i].bits);
		fprintf(writer->out, " %04x ", verdict_of(writer, row));
		for (size_t i = core_margins(core); i--;)
			write_number(writer->out, batch->margins[i * BATCH_ROWS + row],
				     core->margin_bits);
		fputc('\n', writer->out);
	}
}

/* An end of the domain, a key beside a cut, or one of any magnitude. */
static int64_t draw_key(struct span domain, const struct range_stage *cuts, struct random *random)
{
	uint64_t kind = random_below(random, 8);
	int64_t key = (int64_t)random_next(random) >> (64 - span_bits(domain));

	if (kind < 2)
		return kind ? domain.hi : domain.lo;
	if (kind < 6 && cuts->n_cuts)
		return cuts->cuts[random_below(random, cuts->n_cuts)] - (int64_t)(kind & 1);
	if (domain.lo >= 0)
		key &= all_ones(span_bits(domain));
	if (kind & 1)
		key >>= random_below(random, span_bits(domain));
	return clamp_to(domain, key);
}

static void add_drawn_row(struct writer *writer, const struct range_stage *cuts,
			  struct random *random)
{
	const struct pipeline *pipeline = &writer->core->bundle->pipeline;
	const struct phases *phases = &writer->core->bundle->phases;
	struct batch *batch = &writer->batch;

	if (batch->n_rows == BATCH_ROWS) {
		write_batch(writer);
		batch->n_rows = 0;
	}
	for (size_t i = 0; i < pipeline->n_inputs; i++)
		batch->keys[i * BATCH_ROWS + batch->n_rows] =
			draw_key(pipeline->registers[i], &cuts[i], random);
	if (phases->count && random_below(random, 2))
		batch->keys[writer->core->packet_count * BATCH_ROWS + batch->n_rows] =
			phases->packets[random_below(random, phases->count)];
	batch->n_rows++;
}

static void write_boundaries(struct writer *writer)
{
	const struct pipeline *pipeline = &writer->core->bundle->pipeline;
	autofree struct range_stage *cuts = xcalloc(pipeline->n_inputs, sizeof(*cuts));
	struct batch *batch = &writer->batch;
	struct random random = {};
	size_t n_rows = 0;

	for (uint32_t i = 0; i < pipeline->n_stages; i++) {
		const struct stage *stage = &pipeline->stages[i];

		if (stage->kind == STAGE_RANGE && *stage->inputs < pipeline->n_inputs &&
		    stage->range.n_cuts > cuts[*stage->inputs].n_cuts) {
			n_rows += 2 * (size_t)(stage->range.n_cuts - cuts[*stage->inputs].n_cuts);
			cuts[*stage->inputs] = stage->range;
		}
	}

	/* An odd step, so that both sides of the cuts get their turn. */
	size_t step = howmany(n_rows, MAX_BOUNDARY_ROWS) | 1;

	for (size_t i = 0; i < pipeline->n_inputs; i++) {
		for (size_t side = 0; side < 2 * (size_t)cuts[i].n_cuts; side += step) {
			add_drawn_row(writer, cuts, &random);
			batch->keys[i * BATCH_ROWS + batch->n_rows - 1] =
				cuts[i].cuts[side / 2] - (int64_t)(side % 2);
		}
	}
	for (int i = 0; i < BATCH_ROWS; i++)
		add_drawn_row(writer, cuts, &random);
	write_batch(writer);
}

static int write_file(struct writer *writer, const char *path)
{
	scoped(source_closep) struct source *source =
		source_open(path, &writer->core->bundle->schema, NULL);
	long end = writer->count + MAX_FILE_VECTORS;
	int n_rows = source ? 0 : -1;

	while (source && writer->count < end &&
	       (n_rows = source_next(source, &writer->batch)) > 0) {
		writer->batch.n_rows = MIN(n_rows, end - writer->count);
		write_batch(writer);
	}
	return n_rows < 0 ? -1 : 0;
}

long core_write_vectors(const struct core *core, const struct strings *paths, FILE *out)
{
	const struct pipeline *pipeline = &core->bundle->pipeline;
	scoped(engine_freep) struct engine *engine = engine_new(pipeline);
	struct writer writer = { core, engine, batch_new(pipeline), out,
				 bundle_verdict_rules(core->bundle) };
	int result = 0;

	write_boundaries(&writer);
	for (size_t i = 0; !result && i < paths->count; i++)
		result = write_file(&writer, paths->items[i]);
	batch_free(&writer.batch);
	return result ? -1 : writer.count;
}
