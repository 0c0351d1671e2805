// SPDX-License-Identifier: BSD-2-Clause
#include "cpu/narrow.h"
#include "cpu/wide.h"

/* One or the other. Either may do the work of the stages that follow too. */
struct plan {
	struct narrow_chain *narrow;
	struct wide_layer *wide;
};

static void *dense_plan(const struct pipeline *pipeline, const struct stage *stage)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));

	plan->narrow = narrow_chain_new(pipeline, stage);
	if (!plan->narrow)
		plan->wide = wide_layer_new(pipeline, stage);
	return plan;
}

static void dense_plan_free(void *memory)
{
	struct plan *plan = memory;

	if (plan->narrow)
		narrow_chain_free(plan->narrow);
	else
		wide_layer_free(plan->wide);
	free(plan);
}

static const struct stage *dense_last_stage(const void *memory)
{
	const struct plan *plan = memory;

	return plan->narrow ? plan->narrow->last : plan->wide->last;
}

static void dense_run(const struct stage *stage, void *memory, const struct columns *columns)
{
	const struct plan *plan = memory;
	struct columns last = *columns;

	last.outputs += dense_last_stage(plan)->first_output - stage->first_output;
	if (plan->narrow)
		plan->narrow->run(plan->narrow, &last);
	else
		wide_layer_run(plan->wide, &last);
}

const struct runner dense_runner = { dense_run, dense_plan, dense_plan_free,
				     .last_stage = dense_last_stage };
