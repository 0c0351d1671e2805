// SPDX-License-Identifier: BSD-2-Clause
#include "data/stream.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/error.h"

#define GZIP_FIRST_BYTE 0x1f

struct stream_input {
	int fd;
	/*
	 * zlib checks gzip's CRC, as libarchive does not, and passes all else on. NULL for a pipe
	 * that holds no gzip, whose rows zlib would hold back until it had a full block.
	 */
	gzFile gzip;
	bool is_file, at_end;
	struct archive *archive;
	struct buffer window;
	uint8_t block[1 << 16];
};

/* Ours and not libarchive's, to tell data that is cut short from data that is damaged. */
static la_ssize_t read_plain(struct archive *archive, void *context, const void **block)
{
	struct stream_input *input = context;
	ssize_t got = read(input->fd, input->block, sizeof(input->block));

	if (got < 0)
		archive_set_error(archive, errno, "%s", strerror(errno));
	input->at_end = !got;
	*block = input->block;
	return got;
}

static la_ssize_t read_gzip(struct archive *archive, void *context, const void **block)
{
	struct stream_input *input = context;
	int got = gzread(input->gzip, input->block, sizeof(input->block)), fault;

	gzerror(input->gzip, &fault);
	input->at_end = !got;
	*block = input->block;
	if (got > 0 || !fault)
		return got;
	archive_set_error(archive, errno, "%s",
			  fault == Z_DATA_ERROR ? "the compressed data is damaged" :
						  strerror(errno));
	return -1;
}

/* The first byte of a socket or a pipe, which stays there. */
static uint8_t peek(int fd)
{
	uint8_t first = 0;
	int copy[2];

	if (recv(fd, &first, 1, MSG_PEEK) >= 0 || pipe(copy))
		return first;

	autoclose int from = copy[0], to = copy[1];

	return tee(fd, to, 1, 0) > 0 && read(from, &first, 1) > 0 ? first : 0;
}

static void stop(struct stream *stream)
{
	struct stream_input *input = stream->input;

	stream->state = input->at_end ? STREAM_CUT : STREAM_FAILED;
	error_set("%s: %s", stream->name,
		  input->at_end			       ? "the compressed data is cut off" :
		  archive_error_string(input->archive) ?:
							 "cannot be read");
}

struct stream *stream_open(const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	autoclose int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
				      open(path, O_RDONLY | O_CLOEXEC);
	struct archive_entry *entry;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fail_null("%s: %m", path);

	scoped(stream_closep) struct stream *stream = xcalloc(1, sizeof(*stream));
	struct stream_input *input = xcalloc(1, sizeof(*input));

	stream->name = xstrdup(is_stdin ? "standard input" : path);
	stream->input = input;
	stream->at = buffer_extend(&input->window, 1);
	input->fd = take_descriptor(&fd);
	input->is_file = S_ISREG(status.st_mode);
	if (input->is_file || peek(input->fd) == GZIP_FIRST_BYTE)
		input->gzip = gzdopen(input->fd, "r");
	input->archive = archive_read_new();
	archive_read_support_filter_xz(input->archive);
	archive_read_support_filter_zstd(input->archive);
	archive_read_support_format_raw(input->archive);
	archive_read_support_format_empty(input->archive);

	archive_read_callback *read_block = input->gzip ? read_gzip : read_plain;
	int result = archive_read_open(input->archive, input, NULL, read_block, NULL) ?:
			     archive_read_next_header(input->archive, &entry);

	if (result < 0) {
		stop(stream);
		return NULL;
	}
	stream->state = result == ARCHIVE_EOF ? STREAM_ENDED : STREAM_MORE;
	return take(stream);
}

void stream_close(struct stream *stream)
{
	archive_read_free(stream->input->archive);
	if (stream->input->gzip)
		gzclose(stream->input->gzip);
	else
		close(stream->input->fd);
	buffer_free(&stream->input->window);
	free(stream->input);
	free(stream->name);
	free(stream);
}

bool stream_fill(struct stream *stream, size_t len)
{
	if (stream->state != STREAM_MORE)
		return stream->left >= len;

	struct buffer *window = &stream->input->window;

	memmove(window->data, stream->at, stream->left);
	window->len = stream->left;
	while (window->len < len && stream->state == STREAM_MORE) {
		const void *block;
		la_int64_t offset;
		size_t size;
		int result =
			archive_read_data_block(stream->input->archive, &block, &size, &offset);

		if (result == ARCHIVE_OK)
			put_bytes(window, block, size);
		else if (result == ARCHIVE_EOF)
			stream->state = STREAM_ENDED;
		else
			stop(stream);
	}
	stream->left = window->len;
	buffer_extend(window, 1);
	stream->at = window->data;
	return stream->left >= len;
}

bool stream_may_block(const struct stream *stream)
{
	struct pollfd readable = { .fd = stream->input->fd, .events = POLLIN };

	return !stream->input->is_file && stream->left < BUFSIZ && !poll(&readable, 1, 0);
}
