// SPDX-License-Identifier: BSD-2-Clause
#include "tests/support/state_rig.h"

#include "base/memory.h"
#include "headers/wire.h"
#include "lower/lower.h"
#include "tests/support/require.h"

struct bundle limit_bundle(enum feature feature, uint32_t limit, uint64_t mask)
{
	struct bundle bundle = { .model = model_new(MODEL_TREES, 1, LINK_SIGMOID) };
	struct tree tree = tree_new(0, 1);
	struct spans above = {};

	bundle_add_class(&bundle, "benign");
	bundle_add_class(&bundle, "attack");
	schema_add_feature(&bundle.schema, feature);
	for (mask &= ~(UINT64_C(1) << feature); mask; mask &= mask - 1)
		schema_add_feature(&bundle.schema, __builtin_ctzll(mask));
	spans_add(&above, (int64_t)limit + 1, feature_info[feature].max);
	tree_split(&tree, 0, 0, above);
	model_add_tree(&bundle.model, tree, xmemdup((double[]){ 0, 1, -1 }, 3, sizeof(double)),
		       NULL);
	require(!bundle_lower(&bundle));
	return bundle;
}

struct packet packet_between(uint32_t source, uint32_t destination)
{
	return (struct packet){
		.features = { .ip_version = 4,
			      .ip_len = 40,
			      .ip_proto = PROTO_TCP,
			      .ip_ttl = 64,
			      .sport = 40000,
			      .dport = 443,
			      .tcp_flags = TCP_ACK,
			      .tcp_hdr_len = 20 },
		.source.words = { [2] = bpf_htonl(0xffff), bpf_htonl(source) },
		.destination.words = { [2] = bpf_htonl(0xffff), bpf_htonl(destination) },
	};
}
