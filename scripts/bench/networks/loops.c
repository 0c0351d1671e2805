// SPDX-License-Identifier: BSD-2-Clause
#include "scripts/bench/networks/loops.h"

#include <inttypes.h>

#include "pipeline/activation.h"
#include "scripts/bench/xdp/rivals.h"

/* Register n of the pipeline is r[n], in the slots. */
struct writer {
	FILE *out;
	const struct bundle *bundle;
	bool unrolled;
};

static void begin_array(const struct writer *w, const char *type, const char *name)
{
	fprintf(w->out, "static %s %s %s[] = {", w->unrolled ? "const" : "volatile", type, name);
}

static void begin_loop(const struct writer *w, char index, uint32_t count)
{
	fprintf(w->out, "#pragma %s\nfor (__u64 %c = 0; %c < %u; %c++) {\n",
		w->unrolled ? "unroll" : "nounroll", index, index, count, index);
}

static void write_coding(const struct writer *w, const struct stage *stage)
{
	for (uint32_t i = 0; i < stage->n_inputs; i++) {
		const struct stage *range = pipeline_writer(&w->bundle->pipeline, stage->inputs[i]);
		enum feature feature = w->bundle->schema.inputs[range->inputs[0]].feature;
		uint32_t output = stage->lookup.reads[i].first_output;
		bool adds = i && stage->lookup.reads[i - 1].first_output == output;

		fputs("{ static volatile __s32 table[] = {", w->out);
		for (int64_t value = 0; value < 1 << 8 * feature_info[feature].size; value++)
			fprintf(w->out, "%d,",
				(int32_t)*lookup_row(lookup_table_of(stage, i),
						     range_code(&range->range, value)));
		fprintf(w->out, "};\nr[%u] %s table[f->%s]; }\n", stage->first_output + output,
			adds ? "|=" : "=", rival_member(feature));
	}
}

/* The plain loop runs over all of the layer before, and the units that were cut out weigh 0. */
static void write_dense(const struct writer *w, const struct stage *stage)
{
	struct activation activation = activation_after(stage);
	uint32_t first = stage->inputs[0], count = stage->inputs[stage->n_inputs - 1] + 1 - first;

	begin_array(w, "__s32", "weights");
	for (size_t j = 0; j < stage->n_outputs; j++)
		for (size_t place = 0, i = 0; place < count; place++)
			fprintf(w->out, "%" PRId64 ",",
				stage->inputs[i] == first + place ?
					stage->dense.weights[i++ * stage->n_outputs + j] :
					0);
	fputs("};\n", w->out);
	begin_array(w, "__s32", "ends");
	for (uint32_t j = 0; j < stage->n_outputs; j++)
		fprintf(w->out, "%" PRId64 ", %u,",
			stage->dense.bias[j] + activation_element(activation, j).addend,
			activation_element(activation, j).shift);
	fputs("};\n", w->out);

	begin_loop(w, 'j', stage->n_outputs);
	fputs("__s32 sum = ends[2 * j];\n", w->out);
	begin_loop(w, 'i', count);
	fprintf(w->out, "sum += r[%u + i] * weights[j * %u + i];\n}\n", first, count);
	if (activation.alu)
		fprintf(w->out,
			"sum >>= ends[2 * j + 1];\n"
			"sum &= ~sign(sum);\nsum -= %1$d;\nsum &= sign(sum);\nsum += %1$d;\n",
			(int)activation_element(activation, 0).clamp.hi);
	fprintf(w->out, "r[%u + j] = sum;\nasm volatile(\"\" ::: \"memory\");\n}\n",
		activation_last(activation, stage)->first_output);
}

/* Words are taken two at a time. A missing half is 0, and is given weights that never match. */
static void write_xnor(const struct writer *w, const struct stage *stage)
{
	const struct xnor_stage *xnor = &stage->xnor;
	uint32_t n_pairs = howmany(stage->n_inputs, 2);

	begin_array(w, "__u64", "weights");
	for (size_t j = 0; j < xnor->n_units; j++)
		for (size_t i = 0, at = j * stage->n_inputs; i < stage->n_inputs; i += 2)
			fprintf(w->out, "0x%08x%08x,",
				i + 1 < stage->n_inputs ? ~xnor->weights[at + i + 1] : 0,
				~xnor->weights[at + i]);
	fputs("};\n", w->out);
	begin_array(w, "__s32", "bias");
	for (uint32_t j = 0; j < xnor->n_units; j++)
		fprintf(w->out, "%d,", xnor->bias[j]);
	fputs("};\nvolatile __u64 *x = (void *)(workspace + 1) + 4096;\n", w->out);
	for (uint32_t i = 0; i < stage->n_inputs; i += 2)
		fprintf(w->out, "x[%u] = (__u32)r[%u] | (__u64)r[%u] << 32 & -%dULL;\n", i / 2,
			stage->inputs[i], stage->inputs[i] + 1, i + 1 < stage->n_inputs);
	for (uint32_t j = 0; j < stage->n_outputs; j++)
		fprintf(w->out, "r[%u] = 0;\n", stage->first_output + j);

	begin_loop(w, 'j', xnor->n_units);
	fputs("__s32 sum = bias[j];\n", w->out);
	begin_loop(w, 'i', n_pairs);
	fprintf(w->out, "__u64 m = x[i] ^ weights[j * %u + i];\nsum += %s;\n}\n", n_pairs,
		w->unrolled ?
			"__builtin_popcountll(m)" :
			"ones[m & 65535] + ones[m >> 16 & 65535] + ones[m >> 32 & 65535] + ones[m >> 48]");
	fprintf(w->out,
		xnor->signs ? "r[%u + j / 32] |= (__u32)hide(-sum) >> 31 << j %% 32;\n}\n" :
			      "r[%u + j] = sum;\n}\n",
		stage->first_output);
}

void loops_write(FILE *out, const struct bundle *bundle, bool unrolled)
{
	const struct stage *decision = pipeline_decision(&bundle->pipeline);
	struct writer w = { out, bundle, unrolled };

	/* Unless values are hidden from it, clang turns masks back into branches. */
	fputs("#define hide(x) ({ __s32 hidden = (x); asm(\"\" : \"+r\"(hidden)); hidden; })\n"
	      "#define sign(x) hide((x) >> 31)\n"
	      "__s32 *r = (void *)(workspace + 1);\nstatic volatile __u8 ones[] = {",
	      out);
	for (int value = 0; value <= UINT16_MAX; value++)
		fprintf(out, "%d,", __builtin_popcount(value));
	fputs("};\n", out);
	for (const struct stage *stage = bundle->pipeline.stages; stage < decision; stage++) {
		fputs("{\n", out);
		if (stage->kind == STAGE_LOOKUP)
			write_coding(&w, stage);
		else if (stage->kind == STAGE_DENSE)
			write_dense(&w, stage);
		else if (stage->kind == STAGE_XNOR)
			write_xnor(&w, stage);
		fputs("asm volatile(\"\" ::: \"memory\");\n}\n", out);
	}
	if (decision->n_inputs == 1)
		fprintf(out, "return r[%u] + %" PRId64 " > 0;\n", decision->inputs[0],
			decision->decide.offsets[0]);
	else
		fprintf(out, "return r[%u] > r[%u];\n", decision->inputs[1], decision->inputs[0]);
}
