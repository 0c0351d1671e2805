/* SPDX-License-Identifier: BSD-2-Clause */
/* The families of models. Each is the file of its name, and a row of the table in trainer.c. */
#pragma once

#include "train/findings.h"
#include "train/grower/grow.h"
#include "train/setting.h"

struct team;

struct training {
	/* Rows of weight 0 are not there. */
	const struct dataset *dataset;
	/* For measuring and never for fitting. NULL in a fit to all the data. */
	const struct dataset *held_out;
	/* The model to go on from, with this schema and these classes, or NULL. */
	const struct model *from;
	/* The trainer's own structure, filled from its table of settings. */
	const void *settings;
	uint64_t seed;
	/*
	 * Set for captures. Their packets are near copies, and the model will meet traffic unlike
	 * any of them, so it should rest on many features rather than on the one that fits best.
	 */
	bool cautious;
	/*
	 * Only benign rows have weight. The model must have one output, whose margin grows with how
	 * strange a row is, and through the link is its score. The caller sets the threshold.
	 */
	bool anomalies;
	struct workers *workers;
	/* NULL, or for an mlp the processes that fit it together, one fit at a time. */
	const struct team *team;
	bool show_progress;
	/* NULL in a fit that only serves to measure. */
	struct findings *findings;
	/* For what was measured on `held_out`. */
	struct findings *measured;
};

enum learns {
	LEARNS_CLASSES,
	/* Attack data, if there is any, only measures the model. */
	LEARNS_ANOMALIES,
	/* Anomalies if there is only benign data, or with --anomalies. */
	LEARNS_EITHER,
};

struct trainer {
	const char *name;
	/* For help: "one decision tree". */
	const char *summary;
	enum learns learns;

	/* Ends with an empty row. The offsets are into a structure of `settings_size` bytes. */
	const struct setting *settings;
	size_t settings_size;
	/* Checks settings against each other, and fills in defaults that vary. May be NULL. */
	int (*settle)(void *settings, bool cautious);

	/*
	 * The same rows and settings give the same model, however many workers there are. Two fits
	 * may run at once, on different threads.
	 */
	int (*fit)(const struct training *training, struct model *model);
	/* The most that attack captures together may weigh, against the benign ones. */
	double attack_weight;
	/* Weights alone do not keep it off benign packets, so --max-fpr has a default there. */
	bool coarse;
	/* Whether it can go on from a model that it made. */
	bool continues;
	/* Whether it takes mapping_settings too. */
	bool partitions;
	/* For a search to try, such as "trees=8 depth=4", cheapest first and ending with NULL. */
	const char *const *sizes;
};

/* Ends with NULL. */
extern const struct trainer *const trainers[];

/* "a, b": those that are wanted, or all for NULL. Allocated. */
char *trainer_names(bool (*wanted)(const struct trainer *, const void *), const void *context);
/* Fails with the names that there are. */
const struct trainer *trainer_find(const char *name);
/* The trainer's own structure. Fails on a choice that it does not take. */
void *trainer_settings(const struct trainer *trainer, const struct choices *choices, bool cautious);
void trainer_settings_free(const struct trainer *trainer, void *settings);

/* From so many margins to the chances of the classes. */
static inline enum link logistic_link(uint32_t n_outputs)
{
	return n_outputs > 1 ? LINK_SOFTMAX : LINK_SIGMOID;
}
