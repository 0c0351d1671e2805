// SPDX-License-Identifier: BSD-2-Clause
#include "base/file.h"
#include "base/json.h"
#include "base/quantity.h"
#include "base/socket.h"
#include "cli/common/columns.h"
#include "cli/common/predictions.h"
#include "lab/private/asker.h"

static struct {
	struct column_choice columns;
	const char *costs;
	uint64_t timeout;
	uint32_t n_threads;
	bool margins;
} given = { .timeout = 60 * NS_PER_SECOND, .n_threads = 1 };

static int connect_to(const union endpoint *server, const struct material *material,
		      struct channel *channel)
{
	int fd = socket_connect_within(server, SOCK_STREAM, given.timeout);

	if (fd < 0)
		return -1;
	return channel_connect(channel, fd, &material->pairing) ?
		       fail_in("%s", endpoint_text(server).text) :
		       0;
}

static int query_source(const union endpoint *server, struct asker *asker, struct source *source,
			struct predictions *predictions)
{
	int n_rows;

	while ((n_rows = source_next(source, &asker->rows)) > 0) {
		if (asker_run(asker))
			return fail_in("%s", endpoint_text(server).text);
		/* Each answer has cost material, so no signal may catch one in a buffer. */
		if (predictions_write_batch(predictions, &asker->results, source) ||
		    output_flush(&predictions->rows.output))
			return -1;
		if (asker->results.n_rows < asker->rows.n_rows)
			return fail(
				"%s is used up, with %s of the rows answered\ndeal again for the rest",
				asker->material->path, text_count(asker->costs.rows).text);
	}
	return n_rows;
}

static int write_costs(const struct asker *asker)
{
	scoped(json_object_putp) struct json_object *object = json_object_new_object();
	const struct asker_costs *costs = &asker->costs;

	json_put_count(object, "rows", costs->rows);
	json_put_number(object, "seconds", (double)costs->time / NS_PER_SECOND);
	json_put_number(object, "claim_seconds", (double)costs->claim_time / NS_PER_SECOND);
	json_put_number(object, "prf_seconds", (double)costs->prf_time / NS_PER_SECOND);
	json_put_count(object, "bytes_sent", asker->channel->out.bytes);
	json_put_count(object, "bytes_received", asker->channel->in.bytes);

	autofree char *text = xasprintf("%s\n", json_object_to_json_string(object));

	return file_replace(given.costs, text, strlen(text));
}

static int query_files(const union endpoint *server, const struct material *material, char **paths,
		       size_t n_paths)
{
	const struct bundle *bundle = &material->outline.bundle;
	scoped(predictions_close) struct predictions predictions =
		predictions_new(bundle, given.margins, false);
	scoped(workers_freep) struct workers *workers = workers_new(given.n_threads);
	scoped(channel_close) struct channel channel = NO_CHANNEL;
	scoped(asker_free) struct asker asker = asker_new(material, &channel, workers);

	for (size_t i = 0; i < n_paths; i++) {
		scoped(source_closep) struct source *source =
			source_open(paths[i], &bundle->schema, &given.columns);

		if (!source ||
		    (!i && (connect_to(server, material, &channel) ||
			    predictions_write_header(&predictions))) ||
		    query_source(server, &asker, source, &predictions))
			return -1;
	}
	return given.costs ? write_costs(&asker) : 0;
}

static int run(const struct strings *operands)
{
	scoped(material_close) struct material material = NO_MATERIAL;
	union endpoint server;

	if (endpoint_parse(operands->items[0], &server))
		return -EXIT_USAGE;
	if (given.costs &&
	    (file_check_not_among(given.costs, operands) || file_check_replaceable(given.costs)))
		return -1;
	if (prf_start() || material_open(&material, operands->items[1], PARTY_CLIENT))
		return -1;
	return query_files(&server, &material, operands->items + 2, operands->count - 2);
}

const struct command private_query_command = {
	.name = "private query",
	.usage = "ADDRESS:PORT client.half FILE...",
	.summary = "print what predict would, from a server that never sees the features",
	.details = "A FILE is a capture or a table, compressed or not, or - for standard input.\n"
		   "Each packet or row uses up one of the queries that were dealt.",
	.options =
		(const struct option[]){
			MARGINS_OPTION(&given.margins),
			WITHOUT_OPTION(&given.columns),
			{ "timeout", "TIME", "how long to wait for an answer (60s)",
			  option_duration, &given.timeout },
			{ "threads", "N", "how many threads compute the PRF (1)", option_count,
			  &given.n_threads },
			{ "costs", "FILE", "write the time and bytes that it took there, as JSON",
			  option_text, &given.costs },
			{},
		},
	.min_operands = 3,
	.max_operands = ANY_NUMBER,
	.run = run,
};
