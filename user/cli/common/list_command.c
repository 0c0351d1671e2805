// SPDX-License-Identifier: BSD-2-Clause
#include "cli/common/list_command.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/json.h"
#include "cli/common/running.h"
#include "service/session.h"
#include "xdp/lists.h"

static struct strings files;
static uint64_t lifetime;
static bool destination, removing, clearing, force, json;

const struct option list_options[] = {
	{ "file", "FILE", "read entries from a file, one to a line; - is stdin", option_append,
	  &files, .letter = 'f' },
	{ "destination", NULL, "a bare prefix is a destination, not a source", option_flag,
	  &destination },
	{ "for", "TIME", "the entries expire after TIME, such as 10m", option_duration, &lifetime },
	{ "remove", NULL, "take the entries off the list", option_flag, &removing },
	{ "clear", NULL, "take everything off the list", option_flag, &clearing },
	{ "force", NULL, "go ahead even if it cuts off this SSH session", option_flag, &force },
	JSON_OPTION(&json),
	{},
};

static void show_entry(const struct listed *listed, uint64_t now, struct json_object *entries)
{
	uint64_t expires = listed->entry.expires;
	uint64_t seconds = howmany(expires - MIN(now, expires), NS_PER_SECOND);

	if (!entries) {
		printf("%-48s %15s  %s\n", list_key_text(&listed->key).text,
		       text_count(listed->entry.hits).text,
		       expires ? text_duration(seconds).text : "never");
		return;
	}

	struct json_object *entry = json_push_object(entries);

	json_put_text(entry, "entry", list_key_text(&listed->key).text);
	json_put_count(entry, "hits", listed->entry.hits);
	if (expires)
		json_put_count(entry, "expires_in_seconds", seconds);
}

static void show(enum list list, const struct listing *listing)
{
	struct json_object *entries = json ? json_object_new_array() : NULL;
	uint64_t now = kernel_now();

	if (!json)
		printf("%-48s %15s  %s\n", "entry", "hits", "expires");
	for (size_t i = 0; i < listing->count; i++)
		if (list_of_key(&listing->items[i].key) == list)
			show_entry(&listing->items[i], now, entries);
	if (json)
		json_print(entries);
}

static int change(const struct filter *filter, const struct list_keys *keys)
{
	uint64_t end = lifetime ? kernel_now() + lifetime : UINT64_MAX;

	if (!force && session_check_change(filter, keys, removing ? 0 : end))
		return -1;
	return removing ? lists_remove(filter, keys, files.count) :
			  lists_add(filter, keys, lifetime);
}

static void report(const char *interface, enum list list, size_t count)
{
	if (!json) {
		printf("%s: %s %s %s the %s list\n", interface, text_count(count).text,
		       count == 1 ? "entry" : "entries", removing ? "taken off" : "put on",
		       list_name(list));
		return;
	}

	struct json_object *result = json_object_new_object();

	json_put_count(result, removing ? "removed" : "added", count);
	json_print(result);
}

/* Commas may part entries, as in a config. */
static int add_word(struct list_keys *keys, enum list list, const char *word)
{
	scoped(strings_free) struct strings entries = {};

	if (strings_add_list(&entries, word, ","))
		return -1;
	for (size_t i = 0; i < entries.count; i++)
		if (list_keys_add(keys, list, entries.items[i], destination))
			return access(word, F_OK) ? -1 :
						    fail_hint("a file of entries needs --file");
	return 0;
}

int list_command_run(enum list list, const struct strings *operands)
{
	scoped(list_keys_free) struct list_keys keys = {};
	scoped(listing_free) struct listing listing = {};
	bool has_entries = operands->count > 1 || files.count;
	const char *interface = operands->items[0];

	if (check_interface_first(operands))
		return -EXIT_USAGE;
	if (has_entries ? clearing || (removing && lifetime) : removing || lifetime)
		return fail_usage("--for and --remove each need entries, and --clear takes none");
	for (size_t i = 1; i < operands->count; i++)
		if (add_word(&keys, list, operands->items[i]))
			return -1;
	for (size_t i = 0; i < files.count; i++)
		if (list_keys_add_file(&keys, list, files.items[i], destination))
			return -1;

	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter = filter_open_locked(interface, &lock);

	if (!filter)
		return -1;
	if (!has_entries && (lists_tidy(filter) || lists_read(filter, &listing)))
		return fail_in("%s", interface);
	if (!has_entries && !clearing) {
		/* A pager may take its time. */
		close_descriptor(&lock);
		show(list, &listing);
		return 0;
	}

	removing |= clearing;
	for (size_t i = 0; i < listing.count; i++)
		if (list_of_key(&listing.items[i].key) == list)
			*append(keys.items, keys.count) = listing.items[i].key;
	if (change(filter, &keys))
		return fail_in("%s", interface);
	report(interface, list, keys.count);
	return 0;
}
