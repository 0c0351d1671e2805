// SPDX-License-Identifier: BSD-2-Clause
#include "service/save.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"
#include "service/compare.h"
#include "service/keys.h"
#include "service/reboot.h"
#include "service/service.h"

#define FOLDER_MODE 0755

/* A key whose lines are to get these values, in order. With none, its lines go. */
struct change {
	const char *key;
	struct strings values;
	size_t n_written;
};

struct edit {
	struct config config;
	/* An empty one if the config has none for the interface. */
	struct section *section;
	struct listing running;
	struct change *changes;
	size_t n_changes;
	/* The model, if it needs a file. */
	struct buffer model;
	char *model_path;
	struct buffer text;
};

static void edit_free(struct edit *edit)
{
	config_free(&edit->config);
	listing_free(&edit->running);
	for (size_t i = 0; i < edit->n_changes; i++)
		strings_free(&edit->changes[i].values);
	free(edit->changes);
	buffer_free(&edit->model);
	free(edit->model_path);
	buffer_free(&edit->text);
}

static struct change *find_change(struct edit *edit, const char *key)
{
	for (size_t i = 0; i < edit->n_changes; i++)
		if (!strcmp(edit->changes[i].key, key))
			return &edit->changes[i];
	return NULL;
}

/* `value` may be NULL. */
static int change_key(struct edit *edit, const char *key, const char *value)
{
	struct change *change = find_change(edit, key) ?: append(edit->changes, edit->n_changes);

	change->key = key;
	if (!value)
		return 0;
	strings_add(&change->values, value);
	return ini_check_value(value);
}

static void change_flag(struct edit *edit, const char *key, bool configured, bool running)
{
	if (configured != running)
		change_key(edit, key, running ? "yes" : "no");
}

static void change_options(struct edit *edit, const struct filter *filter)
{
	const struct attach_options *options = &edit->section->options;
	const struct settings *now = &filter->policy->now;

	/* Left to itself, the next attach would try native mode first. */
	if ((options->mode ?: XDP_MODE_NATIVE) != filter->hook.mode)
		change_key(edit, "mode", mode_name(filter->hook.mode));
	change_flag(edit, "dry-run", options->dry_run, filter_enforcement(filter) == DRY_RUN);
	change_flag(edit, "spare", !options->no_spare, now->spare);
	change_flag(edit, "cache", !options->no_cache, now->cache);

	autofree char *flows = xasprintf("%u", now->n_flows);

	if (now->n_flows != (flow_places(options->n_flows) ?: DEFAULT_FLOWS))
		change_key(edit, "flows", flows);
	/* What was attached by hand has no second model, and the config's may not fit it. */
	if (!now->second.unsure_lead) {
		change_key(edit, "second-model", NULL);
		change_key(edit, "confidence", NULL);
	}
}

/* Defaults stay unwritten, so that they do not tie the config to this model's classes. */
static int change_actions(struct edit *edit, const struct filter *filter)
{
	scoped(bundle_free) struct bundle bundle = {};
	const struct settings *now = &filter->policy->now;

	change_key(edit, "action", NULL);
	if (!filter_has_model(filter))
		return 0;
	if (filter_model(now, &bundle))
		return -1;
	for (uint32_t i = 0; i < bundle.n_classes; i++) {
		struct action usual = bundle_default_action(&bundle, i), action = now->actions[i];
		autofree char *value =
			xasprintf("%s=%s", bundle.classes[i].name, action_text(action).text);

		if ((usual.kind != action.kind || usual.rate != action.rate) &&
		    change_key(edit, "action", value))
			return -1;
	}
	return 0;
}

/* Named for its contents, so that the old config keeps its model until the new one is in place. */
static int change_model(struct edit *edit, const struct filter *filter)
{
	if (!filter_has_model(filter))
		return change_key(edit, "model", NULL);
	if (filter_model_bytes(&filter->policy->now, &edit->model))
		return -1;

	autofree char *name =
		xasprintf("%s-%08x.bin", filter->hook.device.name, bundle_checksum(&edit->model));

	edit->model_path = config_resolve(&edit->config, name);
	return change_key(edit, "model", name);
}

static int plan_changes(struct edit *edit, const struct filter *filter)
{
	/* A config whose model is gone or broken is one that saving mends. */
	unsigned int differences = section_load_model(edit->section) ?
					   DIFFERS_IN_MODEL :
					   section_compare_running(edit->section, filter);

	if ((differences & DIFFERS_IN_MODEL || model_is_temporary(&edit->config, edit->section)) &&
	    change_model(edit, filter))
		return -1;
	if (differences & (DIFFERS_IN_MODEL | DIFFERS_IN_ACTIONS) && change_actions(edit, filter))
		return -1;
	change_options(edit, filter);
	return lists_read(filter, &edit->running);
}

