// SPDX-License-Identifier: BSD-2-Clause
#include "export/verilog/bus.h"

/* A wider comparison with a constant is left to a carry chain. */
#define MAX_GATE_BITS 32

struct bus bus_slice(struct bus value, uint32_t low, uint32_t bits)
{
	uint32_t zeros = MIN(low, value.shift), skipped = low - zeros;

	value.shift -= zeros;
	value.low += skipped;
	value.max =
		value.shift < bits ? MIN(value.max >> skipped, all_ones(bits - value.shift)) : 0;
	value.offset = 0;
	return value.max ? value : constant(0);
}

struct bus bus_rebase(struct circuit *c, struct bus value, wide offset, wide extent)
{
	uint32_t bits = bits_for(extent);
	wide addend = (value.offset - offset) & all_ones(bits);

	if (addend && !value.max) {
		value = circuit_wire(c, "constant", extent, DELAY_NONE, "%s",
				     literal(addend, bits).text);
		c->wires[value.wire].timeless = true;
		return bus_plus(value, offset);
	}
	if (addend)
		return bus_plus(circuit_wire(c, "moved", extent, DELAY_CARRY, "%s + %s",
					     operand(c, value, bits).text,
					     literal(addend, bits).text),
				offset);
	value = bus_slice(value, 0, bits);
	value.max = MIN(value.max, extent >> value.shift);
	return bus_plus(value, offset);
}

struct bus bus_in_form(struct circuit *c, struct bus value, struct bus form)
{
	return bus_rebase(c, value, form.offset, form.max);
}

struct bus bus_unshifted(struct circuit *c, struct bus value)
{
	if (!value.shift)
		return value;
	return bus_plus(
		circuit_wire(c, "bits", bus_extent(value), DELAY_NONE, "%s", whole(c, value).text),
		value.offset);
}

struct bus bus_within(struct circuit *c, struct bus value, struct span bounds, uint32_t slack)
{
	value.max = MIN(value.max, (bounds.hi - value.offset) >> value.shift);
	if (bounds.lo == bounds.hi)
		return constant(bounds.lo);
	if (bus_bits(value) <= bits_for(span_extent(bounds)) + slack)
		return value;
	return bus_rebase(c, value, bounds.lo, span_extent(bounds));
}

struct bus bus_of_signed(struct circuit *c, const char *noun, struct bus bits)
{
	uint32_t width = bus_bits(bits);
	struct bus flipped = circuit_wire(c, noun, all_ones(width), DELAY_NONE, "%s ^ (%s << %u)",
					  whole(c, bits).text, literal(1, width).text, width - 1);

	return bus_plus(flipped, centred_form(width).offset);
}

uint32_t bus_signed_bits(struct bus value)
{
	wide most = value.offset + bus_extent(value);

	return 1 + bits_for(MAX(MAX(most, 0), ~value.offset));
}

char *bus_signed_text(struct circuit *c, struct bus value)
{
	uint32_t bits = bus_signed_bits(value);

	if (!value.offset)
		return xasprintf("$signed(%s)", operand(c, value, bits).text);
	value = bus_in_form(c, value, centred_form(bits));
	return xasprintf("$signed(%s ^ (%s << %u))", operand(c, value, bits).text,
			 literal(1, bits).text, bits - 1);
}

struct bus bus_shift_by(struct circuit *c, struct bus value, struct bus shift)
{
	autofree char *number = bus_signed_text(c, value);

	return bus_of_signed(c, "unsigned",
			     circuit_wire(c, "shifted", all_ones(bus_signed_bits(value)),
					  DELAY_CARRY, "%s >>> %s", number, whole(c, shift).text));
}

struct bus bus_shift_right(struct circuit *c, struct bus value, uint32_t shift)
{
	wide rest = value.offset & all_ones(shift), offset = value.offset >> shift;

	/* A rest that falls among the zeros carries into nothing. */
	if (value.max && rest >> value.shift)
		value = bus_rebase(c, value, value.offset - rest, bus_extent(value) + rest);
	return bus_plus(bus_slice(value, shift, bus_bits(value)), offset);
}

/*
 * Whether the low bits of u reach those of `least`, which are not all 0: a run of ones in `least`
 * needs all of those bits, and any bit in a run of zeros is enough. Unlike a carry chain, such
 * gates are shared among the thresholds of a value. Allocated.
 */
