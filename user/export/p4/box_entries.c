// SPDX-License-Identifier: BSD-2-Clause
/* From a set of values for each key to entries. */
#include "export/p4/builder.h"

void count_entry(struct builder *builder)
{
	if (++builder->n_entries > MAX_SWITCH_ENTRIES)
		builder_fail(builder, "its tables need more than the limit of %s entries",
			     text_count(MAX_SWITCH_ENTRIES).text);
}

struct box_entry {
	struct builder *builder;
	struct table *table;
	const struct spans *sets;
	struct match *matches;
	uint32_t priority, row;
};

struct match match_anything(const struct builder *builder, struct key key)
{
	return (struct match){ 0, key.kind == MATCH_RANGE ?
					  low_bits(builder->program->fields[key.field].bits) :
					  0 };
}

/* Every way to pick a range, or a prefix, for each key from this one on. */
static void multiply_out(const struct box_entry *entry, size_t at)
{
	struct builder *builder = entry->builder;
	struct table *table = entry->table;

	if (at == table->n_keys) {
		count_entry(builder);
		entries_add(&table->entries, entry->matches, at, entry->priority, entry->row);
		return;
	}

	struct key key = table->keys[at];
	uint64_t all = low_bits(builder->program->fields[key.field].bits);

	if (!entry->sets[at].count) {
		entry->matches[at] = match_anything(builder, key);
		multiply_out(entry, at + 1);
	}
	for (size_t i = 0; i < entry->sets[at].count; i++) {
		uint64_t lo = entry->sets[at].items[i].lo;
		uint64_t hi = MIN((uint64_t)entry->sets[at].items[i].hi, all);

		while (lo <= hi && !builder->failed) {
			uint64_t size = UINT64_C(1) << (field_bits(hi - lo + 1) - 1);

			size = key.kind == MATCH_RANGE ? hi - lo + 1 :
							 MIN(size, lo ? lo & -lo : size);
			entry->matches[at] =
				(struct match){ lo, key.kind == MATCH_RANGE ? hi : all & -size };
			multiply_out(entry, at + 1);
			lo += size;
		}
	}
}

void add_box_entries(struct builder *builder, struct table *table, const struct spans *sets,
		     uint32_t priority, uint32_t row)
{
	autofree struct match *matches = xcalloc(table->n_keys, sizeof(*matches));

	multiply_out(&(struct box_entry){ builder, table, sets, matches, priority, row }, 0);
}
