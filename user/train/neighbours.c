// SPDX-License-Identifier: BSD-2-Clause
#include "train/neighbours.h"

#include <math.h>

#define CELL_ROWS 24
#define CELLS_VISITED 32
/* How many rows of a cell choose where it is cut. */
#define ROWS_POLLED 64
#define LANES 4

typedef float lanes __attribute__((vector_size(LANES * sizeof(float))));

struct cell {
	uint32_t first, count;
	/* The child below the cut. The other is the next cell. 0 in a leaf. */
	uint32_t below;
	uint32_t axis;
	float cut;
};

struct neighbourhood {
	struct cell *cells;
	size_t n_cells;
	/* In the order of the leaves, and padded to whole vectors. */
	lanes *points;
	uint32_t *rows;
	size_t width, n_vectors;
};

/* A cell that was passed by, and how far off it is, roughly. */
struct pending {
	float distance;
	uint32_t cell;
};

struct search {
	const struct neighbourhood *tree;
	const lanes *point;
	struct neighbour *nearest;
	size_t n_found, n_wanted;
	/* The cells to visit, nearest first. Those before `next` have been. */
	struct pending pending[CELLS_VISITED + MAX_NEIGHBOURS];
	size_t next, n_pending;
};

/* At the mean of the axis that varies most. */
static void choose_cut(struct cell *cell, const struct coded_rows *rows, const uint32_t *order)
{
	size_t polled = MIN(cell->count, ROWS_POLLED);
	double most = -1;

	for (size_t axis = 0; axis < rows->width; axis++) {
		double sum = 0, squares = 0;

		for (size_t i = 0; i < polled; i++) {
			double value = coded_row(rows, order[i * cell->count / polled])[axis];

			sum += value;
			squares += value * value;
		}
		if (squares - sum * sum / (double)polled > most) {
			most = squares - sum * sum / (double)polled;
			cell->axis = axis;
			cell->cut = (float)(sum / (double)polled);
		}
	}
}

static void divide(struct neighbourhood *tree, size_t at, const struct coded_rows *rows)
{
	struct cell cell = tree->cells[at];
	uint32_t *order = tree->rows + cell.first, n_below = 0;

	choose_cut(&cell, rows, order);
	for (size_t i = 0; i < cell.count; i++) {
		uint32_t row = order[i];

		if (coded_row(rows, row)[cell.axis] < cell.cut) {
			order[i] = order[n_below];
			order[n_below++] = row;
		}
	}
	/* Rows that are all alike may be divided anywhere. */
	if (!n_below || n_below == cell.count)
		n_below = cell.count / 2;
	cell.below = tree->n_cells;
	tree->cells[at] = cell;
	*append(tree->cells, tree->n_cells) = (struct cell){ cell.first, n_below };
	*append(tree->cells, tree->n_cells) =
		(struct cell){ cell.first + n_below, cell.count - n_below };
}

static lanes *points_new(const struct neighbourhood *tree, size_t count)
{
	return xcalloc(count * tree->n_vectors, sizeof(lanes));
}

struct neighbourhood *neighbourhood_new(const struct coded_rows *rows)
{
	struct neighbourhood *tree = xcalloc(1, sizeof(*tree));

	tree->width = rows->width;
	tree->n_vectors = howmany(rows->width, LANES);
	tree->points = points_new(tree, rows->count);
	tree->rows = xcalloc(rows->count, sizeof(*tree->rows));
	for (size_t i = 0; i < rows->count; i++)
		tree->rows[i] = i;

	append(tree->cells, tree->n_cells)->count = rows->count;
	for (size_t at = 0; at < tree->n_cells; at++)
		if (tree->cells[at].count > CELL_ROWS)
			divide(tree, at, rows);

	for (size_t i = 0; i < rows->count; i++) {
		memcpy(tree->points + i * tree->n_vectors, coded_row(rows, tree->rows[i]),
		       rows->width * sizeof(float));
		tree->rows[i] = rows->numbers[tree->rows[i]];
	}
	return tree;
}

