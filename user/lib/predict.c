// SPDX-License-Identifier: BSD-2-Clause
#include "lib/model.h"

/* The caller's rows, of floats or of doubles. */
struct rows {
	const char *bytes;
	size_t value_size;
	size_t count;
};

static int fill_column(struct xdpml_model *model, size_t column, const struct rows *rows,
		       size_t first_row)
{
	const struct input *input = &model->bundle.schema.inputs[column];
	size_t width = model->bundle.schema.n_inputs, n_rows = model->batch.n_rows;
	struct strided values = { rows->bytes + (first_row * width + column) * rows->value_size,
				  width, rows->value_size == sizeof(float) };
	bool is_float = input->encoding == ENCODING_FLOAT32 || input->encoding == ENCODING_FLOAT64;

	/* Any other column may still hold an error. */
	if (is_float && !engine_reads(model->engine, column))
		return 0;

	size_t row =
		model->fill_keys(input, &values, n_rows, &model->batch.keys[column * BATCH_ROWS]);

	if (row < n_rows)
		return fail("row %zu: \"%s\" holds %g, which %s", first_row + row, input->name,
			    strided_at(values, row), error_message());
	return 0;
}

/* Columns are read across the rows, in strides that the CPU does not fetch ahead for. */
static void prefetch(const struct rows *rows, size_t from, size_t to)
{
	for (size_t at = from * rows->value_size; at < to * rows->value_size; at += CACHE_LINE)
		__builtin_prefetch(rows->bytes + at, 0, 2);
}

static int predict(struct xdpml_model *model, const struct rows *rows, uint32_t *classes,
		   double *scores)
{
	size_t width = model->bundle.schema.n_inputs;
	struct batch *batch = &model->batch;

	for (size_t first = 0; first < rows->count; first += BATCH_ROWS) {
		batch->n_rows = MIN(rows->count - first, BATCH_ROWS);
		for (size_t i = 0; i < width; i++) {
			size_t ahead = (first + BATCH_ROWS) * width + i * BATCH_ROWS;

			prefetch(rows, ahead, MIN(ahead + BATCH_ROWS, rows->count * width));
			if (fill_column(model, i, rows, first))
				return -1;
		}
		engine_run(model->engine, batch);
		if (classes)
			memcpy(classes + first, batch->classes, batch->n_rows * sizeof(*classes));
		for (size_t row = 0; scores && row < batch->n_rows; row++)
			scores[first + row] = bundle_score(&model->bundle, batch, row);
	}
	return 0;
}

int xdpml_predict(struct xdpml_model *model, const double *rows, size_t n_rows, uint32_t *classes,
		  double *scores)
{
	return predict(model, &(struct rows){ (const char *)rows, sizeof(*rows), n_rows }, classes,
		       scores);
}

int xdpml_predict_float(struct xdpml_model *model, const float *rows, size_t n_rows,
			uint32_t *classes, double *scores)
{
	return predict(model, &(struct rows){ (const char *)rows, sizeof(*rows), n_rows }, classes,
		       scores);
}
