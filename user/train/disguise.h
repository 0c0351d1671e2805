/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A smooth model is free to call anything an attack that is unlike its benign rows, and real
 * traffic holds much that they do not. So in training a benign packet stays benign when it borrows
 * some fields from an attack, and only many fields together can convict.
 */
#pragma once

#include "train/lottery.h"
#include "train/trainer.h"

struct disguise {
	/* An attack's row. */
	uint32_t donor;
	/* The chance that each field is the donor's. */
	double share;
};

/* Draws the attacks, if training is cautious. */
struct lottery disguise_donors(const struct training *training);
/* For a row of this label. It is often none, with a share of 0. */
struct disguise disguise_draw(const struct lottery *donors, uint32_t label, struct random *random);

static inline bool disguise_borrows(struct disguise disguise, struct random *random)
{
	return disguise.share && random_fraction(random) < disguise.share;
}
