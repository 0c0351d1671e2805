/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Boosting grows many trees on the same few splits. One of them grafted onto each leaf of another
 * has hardly more leaves than the two had, and costs a packet one look-up less.
 */
#pragma once

#include "pipeline/pipeline.h"

/*
 * A forest that gives what `forest` does inside the box, from fewer trees where it can. It has only
 * the inputs that it tests.
 */
struct stage graft_forest(const struct stage *forest, const struct span *sides);
