// SPDX-License-Identifier: BSD-2-Clause
/* meter -> defence -> enforcer, with peacetime going to the baseline and events to the journal. */
#include "guard/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "guard/defence.h"
#include "guard/enforcer.h"
#include "guard/journal.h"
#include "guard/peace.h"
#include "xdp/counters.h"
#include "xdp/kernel.h"

#define STEP_NS (NS_PER_SECOND / 25)
#define REFRESH_NS NS_PER_SECOND
/* A baseline is saved each time its age doubles, within these bounds. */
#define MIN_SAVE_SECONDS 10
#define MAX_SAVE_SECONDS 600

#define DEFAULT_PER_SOURCE 1000
#define DEFAULT_HOLD_NS (10 * NS_PER_SECOND)
/* Fewer packets than this make too small a sample. */
#define MIN_ABOVE 100
/* However low `above` is, it takes so many times peacetime to make a surge. */
#define MIN_SURGE_RATIO 1.5
/* This share of `above` goes into the baseline unquestioned. */
#define HARMLESS_SHARE 0.1
/* A surge is reported once, unless it has been gone for this long. */
#define SURGE_GAP_NS (60 * NS_PER_SECOND)

#define CLAIMS_PATH LOCK_FOLDER "/guards"

struct guard {
	char *interface;
	struct filter *filter;
	int claim;
	struct folder folder;
	struct journal *journal;
	struct meter meter;
	struct peace peace;
	struct defence defence;
	struct enforcer enforcer;

	/* Of the last whole period. */
	double rate;
	uint64_t step_at, refresh_at, save_at, quiet_about_surges_until;
	uint64_t attacks, attack_began, dropped_before;
};

static double threshold_of(const struct guard *guard)
{
	return fmax((double)guard->enforcer.above,
		    MIN_SURGE_RATIO * guard->peace.baseline.sample.rate);
}

struct guard_state guard_state(const struct guard *guard)
{
	const struct baseline *baseline = &guard->peace.baseline;

	return (struct guard_state){
		.rate = guard->rate,
		.threshold = threshold_of(guard),
		.baseline_rate = baseline->sample.rate,
		.baseline_packets = baseline->sample.count,
		.generic_baseline = baseline_is_generic(baseline),
		.rules = guard->defence.rules.count,
		.attacks = guard->attacks,
	};
}

static void report(struct guard *guard, enum event_kind kind, const struct period *evidence)
{
	struct event event = {
		.kind = kind,
		.interface = guard->interface,
		.tunnels = guard->filter->policy->tunnels,
		.state = guard_state(guard),
		.dry_run = guard->enforcer.dry_run || !filter_is_enforcing(guard->filter),
		.rules = guard->defence.rules,
		.seconds = (double)(kernel_now() - guard->attack_began) / NS_PER_SECOND,
		.dropped = count_growth(guard->dropped_before, guard->meter.dropped),
	};

	clock_gettime(CLOCK_REALTIME, &event.time);
	journal_record(guard->journal, &event, evidence);
}

static int enforce(struct guard *guard, enum defence_change change, bool was_attacked)
{
	const struct rules *rules = &guard->defence.rules;
	enum event_kind kind = rules->count ? EVENT_RETIRE : EVENT_END;

	if (change == DEFENCE_LEARNED)
		kind = was_attacked ? EVENT_CHANGE : EVENT_ATTACK;
	if (kind == EVENT_ATTACK) {
		guard->attacks++;
		guard->attack_began = guard->meter.period_start;
		guard->dropped_before = guard->meter.dropped;
		peace_break(&guard->peace);
	}
	if (enforcer_install(&guard->enforcer, rules, &guard->defence.regulars))
		return fail_in("%s", guard->interface);
	report(guard, kind, change == DEFENCE_LEARNED ? &guard->meter.period : NULL);
	return 0;
}

static void keep_peace(struct guard *guard, uint64_t now)
{
	const struct period *period = &guard->meter.period;

	if (guard->rate > threshold_of(guard) && guard->defence.learned_at == now) {
		if (now > guard->quiet_about_surges_until)
			report(guard, EVENT_SURGE, NULL);
		guard->quiet_about_surges_until = now + SURGE_GAP_NS;
	}
	peace_observe(&guard->peace, &period->sample, period->seconds,
		      HARMLESS_SHARE * (double)guard->enforcer.above);
}

static int judge_period(struct guard *guard, uint64_t now)
{
	const struct sample *sample = &guard->meter.period.sample;
	bool was_attacked = guard->defence.rules.count;
	double threshold = threshold_of(guard);
	enum defence_change change =
		defence_review(&guard->defence, &guard->peace.baseline, sample, threshold, now);

	guard->rate = sample->rate;
	if (change != DEFENCE_SAME && enforce(guard, change, was_attacked))
		return -1;
	if (change == DEFENCE_SAME && !was_attacked)
		keep_peace(guard, now);
	meter_begin_period(&guard->meter, guard->rate > threshold || (guard->defence.rules.count &&
								      guard->rate > threshold / 2));
	return 0;
}

