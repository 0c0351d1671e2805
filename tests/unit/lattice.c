// SPDX-License-Identifier: BSD-2-Clause
/* Lattices against their textbook formulas, and their gradients against finite differences. */
#include "tests/support/test.h"

#include <math.h>

#include "lower/lower.h"
#include "tests/support/oracle.h"
#include "tests/support/random_lattice.h"
#include "train/coding.h"
#include "train/lattice/course.h"

#define FEATURES 4
#define ROWS 60

static void assert_near(double got, double wanted, double slack)
{
	if (!(fabs(got - wanted) <= slack))
		fail_msg("%.12g is not within %g of %.12g", got, slack, wanted);
}

static int digit(const struct lattice_shape *shape, size_t vertex, uint32_t axis)
{
	return (int)(vertex / lattice_stride(shape, axis) % shape->side);
}

/*
 * A vertex's weight, with no cell found and nothing sorted. In a cell the hypercube's is the
 * product of x^v (1 - x)^(1 - v). The simplex's is the hat function of Freudenthal's triangulation.
 */
static double vertex_weight(const struct lattice_shape *shape, size_t vertex, const double *x)
{
	double product = 1, ahead = 0, behind = 0;

	for (uint32_t d = 0; d < shape->rank; d++) {
		double distance = x[shape->axes[d]] - digit(shape, vertex, d);

		product *= fmax(1 - fabs(distance), 0);
		ahead = fmax(ahead, distance);
		behind = fmax(behind, -distance);
	}
	return shape->interpolation == INTERPOLATE_HYPERCUBE ? product :
							       fmax(1 - ahead - behind, 0);
}

static void expect_formula(struct bundle *bundle, struct random *random)
{
	const struct pipeline *pipeline = &bundle->pipeline;
	const struct stage *stage = pipeline_decision(pipeline) - 1;
	const struct lattice_shape *shape = &stage->lattice.shape;
	autofree double *vertices = xcalloc(lattice_size(shape), sizeof(double));
	struct layer layer = { LAYER_LATTICE, stage->n_inputs, 1,
			       .lattice = { *shape, vertices, (double[]){ 0 } } };
	scoped(batch_free) struct batch batch = batch_new(pipeline);

	for (size_t v = 0; v < lattice_size(shape); v++)
		vertices[v] = stage->lattice.vertices[v];
	random_batch(bundle, &batch, random);
	batch.n_rows = 24;
	oracle_run(pipeline, &batch);
	for (size_t row = 0; row < batch.n_rows; row++) {
		double x[FEATURE_COUNT], wanted = 0, got;

		for (size_t i = 0; i < stage->n_inputs; i++)
			x[i] = range_code(&pipeline->stages[i].range,
					  batch.keys[i * BATCH_ROWS + row]) /
			       (double)LATTICE_STEP;
		for (size_t v = 0; v < lattice_size(shape); v++)
			wanted += vertices[v] * vertex_weight(shape, v, x);

		layer_apply(&layer, x, &got);
		assert_near(got, wanted, 1e-8);
		assert_near((double)(batch.margins[row] - *stage->lattice.bias),
			    wanted * LATTICE_STEP,
			    shape->interpolation == INTERPOLATE_SIMPLEX ? 1e-6 : shape->rank);
	}
}

static void reals_and_integers_follow_the_formulas(void **state)
{
	for (uint64_t seed = 0; seed < 40; seed++) {
		struct random random = { seed };
		struct lattice_shape shape = random_lattice_shape(&random);

		shape.per_output = 1;

		scoped(bundle_free) struct bundle bundle =
			random_lattice_bundle(shape, 1, 0, &random);

		expect_formula(&bundle, &random);
	}
}

static void penalties_follow_their_definitions(void **state)
{
	struct lattice_shape shape = { .rank = 3, .side = 3 };
	scoped(grid_free) struct grid grid = grid_new(&shape);
	double x[27], gradient[27] = {}, scratch[54], edges = 0, faces = 0;
	struct random random = { 1 };

	for (size_t v = 0; v < 27; v++)
		x[v] = random_fraction(&random);
	for (size_t v = 0; v < 27; v++) {
		for (uint32_t d = 0; d < 3; d++) {
			size_t a = grid.strides[d];

			if (digit(&shape, v, d) == 2)
				continue;
			edges += pow(x[v + a] - x[v], 2);
			for (uint32_t e = 0, b = 1; e < d; e++, b *= 3)
				if (digit(&shape, v, e) < 2)
					faces += pow((x[v + a + b] - x[v + b]) - (x[v + a] - x[v]),
						     2);
		}
	}
	assert_near(add_roughness(&grid, (struct roughness){ 27, 0 }, x, gradient, scratch), edges,
		    1e-9);
	assert_near(add_roughness(&grid, (struct roughness){ 0, 27 }, x, gradient, scratch), faces,
		    1e-9);
}

/* Two numbers, one that may be missing, and a category. */
struct scene {
	struct bundle bundle;
	struct dataset dataset;
	struct training training;
	struct layer coding;
	struct course course;
	struct ensemble ensemble;
};

static void scene_free(struct scene *scene)
{
	ensemble_free(&scene->ensemble);
	course_free(&scene->course);
	layer_free(&scene->coding);
	dataset_free(&scene->dataset);
	bundle_free(&scene->bundle);
}

