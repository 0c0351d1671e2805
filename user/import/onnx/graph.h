/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An ONNX graph is run once, on meanings instead of numbers: each tensor is found to hold
 * features, the model's scores, or its label. An operator that fits none of those is refused.
 */
#pragma once

#include <onnx.pb-c.h>

#include "import/draft.h"

enum meaning {
	MEANS_FEATURES = 1,
	MEANS_SCORES = 2,
	MEANS_LABEL = 4,
	MEANS_CONSTANT = 8,
	/* The first class's score, where the model gives the second's: -margin, or 1 - p. */
	MEANS_OPPOSITE = 16,
	/* The index of the largest score. */
	MEANS_CHOICE = 32,
	/* The sum of a row's probabilities. */
	MEANS_TOTAL = 64,
	/* Scores that the label does not depend on and that are not kept, and all made of them. */
	MEANS_UNUSED = 1024,
};

/* Numbers of any type. They last as long as the graph. */
struct array {
	const double *items;
	size_t count;
};

struct tensor {
	const char *name;
	enum meaning meaning;
	/* Features: a term for each, and whether they are held as float32. */
	uint32_t *terms;
	uint32_t n_terms;
	bool narrow;
	/* They are integer columns, which operators other than Cast round to float32. */
	bool whole;
	/* Scores: how many operators had changed them. Only the latest are the model's. */
	uint32_t revision;
	const Onnx__TensorProto *constant;
	struct array numbers;
};

struct graph {
	struct draft *draft;
	struct tensor *tensors;
	size_t n_tensors;
	uint32_t revision;
	/* The revision that the latest activation gave. */
	uint32_t activated;
	/* The only score has been put beside its opposite. */
	bool paired;
	/* Memory that is freed with the graph. */
	void **scratch;
	size_t n_scratch;
};

/* One node as it is run. */
struct step {
	struct graph *graph;
	const Onnx__NodeProto *node;
	/* Its first input. */
	struct tensor in;
};

void *graph_allocate(struct graph *graph, size_t count, size_t size);
/* One with no meaning if there is none. */
struct tensor step_input(const struct step *step, size_t index);
void step_output(const struct step *step, size_t index, struct tensor tensor);
/* Gives the model's scores as they now are. */
void step_output_scores(const struct step *step, size_t index);

struct array constant_numbers(struct graph *graph, const Onnx__TensorProto *constant);
/* Empty if absent. NAME_as_tensor stands in for NAME. */
struct array attribute_numbers(const struct step *step, const char *name);
double attribute_number(const struct step *step, const char *name, double absent);
const Onnx__AttributeProto *attribute_find(const struct step *step, const char *name);
/* The index of a string among `choices`, which end with NULL. Fails, naming it, if it is none. */
int attribute_choice(const char *name, ProtobufCBinaryData text, const char *const *choices);
/* Likewise for an attribute that is one string, or a number that is the index. Absent is 0. */
int attribute_option(const struct step *step, const char *name, const char *const *choices);

/* Whether the operator's axis, which has this default, is the one that runs along a row. */
bool is_along_a_row(const struct step *step, int default_axis);

/* Whether a number from the file is one of 0 to count - 1. */
static inline bool is_index(double number, size_t count)
{
	return number >= 0 && number < (double)count && number == (double)(size_t)number;
}

typedef int operator_runner(const struct step *step);

/* features.c */
operator_runner run_scaler, run_imputer, run_concat, cast_features, pick_features, adjust_features;
/* scores.c */
operator_runner run_normalizer, run_abs, sum_scores, run_link, pick_scores, scale_scores,
	shift_scores;
/* labels.c */
operator_runner subtract_scores, join_scores, run_argmax, pick_label;
/* trees.c and ensemble.c */
operator_runner run_tree_classifier, run_tree_regressor, run_tree_ensemble;
/* linear.c */
operator_runner run_linear_classifier, run_linear_regressor, run_product;
/* svm.c */
operator_runner run_svm_classifier, run_svm_regressor;
/* network.c */
operator_runner run_activation, run_batch_normalization;
/* Makes hidden layers of the model, so that another can start. */
int hide_scores(const struct step *step);

/* What models have in common. */
int read_class_labels(const struct step *step);
/* An enum link. */
int read_post_transform(const struct step *step);
/* Sets up a model that names no classes. */
int start_regressor(const struct step *step, enum model_form form, const char *count_name);
/* Adds weight times a term to an output, unwinding the term down to its column. */
int add_weighted(struct draft *draft, size_t output, const struct draft_term *term, double weight);
/* Adds them, if there are any, to the model's margins. */
int add_biases(struct model *model, struct array biases);
