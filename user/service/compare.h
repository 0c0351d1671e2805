/* SPDX-License-Identifier: BSD-2-Clause */
/* How a section differs from a running filter, or from itself before a reload. */
#pragma once

#include "service/config.h"
#include "xdp/lists.h"

enum difference {
	DIFFERS_IN_MODEL = 1,
	DIFFERS_IN_ACTIONS = 2,
	DIFFERS_IN_OPTIONS = 4,
	DIFFERS_IN_LISTS = 8,
	DIFFERS_IN_GUARD = 16,
};

/* It takes another program to change these. */
#define DIFFERS_IN_PROGRAM (DIFFERS_IN_MODEL | DIFFERS_IN_ACTIONS | DIFFERS_IN_OPTIONS)

/* Each gives a set of differences. Models count by their contents, whatever their names. */
unsigned int section_compare(const struct section *section, const struct section *old);
/* Only those of DIFFERS_IN_PROGRAM. */
unsigned int section_compare_running(const struct section *section, const struct filter *filter);

bool section_lists(const struct section *section, const struct list_key *key);
bool listing_has(const struct listing *listing, const struct list_key *key);
