// SPDX-License-Identifier: BSD-2-Clause
#include "export/export.h"

#include "base/error.h"
#include "base/quantity.h"
#include "describe/report.h"
#include "headers/limit.h"

static const char *const encoding_names[ENCODING_COUNT] = {
	[ENCODING_FEATURE] = "feature", [ENCODING_FLOAT32] = "float32",
	[ENCODING_FLOAT64] = "float64", [ENCODING_CATEGORY] = "category",
	[ENCODING_FIXED] = "fixed",
};

int check_limit(const char *resource, uint64_t need, uint64_t limit)
{
	if (need <= limit)
		return 0;
	return fail("it needs %s %s, and the limit is %s", text_count(need).text, resource,
		    text_count(limit).text);
}

bool entry_spares_link(const struct list_key *key)
{
	return list_of_key(key) == LIST_DENY && key->bits - LIST_TAG_BITS < LINK_PREFIX_BITS;
}

uint32_t limit_burst(uint32_t rate)
{
	return (uint64_t)rate * LIMIT_BURST_NS / NS_PER_SECOND + !!rate;
}

void export_leave_out(struct export_job *job, const char *what)
{
	struct json_object *list = json_object_object_get(job->report, "left_out") ?:
					   json_put_array(job->report, "left_out");

	json_object_array_add(list, json_text(what));
}

void export_put_json(struct export_job *job, const char *name, struct json_object *object)
{
	fprintf(export_file(&job->files, name), "%s\n",
		json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
							       JSON_C_TO_STRING_SPACED |
							       JSON_C_TO_STRING_NOSLASHESCAPE));
}

static void describe_input(struct json_object *object, const struct input *input)
{
	struct span domain = input_domain(input);

	json_put_text(object, "name", input->name);
	json_put_text(object, "encoding", encoding_names[input->encoding]);
	json_object_object_add(object, "lowest_key", json_object_new_int64(domain.lo));
	json_object_object_add(object, "highest_key", json_object_new_int64(domain.hi));
	if (input->encoding == ENCODING_FIXED)
		json_object_object_add(object, "exponent", json_object_new_int(input->exponent));
	if (input->encoding != ENCODING_CATEGORY)
		return;

	struct json_object *categories = json_put_array(object, "categories");

	for (size_t i = 0; i < input->categories.count; i++)
		json_object_array_add(categories, json_text(input->categories.items[i]));
}

void export_describe_inputs(struct export_job *job)
{
	scoped(json_object_putp) struct json_object *root = json_object_new_object();
	struct json_object *inputs = json_put_array(root, "inputs");
	struct json_object *classes = json_put_array(root, "classes");
	const struct bundle *bundle = job->bundle;

	for (size_t i = 0; i < bundle->schema.n_inputs; i++)
		describe_input(json_push_object(inputs), &bundle->schema.inputs[i]);
	for (uint32_t i = 0; i < bundle->n_classes; i++)
		json_object_array_add(classes, json_text(bundle->classes[i].name));
	json_put_number(root, "margin_scale", bundle->scoring.scale);
	export_put_json(job, "inputs.json", root);
}

struct short_text export_count(struct json_object *report, const char *key)
{
	return text_count(report_count(report, key));
}

void export_job_free(struct export_job *job)
{
	list_keys_free(&job->lists);
	export_files_free(&job->files);
	json_object_put(job->report);
}
