// SPDX-License-Identifier: BSD-2-Clause
#include "bench/timing.h"

#include <net/ethernet.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"
#include "cpu/engine.h"
#include "data/tracker.h"
#include "headers/tunnel.h"

#include <replay.skel.h>

/* The clock that rates and flows see in user space: a flood. */
#define PACKETS_PER_US 10

DEFINE_CLEANUP(struct replay_bpf *, replay_bpf__destroy)

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

int timing_load_filter(struct program *program, const struct bundle *bundle,
		       const struct attach_options *options)
{
	struct settings settings;

	kernel_listen();
	if (settings_make(bundle, options, &settings) ||
	    program_prepare(program, bundle, &settings, NULL))
		return -1;
	return program_load(program);
}

static int load_frames(struct replay_bpf *replay, const struct frames *frames)
{
	size_t bytes = frames->count * sizeof(*frames->items);

	if (!replay)
		return fail("libbpf: %m");
	replay->rodata->n_frames = frames->count;
	if (bpf_map__set_max_entries(replay->maps.frames, frames->count) ||
	    replay_bpf__load(replay))
		return fail_to_load();

	struct replay_frame *shared = area_map(bpf_map__fd(replay->maps.frames), bytes);

	if (!shared)
		return -1;
	memcpy(shared, frames->items, bytes);
	return munmap(shared, bytes);
}

static int run_once(struct replay_bpf *replay, int program, size_t packets, double *nanoseconds)
{
	static const uint8_t buffer[ETHER_MAX_LEN];
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = buffer, .data_size_in = sizeof(buffer),
		    .repeat = (int)packets);
	uint32_t zero = 0;

	if (bpf_map_update_elem(bpf_map__fd(replay->maps.timed), &zero, &program, 0))
		return fail("the program cannot be timed: %m");
	replay->bss->next = 0;

	double start = cpu_nanoseconds();

	if (bpf_prog_test_run_opts(bpf_program__fd(replay->progs.xdpml_replay), &options))
		return fail("BPF_PROG_TEST_RUN: %m");
	*nanoseconds = (cpu_nanoseconds() - start) / options.repeat;
	return options.retval == XDP_ABORTED ? fail("the program did not run") : 0;
}

int timing_in_xdp(const struct frames *frames, const int *programs, size_t count,
		  struct timing_plan plan, double *nanoseconds)
{
	size_t rounds = plan.rounds;
	scoped(replay_bpf__destroyp) struct replay_bpf *replay = replay_bpf__open();
	autofree double *times = xcalloc(count + 1, rounds * sizeof(*times));

	if (load_frames(replay, frames))
		return -1;
	for (size_t round = 0; round < rounds; round++) {
		for (size_t i = 0; i <= count; i++) {
			int program =
				i ? programs[i - 1] : bpf_program__fd(replay->progs.xdpml_nothing);

			if (run_once(replay, program, plan.packets, &times[i * rounds + round]))
				return -1;
		}
	}
	for (size_t i = 0; i < count; i++)
		nanoseconds[i] = median(&times[(i + 1) * rounds], rounds) - median(times, rounds);
	return 0;
}

double timing_on_cpu(const struct frames *frames, const struct bundle *bundle,
		     struct timing_plan plan)
{
	size_t rounds = plan.rounds;
	scoped(engine_freep) struct engine *engine = engine_new(&bundle->pipeline);
	scoped(tracker_freep) struct tracker *tracker = tracker_new(schema_state(&bundle->schema));
	struct history history = {};
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	autofree double *times = xcalloc(rounds, sizeof(*times));
	size_t count = roundup(plan.packets, BATCH_ROWS);

	for (size_t round = 0; round < rounds; round++) {
		double start = cpu_nanoseconds();

		for (size_t i = 0; i < count; i++) {
			const struct replay_frame *frame = &frames->items[i % frames->count];
			struct packet packet = {};
			struct wrapping wrapping;

			parse_ethernet_inside(frame, frame + 1, bundle->schema.tunnels, &packet,
					      &wrapping);
			if (tracker)
				tracker_observe(tracker, &packet,
						OFFLINE_START_US +
							(round * count + i) / PACKETS_PER_US,
						&history);
			batch_add_packet(&batch, &bundle->schema, &packet.features, &history);
			if (batch.n_rows == BATCH_ROWS) {
				engine_run(engine, &batch);
				batch.n_rows = 0;
			}
		}
		times[round] = (cpu_nanoseconds() - start) / (double)count;
	}
	return median(times, rounds);
}
