// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/random_pipeline.h"

#include "base/memory.h"
#include "tests/support/random_lattice.h"
#include "tests/support/require.h"

#define MAX_ROWS 600
/* Leaves room for the sums of such values. */
#define MAX_BITS 44

struct maker {
	struct pipeline *pipeline;
	struct random *random;
};

static uint32_t below(struct maker *m, uint64_t bound)
{
	return random_below(m->random, bound);
}

static int64_t of_bits(struct maker *m, uint32_t bits)
{
	return (int64_t)random_next(m->random) >> (64 - bits);
}

static int64_t any_size(struct maker *m)
{
	return below(m, 4) ? of_bits(m, 1 + below(m, MAX_BITS)) : 0;
}

static int64_t within(struct maker *m, struct span span)
{
	return (int64_t)((uint64_t)span.lo + random_below(m->random, span_extent(span) + 1));
}

static uint32_t add(struct maker *m, struct stage *stage)
{
	long first = pipeline_add(m->pipeline, stage);

	require(first >= 0);
	return first;
}

static struct span bounds(struct maker *m, uint32_t reg)
{
	return m->pipeline->registers[reg];
}

/* Recent registers are the likeliest, so that chains grow long. */
static uint32_t any_register(struct maker *m)
{
	uint32_t count = m->pipeline->n_registers;

	return count - 1 - below(m, below(m, 2) ? count : MIN(count, 8));
}

static uint32_t add_element(struct maker *m, uint32_t reg, struct alu_element element)
{
	struct stage stage = { STAGE_ALU, xmemdup(&reg, 1, sizeof(reg)), 1, .n_outputs = 1,
			       .alu = { ALU_COPY, xmemdup(&element, 1, sizeof(element)) } };

	return add(m, &stage);
}

/* The register if it is narrow enough, or else its top bits. */
static uint32_t narrowed(struct maker *m, uint32_t reg, uint32_t bits)
{
	uint32_t has = span_bits(bounds(m, reg));

	if (has <= bits)
		return reg;
	return add_element(m, reg, (struct alu_element){ .shift = has - bits, .clamp = NO_CLAMP });
}

static uint32_t add_range_of(struct maker *m, uint32_t reg)
{
	struct stage stage = { STAGE_RANGE, xmemdup(&reg, 1, sizeof(reg)), 1, .n_outputs = 1 };
	struct span domain = bounds(m, reg);

	for (uint32_t left = 1 + below(m, 1 << below(m, 10)); left; left--) {
		struct span above = { within(m, domain), domain.hi };

		range_add_cuts(&stage.range, &(struct spans){ &above, 1 }, domain);
	}
	range_sort_cuts(&stage.range);
	return add(m, &stage);
}

static void add_range(struct maker *m)
{
	add_range_of(m, any_register(m));
}

static void add_forest(struct maker *m)
{
	uint32_t code = add_range_of(m, any_register(m)), width = 1 + below(m, 3);
	struct stage stage = { STAGE_FOREST, xmemdup(&code, 1, sizeof(code)), 1,
			       .n_outputs = width };

	stage.forest.bias = xcalloc(width, sizeof(int64_t));
	for (uint32_t left = 1 + below(m, 8); left; left--) {
		struct forest_tree *tree = append(stage.forest.trees, stage.forest.n_trees);
		struct spans set = {};

		tree->tree = tree_new(0, width);
		if (bounds(m, code).hi) {
			spans_add(&set, 0, below(m, bounds(m, code).hi));
			tree_split(&tree->tree, 0, 0, set);
		}
		tree->values = xcalloc(tree->tree.n_nodes, width * sizeof(int64_t));
		for (uint32_t i = 0; i < tree->tree.n_nodes * width; i++)
			tree->values[i] = of_bits(m, 16);
	}
	add(m, &stage);
}

static void add_table(struct maker *m, struct stage *stage, struct span domain, uint32_t width,
		      uint32_t bits)
{
	struct lookup_table *table = lookup_add_table(stage, domain, width);

	for (size_t i = 0; i < (size_t)table->n_rows * width; i++)
		table->values[i] = of_bits(m, bits);
}

