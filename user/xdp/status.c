// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/status.h"

#include <stdio.h>
#include <time.h>

#include "base/clock.h"

static const char *const enforcement_names[] = {
	[ENFORCING] = "enforcing",
	[DRY_RUN] = "dry_run",
	[TRIAL_RUNNING] = "trial",
	[TRIAL_OVER] = "trial_over",
};

static uint64_t seconds_until(uint64_t deadline)
{
	uint64_t now = kernel_now();

	return deadline > now ? howmany(deadline - now, NS_PER_SECOND) : 0;
}

static uint64_t model_age(const struct filter *filter)
{
	return MAX(time(NULL) - (time_t)filter->policy->attached_at, 0);
}

const struct action *slot_action(const struct policy *policy, uint32_t slot)
{
	/* With no model, every packet is of the first class. */
	int n_classes = *policy->now.model_name ? CLASS_SLOTS : 1;

	for (int class = 0; class < n_classes; class ++)
		if (policy->slot_of_class[class] == slot)
			return &policy->now.actions[class];
	return NULL;
}

static char *enforcement_text(const struct filter *filter)
{
	switch (filter_enforcement(filter)) {
	case ENFORCING:
		return xstrdup("enforcing");
	case DRY_RUN:
		return xstrdup("dry run: nothing is dropped");
	case TRIAL_RUNNING:
		return xasprintf("on trial: dropping stops in %s unless you run `xdpml confirm %s`",
				 text_duration(seconds_until(filter->policy->now.deadline)).text,
				 filter->hook.device.name);
	default:
		return xstrdup("the trial ended unconfirmed: nothing is dropped");
	}
}

char *status_headline(const struct filter *filter)
{
	autofree char *model = text_printable(filter->policy->now.model_name);
	autofree char *enforcement = enforcement_text(filter);

	return xasprintf("%s: %s in %s mode, %s", filter->hook.device.name,
			 *model ? model : "no model", mode_name(filter->hook.mode), enforcement);
}

void status_print_headline(const struct filter *filter)
{
	autofree char *headline = status_headline(filter);

	puts(headline);
}

static void print_flows(const struct filter *filter)
{
	struct flow_totals flows;

	if (!filter_flows(filter, &flows))
		return;
	printf("  flows      %s of %s places held; %s started, %s packets found no place\n",
	       text_count(flows.held).text, text_count(flows.places).text,
	       text_count(flows.started).text, text_count(flows.unplaced).text);
	if (filter->policy->now.second.unsure_lead)
		printf("  second     %s questions, %s answered in time; %s more found the queue full\n",
		       text_count(flows.asked).text, text_count(flows.answered).text,
		       text_count(flows.unheard).text);
}

void status_print_settings(const struct filter *filter)
{
	const struct policy *policy = filter->policy;
	autofree char *before = text_printable(policy->before.model_name);

	printf("  attached   %s ago, as program %u; %s of kernel memory\n",
	       text_duration(model_age(filter)).text, filter->program_id,
	       text_bytes(filter_memory(filter)).text);
	if (filter->hook.dispatcher)
		printf("  hook       libxdp's dispatcher, with %u other program%s\n",
		       filter->hook.n_neighbours, filter->hook.n_neighbours == 1 ? "" : "s");
	else
		puts("  hook       not shared");
	printf("  options    connected sockets %s, cache %s\n",
	       policy->now.spare ? "spared" : "not spared", policy->now.cache ? "on" : "off");
	print_flows(filter);
	if (policy->before.model_map_id)
		printf("  rollback   to %s\n", *before ? before : "no model");
}

static void print_classes(const struct filter *filter, const struct counters *counters)
{
	const char *const row = "%-16s %-14s %15s %11s %15s %11s\n";

	putchar('\n');
	printf(row, "class", "action", "passed", "bytes", "dropped", "bytes");
	for (uint32_t slot = 1; slot < CLASS_SLOTS && *filter->policy->slot_names[slot]; slot++) {
		autofree char *name = text_printable(filter->policy->slot_names[slot]);
		const struct action *action = slot_action(filter->policy, slot);
		struct counter passed = counters_of_slot(counters, slot, false);
		struct counter dropped = counters_of_slot(counters, slot, true);

		if (action || passed.packets || dropped.packets)
			printf(row, name, action ? action_text(*action).text : "(old model)",
			       text_count(passed.packets).text, text_bytes(passed.bytes).text,
			       text_count(dropped.packets).text, text_bytes(dropped.bytes).text);
	}
	printf(row, "all packets", "", text_count(counters->passed.packets).text,
	       text_bytes(counters->passed.bytes).text, text_count(counters->dropped.packets).text,
	       text_bytes(counters->dropped.bytes).text);
}