static int do_chores(struct guard *guard, uint64_t now)
{
	const struct baseline *baseline = &guard->peace.baseline;
	bool replaced;

	if (now >= guard->save_at) {
		double seconds = fmin(fmax(baseline->seconds, MIN_SAVE_SECONDS), MAX_SAVE_SECONDS);

		journal_save_baseline(guard->journal, baseline);
		guard->save_at = now + (uint64_t)(seconds * NS_PER_SECOND);
	}
	if (now < guard->refresh_at)
		return 0;
	guard->refresh_at = now + REFRESH_NS;
	return filter_refresh(guard->filter, &replaced);
}

static int step(struct guard *guard, uint64_t now)
{
	struct meter *meter = &guard->meter;

	enforcer_renew(&guard->enforcer);
	if (do_chores(guard, now) || meter_read(meter))
		return -1;
	/* What was sampled before the surge would water its sample down. */
	if (!meter->alert && meter->rate > threshold_of(guard))
		meter_begin_period(meter, true);
	return meter_period_is_over(meter) ? judge_period(guard, now) : 0;
}

int guard_step(struct guard *guard, uint64_t *next)
{
	uint64_t now = kernel_now();

	if (now >= guard->step_at) {
		guard->step_at = now + STEP_NS;
		if (step(guard, now))
			return -1;
	}
	*next = guard->step_at;
	return 0;
}

/* Locks the byte whose offset is the id of the filter's state, which no other filter has. */
static int claim(struct guard *guard)
{
	struct bpf_map_info info = {};

	if (kernel_info(guard->filter->maps[MAP_SHARED_STATE], &info, sizeof(info)))
		return fail("%s: %m", guard->interface);

	struct flock lock = { .l_type = F_WRLCK, .l_start = info.id, .l_len = 1 };

	guard->claim = lock_file_open(CLAIMS_PATH);
	if (guard->claim < 0)
		return -1;
	if (!fcntl(guard->claim, F_OFD_SETLK, &lock))
		return 0;
	return errno == EAGAIN ? fail("%s: another guard is watching it", guard->interface) :
				 fail(CLAIMS_PATH ": %m");
}

static int open_folder(struct guard *guard, const struct guard_options *options)
{
	if (folder_open(&guard->folder, options->state ?: GUARD_STATE_FOLDER, guard->interface))
		return fail_hint("choose another folder for guard's state");
	return 0;
}

static int load_baseline(struct guard *guard, const struct guard_options *options)
{
	struct baseline *baseline = &guard->peace.baseline;
	const char *path = guard->folder.baseline;

	if (options->baseline.count)
		return baseline_read_captures(baseline, &options->baseline,
					      guard->filter->policy->tunnels);
	/* Whoever starts guard may be under attack, so a bad file does not stand in the way. */
	if (!options->reset_baseline && !access(path, F_OK) && baseline_load(baseline, path))
		warning("%s; starting a new one", error_message());
	return 0;
}

int guard_check_options(const struct guard_options *options)
{
	if (options->above < MIN_ABOVE)
		return fail("guard needs a threshold of at least %d packets a second", MIN_ABOVE);
	return 0;
}

static void release(struct guard *guard)
{
	enforcer_remove(&guard->enforcer);
	meter_close(&guard->meter);
	journal_close(guard->journal);
	folder_close(&guard->folder);
	close_descriptor(&guard->claim);
	filter_closep(&guard->filter);
	rules_free(&guard->defence.rules);
	peace_free(&guard->peace);
	free(guard->interface);
	free(guard);
}
DEFINE_CLEANUP(struct guard *, release)

static int prepare(struct guard *guard, const struct guard_options *options)
{
	if (claim(guard) || open_folder(guard, options) || load_baseline(guard, options))
		return -1;
	guard->journal = journal_open(&guard->folder, guard->interface, options);
	if (!guard->journal || meter_open(&guard->meter, guard->filter))
		return -1;
	/* An empty set shows `status` that a guard is there, and ends a killed guard's rules. */
	if (enforcer_install(&guard->enforcer, &guard->defence.rules, &guard->defence.regulars))
		return fail_in("%s", guard->interface);
	if (options->reset_baseline && unlink(guard->folder.baseline) && errno != ENOENT)
		return fail("%s: %m", guard->folder.baseline);
	return 0;
}

struct guard *guard_start(const char *interface, const struct guard_options *options)
{
	struct filter *filter = guard_check_options(options) ? NULL : filter_open(interface);

	if (!filter)
		return NULL;

	scoped(releasep) struct guard *guard = xcalloc(1, sizeof(*guard));

	guard->interface = xstrdup(filter->hook.device.name);
	guard->filter = filter;
	guard->claim = guard->folder.fd = -1;
	guard->defence.hold = options->hold ?: DEFAULT_HOLD_NS;
	guard->defence.regulars.per_source = options->per_source ?: DEFAULT_PER_SOURCE;
	guard->enforcer = (struct enforcer){ filter, options->above, options->dry_run };
	if (prepare(guard, options))
		return NULL;
	guard->step_at = kernel_now() + STEP_NS;
	report(guard, EVENT_START, NULL);
	return take(guard);
}

void guard_stop(struct guard *guard)
{
	enforcer_remove(&guard->enforcer);
	if (guard->defence.rules.count) {
		rules_free(&guard->defence.rules);
		report(guard, EVENT_END, NULL);
	}
	journal_save_baseline(guard->journal, &guard->peace.baseline);
	report(guard, EVENT_STOP, NULL);
	release(guard);
}
