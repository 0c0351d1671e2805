/* SPDX-License-Identifier: BSD-2-Clause */
/* Fits a network to a training's rows. */
#pragma once

#include "train/network/network.h"

/* What every network's trainer lets a user choose. It comes first in their settings. */
struct network_settings {
	struct sizes layers;
	uint32_t epochs;
	double learning_rate;
};

#define NETWORK_SETTINGS(usual_layers, usual_rate)                                            \
	{ "layers",                                                                           \
	  "N,N",                                                                              \
	  "the width of each hidden layer",                                                   \
	  SETTING_SIZES,                                                                      \
	  offsetof(struct network_settings, layers),                                          \
	  usual_layers,                                                                       \
	  .most = MAX_WIDTH },                                                                \
		{ "epochs",                                                                   \
		  "N",                                                                        \
		  "passes over the distinct rows (by their number)",                          \
		  SETTING_COUNT,                                                              \
		  offsetof(struct network_settings, epochs),                                  \
		  .most = 100000 },                                                           \
	{                                                                                     \
		"learning-rate", "X", "Adam's greatest step", SETTING_NUMBER,                 \
			offsetof(struct network_settings, learning_rate), usual_rate, 1e-6, 1 \
	}

struct lesson {
	const struct training *training;
	struct network *network;
	/* Its outputs are the network's inputs. */
	const struct layer *coding;
	/* Of the loss. Without `reconstruct` the outputs are the margins of the rows' labels. */
	enum link link;
	bool reconstruct;
	/*
	 * For a network that does not use its parameters as they are: keeps them in bounds, and
	 * gives the ones to use. The gradient is taken to pass straight through. `done` goes from 0
	 * to 1.
	 */
	void (*derive)(const struct network *network, double done, double *used);
};

/* Leaves each ReLU scaled so that its greatest output over the rows is 1. */
int lesson_run(const struct lesson *lesson);

/* The weighted loss of the rows in a pass, whose gradient is added. */
double lesson_pass(const struct lesson *lesson, const double *parameters, struct pass *pass,
		   const double *targets, const double *weights, double *gradient);
