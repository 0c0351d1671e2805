/* SPDX-License-Identifier: BSD-2-Clause */
/* Identifiers that are safe in P4 and Verilog, from any text. */
#pragma once

#include "base/distinct.h"
#include "pipeline/schema.h"

/* Longer text is cut. */
#define MAX_NAME_BYTES 48

/* The identifiers in use in one scope. Starts zeroed. */
struct names {
	struct distinct taken;
};

/*
 * Letters, digits and single underscores, with a number after them if they are taken. Allocated.
 * Start users' text with a word of your own, so that it is no keyword and starts with a letter.
 */
char *names_add(struct names *names, const char *text);
void names_free(struct names *names);

/* ip_len for ip.len, as the templates have it. */
struct short_text feature_identifier(enum feature feature);
/* For names_add(): ip.len for the feature, and in_bytes for the column "bytes". Allocated. */
char *input_identifier(const struct input *input);
/* Users' text, fit to stand inside a one-line comment. Allocated. */
char *comment_text(const char *text);
