// SPDX-License-Identifier: BSD-2-Clause
#include "learn/limits.h"

#include <math.h>

/* A service has this share of peacetime, and rules are like it if they match so much of that. */
#define SERVICE_SHARE 0.01
#define SERVICE_LIKENESS 0.1
/* No site's clients are as varied as the generic ones. */
#define GENERIC_LIKENESS 0.04

static int service_key(int64_t proto, int64_t port)
{
	return (int)(proto << 16 | port);
}

int rule_service(const struct rule *rule)
{
	const struct spans *proto = &rule->sides[FEATURE_IP_PROTO];
	const struct spans *port = &rule->sides[FEATURE_L4_DPORT];

	if (!spans_single(proto) || !spans_single(port))
		return -1;
	return service_key(proto->items[0].lo, port->items[0].lo);
}

/* Holes among the clients' ports make a rule no less like the service. */
static bool matches_any_client(const struct row *row, const struct rule *rule)
{
	const struct spans *ports = &rule->sides[FEATURE_L4_SPORT];
	struct row moved = *row;

	if (ports->count > 1)
		moved.values[FEATURE_L4_SPORT] = ports->items[0].lo;
	/* Nor does the distance of a generic client, which is only a guess. */
	if (!row->packet && rule->sides[FEATURE_IP_TTL].count)
		moved.values[FEATURE_IP_TTL] = rule->sides[FEATURE_IP_TTL].items[0].lo;
	return row_matches(&moved, rule);
}

static bool looks_like_service(const struct rules *rules, int service, const struct rows *peace,
			       double likeness)
{
	double served = 0, matched = 0;

	for (size_t i = 0; i < peace->count; i++) {
		const struct row *row = peace->items[i];
		bool match = false;

		if (service_key(row->values[FEATURE_IP_PROTO], row->values[FEATURE_L4_DPORT]) !=
		    service)
			continue;
		for (size_t j = 0; j < rules->count && !match; j++)
			match = rule_service(&rules->items[j]) == service &&
				matches_any_client(row, &rules->items[j]);
		served += row->weight;
		matched += match ? row->weight : 0;
	}
	return served >= SERVICE_SHARE && matched >= likeness * served;
}

/* A service's surge may be split among several rules, so they are judged together. */
void rules_mark_services(struct rules *rules, const struct rows *peace, bool generic)
{
	for (struct rule *rule = rules->items; rule < rules->items + rules->count; rule++)
		rule->service = looks_like_service(rules, rule_service(rule), peace,
						   generic ? GENERIC_LIKENESS : SERVICE_LIKENESS);
}

static int first_match(const struct rules *rules, const struct row *row)
{
	if (row->packet)
		return rules_match(rules, row->packet);
	for (size_t i = 0; i < rules->count; i++)
		if (row_matches(row, &rules->items[i]))
			return (int)i;
	return -1;
}

void rules_measure(struct rules *rules, const struct rows *peace, const struct sample *surge,
		   double ratio)
{
	double total = rows_weight(peace);

	for (size_t i = 0; i < peace->count; i++) {
		int match = first_match(rules, peace->items[i]);

		if (match >= 0)
			rules->items[match].harm += peace->items[i]->weight / total;
	}
	for (size_t i = 0; i < surge->count; i++) {
		int match = rules_match(rules, &surge->packets[i]);

		if (match >= 0)
			rules->items[match].surge_rate += surge->rate / (double)surge->count;
	}
	for (size_t i = 0; i < rules->count; i++)
		rules->items[i].peace_rate = rules->items[i].harm * surge->rate / ratio;
}

void rules_set_limits(struct rules *rules, double above)
{
	double services_rate = 0, n_services = 0;

	for (size_t i = 0; i < rules->count; i++) {
		services_rate += rules->items[i].service ? rules->items[i].surge_rate : 0;
		n_services += rules->items[i].service;
	}
	for (struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
		double limit = rule->peace_rate;

		if (rule->service)
			limit = fmax(limit, services_rate ?
						    above * rule->surge_rate / services_rate :
						    above / n_services);
		rule->limit = (uint32_t)fmin(ceil(limit), MAX_RATE);
	}
}
