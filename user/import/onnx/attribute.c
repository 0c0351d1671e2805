// SPDX-License-Identifier: BSD-2-Clause
#include "import/onnx/graph.h"

static size_t element_size(int type)
{
	switch (type) {
	case ONNX__TENSOR_PROTO__DATA_TYPE__UINT8:
		return 1;
	case ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT:
	case ONNX__TENSOR_PROTO__DATA_TYPE__INT32:
		return 4;
	case ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE:
	case ONNX__TENSOR_PROTO__DATA_TYPE__INT64:
		return 8;
	default:
		return SIZE_MAX;
	}
}

static double get_element(struct reader *in, int type)
{
	switch (type) {
	case ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT:
		return real_of_bits(get_u32(in), sizeof(float));
	case ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE:
		return real_of_bits(get_u64(in), sizeof(double));
	case ONNX__TENSOR_PROTO__DATA_TYPE__INT32:
		return (int32_t)get_u32(in);
	case ONNX__TENSOR_PROTO__DATA_TYPE__INT64:
		return (double)(int64_t)get_u64(in);
	default:
		return *(const uint8_t *)get_bytes(in, 1);
	}
}

#define WIDEN(graph, from, n)                                              \
	({                                                                 \
		double *items_ = graph_allocate(graph, n, sizeof(double)); \
		for (size_t i_ = 0; i_ < (n); i_++)                        \
			items_[i_] = (double)(from)[i_];                   \
		(struct array){ items_, n };                               \
	})

struct array constant_numbers(struct graph *graph, const Onnx__TensorProto *constant)
{
	if (!constant)
		return (struct array){};
	if (constant->n_double_data)
		return (struct array){ constant->double_data, constant->n_double_data };
	if (constant->n_float_data)
		return WIDEN(graph, constant->float_data, constant->n_float_data);
	if (constant->n_int64_data)
		return WIDEN(graph, constant->int64_data, constant->n_int64_data);
	if (constant->n_int32_data && element_size(constant->data_type) != SIZE_MAX)
		return WIDEN(graph, constant->int32_data, constant->n_int32_data);

	struct reader in = { constant->raw_data.data, constant->raw_data.len };
	size_t count = in.left / element_size(constant->data_type);
	double *items = graph_allocate(graph, count, sizeof(*items));

	for (size_t i = 0; i < count; i++)
		items[i] = get_element(&in, constant->data_type);
	return (struct array){ items, count };
}

const Onnx__AttributeProto *attribute_find(const struct step *step, const char *name)
{
	for (size_t i = 0; i < step->node->n_attribute; i++)
		if (!strcmp(step->node->attribute[i]->name ?: "", name))
			return step->node->attribute[i];
	return NULL;
}

struct array attribute_numbers(const struct step *step, const char *name)
{
	autofree char *other_name = xasprintf("%s_as_tensor", name);
	const Onnx__AttributeProto *found =
		attribute_find(step, other_name) ?: attribute_find(step, name);

	if (!found)
		return (struct array){};
	if (found->n_floats)
		return WIDEN(step->graph, found->floats, found->n_floats);
	if (found->n_ints)
		return WIDEN(step->graph, found->ints, found->n_ints);
	return constant_numbers(step->graph, found->t);
}

double attribute_number(const struct step *step, const char *name, double absent)
{
	const Onnx__AttributeProto *found = attribute_find(step, name);

	return !found ? absent : found->has_f ? found->f : (double)found->i;
}

int attribute_choice(const char *name, ProtobufCBinaryData text, const char *const *choices)
{
	for (int i = 0; choices[i]; i++)
		if (text.len == strlen(choices[i]) && !memcmp(text.data, choices[i], text.len))
			return i;
	return fail("%s \"%.*s\" is not supported", name, (int)MIN(text.len, 64),
		    text.len ? (const char *)text.data : "");
}

int attribute_option(const struct step *step, const char *name, const char *const *choices)
{
	const Onnx__AttributeProto *found = attribute_find(step, name);

	if (!found || found->has_s)
		return found ? attribute_choice(name, found->s, choices) : 0;
	for (int i = 0; choices[i]; i++)
		if (found->i == i)
			return i;
	return fail("%s %lld is not supported", name, (long long)found->i);
}

bool is_along_a_row(const struct step *step, int default_axis)
{
	double axis = attribute_number(step, "axis", default_axis);

	return axis == 1 || axis == -1;
}
