// SPDX-License-Identifier: BSD-2-Clause
/* Calibrated lattices (Gupta and others, 2016), and ensembles of small ones (Canini, 2016). */
#include <math.h>

#include "base/error.h"
#include "train/coding.h"
#include "train/lattice/course.h"
#include "train/translation.h"

#define USUAL_LATTICES 24
#define USUAL_RANK 6
/* With many classes, each has fewer lattices. */
#define USUAL_IN_ALL 96
#define FEWEST_FOR_A_CLASS 8
#define CODING_BITS 10
#define MAX_CATEGORIES_APART 255

enum loss {
	LOSS_LOGISTIC,
	LOSS_SQUARED,
};

struct lattice_settings {
	uint32_t lattices, rank, vertices, interpolation, knots, best, dense, loss, bits, epochs;
	struct roughness roughness;
	struct strings increasing, decreasing;
	double smoothing, learning_rate;
};

#define AT(field) offsetof(struct lattice_settings, field)

static const struct setting table[] = {
	{ "lattices", "N", "how many to add up (24; fewer for each of many classes)", SETTING_COUNT,
	  AT(lattices), .most = 1024 },
	{ "rank", "N", "features in each lattice (6; all of them in a lone lattice)", SETTING_COUNT,
	  AT(rank), .most = MAX_INPUTS },
	{ "vertices", "N", "on each side (2; 3 for a table and a rank up to 6)", SETTING_COUNT,
	  AT(vertices), NULL, 2, MAX_LATTICE_SIDE },
	{ "interpolation", "simplex|hypercube", "between the vertices", SETTING_CHOICE,
	  AT(interpolation), "simplex" },
	{ "knots", "N", "the most in a feature's calibrator", SETTING_COUNT, AT(knots), "24", 2,
	  MAX_KNOTS },
	{ "best", "N", "use only so many features, the most telling", SETTING_COUNT, AT(best),
	  .most = MAX_INPUTS },
	{ "dense", "N", "feed the lattices from a dense layer this wide", SETTING_COUNT, AT(dense),
	  .most = 256 },
	{ "increasing", "NAME,...", "features whose rise never lowers the score", SETTING_NAMES,
	  AT(increasing) },
	{ "decreasing", "NAME,...", "features whose rise never raises it", SETTING_NAMES,
	  AT(decreasing) },
	{ "loss", "logistic|squared", "what training lowers", SETTING_CHOICE, AT(loss),
	  "logistic" },
	{ "laplacian", "X", "the penalty on steep lattices", SETTING_NUMBER,
	  AT(roughness.laplacian), "5e-5", .most = 1e6 },
	{ "torsion", "X", "the penalty on features that interact", SETTING_NUMBER,
	  AT(roughness.torsion), "0", .most = 1e6 },
	{ "smoothing", "X", "the penalty on steep calibrators", SETTING_NUMBER, AT(smoothing),
	  "6e-5", .most = 1e6 },
	{ "bits", "N", "of a vertex", SETTING_COUNT, AT(bits), "12", 4, MAX_VERTEX_BITS },
	{ "epochs", "N", "passes over the distinct rows (by their number)", SETTING_COUNT,
	  AT(epochs), .most = 100000 },
	{ "learning-rate", "X", "Adam's greatest step", SETTING_NUMBER, AT(learning_rate), "0.02",
	  1e-6, 1 },
	{},
};

/* The lattices that would be built over so many coordinates. The axes are left to be dealt. */
static struct lattice_shape shape_for(const struct lattice_settings *settings,
				      uint32_t n_coordinates, uint32_t n_outputs)
{
	struct lattice_shape shape = { settings->interpolation, settings->rank,
				       settings->vertices ?: 2, settings->lattices };

	if (!shape.rank)
		shape.rank = settings->lattices == 1 ? n_coordinates : USUAL_RANK;
	shape.rank = MIN(shape.rank, n_coordinates);
	if (!shape.per_output && shape.rank == n_coordinates && settings->rank)
		shape.per_output = 1;
	if (!shape.per_output)
		shape.per_output =
			MIN(MAX(USUAL_IN_ALL / n_outputs, FEWEST_FOR_A_CLASS), USUAL_LATTICES);

	struct lattice_shape finer = shape;

	finer.side = 3;
	return !settings->vertices && shape.rank <= USUAL_RANK &&
			       lattice_shape_fits(&finer, n_outputs) ?
		       finer :
		       shape;
}

static int check_size(const struct lattice_shape *shape, uint32_t n_outputs, uint32_t bits)
{
	double size = pow(shape->side, shape->rank), count = (double)shape->per_output * n_outputs;
	struct lattice_shape small = { .rank = USUAL_RANK,
				       .side = shape->side,
				       .per_output = USUAL_LATTICES };

	if (lattice_shape_fits(shape, n_outputs))
		return 0;
	while (small.rank > 1 && !lattice_shape_fits(&small, n_outputs))
		small.rank--;

	double bytes = size * count * bits / 8;
	autofree char *amount =
		bytes < 0x1p60 ? xasprintf("%s vertices, or %s", text_count((uint64_t)size).text,
					   text_bytes((uint64_t)(size * bits / 8)).text) :
				 xasprintf("%u^%u vertices", shape->side, shape->rank);

	return fail(
		"a lattice of %u features has %s; the limit is %s in one lattice of two a side, and %s in all\n"
		"use an ensemble of small lattices: --lattices %u --rank %u",
		shape->rank, amount, text_count(1 << MAX_LATTICE_RANK).text,
		text_count(MAX_LATTICE_VERTICES).text, small.per_output, small.rank);
}

