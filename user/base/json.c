// SPDX-License-Identifier: BSD-2-Clause
#include "base/json.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

struct json_object *json_text(const char *text)
{
	autofree char *printable = text_printable(text);

	return json_object_new_string(printable);
}

static struct json_object *put(struct json_object *object, const char *key,
			       struct json_object *value)
{
	autofree char *printable = text_printable(key);

	json_object_object_add(object, printable, value);
	return value;
}

void json_put_text(struct json_object *object, const char *key, const char *text)
{
	put(object, key, text ? json_text(text) : NULL);
}

void json_put_number(struct json_object *object, const char *key, double number)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.10g", number);
	put(object, key, isfinite(number) ? json_object_new_double_s(number, digits) : NULL);
}

void json_put_count(struct json_object *object, const char *key, uint64_t count)
{
	put(object, key, json_object_new_uint64(count));
}

void json_put_bool(struct json_object *object, const char *key, bool value)
{
	put(object, key, json_object_new_boolean(value));
}

struct json_object *json_put_object(struct json_object *object, const char *key)
{
	return put(object, key, json_object_new_object());
}

struct json_object *json_put_array(struct json_object *object, const char *key)
{
	return put(object, key, json_object_new_array());
}

struct json_object *json_push_object(struct json_object *array)
{
	struct json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

void json_print(struct json_object *object)
{
	puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
							    JSON_C_TO_STRING_SPACED |
							    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
}

char *json_line(struct json_object *object)
{
	return xasprintf("%s\n",
			 json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
}