static uint32_t any_code(struct maker *m)
{
	uint32_t reg = any_register(m);

	if (span_extent(bounds(m, reg)) < MAX_ROWS)
		return reg;
	return below(m, 2) ? add_range_of(m, reg) : narrowed(m, reg, 1 + below(m, 9));
}

/* Rows that are added or stored, that overlap, and that share a table. */
static void add_lookup(struct maker *m)
{
	struct stage stage = { STAGE_LOOKUP, .n_outputs = 1 + below(m, 1 << below(m, 5)) };
	uint32_t bits = 1 + below(m, MAX_BITS);
	bool whole_rows = below(m, 2);

	for (uint32_t left = 1 + below(m, 4); left; left--) {
		uint32_t codes[] = { any_code(m), any_code(m) };
		struct span a = bounds(m, codes[0]), b = bounds(m, codes[1]);
		struct span both = { MIN(a.lo, b.lo) - below(m, 2), MAX(a.hi, b.hi) + below(m, 2) };
		uint32_t width = whole_rows ? stage.n_outputs : 1 + below(m, stage.n_outputs);
		bool shared = span_extent(both) < MAX_ROWS && below(m, 2);

		add_table(m, &stage, shared ? both : a, width, bits);
		for (int i = 0; i <= shared; i++)
			lookup_add_read(&stage, codes[i], below(m, stage.n_outputs - width + 1));
	}
	for (uint32_t i = 0; i < stage.n_outputs; i++)
		stage.lookup.bias[i] = any_size(m);
	add(m, &stage);
}

static void add_inputs(struct maker *m, struct stage *stage, uint32_t count, uint32_t bits)
{
	while (count--) {
		uint32_t reg = narrowed(m, any_register(m), bits);

		*append(stage->inputs, stage->n_inputs) = reg;
	}
}

static void add_alu(struct maker *m)
{
	struct stage stage = { STAGE_ALU, .n_outputs = 1 + below(m, 4),
			       .alu = { below(m, ALU_MAX + 1) } };

	add_inputs(m, &stage, stage.n_outputs << (stage.alu.operation != ALU_COPY), MAX_BITS);
	stage.alu.elements = xcalloc(stage.n_outputs, sizeof(struct alu_element));

	autofree struct span *domains = stage_domains(m->pipeline, &stage);

	for (uint32_t i = 0; i < stage.n_outputs; i++) {
		struct alu_element *element = &stage.alu.elements[i];

		element->addend = any_size(m);
		element->shift = below(m, 2) ? below(m, span_bits(domains[i]) + 1) : 0;
		element->bits = below(m, 3) ? 0 : 1 + below(m, MAX_BITS);

		struct span value = alu_unclamped(&stage, domains, i);
		int64_t a = within(m, value) + !below(m, 8), b = within(m, value) - !below(m, 8);

		element->clamp.lo = below(m, 2) ? MIN(a, b) : INT64_MIN;
		element->clamp.hi = below(m, 2) ? MAX(a, b) : INT64_MAX;
	}
	add(m, &stage);
}

static uint32_t add_weights(struct maker *m, struct stage *stage, uint32_t bits)
{
	size_t count = (size_t)stage->n_inputs * stage->n_outputs;

	stage->dense.bias = xcalloc(stage->n_outputs, sizeof(int64_t));
	stage->dense.weights = xcalloc(count, sizeof(int64_t));
	for (size_t i = 0; i < count; i++)
		stage->dense.weights[i] = of_bits(m, bits);
	for (size_t i = 0; i < stage->n_outputs; i++)
		stage->dense.bias[i] = of_bits(m, bits);
	return add(m, stage);
}

static void add_dense(struct maker *m)
{
	struct stage stage = { STAGE_DENSE, .n_outputs = 1 + below(m, 6) };

	add_inputs(m, &stage, 1 + below(m, 6), 1 + below(m, 28));
	stage.dense.shift = below(m, 2) ? below(m, 8) : 0;
	add_weights(m, &stage, 2 + below(m, 14));
}

