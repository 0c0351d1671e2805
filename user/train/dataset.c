// SPDX-License-Identifier: BSD-2-Clause
#include "train/dataset.h"

#include "base/memory.h"
#include "base/random.h"

/* A row with more of its class's weight than this is too much for a fit to do without. */
#define HEAVY_ROW 0.02

static uint32_t key_size(const struct input *input)
{
	int64_t largest = input_domain(input).hi;

	if (input->encoding == ENCODING_FEATURE && largest <= UINT16_MAX)
		return sizeof(uint16_t);
	return largest <= INT32_MAX ? sizeof(int32_t) : sizeof(int64_t);
}

struct dataset dataset_new(const struct schema *schema)
{
	struct dataset dataset = {
		.schema = schema,
		.fields = xcalloc(schema->n_inputs, sizeof(struct field)),
	};
	uint32_t offset = sizeof(uint16_t);

	for (size_t i = 0; i < schema->n_inputs; i++) {
		dataset.fields[i] = (struct field){ offset, key_size(&schema->inputs[i]) };
		offset += dataset.fields[i].size;
	}
	dataset.rows.n_words = WORDS_FOR(offset);
	dataset.scratch = xcalloc(dataset.rows.n_words, sizeof(uint64_t));
	return dataset;
}

void dataset_free(struct dataset *dataset)
{
	distinct_free(&dataset->rows);
	free(dataset->weights);
	free(dataset->fields);
	free(dataset->scratch);
	*dataset = (struct dataset){};
}

void dataset_seal(struct dataset *dataset)
{
	free(take(dataset->weights));
	distinct_drop_index(&dataset->rows);
}

static inline void pack(uint64_t *row, struct field field, int64_t key)
{
	uint8_t *at = (uint8_t *)row + field.offset;

	if (field.size == sizeof(uint16_t))
		memcpy(at, &(uint16_t){ key }, sizeof(uint16_t));
	else if (field.size == sizeof(int32_t))
		memcpy(at, &(int32_t){ (int32_t)key }, sizeof(int32_t));
	else
		memcpy(at, &key, sizeof(key));
}

static uint32_t add_scratch(struct dataset *dataset, uint32_t label, double weight)
{
	pack(dataset->scratch, (struct field){ .size = sizeof(uint16_t) }, label);

	uint32_t row = distinct_add(&dataset->rows, dataset->scratch);

	if (row == dataset->n_rows)
		*append(dataset->weights, dataset->n_rows) = 0;
	dataset->weights[row] += weight;
	dataset->n_classes = MAX(dataset->n_classes, label + 1);
	return row;
}

uint32_t dataset_add(struct dataset *dataset, const int64_t *keys, size_t stride, uint32_t label,
		     double weight)
{
	for (size_t i = 0; i < dataset->schema->n_inputs; i++)
		pack(dataset->scratch, dataset->fields[i], keys[i * stride]);
	return add_scratch(dataset, label, weight);
}

uint32_t dataset_add_packet(struct dataset *dataset, const struct features *features,
			    const struct history *history, uint32_t label, double weight)
{
	for (size_t i = 0; i < dataset->schema->n_inputs; i++)
		pack(dataset->scratch, dataset->fields[i],
		     feature_read(features, history, dataset->schema->inputs[i].feature));
	return add_scratch(dataset, label, weight);
}

void dataset_add_all(struct dataset *dataset, const struct dataset *rows, const uint16_t *labels)
{
	for (size_t row = 0; row < rows->n_rows; row++) {
		if (!rows->weights[row])
			continue;
		for (size_t i = 0; i < dataset->schema->n_inputs; i++)
			pack(dataset->scratch, dataset->fields[i], dataset_key(rows, row, i));
		add_scratch(dataset, labels ? labels[row] : dataset_label(rows, row),
			    rows->weights[row]);
	}
}

double *dataset_keep_back(struct dataset *dataset, double share, uint64_t seed)
{
	autofree double *totals = xcalloc(dataset->n_classes, sizeof(*totals));
	struct random random = { random_mix(seed) };
	double *kept = NULL;

	for (size_t row = 0; row < dataset->n_rows; row++)
		totals[dataset_label(dataset, row)] += dataset->weights[row];
	for (size_t row = 0; row < dataset->n_rows; row++) {
		double *weight = &dataset->weights[row];

		if (random_fraction(&random) >= share || !*weight ||
		    *weight > HEAVY_ROW * totals[dataset_label(dataset, row)])
			continue;
		kept = kept ?: xcalloc(dataset->n_rows, sizeof(*kept));
		kept[row] = take(*weight);
	}
	return kept;
}

void dataset_keys(const struct dataset *dataset, size_t row, int64_t *keys, size_t stride)
{
	for (size_t i = 0; i < dataset->schema->n_inputs; i++)
		keys[i * stride] = dataset_key(dataset, row, i);
}
