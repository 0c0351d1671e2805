/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/*
 * A grey image's statistics, from its tiles in any order. XDP and the host compile this same text,
 * so training sees what XDP sees. Nothing branches on a pixel.
 */
#pragma once

#include "lab/common/verifier.h"
#include "lab/serve/message.h"

#define TILES_ACROSS 4
#define TILES (TILES_ACROSS * TILES_ACROSS)
#define MAX_TILE_SIDE 32
#define GREY_LEVELS 256
#define WHITE (GREY_LEVELS - 1)
#define DARK_BELOW 85
#define BRIGHT_ABOVE 170

/* Its pixels follow, row by row. */
struct WIRE tile_header {
	struct message_header message;
	__u8 index;
	__u8 width;
	__u8 height;
	/* To a whole word, since BPF does not pack this. */
	__u8 padding[5];
};

struct tile {
	struct tile_header header;
	__u8 pixels[MAX_TILE_SIDE * MAX_TILE_SIDE];
};

/* Each is from 0 to 255. */
enum statistic {
	STATISTIC_BRIGHTNESS,
	STATISTIC_CONTRAST,
	STATISTIC_LEVELS,
	STATISTIC_DARK,
	STATISTIC_MIDDLE,
	STATISTIC_BRIGHT,
	STATISTIC_EDGES_ACROSS,
	STATISTIC_EDGES_DOWN,
	/* The brightness of each tile. */
	STATISTIC_TILE,
	STATISTICS = STATISTIC_TILE + TILES,
};

enum tally {
	TALLY_PIXELS,
	TALLY_GREY,
	TALLY_DARK,
	TALLY_BRIGHT,
	TALLY_ACROSS,
	TALLY_DOWN,
	TALLIES,
};

/* Of one tile, or of those that have come so far. */
struct tallies {
	/* A bit for each grey level that occurs. */
	__u64 levels[GREY_LEVELS / 64];
	__u32 sums[TALLIES];
	/* A bit for each tile. */
	__u32 tiles;
	__u8 brightness[TILES];
};

struct statistics {
	__u8 values[STATISTICS];
};

static __always_inline bool tile_is_valid(const struct tile_header *header)
{
	return header->index < TILES && header->width && header->width <= MAX_TILE_SIDE &&
	       header->height && header->height <= MAX_TILE_SIDE;
}

/* opaque() keeps clang from making a branch of either. */
static __always_inline __u32 is_below(__u32 a, __u32 b)
{
	__u32 difference = a - b;

	opaque(difference);
	return difference >> 31;
}

static __always_inline __u32 distance(__u32 a, __u32 b)
{
	__u32 sign = -is_below(a, b);

	opaque(sign);
	return ((a - b) ^ sign) - sign;
}

/* An edge is between neighbours in one tile, so no packet waits for another. */
SUBPROGRAM int tallies_add_row(struct tallies *tallies, const struct tile *tile, __u32 y)
{
	if (!tallies || !tile)
		return 0;

	const __u32 mask = sizeof(tile->pixels) - 1;
	__u32 width = tile->header.width, row = y * width, above = y ? row - width : row;
	__u32 left = tile->pixels[row & mask];

	for (__u32 x = 0; x < MAX_TILE_SIDE && x < width; x++) {
		__u32 grey = tile->pixels[(row + x) & mask];

		tallies->levels[grey / 64] |= 1ULL << grey % 64;
		tallies->sums[TALLY_GREY] += grey;
		tallies->sums[TALLY_DARK] += is_below(grey, DARK_BELOW);
		tallies->sums[TALLY_BRIGHT] += is_below(BRIGHT_ABOVE, grey);
		tallies->sums[TALLY_ACROSS] += distance(grey, left);
		tallies->sums[TALLY_DOWN] += distance(grey, tile->pixels[(above + x) & mask]);
		left = grey;
	}
	return 0;
}

/* The tile must be valid. */
static __always_inline void tallies_of_tile(struct tallies *tallies, const struct tile *tile)
{
	__u32 index = tile->header.index % TILES, pixels = tile->header.width * tile->header.height;

	*tallies = (struct tallies){ .sums[TALLY_PIXELS] = pixels, .tiles = 1U << index };
	for (__u32 y = 0; y < MAX_TILE_SIDE && y < tile->header.height; y++)
		tallies_add_row(tallies, tile, y);
	/* NOLINTNEXTLINE(clang-analyzer-core.*): a valid tile has pixels. */
	tallies->brightness[index] = tallies->sums[TALLY_GREY] / pixels;
}

/* The two must have no tile in common. */
static __always_inline void tallies_add(struct tallies *tallies, const struct tallies *more)
{
	for (__u32 i = 0; i < ARRAY_SIZE(tallies->levels); i++)
		tallies->levels[i] |= more->levels[i];
	for (int i = 0; i < TALLIES; i++)
		tallies->sums[i] += more->sums[i];
	for (int i = 0; i < TILES; i++)
		tallies->brightness[i] |= more->brightness[i];
	tallies->tiles |= more->tiles;
}

static __always_inline bool tallies_are_whole(const struct tallies *tallies)
{
	return tallies->tiles == (1U << TILES) - 1;
}

SUBPROGRAM int statistics_of(struct statistics *statistics, const struct tallies *tallies)
{
	if (!statistics || !tallies)
		return 0;

	const __u32 *sums = tallies->sums, pixels = sums[TALLY_PIXELS];
	__u32 levels = 0, since_darkest = 0, contrast = 0;
	__u8 *values = statistics->values;

	for (__u32 grey = 0; grey < GREY_LEVELS; grey++) {
		__u32 occurs = tallies->levels[grey / 64] >> grey % 64 & 1;

		opaque(occurs);
		since_darkest += is_below(0, levels);
		contrast += occurs * (since_darkest - contrast);
		levels += occurs;
	}
	values[STATISTIC_BRIGHTNESS] = sums[TALLY_GREY] / pixels;
	values[STATISTIC_CONTRAST] = contrast;
	values[STATISTIC_LEVELS] = levels - 1;
	values[STATISTIC_DARK] = WHITE * sums[TALLY_DARK] / pixels;
	values[STATISTIC_MIDDLE] =
		WHITE * (pixels - sums[TALLY_DARK] - sums[TALLY_BRIGHT]) / pixels;
	values[STATISTIC_BRIGHT] = WHITE * sums[TALLY_BRIGHT] / pixels;
	values[STATISTIC_EDGES_ACROSS] = sums[TALLY_ACROSS] / pixels;
	values[STATISTIC_EDGES_DOWN] = sums[TALLY_DOWN] / pixels;
	for (int i = 0; i < TILES; i++)
		values[STATISTIC_TILE + i] = tallies->brightness[i];
	return 0;
}
