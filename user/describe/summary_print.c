// SPDX-License-Identifier: BSD-2-Clause
#include <stdio.h>

#include "describe/report.h"
#include "describe/summary.h"

/* The width of the longest name in a list, for a column of them. */
static int name_width(struct json_object *summary, const char *list)
{
	struct json_object *item;
	size_t width = 0;

	for (size_t i = 0; (item = report_item(summary, list, i)); i++)
		width = MAX(width, strlen(report_text(item, "name")));
	return (int)MIN(width, 40);
}

/* "1 tree" or "1,000 trees" */
static void print_count(const char *before, uint64_t count, const char *one, const char *many)
{
	printf("%s%s %s", before, text_count(count).text, count == 1 ? one : many);
}

static void print_notes(struct json_object *summary)
{
	struct json_object *notes = json_object_object_get(summary, "notes");
	struct json_object_iter note;

	if (json_object_object_length(notes))
		puts("Origin");
	json_object_object_foreachC(notes, note)
		printf("  %s: %s\n", note.key, json_object_get_string(note.val));
	if (json_object_object_length(notes))
		putchar('\n');
}

static void print_classes(struct json_object *summary)
{
	int width = name_width(summary, "classes");
	struct json_object *class;

	puts("Classes");
	for (size_t i = 0; (class = report_item(summary, "classes", i)); i++) {
		if (report_has(class, "action"))
			printf("  %-*s  %s\n", width, report_text(class, "name"),
			       report_text(class, "action"));
		else
			printf("  %s\n", report_text(class, "name"));
	}
}

static void print_scoring(struct json_object *score)
{
	const char *link = report_text(score, "link");

	if (strcmp(link, "identity") != 0)
		printf("\nScore\n  %s of the margins, ", link);
	else
		fputs("\nScore\n  the margin itself, ", stdout);
	if (report_number(score, "error") == 0)
		puts("with nothing lost to rounding");
	else
		printf("within %.2g%s of the floating-point model's\n",
		       report_number(score, "error"),
		       report_count(score, "error_is_relative") ? " (relative)" : "");
}

static void print_features(struct json_object *summary)
{
	int width = name_width(summary, "features");
	struct json_object *feature, *tunnel;

	fputs("\nFeatures", stdout);
	for (size_t i = 0; (tunnel = report_item(summary, "inside", i)); i++)
		printf("%s%s", i ? ", " : ", looking inside ", json_object_get_string(tunnel));
	putchar('\n');
	for (size_t i = 0; (feature = report_item(summary, "features", i)); i++) {
		struct json_object *categories = json_object_object_get(feature, "categories");

		printf("  %-*s  ", width, report_text(feature, "name"));
		if (categories)
			print_count("", json_object_array_length(categories), "category",
				    "categories");
		else
			fputs(report_text(feature, "type"), stdout);
		if (report_has(feature, "limit"))
			printf(" up to %.3g", report_number(feature, "limit"));
		print_count(", ", report_count(feature, "bits"), "bit", "bits");
		puts(report_count(feature, "used") ? "" : ", unused");
	}
}

static void print_stage(struct json_object *stage)
{
	printf("  %-7s ", report_text(stage, "kind"));
	if (report_has(stage, "feature"))
		fputs(report_text(stage, "feature"), stdout);
	else
		print_count("", report_count(stage, "inputs"), "register", "registers");
	if (report_has(stage, "intervals"))
		print_count(" -> ", report_count(stage, "intervals"), "interval", "intervals");
	if (report_has(stage, "trees")) {
		print_count(" -> ", report_count(stage, "trees"), "tree", "trees");
		print_count(", ", report_count(stage, "leaves"), "leaf", "leaves");
		printf(", depth %s", report_text(stage, "depth"));
	}
	print_count(" -> ", report_count(stage, "outputs"), "register", "registers");
	print_count(" of ", report_count(stage, "bits"), "bit\n", "bits\n");
}

static void print_cost(struct json_object *xdp)
{
	puts("\nIn XDP");
	if (!report_count(xdp, "filters"))
		puts("  for `predict --kernel` only: `attach` takes a classifier of packet features");
	if (report_has(xdp, "refused")) {
		printf("  %s\n", report_text(xdp, "refused"));
		return;
	}
	if (report_has(xdp, "layout"))
		printf("  layout: %s%s\n", report_text(xdp, "layout"),
		       report_count(xdp, "cached") ? ", behind a cache" : "");
	print_count("  size: ", report_count(xdp, "instructions"), "instruction", "instructions");
	printf(" and %s of tables\n", text_bytes(report_count(xdp, "table_bytes")).text);
	print_count("  worst packet, after parsing: ", report_count(xdp, "worst_instructions"),
		    "instruction", "instructions");
	print_count(" and ", report_count(xdp, "table_reads"), "table read\n", "table reads\n");
}

void summary_print(struct json_object *summary)
{
	struct json_object *item;

	print_notes(summary);
	print_classes(summary);
	print_scoring(json_object_object_get(summary, "score"));
	print_features(summary);
	if (report_has(summary, "layers"))
		puts("\nLayers");
	for (size_t i = 0; (item = report_item(summary, "layers", i)); i++)
		printf("  %-10s %s -> %s\n", report_text(item, "kind"), report_text(item, "inputs"),
		       report_text(item, "outputs"));
	puts("\nStages");
	for (size_t i = 0; (item = report_item(summary, "stages", i)); i++)
		print_stage(item);
	print_cost(json_object_object_get(summary, "xdp"));
	if (report_has(summary, "rules"))
		puts("\nRules");
	for (size_t i = 0; (item = report_item(summary, "rules", i)); i++)
		printf("  %s (%.4g): %s\n", report_text(item, "class"),
		       report_number(item, "score"), report_text(item, "when"));
}
