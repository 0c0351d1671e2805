/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What trainers learn from: labelled rows of keys. Rows repeat a great deal, so each is kept
 * once, with the sum of its copies' weights. A row of weight 0 is as good as absent, which is how
 * data is held out without being copied.
 */
#pragma once

#include "base/distinct.h"
#include "pipeline/schema.h"

/* Where an input lies in a packed row. Keys of 2 bytes are unsigned, and wider ones signed. */
struct field {
	uint32_t offset;
	uint32_t size;
};

struct dataset {
	const struct schema *schema;
	/* One more than the largest label. */
	uint32_t n_classes;
	size_t n_rows;
	double *weights;

	/* A row is a 16-bit label and then its fields. */
	struct distinct rows;
	struct field *fields;
	uint64_t *scratch;
};

/* The schema must outlive the dataset. It may gain categories meanwhile, but no inputs. */
struct dataset dataset_new(const struct schema *schema);
void dataset_free(struct dataset *dataset);

/* Frees the weights, and what only adding needs. The rows are then for dataset_weighed(). */
void dataset_seal(struct dataset *dataset);

/* Both return the row's number. Input i is at keys[i * stride]. */
uint32_t dataset_add(struct dataset *dataset, const int64_t *keys, size_t stride, uint32_t label,
		     double weight);
uint32_t dataset_add_packet(struct dataset *dataset, const struct features *features,
			    const struct history *history, uint32_t label, double weight);

/* Adds the rows that have weight, with these labels, or their own for NULL. */
void dataset_add_all(struct dataset *dataset, const struct dataset *rows, const uint16_t *labels);
/* Returns the weights of a random share of each class's rows, which lose theirs; NULL for none. */
double *dataset_keep_back(struct dataset *dataset, double share, uint64_t seed);

/* Puts input i of a row at keys[i * stride]. */
void dataset_keys(const struct dataset *dataset, size_t row, int64_t *keys, size_t stride);

/* The same rows with other weights. It owns neither. */
static inline struct dataset dataset_weighed(const struct dataset *dataset, double *weights)
{
	struct dataset weighed = *dataset;

	weighed.weights = weights;
	return weighed;
}

/* Of equals, the first. */
static inline uint32_t heaviest_class(const double *weights, uint32_t n_classes)
{
	uint32_t best = 0;

	for (uint32_t i = 1; i < n_classes; i++)
		best = weights[i] > weights[best] ? i : best;
	return best;
}

/* Two classes need one margin: the second's lead. */
static inline uint32_t outputs_for_classes(uint32_t n_classes)
{
	return n_classes > 2 ? n_classes : 1;
}

static inline uint32_t dataset_label(const struct dataset *dataset, size_t row)
{
	uint16_t label;

	memcpy(&label, distinct_at(&dataset->rows, row), sizeof(label));
	return label;
}

static inline const void *dataset_field(const struct dataset *dataset, size_t row, size_t input)
{
	return (const uint8_t *)distinct_at(&dataset->rows, row) + dataset->fields[input].offset;
}

static inline int64_t dataset_key(const struct dataset *dataset, size_t row, size_t input)
{
	const void *at = dataset_field(dataset, row, input);
	uint16_t narrow;
	int32_t middling;
	int64_t wide;

	switch (dataset->fields[input].size) {
	case sizeof(narrow):
		memcpy(&narrow, at, sizeof(narrow));
		return narrow;
	case sizeof(middling):
		memcpy(&middling, at, sizeof(middling));
		return middling;
	default:
		memcpy(&wide, at, sizeof(wide));
		return wide;
	}
}
