// SPDX-License-Identifier: BSD-2-Clause
#include "lab/serve/images.h"

#include <math.h>

#include "base/error.h"
#include "lab/serve/statistics.h"

static int find_shape(struct image *image, struct table *table, uint32_t width)
{
	uint32_t pixels = 0;

	/* A separator at the end of each line. */
	if (table->layout.kinds[table->n_columns - 1] == COLUMN_EMPTY)
		table->set_aside[table->n_columns - 1] = true;
	for (size_t column = 0; column < table->n_columns; column++)
		pixels += !table->set_aside[column];
	image->width = width ?: MAX((uint32_t)sqrt(pixels), 1);
	image->height = pixels / image->width;
	if (pixels % image->width || (!width && image->height != image->width))
		return fail("%u columns are not the pixels of %s\n"
			    "name the other columns in --label or --without, or check --width",
			    pixels, width ? "an image of that width" : "a square image");
	if (MIN(image->width, image->height) < MIN_IMAGE_SIDE ||
	    MAX(image->width, image->height) > MAX_IMAGE_SIDE)
		return fail("the images are %u by %u pixels, and a side must have from %d to %d",
			    image->width, image->height, MIN_IMAGE_SIDE, MAX_IMAGE_SIDE);
	return 0;
}

int images_open(struct images *images, const char *path, const struct image_choice *choice)
{
	struct stream *stream = stream_open(path);

	images->white = choice->white;
	images->table = stream ? table_open(stream, &choice->columns, &(struct strings){}) : NULL;
	if (!images->table)
		return -1;
	if (find_shape(&images->image, images->table, choice->width))
		return fail_in("%s", stream->name);
	images->image.pixels = xcalloc(images->image.width, images->image.height);
	return 0;
}

static int read_pixel(const struct images *images, size_t column, uint8_t *pixel)
{
	double value, white = images->white ?: WHITE;

	if (table_number(images->table, column, &value))
		return -1;
	if (isnan(value))
		return table_bad_cell(images->table, column, "is no grey; every pixel needs one");
	/* Greys from 0 to 1 must not pass for a black image. */
	if (value >= 0 && value <= white && (images->white || value == (int)value)) {
		*pixel = (uint8_t)lrint(value * WHITE / white);
		return 0;
	}

	autofree char *fault = xasprintf("is not a %s from 0 to %g",
					 images->white ? "number" : "whole number", white);

	table_bad_cell(images->table, column, fault);
	return fail_hint("--white gives the value of white");
}

int images_next(struct images *images)
{
	struct table *table = images->table;
	uint8_t *pixel = images->image.pixels;
	int result = table_next(table);

	if (result <= 0)
		return result;
	for (size_t column = 0; column < table->n_columns; column++)
		if (!table->set_aside[column] && read_pixel(images, column, pixel++))
			return -1;

	long label = table->label_column < 0 ? 0 : table_label(table);

	images->label = label;
	return label < 0 ? -1 : 1;
}

void images_close(struct images *images)
{
	table_closep(&images->table);
	free(images->image.pixels);
}
