/* SPDX-License-Identifier: BSD-2-Clause */
/* One lock for all filters, held by whatever changes one from before it looks until it is done. */
#pragma once

#include "xdp/hook.h"

/* Only root may open it, so nobody else can keep an operator waiting. */
#define LOCK_FOLDER "/run/xdpml"

/* Opens a file in LOCK_FOLDER, and makes both if need be. */
int lock_file_open(const char *path);

/* Closing the descriptor releases it. Functions that take an interface's name call this. */
int filter_lock(void);
/* The next change leaves the lock in *fd, so that its result can be read before any other. */
void filter_keep_next_lock(int *fd);
/* Finds the interface, takes the lock, and then looks at the hook. Returns the lock. */
int hook_find_locked(const char *interface, struct hook *hook);
