// SPDX-License-Identifier: BSD-2-Clause
#include "scripts/bench/state/driver.h"

#include <errno.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/error.h"
#include "bench/timing.h"
#include "scripts/traffic/frame.h"
#include "tests/support/state_rig.h"

/* A few milliseconds' worth. */
#define STEP_PACKETS 20000

struct run {
	/* It sends so many packets at a time, until the time is up. */
	int packets;
	double warm_up, timed;
	/* Threads that have yet to get their CPU. */
	atomic_int *absent;
	double nanoseconds;
};

static struct bpf_object *object;
static struct frame syn;

void require(bool ok)
{
	if (!ok) {
		error_print();
		exit(EXIT_FAILURE);
	}
}

/*
 * A test run adds its program to the kernel's XDP dispatcher and takes it out again, waiting for
 * RCU each time, unless it is there already. Those pauses would empty the caches and end the
 * leases.
 */
static void stay_in_dispatcher(int program)
{
	if (unshare(CLONE_NEWNET) ||
	    bpf_xdp_attach((int)if_nametoindex("lo"), program, XDP_FLAGS_SKB_MODE, NULL))
		require(!fail("cannot attach in a network namespace of its own: %m"));
}

struct flood *driver_open(const char *path)
{
	struct packet packet = packet_between(0, 0);

	object = bpf_object__open(path);
	require((object && !bpf_object__load(object)) || !fail_to_load());

	struct flood *floods = area_map(bpf_object__find_map_fd_by_name(object, ".bss"),
					FLOOD_CPUS * sizeof(*floods));

	require(floods);
	stay_in_dispatcher(program_named("drive"));
	for (uint32_t cpu = 0; cpu < FLOOD_CPUS; cpu++)
		floods[cpu].source = FIRST_SPOOFED + (cpu << 31);
	packet.features.tcp_flags = TCP_SYN;
	frame_build(&syn, &packet, &(struct random){});
	/* The threads inherit this. Other work would come between them, and empty the caches. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	return floods;
}

void driver_close(void)
{
	bpf_object__close(object);
}

int program_named(const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object, name));
}

static double send_for(int packets, double nanoseconds)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = syn.bytes, .data_size_in = syn.len,
		    .repeat = packets);
	int drive = program_named("drive");
	double start = cpu_nanoseconds(), spent, sent = 0;

	do {
		if (bpf_prog_test_run_opts(drive, &options) || options.retval != XDP_PASS)
			require(!fail("the program did not run: %m"));
		sent += packets;
		spent = cpu_nanoseconds() - start;
	} while (spent < nanoseconds);
	return spent / sent;
}

static void *run_on_cpu(void *context)
{
	struct run *run = context;

	/* Two CPUs contend only if they run at the same time. */
	for (--*run->absent; *run->absent;)
		;
	if (run->warm_up)
		send_for(run->packets, run->warm_up);
	run->nanoseconds = send_for(run->packets, run->timed);
	return NULL;
}

static double run_plan(struct plan plan, struct run each)
{
	int timed = bpf_object__find_map_fd_by_name(object, "timed");
	struct run runs[FLOOD_CPUS];
	pthread_t threads[FLOOD_CPUS];
	atomic_int absent = plan.cpus;
	double rate = 0;

	each.absent = &absent;
	for (int cpu = 0; cpu < plan.cpus; cpu++)
		bpf_map_update_elem(timed, &cpu, &plan.programs[cpu], 0);
	for (int cpu = 0; cpu < plan.cpus; cpu++) {
		pthread_attr_t attributes;
		cpu_set_t only = {};

		CPU_SET(cpu, &only);
		runs[cpu] = each;
		pthread_attr_init(&attributes);
		pthread_attr_setaffinity_np(&attributes, sizeof(only), &only);
		errno = pthread_create(&threads[cpu], &attributes, run_on_cpu, &runs[cpu]);
		require(!errno || !fail("cannot run on CPU %d: %m", cpu));
		pthread_attr_destroy(&attributes);
	}
	for (int cpu = 0; cpu < plan.cpus; cpu++) {
		pthread_join(threads[cpu], NULL);
		rate += 1 / runs[cpu].nanoseconds;
	}
	return plan.cpus / rate;
}

double flood_through(struct plan plan, int packets)
{
	return run_plan(plan, (struct run){ packets });
}

double flood_for(struct plan plan, double warm_up, double timed)
{
	return run_plan(plan, (struct run){ STEP_PACKETS, warm_up, timed });
}
