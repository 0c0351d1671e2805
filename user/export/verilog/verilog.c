// SPDX-License-Identifier: BSD-2-Clause
#include "export/verilog/verilog.h"

#include "export/verilog/filter.h"

/* One carry chain and a gate. */
#define DEFAULT_LEVELS 4
#define MAX_LEVELS 1000

int verilog_check_options(const struct verilog_options *options)
{
	if (options->levels > MAX_LEVELS)
		return fail("--levels %u: the most is %d", options->levels, MAX_LEVELS);
	return 0;
}

static void sizes_free(struct sizes *sizes)
{
	free(sizes->items);
}

static int build(struct core *core)
{
	if (core_build(core))
		return fail("the model does not fit an FPGA: %s\n"
			    "train a smaller one, or have `xdpml distill` imitate it with a tree",
			    error_message());
	return 0;
}

static int check_same_circuit(const struct core *core, const struct core *old)
{
	autofree char *classes = bundle_class_names(core->bundle);
	autofree char *old_classes = bundle_class_names(old->bundle);

	if (strcmp(classes, old_classes) != 0)
		return fail("its classes are %s, not %s", classes, old_classes);
	if (core->bundle->schema.tunnels != old->bundle->schema.tunnels)
		return fail("the two look inside different tunnels");
	if (core->fingerprint != old->fingerprint)
		return fail("its inputs, stages, number of trees or widths of layers differ");
	return 0;
}

/* Builds the old model's circuit to learn its sizes, and then this one's in those. */
static int build_like(struct core *core, const char *path)
{
	scoped(bundle_free) struct bundle bundle = {};
	scoped(core_free) struct core old = { &bundle, core->circuit };

	if (bundle_load(&bundle, path))
		return -1;
	if (build(&old))
		return fail_in("%s", path);
	core->circuit.sizes->fixed = true;
	if (core_build(core) || check_same_circuit(core, &old))
		return fail("the model does not fit the old one's circuit: %s\n"
			    "export it with --reloadable, and build the FPGA's image again",
			    error_message());
	return 0;
}

static void report_core(const struct core *core, struct export_job *job)
{
	struct core_cost cost = core_cost(core);
	struct json_object *fields = json_put_array(job->report, "inputs");

	for (uint32_t i = 0; i < core->bundle->pipeline.n_inputs; i++) {
		struct json_object *field = json_push_object(fields);

		json_put_text(field, "name", core->bundle->schema.inputs[i].name);
		json_put_count(field, "low_bit", core->fields[i].low);
		json_put_count(field, "bits", core->fields[i].bits);
	}
	json_put_count(job->report, "margin_bits", core->margin_bits);
	json_put_count(job->report, "latency", core->latency);
	json_put_count(job->report, "wires", cost.wires);
	json_put_count(job->report, "multipliers", cost.multipliers);
	json_put_count(job->report, "tables", cost.tables);
	json_put_count(job->report, "table_bits", cost.table_bits);
}

int verilog_export(struct export_job *job, const struct verilog_options *options)
{
	scoped(sizes_free) struct sizes sizes = {};
	scoped(core_free) struct core core = { job->bundle };

	core.circuit.levels = options->levels ?: DEFAULT_LEVELS;
	core.circuit.sizes = options->reloadable || options->reload ? &sizes : NULL;
	if (options->reload && job->lists.count)
		return fail("the lists are wired in, and --reload leaves them as they are");
	if (options->reload ? build_like(&core, options->reload) : build(&core))
		return -1;
	if (!options->reload) {
		core_write(&core, job);
		if (filter_write(&core, &options->vectors, job))
			return -1;
	} else if (job->actions) {
		export_leave_out(job, "the classes' actions, which stay those of the old model");
	}
	if (job->bundle->phases.count)
		export_leave_out(job, "the table of flows, for which the core says what to keep");
	if (core.circuit.sizes)
		core_write_load(&core, job);
	export_describe_inputs(job);
	report_core(&core, job);

	long n_vectors = core_write_vectors(&core, &options->vectors,
					    export_file(&job->files, "vectors.hex"));

	json_put_count(job->report, "vectors", n_vectors);
	return n_vectors < 0 ? -1 : 0;
}

void verilog_print_report(struct json_object *report)
{
	printf("One inference a clock. Latency in clocks: %s.\n",
	       export_count(report, "latency").text);
	printf("Multipliers: %s. Tables: %s, of %s bits. Test vectors: %s.\n",
	       export_count(report, "multipliers").text, export_count(report, "tables").text,
	       export_count(report, "table_bits").text, export_count(report, "vectors").text);
}
