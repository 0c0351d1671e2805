// SPDX-License-Identifier: BSD-2-Clause
/* Fills in the templates: what goes around the model, and the headers that enter and leave it. */
#include "base/error.h"
#include "export/p4/device.h"
#include "export/template.h"
#include "headers/reason.h"

EMBED_TEXT(p4_v1model, "user/export/p4/templates/v1model.p4");
EMBED_TEXT(p4_psa, "user/export/p4/templates/psa.p4");
EMBED_TEXT(p4_pna, "user/export/p4/templates/pna.p4");
EMBED_TEXT(p4_tna, "user/export/p4/templates/tna.p4");
EMBED_TEXT(p4_preface, "user/export/p4/templates/preface.p4");
EMBED_TEXT(p4_core, "user/export/p4/templates/core.p4");
EMBED_TEXT(p4_headers, "user/export/p4/templates/headers.p4");
EMBED_TEXT(p4_states, "user/export/p4/templates/states.p4");
EMBED_TEXT(p4_screen, "user/export/p4/templates/screen.p4");
EMBED_TEXT(p4_unwrap, "user/export/p4/templates/unwrap.p4");
EMBED_TEXT(p4_keep, "user/export/p4/templates/keep.p4");
EMBED_TEXT(p4_history, "user/export/p4/templates/history.p4");

/* DPDK's PNA has no range match, and Tofino's takes only a few short keys. */
static const struct architecture architectures[] = {
	{ "v1model", p4_v1model, .has_ranges = true, .keeps_state = true },
	{ "psa", p4_psa, .has_ranges = true },
	{ "pna", p4_pna },
	{ "tna", p4_tna, .stages = 12 },
};

const struct architecture *architecture_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++)
		if (!name || !strcasecmp(name, architectures[i].name))
			return &architectures[i];
	return fail_null("\"%s\" is not an architecture: use v1model, psa, pna or tna", name);
}

struct short_text device_file(const struct device *device, const char *stem, const char *suffix)
{
	struct short_text name;

	if (device->count > 1)
		snprintf(name.text, sizeof(name.text), "%s-%u.%s", stem, device->number, suffix);
	else
		snprintf(name.text, sizeof(name.text), "%s.%s", stem, suffix);
	return name;
}

