// SPDX-License-Identifier: BSD-2-Clause
#include "export/verilog/core.h"

#include <zlib.h>

#include "export/verilog/stages.h"

static const struct {
	void (*build)(struct wiring *w);
	const char *heading;
} stage_builders[STAGE_KINDS] = {
	[STAGE_RANGE] = { wire_range, "a binary search for the code" },
	[STAGE_FOREST] = { wire_forest, "the tests" },
	[STAGE_LOOKUP] = { wire_lookup, "the tables" },
	[STAGE_ALU] = { wire_alu, "shifts and clamps" },
	[STAGE_DENSE] = { wire_dense, "a matrix times a vector" },
	[STAGE_XNOR] = { wire_xnor, "the bits that match each unit's" },
	[STAGE_LATTICE] = { wire_lattice, "the interpolations" },
	[STAGE_DECIDE] = { wire_decide, "from margins to a class" },
};

struct bus wiring_read(struct wiring *w, uint32_t reg)
{
	struct bus value = w->registers[reg];

	if (!w->circuit->sizes)
		return bus_within(w->circuit, value, w->pipeline->registers[reg], 1);
	/* The tables that it may be compared with hold 64 bits, as any register does. */
	return bus_signed_bits(value) > 64 ? bus_in_form(w->circuit, value, centred_form(64)) :
					     value;
}

void wiring_add_up(struct wiring *w, struct buses *terms, const int64_t *bias)
{
	circuit_heading(w->circuit, "%s: the sums", w->name);
	for (uint32_t j = 0; j < w->stage->n_outputs; j++) {
		circuit_topic(w->circuit, "%s", w->names[w->stage->first_output + j]);
		buses_add(&terms[j], table_constant(w->circuit, "bias", bias[j], w->output_hull));
		w->outputs[j] = buses_sum(w->circuit, &terms[j]);
	}
}

static void add_input(struct core *core, struct wiring *w, uint32_t i)
{
	autofree char *name = input_identifier(&core->bundle->schema.inputs[i]);
	struct span bounds = w->pipeline->registers[i];
	uint32_t bits = span_bits(bounds), low = core->input_bits;

	circuit_topic(w->circuit, "%s", name);

	struct bus value = circuit_wire(w->circuit, "", all_ones(bits), DELAY_NONE,
					"s_axis_tdata[%u:%u]", low + bits - 1, low);

	w->names[i] = xstrdup(w->circuit->wires[value.wire].name);
	w->registers[i] = bounds.lo < 0 ? bus_of_signed(w->circuit, "unsigned", value) : value;
	core->fields[i] = (struct port_field){ xstrdup(w->names[i]), low, roundup(bits, 8) };
	core->input_bits += core->fields[i].bits;
}

/* For each register, whether the class depends on it. Allocated. */
static bool *find_needed(const struct pipeline *pipeline)
{
	bool *needed = xcalloc(pipeline->n_registers, sizeof(*needed));

	needed[pipeline_decision(pipeline)->first_output] = true;
	for (uint32_t i = pipeline->n_stages; i--;) {
		const struct stage *stage = &pipeline->stages[i];

		if (!memchr(&needed[stage->first_output], true, stage->n_outputs))
			continue;
		for (uint32_t j = 0; j < stage->n_inputs; j++)
			needed[stage->kind == STAGE_FOREST ? forest_source(pipeline, stage, j) :
							     stage->inputs[j]] = true;
	}
	return needed;
}

static void add_stage(struct wiring *w, const struct stage *stage, uint32_t number)
{
	const struct span *bounds = w->pipeline->registers;
	autofree char *name =
		stage->kind == STAGE_RANGE ?
			xasprintf("%.*s_code", MAX_NAME_BYTES, w->names[*stage->inputs]) :
			xasprintf("%s%u", stage_name(stage), number);

	for (uint32_t j = 0; j < stage->n_outputs; j++)
		w->names[stage->first_output + j] =
			stage->n_outputs > 1 ? xasprintf("%s_out%u", name, j) : xstrdup(name);
	w->stage = stage;
	w->name = name;
	w->outputs = &w->registers[stage->first_output];
	w->output_hull = (struct span){};
	for (uint32_t j = 0; j < stage->n_outputs; j++)
		w->output_hull = span_hull(w->output_hull, bounds[stage->first_output + j]);
	circuit_heading(w->circuit, "%s: %s", name, stage_builders[stage->kind].heading);
	circuit_topic(w->circuit, "%s", name);
	stage_builders[stage->kind].build(w);
}

