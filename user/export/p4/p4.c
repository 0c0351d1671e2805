// SPDX-License-Identifier: BSD-2-Clause
/* Chooses a program that fits, and shares it out among devices. */
#include "export/p4/p4.h"

#include "base/error.h"
#include "base/file.h"
#include "export/p4/blueprint.h"

#define MIN_LIST_SIZE 512
/* Stages are scarcer than entries: each that is saved is worth this many times as many. */
#define GROWTH_FOR_A_STAGE 2

static const char *const tree_styles[TREE_STYLES] = {
	[TREES_CODES] = "codes",
	[TREES_DEPTH] = "depth",
	[TREES_MERGED] = "merged",
};

/* What the options, and the export that is being updated, come to. */
struct plan {
	struct export_job *job;
	const struct p4_options *options;
	struct blueprint blueprint;
	/* NULL if any size will do. */
	const struct switch_profile *profile;
	struct switch_program program;
	enum tree_style trees;
};

static int find_tree_style(const char *name)
{
	for (int i = 0; i < TREE_STYLES; i++)
		if (!strcasecmp(name, tree_styles[i]))
			return i;
	return fail("--trees \"%s\": use codes, depth or merged", name);
}

static const struct switch_profile *find_profile(uint32_t stages)
{
	for (int i = 0; i < SWITCH_PROFILES; i++)
		if (switch_profiles[i].stages == stages)
			return &switch_profiles[i];
	return NULL;
}

int p4_check_options(const struct p4_options *options)
{
	int trees = options->trees ? find_tree_style(options->trees) : TREES_CODES;

	if (trees < 0 || !architecture_find(options->arch))
		return -1;
	if (options->stages && !find_profile(options->stages))
		return fail("--stages %u: there are profiles of 12 and 20 stages", options->stages);
	if (options->headroom > 0 && trees != TREES_CODES)
		return fail(
			"with --headroom, trees go by codes: other tables follow a tree's shape");
	if (options->update && (options->arch || options->trees || options->stages ||
				options->devices || options->headroom > 0 || options->annotate))
		return fail("--update takes its options from the export that it updates");
	return 0;
}

/* An even share of the stages. */
static struct stage_range share_of(const struct plan *plan, uint32_t number)
{
	uint64_t stages = switch_program_cost(&plan->program, ALL_STAGES).stages;
	uint32_t devices = plan->blueprint.devices;

	return (struct stage_range){ howmany(stages * (number - 1), devices) + 1,
				     howmany(stages * number, devices) };
}

static int check_fit(const struct plan *plan)
{
	uint32_t stages = switch_program_cost(&plan->program, ALL_STAGES).stages;

	if (plan->blueprint.devices > stages)
		return fail("it takes %u stages, so it cannot be shared among %u devices", stages,
			    plan->blueprint.devices);
	for (uint32_t i = 1; plan->profile && i <= plan->blueprint.devices; i++) {
		struct switch_cost cost = switch_program_cost(&plan->program, share_of(plan, i));

		if (!switch_fits(&cost, plan->profile))
			continue;
		return fail_hint(
			"%s",
			cost.multiplies ?
				"`xdpml distill` makes a tree that imitates the model" :
				"try --devices N, --stages 20, or a smaller model from `xdpml distill`");
	}
	return 0;
}

static int try_style(struct plan *plan, enum tree_style trees)
{
	const struct bundle *bundle = plan->job->bundle;
	const struct p4_options *given = plan->options;
	struct program_options options = {
		.trees = trees,
		.has_ranges = plan->blueprint.architecture->has_ranges,
		.with_margins = plan->blueprint.annotates,
		.final_lead =
			plan->job->reads_packets ? bundle_verdict_rules(bundle).final_lead : 0,
		.headroom = given->update ? 1 : given->headroom,
		.mould = given->update ? &plan->blueprint.mould : NULL,
		.version = plan->blueprint.version,
	};

	plan->trees = trees;
	switch_program_free(&plan->program);
	if (switch_program_build(&plan->program, &bundle->pipeline, &bundle->schema, &options))
		return -1;
	return check_fit(plan);
}

/* Keeps the program that is there unless merging saves entries, or stages for few entries more. */
static void merge_if_cheap(struct plan *plan)
{
	struct switch_cost before = switch_program_cost(&plan->program, ALL_STAGES);
	struct plan merged = *plan;

	merged.program = (struct switch_program){};
	if (!try_style(&merged, TREES_MERGED)) {
		struct switch_cost after = switch_program_cost(&merged.program, ALL_STAGES);
		int64_t saved = (int64_t)before.stages - after.stages;

		if (saved >= 0 &&
		    after.entries <= before.entries * MAX(GROWTH_FOR_A_STAGE * saved, 1)) {
			switch_program_free(&plan->program);
			*plan = take(merged);
		}
	}
	switch_program_free(&merged.program);
}

