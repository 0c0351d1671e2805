// SPDX-License-Identifier: BSD-2-Clause
#include "lib/model.h"

#include <math.h>

const char *xdpml_version(void)
{
	return XDPML_VERSION;
}

const char *xdpml_error(void)
{
	return error_message();
}

struct xdpml_model *xdpml_model_load(const char *path)
{
	autofree struct xdpml_model *model = xcalloc(1, sizeof(*model));

	if (bundle_load(&model->bundle, path))
		return NULL;
	model->path = realpath(path, NULL) ?: xstrdup(path);
	model->engine = engine_new(&model->bundle.pipeline);
	model->fill_keys = keys_choose_filler();
	model->batch = batch_new(&model->bundle.pipeline);
	model->categories = xcalloc(model->bundle.schema.n_inputs, sizeof(*model->categories));
	return take(model);
}

void xdpml_model_free(struct xdpml_model *model)
{
	if (!model)
		return;
	for (size_t i = 0; i < model->bundle.schema.n_inputs; i++)
		dictionary_free(&model->categories[i]);
	free(model->categories);
	batch_free(&model->batch);
	engine_free(model->engine);
	bundle_free(&model->bundle);
	free(model->path);
	free(model);
}

size_t xdpml_feature_count(const struct xdpml_model *model)
{
	return model->bundle.schema.n_inputs;
}

const char *xdpml_feature_name(const struct xdpml_model *model, size_t feature)
{
	if (feature >= model->bundle.schema.n_inputs)
		return fail_null("the model has no feature %zu", feature);
	return model->bundle.schema.inputs[feature].name;
}

size_t xdpml_class_count(const struct xdpml_model *model)
{
	return model->bundle.n_classes;
}

const char *xdpml_class_name(const struct xdpml_model *model, size_t index)
{
	if (index >= model->bundle.n_classes)
		return fail_null("the model has no class %zu", index);
	return model->bundle.classes[index].name;
}

double xdpml_category(struct xdpml_model *model, size_t feature, const char *text)
{
	if (feature >= model->bundle.schema.n_inputs)
		return NAN;

	long place = dictionary_find(&model->categories[feature],
				     &model->bundle.schema.inputs[feature].categories, text, true);

	return place < 0 ? NAN : (double)place;
}
