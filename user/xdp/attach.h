/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What changes a filter. Each leaves it as it was if it fails.
 *
 * Under a dispatcher, libxdp before 1.4.1 leaks descriptors that keep the old filter in memory. So
 * a process that lives on attaches and detaches through thread_call_apart().
 */
#pragma once

#include "xdp/filter.h"
#include "xdp/settings.h"

/* Replaces any model that is running, with no gap, and keeps the counters and the lists. */
int filter_attach(const char *interface, const struct bundle *bundle,
		  const struct attach_options *options);
/* Unless a filter is running, attaches one that has no model, for the lists and guard to use. */
int filter_attach_bare(const char *interface, const struct attach_options *options);
/* What such a filter runs in place of a model. */
int filter_bare_model(struct bundle *bundle);
/* Goes back to the model before, with the actions that it had. A second one undoes the first. */
int filter_rollback(const char *interface);
/* Sets `removed` to whether there was anything to take off. */
int filter_detach(const char *interface, bool *removed);

/* Ends a trial, for good. */
int filter_confirm(const char *interface);
/* Each is CLASS=ACTION. */
int filter_set_actions(const char *interface, const struct strings *assignments);
