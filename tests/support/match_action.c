// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/match_action.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "tests/support/test.h"

#define NAME "%99[A-Za-z0-9_]"
#define NONE SIZE_MAX

/* Only products are wider than 64 bits, and no table has one. */
typedef unsigned __int128 number;

struct cell {
	number value, mask;
	bool written;
};

/* For each key a value and a mask, or the ends of a range. Then the arguments, then a priority. */
typedef uint64_t *rule;

struct rules {
	size_t *keys, n_keys, *results, n_results, n_rules, size;
	/* The first letter of each key's kind of match. */
	char *kinds;
	rule *rules, fallback;
};

struct term {
	size_t cell;
	unsigned int low;
	number mask, constant;
};

struct statement {
	size_t table, result;
	char sign;
	struct term a, b;
};

struct machine {
	char *p4;
	struct strings cell_names, table_names, row_names, arriving_names;
	struct cell *cells;
	struct rules *tables;
	struct statement *statements;
	size_t n_cells, n_tables, n_statements;
	long version;
};

static number ones(unsigned long bits)
{
	assert_in_range(bits, 1, 128);
	return ~(number)0 >> (128 - bits);
}

static size_t place_of(const struct strings *names, const char *name)
{
	long place = strings_find(names, name);

	if (place < 0)
		fail_msg("%s is not declared", name);
	return place;
}

/* The lines from the one after `opening` to the brace that closes it. Allocated. */
static char *block(const char *p4, const char *opening)
{
	const char *start = strstr(p4, opening);

	return start ? xasprintf("%.*s", (int)(strstr(start, "\n}") - start), start) : xstrdup("");
}

static void read_members(struct machine *machine, const char *opening, struct strings *names)
{
	autofree char *text = block(machine->p4, opening);
	char name[100], bits[100];

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (sscanf(line, " bit<" NAME "> " NAME, bits, name) != 2)
			continue;
		assert_true(strings_find(names, name) < 0);
		strings_add(names, name);
		if (names == &machine->cell_names)
			append(machine->cells, machine->n_cells)->mask =
				ones(strtoul(bits, NULL, 10));
	}
}

/* 9w12, m.a, (bit<9>)m.a or m.a[7:4]. P4 casts nothing by itself, so the width must be right. */
static struct term read_term(const struct machine *machine, char **text, number width)
{
	struct term term = { NONE };
	number cast = 0;
	char name[100];

	if (isdigit(**text)) {
		assert_true(ones(strtoul(*text, text, 10)) == width);
		term.constant = strtoull(*text + 1, text, 10);
		assert_true(term.constant <= width);
		return term;
	}
	if (**text == '(') {
		cast = ones(strtoul(*text + strlen("(bit<"), text, 10));
		*text += strlen(">)");
	}
	assert_int_equal(sscanf(*text, "m." NAME, name), 1);
	*text += strlen("m.") + strlen(name);
	term.cell = place_of(&machine->cell_names, name);
	term.mask = machine->cells[term.cell].mask;
	if (**text == '[') {
		unsigned long high = strtoul(*text + 1, text, 10);

		assert_true(ones(high + 1) <= term.mask);
		term.low = strtoul(*text + 1, text, 10);
		term.mask = ones(high - term.low + 1);
		++*text;
	}
	assert_true((cast ?: term.mask) == width);
	term.mask &= width;
	return term;
}

static void read_statement(struct machine *machine, char *line)
{
	struct statement statement = { NONE, .sign = '+', .b.cell = NONE };
	char name[100];

	if (strstr(line, ".apply();") && sscanf(line, " " NAME, name) == 1) {
		statement.table = place_of(&machine->table_names, name);
	} else if (sscanf(line, " m." NAME " = ", name) == 1) {
		char *at = strstr(line, "= ") + 2;
		bool compares = *at == 'M';

		statement.result = place_of(&machine->cell_names, name);
		if (compares)
			statement.sign = at[1] == 'I' ? '<' : '>';
		at += compares ? strlen("MIN(") : 0;
		statement.a = read_term(machine, &at, machine->cells[statement.result].mask);
		if (*at != ';') {
			if (!compares)
				statement.sign = *++at;
			at += 2;
			statement.b =
				read_term(machine, &at, machine->cells[statement.result].mask);
		}
		assert_string_equal(at, compares ? ");" : ";");
	} else {
		return;
	}
	*append(machine->statements, machine->n_statements) = statement;
}

