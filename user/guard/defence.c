// SPDX-License-Identifier: BSD-2-Clause
#include "guard/defence.h"

#include <math.h>

#include "base/clock.h"
#include "learn/addresses.h"

#define LESSON_INTERVAL_NS NS_PER_SECOND
/* Resting so many times as long as a lesson took keeps learning to a sixth of a core. */
#define REST_RATIO 5
/* More passing than this, as a multiple of what did and a share of the threshold, is news. */
#define LEAK_GROWTH 1.5
#define LEAK_NOISE 0.05
/* An attack goes on down to this share of the threshold. */
#define HYSTERESIS 0.5

/* Two lessons of one flood differ by up to this share of it. */
#define LESSON_NOISE 0.05
/* A rule for something else is worth having from this share of the surge. */
#define NOVEL_SHARE 0.01
#define HARM_NOISE 0.001
/* So many sampled packets of one flow are no accident of a flood with random sources. */
#define CONVERSATION_PACKETS 4

/* How the sample falls to the rules of one set, and how much of that the other set matches too. */
struct overlap {
	double matched[MAX_RULES], shared[MAX_RULES];
};

static struct overlap overlap_of(const struct rules *rules, const struct rules *other,
				 const struct sample *sample)
{
	struct overlap overlap = {};

	for (const struct packet *p = sample->packets; p < sample->packets + sample->count; p++) {
		int rule = rules_match(rules, p);

		if (rule >= 0) {
			overlap.matched[rule]++;
			overlap.shared[rule] += rules_match(other, p) >= 0;
		}
	}
	return overlap;
}

static bool is_confirmed(const struct overlap *overlap, size_t rule)
{
	return overlap->shared[rule] > overlap->matched[rule] / 2;
}

static bool is_superseded(const struct overlap *overlap, size_t rule)
{
	return overlap->shared[rule] > (1 - LESSON_NOISE) * overlap->matched[rule];
}

static bool catches_more(const struct rules *lesson, const struct rules *old,
			 const struct sample *sample, double threshold)
{
	struct overlap overlap = overlap_of(lesson, old, sample);
	double gain = 0, novel = 0;

	for (size_t i = 0; i < lesson->count; i++) {
		double share = (overlap.matched[i] - overlap.shared[i]) / (double)sample->count;

		gain += share;
		novel += is_confirmed(&overlap, i) ? 0 : share;
	}
	return gain > LESSON_NOISE || novel > fmin(NOVEL_SHARE, threshold / sample->rate);
}

/* A first lesson, from a sample in which the flood was still changing, may be too broad. */
static bool is_gentler(const struct rules *lesson, const struct rules *old,
		       const struct overlap *overlap)
{
	double new_harm = 0, old_harm = 0;
	bool new_service = false, old_service = false;
	size_t replaced = 0;

	for (size_t i = 0; i < lesson->count; i++) {
		new_harm += lesson->items[i].harm;
		new_service |= lesson->items[i].service;
	}
	for (size_t i = 0; i < old->count; i++) {
		old_service |= old->items[i].service;
		if (is_superseded(overlap, i)) {
			old_harm += old->items[i].harm;
			replaced++;
		}
	}
	return old_harm > 2 * new_harm + HARM_NOISE || replaced > lesson->count + 1 ||
	       (replaced && new_service && !old_service);
}

/* A flow that begins during a random flood is in no baseline, but a later lesson makes room. */
static bool frees_conversations(const struct rules *lesson, const struct rules *old,
				const struct overlap *overlap, const struct sample *sample)
{
	scoped(census_free) struct census flows = census_of_sample(sample, flow_key);
	size_t cut_before = 0, cut_after = 0;

	for (const struct packet *p = sample->packets; p < sample->packets + sample->count; p++) {
		if (census_count(&flows, flow_key(p)) < CONVERSATION_PACKETS)
			continue;

		int rule = rules_match(old, p);

		cut_before += rule >= 0 && is_superseded(overlap, rule);
		cut_after += rules_match(lesson, p) >= 0;
	}
	return cut_before >= 2 * cut_after + CONVERSATION_PACKETS;
}

