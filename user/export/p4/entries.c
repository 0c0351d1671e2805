// SPDX-License-Identifier: BSD-2-Clause
/* A device's entries: the model's, and those of the tables and meters in the templates. */
#include "export/p4/device.h"
#include "export/p4/runtime.h"
#include "headers/reason.h"
#include "headers/wire.h"

#define SECRET_WORDS 10

/* The keys of table `listed`, in order. */
enum listed_key {
	KEY_VERSION,
	KEY_SOURCE,
	KEY_DESTINATION,
	KEY_PROTOCOL,
	KEY_HAS_PORTS,
	KEY_SPORT,
	KEY_DPORT,
	KEY_DISCOVERY,
	LISTED_KEYS,
};

/* Where an entry's prefix goes, and the IP version or the protocol that it needs, if any. */
static const struct listed_field {
	enum listed_key key;
	unsigned int bits, version, protocol;
} listed_fields[FIELD_COUNT] = {
	[FIELD_SOURCE_4] = { KEY_SOURCE, 32, .version = 4 },
	[FIELD_SOURCE_6] = { KEY_SOURCE, ADDRESS_BITS, .version = 6 },
	[FIELD_DESTINATION_4] = { KEY_DESTINATION, 32, .version = 4 },
	[FIELD_DESTINATION_6] = { KEY_DESTINATION, ADDRESS_BITS, .version = 6 },
	[FIELD_SOURCE_PORT] = { KEY_SPORT, LIST_NUMBER_BITS },
	[FIELD_TCP_SOURCE_PORT] = { KEY_SPORT, LIST_NUMBER_BITS, .protocol = PROTO_TCP },
	[FIELD_UDP_SOURCE_PORT] = { KEY_SPORT, LIST_NUMBER_BITS, .protocol = PROTO_UDP },
	[FIELD_DESTINATION_PORT] = { KEY_DPORT, LIST_NUMBER_BITS },
	[FIELD_TCP_DESTINATION_PORT] = { KEY_DPORT, LIST_NUMBER_BITS, .protocol = PROTO_TCP },
	[FIELD_UDP_DESTINATION_PORT] = { KEY_DPORT, LIST_NUMBER_BITS, .protocol = PROTO_UDP },
	[FIELD_PROTOCOL] = { KEY_PROTOCOL, LIST_NUMBER_BITS },
};

/* A template's table, whose action has one argument. It has no range keys, so no fields either. */
static struct table template_table(const char *name, struct key *keys, size_t n_keys)
{
	return (struct table){
		(char *)name, keys, n_keys, .n_results = 1, .rows.n_words = 1, .entries = NO_ENTRIES
	};
}

static uint32_t row_of(struct table *table, uint64_t argument)
{
	return distinct_add(&table->rows, &argument);
}

static void fill_and_free(struct runtime runtime, struct table *table, enum object_id id)
{
	runtime_fill_table(runtime, table, NULL, id);
	distinct_free(&table->rows);
	entries_free(&table->entries);
}

static void match_list_key(const struct list_key *key, struct match *matches)
{
	const struct listed_field *field = &listed_fields[key->tag % FIELD_COUNT];
	unsigned int len = key->bits - LIST_TAG_BITS;
	struct match prefix = { 0, len ? ~(unsigned __int128)0 << (ADDRESS_BITS - len) : 0 };

	for (size_t i = 0; i < ARRAY_SIZE(key->value); i++)
		prefix.value = prefix.value << 32 | bpf_ntohl(key->value[i]);
	prefix.value >>= ADDRESS_BITS - field->bits;
	prefix.mask >>= ADDRESS_BITS - field->bits;

	matches[field->key] = prefix;
	if (field->version)
		matches[KEY_VERSION] = (struct match){ field->version, 0xf };
	if (field->protocol)
		matches[KEY_PROTOCOL] = (struct match){ field->protocol, UINT8_MAX };
	/* A list keeps a protocol in 16 bits, and the key has 8. */
	matches[KEY_PROTOCOL].mask &= UINT8_MAX;
	if (field->key == KEY_SPORT || field->key == KEY_DPORT)
		matches[KEY_HAS_PORTS] = (struct match){ 1, 1 };
	if (entry_spares_link(key))
		matches[KEY_DISCOVERY] = (struct match){ 0, 1 };
}

/* A switch refuses an entry that it has already, and a /0 reads the same in either direction. */
static void write_lists(struct runtime runtime, const struct list_keys *lists, const char *name,
			enum object_id id)
{
	scoped(distinct_free) struct distinct seen = { .n_words = WORDS_FOR((LISTED_KEYS + 1) *
									    sizeof(struct match)) };
	struct key keys[LISTED_KEYS];
	struct table table = template_table(name, keys, LISTED_KEYS);

