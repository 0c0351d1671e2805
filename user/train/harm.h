/* SPDX-License-Identifier: BSD-2-Clause */
/* A model that was told that the site's customers are attackers must not reach an interface. */
#pragma once

#include "train/judge.h"

/*
 * Says which captures are mixed and what the finished model would drop. Fails if that is more
 * than a little, unless the recipe allows it.
 */
int harm_check(const struct recipe *recipe, const struct corpus *corpus,
	       const struct bundle *bundle, double benign_loss);
