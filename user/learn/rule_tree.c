// SPDX-License-Identifier: BSD-2-Clause
/* A list of rules as one decision tree. */
#include "base/error.h"
#include "learn/rule.h"
#include "lower/lower.h"
#include "pipeline/box.h"

#define MAX_RULE_NODES 2048

/* Bit i stands for rule i. */
typedef uint32_t rule_set;

struct builder {
	const struct rules *rules;
	struct tree tree;
	struct box box;
	/* For each leaf, 1 + the index of its rule, or 0. */
	uint8_t classes[MAX_RULE_NODES];
};

static void builder_free(struct builder *builder)
{
	tree_free(&builder->tree);
	box_free(&builder->box);
}

static bool overlap(const struct spans *a, const struct spans *b)
{
	scoped(spans_free) struct spans both = spans_intersect(a, b);

	return both.count;
}

/* Those of `alive` that can match a packet whose feature is in `side`. */
static rule_set surviving(const struct rules *rules, rule_set alive, enum feature feature,
			  const struct spans *side)
{
	for (size_t i = 0; i < rules->count; i++)
		if (alive >> i & 1 && !overlap(&rules->items[i].sides[feature], side))
			alive &= ~(1U << i);
	return alive;
}

/* The open test of `rule` that leaves the fewest rules on both branches, or -1 if it matches. */
static int choose_test(const struct builder *builder, const struct rule *rule, rule_set alive)
{
	int best = -1, fewest = MAX_RULES + 1;

	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
		const struct spans *side = &builder->box.sides[feature];
		scoped(spans_free) struct spans outside =
			spans_subtract(side, &rule->sides[feature]);

		if (!outside.count)
			continue;

		scoped(spans_free) struct spans inside =
			spans_intersect(side, &rule->sides[feature]);
		int on_both =
			__builtin_popcount(surviving(builder->rules, alive, feature, &inside) &
					   surviving(builder->rules, alive, feature, &outside));

		if (on_both < fewest) {
			fewest = on_both;
			best = (int)feature;
		}
	}
	return best;
}

static bool grow(struct builder *builder, uint32_t at, rule_set alive)
{
	if (!alive)
		return true;

	int first = __builtin_ctz(alive);
	const struct rule *rule = &builder->rules->items[first];
	int feature = choose_test(builder, rule, alive);
	bool fits = builder->tree.n_nodes + 2 <= MAX_RULE_NODES;

	if (feature < 0) {
		builder->classes[at] = first + 1;
		return true;
	}
	if (!fits)
		return false;

	uint32_t inside =
		tree_split(&builder->tree, at, feature, spans_copy(&rule->sides[feature]));
	struct node node = builder->tree.nodes[at];

	for (int child = 0; child < 2 && fits; child++) {
		struct spans replaced = box_enter(&builder->box, &node, child);

		fits = grow(
			builder, inside + child,
			surviving(builder->rules, alive, feature, &builder->box.sides[feature]));
		box_leave(&builder->box, &node, replaced);
	}
	return fits;
}

static bool build(struct builder *builder)
{
	struct span domains[FEATURE_COUNT];

	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		domains[feature] = (struct span){ 0, feature_info[feature].max };
	builder->box = box_new(domains, FEATURE_COUNT);
	builder->tree = tree_new(0, 1);
	return grow(builder, 0, (1ULL << builder->rules->count) - 1);
}

bool rules_fit_tree(const struct rules *rules)
{
	scoped(builder_free) struct builder builder = { .rules = rules };

	return build(&builder);
}

static void add_classes(struct bundle *bundle, const struct rules *rules, enum rule_classes classes)
{
	bundle_add_class(bundle, "benign");
	/* A model has at least two classes. */
	if (classes == RULES_AS_ATTACK || !rules->count) {
		bundle_add_class(bundle, "attack");
		return;
	}
	for (size_t i = 0; i < rules->count; i++) {
		autofree char *name = xasprintf("rule%zu", i + 1);
		uint32_t limit = rules->items[i].limit;

		bundle_add_class(bundle, name)->action =
			(struct action){ limit ? ACTION_LIMIT : ACTION_DROP, limit };
	}
}

int rules_to_bundle(const struct rules *rules, enum rule_classes classes, struct bundle *bundle)
{
	scoped(builder_free) struct builder builder = { .rules = rules };
	scoped(bundle_free) struct bundle made = {};

	if (!build(&builder))
		return fail("the rules overlap too much to fit one tree");
	for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
		schema_add_feature(&made.schema, feature);
	add_classes(&made, rules, classes);

	double *votes = xcalloc(builder.tree.n_nodes, made.n_classes * sizeof(*votes));

	for (size_t i = 0; i < builder.tree.n_nodes; i++)
		votes[i * made.n_classes + MIN(builder.classes[i], made.n_classes - 1)] = 1;
	builder.tree.n_outputs = made.n_classes;
	made.model = model_new(MODEL_TREES, made.n_classes, LINK_IDENTITY);
	model_add_tree(&made.model, take(builder.tree), votes, NULL);
	bundle_note_text(&made, MODEL_NOTE, "rules");
	if (bundle_lower(&made))
		return -1;
	*bundle = take(made);
	return 0;
}
