// SPDX-License-Identifier: BSD-2-Clause
#include "cli/program.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/spelling.h"

static void print_help(const struct program *program, FILE *out)
{
	int width = 0;

	for (const struct program_row *row = program->rows; row < program->end; row++)
		if (row->command)
			width = MAX(width, (int)strlen(row->command->name));

	fprintf(out, "usage: %s COMMAND [ARGUMENTS]\n\n%s\n", program->name, program->summary);
	for (const struct program_row *row = program->rows; row < program->end; row++) {
		if (!row->command)
			fprintf(out, "\n%s:\n", row->heading);
		else
			fprintf(out, "  %-*s   %s\n", width, row->command->name,
				row->command->summary);
	}
	fprintf(out, "\n`%s COMMAND --help` lists a command's options.\n", program->name);
}

/* How many of the words spell the name, or 0. */
static size_t words_in_name(const char *name, char **words)
{
	for (size_t n = 0; words[n]; n++) {
		size_t len = strcspn(name, " ");

		if (strlen(words[n]) != len || strncmp(words[n], name, len))
			break;
		if (!name[len])
			return n + 1;
		name += len + 1;
	}
	return 0;
}

/* The longest name wins, and `words` moves past it. */
static const struct command *take_command(const struct program *program, char ***words)
{
	const struct command *found = NULL;
	size_t longest = 0;

	for (const struct program_row *row = program->rows; row < program->end; row++) {
		size_t n = row->command ? words_in_name(row->command->name, *words) : 0;

		if (n > longest) {
			longest = n;
			found = row->command;
		}
	}
	*words += longest;
	return found;
}

static int fail_unknown(const struct program *program, const char *word)
{
	scoped(strings_free) struct strings rest = {};
	struct spelling spelling = { word };
	size_t len = strlen(word);

	if (*word == '-')
		return fail_usage("%s is not a command, and options go after one", word);
	for (const struct program_row *row = program->rows; row < program->end; row++) {
		const char *name = row->command ? row->command->name : "";

		spelling_compare(&spelling, name);
		if (!strncmp(name, word, len) && name[len] == ' ')
			strings_add(&rest, name + len + 1);
	}

	autofree char *choices = strings_join(&rest, ", ");

	if (rest.count)
		return fail_usage("%s needs one of these after it: %s", word, choices);
	if (spelling.meant)
		return fail_usage("there is no command \"%s\"; did you mean %s?", word,
				  spelling.meant);
	return fail_usage("there is no command \"%s\"; `%s --help` lists them", word,
			  program->name);
}

static int dispatch(const struct program *program, char **words)
{
	static char *only_help[] = { "--help", NULL };
	bool help = !strcmp(*words, "--help") || !strcmp(*words, "-h") || !strcmp(*words, "help");

	if (!strcmp(*words, "--version") || !strcmp(*words, "version")) {
		printf("%s %s\n", program->name, XDPML_VERSION);
		return 0;
	}
	if (help && !*++words) {
		print_help(program, stdout);
		return 0;
	}

	const struct command *command = take_command(program, &words);

	if (!command)
		return fail_unknown(program, *words);
	return command_run(command, help ? only_help : words);
}

int program_run(const struct program *program, char **words)
{
	executable_name = program->name;
	if (!*words) {
		print_help(program, stderr);
		return EXIT_USAGE;
	}
	/* A file size limit then gives an error to report, as a full disk does. */
	signal(SIGXFSZ, SIG_IGN);

	int result = dispatch(program, words);

	if ((fflush(stdout) || ferror(stdout)) && !result)
		result = fail("standard output: %m");
	if (result)
		error_print();
	return -result;
}
