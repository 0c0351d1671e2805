// SPDX-License-Identifier: BSD-2-Clause
#include "train/search/view.h"

#include "model/contributions.h"
#include "train/fitting.h"
#include "train/lottery.h"

#define JUDGE_KIND "boost"
#define JUDGE_SIZE "trees=16 depth=5"
#define ROWS_EXPLAINED 1024

static int most_telling_first(const void *a, const void *b, void *context)
{
	uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
	const double *effects = context;

	return (effects[i] < effects[j]) - (effects[i] > effects[j]) ?: (int)i - (int)j;
}

/* Adds how far each input moves the margins, over rows drawn by their weights. */
static void add_effects(const struct dataset *rows, const struct model *model, double *effects)
{
	size_t n_inputs = rows->schema->n_inputs;
	scoped(contributions_free) struct contributions found = contributions_new(model, n_inputs);
	scoped(lottery_free) struct lottery lottery = lottery_new(rows->weights, rows->n_rows);
	autofree int64_t *keys = xcalloc(n_inputs, sizeof(*keys));
	uint32_t drawn[ROWS_EXPLAINED];

	lottery_draw(&lottery, &(struct random){}, drawn, ROWS_EXPLAINED);
	for (size_t row = 0; row < ROWS_EXPLAINED; row++) {
		dataset_keys(rows, drawn[row], keys, 1);
		contributions_find(&found, keys, 1);
		for (size_t i = 0; i < model->n_outputs * n_inputs; i++)
			effects[i % n_inputs] += fabs(found.shares[i]);
	}
}

uint32_t *inputs_rank(const struct recipe *recipe, const struct corpus *corpus,
		      const struct bundle *bundle, struct workers *workers)
{
	scoped(recipe_forget_choices) struct recipe own = { recipe->data, .seed = recipe->seed };
	scoped(trial_free) struct bundle trial = trial_new(bundle);
	scoped(choices_free) struct choices choices = {};
	size_t n_inputs = bundle->schema.n_inputs;
	autofree double *effects = xcalloc(n_inputs, sizeof(*effects));
	autofree double *weights = corpus_weights(corpus, PART_FITTED, 1);
	struct dataset rows = dataset_weighed(&corpus->dataset, weights);

	choices_add_words(&choices, JUDGE_SIZE);
	if (recipe_choose(&own, trainer_find(JUDGE_KIND), &choices) ||
	    fitting_run(
		    &(struct fitting){ &own, corpus, PART_FITTED, workers, .mapping = own.mapping },
		    &trial))
		return NULL;
	add_effects(&rows, &trial.model, effects);

	uint32_t *ranked = xcalloc(n_inputs, sizeof(*ranked));

	for (size_t i = 0; i < n_inputs; i++)
		ranked[i] = i;
	qsort_r(ranked, n_inputs, sizeof(*ranked), most_telling_first, effects);
	return ranked;
}

void view_init(struct view *view, const struct corpus *whole, const struct bundle *bundle,
	       const uint32_t *ranked, size_t count)
{
	*view = (struct view){ *whole, bundle_like(bundle) };

	struct schema *schema = &view->bundle.schema;
	scoped(schema_free) struct schema all = take(*schema);
	autofree bool *kept = xcalloc(all.n_inputs, sizeof(*kept));
	struct field *fields = xcalloc(count, sizeof(*fields));

	schema->tunnels = all.tunnels;
	for (size_t i = 0; i < count; i++)
		kept[ranked[i]] = true;
	for (size_t i = 0; i < all.n_inputs; i++) {
		if (!kept[i])
			continue;
		fields[schema->n_inputs] = whole->dataset.fields[i];
		*append(schema->inputs, schema->n_inputs) = take(all.inputs[i]);
	}
	view->corpus.dataset.schema = view->corpus.unlabelled.schema = schema;
	view->corpus.dataset.fields = view->corpus.unlabelled.fields = fields;
}

void view_free(struct view *view)
{
	free(view->corpus.dataset.fields);
	bundle_free(&view->bundle);
}
