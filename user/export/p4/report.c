// SPDX-License-Identifier: BSD-2-Clause
/* The estimate of what each device needs. */
#include "describe/report.h"
#include "base/error.h"
#include "export/p4/device.h"
#include "export/p4/p4.h"

/* Of a visit_t. */
#define VISIT_BITS 64

static uint64_t carried_bytes(const struct device *device)
{
	uint64_t bits = device_has_phases(device) ? VISIT_BITS : 0;

	for (uint32_t i = 0; i < device->program->n_fields; i++)
		bits += device->leaving[i] ? device->program->fields[i].bits : 0;
	return device_is_last(device) ? 0 : howmany(bits, 8);
}

void device_report(const struct device *device)
{
	struct json_object *report = device->job->report;
	struct json_object *estimate = json_push_object(
		json_object_object_get(report, "estimates") ?: json_put_array(report, "estimates"));
	struct switch_cost cost = switch_program_cost(device->program, device->range);

	json_put_count(estimate, "stages", cost.stages);
	json_put_count(estimate, "tables", cost.tables);
	json_put_count(estimate, "entries", cost.entries);
	json_put_count(estimate, "sram_bits", cost.sram_bits);
	json_put_count(estimate, "tcam_bits", cost.tcam_bits);
	json_put_count(estimate, "metadata_bits", cost.metadata_bits);
	json_put_count(estimate, "carried_bytes", carried_bytes(device));

	struct json_object *profiles = json_put_array(estimate, "profiles");

	for (int i = 0; i < SWITCH_PROFILES; i++) {
		struct json_object *profile = json_push_object(profiles);
		bool fits = !switch_fits(&cost, &switch_profiles[i]);

		json_put_count(profile, "stages", switch_profiles[i].stages);
		json_put_bool(profile, "fits", fits);
		json_put_text(profile, "cause", fits ? NULL : error_message());
	}
}

static void print_estimate(struct json_object *estimate)
{
	struct json_object *profiles = json_object_object_get(estimate, "profiles");

	printf("  stages    %s, and %d for actions and counters\n",
	       export_count(estimate, "stages").text, VERDICT_STAGES);
	printf("  entries   %s in %s tables\n", export_count(estimate, "entries").text,
	       export_count(estimate, "tables").text);
	printf("  SRAM      %s bits\n", export_count(estimate, "sram_bits").text);
	printf("  TCAM      %s bits\n", export_count(estimate, "tcam_bits").text);
	printf("  metadata  %s bits\n", export_count(estimate, "metadata_bits").text);
	if (report_count(estimate, "carried_bytes"))
		printf("  carries   %s bytes to the next device\n",
		       export_count(estimate, "carried_bytes").text);
	for (size_t i = 0; i < json_object_array_length(profiles); i++) {
		struct json_object *profile = json_object_array_get_idx(profiles, i);
		const char *cause = report_text(profile, "cause");

		printf("  %s a switch of %s stages%s%s\n", cause ? "does not fit" : "fits",
		       export_count(profile, "stages").text, cause ? ": " : "", cause ?: "");
	}
}

void p4_print_report(struct json_object *report)
{
	struct json_object *estimates = json_object_object_get(report, "estimates");
	size_t count = json_object_array_length(estimates);

	for (size_t i = 0; i < count; i++) {
		printf("Estimate for %s", report_text(report, "arch"));
		if (count > 1)
			printf(", device %zu of %zu", i + 1, count);
		puts(":");
		print_estimate(json_object_array_get_idx(estimates, i));
	}
	if (json_object_object_get(report, "version"))
		printf("The entries are of version %s.\n", report_text(report, "version"));
}
