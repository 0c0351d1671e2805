/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The service's charge of one interface. It acts when the config or the interface changes, and
 * never because the filter did: what an operator does by hand stands.
 */
#pragma once

#include "service/config.h"

struct post {
	const struct section *section;
	/* 0 while there is no such interface. */
	int index;
	/* Tells the filter that was last seen from one attached since. 0 for none. */
	uint64_t secret;
	/* What has changed in the config and not yet on the interface: enum difference. */
	unsigned int pending;
	/* The config had a model, and has none now. */
	bool drop_model;
	/* Whether it is for the service to attach a filter if there is none. */
	bool may_attach;
	/* On kernel_now()'s clock. */
	uint64_t retry_at, guard_retry_at;
	struct sentry *guard;
	struct second *second;
	/* The last error, which is not logged twice running. */
	char *complaint;
};

/* `asked` is whether an operator asked for this reload. The old section must still be there. */
void post_set_section(struct post *post, const struct section *section, bool asked);
/* Looks at the interface, and does what is due. */
void post_tend(struct post *post);
/* The filter stays. */
void post_leave(struct post *post);
