// SPDX-License-Identifier: BSD-2-Clause
/*
 * Three steps. Descend into the flood by pinning one common value at a time. Shrink the box to
 * what the flood uses, which spares applications that no baseline knows. Carve out the intervals
 * that peacetime uses and the flood hardly does.
 */
#include "learn/search.h"

#include <math.h>
#include <netinet/in.h>

#include "headers/wire.h"
#include "learn/addresses.h"

/* A share of peacetime that is too small to measure, or to split a flood for. */
#define NEGLIGIBLE_HARM 2e-4
/* A value is common if this share of the box has it. */
#define COMMON 0.1
#define MIN_COMMON_PACKETS 6
/* A pin that leaves part of the flood to another rule must raise the contrast this much. */
#define SPLIT_CONTRAST 2
#define MAX_PINNED_VALUES 4
#define SMALL_BOX_PACKETS 64
/* The share of a box that shrinking one side may lose. */
#define SHRINK_LOSS 0.002

void candidate_restrict(struct candidate *c, enum feature feature, struct spans side)
{
	spans_free(&c->rule.sides[feature]);
	c->rule.sides[feature] = side;
	rows_narrow(&c->within.surge, feature, &side);
	rows_narrow(&c->within.peace, feature, &side);
}

struct pin {
	enum feature feature;
	uint32_t value;
	double gain;
};

static bool is_common(const struct bin *bin, size_t packets)
{
	return bin->count >= MIN_COMMON_PACKETS && bin->count >= COMMON * (double)packets;
}

/* The gain is the packets kept times the information won, as in the rule learner FOIL. */
static void consider_pins(const struct candidate *c, struct tally *tally, enum feature feature,
			  double peace, struct pin *best)
{
	size_t packets = c->within.surge.count;
	bool any = false;

	tally_surge(tally, &c->within, feature);
	for (size_t i = 0; i < tally->count; i++)
		any |= is_common(&tally->bins[i], packets);
	if (!any)
		return;

	double trust = tally_drifts(tally) ? 0.25 : 1;

	tally_feature(tally, &c->within, feature);
	for (const struct bin *bin = tally->bins; bin < tally->bins + tally->count; bin++) {
		if (!is_common(bin, packets))
			continue;

		double kept = (double)bin->count / (double)packets;
		double contrast = kept * (peace + NEGLIGIBLE_HARM) / (bin->peace + NEGLIGIBLE_HARM);
		double gain = trust * kept * log(contrast);

		/* A TTL tells where a sender is, so it would only cut one flood into slices. */
		bool worthwhile = kept > 1 - COMMON ?
					  contrast > 1.02 :
					  contrast >= SPLIT_CONTRAST && feature != FEATURE_IP_TTL;

		/* When nothing else helps, different protocols still get a rule each. */
		if (!worthwhile)
			gain = feature == FEATURE_IP_PROTO ? kept * 1e-6 : 0;
		if (gain > best->gain)
			*best = (struct pin){ feature, bin->value, gain };
	}
}

static bool descend(struct candidate *c, struct tally *tally)
{
	double peace = rows_weight(&c->within.peace);
	struct spans side = {};
	struct pin best = {};

	for (enum feature feature = 0; feature < FEATURE_COUNT; feature = next_searched(feature))
		if (!spans_single(&c->rule.sides[feature]))
			consider_pins(c, tally, feature, peace, &best);
	if (!best.gain)
		return false;
	spans_add(&side, best.value, best.value);
	candidate_restrict(c, best.feature, side);
	return true;
}

/* Where a flood picks a port at random, one that keeps coming back is somebody's conversation. */
static void set_aside_conversations(struct candidate *c, struct search *search, enum feature port)
{
	struct tally *tally = &search->tally;
	struct rows *surge = &c->within.surge, *peace = &c->within.peace;
	size_t often = 4 + surge->count / 2048, talking = 0, kept = 0;
	scoped(spans_free) struct spans ports = {};

	tally_surge(tally, &c->within, port);
	for (const struct bin *bin = tally->bins; bin < tally->bins + tally->count; bin++) {
		if (bin->count >= often) {
			spans_add(&ports, bin->value, bin->value);
			talking += bin->count;
		}
	}

	bool may_be_benign = (double)talking * surge->items[0]->weight * search->ratio <= 1;

	if (talking > (may_be_benign ? surge->count * 2 / 3 : surge->count / 4))
		return;
	for (size_t i = 0; i < surge->count; i++) {
		if (spans_contain(&ports, surge->items[i]->values[port]))
			peace->items[peace->count++] = surge->items[i];
		else
			surge->items[kept++] = surge->items[i];
	}
	surge->count = kept;
}

/* In a small box of senders that are seen once, one that comes again is somebody's server. */
static void set_aside_regulars(struct candidate *c)
{
	struct rows *surge = &c->within.surge, *peace = &c->within.peace;
	scoped(census_free) struct census sources = census_take(surge, source_key);
	size_t regular = 0, kept = 0;

	for (size_t i = 0; i < surge->count; i++)
		regular += census_count(&sources, source_key(surge->items[i]->packet)) > 1;
	if (surge->count > SMALL_BOX_PACKETS || regular > surge->count / 3)
		return;
	for (size_t i = 0; i < surge->count; i++) {
		if (census_count(&sources, source_key(surge->items[i]->packet)) > 1)
			peace->items[peace->count++] = surge->items[i];
		else
			surge->items[kept++] = surge->items[i];
	}
	surge->count = kept;
}

