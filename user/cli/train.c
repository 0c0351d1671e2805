// SPDX-License-Identifier: BSD-2-Clause
#include "cli/train.h"

#include "base/file.h"
#include "cli/common/feature_set.h"
#include "cli/common/inputs.h"
#include "cli/common/saving.h"
#include "train/notes.h"
#include "train/projection.h"
#include "train/train.h"

static struct choices choices;
static struct recipe recipe = {
	.choices = &choices,
	.data = &inputs_given,
	.seed = 1,
	.holdout = 0.2,
	.max_fpr = -1,
	.phases.confidence = -1,
};
static const char *kind, *output, *start_path;
static struct strings actions, help_texts;
static bool json;

static int option_budget(const char *word, void *budget)
{
	return budget_parse(budget, word);
}

static int option_phases(const char *word, void *target)
{
	scoped(strings_free) struct strings counts = {};
	struct phases *phases = target;

	if (option_comma_list(word, &counts))
		return -1;
	if (counts.count > MAX_PHASES)
		return fail("a model has at most %d phases", MAX_PHASES);
	*phases = (struct phases){ .confidence = phases->confidence };
	for (; phases->count < counts.count; phases->count++)
		if (option_count(counts.items[phases->count], &phases->packets[phases->count]))
			return -1;
	return 0;
}

/* Whoever writes 1 or 0.5 means per cent, and would get a model that drops most customers. */
static int option_fpr(const char *word, void *target)
{
	if (option_fraction(word, target))
		return -1;
	if (*(double *)target >= 0.5 && !strchr(word, '%'))
		return fail("%s is %g%%; write that, or %s%%", word, 100 * *(double *)target, word);
	return 0;
}

static const struct option options[] = {
	{ "model", "KIND", "one of the kinds below (boost), or auto to try them all", option_text,
	  &kind },
	{ "budget", "LIMIT=N,...",
	  "find the best size within instructions, bytes, stages or entries", option_budget,
	  &recipe.budget },
	{ "output", "FILE", "where the model goes", option_text, &output, .letter = 'o',
	  .required = true },
	FEATURE_SET_OPTION(&recipe.sets),
	INSIDE_OPTION(&recipe.tunnels),
	{ "features", "NAME,...", "use only these features or columns", option_comma_list,
	  &recipe.features },
	{ "without", "NAME,...", "leave these out", option_comma_list, &recipe.without },
	{ "pca", "N", "give the model N principal components in place of the features",
	  option_count, &recipe.pca },
	{ "phases", "N,...", "judge each flow at these packet counts, and keep the verdict",
	  option_phases, &recipe.phases },
	{ "confidence", "SHARE", "with --phases: a verdict this sure is final (95%)",
	  option_fraction, &recipe.phases.confidence },
	{ "max-fpr", "SHARE", "set the threshold by false positives, such as 0.1%", option_fpr,
	  &recipe.max_fpr },
	{ "anomalies", NULL, "learn the benign data alone, with a kind that can do either",
	  option_flag, &recipe.anomalies },
	{ "unlabelled", "FILE...", "more captures or tables, which the model labels itself",
	  option_append, &recipe.unlabelled, option_append },
	{ "from", "FILE", "go on from this model, with its kind, features and classes", option_text,
	  &start_path },
	{ "holdout", "SHARE", "how much of the data to measure the model on (20%)", option_fraction,
	  &recipe.holdout },
	{ "allow-mixed", NULL, "write a model even if it drops what looks like customers",
	  option_flag, &recipe.allow_mixed },
	{ "action", "CLASS=ACTION", "what attach does by default: pass, drop or limit:RATE",
	  option_append, &actions },
	{ "seed", "N", "the same seed and data give the same file (1)", option_integer,
	  &recipe.seed },
	{ "threads", "N", "how many threads to use (one a CPU, up to 8)", option_count,
	  &recipe.n_threads },
	JSON_OPTION(&json),
	{},
};

static int option_setting(const char *word, void *name)
{
	choices_add(&choices, name, word);
	return 0;
}

static const char *keep_text(char *text)
{
	return *append(help_texts.items, help_texts.count) = text;
}

static void add_settings(struct option **made, size_t *count, const struct setting *table)
{
	for (const struct setting *row = table; row && row->name; row++) {
		const char *help = row->usual ?
					   keep_text(xasprintf("%s (%s)", row->help, row->usual)) :
					   row->help;

		*append(*made, *count) = (struct option){ row->name, row->value, help,
							  option_setting, (void *)row->name };
	}
}

/* Each kind's options, under its name. Their words are parsed once the kind is known. */
static struct option *make_options(void)
{
	struct option *made = NULL;
	size_t count = 0;

	for (const struct trainer *const *trainer = trainers; *trainer; trainer++) {
		char *heading =
			xasprintf("With --model %s, %s:", (*trainer)->name, (*trainer)->summary);

		*append(made, count) = (struct option){ "", .help = keep_text(heading) };
		add_settings(&made, &count, (*trainer)->settings);
		add_settings(&made, &count, (*trainer)->partitions ? mapping_settings : NULL);
	}
	*append(made, count) = (struct option){};
	return made;
}

