// SPDX-License-Identifier: BSD-2-Clause
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

void strings_add(struct strings *strings, const char *text)
{
	*append(strings->items, strings->count) = xstrdup(text);
}

int strings_add_list(struct strings *strings, const char *list, const char *separators)
{
	autofree char *copy = xstrdup(list);

	for (char *rest = copy, *item; (item = strsep(&rest, separators));) {
		item += strspn(item, " ");
		for (char *end = strchr(item, 0); end > item && end[-1] == ' ';)
			*--end = 0;
		if (!*item)
			return fail("\"%s\" has an empty item", list);
		strings_add(strings, item);
	}
	return 0;
}

long strings_find(const struct strings *strings, const char *text)
{
	for (size_t i = 0; i < strings->count; i++)
		if (!strcmp(strings->items[i], text))
			return (long)i;
	return -1;
}

char *strings_join(const struct strings *strings, const char *separator)
{
	size_t size = 1;

	for (size_t i = 0; i < strings->count; i++)
		size += strlen(strings->items[i]) + strlen(separator);

	char *joined = xcalloc(size, 1), *end = joined;

	for (size_t i = 0; i < strings->count; i++)
		end = stpcpy(stpcpy(end, i ? separator : ""), strings->items[i]);
	return joined;
}

void strings_free(struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->items[i]);
	free(strings->items);
	*strings = (struct strings){};
}

char *text_strip(char *text, const char *marks)
{
	char *end = text + strlen(text);

	while (end > text && strchr(marks, end[-1]))
		*--end = 0;
	return text + strspn(text, marks);
}

/* Controls, line separators, what reorders a line, and the surrogates of UTF-16. */
static bool is_unsafe(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || (code >= 0xd800 && code < 0xe000) ||
	       code > 0x10ffff;
}

/* The length of the character at `at` if it is safe and in its shortest UTF-8, or 0. */
static size_t printable_length(const unsigned char *at)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (at[0] < 0xc0 || at[0] >= 0xf8)
		return at[0] < 0x80 && !is_unsafe(at[0]);

	size_t length = 2 + (at[0] >= 0xe0) + (at[0] >= 0xf0);
	uint32_t code = at[0] & 0x7f >> length;

	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	return code < least[length] || is_unsafe(code) ? 0 : length;
}

char *text_printable(const char *text)
{
	char *shown = xcalloc(strlen(text) + 1, strlen("\\xNN")), *end = shown;

	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		size_t length = printable_length(at);

		if (length)
			end = mempcpy(end, at, length);
		else
			end += sprintf(end, "\\x%02x", *at);
		at += MAX(length, 1);
	}
	return shown;
}

struct short_text text_count(uint64_t count)
{
	struct short_text out = {};
	char digits[24], *end = out.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return out;
}

static struct short_text scaled(double value, double step, const char *const units[5])
{
	struct short_text out;
	int unit = 0;

	for (; value >= step && unit < 4; unit++)
		value /= step;
	snprintf(out.text, sizeof(out.text), "%.*f%s", unit ? 1 : 0, value, units[unit]);
	return out;
}

struct short_text text_bytes(uint64_t bytes)
{
	return scaled((double)bytes, 1024,
		      (const char *[]){ " B", " KiB", " MiB", " GiB", " TiB" });
}

struct short_text text_rate(double per_second)
{
	return scaled(per_second, 1000, (const char *[]){ "", "k", "M", "G", "T" });
}

struct short_text text_duration(uint64_t seconds)
{
	unsigned int minutes = seconds / 60, hours = minutes / 60;
	struct short_text out;

	if (hours >= 24)
		snprintf(out.text, sizeof(out.text), "%ud %uh", hours / 24, hours % 24);
	else if (hours)
		snprintf(out.text, sizeof(out.text), "%uh %um", hours, minutes % 60);
	else if (minutes)
		snprintf(out.text, sizeof(out.text), "%um %us", minutes,
			 (unsigned int)seconds % 60);
	else
		snprintf(out.text, sizeof(out.text), "%us", (unsigned int)seconds);
	return out;
}