/* The few values that cover the surge, or nothing. */
static struct spans few_values(const struct tally *tally, size_t packets)
{
	scoped(spans_free) struct spans side = {};
	size_t values = 0, lost = 0;

	for (const struct bin *bin = tally->bins; bin < tally->bins + tally->count; bin++) {
		if (bin->count < MIN_COMMON_PACKETS) {
			lost += bin->count;
		} else if (++values <= MAX_PINNED_VALUES) {
			spans_add(&side, bin->value, bin->value);
		}
	}
	if (values > MAX_PINNED_VALUES || (double)lost > SHRINK_LOSS * (double)packets)
		return (struct spans){};
	return take(side);
}

/* From the least value to the greatest, and further if the sample is small. */
static struct spans whole_range(const struct tally *tally, size_t packets, enum feature feature)
{
	int64_t lo = tally->bins[0].value, hi = tally->bins[tally->count - 1].value;
	int64_t max = feature_info[feature].max, margin = (hi - lo) * 16 / (int64_t)packets + 1;
	struct spans side = {};

	if (tally->count >= 16 && (hi - lo + 2 * margin) < max * 3 / 4)
		spans_add(&side, MAX(lo - margin, 0), MIN(hi + margin, max));
	return side;
}

static bool spares_any(const struct rows *peace, enum feature feature, const struct spans *side)
{
	for (size_t i = 0; i < peace->count; i++)
		if (!spans_contain(side, peace->items[i]->values[feature]))
			return true;
	return false;
}

static void shrink(struct candidate *c, struct tally *tally, enum feature feature)
{
	size_t packets = c->within.surge.count;

	tally_surge(tally, &c->within, feature);
	if (tally_drifts(tally))
		return;

	scoped(spans_free) struct spans side = few_values(tally, packets);

	if (!side.count && (feature == FEATURE_PAYLOAD_LEN || feature == FEATURE_L4_SPORT ||
			    feature == FEATURE_L4_DPORT))
		side = whole_range(tally, packets, feature);
	/* Where the flood has shown several values it may show more, so that needs a reason. */
	if (spans_single(&side) || (side.count && spares_any(&c->within.peace, feature, &side)))
		candidate_restrict(c, feature, take(side));
}

/* Whether any packet that the rule's other sides admit has the field. */
static bool may_have(const struct rule *rule, enum feature feature)
{
	const struct spans *proto = &rule->sides[FEATURE_IP_PROTO];
	const struct spans *len = &rule->sides[FEATURE_PAYLOAD_LEN];

	if (feature >= FEATURE_PAYLOAD_0)
		return len->count && len->items[len->count - 1].hi > feature - FEATURE_PAYLOAD_0;
	if (!spans_contain(&rule->sides[FEATURE_IP_FRAG_OFFSET], 0))
		return feature_in_protocol(feature, PROTO_FRAGMENT);
	return !spans_single(proto) || feature_in_protocol(feature, proto->items[0].lo);
}

static size_t count_matching(const struct rows *rows, const struct rule *rule)
{
	size_t count = 0;

	for (size_t i = 0; i < rows->count; i++)
		count += row_matches(rows->items[i], rule);
	return count;
}

/* What a few senders happen to share says little of the next, so it must spare someone. */
static void forget_senders_habits(struct rule *rule, const struct rows *peace)
{
	static const enum feature habits[] = { FEATURE_IP_TTL, FEATURE_IP_TOS, FEATURE_L4_SPORT,
					       FEATURE_IP_DF };
	size_t harmed = count_matching(peace, rule);

	for (size_t i = 0; i < ARRAY_SIZE(habits); i++) {
		struct spans *side = &rule->sides[habits[i]];
		scoped(spans_free) struct spans old = take(*side);

		spans_add(side, 0, feature_info[habits[i]].max);
		if (count_matching(peace, rule) > harmed ||
		    (habits[i] == FEATURE_L4_SPORT && old.items[0].lo < IPPORT_RESERVED)) {
			spans_free(side);
			*side = take(old);
		}
	}
}

static void drop_implied_tests(struct rule *rule)
{
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature = next_searched(feature)) {
		if (may_have(rule, feature))
			continue;
		spans_free(&rule->sides[feature]);
		spans_add(&rule->sides[feature], 0, feature_info[feature].max);
	}
}

struct candidate candidate_find(struct search *search, const struct evidence *evidence)
{
	struct tally *tally = &search->tally;
	struct candidate c = { rule_new(), evidence_copy(evidence) };

	while (descend(&c, tally))
		;
	set_aside_conversations(&c, search, FEATURE_L4_SPORT);
	set_aside_conversations(&c, search, FEATURE_L4_DPORT);
	set_aside_regulars(&c);
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature = next_searched(feature))
		shrink(&c, tally, feature);
	candidate_carve(&c, search, rows_weight(&evidence->surge));
	if (!has_many_sources(&c.within.surge))
		forget_senders_habits(&c.rule, &evidence->peace);
	drop_implied_tests(&c.rule);
	return c;
}

void candidate_free(struct candidate *candidate)
{
	rule_free(&candidate->rule);
	evidence_free(&candidate->within);
}
