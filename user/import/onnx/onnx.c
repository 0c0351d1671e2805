// SPDX-License-Identifier: BSD-2-Clause
/* ONNX-ML: one tree ensemble, linear model or network, with steps before it and after it. */
#include "import/onnx/graph.h"

/* Constants, and the inputs and outputs of the graph and its nodes: a few for each feature. */
#define MAX_GRAPH_PARTS 16384
/* How much memory unpacking may ask for in all, for each byte of the file and at the most. */
#define MAX_EXPANSION 64
#define MAX_UNPACKED_BYTES (8UL << 30)

#define ANYTHING (~0U)
#define RESULTS (MEANS_SCORES | MEANS_CHOICE | MEANS_LABEL)

static operator_runner pass_on, cast_result, reshape_features, flatten;

static const struct known {
	const char *name;
	/* What its first input may mean. */
	unsigned int meanings;
	operator_runner *run;
} operators[] = {
	{ "Abs", MEANS_SCORES, run_abs },
	{ "Add", MEANS_FEATURES, adjust_features },
	{ "Add", MEANS_SCORES, shift_scores },
	{ "ArgMax", MEANS_SCORES, run_argmax },
	{ "ArrayFeatureExtractor", MEANS_CONSTANT, pick_label },
	{ "ArrayFeatureExtractor", MEANS_FEATURES, pick_features },
	{ "ArrayFeatureExtractor", MEANS_SCORES, pick_scores },
	{ "BatchNormalization", MEANS_SCORES, run_batch_normalization },
	{ "Cast", MEANS_FEATURES, cast_features },
	{ "Cast", RESULTS, cast_result },
	{ "Concat", MEANS_FEATURES, run_concat },
	{ "Concat", MEANS_OPPOSITE, join_scores },
	{ "Div", MEANS_FEATURES, adjust_features },
	{ "Div", MEANS_SCORES, scale_scores },
	{ "Exp", MEANS_SCORES, run_link },
	{ "Flatten", MEANS_FEATURES | MEANS_SCORES, flatten },
	{ "Gemm", MEANS_FEATURES | MEANS_SCORES, run_product },
	{ "Identity", ANYTHING, pass_on },
	{ "Imputer", MEANS_FEATURES, run_imputer },
	{ "LinearClassifier", MEANS_FEATURES, run_linear_classifier },
	{ "LinearRegressor", MEANS_FEATURES, run_linear_regressor },
	{ "MatMul", MEANS_FEATURES | MEANS_SCORES, run_product },
	{ "Mul", MEANS_FEATURES, adjust_features },
	{ "Mul", MEANS_SCORES, scale_scores },
	{ "Normalizer", MEANS_SCORES, run_normalizer },
	{ "ReduceSum", MEANS_SCORES, sum_scores },
	{ "Relu", MEANS_SCORES, run_activation },
	{ "Reshape", MEANS_FEATURES, reshape_features },
	{ "Reshape", RESULTS, pass_on },
	{ "SVMClassifier", MEANS_FEATURES, run_svm_classifier },
	{ "SVMRegressor", MEANS_FEATURES, run_svm_regressor },
	{ "Scaler", MEANS_FEATURES, run_scaler },
	{ "Sigmoid", MEANS_SCORES, run_link },
	{ "Softmax", MEANS_SCORES, run_link },
	{ "Sub", MEANS_CONSTANT, subtract_scores },
	{ "Sub", MEANS_FEATURES, adjust_features },
	{ "Tanh", MEANS_SCORES, run_activation },
	{ "TreeEnsemble", MEANS_FEATURES, run_tree_ensemble },
	{ "TreeEnsembleClassifier", MEANS_FEATURES, run_tree_classifier },
	{ "TreeEnsembleRegressor", MEANS_FEATURES, run_tree_regressor },
	{ "ZipMap", MEANS_SCORES, pass_on },
};

void *graph_allocate(struct graph *graph, size_t count, size_t size)
{
	return *append(graph->scratch, graph->n_scratch) = xcalloc(count, size);
}

static void graph_free(struct graph *graph)
{
	for (size_t i = 0; i < graph->n_scratch; i++)
		free(graph->scratch[i]);
	free(graph->scratch);
	free(graph->tensors);
}

static struct tensor find_tensor(const struct graph *graph, const char *name)
{
	for (size_t i = 0; i < graph->n_tensors; i++)
		if (!strcmp(graph->tensors[i].name ?: "", name ?: ""))
			return graph->tensors[i];
	return (struct tensor){};
}

struct tensor step_input(const struct step *step, size_t index)
{
	return index < step->node->n_input ? find_tensor(step->graph, step->node->input[index]) :
					     (struct tensor){};
}

