// SPDX-License-Identifier: BSD-2-Clause
#include "xdp/emit/shortcut.h"

#include "headers/wire.h"
#include "xdp/emit/graft.h"

#define FEATURES(first, last) ((UINT64_C(2) << FEATURE_##last) - (UINT64_C(1) << FEATURE_##first))
#define FRAGMENT_AND_ICMP (FEATURES(IP_MF, IP_FRAG_OFFSET) | FEATURES(ICMP_TYPE, ICMP_CODE))

#define FREE (-1)

/* What most floods are made of. Each field is tested, so nothing rests on the parser's habits. */
static const struct kind {
	int32_t proto;
	uint64_t zeros;
} kinds[SHORTCUTS] = {
	{ PROTO_TCP, FRAGMENT_AND_ICMP | FEATURES(PAYLOAD_LEN, PAYLOAD_7) },
	{ PROTO_UDP, FRAGMENT_AND_ICMP | FEATURES(TCP_FLAGS, TCP_HDR_LEN) },
};

static int32_t value_in(const struct kind *kind, const struct input *input)
{
	if (input->encoding != ENCODING_FEATURE)
		return FREE;
	if (input->feature == FEATURE_IP_PROTO)
		return kind->proto;
	return input->feature <= FEATURE_PAYLOAD_7 && kind->zeros >> input->feature & 1 ? 0 : FREE;
}

/* Narrows an input's side of the box to the one code that this kind of packet has, if it does. */
static void fix_code(struct shortcut *shortcut, const struct emitter *e, const struct kind *kind,
		     uint32_t reg, struct span *side)
{
	const struct stage *range = unstored_range(e, reg);
	int32_t value = range ? value_in(kind, &e->schema->inputs[range->inputs[0]]) : FREE;

	if (value == FREE || shortcut->n_fixed == ARRAY_SIZE(shortcut->fixed))
		return;
	shortcut->fixed[shortcut->n_fixed++] = (struct fixed_input){ range->inputs[0], value };
	side->lo = side->hi = range_code(&range->range, value);
}

/* A layout's work is about its leaves times its inputs. */
static uint64_t work_of(const struct stage *forest)
{
	uint64_t leaves = 0;

	for (uint32_t i = 0; i < forest->forest.n_trees; i++)
		leaves += tree_leaves(&forest->forest.trees[i].tree);
	return leaves * forest->n_inputs;
}

bool shortcut_make(struct shortcut *shortcut, const struct emitter *e, const struct stage *forest,
		   uint32_t kind)
{
	autofree struct span *sides = stage_domains(e->pipeline, forest);

	for (uint32_t i = 0; i < forest->n_inputs; i++)
		fix_code(shortcut, e, &kinds[kind], forest->inputs[i], &sides[i]);
	shortcut->stage = graft_forest(forest, sides);
	return 3 * work_of(&shortcut->stage) < 2 * work_of(forest);
}

/*
 *	if (proto != value || (zero[0] | zero[1] | ...))
 *		goto otherwise;
 */
void shortcut_emit_test(struct emitter *e, const struct shortcut *shortcut, struct label otherwise)
{
	move_imm(e->code, R6, 0);
	for (uint32_t i = 0; i < shortcut->n_fixed; i++) {
		emit_value(e, shortcut->fixed[i].reg);
		if (shortcut->fixed[i].value)
			jump_if_imm(e->code, R0, BPF_JNE, shortcut->fixed[i].value, otherwise);
		else
			alu(e->code, BPF_OR, R6, R0);
	}
	jump_if_imm(e->code, R6, BPF_JNE, 0, otherwise);
}

void shortcut_free(struct shortcut *shortcut)
{
	stage_free(&shortcut->stage);
}
