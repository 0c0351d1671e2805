// SPDX-License-Identifier: BSD-2-Clause
#include "cli/common/inputs.h"

#include "base/file.h"
#include "base/memory.h"

struct labelled inputs_given;

static const char *benign = BENIGN_CLASS, *attack = ATTACK_CLASS, *named_class;

static int add_capture(const char *path, void *class)
{
	*append(inputs_given.captures, inputs_given.n_captures) =
		(struct labelled_capture){ path, *(const char **)class };
	return 0;
}

static bool named_class_is_empty(void)
{
	for (size_t i = 0; i < inputs_given.n_captures; i++)
		if (inputs_given.captures[i].class == named_class)
			return false;
	return named_class;
}

static int start_class(const char *name, void *class)
{
	if (named_class_is_empty())
		return fail("%s has no FILE", named_class);
	return option_text(name, class);
}

const struct option input_options[] = {
	{ "benign", "FILE...", "captures of ordinary traffic", add_capture, &benign, add_capture },
	{ "attack", "FILE...", "captures of attacks", add_capture, &attack, add_capture },
	{ "class", "NAME FILE...", "captures of a class of your own; may be repeated", start_class,
	  &named_class, add_capture },
	{ "table", "FILE...", "CSV tables, in place of captures", option_append,
	  &inputs_given.tables, option_append },
	{ "label", "COLUMN", "the table's column of classes, by name or number from 1", option_text,
	  &inputs_given.label },
	{ "benign-label", "VALUE", "this label is benign, and every other is attack", option_text,
	  &inputs_given.benign_label },
	{},
};

int inputs_check(const char *output)
{
	const struct labelled *data = &inputs_given;

	if (named_class_is_empty())
		return fail("--class: %s has no FILE", named_class);
	if (!data->n_captures && !data->tables.count)
		return fail("there is no data: give --benign and --attack, --class, or --table");
	if (data->n_captures && (data->tables.count || data->label || data->benign_label))
		return fail("give either captures, or --table with its --label");
	if (!output)
		return 0;
	for (size_t i = 0; i < data->n_captures; i++)
		if (file_check_not_input(output, data->captures[i].path))
			return -1;
	return file_check_not_among(output, &data->tables);
}