static void read_declaration(struct machine *machine, const char *line)
{
	char name[100], kind[100];

	if (sscanf(line, " @id(%*[^)]) action set_" NAME, name) == 1) {
		assert_true(strings_find(&machine->table_names, name) < 0);
		strings_add(&machine->table_names, name);
		*append(machine->tables, machine->n_tables) = (struct rules){};
	}
	if (!machine->n_tables)
		return;

	struct rules *table = &machine->tables[machine->n_tables - 1];
	size_t n_kinds = table->n_keys;

	if (sscanf(line, " m." NAME " : " NAME, name, kind) == 2) {
		*append(table->keys, table->n_keys) = place_of(&machine->cell_names, name);
		*append(table->kinds, n_kinds) = *kind;
	} else if (sscanf(line, " m." NAME " = " NAME, name, kind) == 2) {
		*append(table->results, table->n_results) = place_of(&machine->cell_names, name);
	} else if (sscanf(line, " size = " NAME, name) == 1) {
		table->size = strtoul(name, NULL, 10);
	}
}

struct machine *machine_new(const char *p4)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));
	autofree char *model = block(p4, "control Model(");
	bool applying = false;

	machine->p4 = xstrdup(p4);
	machine->version = -1;
	read_members(machine, "struct model_t {", &machine->cell_names);
	read_members(machine, "header row_h {", &machine->row_names);
	read_members(machine, "header arriving_h {", &machine->arriving_names);
	for (char *rest = model, *line; (line = strsep(&rest, "\n"));) {
		applying |= !strcmp(line, "    apply {");
		if (applying)
			read_statement(machine, line);
		else
			read_declaration(machine, line);
	}
	return machine;
}

static void read_match(char kind, uint64_t all, char **text, uint64_t *match)
{
	const char *joint = kind == 'r' ? "->" : kind == 't' ? "&&&" : kind == 'l' ? "/" : "";

	match[0] = strtoull(*text, text, 0);
	assert_memory_equal(*text, joint, strlen(joint));
	match[1] = *joint ? strtoull(*text + strlen(joint), text, 0) : all;
	if (kind == 'l')
		match[1] = match[1] < 64 ? all & ~(all >> match[1]) : all;
	assert_true(match[1] <= all);
	assert_true(kind == 'r' ? match[0] <= match[1] : !(match[0] & ~match[1]));
}

static void read_rule(struct machine *machine, struct rules *table, char *text, bool is_default)
{
	rule made = xcalloc(2 * table->n_keys + table->n_results + 1, sizeof(*made)), at = made;
	bool ranked = false;

	for (size_t i = 0; i < table->n_keys; i++, at += 2) {
		ranked |= !is_default && strchr("rt", table->kinds[i]);
		if (!is_default)
			read_match(table->kinds[i], machine->cells[table->keys[i]].mask, &text, at);
	}
	text += is_default ? 0 : strlen(" =>");
	for (size_t i = 0; i < table->n_results; i++, at++) {
		assert_int_equal(*text, ' ');
		*at = strtoull(text, &text, 0);
		assert_true(*at <= machine->cells[table->results[i]].mask);
	}
	/* The lowest number wins, and so does the longest prefix. */
	*at = ranked ? strtoull(text, &text, 0) : table->n_keys ? ~made[1] : 0;
	assert_string_equal(text, "");

	if (is_default) {
		free(table->fallback);
		table->fallback = made;
	} else {
		*append(table->rules, table->n_rules) = made;
		assert_true(table->n_rules <= table->size);
	}
}

void machine_load(struct machine *machine, const char *commands)
{
	autofree char *copy = xstrdup(commands);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		const char *verb = strsep(&line, " "), *name = strsep(&line, " ");
		long table = name ? strings_find(&machine->table_names, name) : -1;

		if (table >= 0)
			read_rule(machine, &machine->tables[table], strchr(line, ' '),
				  !strcmp(verb, "table_set_default"));
		else if (name && !strcmp(name, "version"))
			machine->version = strtol(strchr(line, ' '), NULL, 10);
	}
}