static void add_lattice(struct maker *m)
{
	struct stage stage = { STAGE_LATTICE, .n_outputs = 1 + below(m, 2) };
	struct alu_element coordinate = { .bits = LATTICE_FRACTION_BITS + 2 };

	stage.lattice.shape = (struct lattice_shape){ .interpolation = below(m, 2) };
	stage.lattice.shape.rank = 1 + below(m, 4);
	stage.lattice.shape.side = 2 + below(m, 3);
	stage.lattice.shape.per_output = 1 + below(m, 2);
	coordinate.clamp.hi = lattice_top_coordinate(&stage.lattice.shape);
	for (uint32_t left = 1 + below(m, 4); left; left--) {
		uint32_t reg = add_element(m, narrowed(m, any_register(m), MAX_BITS), coordinate);

		*append(stage.inputs, stage.n_inputs) = reg;
	}
	random_lattice_fill(&stage, m->random);
	add(m, &stage);
}

static void add_choices(struct maker *m, struct stage *stage)
{
	stage->decide.offsets = xcalloc(stage->n_inputs, sizeof(int64_t));
	stage->decide.classes = xcalloc(decide_choices(stage), sizeof(uint32_t));
	for (uint32_t i = 0; i < stage->n_inputs; i++)
		stage->decide.offsets[i] = -within(m, bounds(m, stage->inputs[i])) / 16;
	for (uint32_t i = 0; i < decide_choices(stage); i++)
		stage->decide.classes[i] = below(m, decide_choices(stage));
	add(m, stage);
}

static void add_decide(struct maker *m)
{
	struct stage stage = { STAGE_DECIDE, .n_outputs = 1 };

	add_inputs(m, &stage, 1 + below(m, 4), MAX_BITS);
	add_choices(m, &stage);
}

static void (*const makers[])(struct maker *m) = {
	add_range, add_forest, add_lookup, add_alu, add_dense, add_lattice, add_decide,
};

static struct bundle without_decision(const struct model_shape *shape, struct random *random)
{
	struct bundle bundle = random_bundle(shape, random);

	stage_free(&bundle.pipeline.stages[--bundle.pipeline.n_stages]);
	bundle.pipeline.n_registers--;
	return bundle;
}

static void add_decision(struct maker *m, uint32_t first_margin, uint32_t n_margins)
{
	struct stage stage = { STAGE_DECIDE, .n_outputs = 1 };

	for (uint32_t i = 0; i < n_margins; i++)
		*append(stage.inputs, stage.n_inputs) = first_margin + i;
	add_choices(m, &stage);
}

struct bundle random_pipeline(uint32_t n_stages, uint32_t columns, struct random *random)
{
	struct model_shape shape = {
		2, 4, 4, 1 + random_below(random, 4), .columns = columns, .thresholds = 9
	};
	struct bundle bundle = without_decision(&shape, random);
	struct maker m = { &bundle.pipeline, random };
	struct stage margins = { STAGE_DENSE, .n_outputs = shape.outputs };
	uint32_t first = m.pipeline->n_registers - 1;

	while (n_stages--)
		makers[below(&m, ARRAY_SIZE(makers))](&m);
	for (uint32_t reg = first, end = m.pipeline->n_registers; reg < end; reg++) {
		uint32_t term = narrowed(&m, reg, MAX_BITS + 4);

		*append(margins.inputs, margins.n_inputs) = term;
	}
	add_decision(&m, add_weights(&m, &margins, 4), shape.outputs);
	return bundle;
}

struct bundle random_feature_tables(uint32_t width, uint32_t bits, uint32_t columns,
				    struct random *random)
{
	struct model_shape shape = { 0, 1, 0, width, .columns = columns, .thresholds = 1 };
	struct bundle bundle = without_decision(&shape, random);
	struct maker m = { &bundle.pipeline, random };
	struct stage stage = { STAGE_LOOKUP, .n_outputs = width };

	for (uint32_t i = 0; i < m.pipeline->n_inputs; i++) {
		uint32_t code = add_range_of(&m, i);

		add_table(&m, &stage, bounds(&m, code), width, bits);
		lookup_add_read(&stage, code, 0);
	}
	add_decision(&m, add(&m, &stage), width);
	return bundle;
}
