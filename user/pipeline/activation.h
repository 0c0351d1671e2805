/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The stages that finish a dense stage's sums one by one, and are all that reads them. A back end
 * may do their work as it goes, and never store the sums.
 */
#pragma once

#include "pipeline/pipeline.h"

struct activation {
	/* Copies each sum with a shift and a clamp. NULL if there is no activation. */
	const struct stage *alu;
	/* Then reads one value for each. May be NULL. */
	const struct stage *lookup;
};

struct activation activation_after(const struct stage *dense);

/* Output i, given its sum after the addend and the shift. Any index is safe. */
int64_t activation_value(struct activation activation, uint32_t i, int64_t index);

/* The stage whose outputs are the result. */
static inline const struct stage *activation_last(struct activation activation,
						  const struct stage *dense)
{
	return activation.lookup ?: activation.alu ?: dense;
}

static inline struct alu_element activation_element(struct activation activation, uint32_t i)
{
	return activation.alu ? activation.alu->alu.elements[i] :
				(struct alu_element){ .clamp = NO_CLAMP };
}
