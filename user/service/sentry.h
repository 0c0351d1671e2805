/* SPDX-License-Identifier: BSD-2-Clause */
/* A guard on a thread of its own, so that its rules do not lapse during a long reload. */
#pragma once

#include "guard/guard.h"

struct sentry;

struct sentry *sentry_start(const char *interface, const struct guard_options *options);
void sentry_stop(struct sentry *sentry);
/* Fails once the guard has, with its error. Then only sentry_stop() is left. */
int sentry_check(const struct sentry *sentry);
/* As of the guard's last step. */
struct guard_state sentry_state(struct sentry *sentry);
