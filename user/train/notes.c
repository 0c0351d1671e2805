// SPDX-License-Identifier: BSD-2-Clause
#include "train/notes.h"

#include <inttypes.h>

static void note_rate(struct bundle *bundle, const char *key, double rate)
{
	if (rate >= 0)
		bundle_note_text(bundle, key, text_percent(rate).text);
}

static char *note_key(const struct setting *setting)
{
	char *key = xstrdup(setting->name);

	for (char *dash = key; (dash = strchr(dash, '-'));)
		*dash = ' ';
	return key;
}

static void note_settings(struct bundle *bundle, const struct setting *table, const void *values)
{
	for (const struct setting *setting = table; setting && setting->name; setting++) {
		autofree char *key = note_key(setting), *text = setting_text(setting, values);

		bundle_note_text(bundle, key, text);
	}
}

void notes_add(const struct recipe *recipe, const struct train_summary *summary,
	       struct bundle *bundle)
{
	const struct outcome *held_out = &summary->judgement.tables;

	bundle_note_text(bundle, MODEL_NOTE, recipe->trainer->name);
	note_settings(bundle, recipe->trainer->settings, recipe->settings);
	if (recipe->from)
		bundle_add_note(bundle, ANCESTOR_NOTE, notes_ancestor(recipe->from));
	bundle_add_note(bundle, "seed", xasprintf("%" PRIu64, recipe->seed));
	bundle_add_note(bundle, summary->unit, xasprintf("%" PRIu64, summary->rows));
	bundle_note_text(bundle, LABEL_NOTE, recipe->data->label);
	bundle_note_text(bundle, BENIGN_LABEL_NOTE, recipe->data->benign_label);
	note_rate(bundle, MAX_FPR_NOTE, recipe->max_fpr);
	findings_to_notes(&summary->findings, bundle);
	note_rate(bundle, "held-out accuracy", outcome_accuracy(held_out));
	note_rate(bundle, "held-out recall", outcome_recall(held_out));
	note_rate(bundle, "held-out false positives", outcome_fpr(held_out));
}

const struct trainer *notes_trainer(const struct bundle *bundle)
{
	return trainer_find(bundle_note(bundle, MODEL_NOTE) ?: "");
}

void notes_to_choices(const struct bundle *bundle, const struct setting *table,
		      struct choices *choices)
{
	for (const struct setting *setting = table; setting && setting->name; setting++) {
		autofree char *key = note_key(setting);

		if (bundle_note(bundle, key))
			choices_add(choices, setting->name, bundle_note(bundle, key));
	}
}

char *notes_ancestor(const struct bundle *bundle)
{
	scoped(buffer_free) struct buffer bytes = {};
	uint64_t hash = 0;

	if (bundle_note(bundle, ANCESTOR_NOTE))
		return xstrdup(bundle_note(bundle, ANCESTOR_NOTE));
	model_write(&bundle->model, &bytes);
	for (size_t i = 0; i < bytes.len; i++)
		hash = random_mix(hash + bytes.data[i] + 1);
	return xasprintf("%016" PRIx64, hash);
}

bool notes_is_choice(const struct bundle *bundle, const char *key)
{
	static const char *const general[] = { MODEL_NOTE, ANCESTOR_NOTE, MAX_FPR_NOTE, LABEL_NOTE,
					       BENIGN_LABEL_NOTE };
	const struct trainer *trainer = notes_trainer(bundle);

	for (size_t i = 0; i < ARRAY_SIZE(general); i++)
		if (!strcmp(key, general[i]))
			return true;
	for (const struct setting *row = trainer ? trainer->settings : NULL; row && row->name;
	     row++) {
		autofree char *own = note_key(row);

		if (!strcmp(key, own))
			return true;
	}
	return false;
}
