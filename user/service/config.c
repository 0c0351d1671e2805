// SPDX-License-Identifier: BSD-2-Clause
#include "service/config.h"

#include <stdio.h>

#include "base/error.h"
#include "service/keys.h"
#include "xdp/attach.h"

#define MAX_SECTIONS 4096

char *config_resolve(const struct config *config, const char *path)
{
	int folder_len = *path == '/' ? 0 : (int)(strrchr(config->path, '/') + 1 - config->path);

	return xasprintf("%.*s%s", folder_len, config->path, path);
}

static int begin_section(struct config *config, const char *name, size_t line)
{
	const struct section *earlier = config_section(config, name);

	if (earlier)
		return fail("[%s] is on line %zu already", name, earlier->line);
	if (config->n_sections == MAX_SECTIONS)
		return fail("more than the limit of %d interfaces", MAX_SECTIONS);
	if (!*name || strlen(name) >= IF_NAMESIZE || strpbrk(name, "/: \t"))
		return fail("[%s] is not the name of an interface", name);

	struct section *section = append(config->sections, config->n_sections);

	snprintf(section->interface, sizeof(section->interface), "%s", name);
	section->line = line;
	return 0;
}

static int read_metrics(const char *text, union endpoint *endpoint)
{
	memset(endpoint, 0, sizeof(*endpoint));
	if (!strcasecmp(text, "off") || !strcasecmp(text, "no") || !endpoint_parse(text, endpoint))
		return 0;
	return fail("\"%s\" is not off, or an address such as " DEFAULT_METRICS " or [::1]:9747",
		    text);
}

static int read_line(struct config *config, size_t number, uint64_t *seen)
{
	const struct ini_line *line = &config->ini.lines[number - 1];
	struct section *section =
		config->n_sections ? &config->sections[config->n_sections - 1] : NULL;

	if (line->heading) {
		*seen = 0;
		return begin_section(config, line->heading, number);
	}
	if (!line->key)
		return 0;
	if (section || strcmp(line->key, "metrics") != 0)
		return section_read_pair(config, line, section, seen);
	return (*seen)++ ? fail("metrics is set twice") :
			   read_metrics(line->value, &config->metrics);
}

static int finish_section(struct section *section)
{
	struct list_keys *keys = &section->keys;

	if (section->guard_text.len && !section->guard.above)
		return fail("[%s] has guard keys, but no guard-above", section->interface);
	if (section->options.actions.count && !section->model_line)
		return fail("[%s] has an action, but no model", section->interface);
	keys->count = list_sort_unique(keys->items, keys->count, sizeof(*keys->items));
	return 0;
}

struct config config_new(const char *path)
{
	autofree char *here = getcwd(NULL, 0);
	struct config config = { .path = *path == '/' ? xstrdup(path) :
							xasprintf("%s/%s", here ?: ".", path) };

	endpoint_parse(DEFAULT_METRICS, &config.metrics);
	return config;
}

int config_read(const char *path, struct config *config)
{
	scoped(config_free) struct config read = config_new(path);
	uint64_t seen = 0;

	if (ini_read(read.path, &read.ini))
		return -1;
	for (size_t number = 1; number <= read.ini.n_lines; number++)
		if (read_line(&read, number, &seen))
			return fail_in("%s:%zu", read.path, number);
	for (size_t i = 0; i < read.n_sections; i++)
		if (finish_section(&read.sections[i]))
			return fail_in("%s:%zu", read.path, read.sections[i].line);
	*config = take(read);
	return 0;
}

int section_load_model(struct section *section)
{
	const char *path = section->options.model_name;

	if (path ? bundle_load(&section->bundle, path) : filter_bare_model(&section->bundle))
		return -1;
	section->model_bytes = bundle_encode(&section->bundle);
	if (section->second_path ? !path : section->options.confidence != 0)
		return fail("second-model needs a model, and confidence needs a second-model");
	if (section->second_path) {
		if (bundle_load(&section->second, section->second_path))
			return -1;
		section->options.second = &section->second;
	}
	if (settings_make(&section->bundle, &section->options, &section->settings))
		return fail_in("%s", path);
	return 0;
}

/* The line of an action for a class that the model lacks, or else the model's. */
static size_t line_at_fault(const struct config *config, const struct section *section)
{
	char **assignment = section->options.actions.items;

	for (size_t i = section->line; i < config->ini.n_lines && section->bundle.n_classes; i++) {
		const struct ini_line *line = &config->ini.lines[i];

		if (line->heading)
			break;
		if (!line->key || strcmp(line->key, "action") != 0)
			continue;

		autofree char *name = xstrdup(*assignment++);

		*strrchr(name, '=') = 0;
		if (bundle_find_class(&section->bundle, name) < 0)
			return i + 1;
	}
	return section->model_line;
}

int config_load_models(struct config *config)
{
	for (size_t i = 0; i < config->n_sections; i++)
		if (section_load_model(&config->sections[i]))
			return fail_in("%s:%zu", config->path,
				       line_at_fault(config, &config->sections[i]));
	return 0;
}

struct section *config_section(const struct config *config, const char *interface)
{
	for (size_t i = 0; i < config->n_sections; i++)
		if (!strcmp(config->sections[i].interface, interface))
			return &config->sections[i];
	return NULL;
}

void config_free(struct config *config)
{
	for (size_t i = 0; i < config->n_sections; i++) {
		struct section *section = &config->sections[i];

		strings_free(&section->options.actions);
		list_keys_free(&section->keys);
		strings_free(&section->guard.baseline);
		strings_free(&section->guard.on_event);
		buffer_free(&section->guard_text);
		bundle_free(&section->bundle);
		bundle_free(&section->second);
		buffer_free(&section->model_bytes);
	}
	free(config->sections);
	strings_free(&config->paths);
	ini_free(&config->ini);
	free(config->path);
	*config = (struct config){};
}
