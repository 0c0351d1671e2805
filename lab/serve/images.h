/* SPDX-License-Identifier: BSD-2-Clause */
/* Grey images from a table: one in each row, a pixel in each column, from the top left. */
#pragma once

#include "data/table.h"

/* The least is what both tiles and convolutions need. */
#define MIN_IMAGE_SIDE 5
#define MAX_IMAGE_SIDE 128

struct image {
	uint32_t width, height;
	uint8_t *pixels;
};

struct image_choice {
	struct column_choice columns;
	/* 0 for square images. */
	uint32_t width;
	/* The value that stands for white, or 0 for whole numbers up to 255. */
	uint32_t white;
};

struct images {
	struct table *table;
	uint32_t white;
	/* The current one, from 0 to 255, and its place in table->labels if a label was chosen. */
	struct image image;
	uint32_t label;
};

int images_open(struct images *images, const char *path, const struct image_choice *choice);
/* 1 with the next image, 0 at the end, or -1. */
int images_next(struct images *images);
void images_close(struct images *images);
