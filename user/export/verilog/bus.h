/* SPDX-License-Identifier: BSD-2-Clause */
/* Exact arithmetic on buses. What is constant is worked out here, and takes no wire. */
#pragma once

#include "export/verilog/circuit.h"
#include "pipeline/pipeline.h"

struct buses {
	struct bus *items;
	size_t count;
};

static inline void buses_add(struct buses *list, struct bus value)
{
	*append(list->items, list->count) = value;
}

static inline void buses_free(struct buses *list)
{
	free(take(*list).items);
}

/* u alone. */
static inline struct bus bus_bare(struct bus value)
{
	value.offset = value.shift = 0;
	return value;
}

static inline struct bus bus_shift_left(struct bus value, uint32_t shift)
{
	value.offset *= (wide)1 << shift;
	value.shift += value.max ? shift : 0;
	return value;
}

/* The form of two's complement with its top bit inverted. */
static inline struct bus centred_form(uint32_t bits)
{
	return (struct bus){ .offset = ~all_ones(bits - 1), .max = all_ones(bits) };
}

/* What a value can be, as far as a register can. */
static inline struct span bus_reach(struct bus value)
{
	return clamp_span(NO_CLAMP, value.offset, value.offset + bus_extent(value));
}

/* bus.c */

/* Some bits of u << shift. */
struct bus bus_slice(struct bus value, uint32_t low, uint32_t bits);
/* The same number held from another offset, modulo the power of two above `extent`. */
struct bus bus_rebase(struct circuit *c, struct bus value, wide offset, wide extent);
/* The same number, known to fit a form. */
struct bus bus_in_form(struct circuit *c, struct bus value, struct bus form);
/* The same number, with its zeros in the wire. */
struct bus bus_unshifted(struct circuit *c, struct bus value);
/* The same number, known to be within bounds, with at most `slack` more bits than they need. */
struct bus bus_within(struct circuit *c, struct bus value, struct span bounds, uint32_t slack);
/* The number that the bits of a wire are in two's complement. */
struct bus bus_of_signed(struct circuit *c, const char *noun, struct bus bits);
/* The bits that hold every number which a value can be, in two's complement. */
uint32_t bus_signed_bits(struct bus value);
/* For a formula: the number as a signed one of bus_signed_bits(). Allocated. */
char *bus_signed_text(struct circuit *c, struct bus value);
/* These two round down. The second's `shift` has no offset. */
struct bus bus_shift_right(struct circuit *c, struct bus value, uint32_t shift);
struct bus bus_shift_by(struct circuit *c, struct bus value, struct bus shift);
struct bus bus_clamp(struct circuit *c, struct bus value, struct span clamp);
/* These two give 0 or 1, with no offset unless constant. */
struct bus bus_at_least(struct circuit *c, struct bus value, wide least);
struct bus bus_above(struct circuit *c, struct bus a, struct bus b);
struct bus bus_choose(struct circuit *c, const char *noun, struct bus test, struct bus yes,
		      struct bus no);

/* sum.c */

#define MAX_PRODUCT_BITS (64 + MAX_DENSE_SHIFT)

struct bus bus_add(struct circuit *c, struct bus a, struct bus b);
struct bus bus_negate(struct circuit *c, struct bus value);
/* A tree of adders. Empties the list. */
struct bus buses_sum(struct circuit *c, struct buses *terms);
struct bus bus_times(struct circuit *c, struct bus value, wide factor);
/* The product must fit MAX_PRODUCT_BITS. */
struct bus bus_multiply(struct circuit *c, struct bus a, struct bus b);

/* table.c */

/* Row r is at first[r * stride], for each r that u of the index can be. */
struct column {
	const int64_t *first;
	size_t stride;
	/* Rows from this one on are never read. */
	size_t n_rows;
	/* If set, the result has this offset and extent, and rows beyond them are clamped. */
	const struct bus *form;
};

struct bus table_read(struct circuit *c, const char *noun, struct bus index, struct column column);
/* A constant. A reloadable circuit keeps it in a table, which has room for any within `room`. */
struct bus table_constant(struct circuit *c, const char *noun, int64_t number, struct span room);
/* The same, in a given form. */
struct bus table_cell(struct circuit *c, const char *noun, int64_t number, struct bus form);
/* The same, for bus_shift_by(). */
struct bus table_shift(struct circuit *c, uint32_t shift);
/* A centred form for numbers within the bounds, and in a reloadable circuit some beyond. */
struct bus table_centred_form(struct circuit *c, struct span bounds);
/* The form that leaves out the least value, and the low bits in which no two rows differ. */
struct bus table_tightest_form(struct column column);
struct span column_bounds(struct column column);
