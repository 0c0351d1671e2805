// SPDX-License-Identifier: BSD-2-Clause
#include "guard/status.h"

#include <stdio.h>

#include "base/clock.h"
#include "xdp/kernel.h"

/* A copy, or NULL if there is none or it has expired. */
static struct rule_set *read_rule_set(const struct filter *filter)
{
	autofree struct rule_set *set = xcalloc(1, sizeof(*set));
	uint32_t zero = 0, id;

	if (bpf_map_lookup_elem(filter->maps[MAP_RULES], &zero, &id))
		return NULL;

	autoclose int fd = bpf_map_get_fd_by_id(id);
	struct bpf_map_info info = {};

	if (kernel_info(fd, &info, sizeof(info)) || info.value_size != sizeof(*set) ||
	    bpf_map_lookup_elem(fd, &zero, set))
		return NULL;
	return set->expires > kernel_now() ? take(set) : NULL;
}

struct json_object *guard_status_json(const struct filter *filter)
{
	autofree struct rule_set *set = read_rule_set(filter);

	if (!set)
		return NULL;

	struct json_object *status = json_object_new_object();

	json_put_count(status, "above", set->above);
	json_put_bool(status, "dry_run", set->dry_run);

	struct json_object *rules = json_put_array(status, "rules");

	for (uint32_t i = 0; i < set->count; i++) {
		struct json_object *rule = json_push_object(rules);

		json_put_text(rule, "words", set->words[i]);
		json_put_count(rule, "limit", set->gates[i].rate);
	}
	return status;
}

void guard_status_print(const struct filter *filter)
{
	autofree struct rule_set *set = read_rule_set(filter);

	if (!set)
		return;
	printf("  guard      above %spps%s; %s\n", text_rate((double)set->above).text,
	       set->dry_run ? ", as a dry run" : "", set->count ? "under attack" : "no attack");
	for (uint32_t i = 0; i < set->count; i++)
		printf("  rule %-5u limit to %spps: %s\n", i + 1,
		       text_rate(set->gates[i].rate).text, set->words[i]);
}
