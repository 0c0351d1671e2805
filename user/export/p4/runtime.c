// SPDX-License-Identifier: BSD-2-Clause
#include "export/p4/runtime.h"

#include "export/p4/device.h"

struct filling {
	const struct table *table;
	const struct field *fields;
	uint32_t id;
	/* 0 for a table whose entries have no priorities. */
	uint32_t top_priority;
};

static const char digits[] = "0123456789abcdef";

/* There are millions of numbers, and printf() would take most of the time. */
static void write_decimal(FILE *out, const char *before, uint64_t number)
{
	char text[3 * sizeof(number)], *at = text + sizeof(text);

	*--at = 0;
	do
		*--at = digits[number % 10];
	while (number /= 10);
	fputs(before, out);
	fputs(at, out);
}

static void write_hex(FILE *out, const char *before, unsigned __int128 number)
{
	char text[2 * sizeof(number) + sizeof("0x")], *at = text + sizeof(text);

	*--at = 0;
	do
		*--at = digits[number % 16];
	while (number /= 16);
	*--at = 'x';
	*--at = '0';
	fputs(before, out);
	fputs(at, out);
}

/* The shortest big-endian string, as P4Runtime asks. */
static void write_bytes(FILE *out, const char *before, unsigned __int128 number)
{
	char text[4 * sizeof(number) + sizeof("\"\"")], *at = text + sizeof(text);

	*--at = 0;
	*--at = '"';
	do {
		*--at = digits[number % 16];
		*--at = digits[number / 16 % 16];
		*--at = 'x';
		*--at = '\\';
	} while (number >>= 8);
	*--at = '"';
	fputs(before, out);
	fputs(at, out);
}

static void write_command(FILE *out, const struct filling *filling, const struct entry *entry)
{
	const struct table *table = filling->table;
	const uint64_t *row = distinct_at(&table->rows, entry->row);

	fprintf(out, "%s %s set_%s", entry->matches ? "table_add" : "table_set_default",
		table->name, table->name);
	for (size_t i = 0; entry->matches && i < table->n_keys; i++) {
		struct match match = entry->matches[i];

		write_hex(out, " ", match.value);
		if (table->keys[i].kind == MATCH_LPM)
			write_decimal(out, "/", __builtin_popcountll(match.mask));
		else if (table->keys[i].kind != MATCH_EXACT)
			write_hex(out, table->keys[i].kind == MATCH_RANGE ? "->" : "&&&",
				  match.mask);
	}
	fputs(entry->matches ? " =>" : "", out);
	for (size_t i = 0; i < table->n_results; i++)
		write_decimal(out, " ", row[i]);
	/* In BMv2 the lowest number wins. */
	if (entry->matches && filling->top_priority)
		write_decimal(out, " ", filling->top_priority + 1 - entry->priority);
	fputc('\n', out);
}

/* P4Runtime refuses a match that any key meets: it must be left out. */
static void write_match(FILE *out, const struct filling *filling, size_t i, struct match match)
{
	struct key key = filling->table->keys[i];

	if (key.kind == MATCH_RANGE ?
		    !match.value && match.mask == low_bits(filling->fields[key.field].bits) :
		    key.kind != MATCH_EXACT && !match.mask)
		return;
	write_decimal(out, "  match { field_id: ", i + 1);
	fputc(' ', out);
	fputs(match_kind_name(key.kind), out);
	write_bytes(out, key.kind == MATCH_RANGE ? " { low: " : " { value: ", match.value);
	if (key.kind == MATCH_LPM)
		write_decimal(out, " prefix_len: ", __builtin_popcountll(match.mask));
	else if (key.kind != MATCH_EXACT)
		write_bytes(out, key.kind == MATCH_RANGE ? " high: " : " mask: ", match.mask);
	fputs(" } }\n", out);
}

static void write_update(FILE *out, const struct filling *filling, const struct entry *entry,
			 bool deletes)
{
	const struct table *table = filling->table;
	const uint64_t *row = distinct_at(&table->rows, entry->row);
	const char *type = entry->matches ? "INSERT" : "MODIFY";

	fprintf(out, "updates { type: %s entity { table_entry {\n  table_id: 0x%08x  # %s\n",
		deletes ? "DELETE" : type, TABLE_ID + filling->id, table->name);
	for (size_t i = 0; entry->matches && i < table->n_keys; i++)
		write_match(out, filling, i, entry->matches[i]);
	if (!entry->matches)
		fputs("  is_default_action: true\n", out);
	else if (filling->top_priority)
		fprintf(out, "  priority: %u\n", entry->priority);
	if (!deletes) {
		fprintf(out, "  action { action { action_id: 0x%08x", ACTION_ID + filling->id);
		for (size_t i = 0; i < table->n_results; i++) {
			write_decimal(out, " params { param_id: ", i + 1);
			write_bytes(out, " value: ", row[i]);
			fputs(" }", out);
		}
		fputs(" } }\n", out);
	}
	fputs("} } }\n", out);
}

static void write_entry(struct runtime runtime, const struct filling *filling,
			const struct entry *entry)
{
	write_command(runtime.commands, filling, entry);
	write_update(runtime.request, filling, entry, false);
	if (runtime.undo && entry->matches)
		write_update(runtime.undo, filling, entry, true);
}

void runtime_fill_table(struct runtime runtime, const struct table *table,
			const struct field *fields, uint32_t id)
{
	const struct entries *entries = &table->entries;
	struct filling filling = { table, fields, id };
	bool ranked = false;

	for (size_t i = 0; i < table->n_keys; i++)
		ranked |=
			table->keys[i].kind == MATCH_RANGE || table->keys[i].kind == MATCH_TERNARY;
	for (size_t i = 0; ranked && i < entries->count; i++)
		filling.top_priority = MAX(filling.top_priority, entries->items[i].priority);

	if (entries->default_row != NO_ROW)
		write_entry(runtime, &filling, &(struct entry){ .row = entries->default_row });
	for (size_t i = 0; i < entries->count; i++)
		write_entry(runtime, &filling, &entries->items[i]);
}

/* Both rates are the same, so a packet is green or red. BMv2 counts in microseconds. */
void runtime_set_meter(struct runtime runtime, const char *name, uint32_t id, uint32_t index,
		       uint32_t rate, uint32_t burst)
{
	fprintf(runtime.commands, "meter_set_rates %1$s %2$u %3$.6f:%4$u %3$.6f:%4$u\n", name,
		index, rate / 1e6, burst);
	fprintf(runtime.request,
		"updates { type: MODIFY entity { meter_entry {\n"
		"  meter_id: 0x%1$08x  # %2$s\n"
		"  index { index: %3$u }\n"
		"  config { cir: %4$u cburst: %5$u pir: %4$u pburst: %5$u }\n"
		"} } }\n",
		METER_ID + id, name, index, rate, burst);
}