static void write_reasons(FILE *out, const void *context)
{
#define X(constant, name, drops, meaning)                                              \
	if (REASON_##constant != REASON_GUARD && REASON_##constant != REASON_SPARED && \
	    REASON_##constant != REASON_DRY_RUN)                                       \
		fprintf(out, "const bit<8> REASON_%-11s = %2d;  // %s\n", #constant,   \
			REASON_##constant, meaning);
	REASON_LIST(X)
#undef X
}

static void write_classes(FILE *out, const void *context)
{
	const struct bundle *bundle = ((const struct device *)context)->job->bundle;

	for (uint32_t i = 0; i < bundle->n_classes; i++) {
		autofree char *name = comment_text(bundle->classes[i].name);

		fprintf(out, "// Class %u is %s.\n", i, name);
	}
}

static unsigned int whole_bytes(unsigned int bits)
{
	return roundup(bits, 8);
}

static void write_row_fields(FILE *out, const void *context)
{
	const struct device *device = context;

	for (uint32_t i = 0; i < device->program->n_inputs; i++) {
		const struct field *field = &device->program->fields[i];
		autofree char *name = comment_text(device->job->bundle->schema.inputs[i].name);

		fprintf(out, "    bit<%u> %s;  // %s\n", whole_bytes(field->bits), field->name,
			name);
	}
}

static void write_carried(FILE *out, const struct switch_program *program, const bool *carried)
{
	unsigned int bits = 0;

	for (uint32_t i = 0; i < program->n_fields; i++) {
		if (carried[i]) {
			fprintf(out, "    bit<%u> %s;\n", program->fields[i].bits,
				program->fields[i].name);
			bits += program->fields[i].bits;
		}
	}
	if (bits % 8)
		fprintf(out, "    bit<%u> padding;\n", whole_bytes(bits) - bits);
}

static void write_arriving_fields(FILE *out, const void *context)
{
	const struct device *device = context;

	write_carried(out, device->program, device->arriving);
}

static void write_leaving_fields(FILE *out, const void *context)
{
	const struct device *device = context;

	if (!device_is_last(device)) {
		write_carried(out, device->program, device->leaving);
		return;
	}
	fputs("    bit<16> class;\n", out);
	for (uint32_t i = 0; i < device->program->n_margins; i++)
		fprintf(out, "    int<64> margin_%u;\n", i);
}

static void write_loads(FILE *out, const void *context)
{
	const struct device *device = context;
	const struct switch_program *program = device->program;

	for (uint32_t i = 0; i < program->n_fields; i++) {
		const struct field *field = &program->fields[i];

		if (!device->arriving[i] || (device_is_first(device) && i == program->version))
			continue;
		fprintf(out, "        meta.model.%s = ", field->name);
		if (!device_is_first(device)) {
			fprintf(out, "hdr.arriving.%s;\n", field->name);
		} else if (!device->job->reads_packets) {
			fprintf(out, "hdr.row.%s[%u:0];\n", field->name, field->bits - 1);
		} else {
			fprintf(out, "meta.packet.%s;\n",
				feature_identifier(device->job->bundle->schema.inputs[i].feature)
					.text);
		}
	}
}

static void write_stores(FILE *out, const void *context)
{
	const struct device *device = context;
	const struct switch_program *program = device->program;

	if (device_is_last(device)) {
		fputs("        hdr.leaving.class = meta.class;\n", out);
		for (uint32_t i = 0; i < program->n_margins; i++)
			fprintf(out, "        hdr.leaving.margin_%u = (int<64>)meta.model.%s;\n", i,
				program->fields[program->margins[i]].name);
		return;
	}
	for (uint32_t i = 0; i < program->n_fields; i++)
		if (device->leaving[i])
			fprintf(out, "        hdr.leaving.%1$s = meta.model.%1$s;\n",
				program->fields[i].name);
}

static void write_kept_margins(FILE *out, const void *context)
{
	const struct switch_program *program = ((const struct device *)context)->program;

	for (uint32_t i = 0; i < program->n_margins; i++)
		fprintf(out, "            KEEP_MARGIN(%u, meta.model.%s)\n", i,
			program->fields[program->margins[i]].name);
}

static void write_keep(FILE *out, const void *context)
{
	const struct device *device = context;
	const struct switch_program *program = device->program;
	const struct phases *phases = &device->job->bundle->phases;
	scoped(strings_free) struct strings tests = {};

	for (uint32_t i = 0; i < phases->count; i++)
		strings_add(&tests, label("packets == %u", phases->packets[i]).text);

	autofree char *at_phase = strings_join(&tests, " || ");
	const struct blank blanks[] = {
		{ "margins", .shown = program->n_margins },
		{ "margin count", decimal(program->n_margins) },
		{ "at phase", at_phase },
		{ "running version", program->version == NO_FIELD ? "0" : "meta.model.version" },
		{ "sure field", program->fields[program->sure].name },
		{ "kept margins", .write = write_kept_margins },
		{},
	};

	template_write(out, p4_keep, blanks, device);
}

void device_write_program(const struct device *device)
{
	const struct switch_program *program = device->program;
	struct export_job *job = device->job;
	uint32_t state = device_state(device), tunnels = device_tunnels(device);
	bool phases = device_has_phases(device);
	const struct blank blanks[] = {
		{ "preface", .template = p4_preface },
		{ "core", .template = p4_core },
		{ "headers", .template = p4_headers },
		{ "states", .template = p4_states },
		{ "screen", .template = p4_screen },
		{ "history", .template = p4_history },
		{ "unwrap", .template = p4_unwrap },
		{ "keep", .write = write_keep },

		{ "screens", .shown = device_screens(device) },
		{ "reads rows", .shown = device_is_first(device) && !job->reads_packets },
		{ "first", .shown = device_is_first(device) },
		{ "last", .shown = device_is_last(device) },
		{ "split", .shown = device->count > 1 },
		{ "acts", .shown = device_acts(device) },
		{ "tags", .shown = device->annotates || !device_is_last(device) },
		{ "versioned", .shown = device_sets_version(device) },
		{ "tunnels", .shown = tunnels },
		{ "opens", .shown = device_opens_tunnels(device) },
		{ "vxlan", .shown = tunnels & TUNNEL_BIT(VXLAN) },
		{ "gre", .shown = tunnels & TUNNEL_BIT(GRE) },
		{ "bridges", .shown = tunnels & (TUNNEL_BIT(VXLAN) | TUNNEL_BIT(GRE)) },
		{ "ipip", .shown = tunnels & TUNNEL_BIT(IPIP) },
		{ "mpls", .shown = tunnels & TUNNEL_BIT(MPLS) },
		{ "phases", .shown = phases },
		{ "has places", .shown = phases || (state & STATE_FLOWS) },
		{ "sends visit", .shown = phases && !device_is_last(device) },
		{ "keeps verdicts", .shown = phases && device_is_last(device) },
		{ "keeps state", .shown = state },
		{ "rates", .shown = state & STATE_RATES },
		{ "rate.src", .shown = state & STATE_RATE(RATE_SRC) },
		{ "rate.dst", .shown = state & STATE_RATE(RATE_DST) },
		{ "rate.service", .shown = state & STATE_RATE(RATE_SERVICE) },
		{ "rate.syn", .shown = state & STATE_RATE(RATE_SYN) },
		{ "flows", .shown = state & STATE_FLOWS },
		{ "len mean", .shown = device_reads(device, FEATURE_FLOW_LEN_MEAN) },
		{ "gap mean", .shown = device_reads(device, FEATURE_FLOW_GAP_MEAN) },

		{ "architecture", device->architecture->name },
		{ "device", decimal(device->number) },
		{ "devices", decimal(device->count) },
		{ "class count", decimal(job->bundle->n_classes) },
		{ "upkeep kinds", decimal(device_upkeep_kinds(device)) },
		{ "class field", program->fields[program->class].name },

		{ "reasons", .write = write_reasons },
		{ "classes", .write = write_classes },
		{ "feature fields", .write = write_feature_fields },
		{ "packet headers", .write = write_packet_headers },
		{ "packet zeros", .write = write_packet_zeros },
		{ "packet states", .write = write_packet_states },
		{ "lists", .write = write_packet_lists },
		{ "row fields", .write = write_row_fields },
		{ "arriving fields", .write = write_arriving_fields },
		{ "leaving fields", .write = write_leaving_fields },
		{ "model fields", .write = write_model_fields },
		{ "model tables", .write = write_model_tables },
		{ "model steps", .write = write_model_steps },
		{ "loads", .write = write_loads },
		{ "stores", .write = write_stores },
		{},
	};

	template_write(export_file(&job->files, device_file(device, "xdpml", "p4").text),
		       device->architecture->template, blanks, device);
}
