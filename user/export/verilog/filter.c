// SPDX-License-Identifier: BSD-2-Clause
#include "export/verilog/filter.h"

#include "export/verilog/blanks.h"
#include "headers/limit.h"
#include "headers/parse.h"
#include "headers/reason.h"

/* Each entry is a comparator. */
#define MAX_WIRED_ENTRIES 4096

EMBED_TEXT(filter_template, "user/export/verilog/templates/filter.v");
EMBED_TEXT(parser_template, "user/export/verilog/templates/parser.v");
EMBED_TEXT(queue_template, "user/export/verilog/templates/queue.v");
EMBED_TEXT(bucket_template, "user/export/verilog/templates/bucket.v");
EMBED_TEXT(filter_bench_template, "user/export/verilog/templates/filter_tb.sv");

struct filter_text {
	const struct core *core;
	const struct export_job *job;
};

static const struct {
	const char *condition, *signal;
	uint32_t bits;
} list_fields[FIELD_COUNT] = {
	[FIELD_SOURCE_4] = { "is_ipv4", "source_ipv4", 32 },
	[FIELD_SOURCE_6] = { "is_ipv6", "source", 128 },
	[FIELD_DESTINATION_4] = { "is_ipv4", "destination_ipv4", 32 },
	[FIELD_DESTINATION_6] = { "is_ipv6", "destination", 128 },
	[FIELD_SOURCE_PORT] = { "(is_tcp || is_udp)", "l4_sport", LIST_NUMBER_BITS },
	[FIELD_TCP_SOURCE_PORT] = { "is_tcp", "l4_sport", LIST_NUMBER_BITS },
	[FIELD_UDP_SOURCE_PORT] = { "is_udp", "l4_sport", LIST_NUMBER_BITS },
	[FIELD_DESTINATION_PORT] = { "(is_tcp || is_udp)", "l4_dport", LIST_NUMBER_BITS },
	[FIELD_TCP_DESTINATION_PORT] = { "is_tcp", "l4_dport", LIST_NUMBER_BITS },
	[FIELD_UDP_DESTINATION_PORT] = { "is_udp", "l4_dport", LIST_NUMBER_BITS },
	[FIELD_PROTOCOL] = { "is_ip", "protocol", LIST_NUMBER_BITS },
};

static void write_entry(FILE *out, const struct list_key *key)
{
	enum list_field field = key->tag % FIELD_COUNT;
	uint32_t bits = list_fields[field].bits, length = key->bits - LIST_TAG_BITS;

	if (entry_spares_link(key))
		fputs("!is_neighbour_discovery && ", out);
	fprintf(out, "%s && (%s ^ %u'h", list_fields[field].condition, list_fields[field].signal,
		bits);
	for (uint32_t i = 0; i < bits / 8; i++)
		fprintf(out, "%02x", ((const uint8_t *)key->value)[i]);
	fprintf(out, ") >> %u == 0;  // %s\n", bits - length, list_key_text(key).text);
}

static void write_lists(FILE *out, const void *context)
{
	const struct list_keys *keys = &((const struct filter_text *)context)->job->lists;

	for (enum list list = 0; list < LIST_COUNT; list++) {
		size_t count = 0;

		for (size_t i = 0; i < keys->count; i++)
			count += list_of_key(&keys->items[i]) == list;
		fprintf(out, "  wire [%zu:0] %s_hits%s;\n", count ? count - 1 : 0, list_name(list),
			count ? "" : " = 0");
		for (size_t i = 0, hit = 0; i < keys->count; i++) {
			if (list_of_key(&keys->items[i]) != list)
				continue;
			fprintf(out, "  assign %s_hits[%zu] = ", list_name(list), hit++);
			write_entry(out, &keys->items[i]);
		}
	}
}

static void write_reasons(FILE *out, const void *context)
{
#define X(constant, name, drops, meaning) \
	fprintf(out, "  localparam [3:0] " #constant " = %d;  // %s\n", REASON_##constant, meaning);
	REASON_LIST(X)
#undef X
}

/* Where a feature starts in the parser's port, which has them all in their order. */
static uint32_t feature_low_bit(enum feature feature)
{
	uint32_t low = 0;

	for (enum feature before = 0; before < feature; before++)
		low += 8 * feature_info[before].size;
	return low;
}

static void write_packing(FILE *out, const void *context)
{
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		fprintf(out, "    features[%u:%u] <= %s;\n", feature_low_bit(feature + 1) - 1,
			feature_low_bit(feature), feature_identifier(feature).text);
}

static void write_unpacking(FILE *out, const void *context)
{
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		uint32_t low = feature_low_bit(feature), top = feature_low_bit(feature + 1) - 1;

		fprintf(out, "  wire [%u:0] %s = features[%u:%u];\n", top - low,
			feature_identifier(feature).text, top, low);
	}
}

