// SPDX-License-Identifier: BSD-2-Clause
/*
 * The whole filter against the same model as if/else C and as a node walk, in one run.
 * usage: xdp FOLDER XDP_FILTER.o MODEL,MODEL... BENIGN... -- ATTACK...
 */
#include <stdio.h>

#include "base/error.h"
#include "bench/timing.h"
#include "cpu/engine.h"
#include "headers/parse.h"
#include "scripts/bench/xdp/harness.h"
#include "scripts/bench/xdp/rivals.h"
#include "xdp/lists.h"

#define PACKETS_OF_EACH_CLASS 100000
#define RANDOM_PACKETS STEADY_PACKETS
#define LISTED_PREFIXES 100000
#define ROUNDS 11
#define STEADY ((struct timing_plan){ STEADY_PACKETS, ROUNDS })

#define REPLAYED_PACKETS 65536

enum {
	IF_ELSE,
	WALK,
	NO_CACHE,
	CACHE,
	DEFAULT,
	XDP_FILTER,
	CONTENDERS
};

static const char *const names[CONTENDERS] = {
	[IF_ELSE] = "if/else C", [WALK] = "node walk",	[NO_CACHE] = "--no-spare --no-cache",
	[CACHE] = "--no-spare",	 [DEFAULT] = "default", [XDP_FILTER] = "xdp-filter, no model",
};

struct bench {
	const char *folder, *xdp_filter;
	struct frames real, replayed, random;
};

static_assert(CONTENDERS <= MAX_CONTENDERS, "a field has no room for them all");

static int load_one(const struct bench *bench, const struct bundle *bundle, int which,
		    struct program *program)
{
	struct attach_options options = { .no_spare = which != DEFAULT,
					  .no_cache = which == NO_CACHE };

	if (which == IF_ELSE || which == WALK)
		return rival_load(program, bundle, which == WALK ? RIVAL_WALK : RIVAL_IF_ELSE,
				  bench->folder);
	if (which == XDP_FILTER)
		return xdp_filter_load(program, bench->xdp_filter);
	return timing_load_filter(program, bundle, &options);
}

/* Replaying packets warms the cache as a long flood does. This sees each packet only once. */
static int time_first_sight(const struct bench *bench, const struct bundle *bundle,
			    double *nanoseconds)
{
	double times[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		scoped(program_free) struct program program = {};
		int fd = load_one(bench, bundle, CACHE, &program);

		if (fd < 0 ||
		    timing_in_xdp(&bench->real, &fd, 1,
				  (struct timing_plan){ bench->real.count, 1 }, &times[round]))
			return -1;
	}
	*nanoseconds = median(times, ROUNDS);
	return 0;
}

static int time_with_deny_list(const struct bench *bench, const struct field *field,
			       double *nanoseconds)
{
	scoped(list_keys_free) struct list_keys keys = {};
	struct random random = { 2 };
	struct policy policy;
	struct filter filter = rival_view(&field->programs[CACHE], &policy);

	for (int i = 0; i < LISTED_PREFIXES; i++) {
		uint32_t length = i % 2 ? 32 : 24,
			 address = random_next(&random) >> (64 - length) << (32 - length);

		*append(keys.items, keys.count) =
			(struct list_key){ LIST_TAG_BITS + length,
					   LIST_TAG(LIST_DENY, FIELD_SOURCE_4),
					   { bpf_htonl(address) } };
	}
	return lists_add(&filter, &keys, 0) ?:
		       timing_in_xdp(&bench->replayed, &field->fds[CACHE], 1, STEADY, nanoseconds);
}

/* The dearest kind of drop: the model condemns the packet, and a socket might still spare it. */
static bool needs_look_up(const struct bundle *bundle, struct engine *engine, struct batch *batch,
			  const struct replay_frame *frame)
{
	struct packet packet = {};
	const struct features *f = &packet.features;

	if (parse_ethernet(frame, frame + 1, &packet) != PARSE_OK || f->ip_frag_offset)
		return false;
	if (f->ip_proto == PROTO_TCP ? (f->tcp_flags & (TCP_SYN | TCP_ACK)) == TCP_SYN :
				       f->ip_proto != PROTO_UDP)
		return false;
	batch->n_rows = 0;
	batch_add_packet(batch, &bundle->schema, f, &(struct history){});
	engine_run(engine, batch);
	return (int)batch->classes[0] != bundle_benign_class(bundle);
}

