// SPDX-License-Identifier: BSD-2-Clause
/*
 * A forest's outputs, remembered by all of its codes together. Equal keys mean equal codes, so a
 * hit is exact, and a collision costs no more than having no cache. Floods repeat few keys.
 *
 * A hit spends most of its time waiting for memory, so entries are packed to the bit and come in
 * pairs: a smaller cache then hits as often.
 *
 * A flood of random fields repeats no key, and would wait in vain. After a run of misses most
 * packets therefore go to the first pair, which stays near, until one hits again.
 *
 *	pair = cache[cpu][misses < PATIENCE || misses % RETRY == 0 ? hash(key) % pairs : 0];
 *	entry = &pair[pair[0].key[0] != key[0]];
 *	if (entry->key == key) {
 *		misses = 0;
 *		outputs[] = entry->outputs[];
 *	} else {
 *		misses++;
 *		outputs[] = forest();
 *		pair[1] = pair[0];
 *		pair[0] = (struct entry){ key, outputs[] };
 *	}
 */
#include "base/random.h"
#include "headers/workspace.h"
#include "xdp/emit/forest.h"

#define MAX_KEY_WORDS 6
#define MAX_ENTRY_BYTES 256
/* Real traffic gains little from more. */
#define MAX_PAIRS 32768
#define MIN_PAIRS 32
/* Powers of two. */
#define PATIENCE 32
#define RETRY 16

/* Where a code or an output is in an entry, or where the next would go. */
struct field {
	int word, shift;
};

/* Bit 0 is always set, so that no key is an empty entry's. */
#define FIRST_FIELD ((struct field){ 0, 1 })

struct cache {
	/* The outputs follow, each less its floor. */
	struct field key_end;
	int words;
	int entry_bytes;
	/* For each CPU. 0 where there is no cache. */
	size_t pairs;
	/* Into AREA_CACHE. */
	size_t offset;
	/* Offsets from WORK. Whatever an earlier program left in `misses` does no harm. */
	int key, misses;
};

static struct field field_take(struct field *next, int bits)
{
	if (next->shift + bits > 64)
		*next = (struct field){ next->word + 1, 0 };
	next->shift += bits;
	return (struct field){ next->word, next->shift - bits };
}

static int output_bits(const struct forest *forest, uint32_t output)
{
	return 64 - __builtin_clzll(forest->extents[output] | 1);
}

static struct cache cache_plan(struct emitter *e, const struct forest *forest, uint32_t sharers)
{
	size_t share = (e->target->cache_bytes - e->out->cache_bytes) / sharers / e->target->cpus;
	struct cache cache = { .key_end = FIRST_FIELD, .offset = e->out->cache_bytes };

	for (uint32_t i = 0; i < forest->stage->n_inputs; i++)
		field_take(&cache.key_end, (int)span_bits(forest->domains[i]));

	struct field end = cache.key_end;

	for (uint32_t i = 0; i < forest->stage->n_outputs; i++)
		field_take(&end, output_bits(forest, i));
	cache.words = end.word + 1;
	cache.entry_bytes = 8 * (int)round_up_to_power_of_2(cache.words);

	size_t room = share / 2 / cache.entry_bytes;

	if (cache.key_end.word >= MAX_KEY_WORDS || cache.entry_bytes > MAX_ENTRY_BYTES ||
	    room < MIN_PAIRS)
		return (struct cache){};

	cache.pairs = MIN(round_up_to_power_of_2(room + 1) / 2, MAX_PAIRS);
	cache.key = slots_take(e, cache.key_end.word + 1);
	cache.misses = slots_take(e, 1);
	e->out->cache_bytes += cache.pairs * 2 * cache.entry_bytes * e->target->cpus;
	return cache;
}

/* Stores a finished word of the key, from R7, and adds its hash to R8. */
static void emit_key_word(struct emitter *e, const struct cache *cache, int word)
{
	store(e->code, 8, WORK, cache->key + 8 * word, R7);
	move_imm(e->code, R0, (int64_t)(random_mix(word + 1) | 1));
	alu(e->code, BPF_MUL, R7, R0);
	alu(e->code, word ? BPF_ADD : BPF_MOV, R8, R7);
}

/* A hit waits for this, so no code waits for another: each is shifted into its place alone. */
static void emit_key(struct emitter *e, const struct forest *forest, const struct cache *cache)
{
	struct field next = FIRST_FIELD;

	move_imm(e->code, R7, 1);
	for (uint32_t i = 0; i < forest->stage->n_inputs; i++) {
		struct field place = field_take(&next, (int)span_bits(forest->domains[i]));

		if (!place.shift)
			emit_key_word(e, cache, place.word - 1);
		emit_value(e, forest->stage->inputs[i]);
		alu_imm(e->code, BPF_LSH, R0, place.shift);
		alu(e->code, place.shift ? BPF_OR : BPF_MOV, R7, R0);
	}
	emit_key_word(e, cache, next.word);
}

/* R2 = a pair's size, or 0 to skip the cache; R3 = misses. No branch, for the verifier's sake. */
static void emit_stride(struct code *code, const struct cache *cache)
{
	load(code, 4, R3, WORK, cache->misses);
	move(code, R0, R3);
	alu_imm(code, BPF_RSH, R0, __builtin_ctz(PATIENCE));
	move(code, R2, R3);
	alu_imm(code, BPF_AND, R2, RETRY - 1);
	alu(code, BPF_MUL, R2, R0);
	alu_imm(code, BPF_SUB, R2, 1);
	alu_imm(code, BPF_RSH, R2, 63);
	alu_imm(code, BPF_MUL, R2, 2 * cache->entry_bytes);
}

