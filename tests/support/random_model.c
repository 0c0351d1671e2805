// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/random_model.h"

#include <stdio.h>

#include "base/memory.h"
#include "lower/lower.h"
#include "pipeline/box.h"
#include "tests/support/require.h"

#define CATEGORIES 40
#define SPLIT_TRIES 20

static int64_t key_between(struct span span, uint64_t draw)
{
	return (int64_t)((uint64_t)span.lo + draw % (span_extent(span) + 1));
}

static void add_inputs(struct schema *schema, uint32_t columns)
{
	for (uint32_t i = 0; !columns && i < FEATURE_COUNT; i++)
		schema_add_feature(schema, i);

	for (uint32_t i = 0; i < columns; i++) {
		autofree char *name = xasprintf("column%u", i);
		struct input *input = schema_add(schema, name, ENCODING_FLOAT32 + i % 3);

		for (int j = 0; input->encoding == ENCODING_CATEGORY && j < CATEGORIES; j++)
			*append(input->categories.items, input->categories.count) =
				xasprintf("v%d", j);
	}
}

static struct spans random_set(const struct model_shape *shape, uint32_t input, struct span domain,
			       struct random *random)
{
	uint64_t edges = shape->sets && !random_below(random, 3) ? 2 + random_below(random, 5) : 1;
	struct spans set = {};

	/* Each edge flips everything from it up. */
	while (edges--) {
		uint64_t threshold =
			random_mix(input * 1000003ULL + random_below(random, shape->thresholds));
		struct span above = { key_between(domain, threshold), domain.hi };
		struct spans flipped = { &above, 1 }, gained = spans_subtract(&flipped, &set);
		struct spans kept = spans_subtract(&set, &flipped);

		for (size_t i = 0; i < gained.count; i++)
			spans_add(&kept, gained.items[i].lo, gained.items[i].hi);
		spans_free(&gained);
		spans_free(&set);
		set = kept;
	}
	return set;
}

struct growth {
	const struct model_shape *shape;
	const struct span *domains;
	struct random *random;
	struct tree tree;
	struct box box;
};

/* Every split has values on both sides, so lowering keeps the tree's size. */
static void grow(struct growth *g, uint32_t at, uint32_t leaves, uint32_t depth)
{
	for (int try = 0; leaves > 1 && depth && try < SPLIT_TRIES; try++) {
		uint32_t input = random_below(g->random, g->box.n_inputs);
		scoped(spans_free) struct spans set =
			random_set(g->shape, input, g->domains[input], g->random);
		scoped(spans_free) struct spans in = spans_intersect(&g->box.sides[input], &set);
		scoped(spans_free) struct spans out = spans_subtract(&g->box.sides[input], &set);

		if (!in.count || !out.count)
			continue;

		uint32_t room = 1U << MIN(depth - 1, 30), most = MIN(leaves - 1, room);
		uint32_t least = MIN(leaves > room ? leaves - room : 1, most);
		uint32_t inside = least + random_below(g->random, most - least + 1);
		uint32_t first = tree_split(&g->tree, at, input, take(set));
		struct node node = g->tree.nodes[at];

		for (int child = 0; child < 2; child++) {
			struct spans replaced = box_enter(&g->box, &node, child);

			grow(g, first + child, child ? leaves - inside : inside, depth - 1);
			box_leave(&g->box, &node, replaced);
		}
		return;
	}
}

struct bundle random_bundle(const struct model_shape *shape, struct random *random)
{
	struct bundle bundle = {};

	add_inputs(&bundle.schema, shape->columns);
	for (enum feature i = FEATURE_COUNT; shape->history && i < ALL_FEATURES; i++)
		schema_add_feature(&bundle.schema, i);
	bundle_add_class(&bundle, shape->regression ? "value" : "benign");
	for (uint32_t i = 1; !shape->regression && i < MAX(shape->outputs, 2); i++) {
		autofree char *name = xasprintf("%u", i);

		bundle_add_class(&bundle, name);
	}
	bundle.model = model_new(MODEL_TREES, shape->outputs,
				 shape->regression  ? LINK_IDENTITY :
				 shape->outputs > 1 ? LINK_SOFTMAX :
						      LINK_SIGMOID);
	bundle.model.regression = shape->regression;
	for (uint32_t i = 0; i < shape->outputs; i++) {
		bundle.model.bias[i] = random_fraction(random) - 0.5;
		bundle.model.offsets[i] = (random_fraction(random) - 0.5) / 4;
	}

	autofree struct span *domains = schema_domains(&bundle.schema);
	struct growth growth = { shape, domains, random,
				 .box = box_new(domains, bundle.schema.n_inputs) };

	for (uint32_t i = 0; i < shape->trees; i++) {
		growth.tree = shape->vector_leaves ? tree_new(0, shape->outputs) :
						     tree_new(i % MAX(shape->outputs, 1), 1);
		grow(&growth, 0,
		     shape->leaves / 2 + 1 + random_below(random, (shape->leaves + 1) / 2),
		     shape->depth);

		size_t n_values = (size_t)growth.tree.n_nodes * growth.tree.n_outputs;
		double *values = xcalloc(n_values, sizeof(*values));

		for (size_t j = 0; j < n_values; j++)
			values[j] = 2 * random_fraction(random) - 1;
		model_add_tree(&bundle.model, growth.tree, values, NULL);
	}
	box_free(&growth.box);

	require(!bundle_lower(&bundle));
	return bundle;
}

void random_batch(const struct bundle *bundle, struct batch *batch, struct random *random)
{
	const struct pipeline *pipeline = &bundle->pipeline;

	batch->n_rows = BATCH_ROWS;
	for (size_t i = 0; i < (size_t)pipeline->n_inputs * BATCH_ROWS; i++) {
		struct span domain = pipeline->registers[i / BATCH_ROWS];
		uint64_t kind = random_below(random, 8);

		batch->keys[i] = !kind	   ? domain.lo :
				 kind == 1 ? domain.hi :
					     key_between(domain, random_next(random));
	}

	for (const struct stage *stage = pipeline->stages; stage->kind == STAGE_RANGE; stage++) {
		int64_t *keys = &batch->keys[(size_t)stage->inputs[0] * BATCH_ROWS];

		for (size_t row = 0; row < BATCH_ROWS; row++)
			if (stage->range.n_cuts && random_below(random, 2))
				keys[row] =
					stage->range
						.cuts[random_below(random, stage->range.n_cuts)] -
					(int64_t)random_below(random, 2);
	}
}
