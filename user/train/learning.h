/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * From a corpus to a model. A first model, fitted without the held-out data, gives the figures.
 * The one that is kept is then fitted to everything: a benign capture that it never saw would be
 * traffic that it might drop.
 *
 * A model of anomalies is fitted once. Its scores have no scale of their own, so a threshold found
 * on held-out data holds only for the model that it was found with.
 */
#pragma once

#include "train/recipe.h"
#include "train/summary.h"

/* The bundle has its schema and classes. */
int learning_run(const struct recipe *recipe, const struct corpus *corpus, struct workers *workers,
		 struct bundle *bundle, struct train_summary *summary);
