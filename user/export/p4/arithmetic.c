// SPDX-License-Identifier: BSD-2-Clause
#include "export/p4/builder.h"

/* A clamp to fewer values than this is a table, which what follows can then share. */
#define MAX_CLAMP_CASES 256

static const struct operand no_operand = { .field = NO_FIELD };

static struct operand operand_of(struct value value)
{
	return (struct operand){ .field = value.field };
}

/* With headroom, a constant comes from a table, since a retrained model will have another. */
static struct operand constant_operand(struct builder *builder, uint64_t constant,
				       unsigned int bits, const char *user)
{
	constant &= low_bits(bits);
	if (!has_headroom(builder))
		return (struct operand){ .field = NO_FIELD, .constant = constant };

	uint32_t field = add_field(builder, label("for_%s", user).text, bits, builder->constants);

	builder->origins[field].column = xmemdup(&constant, 1, sizeof(constant));
	return (struct operand){ .field = field };
}

static uint32_t add_operation(struct builder *builder, struct operation operation,
			      unsigned int bits, const char *name)
{
	uint32_t step = add_step(builder);

	operation.result = builder->program->n_fields;
	builder->program->steps[step].operation = operation;
	return add_field(builder, name, bits, step);
}

/* Gives `result` a field. */
static struct value compute(struct builder *builder, struct value result, enum opcode opcode,
			    struct operand a, struct operand b, const char *name)
{
	result.field = add_operation(builder, (struct operation){ opcode, .a = a, .b = b },
				     width_for(builder, name, value_max(result)), name);
	return result;
}

static uint32_t add_constant(struct builder *builder, struct value value, uint64_t constant,
			     unsigned int bits, const char *name)
{
	struct operation operation = { OP_ADD, .a = operand_of(value),
				       .b = constant_operand(builder, constant, bits, name) };

	if (operation.b.field == NO_FIELD && !operation.b.constant)
		operation.opcode = OP_COPY;
	return add_operation(builder, operation, bits, name);
}

struct value value_constant(struct builder *builder, int64_t constant, const char *name)
{
	return compute(builder, (struct value){ .base = constant, .span = { constant, constant } },
		       OP_COPY, no_operand, no_operand, name);
}

struct value value_rebase(struct builder *builder, struct value value, int64_t base)
{
	struct label name = label("%s_aligned", name_of(builder, value));
	struct value moved = { .base = base, .span = value.span };

	if (value.base == base && !has_headroom(builder))
		return value;
	if (is_column(builder, value)) {
		scoped(cases_free) struct cases cases = cases_of(builder, value);

		for (size_t i = 0; i < cases.count; i++)
			cases.values[i] -= base;
		return value_plus(add_column(builder, &cases, name.text, true), base);
	}
	moved.field = add_constant(builder, value, (uint64_t)value.base - (uint64_t)base,
				   width_for(builder, name.text, value_max(moved)), name.text);
	return moved;
}

/* A column of 64 bits that holds what another does, plus a constant. */
static uint32_t widen_column(struct builder *builder, uint32_t column, uint64_t constant,
			     const char *name)
{
	uint32_t step = builder->program->fields[column].step;
	uint32_t field = add_field(builder, name, 64, step);
	size_t count = builder->sheets[step].n_cases;
	uint64_t *cells = xmemdup(builder->origins[column].column, count, sizeof(*cells));

	for (size_t i = 0; i < count; i++)
		cells[i] += constant;
	builder->origins[field].column = cells;
	return field;
}

/* Adding the base takes a stage, unless a table that is one adder away at most can do it. */
uint32_t field_of_64_bits(struct builder *builder, struct value value, const char *name)
{
	uint32_t step = builder->program->fields[value.field].step;

	if (step == NO_STEP || has_headroom(builder))
		return add_constant(builder, value, value.base, 64, name);
	if (is_column(builder, value))
		return widen_column(builder, value.field, value.base, name);

	struct operation sum = builder->program->steps[step].operation;

	/* Two columns are added only by value_add(), whose sums never wrap. */
	if (sum.opcode != OP_ADD || sum.b.field == NO_FIELD ||
	    !builder->origins[sum.a.field].column || !builder->origins[sum.b.field].column)
		return add_constant(builder, value, value.base, 64, name);
	sum.a.field = widen_column(builder, sum.a.field, value.base, label("%s_part", name).text);
	return add_operation(builder, sum, 64, name);
}

