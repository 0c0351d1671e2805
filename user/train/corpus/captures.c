// SPDX-License-Identifier: BSD-2-Clause
/* From labelled captures to a corpus: the features, what is held out, and the weights. */
#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "eval/outcome.h"
#include "train/corpus/mixture.h"
#include "train/corpus/rates.h"

/* Snap length is a giveaway if it cut this much more of one class's payloads than of another's. */
#define CUT_DIFFERENCE 0.25

static int mark_features(const struct strings *names, bool *chosen, bool value)
{
	for (size_t i = 0; i < names->count; i++) {
		int feature = feature_find(names->items[i]);

		if (feature < 0)
			return fail("there is no feature \"%s\"; `xdpml features` shows them",
				    names->items[i]);
		chosen[feature] = value;
	}
	return 0;
}

static int choose_features(const struct recipe *recipe, bool *chosen)
{
	uint64_t sets = recipe->sets || recipe->features.count ? recipe->sets : PACKET_FEATURES;

	for (enum feature feature = 0; feature < ALL_FEATURES; feature++)
		chosen[feature] = (sets >> feature & 1) && !betrays_the_site(feature);
	return mark_features(&recipe->features, chosen, true) ?:
		       mark_features(&recipe->without, chosen, false);
}

static uint32_t state_needed(const bool *chosen)
{
	uint32_t state = 0;

	for (enum feature feature = 0; feature < ALL_FEATURES; feature++)
		state |= chosen[feature] ? feature_state(feature) : 0;
	return state;
}

static int list_recordings(const struct recipe *recipe, struct bundle *bundle,
			   struct recordings *recordings)
{
	const struct labelled *data = recipe->data;
	const struct labelled_capture *end = data->captures + data->n_captures;

	for (const struct labelled_capture *capture = data->captures; capture < end; capture++)
		if (!bundle->n_classes && class_name_is_benign(capture->class))
			bundle_add_class(bundle, capture->class);

	bool has_benign = bundle->n_classes;

	for (const struct labelled_capture *capture = data->captures; capture < end; capture++) {
		struct recording *recording = append(recordings->items, recordings->count);
		const char *class = recipe->anomalies ? ATTACK_CLASS : capture->class;

		if (has_benign && class_name_is_benign(capture->class)) {
			*recording = (struct recording){ capture->path };
			continue;
		}
		if (bundle_find_class(bundle, class) < 0)
			bundle_add_class(bundle, class);
		*recording = (struct recording){ capture->path, bundle_find_class(bundle, class),
						 .attack = has_benign };
	}
	if (bundle->n_classes > MAX_CLASSES)
		return fail("there are %u classes; the limit is %d", bundle->n_classes,
			    MAX_CLASSES);
	return 0;
}

/* The counts of a class's recordings, added up. */
static struct recording class_total(const struct recordings *recordings, uint32_t class)
{
	struct recording total = {};

	for (const struct recording *r = recordings->items;
	     r < recordings->items + recordings->count; r++) {
		if (r->class != class)
			continue;
		total.n_packets += r->n_packets;
		total.payloads += r->payloads;
		total.cut_payloads += r->cut_payloads;
		total.left_out.malformed += r->left_out.malformed;
		total.left_out.merged += r->left_out.merged;
	}
	return total;
}

static int check_classes(const struct recordings *recordings, const struct bundle *bundle,
			 struct left_out *left_out)
{
	for (uint32_t class = 0; class < bundle->n_classes; class ++) {
		struct recording total = class_total(recordings, class);
		const char *name = bundle->classes[class].name;

		left_out->malformed += total.left_out.malformed;
		left_out->merged += total.left_out.merged;
		if (total.n_packets)
			continue;
		if (!total.left_out.malformed && !total.left_out.merged)
			return fail("the captures of class %s hold no IP packets", name);
		return fail(
			"class %s has no packets to learn from: %s are malformed or cut short, and %s merged by GRO or TSO",
			name, text_count(total.left_out.malformed).text,
			text_count(total.left_out.merged).text);
	}
	return 0;
}

/* Bytes that were not captured read as 0, and a model would learn that in place of the attack. */
static void mind_snap_length(const struct recordings *recordings, const struct bundle *bundle,
			     bool may_drop, bool *chosen)
{
	double least = 1, most = 0;
	const char *worst = NULL;

	if (!memchr(chosen + FEATURE_PAYLOAD_0, true, FEATURE_PAYLOAD_7 - FEATURE_PAYLOAD_0 + 1))
		return;
	for (uint32_t class = 0; class < bundle->n_classes; class ++) {
		struct recording total = class_total(recordings, class);
		double cut = (double)total.cut_payloads / fmax((double)total.payloads, 1);

		least = fmin(least, cut);
		if (cut > most) {
			most = cut;
			worst = bundle->classes[class].name;
		}
	}
	if (most - least < CUT_DIFFERENCE)
		return;
	warning("the snap length cut %s of the payloads of class %s, and %s of another's\n%s",
		text_percent(most).text, worst, text_percent(least).text,
		may_drop ?
			"payload.0 to payload.7 are left out; capture with -s 160 or more to use them" :
			"payload.0 to payload.7 will tell how a packet was captured, not what it is");
	for (int feature = FEATURE_PAYLOAD_0; feature <= FEATURE_PAYLOAD_7 && may_drop; feature++)
		chosen[feature] = false;
}

