// SPDX-License-Identifier: BSD-2-Clause
#include "merge/merge.h"

#include <sys/random.h>

#include "base/file.h"
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/common/saving.h"
#include "train/findings.h"

static struct merging merging;
static struct strings weights;
static const char *output;
static bool json;

static const struct option options[] = {
	{ "output", "FILE", "where the merged model goes", option_text, &output, .letter = 'o',
	  .required = true },
	{ "weights", "N,...", "how much each model counts (all the same)", option_comma_list,
	  &weights },
	{ "noise", "SHARE", "blur the values by this much of their size, such as 5%",
	  option_fraction, &merging.noise },
	{ "seed", "N", "for noise that can be repeated, and so undone", option_integer,
	  &merging.seed },
	JSON_OPTION(&json),
	{},
};

static void merging_free(struct merging **all)
{
	for (size_t i = 0; i < (*all)->count; i++)
		bundle_free(&(*all)->sites[i].bundle);
	free((*all)->sites);
}

static int list_sites(const struct strings *paths)
{
	double total = 0;

	if (weights.count && weights.count != paths->count)
		return fail("--weights: there are %zu for %zu models", weights.count, paths->count);
	if (paths->count == 1 && !merging.noise)
		return fail("merge needs two models, or one and --noise");
	for (size_t i = 0; i < paths->count; i++) {
		struct site *site = append(merging.sites, merging.count);

		*site = (struct site){ paths->items[i], .share = 1 };
		if (weights.count && quantity_number(weights.items[i], &site->share))
			return fail_in("--weights");
		if (site->share < 1e-12 || site->share > 1e15)
			return fail("--weights: %s is not from 1e-12 to 1e15", weights.items[i]);
		total += site->share;
	}
	for (size_t i = 0; i < merging.count; i++)
		merging.sites[i].share /= total;
	return 0;
}

static int run(const struct strings *paths)
{
	scoped(merging_free) struct merging *all = &merging;
	scoped(findings_free) struct findings findings = {};
	scoped(bundle_free) struct bundle merged = {};

	if (list_sites(paths))
		return -EXIT_USAGE;
	if (file_check_replaceable(output))
		return -1;
	if (!merging.seed && getrandom(&merging.seed, sizeof(merging.seed), 0) < 0)
		return fail("no random numbers: %m");
	for (size_t i = 0; i < merging.count; i++)
		if (bundle_load(&merging.sites[i].bundle, paths->items[i]))
			return -1;
	if (merge(all, &merged) || save_model(&merged, output))
		return -1;
	findings_add_count(&findings, "models", merging.count);
	if (merged.model.n_trees)
		findings_add_count(&findings, "trees", merged.model.n_trees);
	findings_report(&findings, output, "a merged model, which `xdpml eval` can measure", json);
	return 0;
}

const struct command merge_command = {
	.name = "merge",
	.usage = "MODEL... -o merged.bin",
	.summary = "combine models that were trained at several sites",
	.details =
		"Trees are joined, and other models averaged. Those must have been trained with\n"
		"--from one starting model.",
	.options = options,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
