// SPDX-License-Identifier: BSD-2-Clause
#include "cli/command.h"
#include "export/p4/p4.h"
#include "export/verilog/verilog.h"
#include "xdp/settings.h"

static const char *folder;
static struct attach_options policy;
static struct strings entries[LIST_COUNT], entry_files[LIST_COUNT];
static struct p4_options p4;
static struct verilog_options verilog;
static bool json;

static int check_p4(void)
{
	return p4_check_options(&p4);
}

static int write_p4(struct export_job *job)
{
	return p4_export(job, &p4);
}

static int check_verilog(void)
{
	return verilog_check_options(&verilog);
}

static int write_verilog(struct export_job *job)
{
	return verilog_export(job, &verilog);
}

/* Each target is the folder of its name in user/export. */
static const struct target {
	const char *name;
	/* Its own options, which are all zero unless given. */
	const void *options;
	size_t options_size;
	int (*check_options)(void);
	int (*write)(struct export_job *job);
	void (*print_report)(struct json_object *report);
} targets[] = {
	{ "p4", &p4, sizeof(p4), check_p4, write_p4, p4_print_report },
	{ "verilog", &verilog, sizeof(verilog), check_verilog, write_verilog,
	  verilog_print_report },
};

extern const struct command export_command;

/* The first of the target's own options that was given, or NULL. Any byte that is set tells. */
static const char *option_given(const struct target *target)
{
	const char *start = target->options;
	const char *name = NULL;

	for (const char *at = start; at < start + target->options_size; at++) {
		for (const struct option *option = export_command.options; option->name; option++)
			name = option->target == at ? option->name : name;
		if (*at)
			return name;
	}
	return NULL;
}

static const struct target *choose_target(const char *name)
{
	scoped(strings_free) struct strings names = {};
	const struct target *chosen = NULL;

	for (const struct target *at = targets; at < targets + ARRAY_SIZE(targets); at++) {
		strings_add(&names, at->name);
		chosen = strcasecmp(at->name, name) ? chosen : at;
	}

	autofree char *choices = strings_join(&names, " or ");

	if (!chosen)
		return fail_null("\"%s\" is not a target: use %s", name, choices);
	for (const struct target *at = targets; at < targets + ARRAY_SIZE(targets); at++)
		if (at != chosen && option_given(at))
			return fail_null("--%s is for %s only", option_given(at), at->name);
	return chosen->check_options() ? NULL : chosen;
}

/* The same actions and lists as `attach`, `allow` and `deny` would give. */
static int add_policy(struct export_job *job, struct settings *settings)
{
	for (enum list list = 0; list < LIST_COUNT; list++) {
		for (size_t i = 0; i < entries[list].count; i++)
			if (list_keys_add(&job->lists, list, entries[list].items[i], false))
				return -1;
		for (size_t i = 0; i < entry_files[list].count; i++)
			if (list_keys_add_file(&job->lists, list, entry_files[list].items[i],
					       false))
				return -1;
	}

	job->reads_packets = !schema_require_packets(&job->bundle->schema);
	if (!job->reads_packets || job->bundle->scoring.regression)
		return policy.actions.count || job->lists.count ?
			       fail("actions and lists are for a model that classifies packets") :
			       0;
	if (settings_make(job->bundle, &policy, settings))
		return -1;
	job->actions = settings->actions;
	export_leave_out(job, "sparing a host's connections, which takes its sockets");
	return 0;
}

static void print_report(const struct target *target, struct export_job *job)
{
	struct json_object *left_out = json_object_object_get(job->report, "left_out");
	struct json_object *files = json_put_array(job->report, "files");

	for (size_t i = 0; i < job->files.count; i++)
		json_object_array_add(files, json_text(job->files.items[i]->name));
	if (json) {
		json_print(take(job->report));
		return;
	}

	autofree char *shown = text_printable(folder);

	printf("Wrote to %s:", shown);
	for (size_t i = 0; i < job->files.count; i++)
		printf(" %s", job->files.items[i]->name);
	putchar('\n');
	target->print_report(job->report);
	for (size_t i = 0; left_out && i < json_object_array_length(left_out); i++)
		printf("Left out: %s.\n",
		       json_object_get_string(json_object_array_get_idx(left_out, i)));
}

static int run(const struct strings *operands)
{
	const struct target *target = choose_target(operands->items[0]);
	scoped(bundle_free) struct bundle bundle = {};
	scoped(export_job_free) struct export_job job = { &bundle,
							  .report = json_object_new_object() };
	struct settings settings;

	if (!target)
		return -EXIT_USAGE;
	if (bundle_load(&bundle, operands->items[1]))
		return -1;
	if (add_policy(&job, &settings) || target->write(&job) ||
	    export_files_save(&job.files, folder))
		return -1;
	print_report(target, &job);
	return 0;
}

const struct command export_command = {
	.name = "export",
	.usage = "p4|verilog MODEL -o DIR [OPTIONS]",
	.summary = "write a model as a P4 program with its entries, or as Verilog",
	.options =
		(const struct option[]){
			{ "output", "DIR", "the folder to write to", option_text, &folder,
			  .letter = 'o', .required = true },
			{ "action", "CLASS=ACTION", "pass, drop or limit:RATE; may be repeated",
			  option_append, &policy.actions },
			{ "allow", "ENTRY,...", "put these on the allow list", option_comma_list,
			  &entries[LIST_ALLOW] },
			{ "deny", "ENTRY,...", "put these on the deny list", option_comma_list,
			  &entries[LIST_DENY] },
			{ "allow-file", "FILE", "the same from a file, one to a line",
			  option_append, &entry_files[LIST_ALLOW] },
			{ "deny-file", "FILE", "the same from a file, one to a line", option_append,
			  &entry_files[LIST_DENY] },
			{ "arch", "NAME", "p4: v1model (the default), psa, pna or tna", option_text,
			  &p4.arch },
			{ "stages", "N", "p4: the switch has 12 or 20 stages; 12 for tna",
			  option_count, &p4.stages },
			{ "trees", "HOW", "p4: by codes, by depth, or merged into one table",
			  option_text, &p4.trees },
			{ "devices", "N", "p4: share the model among N switches in a path",
			  option_count, &p4.devices },
			{ "headroom", "SHARE", "p4: leave room for a larger retrained model",
			  option_fraction, &p4.headroom },
			{ "update", "DIR", "p4: give entries for the program exported to DIR",
			  option_text, &p4.update },
			{ "annotate", NULL, "p4: drop nothing, and put the verdict in a header",
			  option_flag, &p4.annotate },
			{ "vectors", "FILE", "verilog: test with this capture or table too",
			  option_append, &verilog.vectors },
			{ "levels", "N", "verilog: the most logic between two registers (4)",
			  option_count, &verilog.levels },
			{ "reloadable", NULL, "verilog: keep the tables in memories", option_flag,
			  &verilog.reloadable },
			{ "reload", "OLD", "verilog: give tables for the circuit of the model OLD",
			  option_text, &verilog.reload },
			JSON_OPTION(&json),
			{},
		},
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};
