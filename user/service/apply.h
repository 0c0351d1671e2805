/* SPDX-License-Identifier: BSD-2-Clause */
/* Makes an interface run what its section says, in an order that locks nobody out on the way. */
#pragma once

#include "service/config.h"

struct plan {
	const struct section *section;
	bool has_filter;
	/* For a filter that is there: whether its program changes, and whether its lists do. */
	bool replace, set_lists;
};

int plan_apply(struct plan plan);