void neighbourhood_free(struct neighbourhood *neighbourhood)
{
	free(neighbourhood->cells);
	free(neighbourhood->points);
	free(neighbourhood->rows);
	free(neighbourhood);
}

static float farthest(const struct search *search)
{
	return search->n_found < search->n_wanted ? INFINITY :
						    search->nearest[search->n_found - 1].distance;
}

static float squared_distance(const lanes *a, const lanes *b, size_t n_vectors)
{
	lanes even = {}, odd = {};

	for (size_t i = 0; i + 1 < n_vectors; i += 2) {
		even += (a[i] - b[i]) * (a[i] - b[i]);
		odd += (a[i + 1] - b[i + 1]) * (a[i + 1] - b[i + 1]);
	}
	if (n_vectors % 2)
		even += (a[n_vectors - 1] - b[n_vectors - 1]) *
			(a[n_vectors - 1] - b[n_vectors - 1]);
	even += odd;
	return (even[0] + even[1]) + (even[2] + even[3]);
}

static void scan(struct search *search, const struct cell *leaf)
{
	const struct neighbourhood *tree = search->tree;
	const lanes *point = search->point, *other = tree->points + leaf->first * tree->n_vectors;
	size_t n_vectors = tree->n_vectors;
	float distances[CELL_ROWS];

	/* With no branch on what they give, the loads overlap. */
	for (size_t i = 0; i < leaf->count; i++, other += n_vectors)
		distances[i] = squared_distance(point, other, n_vectors);
	for (size_t i = 0; i < leaf->count; i++) {
		float distance = distances[i];

		if (distance >= farthest(search))
			continue;

		size_t at = MIN(search->n_found, search->n_wanted - 1);

		search->n_found = at + 1;
		for (; at && search->nearest[at - 1].distance > distance; at--)
			search->nearest[at] = search->nearest[at - 1];
		search->nearest[at] = (struct neighbour){ distance, tree->rows[leaf->first + i] };
	}
}

/* A cell that would come after the last visit is forgotten. */
static void put_off(struct search *search, struct pending cell)
{
	size_t at = search->n_pending;

	if (cell.distance >= farthest(search))
		return;
	if (at < CELLS_VISITED + search->n_wanted)
		search->n_pending++;
	else if (at == search->next || search->pending[--at].distance < cell.distance)
		return;
	for (; at > search->next && search->pending[at - 1].distance >= cell.distance; at--)
		search->pending[at] = search->pending[at - 1];
	search->pending[at] = cell;
	__builtin_prefetch(&search->tree->cells[cell.cell]);
}

static void descend(struct search *search, struct pending from)
{
	const struct cell *cells = search->tree->cells, *cell = &cells[from.cell];

	while (cell->below) {
		float past = search->point[cell->axis / LANES][cell->axis % LANES] - cell->cut;

		put_off(search,
			(struct pending){ from.distance + past * past, cell->below + (past < 0) });
		cell = &cells[cell->below + (past >= 0)];
	}
	scan(search, cell);
}

uint32_t neighbourhood_locate(const struct neighbourhood *neighbourhood, const double *point)
{
	const struct cell *cell = neighbourhood->cells;

	while (cell->below)
		cell = &neighbourhood->cells[cell->below + (point[cell->axis] >= cell->cut)];
	return cell->first;
}

size_t neighbourhood_search(const struct neighbourhood *neighbourhood, const double *point,
			    struct neighbour *nearest, size_t count)
{
	autofree lanes *padded = points_new(neighbourhood, 1);
	struct search search = { neighbourhood, padded, nearest, 0, count, .n_pending = 1 };

	for (size_t i = 0; i < neighbourhood->width; i++)
		padded[i / LANES][i % LANES] = (float)point[i];
	while (search.next < search.n_pending) {
		struct pending next = search.pending[search.next++];

		if (next.distance >= farthest(&search))
			break;
		descend(&search, next);
	}
	return search.n_found;
}
