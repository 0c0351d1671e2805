// SPDX-License-Identifier: BSD-2-Clause
#include "service/compare.h"

static bool same_buffers(const struct buffer *a, const struct buffer *b)
{
	return a->len == b->len && (!a->len || !memcmp(a->data, b->data, a->len));
}

static bool same_keys(const struct list_keys *a, const struct list_keys *b)
{
	return a->count == b->count &&
	       (!a->count || !memcmp(a->items, b->items, a->count * sizeof(*a->items)));
}

static unsigned int compare_program(const struct section *section, const struct buffer *model,
				    const struct settings *other, bool same_mode)
{
	const struct settings *own = &section->settings;
	unsigned int found = 0;

	if (!same_buffers(&section->model_bytes, model) ||
	    memcmp(&own->second, &other->second, sizeof(own->second)) != 0)
		found |= DIFFERS_IN_MODEL;
	else if (memcmp(own->actions, other->actions, sizeof(own->actions)) != 0)
		found |= DIFFERS_IN_ACTIONS;
	if (!same_mode || own->deadline != other->deadline || own->spare != other->spare ||
	    own->cache != other->cache || (own->n_flows && own->n_flows != other->n_flows))
		found |= DIFFERS_IN_OPTIONS;
	return found;
}

unsigned int section_compare(const struct section *section, const struct section *old)
{
	return compare_program(section, &old->model_bytes, &old->settings,
			       section->options.mode == old->options.mode) |
	       (same_keys(&section->keys, &old->keys) ? 0 : DIFFERS_IN_LISTS) |
	       (same_buffers(&section->guard_text, &old->guard_text) ? 0 : DIFFERS_IN_GUARD);
}

unsigned int section_compare_running(const struct section *section, const struct filter *filter)
{
	scoped(buffer_free) struct buffer model = {};
	enum xdp_attach_mode mode = section->options.mode;

	if (filter_model_bytes(&filter->policy->now, &model))
		return DIFFERS_IN_MODEL;
	return compare_program(section, &model, &filter->policy->now,
			       mode == XDP_MODE_UNSPEC || mode == filter->hook.mode);
}

bool section_lists(const struct section *section, const struct list_key *key)
{
	return section->keys.count && bsearch(key, section->keys.items, section->keys.count,
					      sizeof(*key), list_key_compare);
}

bool listing_has(const struct listing *listing, const struct list_key *key)
{
	return listing->count && bsearch(key, listing->items, listing->count,
					 sizeof(*listing->items), list_key_compare);
}
