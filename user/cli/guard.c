// SPDX-License-Identifier: BSD-2-Clause
#include "guard/guard.h"

#include <signal.h>

#include "base/clock.h"
#include "cli/common/running.h"
#include "guard/status.h"
#include "xdp/attach.h"
#include "xdp/lists.h"

static struct guard_options settings;
static struct attach_options attach_options;

static const struct option options[] = {
	{ "above", "RATE", "look for a flood above this many packets a second", option_rate,
	  &settings.above, .required = true },
	{ "dry-run", NULL, "report, and drop nothing", option_flag, &settings.dry_run },
	{ "baseline", "CAPTURE...", "take peacetime from these, not from what was saved",
	  option_append, &settings.baseline, option_append },
	{ "reset-baseline", NULL, "forget the saved baseline", option_flag,
	  &settings.reset_baseline },
	{ "per-source", "RATE", "what each source known from peacetime may still send (1k)",
	  option_rate, &settings.per_source },
	{ "hold", "TIME", "how long a rule outlasts its flood (10s)", option_duration,
	  &settings.hold },
	{ "state", "DIR", "where baselines and events are kept (" GUARD_STATE_FOLDER ")",
	  option_text, &settings.state },
	{ "on-event", "PROGRAM [ARG...]", "run it for each event, with the JSON on stdin",
	  option_append, &settings.on_event, option_append },
	{ "mode", "MODE", "native, generic, or auto: native if the driver has it", option_mode,
	  &attach_options.mode },
	{ "json", NULL, "print each event as a line of JSON", option_flag, &settings.json },
	{},
};

/* Sets `own` to the program's id if there was no filter before. */
static int attach_if_none(const char *interface, uint32_t *own)
{
	struct hook hook;

	if (hook_find(interface, &hook))
		return -1;
	if (hook.n_filters)
		return 0;
	if (filter_attach_bare(interface, &attach_options) || hook_refresh(&hook))
		return -1;
	*own = hook.filters[0];
	return 0;
}

/* Unless it has since got a model, an entry in a list, or another guard. */
static int detach_own(const char *interface, uint32_t own)
{
	autoclose int lock = -1;
	scoped(filter_closep) struct filter *filter = filter_open_locked(interface, &lock);
	scoped(listing_free) struct listing listing = {};
	scoped(json_object_putp) struct json_object *other = NULL;

	if (!filter || filter->program_id != own)
		return 0;
	if (lists_read(filter, &listing))
		return -1;
	other = guard_status_json(filter);
	return listing.count || other ? 0 : hook_remove(&filter->hook, own);
}

static int attach_model(const char *interface, const struct bundle *bundle, const char *path)
{
	autofree char *full_path = realpath(path, NULL);
	struct attach_options with_model = attach_options;

	with_model.model_name = full_path ?: path;
	with_model.dry_run = settings.dry_run;
	return filter_attach(interface, bundle, &with_model);
}

static int watch(struct guard *guard, const sigset_t *stop_signals)
{
	for (uint64_t next; !guard_step(guard, &next);) {
		struct timespec timeout = time_until(next, kernel_now());

		if (sigtimedwait(stop_signals, NULL, &timeout) > 0)
			return 0;
	}
	return -1;
}

/* The model comes after the start, so that a guard that cannot start replaces nothing. */
static int guard_until_stopped(const char *interface, const struct bundle *bundle, const char *path,
			       const sigset_t *stop_signals)
{
	struct guard *guard = guard_start(interface, &settings);

	if (!guard)
		return -1;

	int result =
		path && attach_model(interface, bundle, path) ? -1 : watch(guard, stop_signals);

	guard_stop(guard);
	return result;
}

static sigset_t block_stop_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal would arrive even under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

static int run(const struct strings *operands)
{
	const char *interface = operands->items[0];
	const char *path = operands->count > 1 ? operands->items[1] : NULL;
	scoped(bundle_free) struct bundle bundle = {};
	uint32_t own = 0;

	if (check_interface_first(operands) || guard_check_options(&settings))
		return -EXIT_USAGE;
	if (path && bundle_load(&bundle, path))
		return -1;

	sigset_t stop_signals = block_stop_signals();

	if (attach_if_none(interface, &own))
		return -1;

	int result = guard_until_stopped(interface, &bundle, path, &stop_signals);
	autofree char *cause = xstrdup(error_message());

	if (own && detach_own(interface, own))
		warning("%s: the filter stays attached: %s", interface, error_message());
	return result ? fail_again(cause) : 0;
}

const struct command guard_command = {
	.name = "guard",
	.usage = "IFACE [MODEL] --above RATE [OPTIONS]",
	.summary = "learn floods as they come, and drop them",
	.details =
		"It learns peacetime while it runs, and needs no model. Its rules end with it. A filter\n"
		"that it attached goes too, unless that has a model or an entry in a list.",
	.options = options,
	.min_operands = 1,
	.max_operands = 2,
	.run = run,
};