static int settle_phases(struct phases *phases)
{
	if (recipe.from && recipe.from->phases.count)
		return fail("--from does not work on a model with phases");
	if (!phases->count)
		return phases->confidence < 0 ? 0 : fail("--confidence needs --phases");
	if (recipe.from)
		return fail("--phases is for a new model, so it takes no --from");
	if (recipe.mapping.kind > MAPPING_TABLES)
		return fail(
			"--phases needs to know how sure a verdict is, and a partition does not say\n"
			"leave out --mapping");
	recipe.mapping.kind = MAPPING_TABLES;
	if (phases->confidence < 0)
		phases->confidence = USUAL_CONFIDENCE;
	if (!recipe.sets && !recipe.features.count && inputs_given.n_captures) {
		feature_mask_add(&recipe.sets, "packet");
		feature_mask_add(&recipe.sets, "flow");
	}
	return phases_check(phases);
}

static void inherit_labels(struct labelled *data, const struct bundle *from)
{
	data->label = data->label ?: bundle_note(from, LABEL_NOTE);
	data->benign_label = data->benign_label ?: bundle_note(from, BENIGN_LABEL_NOTE);
}

static int check_options(void)
{
	const struct trainer *maker = recipe.from ? notes_trainer(recipe.from) : NULL;

	recipe.any_kind = kind && !strcasecmp(kind, "auto");
	if (recipe.any_kind && (choices.names.count || recipe.anomalies))
		return fail("--model auto has no --%s; name a kind, and give --budget",
			    recipe.anomalies ? "anomalies" : choices.names.items[0]);
	if (recipe.from && recipe_searches(&recipe))
		return fail("--from decides the kind and the size, so there is nothing to search");

	const char *usual = maker ? maker->name : "boost";
	const struct trainer *trainer = trainer_find(kind && !recipe.any_kind ? kind : usual);

	if (!trainer || recipe_choose(&recipe, trainer, &choices) || inputs_check(output) ||
	    file_check_not_among(output, &recipe.unlabelled))
		return -1;
	if (recipe.from && (recipe.sets || recipe.features.count || recipe.tunnels))
		return fail(
			"--from decides the features, so it takes no --set, --features or --inside");
	if (recipe.anomalies && recipe.trainer->learns == LEARNS_CLASSES)
		return fail("--model %s has no --anomalies: it learns from labels",
			    recipe.trainer->name);
	if (recipe.pca > MAX_PROJECTIONS)
		return fail("--pca: the limit is %d", MAX_PROJECTIONS);
	if (recipe.from && (recipe.pca || recipe.from->model.form == MODEL_PROJECTED))
		return fail("--from does not work with --pca, or on a model that was made with it");
	if (settle_phases(&recipe.phases))
		return -1;
	if (recipe.holdout > MAX_HOLDOUT)
		return fail("--holdout: the limit is %g%%", 100 * MAX_HOLDOUT);
	if (inputs_given.tables.count > 1)
		return fail("train reads one table; join several with cat, headers and all");
	if (inputs_given.tables.count && !inputs_given.label &&
	    (recipe.trainer->learns == LEARNS_CLASSES || inputs_given.benign_label))
		return fail("--table needs --label COLUMN");
	return 0;
}

static int run(const struct strings *operands)
{
	scoped(bundle_free) struct bundle bundle = {}, start = {};
	scoped(train_summary_free) struct train_summary summary = {};

	if (start_path && bundle_load(&start, start_path))
		return -1;
	recipe.from = start_path ? &start : NULL;
	if (recipe.from && inputs_given.tables.count)
		inherit_labels(&inputs_given, recipe.from);
	if (check_options())
		return -EXIT_USAGE;
	if (file_check_replaceable(output) || train_bundle(&recipe, &bundle, &summary) ||
	    bundle_set_actions(&bundle, &actions) || save_model(&bundle, output))
		return -1;
	(json ? train_summary_print_json : train_summary_print)(&summary, &bundle, output);
	return 0;
}

const struct command train_command = {
	.name = "train",
	.usage = "[--model KIND] --benign FILE... --attack FILE... -o model.bin\n"
		 "       xdpml train [--model KIND] --table FILE --label COLUMN -o model.bin",
	.summary = "train a model on labelled captures or tables",
	.details =
		"It learns from the packet features less l4.dport and ip.ttl, which tell more of where a\n"
		"capture was made than of the attack. --features can name those too.",
	.options = options,
	.shared_options = input_options,
	.make_options = make_options,
	.run = run,
};

/* These lead to other kinds of model, or to several fits at once. */
static bool suits_team(const struct option *option)
{
	const void *target = option->target;

	return target != &kind && target != &recipe.budget && target != &recipe.anomalies &&
	       target != &recipe.phases && target != &recipe.phases.confidence;
}

struct option *train_team_options(void)
{
	struct option *made = NULL;
	size_t count = 0;

	kind = "mlp";
	for (const struct option *option = input_options; option->name; option++)
		*append(made, count) = *option;
	for (const struct option *option = options; option->name; option++)
		if (suits_team(option))
			*append(made, count) = *option;
	add_settings(&made, &count, trainer_find(kind)->settings);
	*append(made, count) = (struct option){};
	return made;
}

int train_in_team(const struct team *team)
{
	recipe.team = team;
	return run(NULL);
}
