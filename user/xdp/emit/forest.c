// SPDX-License-Identifier: BSD-2-Clause
/* Chooses a forest's layout, and keeps the sums for it. */
#include "xdp/emit/forest.h"

#include "xdp/emit/graft.h"
#include "xdp/emit/shortcut.h"

/* The verifier goes through each shortcut too, and in a loop one can be as long as the whole. */
#define MAX_EXECUTED_WITH_SHORTCUTS (MAX_EXECUTED / 8)

int64_t *forest_least(const struct forest_tree *tree)
{
	int64_t *least = xcalloc(tree->tree.n_outputs, sizeof(*least));

	for (uint32_t i = 0; i < tree->tree.n_outputs; i++)
		least[i] = forest_tree_bounds(tree, i).lo;
	return least;
}

void forest_set_leaf(struct emitter *e, const struct forest *forest, const struct forest_tree *tree,
		     const int64_t *least, uint32_t node, size_t offset)
{
	const int64_t *values = &tree->values[(size_t)node * tree->tree.n_outputs];

	for (size_t i = 0; i < tree->tree.n_outputs; i++)
		table_set(e, offset + i * forest->cell, forest->cell, values[i] - least[i]);
}

int sums_begin(struct emitter *e, const struct forest *forest)
{
	int saved_work = stack_take(e);

	if (forest->stage->n_outputs == 1) {
		store(e->code, 8, FRAME, saved_work, WORK);
		move_imm(e->code, R9, forest->floor[0]);
		return saved_work;
	}
	for (uint32_t i = 0; i < forest->stage->n_outputs; i++)
		store_wide(e->code, WORK, forest->outputs + 8 * (int)i, forest->floor[i], R0);
	return saved_work;
}

void sums_add_leaf(struct emitter *e, const struct forest *forest, const struct tree *tree,
		   enum reg leaf, int offset, enum reg spare, enum reg other_spare)
{
	if (forest->stage->n_outputs == 1) {
		load_from_table(e, forest->cell, leaf, leaf, offset);
		alu(e->code, BPF_ADD, R9, leaf);
		return;
	}
	for (int i = 0; i < (int)tree->n_outputs; i++) {
		int sum = forest->outputs + 8 * ((int)tree->first_output + i);

		load_from_table(e, forest->cell, spare, leaf, offset + i * forest->cell);
		load(e->code, 8, other_spare, WORK, sum);
		alu(e->code, BPF_ADD, other_spare, spare);
		store(e->code, 8, WORK, sum, other_spare);
	}
}

void sums_end(struct emitter *e, const struct forest *forest, int saved_work)
{
	if (forest->stage->n_outputs > 1)
		return;
	move(e->code, R0, R9);
	load(e->code, 8, WORK, FRAME, saved_work);
	store(e->code, 8, WORK, forest->outputs, R0);
}

static struct forest forest_new(struct emitter *e, const struct stage *stage, int outputs)
{
	struct forest forest = {
		.stage = stage,
		.domains = stage_domains(e->pipeline, stage),
		.diagrams = xcalloc(stage->forest.n_trees, sizeof(struct diagram)),
		.groups = xcalloc(stage->n_inputs, sizeof(struct group)),
		.n_groups = stage->n_inputs,
		.floor = xmemdup(stage->forest.bias, stage->n_outputs, sizeof(int64_t)),
		.extents = xcalloc(stage->n_outputs, sizeof(uint64_t)),
		.cell = 1,
		.outputs = outputs,
	};

	for (uint32_t i = 0; i < stage->n_inputs; i++) {
		*append(forest.groups[i].inputs, forest.groups[i].n_inputs) = i;
		forest.groups[i].n_indexes = forest.domains[i].hi + 1;
	}
	for (uint32_t i = 0; i < stage->forest.n_trees; i++) {
		const struct forest_tree *tree = &stage->forest.trees[i];

		forest.diagrams[i] = diagram_new(&tree->tree, forest.domains);
		for (uint32_t j = 0; j < tree->tree.n_outputs; j++) {
			struct span bounds = forest_tree_bounds(tree, j);

			forest.floor[tree->tree.first_output + j] += bounds.lo;
			forest.extents[tree->tree.first_output + j] += span_extent(bounds);
			forest.cell = MAX(forest.cell, cell_size(span_extent(bounds)));
		}
	}
	return forest;
}

