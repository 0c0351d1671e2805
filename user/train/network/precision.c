// SPDX-License-Identifier: BSD-2-Clause
#include "train/network/precision.h"

#include <math.h>

#include "cpu/engine.h"
#include "lower/lower.h"
#include "train/lottery.h"

#define ROWS_TO_SEARCH 1024
#define ROWS_TO_JUDGE 65536
#define LOWEST_RUNG 4
#define HIGHEST_RUNG 28
#define LONGEST_STRIDE 2
/* Narrower sums save little, and leave rows unlike the training rows no room for error. */
#define USUAL_LEAST_BITS 16
/* Of the rows' classes and scores. Beside a network's own mistakes, a few more cancel out. */
#define TOLERATED_CHANGES 0.0002
#define TOLERATED_DRIFT 0.005
#define CHANGES_PER_MISTAKE 0.05

/* 16, 21 and 32 are the widest that go four, three and two to a 64-bit word. */
static const struct width {
	uint32_t bits;
	const char *name;
} widths[] = {
	{ 8, "fit at 8 bits" },	  { 10, "fit at 10 bits" }, { 12, "fit at 12 bits" },
	{ 14, "fit at 14 bits" }, { 16, "fit at 16 bits" }, { 21, "fit at 21 bits" },
	{ 32, "fit at 32 bits" },
};

/* A row drawn from the training data, and what the network makes of it in floating point. */
struct witness {
	uint32_t row, class;
	double weight;
};

struct panel {
	struct witness *witnesses;
	size_t count;
	double *margins;
};

/* Weighted means over a panel. */
struct verdict {
	double accuracy, changes, drift, squared_error;
};

struct search {
	struct model *model;
	const struct dataset *dataset;
	struct panel few, many;
};

static void scale_all(double *values, size_t count, double factor)
{
	for (size_t i = 0; i < count; i++)
		values[i] *= factor;
}

void precision_set(struct model *model, uint32_t dense, uint32_t rung)
{
	struct layer *reader = &model->layers[dense], *layer = reader - 1, *writer = layer - 1;

	layer->step = 0;
	layer->bits = (rung + 1) / 2;
	if (layer->kind != LAYER_ACTIVATION)
		return;
	layer->activation.index_bits = MIN(layer->bits + 2, 12);
	if (layer->activation.function != FUNCTION_IDENTITY)
		return;

	/* Steps are powers of two, so a half bit is a matter of scale. */
	double top = (rung % 2 ? 0.75 : 1) - ldexp(1, -(int)layer->bits);
	double factor = top / fmin(layer->activation.hi, 1);

	scale_all(writer->dense.weights, (size_t)writer->n_inputs * writer->n_outputs, factor);
	scale_all(writer->dense.bias, writer->n_outputs, factor);
	scale_all(reader->dense.weights, (size_t)reader->n_inputs * reader->n_outputs, 1 / factor);
	layer->activation.hi = top;
	layer->step = ldexp(1, -(int)layer->bits);
}

static struct panel panel_new(const struct search *search, size_t n_draws)
{
	scoped(lottery_free) struct lottery lottery =
		lottery_new(search->dataset->weights, search->dataset->n_rows);
	autofree uint32_t *rows = xcalloc(n_draws, sizeof(*rows));
	autofree int64_t *keys = xcalloc(search->dataset->schema->n_inputs, sizeof(*keys));
	size_t n_outputs = search->model->n_outputs;
	struct panel panel = {};

	lottery_draw(&lottery, &(struct random){}, rows, n_draws);
	for (size_t i = 0; i < n_draws; i++) {
		if (!i || rows[i] != rows[i - 1])
			append(panel.witnesses, panel.count)->row = rows[i];
		panel.witnesses[panel.count - 1].weight += 1 / (double)n_draws;
	}
	panel.margins = xcalloc(panel.count * n_outputs, sizeof(double));
	for (size_t i = 0; i < panel.count; i++) {
		dataset_keys(search->dataset, panel.witnesses[i].row, keys, 1);
		panel.witnesses[i].class =
			model_predict(search->model, keys, 1, &panel.margins[i * n_outputs]);
	}
	return panel;
}

static void search_free(struct search *search)
{
	free(search->few.witnesses);
	free(search->few.margins);
	free(search->many.witnesses);
	free(search->many.margins);
}

static void hear(const struct search *search, const struct witness *witness, const double *margins,
		 const struct bundle *trial, const struct batch *batch, size_t at,
		 struct verdict *verdict)
{
	const struct model *model = search->model;
	uint32_t class = batch->classes[at];
	double weight = witness->weight;

	verdict->accuracy += weight * (class == dataset_label(search->dataset, witness->row));
	verdict->changes += weight * (class != witness->class);
	verdict->drift += weight * fabs(bundle_score(trial, batch, at) -
					link_score(model->link, margins, model->n_outputs, class));
	for (size_t i = 0; i < model->n_outputs; i++) {
		double error = (double)batch->margins[i * BATCH_ROWS + at] * trial->scoring.scale -
			       margins[i];

		verdict->squared_error += weight * error * error;
	}
}