struct value value_negate(struct builder *builder, struct value value)
{
	struct label name = label("minus_%s", name_of(builder, value));
	struct value negated = { .base = -value.span.hi,
				 .span = { -value.span.hi, -value.span.lo } };

	if (is_column(builder, value)) {
		scoped(cases_free) struct cases cases = cases_of(builder, value);

		for (size_t i = 0; i < cases.count; i++)
			cases.values[i] = -cases.values[i];
		return add_column(builder, &cases, name.text, false);
	}

	unsigned int bits = width_for(builder, name.text, value_max(negated));
	struct operation operation = {
		OP_SUBTRACT, .a = constant_operand(builder, value_max(value), bits, name.text),
		.b = operand_of(value)
	};

	negated.field = add_operation(builder, operation, bits, name.text);
	return negated;
}

bool share_a_table(const struct builder *builder, struct value a, struct value b)
{
	const struct field *fields = builder->program->fields;

	return is_column(builder, a) && is_column(builder, b) &&
	       fields[a.field].step == fields[b.field].step;
}

struct value value_add(struct builder *builder, struct value a, struct value b, const char *name)
{
	if (share_a_table(builder, a, b)) {
		scoped(cases_free) struct cases sums = cases_of(builder, a);
		scoped(cases_free) struct cases other = cases_of(builder, b);

		for (size_t i = 0; i < sums.count; i++)
			sums.values[i] += other.values[i];
		return add_column(builder, &sums, name, false);
	}

	struct value sum = { .base = a.base + b.base,
			     .span = { a.span.lo + b.span.lo, a.span.hi + b.span.hi } };

	return compute(builder, sum, OP_ADD, operand_of(a), operand_of(b), name);
}

static struct value with_base(struct builder *builder, struct value value, int64_t base)
{
	return value.base == base ? value : value_rebase(builder, value, base);
}

struct value value_combine(struct builder *builder, enum opcode opcode, struct value a,
			   struct value b, const char *name)
{
	bool compares = opcode == OP_MIN || opcode == OP_MAX;
	struct value result = { .base = compares ? MIN(a.base, b.base) : 0 };
	int64_t most = MAX(a.span.hi, b.span.hi);

	a = with_base(builder, a, result.base);
	b = with_base(builder, b, result.base);
	if (opcode == OP_MULTIPLY && __builtin_mul_overflow(a.span.hi, b.span.hi, &most))
		builder_fail(builder, "%s needs more than the limit of 63 bits", name);
	/* A comparison needs room for both sides. */
	result.span = (struct span){ result.base, builder->failed ? result.base : most };
	result = compute(builder, result, opcode, operand_of(a), operand_of(b), name);
	if (opcode == OP_MIN)
		result.span = (struct span){ MIN(a.span.lo, b.span.lo), MIN(a.span.hi, b.span.hi) };
	if (opcode == OP_MAX)
		result.span.lo = MAX(a.span.lo, b.span.lo);
	return result;
}

/* The product may take 128 bits. Its base has low bits, which must join it before the shift. */
struct value value_scale(struct builder *builder, struct value value, int64_t factor,
			 unsigned int shift, const char *name)
{
	wide least = (wide)value.base * factor, most = (wide)value.span.hi * factor;
	struct span span = { (int64_t)(least >> shift), (int64_t)(most >> shift) };
	struct value scaled = { .base = span.lo, .span = span };
	struct operand low = { NO_FIELD, .constant = least & all_ones(shift) };
	unsigned int bits = bits_for(most - least + low.constant);

	if (!span_extent(span))
		return value_constant(builder, span.lo, name);

	struct operation operation = { OP_MULTIPLY, .a = operand_of(value),
				       .b = { NO_FIELD, .constant = factor } };

	scaled.field = add_operation(builder, operation, bits,
				     shift ? label("%s_product", name).text : name);
	if (low.constant) {
		operation = (struct operation){ OP_ADD, .a = operand_of(scaled), .b = low };
		scaled.field =
			add_operation(builder, operation, bits, label("%s_whole", name).text);
	}
	if (!shift)
		return scaled;
	return compute(builder, scaled, OP_COPY, (struct operand){ scaled.field, shift },
		       no_operand, name);
}

