// SPDX-License-Identifier: BSD-2-Clause
#include "export/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

#define SUFFIX_BYTES 16

char *names_add(struct names *names, const char *text)
{
	uint64_t record[WORDS_FOR(MAX_NAME_BYTES + SUFFIX_BYTES)] = {};
	char *name = (char *)record;
	size_t len = 0;

	for (; *text && len < MAX_NAME_BYTES; text++) {
		if (isascii(*text) && isalnum(*text))
			name[len++] = *text;
		else if (len && name[len - 1] != '_')
			name[len++] = '_';
	}
	if (len && name[len - 1] == '_')
		name[--len] = 0;

	/* Small numbers read best. After a few, a jump keeps many equal names from taking long. */
	names->taken.n_words = ARRAY_SIZE(record);
	for (size_t n = 2; distinct_find(&names->taken, record) >= 0; n++)
		snprintf(name + len, SUFFIX_BYTES, "_%zu", n < 16 ? n : n + names->taken.count);
	distinct_add(&names->taken, record);
	return xstrdup(name);
}

void names_free(struct names *names)
{
	distinct_free(&names->taken);
}

struct short_text feature_identifier(enum feature feature)
{
	struct short_text name;

	snprintf(name.text, sizeof(name.text), "%s", feature_info[feature].name);
	*strchrnul(name.text, '.') = '_';
	return name;
}

char *input_identifier(const struct input *input)
{
	if (input->encoding == ENCODING_FEATURE)
		return xstrdup(feature_info[input->feature].name);
	return xasprintf("in_%s", input->name);
}

char *comment_text(const char *text)
{
	autofree char *printable = text_printable(text);

	/* The quotes keep a last backslash from joining the next line to the comment. */
	return xasprintf("\"%s\"", printable);
}
