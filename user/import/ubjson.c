// SPDX-License-Identifier: BSD-2-Clause
/* Universal Binary JSON, draft 12. Debian has no library for it. */
#include "import/document.h"

#define MAX_NESTING 32

struct parser {
	struct reader in;
	size_t n_values;
	/* Nulls and booleans in a typed container take no bytes, yet no model has many of those. */
	size_t items_left;
	bool too_large;
};

static struct json_object *parse_value(struct parser *parser, int marker, int depth);

static uint64_t get_big_endian(struct reader *in, size_t len)
{
	const uint8_t *bytes = get_bytes(in, len);
	uint64_t value = 0;

	for (size_t i = 0; bytes && i < len; i++)
		value = value << 8 | bytes[i];
	return value;
}

static int get_marker(struct reader *in)
{
	return (int)get_big_endian(in, 1);
}

static bool accept_marker(struct reader *in, int marker)
{
	return in->left && *in->at == marker && get_bytes(in, 1);
}

static int64_t get_integer(struct reader *in, int marker)
{
	switch (marker) {
	case 'U':
	case 'C':
		return (int64_t)get_big_endian(in, 1);
	case 'i':
		return (int8_t)get_big_endian(in, 1);
	case 'I':
		return (int16_t)get_big_endian(in, 2);
	case 'l':
		return (int32_t)get_big_endian(in, 4);
	case 'L':
		return (int64_t)get_big_endian(in, 8);
	default:
		in->failed = true;
		return 0;
	}
}

/* Of a string or a container, which cannot have more items than there are bytes left. */
static size_t get_length(struct reader *in)
{
	uint64_t length = get_integer(in, get_marker(in));

	in->failed |= length > in->left;
	return in->failed ? 0 : length;
}

static char *get_text(struct reader *in)
{
	size_t len = get_length(in);
	const char *bytes = get_bytes(in, len);

	return xasprintf("%.*s", (int)len, bytes ?: "");
}

static double get_real(struct reader *in, int marker)
{
	size_t size = marker == 'd' ? sizeof(float) : sizeof(double);

	return real_of_bits(get_big_endian(in, size), size);
}

/* A container may give the type of all its items, and their count in place of an end marker. */
static struct json_object *parse_container(struct parser *parser, bool is_object, int depth)
{
	struct json_object *container =
		is_object ? json_object_new_object() : json_object_new_array();
	struct reader *in = &parser->in;
	int type = accept_marker(in, '$') ? get_marker(in) : 0;
	bool counted = accept_marker(in, '#');
	size_t left = counted ? get_length(in) : 0;

	/* With a type and no count, such items would never end. */
	in->failed |= !container || depth > MAX_NESTING || left > parser->items_left ||
		      (type && !counted);
	parser->items_left -= left;
	while (!in->failed && (counted ? left-- > 0 : !accept_marker(in, is_object ? '}' : ']'))) {
		autofree char *key = is_object ? get_text(in) : NULL;
		struct json_object *value = parse_value(parser, type ?: get_marker(in), depth + 1);

		in->failed |= is_object ? json_object_object_add(container, key, value) :
					  json_object_array_add(container, value);
	}
	return container;
}

static struct json_object *parse_value(struct parser *parser, int marker, int depth)
{
	bool is_container = marker == '{' || marker == '[';
	autofree char *text = NULL;

	if (document_charge(&parser->n_values, is_container ? CONTAINER_COST : 1)) {
		parser->in.failed = parser->too_large = true;
		return NULL;
	}
	if (is_container)
		return parse_container(parser, marker == '{', depth);

	switch (marker) {
	case 'Z':
		return NULL;
	case 'T':
	case 'F':
		return json_object_new_boolean(marker == 'T');
	case 'd':
	case 'D':
		return json_object_new_double(get_real(&parser->in, marker));
	case 'S':
		text = get_text(&parser->in);
		return json_object_new_string(text);
	default:
		return json_object_new_int64(get_integer(&parser->in, marker));
	}
}

struct json_object *document_from_ubjson(const uint8_t *data, size_t len)
{
	struct parser parser = { .in = { .at = data, .left = len }, .items_left = len };
	scoped(json_object_putp) struct json_object *document =
		parse_value(&parser, get_marker(&parser.in), 0);

	if (parser.too_large)
		return NULL;
	if (parser.in.failed)
		return fail_null("the UBJSON is damaged or cut short at byte %td",
				 parser.in.at - data);
	return take(document);
}
