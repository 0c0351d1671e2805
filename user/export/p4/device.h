/* SPDX-License-Identifier: BSD-2-Clause */
/* One switch's share of a program, and the files that are written for it. */
#pragma once

#include "export/export.h"
#include "export/p4/schedule.h"
#include "headers/filter.h"
#include "headers/tunnel.h"

/* P4Runtime knows things by number. Those of the templates come before the model's. */
#define TABLE_ID 0x02000000
#define ACTION_ID 0x01000000
#define METER_ID 0x14000000

enum object_id {
	ID_LISTED = 1,
	ID_POLICY,
	ID_VERSION,
	ID_UPKEEP_METER,
	ID_CLASS_METER,
	ID_INNER_LISTED,
	ID_SECRETS,
	ID_FIRST_STEP = 0x100,
};

struct architecture {
	const char *name;
	const char *template;
	bool has_ranges;
	/* Whether it has rate and flow features. */
	bool keeps_state;
	/* Of the profile that it must fit unless another is asked for, or 0. */
	uint32_t stages;
};

struct device {
	struct export_job *job;
	const struct switch_program *program;
	const struct architecture *architecture;
	/* From 1. */
	uint32_t number, count;
	struct stage_range range;
	/* The fields that come from the device before it, and those that go to the next. */
	bool *arriving, *leaving;
	/* Whether the verdict goes into a header, and nothing is dropped. */
	bool annotates;
	uint32_t list_size;
	unsigned int version;
	/* Whether the switch has its lists and actions already. */
	bool is_update;
};

/* NULL, with an error, if there is none of that name. */
const struct architecture *architecture_find(const char *name);

/* "xdpml.p4", or "xdpml-2.p4" for the second of several devices. */
struct short_text device_file(const struct device *device, const char *stem, const char *suffix);
void device_write_program(const struct device *device);
void device_write_entries(const struct device *device);
/* Adds its resource estimate to the job's report. */
void device_report(const struct device *device);

bool device_reads(const struct device *device, enum feature feature);
/* As STATE_ bits. An input that the model never looks at takes no registers. */
uint32_t device_state(const struct device *device);

/* For the templates, whose context is a device. */
void write_feature_fields(FILE *out, const void *context);
void write_packet_headers(FILE *out, const void *context);
void write_packet_zeros(FILE *out, const void *context);
void write_packet_lists(FILE *out, const void *context);
void write_packet_states(FILE *out, const void *context);
void write_model_fields(FILE *out, const void *context);
void write_model_tables(FILE *out, const void *context);
void write_model_steps(FILE *out, const void *context);

static inline bool device_is_first(const struct device *device)
{
	return device->number == 1;
}

static inline bool device_is_last(const struct device *device)
{
	return device->number == device->count;
}

static inline bool device_screens(const struct device *device)
{
	return device_is_first(device) && device->job->reads_packets;
}

static inline uint32_t device_tunnels(const struct device *device)
{
	return device_screens(device) ? device->job->bundle->schema.tunnels : 0;
}

/* MPLS and PPPoE are only skipped, so with them alone there is no second packet. */
static inline bool device_opens_tunnels(const struct device *device)
{
	return device_tunnels(device) & ~(TUNNEL_BIT(MPLS) | TUNNEL_BIT(PPPOE));
}

/* Each has a meter. */
static inline uint32_t device_upkeep_kinds(const struct device *device)
{
	return 1 + (device_opens_tunnels(device) ? UPKEEP_HEARSAY : UPKEEP_PATH_MTU);
}

/* The first switch of a path keeps the flows, and the last their verdicts. */
static inline bool device_has_phases(const struct device *device)
{
	return device->program->sure != NO_FIELD;
}

static inline bool device_acts(const struct device *device)
{
	return device_is_last(device) && device->job->actions;
}

static inline bool device_sets_version(const struct device *device)
{
	return device_is_first(device) && device->program->version != NO_FIELD;
}
