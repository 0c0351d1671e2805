// SPDX-License-Identifier: BSD-2-Clause
#include "guard/event.h"

#include <stdio.h>

#include "base/quantity.h"

const char *event_name(const struct event *event)
{
	static const char *const names[] = {
		[EVENT_START] = "start",   [EVENT_SURGE] = "surge",   [EVENT_ATTACK] = "attack",
		[EVENT_CHANGE] = "change", [EVENT_RETIRE] = "retire", [EVENT_END] = "end",
		[EVENT_STOP] = "stop",
	};

	return names[event->kind];
}

struct short_text event_time(const struct event *event)
{
	struct short_text out;
	struct tm utc;
	size_t len =
		strftime(out.text, sizeof(out.text), "%FT%T", gmtime_r(&event->time.tv_sec, &utc));

	snprintf(out.text + len, sizeof(out.text) - len, ".%03ldZ",
		 event->time.tv_nsec / (long)NS_PER_MS);
	return out;
}

static double total_harm(const struct rules *rules)
{
	double harm = 0;

	for (size_t i = 0; i < rules->count; i++)
		harm += rules->items[i].harm;
	return harm;
}

struct json_object *event_json(const struct event *event)
{
	struct json_object *object = json_object_new_object();
	const struct guard_state *state = &event->state;

	json_put_text(object, "time", event_time(event).text);
	json_put_text(object, "event", event_name(event));
	json_put_text(object, "interface", event->interface);
	json_put_bool(object, "dry_run", event->dry_run);
	json_put_number(object, "rate", state->rate);
	json_put_number(object, "threshold", state->threshold);
	json_put_number(object, "baseline_rate", state->baseline_rate);
	json_put_count(object, "baseline_packets", state->baseline_packets);
	json_put_bool(object, "generic_baseline", state->generic_baseline);
	if (event->kind > EVENT_ATTACK && event->kind <= EVENT_END) {
		json_put_number(object, "seconds", event->seconds);
		json_put_count(object, "dropped", event->dropped);
	}
	json_put_number(object, "harm", total_harm(&event->rules));

	struct json_object *rules = json_put_array(object, "rules");

	for (size_t i = 0; i < event->rules.count; i++)
		json_object_array_add(rules, rule_json(&event->rules.items[i]));
	return object;
}

static void print_baseline(FILE *out, const struct guard_state *state)
{
	if (state->generic_baseline)
		fputs("using the generic baseline until it has seen peacetime here", out);
	else
		fprintf(out, "peacetime is %spps", text_rate(state->baseline_rate).text);
}

static void print_summary(FILE *out, const struct event *event)
{
	const struct guard_state *state = &event->state;

	switch (event->kind) {
	case EVENT_START:
		fprintf(out, "watching for floods above %spps; ", text_rate(state->threshold).text);
		print_baseline(out, state);
		break;
	case EVENT_SURGE:
		fprintf(out, "%spps, with no flood to be found in it; nothing is dropped",
			text_rate(state->rate).text);
		if (!state->generic_baseline)
			fputs("\n  if it is a flood that got into the baseline, restart with --reset-baseline",
			      out);
		break;
	case EVENT_ATTACK:
	case EVENT_CHANGE:
		fprintf(out, "%spps; ", text_rate(state->rate).text);
		print_baseline(out, state);
		break;
	case EVENT_RETIRE:
		fprintf(out, "rules left: %zu", event->rules.count);
		break;
	case EVENT_END:
		fprintf(out, "after %s, with %s packets dropped",
			text_duration((uint64_t)event->seconds).text,
			text_count(event->dropped).text);
		break;
	case EVENT_STOP:
		fputs("no longer watching", out);
		break;
	}
}

static void print_rule(FILE *out, const struct rule *rule, size_t number)
{
	autofree char *words = rule_words(rule), *filter = rule_filter(rule);

	fprintf(out, "  rule %zu: %s\n", number, words);
	fprintf(out, "    limits %spps to %spps%s, and matches %.3f%% of peacetime\n",
		text_rate(rule->surge_rate).text, text_rate(rule->limit).text,
		rule->service ? " as one of your services" : "", 100 * rule->harm);
	fprintf(out, "    tcpdump '%s'\n", filter);
}

char *event_text(const struct event *event)
{
	autofree char *interface = text_printable(event->interface);
	char *text = NULL;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	if (!out)
		abort();
	fprintf(out, "%s %s %s%s: ", event_time(event).text, interface, event_name(event),
		event->dry_run ? " (dry run)" : "");
	print_summary(out, event);
	fputc('\n', out);
	for (size_t i = 0; event->kind != EVENT_RETIRE && i < event->rules.count; i++)
		print_rule(out, &event->rules.items[i], i + 1);
	fclose(out);
	return text;
}
