// SPDX-License-Identifier: BSD-2-Clause
#include "service/http.h"

#include <microhttpd.h>
#include <poll.h>
#include <string.h>

#include "base/error.h"
#include "base/library.h"
#include "base/memory.h"

#define MAX_CONNECTIONS 64U
#define MAX_CONNECTIONS_FROM_ONE 16U
#define IDLE_SECONDS 10U

struct http {
	struct MHD_Daemon *daemon;
	page_writer *write_page;
	void *context;
};

#define MHD_LIBRARY "libmicrohttpd.so.12"
#define MHD_CALLS(X)                   \
	X(start_daemon)                \
	X(stop_daemon)                 \
	X(run)                         \
	X(get_daemon_info)             \
	X(get_timeout)                 \
	X(create_response_from_buffer) \
	X(add_response_header)         \
	X(queue_response)              \
	X(destroy_response)

static struct {
#define X(name) typeof(MHD_##name) *(name);
	MHD_CALLS(X)
#undef X
} mhd;

static int load_library(void)
{
	bool loaded = true;

#define X(name) loaded = loaded && (mhd.name = LIBRARY_FUNCTION(MHD_LIBRARY, MHD_##name));
	MHD_CALLS(X)
#undef X
	return loaded ? 0 : fail_in("cannot serve metrics");
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_len, void **request)
{
	const struct http *http = context;
	unsigned int status = MHD_HTTP_OK;
	autofree char *page = NULL;
	size_t len = 0;
	FILE *out = open_memstream(&page, &len);

	if (!out)
		return MHD_NO;
	if (strcmp(url, "/metrics") != 0)
		status = MHD_HTTP_NOT_FOUND;
	else if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		status = MHD_HTTP_METHOD_NOT_ALLOWED;
	if (status == MHD_HTTP_OK)
		http->write_page(http->context, out);
	else
		fputs("There is only GET /metrics.\n", out);
	fclose(out);

	struct MHD_Response *response =
		mhd.create_response_from_buffer(len, page, MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");

	enum MHD_Result queued = mhd.queue_response(connection, status, response);

	mhd.destroy_response(response);
	return queued;
}

struct http *http_start(const union endpoint *endpoint, page_writer *write_page, void *context)
{
	autofree struct http *http = xcalloc(1, sizeof(*http));
	unsigned int flags = endpoint->any.sa_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0;
	uint16_t port = ntohs(endpoint->v4.sin_port);

	if (load_library())
		return NULL;
	http->write_page = write_page;
	http->context = context;
	http->daemon = mhd.start_daemon(
		flags | MHD_USE_EPOLL, port, NULL, NULL, answer, http, MHD_OPTION_SOCK_ADDR,
		&endpoint->any, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_PER_IP_CONNECTION_LIMIT, MAX_CONNECTIONS_FROM_ONE,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	return http->daemon ? take(http) : fail_null("cannot serve metrics on port %u: %m", port);
}

void http_stop(struct http *http)
{
	mhd.stop_daemon(http->daemon);
	free(http);
}

void http_serve(struct http *http, int milliseconds)
{
	struct pollfd ready = { .fd = -1, .events = POLLIN };
	MHD_UNSIGNED_LONG_LONG wanted;

	if (http) {
		ready.fd = mhd.get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
		if (mhd.get_timeout(http->daemon, &wanted) == MHD_YES)
			milliseconds = (int)MIN(wanted, (unsigned int)milliseconds);
	}
	poll(&ready, 1, milliseconds);
	if (http)
		mhd.run(http->daemon);
}