void step_output(const struct step *step, size_t index, struct tensor tensor)
{
	if (index >= step->node->n_output)
		return;
	tensor.name = step->node->output[index];
	*append(step->graph->tensors, step->graph->n_tensors) = tensor;
}

void step_output_scores(const struct step *step, size_t index)
{
	step_output(
		step, index,
		(struct tensor){ .meaning = MEANS_SCORES, .revision = ++step->graph->revision });
}

static int pass_on(const struct step *step)
{
	step_output(step, 0, step->in);
	return 0;
}

static int cast_result(const struct step *step)
{
	double to = attribute_number(step, "to", 0);

	if (step->in.meaning == MEANS_SCORES && to != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT &&
	    to != ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE)
		return fail("it makes something other than a float of the scores");
	return pass_on(step);
}

static int reshape_features(const struct step *step)
{
	struct array shape = step_input(step, 1).numbers;

	if (shape.count != 2 || shape.items[1] != step->in.n_terms)
		return fail("it changes what a row is");
	return pass_on(step);
}

static int flatten(const struct step *step)
{
	return is_along_a_row(step, 1) ? pass_on(step) : fail("it changes what a row is");
}

static const struct known *find_operator(const Onnx__NodeProto *node, unsigned int meanings)
{
	bool standard = !node->domain || !*node->domain || !strcmp(node->domain, "ai.onnx") ||
			!strcmp(node->domain, "ai.onnx.ml");

	for (size_t i = 0; i < ARRAY_SIZE(operators) && standard; i++)
		if (!strcmp(operators[i].name, node->op_type ?: "") &&
		    operators[i].meanings & meanings)
			return &operators[i];
	return fail_null(
		"the operator %s is not supported%s\n"
		"xdpml compiles one tree ensemble, linear model or MLP, after scaling or imputing",
		node->op_type ?: "without a name", meanings == ANYTHING ? "" : " in that place");
}

/* Marks a node's outputs as unused if an input is. */
static bool skip_unused(const struct step *step)
{
	bool unused = false;

	for (size_t i = 0; i < step->node->n_input; i++)
		unused |= step_input(step, i).meaning == MEANS_UNUSED;
	for (size_t i = 0; i < step->node->n_output && unused; i++)
		step_output(step, i, (struct tensor){ .meaning = MEANS_UNUSED });
	return unused;
}

static int run_node(struct graph *graph, const Onnx__NodeProto *node)
{
	struct step step = { .graph = graph, .node = node };

	if (graph->draft->pairwise && skip_unused(&step))
		return 0;
	step.in = step_input(&step, 0);

	const struct known *known = find_operator(node, step.in.meaning);

	if (!known)
		return -1;
	if (step.in.revision && step.in.revision != graph->revision)
		return fail("the scores are used in two ways; export one of them");
	return known->run(&step) ? fail_in("%s", known->name) : 0;
}

/* For an input of no stated width: as many features as the trees or the weights need. */
static int64_t infer_width(struct graph *graph, const Onnx__GraphProto *proto)
{
	double width = 0;

	for (size_t i = 0; i < proto->n_node; i++) {
		struct step step = { .graph = graph, .node = proto->node[i] };
		struct array tested = attribute_numbers(&step, "nodes_featureids");
		size_t n_weights = attribute_numbers(&step, "coefficients").count;

		for (size_t j = 0; j < tested.count; j++)
			width = MAX(width, tested.items[j] + 1);
		n_weights /= MAX(attribute_numbers(&step, "intercepts").count, 1);
		width = MAX(width, (double)MAX(n_weights, attribute_numbers(&step, "scale").count));
	}
	return is_index(width, INT32_MAX) ? (int64_t)width : INT32_MAX;
}

static bool is_number_type(int type)
{
	return type == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT ||
	       type == ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE ||
	       (type >= ONNX__TENSOR_PROTO__DATA_TYPE__UINT8 &&
		type <= ONNX__TENSOR_PROTO__DATA_TYPE__INT64);
}

