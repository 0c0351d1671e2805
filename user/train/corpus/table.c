// SPDX-License-Identifier: BSD-2-Clause
/* From a table to a corpus. Without a label column, every row is benign. */
#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "data/number.h"
#include "data/table_load.h"
#include "train/corpus/corpus.h"

#define LABELS_SHOWN 8
#define ROWS_PER_DISCARD 65536

static int by_name(const void *a, const void *b)
{
	const char *x = *(char *const *)a, *y = *(char *const *)b;

	return class_name_is_benign(y) - class_name_is_benign(x) ?: strverscmp(x, y);
}

static bool differs_by_punctuation(const char *label, const char *other)
{
	size_t len = strlen(other);

	return !strncasecmp(label, other, len) && label[len] &&
	       !label[len + strspn(label + len, ".,;:!?*")];
}

static int split_by_benign_label(const struct strings *labels, const char *benign_label,
				 struct bundle *bundle, uint32_t *classes)
{
	struct strings shown = { labels->items, MIN(labels->count, LABELS_SHOWN) };
	autofree char *list = strings_join(&shown, ", ");
	size_t n_attacks = 0;

	for (size_t i = 0; i < labels->count; i++) {
		classes[i] = !label_matches(labels->items[i], benign_label);
		n_attacks += classes[i];
		if (classes[i] && differs_by_punctuation(labels->items[i], benign_label))
			warning("the label \"%s\" is not \"%s\", so it counts as an attack",
				labels->items[i], benign_label);
	}
	if (n_attacks == labels->count)
		return fail("no row has the label \"%s\"\nthe labels are %s%s", benign_label, list,
			    labels->count > shown.count ? ", ..." : "");
	bundle_add_class(bundle, BENIGN_CLASS);
	if (n_attacks)
		bundle_add_class(bundle, ATTACK_CLASS);
	return 0;
}

static bool are_measurements(const struct strings *labels)
{
	bool fractions = false;
	double value;

	for (size_t i = 0; i < labels->count; i++) {
		if (!number_parse(labels->items[i], MARK_EITHER, &value))
			return false;
		fractions |= value != floor(value);
	}
	return fractions;
}

/* Sorted, so that the order of the rows does not number the classes. */
static int make_a_class_of_each(const struct strings *labels, struct bundle *bundle,
				uint32_t *classes)
{
	autofree char **sorted = xmemdup(labels->items, labels->count, sizeof(*sorted));

	if (are_measurements(labels))
		warning("the labels look like measurements, but train makes a class of each value\n"
			"check --label; for a regression, train it elsewhere and use `xdpml compile`");
	if (labels->count > MAX_CLASSES)
		return fail("the label column has %s different values; the limit is %d classes",
			    text_count(labels->count).text, MAX_CLASSES);
	qsort(sorted, labels->count, sizeof(*sorted), by_name);
	for (size_t i = 0; i < labels->count; i++) {
		bundle_add_class(bundle, sorted[i]);
		classes[strings_find(labels, sorted[i])] = i;
	}
	return 0;
}

static int make_classes(const struct recipe *recipe, const struct strings *labels,
			struct bundle *bundle, uint32_t *classes)
{
	const char *benign_label = recipe->data->benign_label;

	for (size_t i = 0; i < labels->count && recipe->anomalies && !benign_label; i++)
		if (class_name_is_benign(labels->items[i]))
			benign_label = labels->items[i];
	if (benign_label)
		return split_by_benign_label(labels, benign_label, bundle, classes);
	return make_a_class_of_each(labels, bundle, classes);
}

static bool names_input(const char *name, const struct input *input)
{
	autofree char *numbered = xasprintf(UNNAMED_COLUMN "%s", name);

	return names_alike(input->name, name) || !strcmp(input->name, numbered);
}

