// SPDX-License-Identifier: BSD-2-Clause
#include "cli/command.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/spelling.h"

#define HELP_COLUMN 28

static bool wants_help;

static const struct option common_options[] = {
	{ "verbose", NULL, "show what libbpf and libxdp are doing", option_flag, &verbose,
	  .letter = 'v' },
	{ "help", NULL, "show this", option_flag, &wants_help, .letter = 'h' },
	{},
};

struct parser {
	struct option *options;
	size_t n_options;
	char **next;
	/* The last option to have taken more than one word. */
	const struct option *greedy;
};

static void parser_free(struct parser *parser)
{
	free(parser->options);
}

static void add_options(struct parser *parser, const struct option *options)
{
	for (; options && options->name; options++)
		*append(parser->options, parser->n_options) = *options;
}

static void print_help(const struct command *command, const struct parser *parser)
{
	printf("usage: %s %s %s\n\n%s\n\n", executable_name, command->name, command->usage,
	       command->summary);
	if (command->details)
		printf("%s\n\n", command->details);

	for (size_t i = 0; i < parser->n_options; i++) {
		const struct option *option = &parser->options[i];

		if (!*option->name) {
			printf("\n%s\n", option->help);
			continue;
		}

		int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");

		width += printf("--%s %s", option->name, option->value ?: "");
		printf("%*s %s\n", MAX(HELP_COLUMN - width, 0), "", option->help);
	}
}

/* A lone "-" is standard input. */
static bool is_option(const char *word)
{
	return word[0] == '-' && word[1];
}

/* `value` is what was joined to the option, as in --seed=1 or -omodel.bin, or NULL. */
static struct option *find_option(const struct parser *parser, const char *word, const char **value)
{
	size_t len = strcspn(word, "=");

	for (size_t i = 0; i < parser->n_options; i++) {
		struct option *option = &parser->options[i];

		if (word[1] == option->letter) {
			*value = word[2] ? word + 2 : NULL;
			return option;
		}
		if (word[1] == '-' && *option->name && strlen(option->name) == len - 2 &&
		    !strncmp(word + 2, option->name, len - 2)) {
			*value = word[len] ? word + len + 1 : NULL;
			return option;
		}
	}
	return NULL;
}

static int fail_no_option(const struct parser *parser, const char *word)
{
	const char *start = word + strspn(word, "-");
	autofree char *name = xasprintf("%.*s", (int)strcspn(start, "="), start);
	struct spelling spelling = { name };

	for (size_t i = 0; i < parser->n_options; i++)
		spelling_compare(&spelling, parser->options[i].name);
	if (spelling.meant)
		return fail("there is no option %s; did you mean --%s?", word, spelling.meant);
	return fail("there is no option %s", word);
}

static int parse_option(struct parser *parser, const char *word)
{
	const char *value;
	struct option *option = find_option(parser, word, &value);

	if (!option)
		return fail_no_option(parser, word);
	if (value && !option->value)
		return fail("--%s takes no value", option->name);
	if (option->value && !value) {
		if (!*parser->next || !strncmp(*parser->next, "--", 2))
			return fail("%s needs %s", word, option->value);
		value = *parser->next++;
	}

	int result = option->parse(value, option->target);

	while (!result && option->parse_more && *parser->next && !is_option(*parser->next)) {
		result = option->parse_more(*parser->next++, option->target);
		parser->greedy = option;
	}
	option->required = false;
	return result ? fail_in("--%s", option->name) : 0;
}

static int parse_words(struct parser *parser, struct strings *operands)
{
	for (bool options_ended = false; *parser->next;) {
		const char *word = *parser->next++;

		if (options_ended || !is_option(word))
			strings_add(operands, word);
		else if (!strcmp(word, "--"))
			options_ended = true;
		else if (parse_option(parser, word))
			return -1;
	}
	return 0;
}

static int check_complete(const struct command *command, const struct parser *parser,
			  const struct strings *operands)
{
	if (operands->count < command->min_operands && parser->greedy)
		return fail(
			"%s needs more arguments; put them before --%s, which takes every word up to the next option",
			command->name, parser->greedy->name);
	if (operands->count < command->min_operands)
		return fail("%s needs more arguments", command->name);
	if (operands->count > command->max_operands)
		return fail("unexpected argument \"%s\"", operands->items[command->max_operands]);
	for (size_t i = 0; i < parser->n_options; i++)
		if (parser->options[i].required)
			return fail("%s needs --%s %s", command->name, parser->options[i].name,
				    parser->options[i].value);
	return 0;
}

static int fail_with_usage(const struct command *command)
{
	autofree char *usage =
		xasprintf("usage: %s %s %s", executable_name, command->name, command->usage);

	for (char *rest = usage, *line; (line = strsep(&rest, "\n"));)
		error_add_line("%s", line);
	return -EXIT_USAGE;
}

int command_run(const struct command *command, char **words)
{
	scoped(parser_free) struct parser parser = { .next = words };
	scoped(strings_free) struct strings operands = {};
	autofree struct option *made = command->make_options ? command->make_options() : NULL;

	add_options(&parser, command->options);
	add_options(&parser, command->shared_options);
	add_options(&parser, common_options);
	add_options(&parser, made);

	if (parse_words(&parser, &operands) ||
	    (!wants_help && check_complete(command, &parser, &operands)))
		return fail_with_usage(command);
	if (!wants_help)
		return command->run(&operands);
	print_help(command, &parser);
	return 0;
}
