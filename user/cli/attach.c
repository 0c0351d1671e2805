// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/attach.h"
#include "cli/common/running.h"

static struct attach_options options;
static bool no_model, json;

static int run(const struct strings *operands)
{
	const char *interface = operands->items[0],
		   *path = operands->count > 1 ? operands->items[1] : NULL;
	scoped(bundle_free) struct bundle bundle = {};
	autofree char *full_path = path ? realpath(path, NULL) : NULL;

	if (check_interface_first(operands))
		return -EXIT_USAGE;
	if (no_model == (path != NULL))
		return fail_usage("give either a MODEL, or --no-model for the lists alone");
	if (no_model && options.actions.count)
		return fail_usage("--action needs a model");
	if (options.dry_run && options.trial)
		return fail_usage("--dry-run never drops, so it cannot have a --trial");
	options.model_name = full_path ?: path;
	running_will_change();
	if ((path ? bundle_load(&bundle, path) : filter_bare_model(&bundle)) ||
	    filter_attach(interface, &bundle, &options))
		return -1;
	return report_running(interface, json);
}

const struct command attach_command = {
	.name = "attach",
	.usage = "IFACE MODEL [OPTIONS]",
	.summary = "filter an interface with a model, or replace its model with no gap",
	.details =
		"Class benign or normal passes and the others drop, unless the model or --action\n"
		"says otherwise. Filtering goes on after the command ends.",
	.options =
		(const struct option[]){
			{ "action", "CLASS=ACTION", "pass, drop or limit:RATE; may be repeated",
			  option_append, &options.actions },
			{ "dry-run", NULL, "count, and drop nothing", option_flag,
			  &options.dry_run },
			{ "trial", "TIME", "stop dropping after TIME unless confirmed",
			  option_duration, &options.trial },
			{ "mode", "MODE", "native, generic, or auto: native if the driver has it",
			  option_mode, &options.mode },
			{ "no-spare", NULL, "drop packets for this host's connections too",
			  option_flag, &options.no_spare },
			{ "no-cache", NULL, "run the whole model for every packet", option_flag,
			  &options.no_cache },
			{ "no-model", NULL, "instead of MODEL: filter by the lists alone",
			  option_flag, &no_model },
			{ "flows", "N", "room for so many flows, if the model reads them (262144)",
			  option_count, &options.n_flows },
			JSON_OPTION(&json),
			{},
		},
	.min_operands = 1,
	.max_operands = 2,
	.run = run,
};
