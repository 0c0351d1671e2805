// SPDX-License-Identifier: BSD-2-Clause
#include "lab/serve/client.h"

#include "base/quantity.h"

static struct exchange_options options = { .window = 64, .patience = 5 * NS_PER_SECOND };
static bool with_margins;

const struct option client_options[] = {
	{ "timeout", "TIME", "give up after so long with no answer (5s)", option_duration,
	  &options.patience },
	{ "window", "N", "how many datagrams may be on their way (64)", option_count,
	  &options.window },
	MARGINS_OPTION(&with_margins),
	{},
};

int client_open(struct client *client, const struct strings *operands, uint32_t parts)
{
	const char *path = operands->items[1];
	union endpoint server;

	if (endpoint_parse(operands->items[0], &server))
		return -EXIT_USAGE;
	if (bundle_load(&client->bundle, path))
		return -1;
	client->format = format_new(&client->bundle);
	if (!client->format)
		return fail_in("%s", path);
	client->batch = batch_new(&client->bundle.pipeline);
	client->predictions = predictions_new(&client->bundle, with_margins, false);
	client->exchange = exchange_open(&server, client->format, parts, &options);
	return client->exchange ? 0 : -1;
}

void client_close(struct client *client)
{
	exchange_closep(&client->exchange);
	predictions_close(&client->predictions);
	batch_free(&client->batch);
	free(client->format);
	bundle_free(&client->bundle);
}
