// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/attach.h"

#include <errno.h>

#include "base/error.h"
#include "lower/lower.h"
#include "xdp/pins.h"
#include "xdp/program.h"

/*
 * A swap that was killed half-way leaves a second, muted program under the dispatcher. Where the
 * pins are out of reach it stays, since the live one would go with it.
 */
static int remove_leftovers(struct hook *hook, const struct filter *live)
{
	if (!pins_are_here(hook))
		return 0;
	for (uint32_t i = hook->n_filters; i-- && hook->n_filters > 1;)
		if (hook->filters[i] != live->program_id && hook_remove(hook, hook->filters[i]))
			return -1;
	return 0;
}

static int install(struct hook *hook, const struct filter *old, const struct bundle *bundle,
		   const struct settings *settings, enum xdp_attach_mode mode)
{
	scoped(program_free) struct program program = {};
	bool was_bare = !hook->id;

	if (!hook->device.is_ethernet)
		return fail(
			"its packets have no Ethernet header; attach to the interface that carries them");
	if (program_prepare(&program, bundle, settings, old) ||
	    (old && remove_leftovers(hook, old)) ||
	    hook_install(hook, program.object, mode, program.shared, program.generation))
		return -1;
	if (old)
		program_hold_state(&program, old);
	if (was_bare && mode == XDP_MODE_UNSPEC && hook->mode == XDP_MODE_SKB)
		device_warn_of_generic_mode(&hook->device);
	return 0;
}

/* A swap removes one program. If that version was killed in one of its own, it left two. */
static int take_over(struct hook *hook, const struct bundle *bundle,
		     const struct settings *settings, enum xdp_attach_mode mode)
{
	const struct hook before = *hook;

	notice("%s: replacing another version's filter, as a reboot would", hook->device.name);
	if (install(hook, NULL, bundle, settings, mode))
		return -1;
	for (uint32_t i = 1; i < before.n_filters && pins_are_here(hook); i++)
		if (hook_remove(hook, before.filters[i]))
			return -1;
	return 0;
}

static int attach(const char *interface, const struct bundle *bundle,
		  const struct attach_options *options, bool replace)
{
	scoped(filter_closep) struct filter *old = NULL;
	struct settings settings;
	struct hook hook;
	autoclose int lock = hook_find_locked(interface, &hook);

	if (lock < 0)
		return -1;
	if (settings_make(bundle, options, &settings))
		return fail_in("%s", options->model_name ?: interface);
	if (filter_find(&hook, &old) && !(options->take_over && errno == EPROTO))
		return fail_in("%s", interface);
	if (old && !replace)
		return 0;
	if (hook.n_filters && !old ? take_over(&hook, bundle, &settings, options->mode) :
				     install(&hook, old, bundle, &settings, options->mode))
		return fail_in("%s", interface);
	return 0;
}

int filter_attach(const char *interface, const struct bundle *bundle,
		  const struct attach_options *options)
{
	return attach(interface, bundle, options, true);
}

int filter_bare_model(struct bundle *bundle)
{
	*bundle = (struct bundle){ .model = model_new(MODEL_TREES, 1, LINK_IDENTITY) };

	/* A lone leaf that says "benign". The other class is there because a decision needs two. */
	bundle_add_class(bundle, "benign");
	bundle_add_class(bundle, "attack");
	model_add_tree(&bundle->model, tree_new(0, 1), xcalloc(1, sizeof(double)), NULL);
	return bundle_lower(bundle);
}

int filter_attach_bare(const char *interface, const struct attach_options *options)
{
	scoped(bundle_free) struct bundle bundle = {};

	return filter_bare_model(&bundle) ?: attach(interface, &bundle, options, false);
}

int filter_rollback(const char *interface)
{
	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter = filter_open_locked(interface, &lock);
	scoped(bundle_free) struct bundle bundle = {};

	if (!filter)
		return -1;

	const struct settings *before = &filter->policy->before;

	if (!before->model_map_id)
		return fail("%s: no model ran before this one; `xdpml detach` takes it off",
			    interface);
	if (filter_model(before, &bundle) ||
	    install(&filter->hook, filter, &bundle, before, XDP_MODE_UNSPEC))
		return fail_in("%s", interface);
	return 0;
}

int filter_detach(const char *interface, bool *removed)
{
	scoped(filter_closep) struct filter *live = NULL;
	struct hook hook;
	autoclose int lock = hook_find_locked(interface, &hook);

	if (lock < 0)
		return -1;
	/* Muted ones go first, or a kill could leave one that looks attached and does nothing. */
	if (hook.n_filters > 1 && !filter_find(&hook, &live) && remove_leftovers(&hook, live))
		return fail_in("%s", interface);
	/* Each turn asks the kernel again, so success means that nothing of ours is left. */
	for (*removed = false; hook.n_filters || hook_is_empty_dispatcher(&hook); *removed = true)
		if (hook_remove(&hook, hook.filters[0]))
			return fail_in("%s", interface);
	return 0;
}

int filter_confirm(const char *interface)
{
	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter = filter_open_locked(interface, &lock);

	if (!filter)
		return -1;
	if (filter_enforcement(filter) == DRY_RUN)
		return fail("%s: this is a dry run, not a trial; attach again without --dry-run",
			    interface);
	/* Whoever can only get in now may be someone whom the trial had locked out. */
	if (filter_enforcement(filter) == TRIAL_OVER)
		return fail("%s: the trial is over, and nothing is being dropped\n"
			    "attach again, and confirm in time",
			    interface);
	__atomic_store_n(&filter->policy->now.deadline, 0, __ATOMIC_RELAXED);
	return 0;
}

int filter_set_actions(const char *interface, const struct strings *assignments)
{
	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter = filter_open_locked(interface, &lock);
	scoped(bundle_free) struct bundle bundle = {};

	if (!filter)
		return -1;

	struct settings changed = filter->policy->now;

	if (!filter_has_model(filter))
		return fail("%s: the filter has no model, and so no classes", interface);
	if (filter_model(&changed, &bundle) ||
	    bundle_parse_actions(&bundle, assignments, changed.actions))
		return fail_in("%s", interface);
	for (uint32_t i = 0; i < bundle.n_classes; i++)
		__atomic_store(&filter->policy->now.actions[i], &changed.actions[i],
			       __ATOMIC_RELAXED);
	return 0;
}
