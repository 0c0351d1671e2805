// SPDX-License-Identifier: BSD-2-Clause
#include "guard/enforcer.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"
#include "headers/hash.h"
#include "xdp/kernel.h"

static void allow_values(uint32_t *row, const struct spans *side, uint32_t bit)
{
	for (const struct span *span = side->items; span < side->items + side->count; span++)
		for (int64_t value = span->lo; value <= span->hi; value++)
			row[value] |= bit;
}

static void fill_rows(struct rule_rows *rows, const struct rule *rule, uint32_t bit)
{
#define X(constant, name, member, max) \
	allow_values(rows->of_##constant, &rule->sides[FEATURE_##constant], bit);
	FEATURE_LIST(X)
#undef X
}

static void fill_gate(struct rule_gate *gate, const struct rule *rule)
{
	const union address ones = { .halves = { UINT64_MAX, UINT64_MAX } };

	gate->rate = rule->limit;
	for (uint32_t i = 0; i < MAX_RULE_DESTINATIONS; i++) {
		const struct prefix *prefix = &rule->destinations[i];
		bool used = i < rule->n_destinations;

		gate->destinations[i].address = used ? prefix->address : ones;
		gate->destinations[i].mask = prefix_of(&ones, used ? prefix->len : 0).address;
	}
}

static void fill_words(char words[RULE_WORDS_BYTES], const struct rule *rule)
{
	autofree char *text = rule_words(rule);

	if (snprintf(words, RULE_WORDS_BYTES, "%s", text) >= RULE_WORDS_BYTES)
		memcpy(words + RULE_WORDS_BYTES - sizeof("..."), "...", sizeof("..."));
}

/* The busiest come first, so it is the quietest that find their set full. */
static void fill_known_sources(struct rule_set *set, const struct regulars *regulars)
{
	arc4random_buf(&set->secret, sizeof(set->secret));
	for (size_t i = 0; i < regulars->count; i++) {
		uint64_t hash = hash_address(set->secret, &regulars->sources[i]);
		struct known_source *ways = set->known[hash % KNOWN_SOURCE_SETS];

		for (int way = 0; way < KNOWN_SOURCE_WAYS; way++) {
			if (!ways[way].hash) {
				ways[way].hash = hash;
				break;
			}
		}
	}
}

static void fill(struct rule_set *set, const struct enforcer *enforcer, const struct rules *rules,
		 const struct regulars *regulars)
{
	set->above = enforcer->above;
	set->dry_run = enforcer->dry_run;
	set->count = rules->count;
	set->known_interval = NS_PER_SECOND / regulars->per_source;
	for (size_t i = 0; i < rules->count; i++) {
		fill_gate(&set->gates[i], &rules->items[i]);
		fill_words(set->words[i], &rules->items[i]);
		if (!enforcer->dry_run)
			fill_rows(&set->rows, &rules->items[i], 1U << i);
	}
	if (rules->count)
		fill_known_sources(set, regulars);
}

static void announce(const struct enforcer *enforcer, bool has_rules)
{
	uint32_t *flag = &enforcer->filter->shared->has_rules;

	/* Only when it must: every packet reads this cache line. */
	if (__atomic_load_n(flag, __ATOMIC_RELAXED) != has_rules)
		__atomic_store_n(flag, has_rules, __ATOMIC_RELAXED);
}

static void renew(const struct enforcer *enforcer, struct rule_set *set)
{
	__atomic_store_n(&set->expires, kernel_now() + RULE_LEASE_SECONDS * NS_PER_SECOND,
			 __ATOMIC_SEQ_CST);
	announce(enforcer, set->count && !set->dry_run);
}

static void unmap(struct rule_set *set)
{
	munmap(set, sizeof(*set));
}
DEFINE_CLEANUP(struct rule_set *, unmap)

int enforcer_install(struct enforcer *enforcer, const struct rules *rules,
		     const struct regulars *regulars)
{
	autoclose int fd = area_create("xdpml_rule_set", sizeof(struct rule_set));
	scoped(unmapp) struct rule_set *set = fd < 0 ? NULL : area_map(fd, sizeof(*set));
	uint32_t zero = 0;

	if (!set)
		return -1;
	fill(set, enforcer, rules, regulars);
	/* Before the update, which takes effect at once and then waits for a grace period. */
	renew(enforcer, set);
	if (bpf_map_update_elem(enforcer->filter->maps[MAP_RULES], &zero, &fd, 0))
		return fail("the kernel refused the rules: %m");
	unmapp(&enforcer->set);
	enforcer->set = take(set);
	return 0;
}

void enforcer_renew(struct enforcer *enforcer)
{
	renew(enforcer, enforcer->set);
}

void enforcer_remove(struct enforcer *enforcer)
{
	uint32_t zero = 0;

	if (!enforcer->set)
		return;
	announce(enforcer, false);
	bpf_map_delete_elem(enforcer->filter->maps[MAP_RULES], &zero);
	unmap(take(enforcer->set));
}
