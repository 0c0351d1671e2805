/* SPDX-License-Identifier: BSD-2-Clause */
/* The precision of a trained network's layers. Its dense layers and activations alternate. */
#pragma once

#include "train/network/network.h"

#define LEAST_ACCUMULATOR_BITS 8
#define MOST_ACCUMULATOR_BITS 32

/*
 * Sets the precision of what dense layer `dense` reads, which changes no real output. It goes by
 * half bits: rung 16 has the values 0 to 255, and rung 17 goes on to 383.
 */
void precision_set(struct model *model, uint32_t dense, uint32_t rung);

/*
 * For each width of accumulator, searches for the layers' scales and precisions that keep the
 * integers nearest to the reals. Takes the narrowest that loses next to nothing, or else the
 * widest.
 */
int precision_search(struct model *model, const struct training *training, uint32_t most_bits);
