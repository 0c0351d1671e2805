// SPDX-License-Identifier: BSD-2-Clause
#include "train/judge.h"

#include "cpu/engine.h"

struct hearing {
	const struct corpus *corpus;
	enum part part;
	/* NULL to judge the tables alone. */
	const struct model *model;
	int benign;
	struct judgement judgement;
};

void judge_rows(const struct corpus *corpus, enum part part, const struct bundle *bundle,
		row_visitor *visit, void *context)
{
	const struct dataset *dataset = &corpus->dataset;
	scoped(engine_freep) struct engine *engine = engine_new(&bundle->pipeline);
	scoped(batch_free) struct batch batch = batch_new(&bundle->pipeline);
	size_t rows[BATCH_ROWS] = {};

	for (size_t row = 0; row < dataset->n_rows;) {
		for (batch.n_rows = 0; row < dataset->n_rows && batch.n_rows < BATCH_ROWS; row++) {
			if (!corpus_copies(corpus, part, row))
				continue;
			dataset_keys(dataset, row, batch.keys + batch.n_rows, BATCH_ROWS);
			rows[batch.n_rows++] = row;
		}
		engine_run(engine, &batch);
		for (size_t i = 0; i < batch.n_rows; i++)
			visit(context, rows[i], &batch, i);
	}
}

static void hear_row(void *context, size_t row, const struct batch *batch, size_t at)
{
	struct hearing *hearing = context;
	int truth = (int)dataset_label(&hearing->corpus->dataset, row);
	uint64_t copies = corpus_copies(hearing->corpus, hearing->part, row);
	double margins[MAX_CLASSES];

	outcome_count(&hearing->judgement.tables, hearing->benign, truth, (int)batch->classes[at],
		      copies);
	if (hearing->model)
		outcome_count(
			&hearing->judgement.model, hearing->benign, truth,
			(int)model_predict(hearing->model, batch->keys + at, BATCH_ROWS, margins),
			copies);
}

struct judgement judge(const struct corpus *corpus, enum part part, const struct bundle *bundle)
{
	struct hearing hearing = { corpus, part, &bundle->model, bundle_benign_class(bundle) };

	judge_rows(corpus, part, bundle, hear_row, &hearing);
	return hearing.judgement;
}

struct outcome judge_tables(const struct corpus *corpus, enum part part,
			    const struct bundle *bundle)
{
	struct hearing hearing = { corpus, part, NULL, bundle_benign_class(bundle) };

	judge_rows(corpus, part, bundle, hear_row, &hearing);
	return hearing.judgement.tables;
}
