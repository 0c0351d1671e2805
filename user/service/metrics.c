// SPDX-License-Identifier: BSD-2-Clause
#include "service/metrics.h"

#include <inttypes.h>

#include "service/compare.h"
#include "service/sentry.h"
#include "xdp/counters.h"

/* X(constant, name, type, help) */
#define FAMILY_LIST(X)                                                                           \
	X(RELOAD_OK, "last_reload_successful", "gauge", "Whether the config was accepted.")      \
	X(ATTACHED, "attached", "gauge", "Whether a filter is attached.")                        \
	X(APPLIED, "config_applied", "gauge", "Whether the interface took its section.")         \
	X(IN_CONFIG, "runs_config", "gauge", "Whether the config's model and options run.")      \
	X(ENFORCES, "enforcing", "gauge", "0 in a dry run, and after an unconfirmed trial.")     \
	X(INFO, "filter_info", "gauge", "The model and the XDP mode.")                           \
	X(SINCE, "attach_time_seconds", "gauge", "When the model was attached.")                 \
	X(PACKETS, "packets_total", "counter", "Packets by class and reason.")                   \
	X(BYTES, "bytes_total", "counter", "Bytes by class and reason.")                         \
	X(ENTRIES, "list_entries", "gauge", "Entries on the allow and deny lists.")              \
	X(FLOWS, "flows", "gauge", "Places held in the flow table.")                             \
	X(FLOWS_STARTED, "flows_total", "counter", "Flows that got a place.")                    \
	X(UNPLACED, "flow_unplaced_packets_total", "counter", "Packets that found no place.")    \
	X(QUESTIONS, "questions_total", "counter", "For the second model, by outcome.")          \
	X(GUARD_UP, "guard_up", "gauge", "Whether the guard that the config asks for runs.")     \
	X(GUARD_RULES, "guard_rules", "gauge", "Rules in force. Any means an attack.")           \
	X(GUARD_ATTACKS, "guard_attacks_total", "counter", "Attacks since the guard started.")   \
	X(GUARD_RATE, "guard_packets_per_second", "gauge", "Traffic that could be a flood.")     \
	X(GUARD_LIMIT, "guard_threshold_packets_per_second", "gauge", "Where a flood begins.")   \
	X(GUARD_PEACE, "guard_baseline_packets_per_second", "gauge", "Peacetime's traffic.")     \
	X(GUARD_KNOWN, "guard_baseline_packets", "gauge", "Packets in the sample of peacetime.") \
	X(GUARD_GENERIC, "guard_baseline_generic", "gauge", "1 until peacetime has been learned.")

enum family {
#define X(constant, name, type, help) constant,
	FAMILY_LIST(X)
#undef X
	FAMILY_COUNT
};

static const struct {
	const char *name, *type, *help;
} families[] = {
#define X(constant, name, type, help) { "xdpml_" name, type, help },
	FAMILY_LIST(X)
#undef X
};

/* A family's samples must stand together, and they come by interface. */
struct page {
	struct strings samples[FAMILY_COUNT];
	const char *interface;
};

static char *escape(const char *text)
{
	autofree char *printable = text_printable(text);
	char *escaped = xcalloc(strlen(printable) + 1, 2), *end = escaped;

	for (const char *at = printable; *at; at++) {
		if (*at == '"' || *at == '\\')
			*end++ = '\\';
		*end++ = *at;
	}
	return escaped;
}

/* `labels` is empty, or starts with a comma. */
static void add_labelled(struct page *page, enum family family, const char *labels, uint64_t value)
{
	struct strings *samples = &page->samples[family];

	*append(samples->items, samples->count) =
		xasprintf("{interface=\"%s\"%s} %" PRIu64, page->interface, labels, value);
}

static void add(struct page *page, enum family family, uint64_t value)
{
	add_labelled(page, family, "", value);
}

/* A series that can count is there from 0, or rate() would miss its first burst. */
static bool can_count(uint32_t slot, enum reason reason)
{
	bool of_class = reason == REASON_PASS || reason == REASON_DROP ||
			reason == REASON_UNDER_LIMIT || reason == REASON_OVER_LIMIT;

	return reason == REASON_SPARED || reason == REASON_DRY_RUN || of_class == (slot != 0);
}

