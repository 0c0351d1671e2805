// SPDX-License-Identifier: BSD-2-Clause
/* LightGBM's save_model(): a header, the trees, and then the parameters of training. */

#include "import/document.h"
#include "import/lightgbm/text.h"

#define TREE_START "\nTree="
#define TREES_END "\nend of trees"

static const struct objective {
	const char *name;
	enum link link;
	bool regression;
} objectives[] = {
	{ "binary", LINK_SIGMOID },
	{ "cross_entropy", LINK_SIGMOID },
	{ "cross_entropy_lambda", LINK_SOFTPLUS, true },
	{ "custom", LINK_IDENTITY, true },
	{ "fair", LINK_IDENTITY, true },
	{ "gamma", LINK_EXP, true },
	{ "huber", LINK_IDENTITY, true },
	{ "lambdarank", LINK_IDENTITY, true },
	{ "mape", LINK_IDENTITY, true },
	{ "multiclass", LINK_SOFTMAX },
	{ "multiclassova", LINK_SIGMOID },
	{ "poisson", LINK_EXP, true },
	{ "quantile", LINK_IDENTITY, true },
	{ "rank_xendcg", LINK_IDENTITY, true },
	{ "regression", LINK_IDENTITY, true },
	{ "regression_l1", LINK_IDENTITY, true },
	{ "tweedie", LINK_EXP, true },
	{ "xentlambda", LINK_SOFTPLUS, true },
	{ "xentropy", LINK_SIGMOID },
};

/* The line is like "binary sigmoid:1" or "regression sqrt". A custom objective may leave none. */
static int read_objective(struct draft *draft, struct block header)
{
	autofree char *line = block_line(header, "objective=");
	char *settings = line;
	const char *name = *line ? strsep(&settings, " ") : "custom";
	const char *slope = strstr(settings ?: "", "sigmoid:");
	const struct objective *objective = objectives;

	while (strcmp(objective->name, name) != 0)
		if (++objective == objectives + ARRAY_SIZE(objectives))
			return fail(
				"the objective \"%s\" is unknown, and so is what its scores mean\n"
				"train with a built-in one, such as binary",
				name);

	bool squared = objective->link == LINK_IDENTITY && strstr(settings ?: "", "sqrt");

	if (draft_start_model(draft, MODEL_TREES, block_count(header, "num_tree_per_iteration="),
			      squared ? LINK_SQUARE : objective->link))
		return -1;
	draft->model.regression = draft->multi_target = objective->regression;
	if (slope)
		draft->model.gain = strtod(slope + strlen("sigmoid:"), NULL);
	draft->origin = xasprintf("LightGBM, %s", name);
	return 0;
}

static int read_columns(struct draft *draft, struct block header)
{
	autofree char *line = block_line(header, "feature_names=");
	char *rest = line;

	if (draft_add_columns(draft, block_count(header, "max_feature_idx=") + 1, ENCODING_FLOAT64))
		return -1;
	for (uint32_t i = 0; i < draft->n_columns; i++) {
		autofree char *stand_in = xasprintf("Column_%u", i);
		const char *name = strsep(&rest, " ");

		if (!name)
			return fail("it has %u features and %u names", draft->n_columns, i);
		if (strcmp(name, stand_in) != 0)
			draft->columns[i].name = xstrdup(name);
	}
	return 0;
}

/* feature_infos has [min:max] for a number, "none" for a constant, and else the categories. */
static bool *find_categorical(const struct draft *draft, struct block header, struct block tail)
{
	scoped(numbers_free) struct numbers declared = block_numbers(tail, "[categorical_feature:");
	autofree char *infos = block_line(header, "feature_infos=");
	bool *categorical = xcalloc(draft->n_columns, sizeof(*categorical));
	char *rest = infos;

	for (uint32_t i = 0; i < draft->n_columns && rest; i++)
		categorical[i] = !strchr("[n", *strsep(&rest, " "));
	for (size_t i = 0; i < declared.count; i++)
		if ((uint64_t)whole(declared.items[i]) < draft->n_columns)
			categorical[whole(declared.items[i])] = true;
	return categorical;
}

/* The Python package codes each pandas category by its place, and lists them without names. */
static int read_pandas_categories(struct draft *draft, struct block header, struct block tail)
{
	autofree char *line = block_line(tail, "pandas_categorical:");

	if (!*line || !strcmp(line, "null"))
		return 0;

	scoped(json_object_putp) struct json_object *lists = document_from_json(line, strlen(line));
	autofree bool *categorical = find_categorical(draft, header, tail);
	size_t count = 0;

	if (!lists)
		return fail_in("pandas_categorical");
	for (uint32_t i = 0; i < draft->n_columns; i++)
		if (categorical[i] &&
		    column_read_categories(&draft->columns[i], item(lists, count++)))
			return -1;
	if (item_count(lists) && item_count(lists) != count)
		return fail(
			"it has %zu lists of pandas categories for %zu categorical features, and does not say which is whose\n"
			"make categorical_feature name exactly the columns of dtype category, ordered ones too",
			item_count(lists), count);
	return 0;
}

static const char *find_tree(const char *from, const char *end)
{
	return memmem(from, end - from, TREE_START, strlen(TREE_START)) ?: end;
}

static int read_trees(struct draft *draft, struct block header, const char *end, uint32_t rounds)
{
	uint32_t per_round = draft->model.n_outputs;
	size_t n_trees = 0;

	for (const char *at = header.end; at < end; at = find_tree(at + 1, end))
		n_trees++;
	if (n_trees % per_round)
		return fail("it has %zu trees, in rounds of %u", n_trees, per_round);

	long kept = draft_rounds(rounds, n_trees / per_round);
	struct block block = header;

	for (long i = 0; i < kept * per_round; i++) {
		block = (struct block){ block.end, find_tree(block.end + 1, end) };
		if (lightgbm_read_tree(draft, block, i % per_round))
			return fail_in("tree %ld", i);
	}
	if (block_find(header, "average_output") && kept > 0)
		draft->model.gain /= (double)kept;
	return kept < 0 ? -1 : 0;
}

static bool recognises(const uint8_t *data, size_t len)
{
	return len > 4 && !memcmp(data, "tree", 4) && (data[4] == '\n' || data[4] == '\r');
}

static int read_file(struct draft *draft, const uint8_t *data, size_t len, uint32_t rounds)
{
	autofree char *text = xasprintf("%.*s", (int)len, (const char *)data);
	struct block tail = { strstr(text, TREES_END) ?: strstr(text, "\nfeature importances:"),
			      text + strlen(text) };

	if (!tail.start)
		return fail("the file is cut short before the end of its trees");

	struct block header = { text, find_tree(text, tail.start) };

	/* Without what comes last, categories would be taken for their codes. */
	if (block_find(tail, "parameters:") && !block_find(tail, "end of parameters"))
		return fail("the file is cut short before the end of its parameters");
	if (read_columns(draft, header) || read_objective(draft, header) ||
	    read_trees(draft, header, tail.start, rounds))
		return -1;
	return read_pandas_categories(draft, header, tail);
}

const struct importer lightgbm_importer = { "LightGBM", recognises, read_file };