/* By depth, every tree takes a table or more. */
static bool depth_may_fit(const struct plan *plan)
{
	const struct pipeline *pipeline = &plan->job->bundle->pipeline;
	uint64_t trees = 0;

	for (uint32_t i = 0; i < pipeline->n_stages; i++)
		if (pipeline->stages[i].kind == STAGE_FOREST)
			trees += pipeline->stages[i].forest.n_trees;
	return trees && (!plan->profile || trees <= (uint64_t)STAGE_TABLES * plan->profile->stages *
							    plan->blueprint.devices);
}

/* Where trees by codes do not fit, another way may. The first refusal is the one to tell. */
static int choose_program(struct plan *plan)
{
	const struct p4_options *options = plan->options;
	bool any_shape = !options->update && !(options->headroom > 0);

	if (options->trees)
		return try_style(plan, find_tree_style(options->trees));
	if (!try_style(plan, TREES_CODES)) {
		if (any_shape)
			merge_if_cheap(plan);
		return 0;
	}

	autofree char *cause = xstrdup(error_message());

	if (any_shape && depth_may_fit(plan) && !try_style(plan, TREES_DEPTH))
		return 0;
	if (any_shape && !try_style(plan, TREES_MERGED))
		return 0;
	return fail_again(cause);
}

static int check_same_program(const struct device *device, const char *folder)
{
	struct short_text name = device_file(device, "xdpml", "p4");
	const char *text = export_file_text(&device->job->files, name.text);
	autofree char *path = xasprintf("%s/%s", folder, name.text);
	scoped(buffer_free) struct buffer running = {};

	if (file_read(path, MAX_BUNDLE_BYTES, &running))
		return -1;
	if (strcmp(text, (char *)running.data) != 0)
		return fail(
			"the model needs another program than %s\n"
			"an update keeps the features, the classes, the phases, the kind of model and the version of xdpml",
			path);
	return 0;
}

static int write_device(struct plan *plan, uint32_t number)
{
	struct stage_range range = share_of(plan, number);
	autofree bool *arriving = fields_crossing(&plan->program, range.first - 1);
	autofree bool *leaving = fields_crossing(&plan->program, range.last);
	const struct blueprint *blueprint = &plan->blueprint;
	struct device device = {
		.job = plan->job,
		.program = &plan->program,
		.architecture = blueprint->architecture,
		.number = number,
		.count = blueprint->devices,
		.range = range,
		.arriving = arriving,
		.leaving = leaving,
		.annotates = blueprint->annotates,
		.list_size = blueprint->list_size,
		.version = blueprint->version,
		.is_update = plan->options->update,
	};

	device_write_program(&device);
	if (device.is_update && check_same_program(&device, plan->options->update))
		return -1;
	device_write_entries(&device);
	device_report(&device);
	return 0;
}

static int lay_out(struct plan *plan)
{
	const struct p4_options *options = plan->options;
	struct export_job *job = plan->job;

	if (options->update) {
		if (job->lists.count)
			return fail("an update leaves the lists as they are on the switch");
		if (blueprint_read(&plan->blueprint, options->update))
			return -1;
		if (job->actions)
			export_leave_out(job,
					 "the classes' actions, which stay those on the switch");
		plan->blueprint.version ^= 1;
		return 0;
	}
	plan->blueprint = (struct blueprint){
		.architecture = architecture_find(options->arch),
		.devices = options->devices ?: 1,
		.annotates = options->annotate || !job->actions,
		.list_size = roundup(job->lists.count + 1, MIN_LIST_SIZE),
	};
	plan->profile = find_profile(options->stages ?: plan->blueprint.architecture->stages);
	return 0;
}

static void plan_free(struct plan *plan)
{
	blueprint_free(&plan->blueprint);
	switch_program_free(&plan->program);
}

int p4_export(struct export_job *job, const struct p4_options *options)
{
	scoped(plan_free) struct plan plan = { job, options };

	if (lay_out(&plan))
		return -1;
	if (job->reads_packets && schema_state(&job->bundle->schema) &&
	    !plan.blueprint.architecture->keeps_state)
		return fail("the model reads rate or flow features, which only v1model keeps\n"
			    "use --arch v1model, or train with --set packet");
	if (choose_program(&plan))
		return fail_in("the model does not fit %s",
			       options->update ?: plan.blueprint.architecture->name);

	json_put_text(job->report, "arch", plan.blueprint.architecture->name);
	json_put_text(job->report, "trees", tree_styles[plan.trees]);
	for (uint32_t i = 1; i <= plan.blueprint.devices; i++)
		if (write_device(&plan, i))
			return -1;
	if (plan.program.version != NO_FIELD) {
		json_put_count(job->report, "version", plan.blueprint.version);
		blueprint_write(&plan.blueprint, &plan.program, job);
	}
	if (!job->reads_packets)
		export_describe_inputs(job);
	return 0;
}
