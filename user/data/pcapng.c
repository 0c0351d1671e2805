// SPDX-License-Identifier: BSD-2-Clause
/* pcapng. libpcap refuses a file whose interfaces differ in link type or snap length. */
#include "data/pcapng.h"

#include "base/error.h"
#include "base/quantity.h"
#include "data/frame.h"

/* As libpcap. A block is held whole, so this bounds the memory. */
#define MAX_BLOCK_BYTES (16 << 20)
#define MAX_INTERFACES 65536

/* A block is its type, its length, a body, and its length again. */
#define BLOCK_OVERHEAD 12

struct interface {
	int link_type;
	uint32_t snap_len;
	uint64_t ticks_per_second;
	uint64_t offset_seconds;
};

struct pcapng {
	struct stream *stream;
	/* These belong to the current section. */
	bool swapped;
	struct interface *interfaces;
	size_t n_interfaces;
};

static uint16_t read_u16(const struct pcapng *file, struct reader *body)
{
	const uint8_t *at = get_bytes(body, sizeof(uint16_t));

	return at ? load_u16(at, file->swapped) : 0;
}

static uint32_t read_u32(const struct pcapng *file, struct reader *body)
{
	const uint8_t *at = get_bytes(body, sizeof(uint32_t));

	return at ? load_u32(at, file->swapped) : 0;
}

static uint64_t read_u64(const struct pcapng *file, struct reader *body)
{
	uint64_t value = htole64(get_u64(body));

	return file->swapped ? __builtin_bswap64(value) : value;
}

static int read_section(struct pcapng *file, struct reader *body)
{
	get_bytes(body, sizeof(uint32_t));

	unsigned int major = read_u16(file, body);

	if (major != MAJOR_VERSION)
		return fail("pcapng version %u is not known", major);
	free(take(file->interfaces));
	file->n_interfaces = 0;
	return 0;
}

/* A negative power of two if the top bit is set, else of ten. */
static int set_resolution(struct interface *interface, uint8_t code)
{
	interface->ticks_per_second = 1;
	for (int i = 0; i < (code & 0x7f); i++)
		if (__builtin_mul_overflow(interface->ticks_per_second, code & 0x80 ? 2 : 10,
					   &interface->ticks_per_second))
			return fail("an interface's time resolution does not fit 64 bits");
	return 0;
}

static int read_interface(struct pcapng *file, struct reader *body)
{
	if (file->n_interfaces == MAX_INTERFACES)
		return fail("a section has more than %d interfaces", MAX_INTERFACES);

	struct interface *interface = append(file->interfaces, file->n_interfaces);

	interface->link_type = read_u16(file, body);
	get_bytes(body, sizeof(uint16_t));
	interface->snap_len = read_u32(file, body) ?: UINT32_MAX;
	interface->ticks_per_second = 1000000;

	for (int code; body->left && (code = read_u16(file, body)) != OPTION_END;) {
		struct reader value = { .left = read_u16(file, body) };

		value.at = get_bytes(body, roundup(value.left, 4));
		if (!value.at)
			break;
		if (code == OPTION_TIME_OFFSET)
			interface->offset_seconds = read_u64(file, &value);
		if (code == OPTION_TIME_RESOLUTION && value.left &&
		    set_resolution(interface, *value.at))
			return -1;
	}
	return 0;
}

/* Times past the year 2262 wrap. */
static int64_t to_nanoseconds(const struct interface *interface, uint64_t ticks)
{
	uint64_t since_offset =
		(unsigned __int128)ticks * NS_PER_SECOND / interface->ticks_per_second;

	return (int64_t)(since_offset + interface->offset_seconds * NS_PER_SECOND);
}

static int read_packet(struct pcapng *file, uint32_t type, struct reader *body, struct frame *frame)
{
	uint32_t index = 0;

	if (type == BLOCK_PACKET) {
		index = read_u32(file, body);
	} else if (type == BLOCK_OLD_PACKET) {
		index = read_u16(file, body);
		get_bytes(body, sizeof(uint16_t));
	}
	if (index >= file->n_interfaces)
		return fail("a packet is from interface %u, which is not described", index);

	const struct interface *interface = &file->interfaces[index];

	*frame = (struct frame){ .link_type = interface->link_type, .swapped = file->swapped };
	if (type == BLOCK_SIMPLE_PACKET) {
		frame->wire_len = read_u32(file, body);
		frame->len = MIN(frame->wire_len, interface->snap_len);
	} else {
		uint64_t high = read_u32(file, body);

		frame->time_ns = to_nanoseconds(interface, high << 32 | read_u32(file, body));
		frame->len = read_u32(file, body);
		frame->wire_len = read_u32(file, body);
	}
	frame->data = get_bytes(body, frame->len);
	return 1;
}

/* The body holds until the stream is next filled. */
static enum frame_result next_block(struct pcapng *file, uint32_t *type, struct reader *body)
{
	struct stream *stream = file->stream;

	if (!stream_has(stream, BLOCK_OVERHEAD))
		return stream->left ? FRAME_CUT : FRAME_END;

	/* A section's type reads the same in both byte orders. */
	*type = load_u32(stream->at, file->swapped);
	if (*type == BLOCK_SECTION) {
		file->swapped = load_u32(stream->at + 8, false) != BYTE_ORDER_MAGIC;
		if (load_u32(stream->at + 8, file->swapped) != BYTE_ORDER_MAGIC)
			return fail("a section has no byte-order mark");
	}

	uint32_t len = load_u32(stream->at + 4, file->swapped);

	if (len < BLOCK_OVERHEAD || len % 4 || len > MAX_BLOCK_BYTES)
		return fail("a block claims a length of %u bytes", len);
	if (!stream_has(stream, len))
		return FRAME_CUT;
	if (load_u32(stream->at + len - 4, file->swapped) != len)
		return fail("a block's two lengths differ");
	*body = (struct reader){ .at = stream->at + 8, .left = len - BLOCK_OVERHEAD };
	stream_skip(stream, len);
	return FRAME_READ;
}

/* 1 if the block is a frame, 0 if it is not, or -1. */
static int read_block(struct pcapng *file, uint32_t type, struct reader *body, struct frame *frame)
{
	switch (type) {
	case BLOCK_SECTION:
		return read_section(file, body);
	case BLOCK_INTERFACE:
		return read_interface(file, body);
	case BLOCK_PACKET:
	case BLOCK_OLD_PACKET:
	case BLOCK_SIMPLE_PACKET:
		return read_packet(file, type, body, frame);
	case BLOCK_JOURNAL:
	case BLOCK_CUSTOM:
	case BLOCK_CUSTOM_PRIVATE:
		*frame = (struct frame){};
		return 1;
	default:
		return 0;
	}
}

static enum frame_result next_frame(void *file, struct frame *frame)
{
	for (;;) {
		struct reader body = {};
		uint32_t type = 0;
		enum frame_result result = next_block(file, &type, &body);

		if (result != FRAME_READ)
			return result;

		int found = read_block(file, type, &body, frame);

		if (body.failed)
			return fail("a block is shorter than its contents");
		if (found)
			return found < 0 ? FRAME_FAILED : FRAME_READ;
	}
}

static bool recognise(uint32_t magic)
{
	return magic == BLOCK_SECTION;
}

static void *open_pcapng(struct stream *stream)
{
	return xmemdup(&(struct pcapng){ .stream = stream }, 1, sizeof(struct pcapng));
}

static void close_pcapng(void *file)
{
	free(((struct pcapng *)file)->interfaces);
	free(file);
}

const struct capture_format pcapng_format = { recognise, open_pcapng, next_frame, close_pcapng };
