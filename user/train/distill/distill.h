/* SPDX-License-Identifier: BSD-2-Clause */
/* One tree that gives the classes that a teacher gives. */
#pragma once

#include "train/distill/teacher.h"
#include "train/trainer.h"

enum cuts {
	/* At any threshold. */
	CUTS_RANGES,
	/* A cell of a grid of quantiles is halved, as in Clustreams' quadtree. */
	CUTS_HALVES,
	/* One bit of a key, as in Mousika. Each leaf is then a ternary pattern. */
	CUTS_BITS,
};

/* A limit of 0 is no limit. */
struct student {
	uint32_t cuts;
	uint32_t leaves;
	uint32_t depth;
	/* The least weight of a leaf. */
	double min_weight;
};

/* The share of the weight that gets the teacher's class. NaN without rows. */
struct fidelity {
	double fitted, held_out;
};

/* Without a teacher, the rows' labels are its answers. The training's settings are not read. */
struct fidelity distill(const struct training *training, const struct teacher *teacher,
			struct student student, struct model *model);
