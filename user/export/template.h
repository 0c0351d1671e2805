/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Fixed text lives in files that are built into the program. In them {{name}} is a blank to fill.
 * Lines between {{#name}} and {{/name}} are kept if the blank is `shown`, and those between
 * {{^name}} and {{/name}} if it is not.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Declares `const char name[]` with the contents of a file, by its path from the project's root. */
#define EMBED_TEXT(name, path)                                                              \
	asm(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char(name)[] __attribute__((visibility("hidden")))

/* One of the members after the name is set. */
struct blank {
	const char *name;
	/* Written as it is. */
	const char *text;
	/* Writes whole lines, in place of the blank's line. */
	void (*write)(FILE *out, const void *context);
	/* Another template, with the same blanks, in place of the blank's line. */
	const char *template;
	bool shown;
};

/* A blank's text, which lasts until the end of the block. */
#define decimal(number) decimal_into((char[24]){}, number)

static inline const char *decimal_into(char text[24], unsigned long long number)
{
	snprintf(text, 24, "%llu", number);
	return text;
}

/* The list of blanks ends with an empty one. A first line with an SPDX tag is left out. */
void template_write(FILE *out, const char *template, const struct blank *blanks,
		    const void *context);