static void add_rows(struct scene *scene, uint32_t n_classes, struct random *random)
{
	struct schema *schema = &scene->bundle.schema;

	schema_add_feature(schema, FEATURE_IP_LEN);
	schema_add(schema, "real", ENCODING_FLOAT64);
	schema_add(schema, "gappy", ENCODING_FLOAT32);
	assert_int_equal(
		strings_add_list(&schema_add(schema, "kind", ENCODING_CATEGORY)->categories,
				 "a,b,c", ","),
		0);
	scene->dataset = dataset_new(schema);
	for (uint32_t row = 0; row < ROWS; row++) {
		int64_t keys[FEATURES];

		keys[0] = (int64_t)random_below(random, 1500);
		keys[1] = key_of_float64(random_fraction(random) - 0.5);
		keys[2] = key_of_float32(row % 5 ? (float)random_below(random, 9) : NAN);
		keys[3] = (int64_t)random_below(random, 4);
		dataset_add(&scene->dataset, keys, 1, row % n_classes, 1);
	}
}

/* The seed's bits choose among the kinds of ensemble. Its parameters are random. */
static void scene_start(struct scene *scene, uint32_t seed)
{
	struct ensemble *ensemble = &scene->ensemble;
	struct random random = { seed };

	*ensemble = (struct ensemble){
		.shape = { seed & 1, FEATURES, 2 + (seed >> 1 & 1), 2 },
		.n_units = seed & 4 ? 5 : 0,
		.n_outputs = seed & 8 ? 3 : 1,
		.link = seed & 16 ? LINK_IDENTITY :
			seed & 8  ? LINK_SOFTMAX :
				    LINK_SIGMOID,
		.roughness = { 0.3, 0.2 },
		.smoothing = 0.1,
	};
	add_rows(scene, MAX(ensemble->n_outputs, 2), &random);
	scene->training = (struct training){ .dataset = &scene->dataset, .seed = seed };
	assert_int_equal(coding_fit(&scene->dataset, (struct coding){}, &scene->coding), 0);
	scene->course = course_new(&scene->training, &scene->coding, 5);
	assert_int_equal(course_choose_features(&scene->course, FEATURES, ensemble), 0);
	ensemble_start(ensemble, &random);
	for (size_t i = 0; i < ensemble->n_parameters; i++)
		ensemble->parameters[i] = i < ensemble->first_weight ?
						  (0.01 + 0.98 * random_fraction(&random)) *
							  grid_top(&ensemble->shape) :
						  random_fraction(&random) - 0.5;
}

static double learn(struct scene *scene, size_t row, double *gradient)
{
	uint16_t codes[FEATURES];

	for (size_t i = 0; i < FEATURES; i++)
		codes[i] = scene->ensemble.calibrators[i].codes[row];
	return ensemble_learn(&scene->ensemble, codes, dataset_label(&scene->dataset, row), 0.25,
			      gradient);
}

static double objective(struct scene *scene, double *gradient)
{
	double sum = ensemble_add_penalty(&scene->ensemble, gradient);

	for (size_t row = 0; row < 8; row++)
		sum += learn(scene, row, gradient);
	return sum;
}

static void gradients_match_finite_differences(void **state)
{
	const double nudge = 1e-7;

	for (uint32_t seed = 0; seed < 32; seed++) {
		scoped(scene_free) struct scene scene = {};

		scene_start(&scene, seed);

		size_t count = scene.ensemble.n_parameters;
		autofree double *gradient = xcalloc(count, sizeof(double));
		autofree double *unused = xcalloc(count, sizeof(double));

		scene.ensemble.votes[1] = seed % 3;
		objective(&scene, gradient);
		for (size_t i = 0; i < count; i++) {
			double *parameter = &scene.ensemble.parameters[i], was = *parameter, rise;

			*parameter = was + nudge;
			rise = objective(&scene, unused);
			*parameter = was - nudge;
			rise -= objective(&scene, unused);
			*parameter = was;
			assert_near(gradient[i], rise / (2 * nudge), 1e-6);
		}
	}
}

static void what_was_trained_is_stored_and_lowered(void **state)
{
	for (uint32_t seed = 0; seed < 16; seed++) {
		scoped(scene_free) struct scene scene = {};
		scoped(bundle_free) struct bundle bundle = {};

		scene_start(&scene, seed);
		scene.bundle.model = ensemble_to_model(&scene.ensemble, FEATURES, 4 + seed % 13);
		for (uint32_t i = 0; i < scene.dataset.n_classes; i++)
			bundle_add_class(&scene.bundle, (char[]){ (char)('a' + i), 0 });
		assert_int_equal(bundle_lower(&scene.bundle), 0);

		scoped(buffer_free) struct buffer file = bundle_encode(&scene.bundle);
		autofree double *unused = xcalloc(scene.ensemble.n_parameters, sizeof(double));
		scoped(batch_free) struct batch batch = batch_new(&scene.bundle.pipeline);

		assert_int_equal(bundle_decode(&bundle, file.data, file.len), 0);
		for (; batch.n_rows < ROWS; batch.n_rows++)
			dataset_keys(&scene.dataset, batch.n_rows, batch.keys + batch.n_rows,
				     BATCH_ROWS);
		oracle_run(&bundle.pipeline, &batch);
		for (size_t row = 0; row < ROWS; row++) {
			double margins[3];

			learn(&scene, row, unused);
			model_predict(&bundle.model, batch.keys + row, BATCH_ROWS, margins);
			for (size_t j = 0; j < bundle.model.n_outputs; j++) {
				assert_near(margins[j], scene.ensemble.margins[j], 1e-9);
				assert_near((double)batch.margins[j * BATCH_ROWS + row] *
						    bundle.scoring.scale,
					    margins[j], bundle.scoring.error);
			}
		}
		assert_true(bundle.scoring.error < 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reals_and_integers_follow_the_formulas),
		cmocka_unit_test(penalties_follow_their_definitions),
		cmocka_unit_test(gradients_match_finite_differences),
		cmocka_unit_test(what_was_trained_is_stored_and_lowered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
