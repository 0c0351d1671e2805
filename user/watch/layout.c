// SPDX-License-Identifier: BSD-2-Clause
#include "watch/layout.h"

#include <math.h>
#include <stdio.h>

#include "xdp/status.h"

#define SERIES_ROW "%-16.16s %-12.12s %9s %8s  %s"
#define SERIES_WIDTH 50
#define FIGURES_WIDTH 13
#define PORT_WIDTH 12
#define MAX_ADDRESS_WIDTH 39
#define GAP 2
/* For the two pairs of rankings, each with a gap, a heading and two rows. */
#define MIN_RANKING_LINES 8

#define add_line(lines, ...) (*append((lines)->items, (lines)->count) = xasprintf(__VA_ARGS__))

struct page {
	const struct reading *reading;
	const struct page_shape *shape;
	struct strings lines;
};

/* The newest is on the right. Each line has its own scale. */
static char *sparkline(const struct page *page, const struct series *series)
{
	const struct page_shape *shape = page->shape;
	int len = shape->bars ? MIN(shape->columns - SERIES_WIDTH, HISTORY) : 0;
	scoped(strings_free) struct strings marks = {};
	double peak = 1;

	for (int i = 0; i < len; i++)
		peak = MAX(peak, series->packets[i]);
	for (int i = len - 1; i >= 0; i--)
		strings_add(
			&marks,
			shape->bars[(int)ceil(series->packets[i] / peak * (shape->n_bars - 1))]);
	return strings_join(&marks, "");
}

static void add_series(struct page *page, const char *name, const char *remark,
		       const struct series *series)
{
	autofree char *shown = text_printable(name);
	autofree char *history = sparkline(page, series);

	add_line(&page->lines, SERIES_ROW, shown, remark, text_rate(series->packets[0]).text,
		 text_rate(series->bits).text, history);
}

static void add_series_heading(struct page *page, const char *name, const char *remark)
{
	add_line(&page->lines, "%c" SERIES_ROW, HEADING_MARK, name, remark, "packets/s", "bits/s",
		 "");
}

static int rows_left(const struct page *page)
{
	return page->shape->rows - (int)page->lines.count;
}

static int busier_first(const void *a, const void *b, void *context)
{
	const struct series *series = context;
	uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
	double x = series[i].packets[0], y = series[j].packets[0];

	return (x < y) - (x > y) ?: (int)i - (int)j;
}

/* Rows keep their places, unless there is room only for the busiest. */
static int fit(uint32_t *rows, int count, int room, const struct series *series)
{
	if (count > room)
		qsort_r(rows, count, sizeof(*rows), busier_first, (void *)series);
	return MIN(count, MAX(room, 1));
}

static void add_classes_and_reasons(struct page *page)
{
	const struct reading *reading = page->reading;
	const struct policy *policy = reading->filter->policy;
	uint32_t slots[CLASS_SLOTS], reasons[REASON_COUNT];
	int n_slots = 0, n_reasons = 0, room = rows_left(page) - MIN_RANKING_LINES - 2;

	for (uint32_t slot = 0; slot < CLASS_SLOTS; slot++)
		if (reading_shows_slot(reading, slot))
			slots[n_slots++] = slot;
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		if (reading->by_reason[reason].active)
			reasons[n_reasons++] = reason;
	n_slots = fit(slots, n_slots, MAX(room / 2, room - n_reasons), reading->by_slot);
	n_reasons = fit(reasons, n_reasons, room - n_slots, reading->by_reason);

	add_series_heading(page, "class", "action");
	for (int i = 0; i < n_slots; i++) {
		const struct action *action = slot_action(policy, slots[i]);

		add_series(page, policy->slot_names[slots[i]],
			   action ? action_text(*action).text : "(old model)",
			   &reading->by_slot[slots[i]]);
	}
	add_series_heading(page, "reason", "verdict");
	for (int i = 0; i < n_reasons; i++)
		add_series(page, reason_name(reasons[i]), reason_verdict(reasons[i]),
			   &reading->by_reason[reasons[i]]);
}

/* An address that is cut short must not pass for another. */
static char *ranked_cell(const struct reading *reading, enum ranked_by by, size_t row, int width)
{
	const struct ranked *ranked = &reading->rankings[by].rows[row];

	if (row >= reading->rankings[by].n_rows)
		return xasprintf("%*s", width + FIGURES_WIDTH, "");

	bool cut = (int)strlen(ranked->name.text) > width;

	return xasprintf("%-*.*s%s %6s %4.0f%%", width - cut, width - cut, ranked->name.text,
			 cut ? ">" : "", text_rate(ranked->share * reading->ranked_rate).text,
			 100 * ranked->share);
}

/* Addresses on the left, and their ports on the right. */
static void add_rankings(struct page *page, enum ranked_by by, int room)
{
	const struct reading *reading = page->reading;
	const struct ranking *addresses = &reading->rankings[by], *ports = addresses + 1;
	int spare = page->shape->columns - PORT_WIDTH - 2 * FIGURES_WIDTH - GAP;
	int width = MIN(MAX(spare, (int)strlen("255.255.255.255")), MAX_ADDRESS_WIDTH);
	int n_rows = MIN(room - 2, (int)MAX(addresses->n_rows, ports->n_rows));
	autofree char *title =
		xasprintf("%s %s (%s seen)", by == BY_SOURCE ? "sources" : "destinations",
			  filter_is_enforcing(reading->filter) ? "dropped" : "to drop",
			  text_count(addresses->n_distinct).text);

	add_line(&page->lines, "%s", "");
	add_line(&page->lines, "%c%-*.*s %6s %5s%*s%-*s %6s %5s", HEADING_MARK, width, width, title,
		 "pkts/s", "share", GAP, "", PORT_WIDTH, by == BY_SOURCE ? "from port" : "to port",
		 "pkts/s", "share");
	for (int row = 0; row < n_rows; row++) {
		autofree char *left = ranked_cell(reading, by, row, width);
		autofree char *right = ranked_cell(reading, by + 1, row, PORT_WIDTH);

		add_line(&page->lines, "%s%*s%s", left, GAP, "", right);
	}
}

struct strings reading_lines(const struct reading *reading, const struct page_shape *shape)
{
	struct page page = { reading, shape };

	*append(page.lines.items, page.lines.count) = status_headline(reading->filter);
	add_series_heading(&page, "all packets", "");
	add_series(&page, "passed", "", &reading->passed);
	add_series(&page, "dropped", "", &reading->dropped);
	add_classes_and_reasons(&page);

	int room = rows_left(&page) / 2;

	add_rankings(&page, BY_SOURCE, room);
	add_rankings(&page, BY_DESTINATION, room);
	return page.lines;
}
