// SPDX-License-Identifier: BSD-2-Clause
/* The features, and the text that is written for a packet and again for one inside its tunnel. */
#include "export/p4/device.h"
#include "export/template.h"

EMBED_TEXT(p4_layer, "user/export/p4/templates/layer.p4");

struct packet_layer {
	const struct device *device;
	/* Where its features go. */
	const char *packet;
};

bool device_reads(const struct device *device, enum feature feature)
{
	const struct schema *schema = &device->job->bundle->schema;

	for (size_t i = 0; device_screens(device) && i < schema->n_inputs; i++)
		if (schema->inputs[i].feature == feature && device->arriving[i])
			return true;
	return false;
}

uint32_t device_state(const struct device *device)
{
	uint32_t state = device_is_first(device) && device_has_phases(device) ? STATE_FLOWS : 0;

	for (int i = 0; i < ALL_FEATURES; i++)
		state |= device_reads(device, i) ? feature_state(i) : 0;
	return state;
}

static int count_features(const struct device *device)
{
	return device_state(device) ? ALL_FEATURES : FEATURE_COUNT;
}

void write_feature_fields(FILE *out, const void *context)
{
	for (int i = 0; i < count_features(context); i++)
		fprintf(out, "    bit<%u> %s;\n", field_bits(feature_info[i].max),
			feature_identifier(i).text);
}

static void write_feature_zeros(FILE *out, const void *context)
{
	const struct packet_layer *layer = context;

	for (int i = 0; i < count_features(layer->device); i++)
		fprintf(out, "        %s.%s = 0;\n", layer->packet, feature_identifier(i).text);
}

static void write_layer(FILE *out, const struct device *device, const char *part, bool inner)
{
	struct packet_layer layer = { device, inner ? "meta.inner" : "meta.packet" };
	enum object_id list = inner ? ID_INNER_LISTED : ID_LISTED;
	struct label table = label("0x%08x", TABLE_ID + list),
		     action = label("0x%08x", ACTION_ID + list);
	bool opens = !inner && device_opens_tunnels(device);
	const struct blank blanks[] = {
		{ part, .shown = true },
		{ "headers" },
		{ "zeros" },
		{ "list" },
		{ "states" },

		{ "inner", .shown = inner },
		{ "opens", .shown = opens },
		{ "mpls", .shown = device_tunnels(device) & TUNNEL_BIT(MPLS) },
		{ "pppoe", .shown = device_tunnels(device) & TUNNEL_BIT(PPPOE) },

		{ "in", inner ? "inner_" : "" },
		{ "packet", layer.packet },
		{ "after headers", inner ? "inner_parse_payload" :
				   opens ? "find_tunnel" :
					   "parse_payload" },
		{ "list id", table.text },
		{ "list action id", action.text },
		{ "list size", decimal(device->list_size) },
		{ "feature zeros", .write = write_feature_zeros },
		{},
	};

	template_write(out, p4_layer, blanks, &layer);
}

static void write_layers(FILE *out, const struct device *device, const char *part)
{
	write_layer(out, device, part, false);
	if (device_opens_tunnels(device))
		write_layer(out, device, part, true);
}

void write_packet_headers(FILE *out, const void *context)
{
	write_layers(out, context, "headers");
}

void write_packet_zeros(FILE *out, const void *context)
{
	write_layers(out, context, "zeros");
}

void write_packet_lists(FILE *out, const void *context)
{
	write_layers(out, context, "list");
}

void write_packet_states(FILE *out, const void *context)
{
	write_layers(out, context, "states");
}