/* The old rules that it does not replace stay behind it, for a flood that comes back in turns. */
static void adopt(struct defence *defence, struct rules *lesson, const struct overlap *overlap,
		  uint64_t now)
{
	struct defence old = *defence;
	struct rules *rules = &defence->rules;

	*rules = take(*lesson);
	for (size_t i = 0; i < rules->count; i++)
		defence->needed_at[i] = now;
	for (size_t i = 0; i < old.rules.count; i++) {
		if (is_superseded(overlap, i) || rules->count == MAX_RULES) {
			rule_free(&old.rules.items[i]);
			continue;
		}
		defence->needed_at[rules->count] = old.needed_at[i];
		rules->items[rules->count++] = old.rules.items[i];
	}
}

static bool learn(struct defence *defence, const struct baseline *baseline,
		  const struct sample *sample, double threshold, uint64_t now)
{
	const struct learn_options options = { .above = threshold };
	scoped(rules_free) struct rules lesson = learn_rules(baseline, sample, &options);
	const struct rules *old = &defence->rules;
	struct overlap overlap = overlap_of(old, &lesson, sample);

	for (size_t i = 0; i < old->count; i++)
		if (is_confirmed(&overlap, i))
			defence->needed_at[i] = now;
	if (sample->rate <= threshold || !lesson.count ||
	    !(catches_more(&lesson, old, sample, threshold) || is_gentler(&lesson, old, &overlap) ||
	      frees_conversations(&lesson, old, &overlap, sample)))
		return false;
	adopt(defence, &lesson, &overlap, now);
	return true;
}

static void choose_regulars(struct defence *defence, const struct baseline *baseline,
			    const struct sample *sample, double threshold)
{
	struct regulars *regulars = &defence->regulars;

	regulars->count = baseline_active_sources(baseline, regulars->sources, BASELINE_SOURCES);
	regulars->count = regulars_affordable(regulars, &defence->rules, sample, threshold);
}

/* Twice the budget, so that the noise of a sample changes nothing. */
static bool regulars_have_joined(const struct defence *defence, const struct sample *sample,
				 double threshold)
{
	return regulars_affordable(&defence->regulars, &defence->rules, sample, 2 * threshold) <
	       defence->regulars.count;
}

static bool retire(struct defence *defence, uint64_t now)
{
	struct rules *rules = &defence->rules;
	size_t before = take(rules->count);

	for (size_t i = 0; i < before; i++) {
		if (now - defence->needed_at[i] > defence->hold) {
			rule_free(&rules->items[i]);
			continue;
		}
		defence->needed_at[rules->count] = defence->needed_at[i];
		rules->items[rules->count++] = rules->items[i];
	}
	return rules->count < before;
}

static double leak_of(const struct rules *rules, const struct sample *sample)
{
	size_t passing = 0;

	for (size_t i = 0; i < sample->count; i++)
		passing += rules_match(rules, &sample->packets[i]) < 0;
	return sample->rate * (double)passing / (double)sample->count;
}

static bool lesson_is_due(const struct defence *defence, const struct sample *sample,
			  double threshold, uint64_t now)
{
	return now >= defence->rest_until &&
	       (now - defence->learned_at >= LESSON_INTERVAL_NS ||
		leak_of(&defence->rules, sample) >
			LEAK_GROWTH * defence->leak + LEAK_NOISE * threshold);
}

enum defence_change defence_review(struct defence *defence, const struct baseline *baseline,
				   const struct sample *sample, double threshold, uint64_t now)
{
	if (sample->rate <= (defence->rules.count ? HYSTERESIS : 1) * threshold ||
	    sample->count < MIN_SURGE_PACKETS) {
		defence->leak = 0;
		return retire(defence, now) ? DEFENCE_RETIRED : DEFENCE_SAME;
	}
	/* During a surge, only a lesson can tell that a rule is no longer needed. */
	if (!lesson_is_due(defence, sample, threshold, now))
		return DEFENCE_SAME;

	double start = cpu_nanoseconds();
	bool learned = learn(defence, baseline, sample, threshold, now);
	bool retired = retire(defence, now);

	learned = learned || regulars_have_joined(defence, sample, threshold);
	if (learned)
		choose_regulars(defence, baseline, sample, threshold);
	defence->leak = leak_of(&defence->rules, sample);
	defence->learned_at = now;
	defence->rest_until = now + (uint64_t)((1 + REST_RATIO) * (cpu_nanoseconds() - start));
	return learned ? DEFENCE_LEARNED : retired ? DEFENCE_RETIRED : DEFENCE_SAME;
}
