// SPDX-License-Identifier: BSD-2-Clause
#include "train/threshold.h"

#include <math.h>

#include "eval/curve.h"
#include "lower/lower.h"
#include "train/judge.h"

struct scored {
	/* By how much the strongest attack class leads the benign one. */
	double lead;
	uint64_t copies;
	bool benign;
};

struct ranking {
	const struct corpus *corpus;
	enum part part;
	const struct bundle *bundle;
	struct scored *rows;
	size_t count;
	uint64_t n_benign;
};

/* Of the model's lead and its tables', a row gets the one that is worse for it. */
static void score_row(void *context, size_t row, const struct batch *batch, size_t at)
{
	struct ranking *ranking = context;
	const struct model *model = &ranking->bundle->model;
	uint64_t copies = corpus_copies(ranking->corpus, ranking->part, row);
	bool benign = !dataset_label(&ranking->corpus->dataset, row);
	double margins[MAX_CLASSES];

	model_predict(model, batch->keys + at, BATCH_ROWS, margins);
	for (size_t i = 0; i < model->n_outputs; i++)
		margins[i] += model->offsets[i];

	double lead = (benign ? fmax : fmin)(attack_lead(margins, model->n_outputs, 0),
					     row_lead(ranking->bundle, batch, at, 0));

	ranking->rows[ranking->count++] = (struct scored){ lead, copies, benign };
	ranking->n_benign += benign ? copies : 0;
}

/* On a tie the benign row comes first, since it would be dropped along with the other. */
static int highest_first(const void *a, const void *b)
{
	const struct scored *x = a, *y = b;

	return (x->lead < y->lead) - (x->lead > y->lead) ?: y->benign - x->benign;
}

struct thresholds thresholds_find(const struct corpus *corpus, enum part part,
				  const struct bundle *bundle, double max_fpr)
{
	autofree struct scored *rows = xcalloc(corpus->dataset.n_rows, sizeof(*rows));
	struct ranking ranking = { corpus, part, bundle, rows };
	/* The threshold is itself rounded, and rows on each side of it must stay there. */
	double clearance = bundle->scoring.scale, highest = INFINITY;
	uint64_t dropped = 0;
	size_t passed = 0;

	judge_rows(corpus, part, bundle, score_row, &ranking);
	qsort(rows, ranking.count, sizeof(*rows), highest_first);
	for (; passed < ranking.count; passed++) {
		dropped += rows[passed].benign ? rows[passed].copies : 0;
		if ((double)dropped > max_fpr * (double)ranking.n_benign)
			break;
	}

	double lowest = passed < ranking.count ? rows[passed].lead + clearance : -INFINITY;

	for (size_t i = 0; i < passed; i++)
		if (!rows[i].benign && rows[i].lead - clearance >= lowest)
			highest = rows[i].lead - clearance;
	return (struct thresholds){ lowest, fmin(fmax(0, lowest), highest) };
}

int threshold_move(struct bundle *bundle, double distance)
{
	struct model *model = &bundle->model;

	model->offsets[0] += model->n_outputs == 1 ? -distance : distance;
	return bundle_lower(bundle);
}

int threshold_by_held_out(const struct corpus *corpus, struct bundle *bundle, double max_fpr,
			  double *distance)
{
	if (max_fpr < 0)
		return 0;
	*distance = thresholds_find(corpus, PART_HELD_OUT, bundle, max_fpr).nearest;
	return threshold_move(bundle, *distance);
}
