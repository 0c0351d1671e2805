/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A model's inputs, and how each becomes a key: an integer with the same order as the value.
 * A missing value has the lowest key, so neither stages nor back ends know of floats or gaps.
 */
#pragma once

#include "base/text.h"
#include "pipeline/feature.h"
#include "pipeline/pipeline.h"

#define MAX_CATEGORIES (MAX_CODES - 1)
#define MAX_FIXED_KEY (INT64_C(1) << 52)
#define MAX_FIXED_EXPONENT 200

/* These numbers are stored. */
enum encoding {
	/* A packet feature. It is its own key, and is never missing. */
	ENCODING_FEATURE,
	/* A number, rounded to this precision. */
	ENCODING_FLOAT32,
	ENCODING_FLOAT64,
	/* One of a list of strings, with keys from 1. Any other string counts as missing. */
	ENCODING_CATEGORY,
	/*
	 * For arithmetic: a float32, rounded to a multiple of 2^exponent. A value that is missing
	 * or beyond MAX_FIXED_KEY multiples has no key, and is an error.
	 */
	ENCODING_FIXED,
	ENCODING_COUNT,
};

struct input {
	char *name;
	enum encoding encoding;
	enum feature feature;
	struct strings categories;
	int exponent;
};

struct schema {
	struct input *inputs;
	size_t n_inputs;
	/* Packet features are of what is inside these: see headers/tunnel.h. */
	uint32_t tunnels;
};

struct input *schema_add(struct schema *schema, const char *name, enum encoding encoding);
struct input *schema_add_feature(struct schema *schema, enum feature feature);
/* Nameless inputs of whole numbers, as when one model feeds another. */
struct schema schema_of_integers(size_t count);
struct schema schema_copy(const struct schema *schema);
void schema_free(struct schema *schema);

/* Fails, naming the inputs that packets do not have. */
int schema_require_packets(const struct schema *schema);
/* The state that the inputs need, as STATE_ bits. */
uint32_t schema_state(const struct schema *schema);
/* Fails if there are tunnels, and the inputs are not of packets. */
int schema_set_tunnels(struct schema *schema, uint32_t tunnels);

void schema_write(const struct schema *schema, struct buffer *out);
int schema_read(struct schema *schema, struct reader *in);

/* Every key that the input can have. `lo` stands for missing, if it can be missing. */
struct span input_domain(const struct input *input);
/* The domain of each input. Allocated. */
struct span *schema_domains(const struct schema *schema);

#define KEY_INFINITY_32 INT32_C(0x7f800000)
#define KEY_INFINITY_64 INT64_C(0x7ff0000000000000)

/*
 * A float's bits are in the order of its magnitude. Both zeros get key 0, and any NaN the key below
 * that of -infinity. `sign` is 0 or -1, since a loop with branches would not be vectorised.
 */
static inline int64_t key_of_float32(float value)
{
	int32_t bits;

	memcpy(&bits, &value, sizeof(bits));

	int32_t magnitude = bits & INT32_MAX, sign = (bits | (KEY_INFINITY_32 - magnitude)) >> 31;

	return ((magnitude > KEY_INFINITY_32 ? KEY_INFINITY_32 + 1 : magnitude) ^ sign) - sign;
}

static inline int64_t key_of_float64(double value)
{
	int64_t bits;

	memcpy(&bits, &value, sizeof(bits));

	int64_t magnitude = bits & INT64_MAX, sign = (bits | (KEY_INFINITY_64 - magnitude)) >> 63;

	return ((magnitude > KEY_INFINITY_64 ? KEY_INFINITY_64 + 1 : magnitude) ^ sign) - sign;
}

/*
 * The key of a number, or of NaN for a missing one. For a category, the number is its index in
 * the list. A value that the input cannot have fails, with a message that starts "is".
 */
int input_key(const struct input *input, double value, int64_t *key);
/* The number that a key stands for, or NaN. For a category, its index in the list. */
double input_value(const struct input *input, int64_t key);
