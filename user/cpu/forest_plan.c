// SPDX-License-Identifier: BSD-2-Clause
#include "cpu/forest.h"

/* A pack's table is larger than its trees' leaves, by so much that wide trees go alone. */
#define MAX_PACKED_OUTPUTS 8

struct planner {
	struct forest_plan *plan;
	uint32_t n_masks;
};

/* A tree's top: its splits, parents first, and the node at each exit. */
struct top {
	uint32_t nodes[MAX_EXITS - 1], from[MAX_EXITS - 1];
	uint32_t exits[MAX_EXITS];
	uint32_t n_splits;
};

/* Breadth first, which also keeps a split's read of its rows well after their write. */
static void find_top(const struct tree *tree, struct top *top)
{
	uint8_t queue[2 * MAX_EXITS];
	size_t n_queued = 1;

	top->n_splits = top->exits[0] = queue[0] = 0;
	for (size_t i = 0; i < n_queued && top->n_splits < MAX_EXITS - 1; i++) {
		uint32_t exit = queue[i], inside = tree->nodes[top->exits[exit]].inside;

		if (!inside)
			continue;
		top->nodes[top->n_splits] = top->exits[exit];
		top->from[top->n_splits++] = exit;
		top->exits[exit] = inside;
		top->exits[top->n_splits] = inside + 1;
		queue[n_queued++] = exit;
		queue[n_queued++] = top->n_splits;
	}
}

static struct ladder ladder_of(const struct pipeline *pipeline, uint32_t input)
{
	const struct stage *writer = range_writer(pipeline, input);
	uint32_t reg = writer ? writer->inputs[0] : input;

	return (struct ladder){ reg, writer ? &writer->range : NULL, pipeline->registers[reg] };
}

static struct span values_of_codes(const struct ladder *ladder, struct span codes)
{
	const struct range_stage *range = ladder->range;

	if (!range)
		return codes;
	return (struct span){ codes.lo ? range->cuts[codes.lo - 1] : ladder->domain.lo,
			      codes.hi < range->n_cuts ? range->cuts[codes.hi] - 1 :
							 ladder->domain.hi };
}

static void collect_cuts(struct ladder *ladders, const struct tree *tree)
{
	struct top top;

	find_top(tree, &top);
	for (uint32_t i = 0; i < top.n_splits; i++) {
		const struct node *node = &tree->nodes[top.nodes[i]];
		struct ladder *ladder = &ladders[node->input];

		for (size_t j = 0; j < node->set.count; j++) {
			struct span values = values_of_codes(ladder, node->set.items[j]);

			range_add_cuts(&ladder->cuts, &(struct spans){ &values, 1 },
				       ladder->domain);
		}
	}
}

static void finish_ladder(struct planner *planner, struct ladder *ladder)
{
	range_sort_cuts(&ladder->cuts);
	ladder->search = search_new(&ladder->cuts, ladder->domain);
	ladder->first_mask = planner->n_masks;
	planner->n_masks += ladder->cuts.n_cuts + 1;
}

/* The mask of the rows whose value is at most this. */
static uint32_t mask_up_to(const struct ladder *ladder, int64_t value)
{
	return value < ladder->domain.lo ? 0 :
					   ladder->first_mask + range_code(&ladder->cuts, value);
}

static struct sliced_split slice_split(struct planner *planner, const struct node *node)
{
	const struct ladder *ladder = &planner->plan->ladders[node->input];
	struct sliced_split split = {};
	uint32_t *ends = split.ends;

	if (node->set.count > 1) {
		struct compound *compound =
			append(planner->plan->compounds, planner->plan->n_compounds);

		compound->n_ends = 2 * node->set.count;
		compound->ends = ends = xcalloc(compound->n_ends, sizeof(*ends));
		compound->mask = split.ends[0] = planner->n_masks++;
	}
	for (size_t i = 0; i < node->set.count; i++) {
		struct span values = values_of_codes(ladder, node->set.items[i]);

		*ends++ = values.lo > ladder->domain.lo ? mask_up_to(ladder, values.lo - 1) : 0;
		*ends++ = mask_up_to(ladder, values.hi);
	}
	return split;
}

/* The newest pack if the tree fits there, or else an empty one. */
static struct pack *pack_for(struct forest_plan *plan, const struct tree_plan *tree, uint32_t bits)
{
	struct pack *last = plan->n_packs ? &plan->packs[plan->n_packs - 1] : NULL;
	const struct tree *shape = &tree->tree->tree;

	if (last && last->bits + bits <= EXIT_BITS && shape->n_outputs <= MAX_PACKED_OUTPUTS &&
	    !compare_outputs(&last->trees->tree->tree, shape))
		return last;
	last = append(plan->packs, plan->n_packs);
	*last = (struct pack){ tree, .values = xcalloc(shape->n_outputs, sizeof(int64_t)) };
	return last;
}