static int settle(void *values, bool cautious)
{
	struct lattice_settings *settings = values;

	/* A third vertex costs every packet half as much again. */
	if (cautious && !settings->vertices)
		settings->vertices = 2;

	struct lattice_shape asked = shape_for(settings, settings->rank ?: 1, 1);

	if (settings->dense && settings->rank > settings->dense)
		return fail("--rank %u is more than the %u outputs of --dense", settings->rank,
			    settings->dense);
	if (settings->best && !settings->dense && settings->rank > settings->best)
		return fail("--rank %u is more than the %u features of --best", settings->rank,
			    settings->best);
	for (size_t i = 0; i < settings->increasing.count; i++)
		if (strings_find(&settings->decreasing, settings->increasing.items[i]) >= 0)
			return fail("%s is in both --increasing and --decreasing",
				    settings->increasing.items[i]);
	return check_size(&asked, 1, settings->bits);
}

static int set_directions(const struct dataset *dataset, const struct strings *names, int direction,
			  struct course *course)
{
	const struct schema *schema = dataset->schema;
	const char *option = direction > 0 ? "--increasing" : "--decreasing";

	if (names->count && outputs_for_classes(dataset->n_classes) > 1)
		return fail("%s needs one score, and so two classes; there are %u", option,
			    dataset->n_classes);
	for (size_t i = 0; i < names->count; i++) {
		long input = schema_find(schema, names->items[i]);

		if (input < 0)
			return fail("%s: \"%s\" is not one of the model's features", option,
				    names->items[i]);
		if (schema->inputs[input].encoding == ENCODING_CATEGORY)
			return fail("%s: \"%s\" holds categories, which have no order", option,
				    names->items[i]);
		for (uint32_t k = 0; k < course->n_calibrators; k++)
			if (course->calibrators[k].term->input == input)
				course->calibrators[k].direction = direction;
	}
	return 0;
}

static void report(const struct training *training, const struct ensemble *ensemble)
{
	const struct lattice_shape *shape = &ensemble->shape;

	findings_add_count(training->findings, "features used", ensemble->n_calibrators);
	findings_add_count(training->findings, "lattices in all", count_lattices(ensemble));
	findings_add_count(training->findings, "vertices in all",
			   lattice_count_vertices(shape, ensemble->n_outputs));
}

static int fit(const struct training *training, struct model *model)
{
	const struct lattice_settings *settings = training->settings;
	const struct dataset *dataset = training->dataset;
	struct coding coding = { SCALING_BY_RANK, CODING_BITS, MAX_CATEGORIES_APART };
	uint32_t n_outputs = outputs_for_classes(dataset->n_classes);
	scoped(layer_free) struct layer coded = {};

	if (coding_fit(dataset, coding, &coded))
		return -1;

	scoped(course_free) struct course course = course_new(training, &coded, settings->knots);
	uint32_t n_features = MIN(settings->best ?: UINT32_MAX, course.n_calibrators);
	scoped(ensemble_free) struct ensemble ensemble = {
		.n_units = settings->dense,
		.shape = shape_for(settings, settings->dense ?: n_features, n_outputs),
		.n_outputs = n_outputs,
		.link = settings->loss == LOSS_SQUARED ? LINK_IDENTITY : logistic_link(n_outputs),
		.roughness = settings->roughness,
		.smoothing = settings->smoothing,
	};

	course.epochs = settings->epochs;
	course.learning_rate = settings->learning_rate;
	if (check_size(&ensemble.shape, n_outputs, settings->bits) ||
	    set_directions(dataset, &settings->increasing, 1, &course) ||
	    set_directions(dataset, &settings->decreasing, -1, &course) ||
	    course_choose_features(&course, n_features, &ensemble) ||
	    course_run(&course, &ensemble))
		return -1;

	*model = ensemble_to_model(&ensemble, dataset->schema->n_inputs, settings->bits);
	/* The squared loss aims at 0 for one class and 1 for the other. */
	if (settings->loss == LOSS_SQUARED && n_outputs == 1)
		*model->offsets = -0.5;
	report(training, &ensemble);
	return 0;
}

const struct trainer lattice_trainer = {
	.name = "lattice",
	.summary = "calibrated lattices, which can be monotonic",
	.settings = table,
	.settings_size = sizeof(struct lattice_settings),
	.settle = settle,
	.fit = fit,
	.attack_weight = 0.05,
	.sizes = (const char *const[]){ "lattices=4 rank=4", "lattices=8", "lattices=24", NULL },
};
