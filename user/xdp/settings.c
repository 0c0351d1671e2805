// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/settings.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

/* Without a class that says it is benign, any guess might drop the customers and pass the flood. */
static int fill_in_actions(const struct bundle *bundle, struct action *actions)
{
	bool has_benign = bundle_benign_class(bundle) >= 0, any_passes = false, any_stopped = false;
	uint32_t unset = 0;

	for (uint32_t i = 0; i < bundle->n_classes; i++) {
		unset += actions[i].kind == ACTION_UNSET;
		any_passes |= actions[i].kind == ACTION_PASS;
		any_stopped |= actions[i].kind > ACTION_PASS;
	}
	if (unset && !has_benign && !any_passes && !any_stopped) {
		autofree char *classes = bundle_class_names(bundle);

		return fail("none of the model's classes (%s) is named benign or normal\n"
			    "say which to stop with --action CLASS=drop; the others will pass",
			    classes);
	}

	for (uint32_t i = 0; i < bundle->n_classes; i++) {
		/* Where only some classes are named, they are the exceptions. */
		bool passes =
			has_benign ? class_name_is_benign(bundle->classes[i].name) : any_stopped;

		if (actions[i].kind == ACTION_UNSET)
			actions[i].kind = passes ? ACTION_PASS : ACTION_DROP;
	}
	return 0;
}

static int check_second(const struct bundle *bundle, const struct bundle *second)
{
	autofree char *classes = bundle_class_names(bundle);

	if (!bundle_has_confidence(bundle))
		return fail(
			"the first's score, such as an anomaly score, does not say how sure it is\n"
			"make the first a model of classes, such as `xdpml train` gives by default");
	if (schema_require_packets(&second->schema))
		return -1;
	if (second->schema.tunnels != bundle->schema.tunnels)
		return fail("it does not look inside the same tunnels as the first");
	if (bundle->n_classes == MAX_FILTER_CLASSES || bundle_find_class(bundle, UNSURE_NAME) >= 0)
		return fail("the first leaves no room for the class " UNSURE_NAME);
	for (uint32_t i = 0; i < second->n_classes; i++)
		if (bundle_find_class(bundle, second->classes[i].name) < 0)
			return fail("its class \"%s\" is not one of the first's: %s",
				    second->classes[i].name, classes);
	return 0;
}

static int add_second(const struct bundle *bundle, const struct attach_options *options,
		      struct settings *settings)
{
	scoped(buffer_free) struct buffer file = bundle_encode(options->second);

	if (check_second(bundle, options->second))
		return fail_in("the second model");
	settings->second = (struct second_settings){
		.unsure_lead = bundle_lead_at(bundle, options->confidence ?: USUAL_CONFIDENCE),
		.state = schema_state(&options->second->schema) | STATE_FLOWS,
		.checksum = bundle_checksum(&file),
	};
	settings->actions[UNSURE_CLASS].kind = ACTION_PASS;
	return 0;
}

uint32_t flow_places(uint32_t n_flows)
{
	uint32_t places = n_flows ? FLOW_WAYS : 0;

	while (places < n_flows)
		places *= 2;
	return places;
}

int settings_make(const struct bundle *bundle, const struct attach_options *options,
		  struct settings *settings)
{
	struct settings made = { .spare = !options->no_spare, .cache = !options->no_cache };

	if (schema_require_packets(&bundle->schema))
		return -1;
	if (bundle->scoring.regression)
		return fail("the model is a regression, so it has no classes to act on");
	if (bundle->n_classes > MAX_FILTER_CLASSES)
		return fail("the model has %u classes; a filter takes at most %d",
			    bundle->n_classes, MAX_FILTER_CLASSES);

	if (options->n_flows > MAX_FLOWS)
		return fail("a flow table holds at most %s flows", text_count(MAX_FLOWS).text);
	made.n_flows = flow_places(options->n_flows);

	for (uint32_t i = 0; i < bundle->n_classes; i++)
		made.actions[i] = bundle->classes[i].action;
	if (bundle_parse_actions(bundle, &options->actions, made.actions) ||
	    fill_in_actions(bundle, made.actions) ||
	    (options->second && add_second(bundle, options, &made)))
		return -1;

	if (options->dry_run)
		made.deadline = DEADLINE_DRY_RUN;
	else if (options->trial)
		made.deadline = kernel_now() + options->trial;
	snprintf(made.model_name, sizeof(made.model_name), "%s", options->model_name ?: "");
	*settings = made;
	return 0;
}