static struct bus build_verdict(const struct core *core, struct wiring *w)
{
	const struct bundle *bundle = core->bundle;
	struct bus class = w->registers[pipeline_decision(w->pipeline)->first_output];
	struct buses parts = {};

	buses_add(&parts, bus_rebase(w->circuit, class, 0, MAX_CLASSES - 1));
	if (bundle->phases.count) {
		struct bus packets = w->registers[core->packet_count];

		buses_add(&parts,
			  bus_shift_left(wire_standing(w, bundle, packets), STANDING_SHIFT));
	}
	return buses_sum(w->circuit, &parts);
}

static void add_outputs(struct core *core, struct wiring *w)
{
	const struct stage *decision = pipeline_decision(w->pipeline);
	struct circuit *c = w->circuit;

	circuit_heading(c, "The results");
	circuit_topic(c, "result");
	buses_add(&core->outputs, bus_rebase(c, build_verdict(core, w), 0, all_ones(CLASS_BITS)));
	for (uint32_t i = 0; i < decision->n_inputs; i++)
		core->margin_bits = MAX(core->margin_bits,
					bus_signed_bits(wiring_read(w, decision->inputs[i])));
	core->margin_bits = roundup(core->margin_bits, 8);
	for (uint32_t i = 0; i < decision->n_inputs; i++)
		buses_add(&core->outputs, bus_rebase(c, wiring_read(w, decision->inputs[i]), 0,
						     all_ones(core->margin_bits)));
	for (size_t i = 0; i < core->outputs.count; i++)
		strings_add(&core->results,
			    operand(c, core->outputs.items[i], i ? core->margin_bits : CLASS_BITS)
				    .text);
}

/* Another feature of the same width would make the same wires, and be fed the old one's values. */
static uint32_t fingerprint(const struct core *core)
{
	const struct schema *schema = &core->bundle->schema;
	uLong sum = circuit_fingerprint(&core->circuit);

	for (const struct input *input = schema->inputs; input < schema->inputs + schema->n_inputs;
	     input++) {
		autofree char *text = xasprintf("%d %s;", input->encoding, input->name);

		sum = crc32_z(sum, (const Bytef *)text, strlen(text));
	}
	return sum;
}

int core_build(struct core *core)
{
	const struct pipeline *pipeline = &core->bundle->pipeline;
	struct circuit *c = &core->circuit;

	if (pipeline_check_size(pipeline, c->sizes))
		return -1;
	core->packet_count = core->bundle->phases.count ? phases_input(&core->bundle->schema) : 0;
	if (core->packet_count < 0)
		return -1;

	autofree struct bus *registers = xcalloc(pipeline->n_registers, sizeof(*registers));
	scoped(strings_free) struct strings names = {
		xcalloc(pipeline->n_registers, sizeof(char *)), pipeline->n_registers
	};
	autofree bool *needed = find_needed(pipeline);
	struct wiring w = { c, pipeline, registers, names.items };
	uint32_t counts[STAGE_KINDS] = {};

	core->fields = xcalloc(pipeline->n_inputs, sizeof(*core->fields));
	circuit_heading(c, "The inputs");
	for (uint32_t i = 0; i < pipeline->n_inputs; i++)
		add_input(core, &w, i);
	circuit_topic(c, "row");
	if (c->sizes)
		c->bank = circuit_wire(c, "bank", 1, DELAY_NONE, "bank");
	for (uint32_t i = 0; i < pipeline->n_stages; i++) {
		const struct stage *stage = &pipeline->stages[i];

		if (memchr(&needed[stage->first_output], true, stage->n_outputs))
			add_stage(&w, stage, ++counts[stage->kind]);
	}
	add_outputs(core, &w);
	core->latency = circuit_keep(c, core->outputs.items, core->outputs.count);
	core->fingerprint = fingerprint(core);
	return c->failed ? -1 : core_check_cost(core);
}

void core_free(struct core *core)
{
	for (uint32_t i = 0; core->fields && i < core->bundle->pipeline.n_inputs; i++)
		free(core->fields[i].name);
	free(core->fields);
	buses_free(&core->outputs);
	strings_free(&core->results);
	circuit_free(&core->circuit);
}
