// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/program.h"

#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "base/error.h"
#include "xdp/settings.h"
#include "xdp/state.h"

#include <filter.skel.h>
#include <stateful.skel.h>

/* For the caches and the states of all CPUs together, however many there are. */
#define PER_CPU_BUDGET (16UL << 20)

static uint64_t random_word(void)
{
	uint64_t word;

	arc4random_buf(&word, sizeof(word));
	return word;
}

static int create_cpu_states(uint32_t cpus)
{
	autofree struct cpu_state *states = xcalloc(cpus, sizeof(*states));
	autoclose int fd = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, filter_map_names[MAP_CPUS],
					  sizeof(uint32_t), sizeof(*states), 1, NULL);
	uint32_t zero = 0;

	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		states[cpu].workspace.cpu = cpu;
		states[cpu].random = random_word();
	}
	if (fd < 0 || bpf_map_update_elem(fd, &zero, states, 0))
		return fail("the kernel refused the per-CPU map: %m");
	return take_descriptor(&fd);
}

static int new_cpu_states(struct program *program, uint32_t cpus)
{
	autoclose int fd = create_cpu_states(cpus);

	return fd < 0 ? -1 : object_give_map(program->object, filter_map_names[MAP_CPUS], fd);
}

static int use_shared(struct program *program, int fd)
{
	program->shared = fd < 0 ? NULL : area_map(fd, sizeof(struct shared));
	return program->shared ?
		       object_give_map(program->object, filter_map_names[MAP_SHARED_STATE], fd) :
		       -1;
}

/* False if the slots ran out. */
static bool assign_slot(struct policy *policy, uint32_t class, const char *name)
{
	uint32_t slot = 1;

	while (slot < CLASS_SLOTS && *policy->slot_names[slot] &&
	       strncmp(policy->slot_names[slot], name, CLASS_NAME_BYTES - 1) != 0)
		slot++;
	if (slot == CLASS_SLOTS)
		return false;
	snprintf(policy->slot_names[slot], CLASS_NAME_BYTES, "%s", name);
	policy->slot_of_class[class] = slot;
	return true;
}

static bool assign_slots(struct policy *policy, const struct bundle *bundle)
{
	for (uint32_t class = 0; class < bundle->n_classes; class ++)
		if (!assign_slot(policy, class,
				 *bundle->classes[class].name ? bundle->classes[class].name : "-"))
			return false;
	return !policy->now.second.unsure_lead || assign_slot(policy, UNSURE_CLASS, UNSURE_NAME);
}

/* libbpf makes the maps that need nothing in them. */
static int start_state(struct program *program, struct policy *policy, const struct bundle *bundle)
{
	autoclose int shared =
		area_create(filter_map_names[MAP_SHARED_STATE], sizeof(struct shared));

	if (use_shared(program, shared))
		return -1;
	program->shared->secret = random_word();
	assign_slots(policy, bundle);
	return new_cpu_states(program, policy->cpus);
}

static int take_over_state(struct program *program, struct policy *policy,
			   const struct bundle *bundle, const struct filter *old)
{
	if (use_shared(program, old->maps[MAP_SHARED_STATE]))
		return -1;
	for (int map = MAP_CPUS; map < MAP_COUNT; map++)
		if (object_give_map(program->object, filter_map_names[map], old->maps[map]))
			return -1;

	memcpy(policy->slot_names, old->policy->slot_names, sizeof(policy->slot_names));
	if (assign_slots(policy, bundle))
		return 0;
	warning("the counters start again: they have room for %d class names", MAX_FILTER_CLASSES);
	memset(policy->slot_names, 0, sizeof(policy->slot_names));
	assign_slots(policy, bundle);
	return new_cpu_states(program, policy->cpus);
}

/* The kernel keeps model.bin, so that status and rollback do not depend on any file. */
static int store_models(struct program *program, struct policy *policy, const struct bundle *bundle)
{
	scoped(buffer_free) struct buffer file = bundle_encode(bundle);
	autoclose int model = area_create_constant("xdpml_model", file.data, file.len);
	autoclose int previous = bpf_map_get_fd_by_id(policy->before.model_map_id);
	struct bpf_map_info info = {};

	if (model < 0)
		return -1;
	if (kernel_info(model, &info, sizeof(info)))
		return fail("cannot read a map: %m");
	policy->now.model_map_id = info.id;
	return object_give_map(program->object, "xdpml_model", model) ?:
		       object_give_map(program->object, "xdpml_previous",
				       previous < 0 ? model : previous);
}

static uint32_t state_needed(const struct bundle *bundle, const struct settings *settings)
{
	return schema_state(&bundle->schema) | settings->second.state;
}

