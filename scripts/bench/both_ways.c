// SPDX-License-Identifier: BSD-2-Clause
/*
 * For families.py. Prints, for each row of a table, the class that one file's float model gives and
 * the class that another's tables give, in the kernel if they can run there. Where they ran, and
 * the CPU's time, go to stderr as JSON.
 * usage: both_ways FLOAT.bin TABLES.bin TABLE
 */
#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"
#include "cpu/engine.h"
#include "eval/source.h"
#include "xdp/probe.h"

struct timer {
	double nanoseconds;
	size_t rows;
};

static void run_timed(struct engine *engine, struct batch *batch, struct timer *timer)
{
	/* Reading and the float model have pushed the tables out of the caches. */
	engine_run(engine, batch);
	timer->nanoseconds -= cpu_nanoseconds();
	engine_run(engine, batch);
	timer->nanoseconds += cpu_nanoseconds();
	timer->rows += batch->n_rows;
}

static int compare(const struct bundle *real, const struct bundle *tables, const char *path)
{
	scoped(source_closep) struct source *source = source_open(path, &tables->schema, NULL);
	scoped(engine_freep) struct engine *engine = engine_new(&tables->pipeline);
	scoped(probe_closep) struct probe *probe = probe_open(tables, false);
	scoped(batch_free) struct batch batch = batch_new(&tables->pipeline);
	double margins[MAX_CLASSES];
	struct timer timer = {};
	int n_rows = -1;

	while (source && (n_rows = source_next(source, &batch)) > 0) {
		run_timed(engine, &batch, &timer);
		if (probe && probe_run(probe, &batch))
			return -1;
		for (int row = 0; row < n_rows; row++) {
			uint32_t class =
				model_predict(&real->model, batch.keys + row, BATCH_ROWS, margins);

			printf("%s,%s\n", real->classes[class].name,
			       tables->classes[batch.classes[row]].name);
		}
	}
	fprintf(stderr, "{ \"in kernel\": %d, \"CPU ns\": %g }\n", probe != NULL,
		timer.nanoseconds / (double)MAX(timer.rows, 1));
	return n_rows;
}

int main(int argc, char **argv)
{
	scoped(bundle_free) struct bundle real = {}, tables = {};

	error_set("run scripts/bench/families.py");
	if (argc == 4 && !bundle_load(&real, argv[1]) && !bundle_load(&tables, argv[2]) &&
	    !compare(&real, &tables, argv[3]))
		return EXIT_SUCCESS;
	error_print();
	return EXIT_FAILURE;
}