struct value value_excess(struct builder *builder, struct value a, struct value b, const char *name)
{
	struct value excess = { .span = { 0, a.span.hi - b.span.lo } };
	int64_t base = MIN(a.base, b.base);

	a = with_base(builder, a, base);
	b = with_base(builder, b, base);
	return compute(builder, excess, OP_SUBTRACT, operand_of(a), operand_of(b), name);
}

struct value value_slice(struct builder *builder, struct value value, unsigned int shift,
			 unsigned int bits, const char *name)
{
	if (is_column(builder, value)) {
		scoped(cases_free) struct cases cases = cases_of(builder, value);

		for (size_t i = 0; i < cases.count; i++)
			cases.values[i] = cases.values[i] >> shift & low_bits(bits ?: 64);
		return add_column(builder, &cases, name, bits);
	}

	struct span shifted = { value.span.lo >> shift, value.span.hi >> shift };

	if (!span_extent(shifted))
		return value_constant(builder, (int64_t)(shifted.lo & low_bits(bits ?: 64)), name);
	if (bits && shift + bits >= 64) {
		/* These bits reach the sign, so take them from the shifted value. */
		return value_slice(builder, value_slice(builder, value, shift, 0, name), 0, bits,
				   name);
	}
	if (!shift && !bits)
		return value;

	/* The field's low bits are the value's once the base has none. */
	uint64_t low = low_bits(shift + bits);

	if (value.base & low || has_headroom(builder))
		value = value_rebase(builder, value, (int64_t)(value.span.lo & ~low));

	struct value result = { .base = value.base >> shift, .span = shifted };

	if (bits)
		result = (struct value){ .span.hi = (int64_t)MIN(low_bits(bits),
								 value_max(value) >> shift) };
	return compute(builder, result, OP_COPY, (struct operand){ value.field, shift, bits },
		       no_operand, name);
}

static struct value compare_with(struct builder *builder, enum opcode opcode, struct value value,
				 int64_t bound, const char *name)
{
	unsigned int bits = builder->program->fields[value.field].bits;
	struct operation operation = {
		opcode, .a = operand_of(value),
		.b = constant_operand(builder, (uint64_t)bound - (uint64_t)value.base, bits, name)
	};

	value.field = add_operation(builder, operation, bits, name);
	*(opcode == OP_MAX ? &value.span.lo : &value.span.hi) = bound;
	return value;
}

struct value value_clamp(struct builder *builder, struct value value, struct span clamp,
			 const char *name)
{
	struct span left = clamp_span(clamp, value.span.lo, value.span.hi);

	if (left.lo == value.span.lo && left.hi == value.span.hi)
		return value;
	if (span_extent(left) < MAX_CLAMP_CASES || is_column(builder, value)) {
		size_t n_cuts = MIN(span_extent(left), MAX_CLAMP_CASES);
		int64_t cuts[MAX_CLAMP_CASES];

		for (size_t i = 0; i < n_cuts; i++)
			cuts[i] = left.lo + (int64_t)i + 1;

		scoped(cases_free) struct cases cases = cases_between(builder, value, cuts, n_cuts);

		for (size_t i = 0; i < cases.count; i++)
			cases.values[i] = clamp_to(left, cases.values[i]);
		return add_column(builder, &cases, name, false);
	}
	if (left.lo > value.span.lo)
		value = compare_with(builder, OP_MAX, value, left.lo,
				     label("%s_raised", name).text);
	return left.hi < value.span.hi ? compare_with(builder, OP_MIN, value, left.hi, name) :
					 value;
}
