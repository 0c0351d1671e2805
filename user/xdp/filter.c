// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/filter.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"
#include "xdp/kernel.h"

#define OPEN_TRIES 5

const char *const filter_map_names[MAP_COUNT] = {
	[MAP_POLICY] = ".data.policy", [MAP_SHARED_STATE] = ".data.shared",
	[MAP_CPUS] = "xdpml_cpus",     [MAP_LISTS] = "xdpml_lists",
	[MAP_TAPS] = "xdpml_taps",     [MAP_RULES] = "xdpml_rules",
};

static int open_maps(struct filter *filter)
{
	uint32_t ids[MAX_PROGRAM_MAPS] = {}, count = kernel_program_maps(filter->program, ids),
		 found = 0;
	uint32_t sizes[MAP_COUNT] = {};

	if (!count)
		return fail("cannot open the attached program: %m");
	for (uint32_t i = 0; i < count; i++) {
		autoclose int fd = bpf_map_get_fd_by_id(ids[i]);
		struct bpf_map_info info = {};

		if (kernel_info(fd, &info, sizeof(info)))
			return fail("cannot open the attached program's maps: %m");
		if (!strcmp(info.name, QUESTIONS_MAP))
			filter->questions = take_descriptor(&fd);
		for (int piece = 0; piece < STATE_PIECES; piece++)
			if (!strcmp(info.name, state_map_names[piece]))
				filter->state_maps[piece] = take_descriptor(&fd);
		for (int map = 0; map < MAP_COUNT; map++) {
			if (!strcmp(info.name, filter_map_names[map])) {
				filter->maps[map] = take_descriptor(&fd);
				sizes[map] = info.value_size;
				found++;
			}
		}
	}

	if (found == MAP_COUNT && sizes[MAP_POLICY] == sizeof(struct policy) &&
	    sizes[MAP_SHARED_STATE] == sizeof(struct shared) &&
	    sizes[MAP_CPUS] == sizeof(struct cpu_state)) {
		filter->policy = area_map(filter->maps[MAP_POLICY], sizeof(struct policy));
		filter->shared = area_map(filter->maps[MAP_SHARED_STATE], sizeof(struct shared));
		if (!filter->policy || !filter->shared)
			return -1;
		if (filter->policy->abi == FILTER_ABI)
			return 0;
	}
	errno = EPROTO;
	return fail("another version of xdpml attached the filter, and this one cannot read it\n"
		    "it goes on filtering; detach it and attach again to manage it from here");
}

static struct filter *open_program(const struct hook *hook, uint32_t id)
{
	scoped(filter_closep) struct filter *filter = xcalloc(1, sizeof(*filter));

	filter->hook = *hook;
	filter->program_id = id;
	filter->program = bpf_prog_get_fd_by_id(id);
	for (int i = 0; i < MAP_COUNT; i++)
		filter->maps[i] = -1;
	for (int i = 0; i < STATE_PIECES; i++)
		filter->state_maps[i] = -1;
	filter->questions = -1;
	return open_maps(filter) ? NULL : take(filter);
}

int filter_find(const struct hook *hook, struct filter **found)
{
	*found = NULL;
	for (uint32_t i = hook->n_filters; i--;) {
		scoped(filter_closep) struct filter *filter = open_program(hook, hook->filters[i]);

		if (!filter)
			return -1;
		if (!i || filter->shared->muted_generation != filter->policy->generation) {
			*found = take(filter);
			break;
		}
	}
	return 0;
}

static int fail_not_attached(const struct hook *hook)
{
	if (hook_is_empty_dispatcher(hook))
		return fail(
			"nothing filters: libxdp's dispatcher lost its pins, and passes everything\n"
			"attach again, with a bpffs that stays mounted or with none");
	if (hook->id)
		return fail("xdpml is not attached, though the XDP program \"%s\" is", hook->name);
	return fail("xdpml is not attached; nothing filters");
}

int filter_find_unlocked(struct hook *hook, struct filter **filter)
{
	for (int tries = 1; filter_find(hook, filter); tries++)
		if (errno != ENOENT || tries == OPEN_TRIES || hook_refresh(hook))
			return fail_in("%s", hook->device.name);
	return 0;
}

static struct filter *open_hook(struct hook *hook)
{
	struct filter *filter;

	if (!filter_find_unlocked(hook, &filter) && !filter) {
		fail_not_attached(hook);
		error_prefix("%s", hook->device.name);
	}
	return filter;
}

struct filter *filter_open(const char *interface)
{
	struct hook hook;

