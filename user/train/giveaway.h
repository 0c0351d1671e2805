/* SPDX-License-Identifier: BSD-2-Clause */
/* A feature that gives the classes away by itself is more often a flaw of the data than a find. */
#pragma once

#include "train/dataset.h"
#include "train/workers.h"

void giveaways_warn(const struct dataset *all, struct workers *workers);
