// SPDX-License-Identifier: BSD-2-Clause
/* Eight rows at a time, with the popcount done in the lanes. */
#include "cpu/runner.h"

#define LANES 8
/* The count for so many words fits a byte. */
#define WORDS_PER_COUNT 7

typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int32_t sums __attribute__((vector_size(4 * LANES)));
typedef int64_t registers __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

struct plan {
	void (*run)(const struct stage *stage, words *inputs, const struct columns *columns);
	words *inputs;
};

static __always_inline void add_matches(sums *sum, const words *inputs, const uint32_t *weights,
					size_t count)
{
	words bytes = {};

	for (size_t i = 0; i < count; i++) {
		words x = inputs[i] ^ ~weights[i];

		x -= x >> 1 & 0x55555555;
		x = (x & 0x33333333) + (x >> 2 & 0x33333333);
		bytes += (x + (x >> 4)) & 0x0f0f0f0f;
	}
	*sum += (sums)(bytes * 0x01010101 >> 24);
}

/* Works on whole vectors, as rows past the last do no harm. */
static __always_inline void run_rows(const struct stage *stage, words *inputs,
				     const struct columns *columns)
{
	const struct xnor_stage xnor = stage->xnor;
	size_t n_inputs = stage->n_inputs;

	for (size_t row = 0; row < columns->n_rows; row += LANES) {
		words signs = {};

		for (size_t i = 0; i < n_inputs; i++)
			inputs[i] = __builtin_convertvector(
				*(const registers *)&columns->registers[stage->inputs[i]][row],
				words);
		for (uint32_t unit = 0; unit < xnor.n_units; unit++) {
			uint32_t bit = unit % XNOR_WORD_BITS;
			sums sum = (sums){} + xnor.bias[unit];

			for (size_t i = 0; i < n_inputs; i += WORDS_PER_COUNT)
				add_matches(&sum, inputs + i, &xnor.weights[unit * n_inputs + i],
					    MIN(n_inputs - i, WORDS_PER_COUNT));
			signs |= (words)-sum >> 31 << bit;
			if (!xnor.signs)
				*(registers *)&columns->outputs[unit][row] =
					__builtin_convertvector(sum, registers);
			else if (bit == XNOR_WORD_BITS - 1 || unit + 1 == xnor.n_units)
				*(registers *)&columns->outputs[unit / XNOR_WORD_BITS][row] =
					__builtin_convertvector(take(signs), registers);
		}
	}
}

static void run_portable(const struct stage *stage, words *inputs, const struct columns *columns)
{
	run_rows(stage, inputs, columns);
}

static FOR_AVX2 void run_avx2(const struct stage *stage, words *inputs,
			      const struct columns *columns)
{
	run_rows(stage, inputs, columns);
}

static void *xnor_plan(const struct pipeline *pipeline, const struct stage *stage)
{
	struct plan plan = { may_use_avx2() ? run_avx2 : run_portable,
			     xaligned(sizeof(words), stage->n_inputs, sizeof(words)) };

	return xmemdup(&plan, 1, sizeof(plan));
}

static void xnor_plan_free(void *plan)
{
	free(((struct plan *)plan)->inputs);
	free(plan);
}

static void xnor_run(const struct stage *stage, void *context, const struct columns *columns)
{
	const struct plan *plan = context;

	plan->run(stage, plan->inputs, columns);
}

const struct runner xnor_runner = { xnor_run, xnor_plan, xnor_plan_free };
