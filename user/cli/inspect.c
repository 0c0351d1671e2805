// SPDX-License-Identifier: BSD-2-Clause
#include "cli/command.h"
#include "describe/summary.h"

static bool json;

static int run(const struct strings *operands)
{
	scoped(bundle_free) struct bundle bundle = {};

	if (bundle_load(&bundle, operands->items[0]))
		return -1;

	scoped(json_object_putp) struct json_object *summary = summary_new(&bundle);

	if (json)
		json_print(take(summary));
	else
		summary_print(summary);
	return 0;
}

const struct command inspect_command = {
	.name = "inspect",
	.usage = "MODEL",
	.summary = "show a model's features, classes, stages, worst case and rules",
	.options = (const struct option[]){ JSON_OPTION(&json), {} },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
