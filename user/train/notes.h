/* SPDX-License-Identifier: BSD-2-Clause */
/* Where a model came from. No time, path or thread count: the same data gives the same bytes. */
#pragma once

#include "train/learning.h"

#define MAX_FPR_NOTE "max fpr"
#define ANCESTOR_NOTE "ancestor"

void notes_add(const struct recipe *recipe, const struct train_summary *summary,
	       struct bundle *bundle);

/* The trainer that made a model, or NULL. */
const struct trainer *notes_trainer(const struct bundle *bundle);
/* Adds the settings that it was made with. */
void notes_to_choices(const struct bundle *bundle, const struct setting *table,
		      struct choices *choices);
/* Names the first model in the line that this one was trained on from. Allocated. */
char *notes_ancestor(const struct bundle *bundle);
/* Whether a note says what was asked for, as against what was found. */
bool notes_is_choice(const struct bundle *bundle, const char *key);
