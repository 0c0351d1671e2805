/* SPDX-License-Identifier: BSD-2-Clause */
/* A fully connected network as it is trained, by backpropagation. */
#pragma once

#include "train/adam.h"
#include "train/coding.h"
#include "train/trainer.h"

/* The first three are in the order of UNIT_WORDS. */
enum unit {
	UNIT_RELU,
	UNIT_TANH,
	UNIT_SIGMOID,
	UNIT_LINEAR,
	/* 1 above zero, else -1. It has no slope, and is trained as if it had a smooth step's. */
	UNIT_SIGN,
};

#define UNIT_WORDS "relu|tanh|sigmoid"
#define MAX_WIDTH 4096

struct network_layer {
	size_t n_inputs, n_outputs;
	enum unit unit;
	/* Where its weights are among the parameters, as in a dense layer, and then its bias. */
	size_t weights, bias;
	/* Where its inputs are among the values of a pass. Its outputs follow them. */
	size_t inputs;
};

struct network {
	struct network_layer layers[MAX_SIZES + 1];
	size_t n_layers;
	double *parameters;
	size_t n_parameters;
	size_t n_values;
};

/* With random weights and linear outputs. Fails if it is too big to train. */
int network_start(struct network *network, size_t n_inputs, const struct sizes *hidden,
		  enum unit unit, size_t n_outputs, uint64_t seed);
void network_free(struct network *network);

/* Some rows' way through a network and back. Each starts with its inputs, from the caller. */
struct pass {
	size_t n_rows;
	/* Row i is at values[i * n_values]. */
	double *values;
	/* Of the loss in each value; on the way forward, of each value in its sum. */
	double *slopes;
};

/* For up to so many rows. */
struct pass pass_new(const struct network *network, size_t n_rows);
void pass_free(struct pass *pass);

/* Returns where a row's outputs are, among its values and among its slopes. */
size_t network_forward(const struct network *network, const double *parameters, struct pass *pass);
/* Given the loss's slopes in the outputs, adds its slopes in the parameters to `gradient`. */
void network_backward(const struct network *network, const double *parameters, struct pass *pass,
		      double *gradient);

/* Scales each ReLU so that `most`, among a pass's values, becomes 1. The outputs stay. */
void network_normalise(struct network *network, const double *most);
/* Adds its dense layers and their activations. */
void network_to_layers(const struct network *network, struct model *model);
/* The reverse, from as many dense layers as come in a row after the tables. */
int network_from_layers(struct network *network, const struct model *model);
