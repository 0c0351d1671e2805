// SPDX-License-Identifier: BSD-2-Clause
/* The limits are about those of the largest FPGAs. Only synthesis can say what fits a given one. */
#include "export/verilog/core.h"
#include "export/verilog/stages.h"

#define MAX_OPERATORS 500000
#define MAX_TABLE_VALUES (1 << 22)
#define MAX_MULTIPLIERS 12288
#define MAX_REGISTER_BITS (1 << 26)

struct demand {
	uint64_t operators, table_values;
};

static void add_forest(struct demand *demand, const struct pipeline *pipeline,
		       const struct forest_stage *forest, bool reloadable)
{
	uint64_t depth = 0, leaves = 0, cuts = 1;

	for (uint32_t i = 0; i < forest->n_trees; i++) {
		const struct tree *tree = &forest->trees[i].tree;

		depth = MAX(depth, tree_depth(tree));
		leaves = MAX(leaves, tree_leaves(tree));
		demand->operators += tree->n_outputs;
		for (uint32_t j = 0; j < tree->n_nodes; j++) {
			cuts = MAX(cuts, 2 * tree->nodes[j].set.count);
			demand->operators += tree->nodes[j].set.count;
		}
	}
	for (uint32_t i = 0; i < forest->n_trees; i++) {
		const struct tree *tree = &forest->trees[i].tree;

		demand->table_values +=
			tree->n_outputs * (reloadable ? 2 * leaves : tree_leaves(tree));
	}
	if (reloadable) {
		demand->operators += forest->n_trees * (depth + 1) * (pipeline->n_inputs + cuts);
		demand->table_values += forest->n_trees * depth * leaves * (cuts + 2);
	}
}

static void add_lattices(struct demand *demand, const struct stage *stage)
{
	const struct lattice_shape *shape = &stage->lattice.shape;
	uint64_t count = (uint64_t)stage->n_outputs * shape->per_output;
	struct lattice_shape cells = { .side = shape->side - 1, .rank = shape->rank };

	if (shape->interpolation == INTERPOLATE_SIMPLEX) {
		demand->operators += count * shape->rank * (shape->rank + 1);
		demand->table_values +=
			count * shape->rank * (lattice_size(shape) / shape->side * cells.side);
	} else {
		demand->operators += 4 * count << shape->rank;
		demand->table_values += count * lattice_size(&cells) << shape->rank;
	}
}

static void add_dense(struct demand *demand, const struct pipeline *pipeline,
		      const struct stage *stage, bool reloadable)
{
	autofree struct dense_source *sources = NULL;
	uint64_t inputs = reloadable ? dense_sources(pipeline, stage, &sources) : stage->n_inputs;

	demand->operators += inputs * stage->n_outputs;
}

static void add_stage(struct demand *demand, const struct pipeline *pipeline,
		      const struct stage *stage, bool reloadable)
{
	demand->operators += stage->n_inputs + stage->n_outputs;
	if (stage->kind == STAGE_RANGE)
		demand->table_values += stage->range.n_cuts;
	if (stage->kind == STAGE_FOREST)
		add_forest(demand, pipeline, &stage->forest, reloadable);
	if (stage->kind == STAGE_DENSE)
		add_dense(demand, pipeline, stage, reloadable);
	if (stage->kind == STAGE_XNOR)
		demand->operators += (uint64_t)stage->n_inputs * stage->xnor.n_units * 12;
	if (stage->kind == STAGE_LATTICE)
		add_lattices(demand, stage);
	for (uint32_t i = 0; stage->kind == STAGE_LOOKUP && i < stage->n_inputs; i++) {
		const struct lookup_table *table = lookup_table_of(stage, i);

		demand->operators += table->width;
		demand->table_values += (uint64_t)table->width * table->n_rows;
	}
}

int pipeline_check_size(const struct pipeline *pipeline, bool reloadable)
{
	struct demand demand = {};

	for (uint32_t i = 0; i < pipeline->n_stages; i++)
		add_stage(&demand, pipeline, &pipeline->stages[i], reloadable);
	return check_limit("operators", demand.operators, MAX_OPERATORS) ?:
		       check_limit("values in tables", demand.table_values, MAX_TABLE_VALUES);
}

struct core_cost core_cost(const struct core *core)
{
	const struct circuit *c = &core->circuit;
	struct core_cost cost = {};

	for (const struct wire *wire = c->wires; wire < c->wires + c->n_wires; wire++) {
		cost.wires += wire->live;
		cost.registers += (uint64_t)wire->bits * wire->copies;
		cost.multipliers += wire->live && strchr(wire->formula, '*');
	}
	for (size_t i = 0; i < c->n_tables; i++) {
		if (!c->wires[c->tables[i].reader].live)
			continue;
		cost.tables++;
		cost.table_bits += c->tables[i].bits * c->tables[i].n_rows << !!c->sizes;
	}
	return cost;
}

int core_check_cost(const struct core *core)
{
	struct core_cost cost = core_cost(core);

	return check_limit("multipliers", cost.multipliers, MAX_MULTIPLIERS) ?:
		       check_limit("bits of registers", cost.registers, MAX_REGISTER_BITS);
}
