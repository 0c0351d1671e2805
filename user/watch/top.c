// SPDX-License-Identifier: BSD-2-Clause
#include "watch/top.h"

#define NCURSES_WIDECHAR 1

#include <curses.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <wchar.h>

#include "base/error.h"
#include "base/stop.h"
#include "watch/layout.h"
#include "watch/reading_json.h"

static const struct page_shape plain_shape = { .columns = 80, .rows = 48 };

static void screen_close(SCREEN *screen)
{
	endwin();
	delscreen(screen);
}

DEFINE_CLEANUP(SCREEN *, screen_close)

/* NULL where there is no terminal, or none that can move its cursor. */
static SCREEN *screen_open(void)
{
	if (!isatty(STDOUT_FILENO))
		return NULL;
	setlocale(LC_CTYPE, "");

	scoped(screen_closep) SCREEN *screen = newterm(NULL, stdout, stdin);

	if (!screen || !tigetstr("cup"))
		return NULL;
	cbreak();
	noecho();
	nodelay(stdscr, true);
	curs_set(0);
	return take(screen);
}

/* Cut at the edge, where curses would wrap. */
static void draw_line(int row, const char *text)
{
	bool heading = *text == HEADING_MARK;
	mbstate_t state = {};

	text += heading;
	move(row, 0);
	for (int column = 0; *text;) {
		wchar_t character;
		ssize_t len = (ssize_t)mbrtowc(&character, text, strlen(text), &state);

		if (len < 0 || wcwidth(character) < 0) {
			character = '?';
			state = (mbstate_t){};
		}
		text += MAX(len, 1);
		column += wcwidth(character);
		if (column > COLS)
			break;
		addnwstr(&character, 1);
	}
	if (heading)
		mvchgat(row, 0, -1, A_REVERSE, 0, NULL);
}

static void draw(const struct reading *reading)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const ascii[] = { " ", "_", ".", ":", "-", "=", "+", "*", "#" };
	struct page_shape shape = { COLS, LINES,
				    strcmp(nl_langinfo(CODESET), "UTF-8") ? ascii : blocks,
				    ARRAY_SIZE(blocks) };
	scoped(strings_free) struct strings lines = reading_lines(reading, &shape);

	erase();
	for (int row = 0; row < MIN(LINES, (int)lines.count); row++)
		draw_line(row, lines.items[row]);
	refresh();
}

/* Returns whether to go on. */
static bool read_keys(const struct reading *reading)
{
	int key = getch();

	if (key == KEY_RESIZE)
		draw(reading);
	return key != 'q' && key != 'Q';
}

static void print_text(const struct reading *reading)
{
	scoped(strings_free) struct strings lines = reading_lines(reading, &plain_shape);

	if (reading->number > 1)
		putchar('\n');
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.items[i] + (*lines.items[i] == HEADING_MARK);
		int len = (int)strlen(line);

		while (len && line[len - 1] == ' ')
			len--;
		printf("%.*s\n", len, line);
	}
}

static void print_json(const struct reading *reading)
{
	scoped(json_object_putp) struct json_object *report = reading_json(reading);
	autofree char *line = json_line(report);

	fputs(line, stdout);
}

int top_run(const char *interface, uint32_t count, bool json)
{
	scoped(monitor_closep) struct monitor *monitor = monitor_open(interface);

	if (!monitor)
		return -1;
	stop_on_signals();

	/* A screen is gone when it ends, so a counted run prints. */
	scoped(screen_closep) SCREEN *screen = json || count ? NULL : screen_open();
	const struct reading *reading = monitor_reading(monitor);
	void (*show)(const struct reading *) = screen ? draw : json ? print_json : print_text;

	if (screen)
		draw(reading);
	while (!stop_requested() && (!count || reading->number < count) &&
	       (!screen || read_keys(reading))) {
		poll(NULL, 0, MONITOR_STEP_MS);
		if (monitor_step(monitor))
			return -1;
		if (monitor_has_news(monitor))
			show(reading);
		if (!fflush(stdout))
			continue;
		if (errno != EPIPE)
			return fail("standard output: %m");
		clearerr(stdout);
		break;
	}
	return 0;
}
