// SPDX-License-Identifier: BSD-2-Clause
#include <net/if.h>

#include "cli/common/feature_set.h"
#include "data/rows.h"
#include "pipeline/feature.h"
#include "watch/feed.h"

enum extra {
	EXTRA_FILE,
	EXTRA_FRAME,
	EXTRA_TIME,
	EXTRA_MALFORMED,
	EXTRA_SRC,
	EXTRA_DST,
	EXTRA_COUNT,
};

static const char *const extra_names[EXTRA_COUNT] = { "file",	   "frame", "time",
						      "malformed", "src",   "dst" };
static bool with[EXTRA_COUNT];
static uint32_t tunnels;
static uint64_t chosen, duration;
static const char *interface;
static struct rows rows;

static int option_with(const char *word, void *target)
{
	scoped(strings_free) struct strings names = {};

	if (option_comma_list(word, &names))
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		int extra = 0;

		while (extra < EXTRA_COUNT && strcmp(names.items[i], extra_names[extra]) != 0)
			extra++;
		if (extra == EXTRA_COUNT)
			return fail("\"%s\" is not file, frame, time, malformed, src or dst",
				    names.items[i]);
		with[extra] = true;
	}
	return 0;
}

static int write_header(void *unused)
{
	for (int i = 0; i < EXTRA_COUNT; i++)
		if (with[i])
			strings_add(&rows.names, extra_names[i]);
	for (uint64_t left = chosen; left; left &= left - 1)
		strings_add(&rows.names, feature_info[__builtin_ctzll(left)].name);
	return rows_start(&rows);
}

static int write_packet(void *file, const struct captured *captured)
{
	if (with[EXTRA_FILE])
		output_cell(rows_next(&rows), file);
	if (with[EXTRA_FRAME])
		output_count(rows_next(&rows), captured->number);
	if (with[EXTRA_TIME])
		output_time(rows_next(&rows), captured->time_ns);
	if (with[EXTRA_MALFORMED])
		output_count(rows_next(&rows), captured->malformed);
	if (with[EXTRA_SRC])
		rows_address(&rows, &captured->packet.source);
	if (with[EXTRA_DST])
		rows_address(&rows, &captured->packet.destination);
	for (uint64_t left = chosen; left; left &= left - 1)
		output_count(rows.json ? rows_next(&rows) : &rows.output,
			     feature_read(&captured->packet.features, &captured->history,
					  __builtin_ctzll(left)));
	return rows_end(&rows, false);
}

static int flush(void *unused, uint64_t now)
{
	return output_flush(&rows.output);
}

static int write_captures(const struct strings *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		scoped(capture_closep) struct capture *capture =
			capture_open(paths->items[i], tunnels);
		autofree char *file = rows_escape(&rows, paths->items[i]);
		struct captured captured;
		int got;

		if (!capture || (!i && write_header(NULL)))
			return -1;
		capture_keep_state(capture, feature_mask_state(chosen));
		while ((got = capture_next(capture, &captured)) > 0)
			if (write_packet(file, &captured) ||
			    (capture_may_block(capture) && output_flush(&rows.output)))
				return -1;
		if (got)
			return -1;
	}
	return 0;
}

static int write_live(void)
{
	autofree char *file = rows_escape(&rows, interface);

	return feed_run(interface,
			&(struct feed_options){ feature_mask_state(chosen), true, duration,
						write_header, write_packet, flush, file });
}

static int run(const struct strings *paths)
{
	if (!interface == !paths->count)
		return fail_usage("give captures, or --live and an interface");
	if (interface ? tunnels != 0 : duration != 0)
		return fail_usage("--for is for an interface, and --inside for captures");
	if (paths->count && access(paths->items[0], F_OK) && if_nametoindex(paths->items[0]))
		return fail_usage("%s is an interface, not a file; give it with --live",
				  paths->items[0]);
	chosen = chosen ?: PACKET_FEATURES;

	int result = interface ? write_live() : write_captures(paths);

	rows_close(&rows);
	return result;
}

const struct command features_command = {
	.name = "features",
	.usage =
		"[--set SET] [--with file,time] CAPTURE...\n       xdpml features [--set SET] --live IFACE",
	.summary = "print the features that the kernel sees, as CSV",
	.details = "There is a row for each IP packet, so rows line up with those of `predict`.\n"
		   "A malformed packet has the fields read before the fault, and 0 for the rest.",
	.options =
		(const struct option[]){
			FEATURE_SET_OPTION(&chosen),
			INSIDE_OPTION(&tunnels),
			{ "with", "COLUMN,...",
			  "add any of file, frame, time, malformed, src and dst", option_with },
			{ "live", "IFACE", "read the packets that reach this interface's filter",
			  option_text, &interface },
			{ "for", "TIME", "with --live: stop after TIME, such as 10s",
			  option_duration, &duration },
			{ "json", NULL, "print JSON Lines", option_flag, &rows.json },
			{},
		},
	.max_operands = ANY_NUMBER,
	.run = run,
};
