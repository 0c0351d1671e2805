// SPDX-License-Identifier: BSD-2-Clause
#include "base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define MAX_NAME 32

static bool is_separator(unsigned char letter)
{
	return letter == ' ' || ispunct(letter);
}

static bool alike(unsigned char a, unsigned char b)
{
	return tolower(a) == tolower(b) || (is_separator(a) && is_separator(b));
}

/* How many letters must be added, dropped, changed or swapped. */
static size_t edit_distance(const char *a, size_t n, const char *b, size_t m)
{
	uint8_t cost[MAX_NAME + 1][MAX_NAME + 1];

	for (size_t i = 0; i <= MAX_NAME; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 0; i < n; i++) {
		for (size_t j = 0; j < m; j++) {
			int best = MIN(cost[i][j + 1], cost[i + 1][j]) + 1;

			if (i && j && a[i] == b[j - 1] && a[i - 1] == b[j])
				best = MIN(best, cost[i - 1][j - 1] + 1);
			cost[i + 1][j + 1] = MIN(best, cost[i][j] + !alike(a[i], b[j]));
		}
	}
	return cost[n][m];
}

void spelling_compare(struct spelling *spelling, const char *known)
{
	const char *given = spelling->given;
	size_t len = strlen(given), known_len = strlen(known);

	if (MAX(len, known_len) > MAX_NAME || !known_len)
		return;

	size_t edits = edit_distance(given, len, known, known_len);
	/* Such as ip.length for ip.len. */
	bool spelled_out =
		len > known_len && edits <= 3 && !edit_distance(given, known_len, known, known_len);

	if ((edits <= known_len / 4 || spelled_out) &&
	    (!spelling->meant || edits < spelling->edits))
		*spelling = (struct spelling){ given, known, edits };
}