static char *gates_at_least(struct circuit *c, struct bus bare, wide least, uint32_t bits)
{
	bool ones = least >> (bits - 1) & 1;
	uint32_t low = bits_for((ones ? ~least : least) & all_ones(bits));
	const char *reduction = bits - low == 1 ? "" : ones ? "&" : "|";
	struct verilog_text run = operand(c, bus_slice(bare, low, bits - low), bits - low);

	if (!(least & all_ones(low)))
		return xasprintf("%s%s", reduction, run.text);

	autofree char *rest = gates_at_least(c, bare, least, low);

	return xasprintf(ones && strstr(rest, "||") ? "%s%s %s (%s)" : "%s%s %s %s", reduction,
			 run.text, ones ? "&&" : "||", rest);
}

struct bus bus_at_least(struct circuit *c, struct bus value, wide least)
{
	wide bare = (least - value.offset + all_ones(value.shift)) >> value.shift;
	char noun[32];

	if (bare <= 0 || bare > value.max)
		return constant(bare <= 0);
	if (value.max == 1)
		return bus_bare(value);
	snprintf(noun, sizeof(noun), "from_%s%llu", least < 0 ? "minus_" : "",
		 (unsigned long long)(least < 0 ? -least : least));
	if (bits_for(value.max) <= MAX_GATE_BITS) {
		autofree char *gates =
			gates_at_least(c, bus_bare(value), bare, bits_for(value.max));

		return circuit_wire(c, noun, 1, DELAY_CARRY, "%s", gates);
	}
	return circuit_wire(c, noun, 1, DELAY_CARRY, "%s >= %s", whole(c, bus_bare(value)).text,
			    literal(bare, bits_for(value.max)).text);
}

/* Gives both the lower of their offsets. */
static void buses_align(struct circuit *c, struct bus *a, struct bus *b)
{
	struct bus *higher = a->offset > b->offset ? a : b;
	wide offset = MIN(a->offset, b->offset);

	*higher = bus_rebase(c, *higher, offset, higher->offset - offset + bus_extent(*higher));
}

struct bus bus_above(struct circuit *c, struct bus a, struct bus b)
{
	if (!b.max)
		return bus_at_least(c, a, b.offset + 1);
	if (a.offset + bus_extent(a) <= b.offset)
		return constant(0);
	buses_align(c, &a, &b);

	uint32_t bits = MAX(bus_bits(a), bus_bits(b));

	return circuit_wire(c, "above", 1, DELAY_CARRY, "%s > %s", operand(c, a, bits).text,
			    operand(c, b, bits).text);
}

struct bus bus_choose(struct circuit *c, const char *noun, struct bus test, struct bus yes,
		      struct bus no)
{
	if (!test.max)
		return test.offset ? yes : no;
	buses_align(c, &yes, &no);

	wide max = MAX(bus_extent(yes), bus_extent(no));
	uint32_t bits = bits_for(max);

	return bus_plus(circuit_wire(c, noun, max, DELAY_GATE, "%s ? %s : %s", whole(c, test).text,
				     operand(c, yes, bits).text, operand(c, no, bits).text),
			yes.offset);
}

struct bus bus_clamp(struct circuit *c, struct bus value, struct span clamp)
{
	wide top = value.offset + bus_extent(value);

	if (clamp.lo <= value.offset && top <= clamp.hi)
		return value;

	struct span left = clamp_span(clamp, value.offset, top);

	if (!span_extent(left))
		return constant(left.lo);

	wide lo = left.lo, hi = left.hi;
	struct bus inside = bus_rebase(c, value, lo, hi - lo);
	struct bus high = bus_at_least(c, value, hi + 1), enough = bus_at_least(c, value, lo);
	uint32_t bits = bits_for(hi - lo);
	autofree char *floor = enough.max ? xasprintf("!%s ? %s : ", whole(c, enough).text,
						      literal(0, bits).text) :
					    xstrdup("");
	autofree char *ceiling = high.max ? xasprintf("%s ? %s : ", whole(c, high).text,
						      literal(hi - lo, bits).text) :
					    xstrdup("");

	return bus_plus(circuit_wire(c, "clamped", hi - lo, DELAY_GATE, "%s%s%s", floor, ceiling,
				     operand(c, inside, bits).text),
			lo);
}
