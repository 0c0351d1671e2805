/* SPDX-License-Identifier: BSD-2-Clause */
/* Short ways to build a report with json-c. The object takes what is put into it. */
#pragma once

#include <json-c/json.h>

#include "base/memory.h"

DEFINE_CLEANUP(struct json_object *, json_object_put)

/* Bytes that are not text become \xNN, so that the result is always valid JSON. */
struct json_object *json_text(const char *text);

/* NULL, and a number that is not finite, become null. */
void json_put_text(struct json_object *object, const char *key, const char *text);
void json_put_number(struct json_object *object, const char *key, double number);
void json_put_count(struct json_object *object, const char *key, uint64_t count);
void json_put_bool(struct json_object *object, const char *key, bool value);
struct json_object *json_put_object(struct json_object *object, const char *key);
struct json_object *json_put_array(struct json_object *object, const char *key);
struct json_object *json_push_object(struct json_object *array);

/* Prints to stdout, and frees. */
void json_print(struct json_object *object);
/* All on one line, with its end, for a reader that takes objects as they come. Allocated. */
char *json_line(struct json_object *object);
