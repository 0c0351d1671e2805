// SPDX-License-Identifier: BSD-2-Clause
#include "learn/learn.h"

#include <stdio.h>

#include "base/file.h"
#include "cli/common/feature_set.h"

/* With no hurry, a larger sample shows a flood's rarer parts. */
#define OFFLINE_SURGE_PACKETS (4 * SURGE_PACKETS)
/* Below this, the timestamps show no surge at all. */
#define MIN_TIMED_RATIO 1.5

static struct strings baseline_paths, surge_paths;
static struct learn_options settings = { .everywhere = true };
static const char *output;
static uint64_t above;
static uint32_t tunnels;
static bool json;

static int option_ratio(const char *word, void *target)
{
	if (option_number(word, target))
		return -1;
	return *(double *)target > 1 ? 0 : fail("a surge is more than 1 times peacetime");
}

static const struct option options[] = {
	{ "surge", "CAPTURE...", "traffic during the attack, benign packets and all", option_append,
	  &surge_paths, option_append, .required = true },
	{ "baseline", "CAPTURE...", "traffic in peacetime (a generic baseline)", option_append,
	  &baseline_paths, option_append },
	{ "ratio", "N", "the surge's rate over peacetime's (from the timestamps)", option_ratio,
	  &settings.ratio },
	{ "above", "RATE", "what a surge of your own services may keep (half of it)", option_rate,
	  &above },
	{ "output", "FILE", "where the model goes", option_text, &output, .letter = 'o',
	  .required = true },
	INSIDE_OPTION(&tunnels),
	JSON_OPTION(&json),
	{},
};

static int choose_ratio(const struct baseline *baseline, const struct sample *surge)
{
	if (settings.ratio)
		return 0;
	settings.ratio = learn_ratio(baseline, surge, &settings);
	if (!baseline->sample.rate || !surge->rate)
		notice("taking the surge to be %g times peacetime; --ratio says otherwise",
		       settings.ratio);
	else if (settings.ratio < MIN_TIMED_RATIO)
		return fail("by their timestamps, the surge has %s packets a second and the "
			    "baseline %s, so there is no flood to learn\n"
			    "if the captures are sampled or edited, give --ratio",
			    text_rate(surge->rate).text, text_rate(baseline->sample.rate).text);
	return 0;
}

static double share_matched(const struct rules *rules, const struct sample *surge)
{
	size_t matched = 0;

	for (size_t i = 0; i < surge->count; i++)
		matched += rules_match(rules, &surge->packets[i]) >= 0;
	return (double)matched / (double)surge->count;
}

/* One class stands for all the rules, so a service among them makes it a limit. */
static struct action attack_action(const struct rules *rules)
{
	double limit = 0;
	bool service = false;

	for (size_t i = 0; i < rules->count; i++) {
		limit += rules->items[i].limit;
		service |= rules->items[i].service;
	}
	return service ? (struct action){ ACTION_LIMIT, (uint32_t)MIN(MAX(limit, 1), MAX_RATE) } :
			 (struct action){ ACTION_DROP };
}

static int save(const struct rules *rules)
{
	scoped(bundle_free) struct bundle bundle = {};

	if (rules_to_bundle(rules, RULES_AS_ATTACK, &bundle))
		return -1;
	bundle.classes[1].action = attack_action(rules);
	bundle.schema.tunnels = tunnels;
	return bundle_save(&bundle, output);
}

static void report(const struct rules *rules, const struct sample *surge, bool generic)
{
	scoped(json_object_putp) struct json_object *object = json_object_new_object();
	struct json_object *list = json_put_array(object, "rules");
	struct short_text action = action_text(attack_action(rules));
	double harm = 0, matched = share_matched(rules, surge);

	for (size_t i = 0; i < rules->count; i++) {
		const struct rule *rule = &rules->items[i];
		autofree char *words = rule_words(rule), *filter = rule_filter(rule);

		harm += rule->harm;
		json_object_array_add(list, rule_json(rule));
		if (!json)
			printf("rule %zu: %s\n  matches %s packets a second, and %.3f%% of peacetime%s\n"
			       "  tcpdump '%s'\n\n",
			       i + 1, words, text_rate(rule->surge_rate).text, 100 * rule->harm,
			       rule->service ? "; it looks like one of your services" : "", filter);
	}
	if (!json) {
		printf("The surge is %.1f times peacetime. The rules match %.1f%% of it, and %.3f%% "
		       "of the %sbaseline.\nClass attack defaults to %s.\n",
		       settings.ratio, 100 * matched, 100 * harm, generic ? "generic " : "",
		       action.text);
		return;
	}
	json_put_number(object, "ratio", settings.ratio);
	json_put_number(object, "matched", matched);
	json_put_number(object, "harm", harm);
	json_put_bool(object, "generic_baseline", generic);
	json_put_text(object, "action", action.text);
	json_print(take(object));
}

static int run(const struct strings *operands)
{
	scoped(baseline_free) struct baseline baseline = {};
	scoped(sample_free) struct sample surge = {};

	if (file_check_not_among(output, &surge_paths) ||
	    file_check_not_among(output, &baseline_paths))
		return -EXIT_USAGE;
	if (file_check_replaceable(output) ||
	    (baseline_paths.count && baseline_read_captures(&baseline, &baseline_paths, tunnels)) ||
	    sample_read(&surge, &surge_paths, tunnels, OFFLINE_SURGE_PACKETS))
		return -1;
	if (surge.count < MIN_SURGE_PACKETS)
		return fail("the surge has %zu IP packets, and learning needs at least %d",
			    surge.count, MIN_SURGE_PACKETS);
	if (baseline_is_generic(&baseline))
		notice("using the generic baseline, since %s; your own peacetime traffic is safer",
		       baseline_paths.count ? "yours has so few packets" :
					      "there is no --baseline");
	if (choose_ratio(&baseline, &surge))
		return -1;
	settings.above = above ? (double)above : surge.rate / 2;

	scoped(rules_free) struct rules rules = learn_rules(&baseline, &surge, &settings);

	if (!rules.count)
		return fail(
			"there is no flood to learn: the surge looks like ordinary traffic at a "
			"higher rate, or like a download");
	if (!settings.above && attack_action(&rules).kind == ACTION_LIMIT)
		return fail(
			"the surge looks like one of your services, and its timestamps give no rate\n"
			"say how much of it may pass with --above");
	if (save(&rules))
		return -1;
	report(&rules, &surge, baseline_is_generic(&baseline));
	return 0;
}

const struct command learn_command = {
	.name = "learn",
	.usage = "[--baseline CAPTURE...] --surge CAPTURE... [--ratio N] -o model.bin",
	.summary = "learn a flood from an unlabelled capture of it",
	.options = options,
	.run = run,
};
