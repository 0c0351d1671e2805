/* SPDX-License-Identifier: BSD-2-Clause */
/* What every exporter is given, and what it gives back. */
#pragma once

#include "base/json.h"
#include "export/files.h"
#include "model/bundle.h"
#include "xdp/list_key.h"

struct export_job {
	const struct bundle *bundle;
	/* Whether every input is a feature of packets. If not, inputs come as keys. */
	bool reads_packets;
	/* One for each class, and none unset. NULL for a regression or a model of a table. */
	const struct action *actions;
	struct list_keys lists;

	struct export_files files;
	struct json_object *report;
};

/* Fails with the resource, the need and the limit. */
int check_limit(const char *resource, uint64_t need, uint64_t limit);
/* Whether the entry leaves neighbour discovery alone, whatever else it matches. */
bool entry_spares_link(const struct list_key *key);
/* How many packets a limit passes at once. */
uint32_t limit_burst(uint32_t rate);

/* Says in the report that something which XDP does is not in the export. */
void export_leave_out(struct export_job *job, const char *what);
/* Writes inputs.json, which tells a sender how each value becomes a key, and names the classes. */
void export_describe_inputs(struct export_job *job);
void export_put_json(struct export_job *job, const char *name, struct json_object *object);
/* One of a report's counts, for people. */
struct short_text export_count(struct json_object *report, const char *key);
void export_job_free(struct export_job *job);