static int put_list_line(struct edit *edit, const struct ini_line *line)
{
	scoped(list_keys_free) struct list_keys keys = {};
	scoped(strings_free) struct strings kept = {};
	const struct ini *ini = &edit->config.ini;

	if (config_line_keys(&edit->config, line, &keys))
		return -1;
	for (size_t i = 0; i < keys.count; i++) {
		if (listing_has(&edit->running, &keys.items[i]))
			strings_add(&kept, list_key_text(&keys.items[i]).text);
		else if (strstr(line->key, "-file"))
			return fail(
				"%s has %s, which is not on the running %s list\n"
				"take it out of that file, or put it on the list, and save again",
				line->value, list_key_text(&keys.items[i]).text,
				list_name(list_of_key(&keys.items[i])));
	}

	autofree char *value = strings_join(&kept, " ");

	if (kept.count == keys.count)
		ini_put_line(ini, line->text, &edit->text);
	else if (kept.count)
		ini_put_changed(ini, line, value, &edit->text);
	else
		ini_put_removed(ini, line, &edit->text);
	return 0;
}

static int put_pair(struct edit *edit, const struct ini_line *line)
{
	struct change *change = find_change(edit, line->key);

	if (!change)
		return put_list_line(edit, line);
	if (change->n_written < change->values.count)
		ini_put_changed(&edit->config.ini, line, change->values.items[change->n_written++],
				&edit->text);
	else
		ini_put_removed(&edit->config.ini, line, &edit->text);
	return 0;
}

static void put_new_pair(struct edit *edit, const char *key, const char *value)
{
	autofree char *text = xasprintf("%s = %s", key, value);

	ini_put_line(&edit->config.ini, text, &edit->text);
}

static void put_new_pairs(struct edit *edit)
{
	for (size_t i = 0; i < edit->n_changes; i++) {
		const struct change *change = &edit->changes[i];

		for (size_t j = change->n_written; j < change->values.count; j++)
			put_new_pair(edit, change->key, change->values.items[j]);
	}
	for (size_t i = 0; i < edit->running.count; i++) {
		const struct listed *listed = &edit->running.items[i];

		if (!listed->entry.expires && !section_lists(edit->section, &listed->key))
			put_new_pair(edit, list_name(list_of_key(&listed->key)),
				     list_key_text(&listed->key).text);
	}
}

static void put_unchanged(struct edit *edit, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		ini_put_line(&edit->config.ini, edit->config.ini.lines[i].text, &edit->text);
}

static void put_with_new_section(struct edit *edit, const char *interface)
{
	const struct ini *ini = &edit->config.ini;
	autofree char *heading = xasprintf("[%s]", interface);

	put_unchanged(edit, 0, ini->n_lines);
	if (ini->n_lines && *ini->lines[ini->n_lines - 1].text)
		ini_put_line(ini, "", &edit->text);
	ini_put_line(ini, heading, &edit->text);
	put_new_pairs(edit);
}

static int put_with_section_changed(struct edit *edit)
{
	const struct ini *ini = &edit->config.ini;
	size_t done = edit->section->line;

	put_unchanged(edit, 0, done);
	for (size_t i = done; i < ini->n_lines && !ini->lines[i].heading; i++) {
		if (!ini->lines[i].key)
			continue;
		put_unchanged(edit, done, i);
		done = i + 1;
		if (put_pair(edit, &ini->lines[i]))
			return fail_in("%s:%zu", edit->config.path, done);
	}
	/* Comments after the last pair are likely to be about the next section. */
	put_new_pairs(edit);
	put_unchanged(edit, done, ini->n_lines);
	return 0;
}

static int open_config(struct edit *edit, const char *path, const char *interface)
{
	struct config *config = &edit->config;

	if (access(path, F_OK) && errno == ENOENT)
		*config = config_new(path);
	else if (config_read(path, config))
		return -1;
	edit->section =
		config_section(config, interface) ?: append(config->sections, config->n_sections);
	return 0;
}

static int write_files(const struct edit *edit)
{
	autofree char *folder = config_resolve(&edit->config, "");

	if (access(folder, F_OK) && mkdir(folder, FOLDER_MODE))
		return fail("%s: %m", folder);
	if (edit->model_path && file_replace(edit->model_path, edit->model.data, edit->model.len))
		return -1;
	if (file_replace(edit->config.path, edit->text.data, edit->text.len))
		return -1;
	if (service_announce_save(edit->config.path))
		warning("%s\nif the service runs, reload it", error_message());
	return 0;
}

int config_save(const char *path, const struct filter *filter, char **model_path)
{
	scoped(edit_free) struct edit edit = {};
	const char *interface = filter->hook.device.name;

	if (filter_enforcement(filter) == TRIAL_RUNNING)
		return fail("%s: the trial is not confirmed, so nothing was saved\n"
			    "run `xdpml confirm %s` first",
			    interface, interface);
	if (filter_enforcement(filter) == TRIAL_OVER)
		return fail("%s: the trial ended unconfirmed, so nothing was saved\n"
			    "attach again, or roll back",
			    interface);
	if (open_config(&edit, path, interface) || plan_changes(&edit, filter))
		return -1;
	if (!edit.section->line)
		put_with_new_section(&edit, interface);
	else if (put_with_section_changed(&edit))
		return -1;
	if (write_files(&edit))
		return -1;
	*model_path = take(edit.model_path);
	return 0;
}