static void print_reasons(const struct counters *counters)
{
	printf("\n%-16s %-14s %15s %11s\n", "reason", "verdict", "packets", "bytes");
	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		struct counter counter = counters->by_reason[reason];

		if (counter.packets || reason == REASON_PASS || reason == REASON_DROP)
			printf("%-16s %-14s %15s %11s  %s\n", reason_name(reason),
			       reason_verdict(reason), text_count(counter.packets).text,
			       text_bytes(counter.bytes).text, reason_meaning(reason));
	}
}

void status_print_counters(const struct filter *filter, const struct counters *counters)
{
	print_classes(filter, counters);
	print_reasons(counters);
}

static void put_counter(struct json_object *parent, const char *key, struct counter counter)
{
	struct json_object *object = json_put_object(parent, key);

	json_put_count(object, "packets", counter.packets);
	json_put_count(object, "bytes", counter.bytes);
}

static void put_classes(struct json_object *classes, const struct policy *policy,
			const struct counters *counters)
{
	for (uint32_t slot = 1; slot < CLASS_SLOTS && *policy->slot_names[slot]; slot++) {
		struct json_object *class = json_put_object(classes, policy->slot_names[slot]);
		const struct action *action = slot_action(policy, slot);

		json_put_text(class, "action", action ? action_text(*action).text : NULL);
		put_counter(class, "passed", counters_of_slot(counters, slot, false));
		put_counter(class, "dropped", counters_of_slot(counters, slot, true));

		struct json_object *reasons = json_put_object(class, "reasons");

		for (enum reason reason = 0; reason < REASON_COUNT; reason++)
			if (counters->by[slot][reason].packets)
				put_counter(reasons, reason_name(reason),
					    counters->by[slot][reason]);
	}
}

static void put_flows(struct json_object *status, const struct filter *filter)
{
	struct flow_totals totals;

	if (!filter_flows(filter, &totals))
		return;

	struct json_object *flows = json_put_object(status, "flows");

	json_put_count(flows, "places", totals.places);
	json_put_count(flows, "held", totals.held);
	json_put_count(flows, "started", totals.started);
	json_put_count(flows, "unplaced_packets", totals.unplaced);
	if (!filter->policy->now.second.unsure_lead)
		return;

	struct json_object *questions = json_put_object(status, "questions");

	json_put_count(questions, "asked", totals.asked);
	json_put_count(questions, "answered", totals.answered);
	json_put_count(questions, "overflowed", totals.unheard);
}

struct json_object *status_json(const struct filter *filter, const struct counters *counters)
{
	struct json_object *status = json_object_new_object();
	const struct policy *policy = filter->policy;

	json_put_text(status, "interface", filter->hook.device.name);
	json_put_text(status, "mode", mode_name(filter->hook.mode));
	json_put_bool(status, "dispatcher", filter->hook.dispatcher);
	json_put_count(status, "neighbours", filter->hook.n_neighbours);
	json_put_count(status, "program_id", filter->program_id);
	json_put_count(status, "memory_bytes", filter_memory(filter));
	json_put_text(status, "model", *policy->now.model_name ? policy->now.model_name : NULL);
	json_put_text(status, "previous_model",
		      *policy->before.model_name ? policy->before.model_name : NULL);
	json_put_count(status, "age_seconds", model_age(filter));
	json_put_text(status, "state", enforcement_names[filter_enforcement(filter)]);
	if (filter_enforcement(filter) == TRIAL_RUNNING)
		json_put_count(status, "trial_seconds_left", seconds_until(policy->now.deadline));
	json_put_bool(status, "spare", policy->now.spare);
	json_put_bool(status, "cache", policy->now.cache);
	put_flows(status, filter);
	put_counter(status, "passed", counters->passed);
	put_counter(status, "dropped", counters->dropped);
	put_classes(json_put_object(status, "classes"), policy, counters);

	struct json_object *reasons = json_put_object(status, "reasons");

	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		put_counter(reasons, reason_name(reason), counters->by_reason[reason]);
	return status;
}
