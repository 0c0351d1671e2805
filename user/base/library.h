/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Libraries that one command needs, and whose start-up would slow them all: LAPACK, and
 * libmicrohttpd with its GnuTLS. The Makefile and the Debian package list them.
 */
#pragma once

/* Loads the library, for good. NULL, with the error set, if it or the function is missing. */
void *library_function(const char *library, const char *name);

/* The same, with the type that the library's header gives the function. */
#define LIBRARY_FUNCTION(library, name) ((typeof(name) *)library_function(library, #name))
