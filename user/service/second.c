// SPDX-License-Identifier: BSD-2-Clause
#include "service/second.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/thread.h"
#include "cpu/engine.h"

#define POLL_MS 100

struct second {
	uint32_t program_id;
	struct state_config config;
	void *flows;
	int ring_map;
	struct ring_buffer *ring;

	struct bundle bundle;
	struct engine *engine;
	/* For each of its classes, the filter's of that name. */
	uint32_t classes[MAX_FILTER_CLASSES];
	struct batch batch;
	/* For each row of the batch. */
	struct question questions[BATCH_ROWS];

	pthread_t thread;
	bool running;
	atomic_bool stopping;
};

static void answer(struct second *second)
{
	struct flow_table table = flow_table_at(second->flows, second->config.n_flows);
	struct batch *batch = &second->batch;
	uint64_t in_time = 0;

	engine_run(second->engine, batch);
	for (size_t row = 0; row < batch->n_rows; row++) {
		const struct question *question = &second->questions[row];
		struct flow *flow = &table.flows[question->history.place % second->config.n_flows];

		in_time += __sync_bool_compare_and_swap(
			&flow->verdict, question->verdict,
			verdict_make(&second->config.verdicts, STANDING_FOR_GOOD,
				     second->classes[batch->classes[row]]));
	}
	__sync_fetch_and_add(&table.counts->answered, in_time);
	batch->n_rows = 0;
}

static int take_question(void *context, void *record, size_t size)
{
	struct second *second = context;
	const struct question *question = record;

	second->questions[second->batch.n_rows] = *question;
	batch_add_packet(&second->batch, &second->bundle.schema, &question->features,
			 &question->history);
	if (second->batch.n_rows == BATCH_ROWS)
		answer(second);
	/* In a flood the ring never runs dry. */
	return second->stopping ? -ECANCELED : 0;
}

static void *work(void *context)
{
	struct second *second = context;

	while (!second->stopping) {
		ring_buffer__poll(second->ring, POLL_MS);
		if (second->batch.n_rows)
			answer(second);
	}
	return NULL;
}

static int load_model(struct second *second, const struct filter *filter,
		      const struct bundle *bundle)
{
	scoped(buffer_free) struct buffer file = bundle_encode(bundle);
	scoped(bundle_free) struct bundle first = {};

	if (bundle_decode(&second->bundle, file.data, file.len) ||
	    filter_model(&filter->policy->now, &first))
		return -1;
	for (uint32_t i = 0; i < bundle->n_classes; i++)
		second->classes[i] = bundle_find_class(&first, bundle->classes[i].name);
	second->engine = engine_new(&second->bundle.pipeline);
	second->batch = batch_new(&second->bundle.pipeline);
	return 0;
}

static int start(struct second *second, const struct filter *filter)
{
	second->flows = area_map(filter->state_maps[PIECE_FLOWS],
				 state_piece_bytes(&second->config, PIECE_FLOWS));
	if (!second->flows)
		return -1;
	second->ring = ring_buffer__new(second->ring_map, take_question, second, NULL);
	if (!second->ring)
		return fail("cannot read the filter's questions: %m");
	second->running = !thread_start(&second->thread, work, second);
	return second->running ? 0 : -1;
}

struct second *second_start(const struct filter *filter, const struct bundle *bundle)
{
	struct second *second = xcalloc(1, sizeof(*second));

	second->program_id = filter->program_id;
	second->config = filter->policy->state;
	second->ring_map = fcntl(filter->questions, F_DUPFD_CLOEXEC, 0);
	if (!load_model(second, filter, bundle) && !start(second, filter))
		return second;
	second_stop(second);
	error_prefix("%s", filter->hook.device.name);
	return NULL;
}

void second_stop(struct second *second)
{
	second->stopping = true;
	if (second->running)
		pthread_join(second->thread, NULL);
	ring_buffer__free(second->ring);
	close_descriptor(&second->ring_map);
	if (second->flows)
		munmap(second->flows, state_piece_bytes(&second->config, PIECE_FLOWS));
	batch_free(&second->batch);
	engine_freep(&second->engine);
	bundle_free(&second->bundle);
	free(second);
}

bool second_serves(const struct second *second, const struct filter *filter)
{
	return filter && filter->program_id == second->program_id;
}
