/* SPDX-License-Identifier: BSD-2-Clause */
/* The service runs in no SSH session of its own, so it protects whoever is logged in. */
#pragma once

#include "service/config.h"

/* Fails if a section's lists would deny every connection that a login has through its interface. */
int logins_check(const struct config *config);
