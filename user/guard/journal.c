// SPDX-License-Identifier: BSD-2-Clause
#include "guard/journal.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "data/pcapng_write.h"
#include "guard/errands.h"
#include "guard/handler.h"

struct journal {
	const struct folder *folder;
	bool json;
	struct errands *errands;
	struct handler *handler;
};

struct entry {
	const struct journal *journal;
	struct event event;
	/* Empty if there is nothing to save. */
	struct buffer capture;
};

struct snapshot {
	const char *path;
	struct baseline baseline;
};

struct journal *journal_open(const struct folder *folder, const char *interface,
			     const struct guard_options *options)
{
	struct journal *journal = xcalloc(1, sizeof(*journal));

	*journal = (struct journal){ folder, options->json, errands_start("events") };
	if (journal->errands && (!options->on_event.count ||
				 (journal->handler = handler_start(&options->on_event, interface))))
		return journal;
	journal_close(journal);
	return NULL;
}

void journal_close(struct journal *journal)
{
	if (!journal)
		return;
	errands_finish(journal->errands);
	handler_stop(journal->handler);
	free(journal);
}

/* Without colons, which scp and tar take for a host's name. */
static char *path_of(const struct entry *entry, const char *extension)
{
	struct short_text time = event_time(&entry->event);

	for (char *colon; (colon = strchr(time.text, ':'));)
		memmove(colon, colon + 1, strlen(colon));
	return xasprintf("%s/%s.%s", entry->journal->folder->events, time.text, extension);
}

static bool is_saved(int result)
{
	if (result)
		warning("an event's file is not saved: %s", error_message());
	return !result;
}

static void save_files(const struct entry *entry, struct json_object *object)
{
	autofree char *capture = path_of(entry, "pcapng"), *model = path_of(entry, "bin");
	autofree char *report = path_of(entry, "json");
	scoped(bundle_free) struct bundle bundle = {};

	folder_make_room(entry->journal->folder);
	if (is_saved(file_replace(capture, entry->capture.data, entry->capture.len)))
		json_put_text(object, "capture", capture);
	if (is_saved(rules_to_bundle(&entry->event.rules, RULES_AS_CLASSES, &bundle) ||
		     schema_set_tunnels(&bundle.schema, entry->event.tunnels) ||
		     bundle_save(&bundle, model)))
		json_put_text(object, "model", model);

	autofree char *line = json_line(object);

	is_saved(file_replace(report, line, strlen(line)));
}

static void print_text(const struct event *event, struct json_object *object)
{
	static const char *const files[] = { "capture", "model" };
	autofree char *text = event_text(event);
	struct json_object *path;

	fputs(text, stdout);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (json_object_object_get_ex(object, files[i], &path))
			printf("  %s: %s\n", files[i], json_object_get_string(path));
}

static void publish(const struct entry *entry)
{
	scoped(json_object_putp) struct json_object *object = event_json(&entry->event);
	const struct journal *journal = entry->journal;

	if (entry->capture.len)
		save_files(entry, object);

	autofree char *line = json_line(object);

	if (journal->handler)
		handler_call(journal->handler, event_name(&entry->event), line);
	flockfile(stdout);
	if (journal->json)
		fputs(line, stdout);
	else
		print_text(&entry->event, object);
	fflush(stdout);
	funlockfile(stdout);
}

static void write_entry(void *job, bool skipped)
{
	autofree struct entry *entry = job;

	if (!skipped)
		publish(entry);
	rules_free(&entry->event.rules);
	buffer_free(&entry->capture);
}

static void put_capture(struct buffer *out, const struct event *event, const struct period *period)
{
	uint64_t boot = kernel_clock_offset();

	pcapng_put_header(out, event->interface, TAP_HEADER_BYTES);
	for (size_t i = 0; i < period->sample.count; i++) {
		const struct header_copy *header = &period->headers[i];
		int rule = rules_match(&event->rules, &period->sample.packets[i]);
		autofree char *comment = rule < 0 ? NULL : xasprintf("rule %d", rule + 1);

		pcapng_put_packet(out, &(struct pcapng_packet){ boot + header->time, header->bytes,
								header->captured, header->wire_len,
								comment });
	}
}

void journal_record(struct journal *journal, const struct event *event,
		    const struct period *evidence)
{
	struct entry *entry = xcalloc(1, sizeof(*entry));

	entry->journal = journal;
	entry->event = *event;
	for (size_t i = 0; i < event->rules.count; i++)
		entry->event.rules.items[i] = rule_copy(&event->rules.items[i]);
	if (evidence)
		put_capture(&entry->capture, event, evidence);
	errands_add(journal->errands, write_entry, entry);
}

static void write_snapshot(void *job, bool skipped)
{
	autofree struct snapshot *snapshot = job;

	if (!skipped && baseline_save(&snapshot->baseline, snapshot->path))
		warning("the baseline is not saved: %s", error_message());
	baseline_free(&snapshot->baseline);
}

void journal_save_baseline(struct journal *journal, const struct baseline *baseline)
{
	struct snapshot snapshot = { journal->folder->baseline, *baseline };

	if (!baseline->sources)
		return;
	snapshot.baseline.sample.packets =
		xmemdup(baseline->sample.packets, baseline->sample.count, sizeof(struct packet));
	snapshot.baseline.sources =
		xmemdup(baseline->sources, BASELINE_SOURCES, sizeof(struct source));
	errands_add(journal->errands, write_snapshot, xmemdup(&snapshot, 1, sizeof(snapshot)));
}