/* Runs the very integers that would be shipped. */
static int try_model(const struct search *search, const struct panel *panel,
		     struct verdict *verdict)
{
	struct bundle trial = { .schema = *search->dataset->schema, .model = *search->model };

	if (bundle_lower(&trial))
		return -1;

	scoped(pipeline_free) struct pipeline pipeline = trial.pipeline;
	scoped(engine_freep) struct engine *engine = engine_new(&pipeline);
	scoped(batch_free) struct batch batch = batch_new(&pipeline);

	*verdict = (struct verdict){};
	for (size_t first = 0; first < panel->count; first += BATCH_ROWS) {
		batch.n_rows = MIN(panel->count - first, BATCH_ROWS);
		for (size_t at = 0; at < batch.n_rows; at++)
			dataset_keys(search->dataset, panel->witnesses[first + at].row,
				     batch.keys + at, BATCH_ROWS);
		engine_run(engine, &batch);
		for (size_t at = 0; at < batch.n_rows; at++)
			hear(search, &panel->witnesses[first + at],
			     &panel->margins[(first + at) * trial.model.n_outputs], &trial, &batch,
			     at, verdict);
	}
	return 0;
}

/* Indexed by layer. Only the dense layers' entries mean anything. */
struct plan {
	uint32_t bits;
	uint32_t rungs[2 * (MAX_SIZES + 1)];
};

static void plan_apply(const struct plan *plan, struct model *model)
{
	for (uint32_t i = 1; i < model->n_layers; i += 2) {
		model->layers[i].bits = plan->bits;
		precision_set(model, i, plan->rungs[i]);
	}
}

/* Moves one layer's rung for as long as that helps. */
static int climb(const struct search *search, struct plan *plan, uint32_t dense, int direction,
		 struct verdict *best)
{
	for (struct plan next = *plan;; *plan = next) {
		uint32_t rung = next.rungs[dense] += direction;
		struct verdict verdict;

		if (rung < LOWEST_RUNG || rung > HIGHEST_RUNG)
			return 0;
		plan_apply(&next, search->model);
		if (try_model(search, &search->few, &verdict))
			return -1;
		if (verdict.squared_error >= best->squared_error)
			return 0;
		*best = verdict;
	}
}

/* Inputs and weights start with an equal share of the bits that the additions leave. */
static int plan_find(const struct search *search, struct plan *plan, struct verdict *verdict)
{
	struct model *model = search->model;

	for (uint32_t i = 1; i < model->n_layers; i += 2)
		plan->rungs[i] = (uint32_t)fmin(
			fmax(plan->bits - log2(model->layers[i].n_inputs) / 2, LOWEST_RUNG),
			HIGHEST_RUNG);
	plan_apply(plan, model);
	if (try_model(search, &search->few, verdict))
		return -1;
	for (int stride = LONGEST_STRIDE; stride; stride--)
		for (uint32_t i = 1; i < model->n_layers; i += 2)
			if (climb(search, plan, i, stride, verdict) ||
			    climb(search, plan, i, -stride, verdict))
				return -1;
	plan_apply(plan, model);
	return try_model(search, &search->many, verdict);
}

static double float_accuracy(const struct search *search)
{
	double accuracy = 0;

	for (size_t i = 0; i < search->many.count; i++) {
		const struct witness *witness = &search->many.witnesses[i];

		if (witness->class == dataset_label(search->dataset, witness->row))
			accuracy += witness->weight;
	}
	return accuracy;
}

static bool loses_little(const struct verdict *verdict)
{
	double leeway = CHANGES_PER_MISTAKE * (1 - verdict->accuracy);

	return verdict->changes <= TOLERATED_CHANGES + leeway &&
	       verdict->drift <= TOLERATED_DRIFT + leeway;
}

int precision_search(struct model *model, const struct training *training, uint32_t most_bits)
{
	scoped(search_free) struct search search = { model, training->dataset };
	struct findings *findings = training->findings;
	struct plan chosen = {};
	bool settled = false;

	search.few = panel_new(&search, ROWS_TO_SEARCH);
	search.many = panel_new(&search, ROWS_TO_JUDGE);
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		struct plan plan = { MIN(widths[i].bits, most_bits) };
		bool eligible = !settled && plan.bits >= MIN(USUAL_LEAST_BITS, most_bits);
		struct verdict verdict;

		if (!eligible && (!findings || widths[i].bits > most_bits))
			continue;
		if (plan_find(&search, &plan, &verdict))
			return -1;
		if (plan.bits == widths[i].bits)
			findings_add_rate(findings, widths[i].name, verdict.accuracy);
		if (!eligible)
			continue;
		chosen = plan;
		settled = plan.bits == most_bits || loses_little(&verdict);
	}
	plan_apply(&chosen, model);
	findings_add_rate(findings, "fit in reals", float_accuracy(&search));
	findings_add_count(findings, "bits in a sum", chosen.bits);
	return 0;
}