/* An input that is one column wide gives that column its name. */
static int add_input(struct graph *graph, const Onnx__GraphProto *proto,
		     const Onnx__ValueInfoProto *input)
{
	bool is_tensor =
		input->type && input->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
	const Onnx__TypeProto__Tensor *type = is_tensor ? input->type->tensor_type : NULL;
	size_t rank = type && type->shape ? type->shape->n_dim : 0;
	const Onnx__TensorShapeProto__Dimension *last = rank ? type->shape->dim[rank - 1] : NULL;
	bool stated = last &&
		      last->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
		      last->dim_value > 0;
	struct draft *draft = graph->draft;
	uint32_t first = draft->n_columns;

	if (!type || !is_number_type(type->elem_type) || rank > 2)
		return fail("it is not a table of floats, doubles or integers");
	if (!stated && first)
		return fail("its width is not stated");

	bool narrow = type->elem_type != ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE;

	if (draft_add_columns(draft, stated ? last->dim_value : infer_width(graph, proto),
			      narrow ? ENCODING_FLOAT32 : ENCODING_FLOAT64))
		return -1;

	struct tensor *tensor = append(graph->tensors, graph->n_tensors);

	*tensor = (struct tensor){ input->name, MEANS_FEATURES, .n_terms = draft->n_columns - first,
				   .narrow = narrow };
	tensor->whole = narrow && type->elem_type != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
	tensor->terms = graph_allocate(graph, tensor->n_terms, sizeof(*tensor->terms));
	for (uint32_t i = 0; i < tensor->n_terms; i++)
		tensor->terms[i] = first + i;
	if (tensor->n_terms == 1 && input->name)
		draft->columns[first].name = xstrdup(input->name);
	return 0;
}

static int run_graph(struct graph *graph, const Onnx__GraphProto *proto)
{
	size_t n_parts = proto->n_input + proto->n_output + proto->n_initializer;
	bool gives_result = false;

	for (size_t i = 0; i < proto->n_node; i++)
		n_parts += proto->node[i]->n_input + MAX(proto->node[i]->n_output, 1);
	if (n_parts > MAX_GRAPH_PARTS)
		return fail("the graph has more than the limit of %d parts", MAX_GRAPH_PARTS);
	for (size_t i = 0; i < proto->n_node; i++) {
		const struct known *known = find_operator(proto->node[i], ANYTHING);

		if (!known)
			return -1;
		/* What follows it may well be unused. */
		if (known->run == run_svm_classifier)
			break;
	}

	for (size_t i = 0; i < proto->n_initializer; i++)
		if (proto->initializer[i]->data_location ==
		    ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
			return fail("its weights are in another file\n"
				    "export with external_data=False, or join the two with "
				    "onnx.save(onnx.load(FILE), FILE)");
	for (size_t i = 0; i < proto->n_initializer; i++)
		*append(graph->tensors, graph->n_tensors) = (struct tensor){
			proto->initializer[i]->name,
			MEANS_CONSTANT,
			.constant = proto->initializer[i],
			.numbers = constant_numbers(graph, proto->initializer[i]),
		};
	/* Old files list their constants as inputs too. */
	for (size_t i = 0; i < proto->n_input; i++)
		if (!find_tensor(graph, proto->input[i]->name).meaning &&
		    add_input(graph, proto, proto->input[i]))
			return fail_in("input \"%s\"", proto->input[i]->name ?: "");
	for (size_t i = 0; i < proto->n_node; i++)
		if (run_node(graph, proto->node[i]))
			return -1;

	for (size_t i = 0; i < proto->n_output; i++) {
		struct tensor output = find_tensor(graph, proto->output[i]->name);

		gives_result |=
			output.meaning & (MEANS_LABEL | MEANS_CHOICE) ||
			(output.meaning == MEANS_SCORES && output.revision == graph->revision);
	}
	return gives_result ? 0 : fail("no output of the graph is a model's label or scores");
}

/* Merging repeated messages can take time and memory far beyond the file's size. */
static void *allocate_within(void *budget, size_t size)
{
	size_t *left = budget;

	if (size > *left)
		return NULL;
	*left -= size;
	return xrealloc(NULL, size, 1);
}

static void release(void *budget, void *memory)
{
	free(memory);
}

/* Protobuf has no magic number, but every writer puts field 1, the small ir_version, first. */
static bool recognises(const uint8_t *data, size_t len)
{
	return len > 2 && data[0] == 0x08 && data[1] < 0x80;
}

static int read_file(struct draft *draft, const uint8_t *data, size_t len, uint32_t rounds)
{
	size_t budget = MIN(MAX_EXPANSION * len + (1 << 20), MAX_UNPACKED_BYTES);
	ProtobufCAllocator allocator = { allocate_within, release, &budget };
	scoped(graph_free) struct graph graph = { .draft = draft };

	if (rounds && rounds != ALL_ROUNDS)
		return fail("the format has no rounds for --rounds to choose");

	Onnx__ModelProto *file = onnx__model_proto__unpack(&allocator, len, data);
	int result = file && file->graph ? run_graph(&graph, file->graph) :
					   fail("the file is damaged or cut short");

	if (!result)
		draft->origin = xasprintf("ONNX from %.40s %.20s", file->producer_name ?: "",
					  file->producer_version ?: "");
	onnx__model_proto__free_unpacked(file, &allocator);
	return result;
}

const struct importer onnx_importer = { "ONNX", recognises, read_file };