	for (size_t i = 0; i < LISTED_KEYS; i++)
		keys[i].kind = MATCH_TERNARY;
	for (size_t i = 0; i < lists->count; i++) {
		bool allowed = list_of_key(&lists->items[i]) == LIST_ALLOW;
		union {
			struct match matches[LISTED_KEYS + 1];
			uint64_t words[WORDS_FOR((LISTED_KEYS + 1) * sizeof(struct match))];
		} entry = { .matches[LISTED_KEYS].value = allowed };

		match_list_key(&lists->items[i], entry.matches);
		if (distinct_add(&seen, entry.words) == table.entries.count)
			entries_add(&table.entries, entry.matches, LISTED_KEYS, 1 + allowed,
				    row_of(&table, allowed ? REASON_ALLOWED : REASON_DENIED));
	}
	fill_and_free(runtime, &table, id);
}

static void write_meters(struct runtime runtime, const struct device *device)
{
	const struct export_job *job = device->job;

	for (uint32_t i = 0; device_screens(device) && i < device_upkeep_kinds(device); i++)
		runtime_set_meter(runtime, "upkeep_meter", ID_UPKEEP_METER, i, UPKEEP_RATE,
				  UPKEEP_RATE);
	for (uint32_t i = 0; device_acts(device) && i < job->bundle->n_classes; i++) {
		uint32_t rate = job->actions[i].rate;

		if (job->actions[i].kind == ACTION_LIMIT && rate)
			runtime_set_meter(runtime, "class_meter", ID_CLASS_METER, i, rate,
					  limit_burst(rate));
	}
}

static void write_policy(struct runtime runtime, const struct export_job *job)
{
	struct table table = template_table("policy", &(struct key){ .kind = MATCH_EXACT }, 1);

	for (uint32_t i = 0; i < job->bundle->n_classes; i++) {
		struct action action = job->actions[i];
		enum reason limited = action.rate ? REASON_UNDER_LIMIT : REASON_OVER_LIMIT;

		if (action.kind != ACTION_PASS)
			entries_add(
				&table.entries, &(struct match){ i }, 1, 1,
				row_of(&table, action.kind == ACTION_DROP ? REASON_DROP : limited));
	}
	fill_and_free(runtime, &table, ID_POLICY);
}

static void write_version(struct runtime runtime, unsigned int version)
{
	struct table table = template_table("version", NULL, 0);

	table.entries.default_row = row_of(&table, version);
	fill_and_free(runtime, &table, ID_VERSION);
}

/* A sender who could tell which keys collide could hide behind others, or get them dropped. */
static void write_secrets(struct runtime runtime, struct export_files *files)
{
	struct table table = template_table("secrets", NULL, 0);
	uint64_t words[SECRET_WORDS];

	arc4random_buf(words, sizeof(words));
	files->hold_secret = true;
	table.n_results = table.rows.n_words = SECRET_WORDS;
	table.entries.default_row = distinct_add(&table.rows, words);
	fill_and_free(runtime, &table, ID_SECRETS);
}

static FILE *open_request(const struct device *device, const char *stem)
{
	FILE *out = export_file(&device->job->files, device_file(device, stem, "txtpb").text);

	fputs("# proto-file: p4/v1/p4runtime.proto\n# proto-message: p4.v1.WriteRequest\n", out);
	return out;
}

void device_write_entries(const struct device *device)
{
	const struct switch_program *program = device->program;
	/* An update into the same folder must not replace the file that retires the old entries. */
	const char *retire = device->version ? "retire1" : "retire0";
	struct runtime runtime = {
		export_file(&device->job->files, device_file(device, "commands", "txt").text),
		open_request(device, "entries"),
		program->version != NO_FIELD ? open_request(device, retire) : NULL,
	};

	for (uint32_t i = 0; i < program->n_steps; i++)
		if (program->steps[i].table && step_is_in(&program->steps[i], device->range))
			runtime_fill_table(runtime, program->steps[i].table, program->fields,
					   ID_FIRST_STEP + i);
	runtime.undo = NULL;
	if (!device->is_update)
		write_meters(runtime, device);
	if (!device->is_update && device_state(device))
		write_secrets(runtime, &device->job->files);

	/* A request's updates take effect in any order, and half a model must not drop anything. */
	runtime.request = open_request(device, "activate");
	if (device_sets_version(device))
		write_version(runtime, device->version);
	if (device->is_update)
		return;
	if (device_screens(device))
		write_lists(runtime, &device->job->lists, "listed", ID_LISTED);
	if (device_opens_tunnels(device))
		write_lists(runtime, &device->job->lists, "inner_listed", ID_INNER_LISTED);
	if (device_acts(device))
		write_policy(runtime, device->job);
}