	return hook_find(interface, &hook) ? NULL : open_hook(&hook);
}

struct filter *filter_open_locked(const char *interface, int *lock)
{
	struct hook hook;

	*lock = hook_find_locked(interface, &hook);
	return *lock < 0 ? NULL : open_hook(&hook);
}

int filter_refresh(struct filter *filter, bool *changed)
{
	struct hook hook = filter->hook;

	*changed = false;
	if (hook_refresh(&hook))
		return fail_in("%s", hook.device.name);
	if (hook.n_filters == 1 && hook.filters[0] == filter->program_id)
		return 0;

	scoped(filter_closep) struct filter *other = open_hook(&hook);

	if (!other)
		return -1;
	if (other->shared->secret != filter->shared->secret)
		return fail("%s: xdpml was detached", hook.device.name);

	struct filter old = *filter;

	*changed = other->program_id != filter->program_id;
	*filter = *other;
	*other = old;
	return 0;
}

void filter_close(struct filter *filter)
{
	int saved_errno = errno;

	if (filter->policy)
		munmap(filter->policy, sizeof(*filter->policy));
	if (filter->shared)
		munmap(filter->shared, sizeof(*filter->shared));
	for (int i = 0; i < MAP_COUNT; i++)
		close_descriptor(&filter->maps[i]);
	for (int i = 0; i < STATE_PIECES; i++)
		close_descriptor(&filter->state_maps[i]);
	close_descriptor(&filter->questions);
	close_descriptor(&filter->program);
	free(filter);
	errno = saved_errno;
}

int filter_model_bytes(const struct settings *settings, struct buffer *bytes)
{
	autoclose int fd = bpf_map_get_fd_by_id(settings->model_map_id);

	return area_read(fd, bytes);
}

int filter_model(const struct settings *settings, struct bundle *bundle)
{
	scoped(buffer_free) struct buffer bytes = {};

	return filter_model_bytes(settings, &bytes) ?: bundle_decode(bundle, bytes.data, bytes.len);
}

enum enforcement filter_enforcement(const struct filter *filter)
{
	uint64_t deadline = filter->policy->now.deadline;

	if (!deadline)
		return ENFORCING;
	if (deadline == DEADLINE_DRY_RUN)
		return DRY_RUN;
	return kernel_now() < deadline ? TRIAL_RUNNING : TRIAL_OVER;
}

bool filter_is_enforcing(const struct filter *filter)
{
	enum enforcement enforcement = filter_enforcement(filter);

	return enforcement == ENFORCING || enforcement == TRIAL_RUNNING;
}

struct cpu_state *filter_cpu_states(const struct filter *filter)
{
	autofree struct cpu_state *states = xcalloc(filter->policy->cpus, sizeof(*states));
	uint32_t zero = 0;

	if (bpf_map_lookup_elem(filter->maps[MAP_CPUS], &zero, states))
		return fail_null("cannot read the counters: %m");
	return take(states);
}

bool filter_flows(const struct filter *filter, struct flow_totals *totals)
{
	const struct state_config *config = &filter->policy->state;

	return (config->kept & STATE_FLOWS) &&
	       !state_read_flows(filter->state_maps[PIECE_FLOWS], config, totals);
}

static uint64_t memory_of(int fd)
{
	autofree char *path = xasprintf("/proc/self/fdinfo/%d", fd);
	FILE *info = fopen(path, "re");
	uint64_t bytes = 0;
	char line[128];

	while (info && fgets(line, sizeof(line), info))
		if (!strncmp(line, "memlock:", strlen("memlock:")))
			bytes = strtoull(line + strlen("memlock:"), NULL, 10);
	if (info)
		fclose(info);
	return bytes;
}

uint64_t filter_memory(const struct filter *filter)
{
	uint32_t ids[MAX_PROGRAM_MAPS] = {}, count = kernel_program_maps(filter->program, ids);
	uint64_t bytes = memory_of(filter->program);

	for (uint32_t i = 0; i < count; i++) {
		autoclose int fd = bpf_map_get_fd_by_id(ids[i]);
		struct bpf_map_info info = {};

		if (kernel_info(fd, &info, sizeof(info)))
			continue;
		/* Older kernels count a trie as full, and a per-CPU array for one CPU. */
		if (info.type == BPF_MAP_TYPE_PERCPU_ARRAY)
			bytes += (uint64_t)info.value_size * filter->policy->cpus;
		else if (info.type != BPF_MAP_TYPE_LPM_TRIE)
			bytes += memory_of(fd);
	}
	return bytes;
}