/* The same secret gives the same hashes, so the state that both models read carries on. */
static int give_state(struct program *program, struct policy *policy, const struct bundle *bundle,
		      const struct filter *old)
{
	uint32_t n_flows = policy->now.n_flows ?: old ? old->policy->state.n_flows : DEFAULT_FLOWS;

	policy->now.n_flows = n_flows;
	policy->state = state_config_new(state_needed(bundle, &policy->now), policy->cpus, n_flows,
					 program->shared->secret);
	policy->state.verdicts = bundle_verdict_rules(bundle);
	policy->state.verdicts.unsure_lead = policy->now.second.unsure_lead;
	policy->state.verdicts.generation = policy->generation;
	program->state = policy->state;
	if (!policy->state.kept)
		return 0;
	if (old && old->state_maps[PIECE_FLOWS] >= 0 && (policy->state.kept & STATE_FLOWS) &&
	    n_flows != old->policy->state.n_flows)
		warning("the flows start again, in a table of the new size");
	return state_prepare(program->object, &policy->state, old ? old->state_maps : NULL);
}

int program_prepare_object(struct program *program, struct bpf_object *object,
			   const struct bundle *bundle, const struct settings *settings,
			   const struct filter *old)
{
	int cpus = libbpf_num_possible_cpus();
	struct policy policy = {
		.abi = FILTER_ABI,
		.generation = old ? old->policy->generation + 1 : 1,
		.cpus = cpus,
		.now = *settings,
		.before = old ? old->policy->now : (struct settings){},
		.tunnels = bundle->schema.tunnels,
		.attached_at = time(NULL),
	};

	program->object = object;
	program->generation = policy.generation;
	if (!object || cpus < 0)
		return fail("libbpf: %m");
	if ((old ? take_over_state(program, &policy, bundle, old) :
		   start_state(program, &policy, bundle)) ||
	    store_models(program, &policy, bundle) || give_state(program, &policy, bundle, old))
		return -1;
	return object_set_value(object, filter_map_names[MAP_POLICY], &policy, sizeof(policy)) ?:
		       object_set_value(object, TUNNELS_SECTION, &policy.tunnels,
					sizeof(policy.tunnels));
}

static int emit_for_filter(const struct bundle *bundle, const struct settings *settings,
			   struct emitted *emitted)
{
	struct emit_target target = { .slots = PIPELINE_SLOTS,
				      .lead = settings->second.unsure_lead,
				      .cpus = MAX(libbpf_num_possible_cpus(), 1) };
	size_t states = target.cpus * sizeof(struct cpu_state);

	if (settings->cache && states < PER_CPU_BUDGET)
		target.cache_bytes = PER_CPU_BUDGET - states;
	return emit_pipeline(bundle, &target, emitted);
}

int program_check_size(const struct bundle *bundle)
{
	scoped(emitted_free) struct emitted emitted = {};

	return emit_for_filter(bundle, &(struct settings){ .cache = true }, &emitted);
}

int program_prepare(struct program *program, const struct bundle *bundle,
		    const struct settings *settings, const struct filter *old)
{
	scoped(emitted_free) struct emitted emitted = {};
	size_t size;
	const void *elf = state_needed(bundle, settings) ? stateful_bpf__elf_bytes(&size) :
							   filter_bpf__elf_bytes(&size);

	if (emit_for_filter(bundle, settings, &emitted) ||
	    program_prepare_object(program, bpf_object__open_mem(elf, size, NULL), bundle, settings,
				   old))
		return -1;

	struct bpf_program *filter = bpf_object__next_program(program->object, NULL);

	/* As a flag, because libxdp does not see it in a section's name. */
	bpf_program__set_flags(filter, BPF_F_XDP_HAS_FRAGS);
	return splice_pipeline(filter, &emitted, &program->spliced);
}

int program_load(struct program *program)
{
	if (bpf_object__load(program->object))
		return fail_to_load();
	return bpf_program__fd(bpf_object__next_program(program->object, NULL));
}

void program_hold_state(const struct program *program, const struct filter *old)
{
	int fd = bpf_program__fd(bpf_object__next_program(program->object, NULL));
	/* What the old program only held has all timed out by now. */
	bool expired =
		difftime(time(NULL), (time_t)old->policy->attached_at) * 1e6 > FLOW_TIMEOUT_US;

	for (int piece = 0; piece < STATE_PIECES; piece++) {
		if (old->state_maps[piece] < 0 || state_piece_bytes(&program->state, piece) ||
		    (expired && !state_piece_bytes(&old->policy->state, piece)))
			continue;
		if (bpf_prog_bind_map(fd, old->state_maps[piece], NULL))
			warning("%s will start again when a model next reads it: %m",
				state_map_names[piece]);
	}
}

void program_free(struct program *program)
{
	bpf_object__close(program->object);
	spliced_close(&program->spliced);
	if (program->shared)
		munmap(program->shared, sizeof(*program->shared));
	*program = (struct program){};
}