static void write_feature_checks(FILE *out, const void *context)
{
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		fprintf(out,
			"        check(\"%s\", parsed, 16'(filter.%s), field(parsed, FEATURES + %d));\n",
			feature_info[feature].name, feature_identifier(feature).text, feature);
}

static void write_row(FILE *out, const void *context)
{
	const struct core *core = ((const struct filter_text *)context)->core;

	for (size_t i = 0; i < core->bundle->schema.n_inputs; i++) {
		const struct port_field *field = &core->fields[i];

		fprintf(out, "    row[%u:%u] <= %s;\n", field->low + field->bits - 1, field->low,
			feature_identifier(core->bundle->schema.inputs[i].feature).text);
	}
}

static void write_actions(FILE *out, const void *context)
{
	const struct export_job *job = ((const struct filter_text *)context)->job;

	for (uint32_t i = 0; i < job->bundle->n_classes; i++) {
		autofree char *name = comment_text(job->bundle->classes[i].name);
		struct action action = job->actions[i];

		fprintf(out, "  // %s\n  assign limited[%u] = %d;\n", name, i,
			action.kind == ACTION_LIMIT);
		if (action.kind != ACTION_LIMIT) {
			fprintf(out, "  assign passes[%u] = %d;\n", i, action.kind == ACTION_PASS);
			continue;
		}
		fprintf(out,
			"  xdpml_bucket #(.CLOCK_HZ(CLOCK_HZ), .RATE(%u), .BURST(%u)) limit_%u (\n"
			"    .clk(clk), .rst_n(rst_n), .asked(is_judged && found == %u), .allows(passes[%u]));\n",
			action.rate, limit_burst(action.rate), i, i, i);
	}
}

static void write_files(const struct core *core, struct export_job *job, struct frame_counts counts)
{
	const struct filter_text text = { core, job };
	const struct blank blanks[] = {
		CORE_BLANKS(core),
		{ "reasons", .write = write_reasons },
		{ "packing", .write = write_packing },
		{ "unpacking", .write = write_unpacking },
		{ "features_top", decimal(feature_low_bit(FEATURE_COUNT) - 1) },
		{ "feature_checks", .write = write_feature_checks },
		{ "lists", .write = write_lists },
		{ "row", .write = write_row },
		{ "actions", .write = write_actions },
		{ "classes_top", decimal(job->bundle->n_classes - 1) },
		{ "class_top", decimal(bits_for((job->bundle->n_classes - 1) | 1) - 1) },
		{ "upkeep_rate", decimal(UPKEEP_RATE) },
		{ "max_tags", decimal(MAX_VLAN_TAGS) },
		{ "max_extensions", decimal(MAX_IPV6_EXTENSIONS) },
		{ "max_extension_bytes", decimal(MAX_IPV6_EXTENSION_BYTES) },
		{ "n_features", decimal(FEATURE_COUNT) },
		{ "n_frames", decimal(counts.frames) },
		{ "n_bytes", decimal(counts.bytes) },
		{},
	};
	const char *const files[][2] = {
		{ "xdpml_filter.v", filter_template },
		{ "xdpml_parser.v", parser_template },
		{ "xdpml_queue.v", queue_template },
		{ "xdpml_bucket.v", bucket_template },
		{ "xdpml_filter_tb.sv", filter_bench_template },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		template_write(export_file(&job->files, files[i][0]), files[i][1], blanks, &text);
}

/* What keeps the model from having a filter, or NULL. */
static const char *obstacle(const struct export_job *job)
{
	if (!job->actions)
		return "the model does not classify packets";
	if (schema_state(&job->bundle->schema))
		return "rate and flow features are inputs of the core, and it keeps no state";
	return job->bundle->schema.tunnels ? "its parser does not look inside tunnels" : NULL;
}

int filter_write(const struct core *core, const struct strings *paths, struct export_job *job)
{
	struct frame_counts counts = {};

	if (obstacle(job)) {
		autofree char *what = xasprintf("the filter of frames: %s", obstacle(job));

		export_leave_out(job, what);
		return job->lists.count ? fail("the lists need %s", what) : 0;
	}
	if (check_limit("entries", job->lists.count, MAX_WIRED_ENTRIES))
		return fail_in("the filter's lists do not fit");
	if (filter_write_frames(job->bundle, paths, export_file(&job->files, "frames.hex"),
				&counts))
		return -1;
	write_files(core, job, counts);
	json_put_count(job->report, "frames", counts.frames);
	return 0;
}
