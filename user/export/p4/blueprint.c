// SPDX-License-Identifier: BSD-2-Clause
#include "export/p4/blueprint.h"

#include "base/error.h"
#include "base/file.h"

#define BLUEPRINT_FILE "blueprint.json"
#define MAX_BLUEPRINT_BYTES (16 << 20)

void blueprint_write(const struct blueprint *blueprint, const struct switch_program *program,
		     struct export_job *job)
{
	scoped(json_object_putp) struct json_object *root = json_object_new_object();

	json_put_text(root, "arch", blueprint->architecture->name);
	json_put_count(root, "devices", blueprint->devices);
	json_put_count(root, "annotate", blueprint->annotates);
	json_put_count(root, "list_size", blueprint->list_size);
	json_put_count(root, "version", blueprint->version);
	json_put_count(root, "trees", program->n_trees);

	struct json_object *widths = json_put_array(root, "widths");
	struct json_object *sizes = json_put_array(root, "sizes");

	for (uint32_t i = 0; i < program->n_fields; i++)
		json_object_array_add(widths, json_object_new_uint64(program->fields[i].bits));
	for (uint32_t i = 0; i < program->n_steps; i++) {
		const struct table *table = program->steps[i].table;

		json_object_array_add(sizes, json_object_new_uint64(table ? table->size : 0));
	}
	export_put_json(job, BLUEPRINT_FILE, root);
}

static uint32_t get_number(struct json_object *object, uint32_t max, bool *sound)
{
	int64_t number = json_object_get_int64(object);

	*sound &= json_object_is_type(object, json_type_int) && number >= 0 && number <= max;
	return number;
}

static uint32_t *get_numbers(struct json_object *array, uint32_t max, size_t *count, bool *sound)
{
	*sound &= json_object_is_type(array, json_type_array);
	*count = *sound ? json_object_array_length(array) : 0;

	uint32_t *numbers = xcalloc(*count, sizeof(*numbers));

	for (size_t i = 0; i < *count; i++)
		numbers[i] = get_number(json_object_array_get_idx(array, i), max, sound);
	return numbers;
}

int blueprint_read(struct blueprint *blueprint, const char *folder)
{
	autofree char *path = xasprintf("%s/" BLUEPRINT_FILE, folder);
	scoped(buffer_free) struct buffer file = {};
	struct mould *mould = &blueprint->mould;
	bool sound = true;

	if (file_read(path, MAX_BLUEPRINT_BYTES, &file))
		return fail_hint("--update takes the folder of an export that had --headroom");

	/* A byte order mark, if an editor left one, is not JSON. */
	scoped(json_object_putp) struct json_object *root =
		json_tokener_parse(strchrnul((char *)file.data, '{'));
	const char *arch = json_object_get_string(json_object_object_get(root, "arch"));

	blueprint->architecture = architecture_find(arch ?: "");
	blueprint->devices =
		get_number(json_object_object_get(root, "devices"), UINT32_MAX, &sound);
	blueprint->annotates = get_number(json_object_object_get(root, "annotate"), 1, &sound);
	blueprint->list_size =
		get_number(json_object_object_get(root, "list_size"), INT32_MAX, &sound);
	blueprint->version = get_number(json_object_object_get(root, "version"), 1, &sound);
	mould->n_trees = get_number(json_object_object_get(root, "trees"), MAX_TREES, &sound);
	mould->widths =
		get_numbers(json_object_object_get(root, "widths"), 64, &mould->n_widths, &sound);
	mould->sizes = get_numbers(json_object_object_get(root, "sizes"), INT32_MAX,
				   &mould->n_sizes, &sound);
	if (!sound || !blueprint->architecture || !blueprint->devices)
		return fail("%s: damaged\nexport the running model again, with the same options",
			    path);
	return 0;
}

void blueprint_free(struct blueprint *blueprint)
{
	free(blueprint->mould.widths);
	free(blueprint->mould.sizes);
}
