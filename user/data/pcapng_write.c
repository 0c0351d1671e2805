// SPDX-License-Identifier: BSD-2-Clause
#include "data/pcapng_write.h"

#include <endian.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "data/pcapng.h"

#define LENGTH_UNKNOWN UINT64_MAX
#define LINK_ETHERNET 1

static void put_padded(struct buffer *out, const void *data, size_t len)
{
	put_bytes(out, data, len);
	put_bytes(out, "\0\0\0", -len % 4);
}

static void put_option(struct buffer *out, uint32_t code, const void *value, uint32_t len)
{
	put_u32(out, code | len << 16);
	put_padded(out, value, len);
}

static void put_text_option(struct buffer *out, uint32_t code, const char *text)
{
	put_option(out, code, text, strnlen(text, UINT16_MAX));
}

static size_t begin_block(struct buffer *out, uint32_t type)
{
	size_t start = out->len;

	put_u32(out, type);
	put_u32(out, 0);
	return start;
}

/* A block's length stands both after its type and at its end. */
static void end_block(struct buffer *out, size_t start)
{
	put_u32(out, OPTION_END);

	uint32_t len = htole32(out->len + sizeof(len) - start);

	put_bytes(out, &len, sizeof(len));
	memcpy(out->data + start + sizeof(uint32_t), &len, sizeof(len));
}

void pcapng_put_header(struct buffer *out, const char *interface, uint32_t snap_len)
{
	/* The format asks for UTF-8, and an interface's name is any bytes. */
	autofree char *name = text_printable(interface);
	const uint8_t nanoseconds = 9;
	size_t start = begin_block(out, BLOCK_SECTION);

	put_u32(out, BYTE_ORDER_MAGIC);
	put_u32(out, MAJOR_VERSION);
	put_u64(out, LENGTH_UNKNOWN);
	put_text_option(out, OPTION_APPLICATION, "xdpml");
	end_block(out, start);

	start = begin_block(out, BLOCK_INTERFACE);
	put_u32(out, LINK_ETHERNET);
	put_u32(out, snap_len);
	put_text_option(out, OPTION_INTERFACE_NAME, name);
	put_option(out, OPTION_TIME_RESOLUTION, &nanoseconds, sizeof(nanoseconds));
	end_block(out, start);
}

void pcapng_put_packet(struct buffer *out, const struct pcapng_packet *packet)
{
	const uint32_t interface = 0;
	size_t start = begin_block(out, BLOCK_PACKET);

	put_u32(out, interface);
	put_u32(out, packet->time >> 32);
	put_u32(out, packet->time);
	put_u32(out, packet->captured);
	put_u32(out, packet->wire_len);
	put_padded(out, packet->frame, packet->captured);
	if (packet->comment)
		put_text_option(out, OPTION_COMMENT, packet->comment);
	end_block(out, start);
}
