// SPDX-License-Identifier: BSD-2-Clause
#include "base/bytes.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

void *buffer_extend(struct buffer *buffer, size_t len)
{
	if (!buffer->data || len > buffer->capacity - buffer->len) {
		buffer->capacity = MAX(2 * buffer->capacity, buffer->len + len);
		buffer->data = xrealloc(buffer->data, buffer->capacity, 1);
	}
	buffer->len += len;
	return memset(buffer->data + buffer->len - len, 0, len);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}

void put_bytes(struct buffer *buffer, const void *data, size_t len)
{
	if (len)
		memcpy(buffer_extend(buffer, len), data, len);
}

void put_u32(struct buffer *buffer, uint32_t value)
{
	value = htole32(value);
	put_bytes(buffer, &value, sizeof(value));
}

void put_u64(struct buffer *buffer, uint64_t value)
{
	value = htole64(value);
	put_bytes(buffer, &value, sizeof(value));
}

void put_uint(struct buffer *buffer, uint64_t value)
{
	uint8_t bytes[10];
	size_t len = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[len++] = value | 0x80;
	bytes[len++] = value;
	put_bytes(buffer, bytes, len);
}

void put_int(struct buffer *buffer, int64_t value)
{
	put_uint(buffer, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

void put_double(struct buffer *buffer, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	put_u64(buffer, bits);
}

void put_doubles(struct buffer *buffer, const double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_double(buffer, values[i]);
}

void put_string(struct buffer *buffer, const char *text)
{
	put_uint(buffer, strlen(text));
	put_bytes(buffer, text, strlen(text));
}

static int refuse(struct reader *reader)
{
	reader->failed = true;
	reader->left = 0;
	return 0;
}

const void *get_bytes(struct reader *reader, size_t len)
{
	if (reader->failed || len > reader->left) {
		refuse(reader);
		return NULL;
	}
	reader->at += len;
	reader->left -= len;
	return reader->at - len;
}

static uint64_t get_little_endian(struct reader *reader, size_t len)
{
	const void *bytes = get_bytes(reader, len);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, len);
	return le64toh(value);
}

uint32_t get_u32(struct reader *reader)
{
	return get_little_endian(reader, sizeof(uint32_t));
}

uint64_t get_u64(struct reader *reader)
{
	return get_little_endian(reader, sizeof(uint64_t));
}

uint64_t get_uint(struct reader *reader, uint64_t max)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		uint64_t byte = get_little_endian(reader, 1);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80 && !reader->failed && value <= max)
			return value;
		if (byte < 0x80)
			break;
	}
	return refuse(reader);
}

int64_t get_int(struct reader *reader)
{
	uint64_t zigzag = get_uint(reader, UINT64_MAX);

	return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

size_t get_count(struct reader *reader, size_t max)
{
	size_t count = get_uint(reader, max);

	return count <= reader->left ? count : (size_t)refuse(reader);
}

double real_of_bits(uint64_t bits, size_t size)
{
	uint32_t low = bits;
	double wide;
	float narrow;

	memcpy(&wide, &bits, sizeof(wide));
	memcpy(&narrow, &low, sizeof(narrow));
	return size == sizeof(narrow) ? narrow : wide;
}

double get_double(struct reader *reader)
{
	double value = real_of_bits(get_u64(reader), sizeof(value));

	return isfinite(value) ? value : refuse(reader);
}

double *get_doubles(struct reader *reader, size_t count)
{
	if (count > reader->left / sizeof(double)) {
		reader->failed = true;
		return NULL;
	}

	double *values = xcalloc(count, sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = get_double(reader);
	return values;
}

char *get_string(struct reader *reader)
{
	size_t len = get_count(reader, SIZE_MAX);
	const char *bytes = get_bytes(reader, len);
	char *text = xcalloc(len + 1, 1);

	if (bytes && !memchr(bytes, 0, len))
		memcpy(text, bytes, len);
	else
		refuse(reader);
	return text;
}
