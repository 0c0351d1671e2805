// SPDX-License-Identifier: BSD-2-Clause
#include "cli/common/running.h"

#include <net/if.h>
#include <stdio.h>

#include "xdp/status.h"

int option_mode(const char *word, void *target)
{
	return mode_parse(word, target);
}

int check_interface_first(const struct strings *operands)
{
	const char *last = operands->items[operands->count - 1];

	if (!if_nametoindex(operands->items[0]) && if_nametoindex(last))
		return fail("the interface comes first: put %s before %s", last,
			    operands->items[0]);
	return 0;
}

static int lock = -1;

void running_will_change(void)
{
	filter_keep_next_lock(&lock);
}

int report_running(const char *interface, bool json)
{
	scoped(filter_closep) struct filter *filter = filter_open(interface);
	struct counters counters;

	close_descriptor(&lock);
	if (!filter || (json && counters_read(filter, &counters)))
		return -1;
	if (json) {
		json_print(status_json(filter, &counters));
		return 0;
	}

	const struct policy *policy = filter->policy;

	status_print_headline(filter);
	for (int class = 0; filter_has_model(filter) && policy->slot_of_class[class]; class ++) {
		autofree char *name =
			text_printable(policy->slot_names[policy->slot_of_class[class]]);

		printf("  %-16s %s\n", name, action_text(policy->now.actions[class]).text);
	}
	return 0;
}