static int choose_inputs(const struct schema *schema, const struct recipe *recipe, bool *chosen)
{
	const struct strings *names = &recipe->features;

	for (size_t i = 0; i < schema->n_inputs && (recipe->sets || !names->count); i++) {
		const struct input *input = &schema->inputs[i];

		if (recipe->sets &&
		    (input->encoding != ENCODING_FEATURE || !(recipe->sets >> input->feature & 1)))
			continue;
		chosen[i] =
			input->encoding != ENCODING_FEATURE || !betrays_the_site(input->feature);
		if (!chosen[i])
			notice("%s is left out, as it is for captures; --features can name it",
			       input->name);
	}
	if (recipe->sets && !names->count && !memchr(chosen, true, schema->n_inputs))
		return fail("no column is a feature of that --set\n"
			    "leave it out, or choose columns with --features");
	for (size_t n = 0; n < names->count; n++) {
		size_t i = 0;

		while (i < schema->n_inputs && !names_input(names->items[n], &schema->inputs[i]))
			i++;
		if (i == schema->n_inputs)
			return fail("there is no column \"%s\" to learn from", names->items[n]);
		chosen[i] = true;
	}
	return 0;
}

/* The table's places are then those of the schema's inputs. */
static void move_inputs(struct loaded_table *table, const bool *chosen, struct schema *schema)
{
	for (size_t i = 0; i < table->schema.n_inputs; i++) {
		if (!chosen[i])
			continue;
		table->places[schema->n_inputs] = table->places[i];
		*append(schema->inputs, schema->n_inputs) = take(table->schema.inputs[i]);
	}
}

/* The same share of each class is held out, rounded down, so that none is lost to the fit. */
static void add_rows(struct corpus *corpus, const struct recipe *recipe, struct loaded_table *table,
		     const uint32_t *classes)
{
	size_t n_inputs = corpus->dataset.schema->n_inputs;
	autofree int64_t *keys = xcalloc(n_inputs, sizeof(*keys));
	struct random random = { recipe->seed };
	size_t left[MAX_CLASSES] = {}, wanted[MAX_CLASSES];

	for (size_t row = 0; row < table->n_rows; row++)
		left[classes[table->labels[row]]]++;
	for (size_t class = 0; class < MAX_CLASSES; class ++)
		wanted[class] = (size_t)(recipe->holdout * (double)left[class]);

	for (size_t row = 0; row < table->n_rows; row++) {
		uint32_t class = classes[table->labels[row]];
		bool held = random_below(&random, left[class]--) < wanted[class];

		wanted[class] -= held;
		for (size_t i = 0; i < n_inputs; i++)
			keys[i] = table->keys[row * table->width + table->places[i]];
		corpus_count(corpus, dataset_add(&corpus->dataset, keys, 1, class, 0),
			     held ? PART_HELD_OUT : PART_FITTED, 1, 1);
		if (row % ROWS_PER_DISCARD == 0)
			loaded_table_discard(table, row);
	}
	dataset_seal(&corpus->dataset);
}

int corpus_read_table(struct corpus *corpus, const struct recipe *recipe, struct bundle *bundle)
{
	const struct labelled *data = recipe->data;
	const char *path = data->tables.items[0];
	scoped(loaded_table_free) struct loaded_table table = {};

	if (table_load(&table, path, &(struct column_choice){ data->label, recipe->without }))
		return -1;
	if (!data->label) {
		strings_add(&table.label_names, BENIGN_CLASS);
		table.labels = xcalloc(table.n_rows, sizeof(*table.labels));
	}

	autofree uint32_t *classes = xcalloc(table.label_names.count, sizeof(*classes));
	autofree bool *chosen = xcalloc(table.schema.n_inputs, sizeof(*chosen));

	if (choose_inputs(&table.schema, recipe, chosen) ||
	    make_classes(recipe, &table.label_names, bundle, classes))
		return fail_in("%s", path);
	move_inputs(&table, chosen, &bundle->schema);
	if (bundle->schema.n_inputs > MAX_INPUTS)
		return fail("%s: there are %zu columns to learn from; the limit is %d\n"
			    "choose some with --features, or leave some out with --without",
			    path, bundle->schema.n_inputs, MAX_INPUTS);
	corpus_start(corpus, &bundle->schema, table.n_rows, false);
	corpus->size = table.n_rows;
	corpus->held_out =
		recipe->anomalies ? "benign rows at random" : "rows of each class at random";
	add_rows(corpus, recipe, &table, classes);
	return 0;
}
