// SPDX-License-Identifier: BSD-2-Clause
#include "base/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

struct unit {
	const char *suffix;
	double factor;
};

/* A number that is not negative, times the factor of its suffix; NAN for anything else. */
static double with_unit(const char *text, const struct unit *units)
{
	char *suffix;
	double value = strtod(text, &suffix);

	if (suffix == text || !isfinite(value) || value < 0)
		return NAN;
	for (suffix += strspn(suffix, " "); units->suffix; units++)
		if (!strcasecmp(suffix, units->suffix))
			return value * units->factor;
	return NAN;
}

int quantity_integer(const char *text, uint64_t max, uint64_t *value)
{
	char *end;

	errno = 0;
	uint64_t parsed = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end)
		return fail("\"%s\" is not a whole number", text);
	if (errno || parsed > max)
		return fail("%s is above the limit of %s", text, text_count(max).text);
	*value = parsed;
	return 0;
}

int quantity_number(const char *text, double *value)
{
	char *end;
	double parsed = strtod(text, &end);

	if (end == text || *end || !isfinite(parsed))
		return fail("\"%s\" is not a number", text);
	*value = parsed;
	return 0;
}

int quantity_fraction(const char *text, double *fraction)
{
	static const struct unit units[] = { { "", 1 }, { "%", 0.01 }, {} };
	double value = with_unit(text, units);

	if (!(value <= 1))
		return fail("\"%s\" is not a fraction such as 0.003 or 0.3%%", text);
	*fraction = value;
	return 0;
}

int quantity_rate(const char *text, uint64_t *per_second)
{
	static const struct unit units[] = { { "", 1 },
					     { "pps", 1 },
					     { "k", 1e3 },
					     { "kpps", 1e3 },
					     { "m", 1e6 },
					     { "mpps", 1e6 },
					     {} };
	double value = with_unit(text, units);

	if (!(value >= 1 && value <= 1e9))
		return fail("\"%s\" is not a packet rate from 1 to 1000M, such as 500 or 50kpps",
			    text);
	*per_second = llround(value);
	return 0;
}

int quantity_duration(const char *text, uint64_t *nanoseconds)
{
	static const struct unit units[] = { { "", 1 },	    { "ms", 1e-3 }, { "s", 1 },
					     { "sec", 1 },  { "m", 60 },    { "min", 60 },
					     { "h", 3600 }, { "d", 86400 }, {} };
	double seconds = with_unit(text, units);

	if (!(seconds >= 1e-3 && seconds <= 3650 * 86400.0))
		return fail("\"%s\" is not a time from 1ms to 3650d, such as 60s, 10m or 2h", text);
	*nanoseconds = llround(seconds * NS_PER_SECOND);
	return 0;
}