/* R8 = the pair that the hash in R8 selects */
static void emit_pair(struct emitter *e, const struct cache *cache)
{
	int pair_bytes = 2 * cache->entry_bytes, bytes = (int)cache->pairs * pair_bytes;
	struct code *code = e->code;

	load(code, 4, R0, WORK, offsetof(struct workspace, cpu));
	jump_if_imm(code, R0, BPF_JGE, (int32_t)e->target->cpus, e->impossible);
	alu_imm(code, BPF_MUL, R0, bytes);
	move_address(code, R1, AREA_CACHE, cache->offset);
	alu(code, BPF_ADD, R1, R0);
	alu_imm(code, BPF_RSH, R8, 64 - __builtin_ctzll(cache->pairs));
	emit_stride(code, cache);
	alu(code, BPF_MUL, R8, R2);
	/* Before Linux 6.10 the verifier knows nothing of a product of two variables. */
	alu_imm(code, BPF_AND, R8, bytes - pair_bytes);
	alu(code, BPF_ADD, R8, R1);
}

/* to = the bits in which one word of the key differs from the entry's. Clobbers R0. */
static void emit_difference(struct emitter *e, const struct cache *cache, enum reg to,
			    enum reg entry, int word)
{
	load(e->code, 8, R0, WORK, cache->key + 8 * word);
	load_from_table(e, 8, to, entry, 8 * word);
	alu(e->code, BPF_XOR, to, R0);
	if (word == cache->key_end.word)
		alu_imm(e->code, BPF_LSH, to, 64 - cache->key_end.shift);
}

/* R7 = &pair[pair[0].key[0] != key[0]]; R2 = 0 if that has the key */
static void emit_entry(struct emitter *e, const struct cache *cache)
{
	struct code *code = e->code;

	emit_difference(e, cache, R7, R8, 0);
	alu_imm(code, BPF_RSH, R7, 1);
	alu_imm(code, BPF_MUL, R7, -1);
	alu_imm(code, BPF_RSH, R7, 63);
	alu_imm(code, BPF_MUL, R7, cache->entry_bytes);
	alu(code, BPF_ADD, R7, R8);
	emit_difference(e, cache, R2, R7, 0);
	for (int word = 1; word <= cache->key_end.word; word++) {
		emit_difference(e, cache, R1, R7, word);
		alu(code, BPF_OR, R2, R1);
	}
}

/* outputs[] = R7->outputs[] */
static void emit_recall(struct emitter *e, const struct forest *forest, const struct cache *cache)
{
	struct field next = cache->key_end;

	for (uint32_t i = 0; i < forest->stage->n_outputs; i++) {
		struct field place = field_take(&next, output_bits(forest, i));

		load(e->code, 8, R0, R7, 8 * place.word);
		alu_imm(e->code, BPF_LSH, R0, 64 - next.shift);
		alu_imm(e->code, BPF_RSH, R0, 64 - output_bits(forest, i));
		add_wide(e->code, R0, forest->floor[i], R1);
		store(e->code, 8, WORK, forest->outputs + 8 * (int)i, R0);
	}
}

/* R8[1] = R8[0]; R8[0] = (struct entry){ key, outputs[] } */
static void emit_remember(struct emitter *e, const struct forest *forest, const struct cache *cache)
{
	struct field next = cache->key_end;
	struct code *code = e->code;

	for (int word = 0; word < cache->words; word++) {
		load(code, 8, R0, R8, 8 * word);
		store(code, 8, R8, cache->entry_bytes + 8 * word, R0);
	}
	for (int word = 0; word <= cache->key_end.word; word++) {
		load(code, 8, R7, WORK, cache->key + 8 * word);
		store(code, 8, R8, 8 * word, R7);
	}
	for (uint32_t i = 0; i < forest->stage->n_outputs; i++) {
		struct field place = field_take(&next, output_bits(forest, i));

		load(code, 8, R0, WORK, forest->outputs + 8 * (int)i);
		add_wide(code, R0, -forest->floor[i], R1);
		alu_imm(code, BPF_LSH, R0, place.shift);
		alu(code, place.shift ? BPF_OR : BPF_MOV, R7, R0);
		store(code, 8, R8, 8 * place.word, R7);
	}
}

void cache_emit(struct emitter *e, const struct forest *forest, uint32_t sharers,
		void (*layout)(struct emitter *e, const struct forest *forest))
{
	struct cache cache = cache_plan(e, forest, sharers);
	struct code *code = e->code;

	if (!cache.pairs) {
		layout(e, forest);
		return;
	}

	struct label miss = label_new(code), done = label_new(code);
	int saved_pair = stack_take(e);

	emit_key(e, forest, &cache);
	emit_pair(e, &cache);
	emit_entry(e, &cache);
	/* One jump for the whole key, so that the verifier goes through the forest once. */
	jump_if_imm(code, R2, BPF_JNE, 0, miss);
	store(code, 4, WORK, cache.misses, R2);
	emit_recall(e, forest, &cache);
	jump(code, done);

	label_place(code, miss);
	alu_imm(code, BPF_ADD, R3, 1);
	store(code, 4, WORK, cache.misses, R3);
	store(code, 8, FRAME, saved_pair, R8);
	layout(e, forest);
	load(code, 8, R8, FRAME, saved_pair);
	emit_remember(e, forest, &cache);
	label_place(code, done);
}
