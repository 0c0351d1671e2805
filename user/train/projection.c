// SPDX-License-Identifier: BSD-2-Clause
#include "train/projection.h"

#include <math.h>

#include "base/error.h"
#include "train/components.h"

/* Few enough values for one table read to give a projection's code. */
#define PROJECTION_BITS 15

/* Whole numbers, so that the next model is trained on just what the tables will give it. */
static void round_tables(struct layer *tables)
{
	double unit = ldexp(tables_layer_extent(tables), -PROJECTION_BITS);

	for (uint32_t i = 0; i < tables->tables.n_terms; i++) {
		const struct term *term = &tables->tables.terms[i];

		for (size_t cell = 0; cell < term_rows(term) * term->width; cell++)
			term->values[cell] = round(term->values[cell] / unit);
	}
	tables->step = 1;
}

static int find_tables(const struct training *training, uint32_t count, struct layer *tables)
{
	scoped(components_free) struct components components = {};
	scoped(space_free) struct space space = {};

	if (space_new(training, &space) || components_find(&space.rows, &components))
		return -1;
	count = MIN(count, components_above(&components, 1e-9));
	if (!count)
		return fail("the rows are all alike, so they have no principal components");
	components_report(&components, count, training->findings);

	scoped(layer_free) struct layer projections = components_layer(&components, count, 0);

	*tables = quadratic_layer_fold(&space.coding, &projections);
	round_tables(tables);
	return 0;
}

/* Rows that differed may now be one. */
static struct dataset project_rows(const struct dataset *from, const struct layer *tables,
				   const struct schema *schema)
{
	autofree int64_t *keys = xcalloc(tables->n_inputs, sizeof(*keys));
	struct dataset to = dataset_new(schema);
	int64_t projected[MAX_PROJECTIONS];

	for (size_t row = 0; from && row < from->n_rows; row++) {
		if (!from->weights[row])
			continue;
		dataset_keys(from, row, keys, 1);
		projection_apply(tables, keys, 1, projected);
		dataset_add(&to, projected, 1, dataset_label(from, row), from->weights[row]);
	}
	return to;
}

int projection_fit(const struct trainer *trainer, uint32_t count, const struct training *training,
		   struct model *model)
{
	scoped(layer_free) struct layer tables = {};

	if (find_tables(training, count, &tables))
		return fail_in("--pca");

	scoped(schema_free) struct schema schema = schema_of_integers(tables.n_outputs);
	scoped(dataset_free) struct dataset rows =
		project_rows(training->dataset, &tables, &schema);
	scoped(dataset_free) struct dataset held_out =
		project_rows(training->held_out, &tables, &schema);
	scoped(model_free) struct model inner = {};
	struct training projected = *training;

	rows.n_classes = held_out.n_classes = training->dataset->n_classes;
	projected.dataset = &rows;
	projected.held_out = training->held_out ? &held_out : NULL;
	if (trainer->fit(&projected, &inner))
		return -1;
	*model = model_new(MODEL_PROJECTED, inner.n_outputs, inner.link);
	model->regression = inner.regression;
	memcpy(model->offsets, inner.offsets, inner.n_outputs * sizeof(double));
	model_add_layer(model, take(tables));
	model->inner = xcalloc(1, sizeof(inner));
	*model->inner = take(inner);
	return 0;
}