/* Times the default and xdp-filter. */
static int time_look_ups(const struct bench *bench, const struct bundle *bundle,
			 const struct field *field, double nanoseconds[2])
{
	scoped(engine_freep) struct engine *engine = engine_new(&bundle->pipeline);
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	scoped(frames_free) struct frames dropped = {};

	for (size_t i = 0; i < bench->real.count; i++)
		if (needs_look_up(bundle, engine, &batch, &bench->real.items[i]))
			*append(dropped.items, dropped.count) = bench->real.items[i];
	return timing_in_xdp(&dropped, &field->fds[DEFAULT], 2, STEADY, nanoseconds);
}

static void print_row(const char *name, double nanoseconds, const double *real)
{
	printf("  %-36s %8.1f %10.2fx %8.2fx", name, nanoseconds, real[IF_ELSE] / nanoseconds,
	       real[WALK] / nanoseconds);
}

static int bench_model(const struct bench *bench, const char *path)
{
	double real[CONTENDERS], random[CONTENDERS], first_sight, listed, look_ups[2];
	scoped(bundle_free) struct bundle bundle = {};
	scoped(field_free) struct field field = {};
	uint32_t leaves = 0;

	if (bundle_load(&bundle, path))
		return -1;
	for (int i = 0; i < CONTENDERS; i++)
		if ((field.fds[i] = load_one(bench, &bundle, i, &field.programs[i])) < 0)
			return fail_in("%s", names[i]);
	if (timing_in_xdp(&bench->replayed, field.fds, CONTENDERS, STEADY, real) ||
	    timing_in_xdp(&bench->random, field.fds, CONTENDERS, STEADY, random) ||
	    rivals_agree(field.programs, names, XDP_FILTER) ||
	    time_look_ups(bench, &bundle, &field, look_ups) ||
	    time_first_sight(bench, &bundle, &first_sight) ||
	    time_with_deny_list(bench, &field, &listed))
		return -1;

	for (uint32_t i = 0; i < bundle.model.n_trees; i++)
		leaves += tree_leaves(&bundle.model.trees[i].tree);
	printf("\n%s: %u trees, %u leaves\n  %-36s %8s %11s %9s %18s\n", basename(path),
	       bundle.model.n_trees, leaves, "", "ns", "vs if/else", "vs walk",
	       "ns, random fields");
	for (int i = 0; i < CONTENDERS; i++) {
		print_row(names[i], real[i], real);
		printf(" %18.1f\n", random[i]);
	}
	print_row("--no-spare, 200,000 seen once each", first_sight, real);
	putchar('\n');
	print_row("--no-spare, 100,000 prefixes denied", listed, real);
	printf("\n  drops that look for a socket: %.1f ns; xdp-filter passes them in %.1f\n",
	       look_ups[0], look_ups[1]);
	return 0;
}

static int run(const struct strings *arguments)
{
	char **words = arguments->items;
	struct bench bench = { .folder = words[0], .xdp_filter = words[1] };
	struct random random = { 1 };
	int result = harness_half_flood(&bench.real, arguments, 3, PACKETS_OF_EACH_CLASS, &random);

	bench.replayed =
		(struct frames){ bench.real.items, MIN(bench.real.count, REPLAYED_PACKETS) };
	frames_add_random(&bench.random, RANDOM_PACKETS, &random);
	printf("%s shuffled packets, half flood; one core, the whole path, median of %d\n",
	       text_count(bench.replayed.count).text, ROUNDS);

	for (char *model; !result && (model = strsep(&words[2], ","));)
		result = bench_model(&bench, model);
	frames_free(&bench.real);
	frames_free(&bench.random);
	return result;
}

int main(int argc, char **argv)
{
	return harness_main(argv, 6, run);
}
