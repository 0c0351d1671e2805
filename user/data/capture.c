// SPDX-License-Identifier: BSD-2-Clause
#include "data/capture.h"

#include <endian.h>

#include "base/error.h"
#include "base/text.h"
#include "data/link.h"
#include "data/tracker.h"
#include "headers/tunnel.h"

struct capture {
	struct stream *stream;
	const struct capture_format *format;
	void *reader;
	uint32_t tunnels;
	struct tracker *tracker;
	struct capture_clock clock;
	bool finished;
	uint64_t n_frames;
	/* Frames by what became of them. */
	uint64_t n_ip, n_not_ip, n_unknown;
	int first_unknown_link;
};

static const struct capture_format *find_format(struct stream *stream)
{
	if (!stream_has(stream, sizeof(uint32_t)))
		return NULL;

	uint32_t magic = be32toh(load_u32(stream->at, false));

	if (pcap_format.recognise(magic))
		return &pcap_format;
	return pcapng_format.recognise(magic) ? &pcapng_format : NULL;
}

bool stream_is_capture(struct stream *stream)
{
	return find_format(stream);
}

struct capture *capture_from_stream(struct stream *stream, uint32_t tunnels)
{
	scoped(capture_closep) struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->stream = stream;
	capture->tunnels = tunnels;
	capture->format = find_format(stream);
	if (capture->format) {
		capture->reader = capture->format->open(stream);
		if (capture->reader)
			return take(capture);
		error_prefix("%s", stream->name);
		return NULL;
	}
	if (stream->state >= STREAM_CUT)
		return NULL;
	if (stream->left)
		return fail_null("%s: not a pcap or pcapng capture", stream->name);

	/* tcpdump leaves this when it is killed before its first write. */
	warning("%s: the file is empty", stream->name);
	capture->finished = true;
	return take(capture);
}

struct capture *capture_open(const char *path, uint32_t tunnels)
{
	struct stream *stream = stream_open(path);

	return stream ? capture_from_stream(stream, tunnels) : NULL;
}

void capture_keep_state(struct capture *capture, uint32_t state)
{
	tracker_freep(&capture->tracker);
	capture->tracker = tracker_new(state);
}

void capture_close(struct capture *capture)
{
	tracker_freep(&capture->tracker);
	if (capture->reader)
		capture->format->close(capture->reader);
	stream_close(capture->stream);
	free(capture);
}

static void observe(struct capture *capture, struct captured *captured)
{
	captured->now = capture_clock_read(&capture->clock, captured->time_ns);
	captured->history = (struct history){ .place = UNPLACED_FLOW };
	if (!captured->malformed)
		tracker_observe(capture->tracker, &captured->packet, captured->now,
				&captured->history);
}

/* Whether the frame is IP. */
static bool parse_frame(struct capture *capture, struct frame *frame, struct captured *captured)
{
	int ethertype = link_strip(frame);

	if (ethertype == LINK_UNKNOWN) {
		if (!capture->n_unknown++)
			capture->first_unknown_link = frame->link_type;
		return false;
	}

	struct wrapping wrapping = {};
	enum parse_result result =
		parse_inside(frame->data, frame->data + frame->len, htobe16(ethertype),
			     capture->tunnels, &captured->packet, &wrapping);

	if (result == PARSE_NOT_IP) {
		capture->n_not_ip++;
		return false;
	}
	capture->n_ip++;
	captured->malformed = result == PARSE_MALFORMED;
	captured->number = capture->n_frames;
	captured->time_ns = frame->time_ns;
	captured->ethertype = ethertype;
	captured->data = frame->data;
	captured->len = frame->len;
	captured->wire_len = MAX(frame->wire_len, frame->len);
	captured->payload_offset = captured->malformed ? 0 : wrapping.payload_offset;
	if (capture->tracker)
		observe(capture, captured);
	return true;
}

static int report_unknown_link(const struct capture *capture)
{
	autofree char *link = link_name(capture->first_unknown_link);
	const char *name = capture->stream->name;

	if (!capture->n_ip && !capture->n_not_ip)
		return fail("%s: cannot reach IP in link type %s\n"
			    "capture on an Ethernet interface, or with `tcpdump -i any`",
			    name, link);
	warning("%s: skipped frames in which IP cannot be reached: %s, the first of link type %s",
		name, text_count(capture->n_unknown).text, link);
	return 0;
}

static int finish(struct capture *capture, enum frame_result result)
{
	const struct stream *stream = capture->stream;

	capture->finished = true;
	if (result == FRAME_FAILED)
		return fail_in("%s: after frame %s", stream->name,
			       text_count(capture->n_frames).text);
	if (stream->state == STREAM_FAILED)
		return -1;
	if (result == FRAME_CUT || stream->state == STREAM_CUT)
		warning("%s: the capture is cut off after frame %s%s", stream->name,
			text_count(capture->n_frames).text,
			stream->state == STREAM_CUT ?
				"; decompressing it first may recover up to 64 KiB more" :
				"");
	if (capture->n_unknown)
		return report_unknown_link(capture);
	if (!capture->n_ip && capture->n_not_ip)
		warning("%s: no frame is plain IPv4 or IPv6%s", stream->name,
			capture->tunnels ?
				"" :
				"; IP in MPLS or PPPoE needs --inside, or a model made with it");
	return 0;
}

int capture_next(struct capture *capture, struct captured *captured)
{
	while (!capture->finished) {
		struct frame frame;
		enum frame_result result = capture->format->next(capture->reader, &frame);

		if (result != FRAME_READ)
			return finish(capture, result);
		capture->n_frames++;
		if (frame.data && parse_frame(capture, &frame, captured))
			return 1;
	}
	return 0;
}

bool capture_may_block(const struct capture *capture)
{
	return stream_may_block(capture->stream);
}

void captured_to_ethernet(const struct captured *captured, struct buffer *frame)
{
	struct ethernet_header *header = buffer_extend(frame, sizeof(*header));

	header->ethertype = htobe16(captured->ethertype);
	put_bytes(frame, captured->data, captured->len);
}