void machine_free(struct machine *machine)
{
	for (struct rules *at = machine->tables; at < machine->tables + machine->n_tables; at++) {
		while (at->n_rules)
			free(at->rules[--at->n_rules]);
		free(at->rules);
		free(at->fallback);
		free(at->keys);
		free(at->kinds);
		free(at->results);
	}
	strings_free(&machine->cell_names);
	strings_free(&machine->table_names);
	strings_free(&machine->row_names);
	strings_free(&machine->arriving_names);
	free(machine->cells);
	free(machine->tables);
	free(machine->statements);
	free(machine->p4);
	free(machine);
}

static void store(struct cell *cell, number value)
{
	assert_true(value <= cell->mask);
	cell->value = value;
	cell->written = true;
}

static number fetch(const struct cell *cell)
{
	assert_true(cell->written);
	return cell->value;
}

void machine_set_input(struct machine *machine, uint32_t place, const char *feature, uint64_t held)
{
	autofree char *name = xstrdup(feature ?: machine->row_names.items[place + 1]);

	if (feature)
		*strchr(name, '.') = '_';
	if (strings_find(&machine->cell_names, name) >= 0)
		store(&machine->cells[place_of(&machine->cell_names, name)], held);
}

static struct cell *cell_named(struct machine *machine, const char *name)
{
	return &machine->cells[place_of(&machine->cell_names, name)];
}

void machine_receive(struct machine *machine, struct machine *before)
{
	const struct strings *names = &machine->arriving_names;

	/* Between the kind and the reason, and the EtherType. */
	for (size_t i = 2; i + 1 < names->count; i++)
		if (strcmp(names->items[i], "padding") != 0)
			store(cell_named(machine, names->items[i]),
			      fetch(cell_named(before, names->items[i])));
}

static bool rule_matches(const struct machine *machine, const struct rules *table, rule tried)
{
	for (size_t i = 0; i < table->n_keys; i++, tried += 2) {
		uint64_t key = machine->cells[table->keys[i]].value;

		if (table->kinds[i] == 'r' ? key < tried[0] || key > tried[1] :
					     (key & tried[1]) != tried[0])
			return false;
	}
	return true;
}

static void apply(struct machine *machine, const struct rules *table)
{
	size_t arguments = 2 * table->n_keys, priority = arguments + table->n_results;
	bool tied = false;
	rule best = NULL;

	for (size_t i = 0; i < table->n_keys; i++)
		fetch(&machine->cells[table->keys[i]]);
	for (size_t i = 0; i < table->n_rules; i++) {
		rule tried = table->rules[i];

		if ((best && tried[priority] > best[priority]) ||
		    !rule_matches(machine, table, tried))
			continue;
		tied = best && tried[priority] == best[priority];
		best = tried;
	}
	best = best ?: table->fallback;
	assert_true(best && !tied);
	for (size_t i = 0; best && i < table->n_results; i++)
		store(&machine->cells[table->results[i]], best[arguments + i]);
}

static number term_value(const struct machine *machine, struct term term)
{
	return term.cell == NONE ? term.constant :
				   fetch(&machine->cells[term.cell]) >> term.low & term.mask;
}

static number calculate(char sign, number a, number b)
{
	switch (sign) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	default:
		assert_true(sign == '<' || sign == '>');
		return (a < b) == (sign == '<') ? a : b;
	}
}

void machine_run(struct machine *machine)
{
	if (machine->version >= 0)
		store(cell_named(machine, "version"), machine->version);
	for (size_t i = 0; i < machine->n_statements; i++) {
		const struct statement *at = &machine->statements[i];
		struct cell *result = &machine->cells[at->result];

		if (at->table != NONE)
			apply(machine, &machine->tables[at->table]);
		else
			store(result, result->mask & calculate(at->sign, term_value(machine, at->a),
							       term_value(machine, at->b)));
	}
}

static uint64_t value_after(struct machine *machine, const char *assignment)
{
	const char *line = strstr(machine->p4, assignment);
	char name[100] = "";

	if (line)
		sscanf(line + strlen(assignment), NAME, name);
	return fetch(cell_named(machine, name));
}

uint64_t machine_class(struct machine *machine)
{
	return value_after(machine, "meta.class = (bit<16>)meta.model.");
}

int64_t machine_margin(struct machine *machine, uint32_t i)
{
	autofree char *assignment = xasprintf("hdr.leaving.margin_%u = (int<64>)meta.model.", i);

	return (int64_t)value_after(machine, assignment);
}

uint64_t machine_sure(struct machine *machine)
{
	return value_after(machine, "kept = (meta.model.");
}
