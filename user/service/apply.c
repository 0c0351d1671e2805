// SPDX-License-Identifier: BSD-2-Clause
#include "service/apply.h"

#include "base/error.h"
#include "base/thread.h"
#include "service/compare.h"
#include "xdp/attach.h"

static int add_list(const struct filter *filter, const struct section *section, enum list list)
{
	scoped(list_keys_free) struct list_keys keys = {};

	for (size_t i = 0; i < section->keys.count; i++)
		if (list_of_key(&section->keys.items[i]) == list)
			*append(keys.items, keys.count) = section->keys.items[i];
	return lists_add_configured(filter, &keys);
}

static int remove_unlisted(const struct filter *filter, const struct section *section)
{
	scoped(listing_free) struct listing listing = {};
	scoped(list_keys_free) struct list_keys keys = {};

	if (lists_read(filter, &listing))
		return -1;
	/* Backwards, so that a denial goes before the allowance that was its exception. */
	for (size_t i = listing.count; i--;)
		if (listing.items[i].entry.configured &&
		    !section_lists(section, &listing.items[i].key))
			*append(keys.items, keys.count) = listing.items[i].key;
	return keys.count ? lists_remove(filter, &keys, true) : 0;
}

static int set_list(const struct section *section, enum list list)
{
	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter = filter_open_locked(section->interface, &lock);

	if (!filter)
		return -1;
	if (add_list(filter, section, list) ||
	    (list == LIST_DENY && remove_unlisted(filter, section)))
		return fail_in("%s", section->interface);
	return 0;
}

static int update(const struct section *section, bool replace, bool set_lists)
{
	if (set_lists && set_list(section, LIST_ALLOW))
		return -1;
	if (replace && filter_attach(section->interface, &section->bundle, &section->options))
		return -1;
	return set_lists ? set_list(section, LIST_DENY) : 0;
}

static int end_dry_run(const struct section *section)
{
	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter = filter_open_locked(section->interface, &lock);

	if (!filter)
		return -1;
	/* Any later generation is an operator's, who came in between. */
	if (filter->policy->generation == 1)
		__atomic_store_n(&filter->policy->now.deadline, section->settings.deadline,
				 __ATOMIC_RELAXED);
	return 0;
}

/* The lists are the filter's, so it starts as a dry run until the allow list is in it. */
static int attach(const struct section *section)
{
	const char *interface = section->interface;
	struct attach_options options = section->options;

	options.dry_run = options.take_over = true;
	if (options.model_name ? filter_attach(interface, &section->bundle, &options) :
				 filter_attach_bare(interface, &options))
		return -1;
	if (set_list(section, LIST_ALLOW) || end_dry_run(section))
		return -1;
	return set_list(section, LIST_DENY);
}

static int carry_out(void *context)
{
	const struct plan *plan = context;

	return plan->has_filter ? update(plan->section, plan->replace, plan->set_lists) :
				  attach(plan->section);
}

int plan_apply(struct plan plan)
{
	return thread_call_apart(carry_out, &plan);
}
