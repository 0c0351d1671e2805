// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/state.h"

#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"

const char *const state_map_names[STATE_PIECES] = {
	[RATE_SRC] = "xdpml_rate_src",	    [RATE_DST] = "xdpml_rate_dst",
	[RATE_SERVICE] = "xdpml_rate_serv", [RATE_SYN] = "xdpml_rate_syn",
	[PIECE_FLOWS] = "xdpml_flows",
};

static int prepare_piece(struct bpf_object *object, const char *name, size_t bytes, int old)
{
	struct bpf_map_info info = {};

	if (!bytes)
		return bpf_map__set_autocreate(bpf_object__find_map_by_name(object, name), false) ?
			       fail("libbpf: map %s: %m", name) :
			       0;
	if (!kernel_info(old, &info, sizeof(info)) && info.value_size == bytes)
		return object_give_map(object, name, old);

	autoclose int fd = area_create(name, bytes);

	return fd < 0 ? -1 : object_give_map(object, name, fd);
}

int state_prepare(struct bpf_object *object, const struct state_config *config, const int *old)
{
	for (int piece = 0; piece < STATE_PIECES; piece++)
		if (prepare_piece(object, state_map_names[piece], state_piece_bytes(config, piece),
				  old ? old[piece] : -1))
			return -1;
	if (!config->verdicts.unsure_lead && prepare_piece(object, QUESTIONS_MAP, 0, -1))
		return -1;
	return object_set_value(object, STATE_SECTION, config, sizeof(*config));
}

int state_clear(struct bpf_object *object, const struct state_config *config)
{
	for (int piece = 0; piece < STATE_PIECES; piece++) {
		size_t bytes = state_piece_bytes(config, piece);

		if (!bytes)
			continue;
		/* A flow is found only through its set. */
		if (piece == PIECE_FLOWS)
			bytes = config->n_flows / FLOW_WAYS * sizeof(struct flow_set);

		void *memory = area_map(
			bpf_object__find_map_fd_by_name(object, state_map_names[piece]), bytes);

		if (!memory)
			return -1;
		memset(memory, 0, bytes);
		munmap(memory, bytes);
	}
	return 0;
}

int state_read_flows(int map, const struct state_config *config, struct flow_totals *totals)
{
	size_t bytes = state_piece_bytes(config, PIECE_FLOWS);
	void *memory = area_map(map, bytes);
	uint64_t now = kernel_now() / NS_PER_US;

	if (!memory)
		return -1;

	struct flow_table table = flow_table_at(memory, config->n_flows);

	*totals = (struct flow_totals){ .places = config->n_flows };
	for (uint32_t place = 0; place < config->n_flows; place++) {
		uint64_t lease = READ_ONCE(table.sets[place / FLOW_WAYS].leases[place % FLOW_WAYS]);

		totals->held += lease && lease_age(lease, now) < LONGEST_LEASE;
	}
	for (uint32_t cpu = 0; cpu < config->cpus; cpu++) {
		totals->started += READ_ONCE(table.counts[cpu].started);
		totals->unplaced += READ_ONCE(table.counts[cpu].unplaced);
		totals->asked += READ_ONCE(table.counts[cpu].asked);
		totals->unheard += READ_ONCE(table.counts[cpu].unheard);
		totals->answered += READ_ONCE(table.counts[cpu].answered);
	}
	return munmap(memory, bytes);
}
