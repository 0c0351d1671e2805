/* SPDX-License-Identifier: BSD-2-Clause */
/* Everything that a model.bin holds. docs/format.md has the layout. */
#pragma once

#include "model/model.h"
#include "model/phases.h"
#include "pipeline/action.h"
#include "pipeline/batch.h"

#define MAX_BUNDLE_BYTES (1UL << 30)
/* What stands for the class of a packet too broken to parse. */
#define MALFORMED_CLASS "malformed"

struct class
{
	char *name;
	/* What the model asks for; ACTION_UNSET leaves it to the class's name. */
	struct action action;
};

/* From the pipeline's integer margins to a score. */
struct scoring {
	enum link link;
	bool regression;
	/* The real value of one unit of margin. */
	double scale;
	/* How far rounding can move a margin from the floating-point model's. */
	double error;
};

/* A line of where the model came from: "model" = "boost", "seed" = "1". */
struct note {
	char *key;
	char *value;
};

#define MODEL_NOTE "model"

struct bundle {
	struct schema schema;
	/* A regression has one class, named "value". */
	struct class *classes;
	uint32_t n_classes;
	struct pipeline pipeline;
	struct scoring scoring;
	struct phases phases;
	/* Not needed to predict; its form is 0 where the file has none. */
	struct model model;
	struct note *notes;
	uint32_t n_notes;
};

/* The schema and the classes of another, and nothing else. */
struct bundle bundle_like(const struct bundle *other);

struct class *bundle_add_class(struct bundle *bundle, const char *name);
/* The index of a class, or -1. */
int bundle_find_class(const struct bundle *bundle, const char *name);
/* The first class named "benign", "normal" or "normal.", in any letter case, or -1. */
int bundle_benign_class(const struct bundle *bundle);
bool class_name_is_benign(const char *name);
/* With commas between. Allocated. */
char *bundle_class_names(const struct bundle *bundle);
/* Each "CLASS=ACTION" changes one of `actions`, or that class's own. */
int bundle_parse_actions(const struct bundle *bundle, const struct strings *assignments,
			 struct action *actions);
int bundle_set_actions(struct bundle *bundle, const struct strings *assignments);
/* The class's own, or else by its name. ACTION_UNSET if no class is benign: the user must say. */
struct action bundle_default_action(const struct bundle *bundle, uint32_t class);

/* Takes `value`. */
void bundle_add_note(struct bundle *bundle, const char *key, char *value);
/* Copies `text`. Does nothing for NULL. */
void bundle_note_text(struct bundle *bundle, const char *key, const char *text);
/* NULL if there is none. */
const char *bundle_note(const struct bundle *bundle, const char *key);

/* The score of a row that a back end has run. */
double bundle_score(const struct bundle *bundle, const struct batch *batch, size_t row);
void bundle_free(struct bundle *bundle);

/* Fails unless every class that the pipeline can give has a name and a margin. */
int bundle_check_classes(const struct bundle *bundle);
/* The bytes are not trusted. A bundle that decodes is safe for every back end. */
int bundle_decode(struct bundle *bundle, const void *data, size_t len);
struct buffer bundle_encode(const struct bundle *bundle);
/* The CRC-32 that those bytes end with. */
uint32_t bundle_checksum(const struct buffer *file);
int bundle_load(struct bundle *bundle, const char *path);
int bundle_save(const struct bundle *bundle, const char *path);
