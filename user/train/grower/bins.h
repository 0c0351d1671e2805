/* SPDX-License-Identifier: BSD-2-Clause */
/* A dataset as the tree grower reads it. Rows that fall into the same bins have become one. */
#pragma once

#include "train/grower/axis.h"
#include "train/workers.h"

struct binned_input {
	struct axis axis;
	/* The bin of each row. */
	uint8_t *column;
	/* A histogram has a cell for each bin of each input. */
	uint32_t first_cell;
	/* The bin that holds the most rows. */
	uint8_t usual;
};

struct bins {
	struct binned_input *inputs;
	size_t n_inputs;
	/* What their columns point into. */
	uint8_t *columns;
	size_t n_cells;

	size_t n_rows;
	uint32_t n_classes;
	/* The first row of the dataset that went into each. */
	uint32_t *origins;
	uint16_t *labels;
	double *weights;

	/*
	 * Rows are kept in one of two ways. If most are in their inputs' usual bins, as packets
	 * are, row r is counted in cells[starts[r]] up to cells[starts[r + 1]]. Usual bins are not
	 * listed, since they hold whatever the others do not.
	 */
	uint32_t *cells;
	size_t *starts;
	/* Otherwise its bin of input i is dense[r * stride + i]. */
	uint8_t *dense;
	size_t stride;
};

struct bins bins_new(const struct dataset *dataset, struct workers *workers);
void bins_free(struct bins *bins);
