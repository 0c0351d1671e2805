// SPDX-License-Identifier: BSD-2-Clause
#include "cli/common/predictions.h"

#include <inttypes.h>
#include <math.h>

struct predictions predictions_new(const struct bundle *bundle, bool with_margins, bool json)
{
	struct predictions predictions = {
		.bundle = bundle,
		.margins_shown = with_margins ? pipeline_decision(&bundle->pipeline)->n_inputs : 0,
		.rows.json = json,
	};
	struct rows *rows = &predictions.rows;

	strings_add(&rows->names, "class");
	strings_add(&rows->names, "score");
	for (uint32_t i = 0; i < predictions.margins_shown; i++)
		*append(rows->names.items, rows->names.count) = xasprintf("margin_%u", i);
	for (uint32_t i = 0; i < bundle->n_classes; i++)
		*append(predictions.classes.items, predictions.classes.count) =
			rows_escape(rows, bundle->classes[i].name);
	return predictions;
}

void predictions_close(struct predictions *predictions)
{
	rows_close(&predictions->rows);
	strings_free(&predictions->classes);
}

int predictions_write_header(struct predictions *predictions)
{
	return rows_start(&predictions->rows);
}

int predictions_write_row(struct predictions *predictions, const struct batch *batch, size_t row,
			  bool malformed, bool urgent)
{
	double score = malformed ? NAN : bundle_score(predictions->bundle, batch, row);
	struct rows *rows = &predictions->rows;

	if (malformed)
		rows_word(rows, MALFORMED_CLASS);
	else
		output_cell(rows_next(rows), predictions->classes.items[batch->classes[row]]);
	if (rows->json && !isfinite(score))
		rows_nothing(rows);
	else
		output_number(rows_next(rows), score);
	for (size_t i = 0; i < predictions->margins_shown; i++) {
		autofree char *margin = xasprintf("%" PRId64, batch->margins[i * BATCH_ROWS + row]);

		if (malformed)
			rows_nothing(rows);
		else
			output_cell(rows_next(rows), margin);
	}
	return rows_end(rows, urgent);
}

int predictions_write_batch(struct predictions *predictions, const struct batch *batch,
			    const struct source *source)
{
	for (size_t row = 0; row < batch->n_rows; row++)
		if (predictions_write_row(predictions, batch, row,
					  source_rows(source)[row].malformed,
					  row + 1 == batch->n_rows && source_may_block(source)))
			return -1;
	return 0;
}
