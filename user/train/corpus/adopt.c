// SPDX-License-Identifier: BSD-2-Clause
/* Puts a corpus in the terms of the model that training starts from. */
#include "base/error.h"
#include "train/corpus/corpus.h"
#include "train/translation.h"

struct adoption {
	/* For each input of the model, the corpus's input and the way from its keys. */
	long *places;
	struct translation *translations;
	size_t count;
	/* For each class of the corpus, the model's. */
	uint32_t *classes;
};

static void adoption_free(struct adoption *adoption)
{
	for (size_t i = 0; i < adoption->count; i++)
		translation_free(&adoption->translations[i]);
	free(adoption->translations);
	free(adoption->places);
	free(adoption->classes);
}

static int match(struct adoption *adoption, const struct bundle *own, const struct bundle *from)
{
	for (size_t i = 0; i < own->n_classes; i++) {
		const char *name = own->classes[i].name;
		int class = class_name_is_benign(name) ? bundle_benign_class(from) :
							 bundle_find_class(from, name);

		if (class < 0)
			return fail("the model has no class \"%s\"", name);
		if (class && class_name_is_benign(name))
			return fail("the model's benign class must be its first");
		adoption->classes[i] = class;
	}
	for (size_t i = 0; i < adoption->count; i++) {
		const struct input *wanted = &from->schema.inputs[i];

		adoption->places[i] = schema_find(&own->schema, wanted->name);
		if (adoption->places[i] < 0)
			return fail("the data has no feature \"%s\"", wanted->name);
		if (translation_init(&adoption->translations[i],
				     &own->schema.inputs[adoption->places[i]], wanted))
			return -1;
	}
	return 0;
}

static int copy_rows(const struct adoption *adoption, const struct corpus *old, struct corpus *new)
{
	autofree int64_t *keys = xcalloc(adoption->count, sizeof(*keys));

	for (size_t row = 0; row < old->dataset.n_rows; row++) {
		for (size_t i = 0; i < adoption->count; i++)
			if (translation_apply(&adoption->translations[i],
					      dataset_key(&old->dataset, row, adoption->places[i]),
					      &keys[i]))
				return -1;

		uint32_t to = dataset_add(&new->dataset, keys, 1,
					  adoption->classes[dataset_label(&old->dataset, row)], 0);

		for (enum part part = PART_FITTED; part <= PART_HELD_OUT; part++)
			corpus_count(new, to, part, old->copies[part][row],
				     part_weights(old, part)[row]);
		corpus_count(new, to, PART_ORDINARY, old->copies[PART_ORDINARY][row], 0);
	}
	return 0;
}

int corpus_adopt(struct corpus *corpus, struct bundle *bundle, const struct bundle *from)
{
	size_t count = from->schema.n_inputs;
	scoped(adoption_free) struct adoption adoption = {
		xcalloc(count, sizeof(long)), xcalloc(count, sizeof(struct translation)), count,
		xcalloc(bundle->n_classes, sizeof(uint32_t))
	};
	scoped(corpus_free_rows) struct corpus old = *corpus;

	corpus_start(corpus, &from->schema, old.dataset.n_rows, old.weights[PART_FITTED]);
	if (match(&adoption, bundle, from) || copy_rows(&adoption, &old, corpus))
		return -1;
	bundle_free(bundle);
	*bundle = bundle_like(from);
	corpus->dataset.schema = &bundle->schema;
	corpus->dataset.n_classes = bundle->n_classes;
	corpus->any_held_out = old.any_held_out;
	dataset_seal(&corpus->dataset);
	return 0;
}