static void add_to_pack(struct forest_plan *plan, struct tree_plan *tree, const struct top *top)
{
	const struct forest_tree *leaves = tree->tree;
	uint32_t bits = top->n_splits ? span_bits((struct span){ 0, top->n_splits }) : 0;
	struct pack *pack = pack_for(plan, tree, bits);
	size_t width = leaves->tree.n_outputs, n_before = 1UL << pack->bits;
	autofree uint64_t *before = pack->values;

	pack->n_trees++;
	tree->first_bit = pack->bits;
	pack->bits += bits;
	pack->values = xcalloc(width << pack->bits, sizeof(*pack->values));
	for (size_t exit = 0; exit <= top->n_splits; exit++) {
		size_t node = top->exits[exit];
		bool is_leaf = node_is_leaf(&leaves->tree.nodes[node]);

		for (size_t j = 0; j < width; j++)
			for (size_t i = 0; i < n_before; i++)
				pack->values[(j << pack->bits) + exit * n_before + i] =
					before[j * n_before + i] +
					(is_leaf ? leaves->values[node * width + j] : 0);
	}
}

static void plan_top(struct planner *planner, struct tree_plan *plan)
{
	const struct tree *tree = &plan->tree->tree;
	struct top top;

	find_top(tree, &top);
	plan->n_splits = top.n_splits;
	plan->splits = xcalloc(top.n_splits, sizeof(*plan->splits));
	for (uint32_t i = 0; i < top.n_splits; i++) {
		plan->splits[i] = slice_split(planner, &tree->nodes[top.nodes[i]]);
		plan->splits[i].exit = top.from[i];
	}
	if (top.n_splits + 1 < tree_leaves(tree))
		plan->exits = xmemdup(top.exits, top.n_splits + 1, sizeof(*plan->exits));
	add_to_pack(planner->plan, plan, &top);
}

static struct walk_node *walk_nodes_of(const struct ladder *ladders, const struct tree *tree)
{
	struct walk_node *nodes = xcalloc(tree->n_nodes, sizeof(*nodes));

	for (uint32_t i = 0; i < tree->n_nodes; i++) {
		const struct node *node = &tree->nodes[i];

		if (node_is_leaf(node))
			continue;

		struct span values = values_of_codes(&ladders[node->input], *node->set.items);

		nodes[i] = (struct walk_node){
			.lo = values.lo,
			.extent = node->set.count == 1 ? span_extent(values) : SET_IN_TREE,
			.reg = ladders[node->input].reg,
			.inside = node->inside,
		};
	}
	return nodes;
}

/* The small first, so that they share packs. */
static int compare_plans(const void *a, const void *b)
{
	const struct tree *x = &((const struct tree_plan *)a)->tree->tree;
	const struct tree *y = &((const struct tree_plan *)b)->tree->tree;

	return compare_outputs(x, y) ?: (x->n_nodes > y->n_nodes) - (x->n_nodes < y->n_nodes);
}

void *forest_plan_new(const struct pipeline *pipeline, const struct stage *stage)
{
	struct forest_plan *plan = xcalloc(1, sizeof(*plan));
	struct planner planner = { plan, .n_masks = 1 };

	for (uint32_t i = 0; i < stage->n_inputs; i++)
		*append(plan->ladders, plan->n_ladders) = ladder_of(pipeline, stage->inputs[i]);
	plan->n_trees = stage->forest.n_trees;
	plan->trees = xcalloc(plan->n_trees, sizeof(*plan->trees));
	for (uint32_t i = 0; i < plan->n_trees; i++) {
		const struct forest_tree *tree = &stage->forest.trees[i];

		plan->trees[i] =
			(struct tree_plan){ tree,
					    .nodes = walk_nodes_of(plan->ladders, &tree->tree),
					    .ladders = plan->ladders };
		collect_cuts(plan->ladders, &tree->tree);
	}
	qsort(plan->trees, plan->n_trees, sizeof(*plan->trees), compare_plans);

	for (uint32_t i = 0; i < plan->n_ladders; i++)
		finish_ladder(&planner, &plan->ladders[i]);
	for (uint32_t i = 0; i < plan->n_trees; i++)
		plan_top(&planner, &plan->trees[i]);

	plan->masks = xaligned(sizeof(mask), planner.n_masks, sizeof(mask));
	plan->masks[0] = (mask){};
	plan->compare = forest_choose_comparer();
	plan->run_sliced = forest_choose_slicer();
	return plan;
}

void forest_plan_free(void *opaque)
{
	struct forest_plan *plan = opaque;

	for (uint32_t i = 0; i < plan->n_trees; i++) {
		free(plan->trees[i].splits);
		free(plan->trees[i].exits);
		free(plan->trees[i].nodes);
	}
	for (uint32_t i = 0; i < plan->n_ladders; i++) {
		search_free(plan->ladders[i].search);
		free(plan->ladders[i].cuts.cuts);
	}
	for (size_t i = 0; i < plan->n_compounds; i++)
		free(plan->compounds[i].ends);
	for (uint32_t i = 0; i < plan->n_packs; i++)
		free(plan->packs[i].values);
	free(plan->packs);
	free(plan->trees);
	free(plan->ladders);
	free(plan->compounds);
	free(plan->masks);
	free(plan);
}
