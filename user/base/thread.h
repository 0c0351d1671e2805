/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include <pthread.h>

/*
 * The thread gets no signals. They stay with the caller, which can then hold them off while it
 * replaces a file, and a pipe whose reader has gone does not end the process.
 */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/*
 * Gives the result and the error of a call that has a table of descriptors of its own, with only
 * the three standard ones in it. Whatever it opens and does not close goes when it returns.
 */
int thread_call_apart(int (*call)(void *context), void *context);
