/* SPDX-License-Identifier: BSD-2-Clause */
/* A model in floating point, as trainers and importers make it. Its inputs are a schema's keys. */
#pragma once

#include "model/layer.h"

/* These numbers are stored. */
enum model_form {
	MODEL_TREES = 1,
	MODEL_LINEAR = 2,
	MODEL_LAYERS = 3,
	MODEL_BITS = 4,
	/* One layer of tables gives the keys of `inner`, whose margins these are. */
	MODEL_PROJECTED = 5,
	/* One input picks the part whose margins these are. */
	MODEL_SWITCHED = 6,
	MODEL_FORMS,
};

/* How margins become a score. These numbers are stored. */
enum link {
	LINK_IDENTITY,
	LINK_SIGMOID,
	LINK_SOFTMAX,
	LINK_EXP,
	/* 1 above zero, else 0. */
	LINK_STEP,
	/* The square, with the margin's sign. */
	LINK_SQUARE,
	LINK_SOFTPLUS,
	/* One against the rest: each margin's sigmoid, as a share of their sum. */
	LINK_SIGMOID_SHARE,
	LINK_COUNT,
};

struct model_tree {
	struct tree tree;
	/* tree.n_outputs values for each node; only the leaves' are used. */
	double *values;
	/* The training weight that reached each node, or NULL. Only the leaves' are used. */
	double *cover;
};

/*
 * margin[i] = gain * (bias[i] + the leaves' values, the weighted keys or the last layer's output).
 * Averaging goes into the gain, so that votes stay whole numbers and ties stay ties.
 *
 * The class is decided as struct decide_stage says, with `offsets` added to the margins. A
 * regression has no classes.
 */
struct model {
	enum model_form form;
	uint32_t n_outputs;
	double *bias;
	double *offsets;
	double gain;
	enum link link;
	bool regression;

	struct model_tree *trees;
	uint32_t n_trees;

	/* Linear: one unit of key k adds weights[k * n_outputs + i] to output i. */
	double *weights;
	uint32_t n_weighted;

	struct layer *layers;
	uint32_t n_layers;

	/* Bits: trees whose input i is key_bit(key bits[i] / KEY_BITS, bits[i]). */
	struct model *inner;
	uint32_t *bits;
	uint32_t n_bits;

	/* Switched: part i is for cases[i] of input `selector`, and the last for any other key. */
	struct model *parts;
	uint32_t *cases;
	uint32_t n_parts;
	uint32_t selector;
};

#define KEY_BITS 64

static inline int64_t key_bit(int64_t key, uint32_t bit)
{
	return key >> bit % KEY_BITS & 1;
}

/* No bias, no offsets, and a gain of 1. */
struct model model_new(enum model_form form, uint32_t n_outputs, enum link link);
/* Takes all three. */
void model_add_tree(struct model *model, struct tree tree, double *values, double *cover);
/* Adds copies of another model's trees and its bias, so that `share` of its margins is added. */
void model_add_trees(struct model *model, const struct model *other, double share);
/* Takes the layer. Its address holds until the next is added. */
struct layer *model_add_layer(struct model *model, struct layer layer);
/* Gives a model of bits its `inner`, with no trees yet. */
struct model *model_add_bit_trees(struct model *model);
void model_free(struct model *model);

int model_check(const struct model *model, size_t n_inputs);
/* Input i is at keys[i * stride]. Fills in the margins and returns the class. */
uint32_t model_predict(const struct model *model, const int64_t *keys, size_t stride,
		       double *margins);

/* The keys that a projected model's tables give its inner model. */
void projection_apply(const struct layer *tables, const int64_t *keys, size_t stride,
		      int64_t *projected);

/* The number of a switched model's part for a key of its selector. */
uint32_t switched_part(const struct model *model, int64_t key);

/* How many reals a model of layers works on: its inputs, and the outputs of every layer. */
size_t layers_count_values(const struct model *model);

/*
 * What the source library would print: the probability of class 1 where there are two classes,
 * that of the chosen class where there are more, and a regression's value.
 */
double link_score(enum link link, const double *margins, uint32_t n_margins, uint32_t class);

void model_write(const struct model *model, struct buffer *out);
/* Leaves `model` empty if its form is one that this version does not know. */
void model_read(struct model *model, struct reader *in);
