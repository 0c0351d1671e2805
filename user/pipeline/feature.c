// SPDX-License-Identifier: BSD-2-Clause
#include "pipeline/feature.h"

#include <stddef.h>

#include "base/error.h"
#include "base/spelling.h"

const struct feature_info feature_info[ALL_FEATURES] = {
#define X(constant, name, member, max) \
	{ name, offsetof(struct features, member), sizeof((struct features){}.member), max },
	FEATURE_LIST(X)
#undef X
#define X(constant, name, member, max) \
	{ name, offsetof(struct history, member), sizeof((struct history){}.member), max },
		HISTORY_LIST(X)
#undef X
};

int feature_find(const char *name)
{
	for (int i = 0; i < ALL_FEATURES; i++)
		if (!strcasecmp(feature_info[i].name, name))
			return i;
	return -1;
}

uint32_t feature_state(enum feature feature)
{
	if (feature < FEATURE_COUNT)
		return 0;
	if (feature < FEATURE_FLOW_PACKETS)
		return STATE_RATE(feature - FEATURE_RATE_SRC);
	if (feature == FEATURE_FLOW_DURATION ||
	    (feature >= FEATURE_FLOW_GAP_MIN && feature <= FEATURE_FLOW_GAP_MEAN))
		return STATE_FLOWS | STATE_TIMES;
	return STATE_FLOWS;
}

int feature_mask_add(uint64_t *mask, const char *set)
{
	static const struct {
		const char *name;
		enum feature first, end;
	} sets[] = {
		{ "packet", FEATURE_IP_VERSION, FEATURE_COUNT },
		{ "rate", FEATURE_RATE_SRC, FEATURE_FLOW_PACKETS },
		{ "flow", FEATURE_FLOW_PACKETS, ALL_FEATURES },
		{ "all", FEATURE_IP_VERSION, ALL_FEATURES },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (!strcasecmp(set, sets[i].name)) {
			*mask |= (UINT64_C(1) << sets[i].end) - (UINT64_C(1) << sets[i].first);
			return 0;
		}
	}
	return fail("there is no feature set \"%s\"; the sets are packet, rate, flow and all", set);
}

uint32_t feature_mask_state(uint64_t mask)
{
	uint32_t state = 0;

	for (; mask; mask &= mask - 1)
		state |= feature_state(__builtin_ctzll(mask));
	return state;
}

const char *feature_suggest(const char *name)
{
	struct spelling spelling = { name };

	for (int i = 0; i < ALL_FEATURES; i++)
		spelling_compare(&spelling, feature_info[i].name);
	return spelling.meant;
}
