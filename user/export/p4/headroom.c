// SPDX-License-Identifier: BSD-2-Clause
/* Makes the encoded tables hold two models, told apart by a version. */
#include <math.h>
#include <string.h>

#include "export/p4/builder.h"

/* A default action has no version, so it becomes the entry that all others beat. */
static void add_version(struct builder *builder, struct table *table)
{
	scoped(entries_free) struct entries old = take(table->entries);
	autofree struct key *keys = take(table->keys);
	size_t n_keys = take(table->n_keys);
	autofree struct match *matches = xcalloc(n_keys + 1, sizeof(*matches));

	*append(table->keys, table->n_keys) = (struct key){ builder->program->version };
	matches[0] = (struct match){ builder->options->version, 1 };
	for (size_t i = 0; i < n_keys; i++) {
		*append(table->keys, table->n_keys) = keys[i];
		matches[i + 1] = match_anything(builder, keys[i]);
	}
	table->entries = NO_ENTRIES;
	entries_add(&table->entries, matches, n_keys + 1, 1, old.default_row);
	for (size_t i = 0; i < old.count; i++) {
		memcpy(matches + 1, old.items[i].matches, n_keys * sizeof(*matches));
		entries_add(&table->entries, matches, n_keys + 1, old.items[i].priority + 1,
			    old.items[i].row);
	}
}

/* NULL unless the step is a table that the verdict depends on. */
static struct table *live_table(const struct builder *builder, uint32_t step)
{
	struct table *table = builder->program->steps[step].table;

	return table && table->n_results ? table : NULL;
}

/* What one tree or input needs today, any other may need tomorrow. */
void add_headroom(struct builder *builder)
{
	const struct mould *mould = builder->options->mould;
	size_t most_of_others = 0, most_of_trees = 0;

	for (uint32_t i = 0; i < builder->program->n_steps; i++) {
		size_t *most = builder->sheets[i].tree ? &most_of_trees : &most_of_others;
		struct table *table = live_table(builder, i);

		if (!table)
			continue;
		add_version(builder, table);
		*most = MAX(*most, table->entries.count);
	}
	for (uint32_t i = 0; i < builder->program->n_steps; i++) {
		size_t most = builder->sheets[i].tree ? most_of_trees : most_of_others;
		size_t room = (size_t)ceil((double)most * (1 + builder->options->headroom));
		struct table *table = live_table(builder, i);

		if (!table)
			continue;
		if (mould && i < mould->n_sizes)
			room = mould->sizes[i] / 2;
		if (table->n_keys == 1)
			room = 1;
		if (table->entries.count > room)
			builder_fail(builder, "table %s needs %zu entries, and has room for %zu",
				     table->name, table->entries.count, room);
		table->size = 2 * room;
	}
}