static void add_counters(struct page *page, const struct filter *filter)
{
	struct counters counters;

	if (counters_read(filter, &counters))
		return;
	for (uint32_t slot = 0; slot < CLASS_SLOTS; slot++) {
		autofree char *class = escape(filter->policy->slot_names[slot]);

		for (enum reason reason = 0; (!slot || *class) && reason < REASON_COUNT; reason++) {
			struct counter counter = counters.by[slot][reason];
			autofree char *labels =
				xasprintf(",class=\"%s\",reason=\"%s\",verdict=\"%s\"", class,
					  reason_name(reason), reason_verdict(reason));

			if (counter.packets || can_count(slot, reason)) {
				add_labelled(page, PACKETS, labels, counter.packets);
				add_labelled(page, BYTES, labels, counter.bytes);
			}
		}
	}
}

static void add_lists(struct page *page, const struct filter *filter)
{
	size_t sizes[LIST_COUNT];

	if (lists_count(filter, sizes))
		return;
	add_labelled(page, ENTRIES, ",list=\"allow\"", sizes[LIST_ALLOW]);
	add_labelled(page, ENTRIES, ",list=\"deny\"", sizes[LIST_DENY]);
}

static void add_flows(struct page *page, const struct filter *filter)
{
	struct flow_totals flows;

	if (!filter_flows(filter, &flows))
		return;
	add(page, FLOWS, flows.held);
	add(page, FLOWS_STARTED, flows.started);
	add(page, UNPLACED, flows.unplaced);
	if (!filter->policy->now.second.unsure_lead)
		return;
	add_labelled(page, QUESTIONS, ",outcome=\"asked\"", flows.asked);
	add_labelled(page, QUESTIONS, ",outcome=\"answered\"", flows.answered);
	add_labelled(page, QUESTIONS, ",outcome=\"overflowed\"", flows.unheard);
}

static void add_filter(struct page *page, const struct post *post)
{
	scoped(filter_closep) struct filter *filter = filter_open(post->section->interface);

	add(page, ATTACHED, filter != NULL);
	add(page, APPLIED, !post->pending);
	if (!filter)
		return;

	autofree char *model = escape(filter->policy->now.model_name);
	autofree char *labels =
		xasprintf(",model=\"%s\",mode=\"%s\"", model, mode_name(filter->hook.mode));

	add(page, IN_CONFIG, !section_compare_running(post->section, filter));
	add(page, ENFORCES, filter_is_enforcing(filter));
	add_labelled(page, INFO, labels, 1);
	add(page, SINCE, filter->policy->attached_at);
	add_counters(page, filter);
	add_lists(page, filter);
	add_flows(page, filter);
}

static void add_guard(struct page *page, const struct post *post)
{
	if (post->section->guard.above)
		add(page, GUARD_UP, post->guard != NULL);
	if (!post->guard)
		return;

	struct guard_state state = sentry_state(post->guard);

	add(page, GUARD_RULES, state.rules);
	add(page, GUARD_ATTACKS, state.attacks);
	add(page, GUARD_RATE, (uint64_t)state.rate);
	add(page, GUARD_LIMIT, (uint64_t)state.threshold);
	add(page, GUARD_PEACE, (uint64_t)state.baseline_rate);
	add(page, GUARD_KNOWN, state.baseline_packets);
	add(page, GUARD_GENERIC, state.generic_baseline);
}

void metrics_write(FILE *out, const struct post *posts, size_t n_posts, bool reload_failed)
{
	struct page page = {};

	strings_add(&page.samples[RELOAD_OK], reload_failed ? " 0" : " 1");
	for (size_t i = 0; i < n_posts; i++) {
		autofree char *interface = escape(posts[i].section->interface);

		page.interface = interface;
		add_filter(&page, &posts[i]);
		add_guard(&page, &posts[i]);
	}
	for (enum family family = 0; family < FAMILY_COUNT; family++) {
		scoped(strings_free) struct strings samples = take(page.samples[family]);
		const char *name = families[family].name;

		if (samples.count)
			fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, families[family].help,
				name, families[family].type);
		for (size_t i = 0; i < samples.count; i++)
			fprintf(out, "%s%s\n", name, samples.items[i]);
	}
}
