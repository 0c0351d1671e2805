/* SPDX-License-Identifier: BSD-2-Clause */
/* What a misspelt name was meant to be. */
#pragma once

#include <stddef.h>

/* Set `given`, and offer each known name to spelling_compare(). */
struct spelling {
	const char *given;
	/* The closest so far, or NULL if none is close. */
	const char *meant;
	size_t edits;
};

void spelling_compare(struct spelling *spelling, const char *known);
