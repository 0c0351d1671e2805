/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause) */
/* For XDP: keeps the tallies of images whose tiles are still coming, on any CPU. */
#pragma once

#include "headers/hash.h"
#include "lab/common/request.h"
#include "lab/serve/shared.h"

#define GATHERINGS 4096
#define GATHERING_LIFE_NS 10000000000ULL

struct gathering {
	struct bpf_spin_lock lock;
	/* A keyed hash of the sender and the image's id. */
	__u64 owner;
	__u64 touched;
	struct tallies tallies;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, GATHERINGS);
	__type(key, __u32);
	__type(value, struct gathering);
} xdpml_images SEC(".maps");

struct tile_space {
	struct tile tile;
	struct tallies tallies;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct tile_space);
} xdpml_tiles SEC(".maps");

static __always_inline bool load_tile(struct xdp_md *ctx, const struct request *request,
				      struct tile *tile)
{
	__u64 len = request->packet.features.payload_len;

	if (len > sizeof(*tile))
		len = sizeof(*tile);
	opaque(len);
	return len >= sizeof(tile->header) &&
	       !bpf_xdp_load_bytes(ctx, request_payload_offset(request), tile, len) &&
	       tile_is_valid(&tile->header) &&
	       len >= sizeof(tile->header) + (__u64)tile->header.width * tile->header.height;
}

/*
 * Adds one tile's tallies, which become the whole image's if it was the last. A newcomer displaces
 * whoever has its place, and a whole image leaves at once: either way, sending again starts anew.
 */
static __always_inline enum outcome_kind join(struct gathering *gathering, __u64 owner,
					      struct tallies *tallies)
{
	enum outcome_kind outcome = OUTCOME_GATHERED;
	__u64 now = bpf_ktime_get_coarse_ns();

	bpf_spin_lock(&gathering->lock);
	if (gathering->owner != owner || now > gathering->touched + GATHERING_LIFE_NS)
		gathering->tallies = (struct tallies){};
	gathering->owner = owner;
	gathering->touched = now;
	if (gathering->tallies.tiles & tallies->tiles)
		outcome = OUTCOME_REPEATED;
	else
		tallies_add(&gathering->tallies, tallies);
	if (tallies_are_whole(&gathering->tallies)) {
		*tallies = gathering->tallies;
		gathering->tallies = (struct tallies){};
		outcome = OUTCOME_ANSWERED;
	}
	bpf_spin_unlock(&gathering->lock);
	return outcome;
}

/* Returns an outcome. With OUTCOME_ANSWERED the image is whole, and these are its statistics. */
__noinline int gather(struct xdp_md *ctx, const struct request *request, __u64 secret,
		      struct statistics *statistics)
{
	struct tile_space *space = bpf_map_lookup_elem(&xdpml_tiles, &(__u32){ 0 });

	if (!request || !space || !load_tile(ctx, request, &space->tile))
		return OUTCOME_MALFORMED;
	tallies_of_tile(&space->tallies, &space->tile);

	/* A sender's successive images take successive places, and so never displace each other. */
	__u64 sender = hash_word(hash_address(secret, &request->packet.source),
				 request->packet.features.sport);
	__u64 owner = sender + bpf_be64_to_cpu(space->tile.header.message.id);
	struct gathering *gathering =
		bpf_map_lookup_elem(&xdpml_images, &(__u32){ owner % GATHERINGS });

	if (!gathering)
		return OUTCOME_MALFORMED;

	enum outcome_kind outcome = join(gathering, owner, &space->tallies);

	if (outcome == OUTCOME_ANSWERED)
		statistics_of(statistics, &space->tallies);
	return outcome;
}