/* Packets of one capture resemble each other, so only a whole one tests a model fairly. */
static bool hold_out_benign_captures(struct recordings *recordings, const struct recipe *recipe)
{
	autofree struct recording **benign = xcalloc(recordings->count, sizeof(*benign));
	struct random random = { recipe->seed };
	double packets = 0, held = 0;
	size_t count = 0, taken = 0;

	for (struct recording *r = recordings->items; r < recordings->items + recordings->count;
	     r++) {
		if (r->class || !r->n_packets)
			continue;

		size_t place = random_below(&random, count + 1);

		benign[count++] = benign[place];
		benign[place] = r;
		packets += (double)recording_size(r);
	}
	for (size_t i = 0; i < count && taken < (size_t)(recipe->holdout * (double)count); i++) {
		double size = (double)recording_size(benign[i]);

		if (held + size > packets * fmin(1.5 * recipe->holdout, (1 + recipe->holdout) / 2))
			continue;
		held += size;
		benign[taken++] = benign[i];
	}
	if (!taken || held < packets * recipe->holdout / 4)
		return false;

	for (struct recording *r = recordings->items; r < recordings->items + recordings->count;
	     r++)
		if (!r->class)
			r->first_held_out = r->n_packets;
	for (size_t i = 0; i < taken; i++)
		benign[i]->first_held_out = 0;
	return true;
}

/* Moves the packets of a share of the flows to the end. */
static void hold_out_flows(struct recording *recording, const struct recipe *recipe)
{
	recording->first_held_out = 0;
	for (size_t i = 0; i < recording->n_packets; i++) {
		struct kept_packet packet = recording->packets[i];
		struct random random = { random_mix(recipe->seed) ^ packet.flow };

		if (random_fraction(&random) < recipe->holdout)
			continue;
		recording->packets[i] = recording->packets[recording->first_held_out];
		recording->packets[recording->first_held_out++] = packet;
	}
}

static const char *hold_out(struct recordings *recordings, const struct recipe *recipe,
			    bool has_benign)
{
	/* The end of a flow says nothing new to a model that knows its beginning. */
	if (!has_benign && (recordings->state & STATE_FLOWS)) {
		for (size_t i = 0; i < recordings->count; i++)
			hold_out_flows(&recordings->items[i], recipe);
		return "whole flows at random";
	}
	for (struct recording *r = recordings->items; r < recordings->items + recordings->count;
	     r++)
		r->first_held_out = r->n_packets - (size_t)(recipe->holdout * (double)r->n_packets);
	if (has_benign && hold_out_benign_captures(recordings, recipe))
		return recipe->anomalies ? "whole benign captures" :
					   "whole benign captures, and the end of each attack";
	return "the end of each capture";
}

/*
 * How long a capture ran says little about how much its kind of traffic matters, so its weight
 * grows only as the root of its size.
 */
static void weigh(struct recordings *recordings)
{
	struct recording *end = recordings->items + recordings->count;
	double packets[2] = {}, roots[2] = {};

	for (const struct recording *r = recordings->items; r < end; r++) {
		packets[r->attack] += (double)recording_size(r);
		roots[r->attack] += sqrt((double)recording_size(r));
	}
	for (struct recording *r = recordings->items; r < end; r++)
		if (r->n_packets)
			r->weight = packets[r->attack] * sqrt((double)recording_size(r)) /
				    roots[r->attack] / (double)r->n_packets;
}

static void add_recording(struct corpus *corpus, const struct recording *recording)
{
	double copies = exp2(recording->halvings);

	corpus->sampled |= copies > 1;
	corpus->size += recording->n_read;
	for (size_t i = 0; i < recording->n_packets; i++) {
		const struct kept_packet *packet = &recording->packets[i];
		uint32_t row =
			dataset_add_packet(&corpus->dataset, &packet->features,
					   kept_history(recording, packet), recording->class, 0);

		corpus_count(corpus, row,
			     i < recording->first_held_out ? PART_FITTED : PART_HELD_OUT, copies,
			     recording->weight);
		if (packet->ordinary)
			corpus_count(corpus, row, PART_ORDINARY, copies, 0);
	}
}

/* Frees each recording's packets once they are rows. */
static void add_recordings(struct corpus *corpus, struct recordings *recordings,
			   const struct schema *schema)
{
	size_t n_packets = 0;

	for (size_t i = 0; i < recordings->count; i++)
		n_packets += recordings->items[i].n_packets;
	corpus_start(corpus, schema, n_packets, true);
	for (size_t i = 0; i < recordings->count; i++) {
		add_recording(corpus, &recordings->items[i]);
		free(take(recordings->items[i].packets));
		free(take(recordings->items[i].histories));
	}
	dataset_seal(&corpus->dataset);
	corpus->size -= corpus->strays;
}

int corpus_read_captures(struct corpus *corpus, const struct recipe *recipe,
			 struct workers *workers, struct bundle *bundle)
{
	scoped(recordings_free) struct recordings recordings = { .tunnels = recipe->tunnels };
	bool chosen[ALL_FEATURES];

	if (choose_features(recipe, chosen))
		return -1;
	recordings.state = state_needed(chosen);
	if (list_recordings(recipe, bundle, &recordings) ||
	    recordings_read(&recordings, recipe->seed, workers) ||
	    check_classes(&recordings, bundle, &corpus->left_out))
		return -1;

	mind_snap_length(&recordings, bundle, !recipe->features.count, chosen);
	for (enum feature feature = 0; feature < ALL_FEATURES; feature++)
		if (chosen[feature])
			schema_add_feature(&bundle->schema, feature);

	mixture_find(&recordings, corpus);
	rates_compare(&recordings, bundle);
	corpus->held_out = hold_out(&recordings, recipe, !bundle_benign_class(bundle));
	corpus->limits_attacks = !bundle_benign_class(bundle);
	weigh(&recordings);
	add_recordings(corpus, &recordings, &bundle->schema);
	return 0;
}
