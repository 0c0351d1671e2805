// SPDX-License-Identifier: BSD-2-Clause
#include "base/thread.h"
#include "lib/model.h"
#include "xdp/attach.h"
#include "xdp/counters.h"

/* The list and the names that it points to, in one allocation. */
struct counter_list {
	struct xdpml_counter items[CLASS_SLOTS * REASON_COUNT];
	char names[CLASS_SLOTS][CLASS_NAME_BYTES];
};

struct attachment {
	const char *ifname;
	const struct bundle *bundle;
	const struct attach_options *options;
};

static int attach(void *context)
{
	const struct attachment *attachment = context;

	return filter_attach(attachment->ifname, attachment->bundle, attachment->options);
}

int xdpml_attach(const char *ifname, const struct xdpml_model *model, const char *const *actions,
		 unsigned int flags)
{
	scoped(strings_free) struct strings assignments = {};

	if (flags & ~(XDPML_DRY_RUN | XDPML_NO_SPARE))
		return fail("the flags %#x need a newer libxdpml", flags);
	while (actions && *actions)
		strings_add(&assignments, *actions++);

	struct attach_options options = {
		.model_name = model->path,
		.actions = assignments,
		.dry_run = flags & XDPML_DRY_RUN,
		.no_spare = flags & XDPML_NO_SPARE,
	};

	return thread_call_apart(attach, &(struct attachment){ ifname, &model->bundle, &options });
}

static int detach(void *ifname)
{
	bool removed;

	return filter_detach(ifname, &removed);
}

int xdpml_detach(const char *ifname)
{
	return thread_call_apart(detach, (void *)ifname);
}

int xdpml_counters(const char *ifname, struct xdpml_counter **counters)
{
	scoped(filter_closep) struct filter *filter = filter_open(ifname);
	struct counters sums;
	int count = 0;

	if (!filter || counters_read(filter, &sums))
		return -1;

	struct counter_list *list = xcalloc(1, sizeof(*list));

	for (int slot = 0; slot < CLASS_SLOTS; slot++) {
		memcpy(list->names[slot], filter->policy->slot_names[slot], CLASS_NAME_BYTES - 1);
		for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
			struct counter counter = sums.by[slot][reason];

			if (counter.packets)
				list->items[count++] = (struct xdpml_counter){
					list->names[slot], reason_name(reason), counter.packets,
					counter.bytes, reason_drops(reason)
				};
		}
	}
	*counters = list->items;
	return count;
}
