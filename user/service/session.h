/* SPDX-License-Identifier: BSD-2-Clause */
/* Published block lists often hold private ranges, and a range is easy to mistype. */
#pragma once

#include "xdp/lists.h"

struct list_change {
	const struct list_keys *keys;
	/* Until when they are to be on the lists: 0 to take them off, UINT64_MAX for good. */
	uint64_t end;
	/* They take the place of all that the last config put there. */
	bool is_config;
};

/* Fails if the change would deny such packets, now or when an allowance expires. */
int session_check(const struct packet *session, const char *whose, const struct listing *listing,
		  const struct list_change *change);
/* The same for this command's own SSH session. With no filter, the keys are a config's at boot. */
int session_check_change(const struct filter *filter, const struct list_keys *keys, uint64_t end);
