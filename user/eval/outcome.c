// SPDX-License-Identifier: BSD-2-Clause
#include "eval/outcome.h"

#include <math.h>

void outcome_count(struct outcome *outcome, int benign, int truth, int predicted, uint64_t count)
{
	uint64_t flagged = predicted != benign ? count : 0;

	outcome->rows += count;
	if (truth == predicted || (truth == TRUTH_ANY_ATTACK && flagged))
		outcome->correct += count;
	if (benign < 0)
		return;
	if (truth == benign) {
		outcome->benign += count;
		outcome->false_positives += flagged;
	} else {
		outcome->attacks += count;
		outcome->caught += flagged;
	}
}

static double ratio(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : NAN;
}

double outcome_accuracy(const struct outcome *outcome)
{
	return ratio(outcome->correct, outcome->rows);
}

double outcome_recall(const struct outcome *outcome)
{
	return ratio(outcome->caught, outcome->attacks);
}

double outcome_fpr(const struct outcome *outcome)
{
	return ratio(outcome->false_positives, outcome->benign);
}

double attack_lead(const double *margins, size_t n_margins, size_t benign)
{
	double strongest = -INFINITY;

	if (n_margins == 1)
		return benign ? -margins[0] : margins[0];
	for (size_t i = 0; i < n_margins; i++)
		if (i != benign)
			strongest = fmax(strongest, margins[i]);
	return strongest - margins[benign];
}

struct short_text text_percent(double fraction)
{
	struct short_text out = { "-" };
	double to_an_end = fmin(fraction, 1 - fraction);
	int decimals = to_an_end > 0 ? (int)fmin(fmax(ceil(-log10(to_an_end)) - 1, 2), 12) : 0;

	if (!isnan(fraction))
		snprintf(out.text, sizeof(out.text), "%.*f%%", decimals, 100 * fraction);
	return out;
}

static void print_rate(const char *name, uint64_t part, uint64_t whole)
{
	if (whole)
		printf("  %-19s %8s  (%s of %s)\n", name, text_percent(ratio(part, whole)).text,
		       text_count(part).text, text_count(whole).text);
}

void outcome_print(const struct outcome *outcome)
{
	print_rate("accuracy", outcome->correct, outcome->rows);
	print_rate("recall", outcome->caught, outcome->attacks);
	print_rate("false-positive rate", outcome->false_positives, outcome->benign);
}

void outcome_to_json(const struct outcome *outcome, struct json_object *object)
{
	json_put_count(object, "rows", outcome->rows);
	json_put_number(object, "accuracy", outcome_accuracy(outcome));
	json_put_number(object, "recall", outcome_recall(outcome));
	json_put_number(object, "false_positive_rate", outcome_fpr(outcome));
	json_put_count(object, "true_positives", outcome->caught);
	json_put_count(object, "false_negatives", outcome->attacks - outcome->caught);
	json_put_count(object, "false_positives", outcome->false_positives);
	json_put_count(object, "true_negatives", outcome->benign - outcome->false_positives);
}

static void print_left_out(FILE *out, uint64_t count, const char *why)
{
	if (count)
		fprintf(out, "Left out %s packet%s %s.\n", text_count(count).text,
			count == 1 ? "" : "s", why);
}

void left_out_print(const struct left_out *left_out, FILE *out)
{
	print_left_out(out, left_out->merged, "merged by GRO or TSO, which XDP never sees");
	print_left_out(out, left_out->malformed,
		       "too malformed to parse, which XDP drops without a model");
}

struct json_object *left_out_to_json(const struct left_out *left_out, struct json_object *report)
{
	struct json_object *object = json_put_object(report, "left_out");

	json_put_count(object, "merged", left_out->merged);
	json_put_count(object, "malformed", left_out->malformed);
	return object;
}
