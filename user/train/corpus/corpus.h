/* SPDX-License-Identifier: BSD-2-Clause */
/* A recipe's data in memory, divided into a part to fit a model to and a part to measure it on. */
#pragma once

#include "data/screen.h"
#include "model/bundle.h"
#include "train/recipe.h"

enum part {
	PART_FITTED,
	PART_HELD_OUT,
	/* In mixed captures, what does not look like an attack. It is in another part too. */
	PART_ORDINARY,
	/* The first two together. */
	PART_ALL,
};

/* An attack capture that seems to hold ordinary traffic as well. */
struct mixed_capture {
	const char *path;
	uint64_t packets;
	/* Those that look ordinary, and of these the ones that are replies. */
	uint64_t ordinary, replies;
	/* An estimate of the share that is like the benign captures. */
	double alike;
	/* For tcpdump, to keep the flood alone. */
	char *filter;
};

struct corpus {
	/* Sealed, so it has no weights of its own. */
	struct dataset dataset;
	/* How often each row occurs in each part. */
	double *copies[PART_ALL];
	/* How much it weighs in the first two. NULL where each copy weighs 1, as in a table. */
	double *weights[PART_HELD_OUT + 1];
	/* The packets or rows that were read and not left out. */
	uint64_t size;
	/* How data was chosen to be held out, in words. There may have been too little to spare. */
	const char *held_out;
	bool any_held_out;
	/* Whether a random sample stands for the packets, because they were too many to keep. */
	bool sampled;
	/* For captures with a benign class, which attacks may not outweigh. */
	bool limits_attacks;
	struct dataset unlabelled;

	struct left_out left_out;
	/* A few ordinary packets in attack captures, which were left out too. */
	uint64_t strays;
	struct mixed_capture *mixed;
	size_t n_mixed;
};

/*
 * Both give the bundle its schema and its classes, with a benign class first. For anomalies, all
 * the other classes are one.
 */
int corpus_read_captures(struct corpus *corpus, const struct recipe *recipe,
			 struct workers *workers, struct bundle *bundle);
int corpus_read_table(struct corpus *corpus, const struct recipe *recipe, struct bundle *bundle);
/* Holds out every attack. The bundle gets a class for them if it has none. */
int corpus_learn_benign_only(struct corpus *corpus, struct bundle *bundle);
/* Gives the corpus and the bundle the schema and the classes of `from`. */
int corpus_adopt(struct corpus *corpus, struct bundle *bundle, const struct bundle *from);
void corpus_free(struct corpus *corpus);

/* Makes room for up to so many rows, with `weights` if they are to be weighed. */
void corpus_start(struct corpus *corpus, const struct schema *schema, size_t most_rows,
		  bool weighed);
/* Frees only what that made. */
void corpus_free_rows(struct corpus *corpus);
/* Notes copies of a row of the dataset, in any part but PART_ALL. */
void corpus_count(struct corpus *corpus, uint32_t row, enum part part, double copies,
		  double weight);
/* The weight of each row of the dataset in PART_FITTED or PART_ALL. Allocated. */
double *corpus_weights(const struct corpus *corpus, enum part part, double attack_weight);

/* In PART_FITTED or PART_HELD_OUT, before attacks are limited. */
static inline double *part_weights(const struct corpus *corpus, enum part part)
{
	return corpus->weights[part] ?: corpus->copies[part];
}

static inline uint64_t corpus_copies(const struct corpus *corpus, enum part part, size_t row)
{
	if (part == PART_ALL)
		return (uint64_t)(corpus->copies[PART_FITTED][row] +
				  corpus->copies[PART_HELD_OUT][row]);
	return (uint64_t)corpus->copies[part][row];
}

/* From captures or tables. Every row has label 0, and weighs as many rows as it stands for. */
int unlabelled_read(struct dataset *rows, const struct schema *schema, const struct strings *paths,
		    uint64_t seed);
/* Adds one of so many files. */
int unlabelled_add(struct dataset *rows, const char *path, size_t n_files, struct random *random);

/* These say where a capture was made rather than what is in it. */
static inline bool betrays_the_site(enum feature feature)
{
	return feature == FEATURE_L4_DPORT || feature == FEATURE_IP_TTL;
}
