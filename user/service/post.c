// SPDX-License-Identifier: BSD-2-Clause
#include "service/post.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "service/apply.h"
#include "service/compare.h"
#include "service/second.h"
#include "service/sentry.h"

#define RETRY_INTERVAL (10 * NS_PER_SECOND)
#define EVERYTHING (DIFFERS_IN_PROGRAM | DIFFERS_IN_LISTS)

static void complain(struct post *post)
{
	if (post->complaint && !strcmp(post->complaint, error_message()))
		return;
	free(post->complaint);
	post->complaint = xstrdup(error_message());
	warning("%s", error_message());
}

static void stop_guard(struct post *post)
{
	if (post->guard)
		sentry_stop(take(post->guard));
}

void post_leave(struct post *post)
{
	if (post->second)
		second_stop(take(post->second));
	stop_guard(post);
	free(take(post->complaint));
}

void post_set_section(struct post *post, const struct section *section, bool asked)
{
	unsigned int changes = post->section ? section_compare(section, post->section) : EVERYTHING;

	if (changes & DIFFERS_IN_GUARD)
		stop_guard(post);
	if (changes & DIFFERS_IN_MODEL)
		post->drop_model = post->section && !section->options.model_name;
	post->pending |= changes & EVERYTHING;
	post->may_attach |= asked && (changes || post->pending);
	/* This puts back what was taken off by hand, but never undoes a rollback. */
	if (asked && post->secret)
		post->pending |= DIFFERS_IN_LISTS;
	post->retry_at = post->guard_retry_at = 0;
	post->section = section;
	free(take(post->complaint));
}

static bool needs_replacing(const struct post *post, const struct filter *filter)
{
	const struct section *section = post->section;

	/* A section with no model has no quarrel with one that an operator attached. */
	if (!section->options.model_name && filter_has_model(filter) && !post->drop_model)
		return false;
	return post->pending & DIFFERS_IN_PROGRAM && section_compare_running(section, filter);
}

static int apply(struct post *post, const struct filter *filter)
{
	const struct section *section = post->section;
	bool replace = !filter || needs_replacing(post, filter);
	bool set_lists = post->pending & DIFFERS_IN_LISTS;

	if (plan_apply((struct plan){ section, filter != NULL, replace, set_lists }))
		return -1;
	if (replace)
		notice("%s: attached %s%s", section->interface,
		       section->options.model_name ?: "a filter with no model",
		       section->options.dry_run ? " as a dry run" : "");
	else
		notice("%s: kept the running program%s", section->interface,
		       set_lists ? ", and set its lists" : "");
	post->pending = 0;
	post->drop_model = post->may_attach = false;
	free(take(post->complaint));
	return 0;
}

/* A filter that someone attached anew has empty lists, and a guard must not start without them. */
static void note_filter(struct post *post, const struct filter *filter)
{
	uint64_t secret = filter ? filter->shared->secret : 0;

	if (secret == post->secret)
		return;
	post->secret = secret;
	post->retry_at = post->guard_retry_at = 0;
	stop_guard(post);
	if (filter)
		post->pending = DIFFERS_IN_LISTS;
	else if (!post->may_attach)
		notice("%s: detached by hand; leaving it so", post->section->interface);
}

static void note_interface(struct post *post, int index, const struct filter *filter)
{
	if (index == post->index)
		return;
	stop_guard(post);
	post->index = index;
	post->secret = filter ? filter->shared->secret : 0;
	post->pending = EVERYTHING;
	post->may_attach = true;
	post->retry_at = post->guard_retry_at = 0;
}

static int look(struct post *post, struct filter **filter)
{
	const char *interface = post->section->interface;
	struct hook hook;

	if (!if_nametoindex(interface)) {
		note_interface(post, 0, NULL);
		return fail("%s: no such interface; waiting for it", interface);
	}
	if (hook_find(interface, &hook))
		return -1;

	bool may_take_over = post->may_attach || hook.device.index != post->index;

	/* After an upgrade, the old version's filter counts as none. */
	if (filter_find_unlocked(&hook, filter) && !(errno == EPROTO && may_take_over))
		return -1;
	note_interface(post, hook.device.index, *filter);
	return 0;
}

static void catch_up(struct post *post, const struct filter *filter)
{
	scoped(filter_closep) struct filter *attached = NULL;

	if (apply(post, filter)) {
		complain(post);
		/* A running filter waits for a reload: by a retry it might be an operator's. */
		post->retry_at = filter ? UINT64_MAX : kernel_now() + RETRY_INTERVAL;
	}
	if (!filter && !look(post, &attached) && attached)
		post->secret = attached->shared->secret;
}

static int tidy(const struct post *post)
{
	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter =
		filter_open_locked(post->section->interface, &lock);

	return filter ? lists_tidy(filter) : -1;
}

static int start_guard(struct post *post)
{
	post->guard_retry_at = kernel_now() + RETRY_INTERVAL;
	post->guard = sentry_start(post->section->interface, &post->section->guard);
	return post->guard ? 0 : -1;
}

static int tend_second(struct post *post)
{
	const struct section *section = post->section;
	scoped(filter_closep) struct filter *filter = NULL;

	if (!post->second && !section->second_path)
		return 0;
	if (look(post, &filter))
		return -1;
	if (post->second && !second_serves(post->second, filter))
		second_stop(take(post->second));
	/* Only the config's own models are known to fit each other. */
	if (post->second || !filter || !section->second_path ||
	    (section_compare_running(section, filter) & DIFFERS_IN_MODEL))
		return 0;
	post->second = second_start(filter, &section->second);
	return post->second ? 0 : -1;
}

void post_tend(struct post *post)
{
	scoped(filter_closep) struct filter *filter = NULL;

	if (post->guard && sentry_check(post->guard)) {
		complain(post);
		stop_guard(post);
	}
	if (look(post, &filter)) {
		complain(post);
		return;
	}
	note_filter(post, filter);
	if (post->pending && (filter || post->may_attach) && kernel_now() >= post->retry_at)
		catch_up(post, filter);

	if (post->secret && post->section->guard.above && !post->guard &&
	    !(post->pending & DIFFERS_IN_LISTS) && kernel_now() >= post->guard_retry_at &&
	    start_guard(post))
		complain(post);
	if (tend_second(post))
		complain(post);
	if (filter && lists_need_tidying(filter) && tidy(post))
		complain(post);
}
