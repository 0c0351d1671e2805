// SPDX-License-Identifier: BSD-2-Clause
#include "train/summary.h"

#include <stdio.h>

void train_summary_print(const struct train_summary *summary, const struct bundle *bundle,
			 const char *output)
{
	autofree char *path = text_printable(output);

	left_out_print(&summary->left_out, stdout);
	if (summary->strays)
		printf("Left out %s packets of ordinary traffic in the attack captures.\n",
		       text_count(summary->strays).text);
	front_print(&summary->front);
	if (summary->held_out) {
		printf("Held out %s%s.\nOn those, a model trained on the rest:\n",
		       summary->held_out,
		       summary->anomalies && summary->judgement.tables.attacks ?
			       ", and every attack" :
			       "");
		outcome_print(&summary->judgement.model);
		puts("Its integer tables:");
		outcome_print(&summary->judgement.tables);
	} else {
		puts("Nothing was held out, so the model is not measured.");
	}
	printf("Wrote %s: %s, %zu features, ", path, summary->trainer->name,
	       bundle->schema.n_inputs);
	if (summary->anomalies)
		printf("an anomaly score, from %s %s.\n", text_count(summary->rows).text,
		       summary->unit);
	else
		printf("%u classes, %s %sall %s %s.\n", bundle->n_classes,
		       summary->held_out ? "fitted again to" : "fitted to",
		       summary->sampled ? "a sample of " : "", text_count(summary->rows).text,
		       summary->unit);
	findings_print(&summary->findings);
}

void train_summary_print_json(const struct train_summary *summary, const struct bundle *bundle,
			      const char *output)
{
	struct json_object *report = json_object_new_object();

	json_put_text(report, "output", output);
	json_put_text(report, "model", summary->trainer->name);

	struct json_object *features = json_put_array(report, "features");
	struct json_object *classes = json_put_array(report, "classes");

	for (size_t i = 0; i < bundle->schema.n_inputs; i++)
		json_object_array_add(features, json_text(bundle->schema.inputs[i].name));
	for (size_t i = 0; i < bundle->n_classes; i++)
		json_object_array_add(classes, json_text(bundle->classes[i].name));
	json_put_count(report, "rows", summary->rows);
	json_put_bool(report, "anomalies", summary->anomalies);
	json_put_bool(report, "sampled", summary->sampled);
	json_put_count(left_out_to_json(&summary->left_out, report), "ordinary", summary->strays);
	if (summary->held_out) {
		struct json_object *held_out = json_put_object(report, "held_out");

		json_put_text(held_out, "what", summary->held_out);
		outcome_to_json(&summary->judgement.model, json_put_object(held_out, "model"));
		outcome_to_json(&summary->judgement.tables, json_put_object(held_out, "tables"));
	}
	findings_to_json(&summary->findings, report);
	front_to_json(&summary->front, report);
	json_print(report);
}

void train_summary_free(struct train_summary *summary)
{
	findings_free(&summary->findings);
	free(summary->front.candidates);
}
