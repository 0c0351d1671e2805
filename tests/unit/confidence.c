// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/test.h"

#include <math.h>

#include "model/bundle.h"

/* In thousandths of a margin, for 95%. */
static long lead_of(const char *kind, enum model_form form, enum link link, uint32_t n_margins)
{
	struct bundle bundle = {
		.pipeline = { .stages = &(struct stage){ .n_inputs = n_margins }, .n_stages = 1 },
		.scoring = { link, .scale = 1e-6 },
		.model.form = form,
		.notes = &(struct note){ MODEL_NOTE, (char *)kind },
		.n_notes = 1,
	};

	assert_true(bundle_has_confidence(&bundle));
	return lround((double)bundle_lead_at(&bundle, 0.95) / 1000);
}

static void each_kind_of_margin_has_its_own_lead(void **state)
{
	assert_int_equal(lead_of("boost", MODEL_TREES, LINK_SIGMOID, 1), 2944);
	assert_int_equal(lead_of("tree", MODEL_TREES, LINK_IDENTITY, 1), 450);
	assert_int_equal(lead_of("tree", MODEL_TREES, LINK_IDENTITY, 3), 900);
	assert_int_equal(lead_of("svm", MODEL_LAYERS, LINK_IDENTITY, 1), 900);
	assert_int_equal(lead_of("svm", MODEL_LAYERS, LINK_IDENTITY, 3), 1800);
	/* As a partition. */
	assert_int_equal(lead_of("svm", MODEL_TREES, LINK_IDENTITY, 1), 450);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_margin_has_its_own_lead),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