void groups_free(struct forest *forest)
{
	for (uint32_t i = 0; i < forest->n_groups; i++)
		free(forest->groups[i].inputs);
	free(take(forest->groups));
	forest->n_groups = 0;
}

static void forest_free(struct forest *forest)
{
	for (uint32_t i = 0; i < forest->stage->forest.n_trees; i++)
		diagram_free(&forest->diagrams[i]);
	groups_free(forest);
	free(forest->diagrams);
	free(forest->domains);
	free(forest->floor);
	free(forest->extents);
}

struct layout {
	const char *name;
	void (*emit)(struct emitter *e, const struct forest *forest);
};

static const struct layout branches = { "branches", branches_emit };
static const struct layout bitvectors = { "bit vectors", bitvectors_emit };
static const struct layout walk = { "walk", walk_emit };

/* `sharers` counts this forest and those still to be laid out. */
static const struct layout *choose_layout(const struct emitter *e, struct forest *forest,
					  uint32_t sharers)
{
	if (branches_fit(forest))
		return &branches;
	return bitvectors_plan(e, forest, walk_insns(forest), sharers) ? &bitvectors : &walk;
}

static void lay_out(struct emitter *e, const struct forest *forest, const struct layout *layout,
		    uint32_t sharers)
{
	e->stack_used = 0;
	if (layout == &branches)
		layout->emit(e, forest);
	else
		cache_emit(e, forest, sharers, layout->emit);
}

/* A search is too long to repeat in each shortcut, and for the cache's key besides. */
static void store_searched_codes(struct emitter *e, const struct stage *stage)
{
	for (uint32_t i = 0; i < stage->n_inputs; i++) {
		const struct stage *range = unstored_range(e, stage->inputs[i]);

		if (range && code_is_narrow(e, range))
			register_store(e, stage->inputs[i]);
	}
}

/* Goes to `done` if the packet is of this kind. */
static void emit_shortcut(struct emitter *e, const struct stage *stage, uint32_t kind, int outputs,
			  struct label done)
{
	scoped(shortcut_free) struct shortcut shortcut = {};
	uint32_t sharers = SHORTCUTS - kind + 1;

	if (!shortcut_make(&shortcut, e, stage, kind))
		return;

	scoped(forest_free) struct forest cut = forest_new(e, &shortcut.stage, outputs);
	const struct layout *layout = choose_layout(e, &cut, sharers);
	struct label otherwise = label_new(e->code);

	if (layout == &walk)
		return;
	e->has_shortcut = true;
	shortcut_emit_test(e, &shortcut, otherwise);

	/* The worst packet fails every test. */
	uint64_t executed = e->code->executed, table_reads = e->out->cost.table_reads;

	lay_out(e, &cut, layout, sharers);
	jump(e->code, done);
	label_place(e->code, otherwise);
	e->code->executed = executed;
	e->out->cost.table_reads = table_reads;
}

/*
 *	if (a bare TCP segment)
 *		outputs[] = what is left of the forest;
 *	else if (UDP)
 *		likewise;
 *	else
 *		outputs[] = the whole forest;
 */
void forest_emit(struct emitter *e, const struct stage *stage)
{
	int outputs = outputs_place(e, stage);
	autofree struct span *domains = stage_domains(e->pipeline, stage);
	scoped(stage_free) struct stage grafted = graft_forest(stage, domains);
	scoped(forest_free) struct forest whole = forest_new(e, &grafted, outputs);
	const struct layout *layout = choose_layout(e, &whole, 1);
	struct label done = label_new(e->code);

	if (schema_state(e->schema) && layout != &branches)
		store_searched_codes(e, &grafted);
	if (e->may_shortcut && layout == &bitvectors &&
	    stage + 1 == pipeline_decision(e->pipeline) &&
	    e->code->executed + bitvectors_insns(&whole) <= MAX_EXECUTED_WITH_SHORTCUTS)
		for (uint32_t kind = 0; kind < SHORTCUTS; kind++)
			emit_shortcut(e, &grafted, kind, outputs, done);
	lay_out(e, &whole, layout, 1);
	label_place(e->code, done);
	e->out->cost.layout = layout->name;
}
