// SPDX-License-Identifier: BSD-2-Clause
/* From margins to the class, and to how sure it is. */
#include "export/p4/builder.h"

static struct value margin_of(const struct builder *builder, const struct stage *stage, uint32_t i)
{
	return value_plus(stage_input(builder, stage, i), stage->decide.offsets[i]);
}

/* All from one base, as comparing them needs. */
static struct values aligned_margins(struct builder *builder, const struct stage *stage)
{
	struct values margins = {};
	int64_t base = INT64_MAX;

	for (uint32_t i = 0; i < stage->n_inputs; i++)
		base = MIN(base, margin_of(builder, stage, i).base);
	for (uint32_t i = 0; i < stage->n_inputs; i++)
		values_add(&margins, value_rebase(builder, margin_of(builder, stage, i), base));
	return margins;
}

/* Class 1 of the stage if the value is above zero, else class 0. */
static struct value class_by_sign(struct builder *builder, const struct stage *stage,
				  struct value value)
{
	scoped(cases_free) struct cases cases = cases_between(builder, value, &(int64_t){ 1 }, 1);

	for (size_t i = 0; i < cases.count; i++)
		cases.values[i] = stage->decide.classes[cases.values[i] > 0];
	return add_column(builder, &cases, "class", true);
}

/* For margins that one table writes. */
static struct value class_by_case(struct builder *builder, const struct stage *stage,
				  const struct value *margins)
{
	scoped(cases_free) struct cases best = cases_of(builder, margins[0]);
	scoped(cases_free) struct cases classes = cases_new(builder, best.step);

	for (uint32_t i = 0; i < stage->n_inputs; i++) {
		scoped(cases_free) struct cases margin = cases_of(builder, margins[i]);

		for (size_t j = 0; j < best.count; j++) {
			if (i && margin.values[j] <= best.values[j])
				continue;
			best.values[j] = margin.values[j];
			classes.values[j] = stage->decide.classes[i];
		}
	}
	return add_column(builder, &classes, "class", true);
}

/* Finds the largest margin by a tournament, then the first that falls short of it by nothing. */
static struct value class_by_tournament(struct builder *builder, const struct stage *stage)
{
	scoped(values_free) struct values round = aligned_margins(builder, stage);
	scoped(values_free) struct values gaps = {};
	uint32_t count = stage->n_inputs;

	for (size_t i = 0; i + 1 < round.count; i += 2)
		values_add(&round, value_combine(builder, OP_MAX, round.items[i],
						 round.items[i + 1], "best"));
	for (uint32_t i = 0; i + 1 < count; i++)
		values_add(&gaps, value_excess(builder, round.items[round.count - 1],
					       round.items[i], label("gap_%u", i).text));

	uint32_t step = add_table(builder, "by_gaps", count);
	struct table *table = builder->program->steps[step].table;
	scoped(cases_free) struct cases classes = cases_new(builder, step);

	for (uint32_t i = 0; i < count; i++)
		classes.values[i] = stage->decide.classes[i];
	for (size_t i = 0; i < gaps.count; i++) {
		autofree struct match *matches = xcalloc(gaps.count, sizeof(*matches));

		add_key(builder, step, gaps.items[i].field, MATCH_TERNARY);
		matches[i].mask = low_bits(builder->program->fields[gaps.items[i].field].bits);
		entries_add(&table->entries, matches, gaps.count, count - i, i);
	}
	table->entries.default_row = count - 1;
	return add_column(builder, &classes, "class", true);
}

void build_decide(struct builder *builder, const struct stage *stage)
{
	autofree struct value *margins = xcalloc(stage->n_inputs, sizeof(*margins));
	struct value *class = &builder->registers[stage->first_output];
	bool one_table = true;

	for (uint32_t i = 0; i < stage->n_inputs; i++) {
		margins[i] = margin_of(builder, stage, i);
		one_table &= share_a_table(builder, margins[0], margins[i]);
	}

	if (stage->n_inputs == 1)
		*class = class_by_sign(builder, stage, margins[0]);
	else if (one_table)
		*class = class_by_case(builder, stage, margins);
	else if (stage->n_inputs == 2)
		*class = class_by_sign(
			builder, stage,
			value_add(builder, margins[1], value_negate(builder, margins[0]), "lead"));
	else
		*class = class_by_tournament(builder, stage);
}

struct podium {
	struct value best, second;
};

/* Of one margin, both places are its own. */
static struct podium top_two(struct builder *builder, const struct value *margins, size_t count)
{
	if (count == 1)
		return (struct podium){ *margins, *margins };

	size_t half = count / 2;
	struct podium a = top_two(builder, margins, half);
	struct podium b = top_two(builder, margins + half, count - half);
	struct podium top = { value_combine(builder, OP_MAX, a.best, b.best, "leader") };

	top.second = value_combine(builder, OP_MIN, a.best, b.best, "runner_up");
	if (half > 1)
		b.second = value_combine(builder, OP_MAX, a.second, b.second, "runner_up");
	if (count > 2)
		top.second = value_combine(builder, OP_MAX, top.second, b.second, "runner_up");
	return top;
}

/* The lead, or for a lone margin the lead with a sign. */
static struct value lead_of(struct builder *builder, const struct stage *decide)
{
	if (decide->n_inputs == 1)
		return margin_of(builder, decide, 0);

	scoped(values_free) struct values margins = aligned_margins(builder, decide);
	struct podium top = top_two(builder, margins.items, margins.count);

	return value_excess(builder, top.best, top.second, "lead");
}

struct value build_sureness(struct builder *builder, const struct stage *decide)
{
	int64_t enough = (int64_t)MIN(builder->options->final_lead, INT64_MAX);
	int64_t cuts[] = { 1 - enough, enough };
	scoped(cases_free) struct cases cases =
		cases_between(builder, lead_of(builder, decide), cuts, ARRAY_SIZE(cuts));

	for (size_t i = 0; i < cases.count; i++)
		cases.values[i] = llabs(cases.values[i]) >= enough;
	return add_column(builder, &cases, "sure", true);
}
