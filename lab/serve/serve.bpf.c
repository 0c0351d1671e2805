// SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
/*
 * Answers a request in its own frame. The loops here run over constants, so the verifier knows
 * every offset in them, and they need no bounds checks of their own.
 */
#include "lab/serve/gather.h"

#include "bpf/pipeline.h"
#include "lab/common/reply.h"

const volatile struct server_config config;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct server_cpu);
} xdpml_serving SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, OUTCOMES);
	__type(key, __u32);
	__type(value, __u64);
} xdpml_outcomes SEC(".maps");

static __always_inline void cell_store(struct server_cpu *cpu,
				       const volatile struct register_cell *cell, __s64 key)
{
	void *at = (__u8 *)cpu + cell->offset;
	__u32 size = cell->size;

	if (size == sizeof(__u64))
		*(__u64 *)at = key;
	else if (size == sizeof(__u32))
		*(__u32 *)at = key;
	else if (size == sizeof(__u16))
		*(__u16 *)at = key;
	else
		*(__u8 *)at = key;
}

static __always_inline __s64 cell_load(const struct server_cpu *cpu,
				       const volatile struct register_cell *cell)
{
	const void *at = (const __u8 *)cpu + cell->offset;
	__u32 size = cell->size;

	if (size == sizeof(__u64))
		return *(const __s64 *)at;
	if (size == sizeof(__u32))
		return *(const __u32 *)at;
	return size == sizeof(__u16) ? *(const __u16 *)at : *(const __u8 *)at;
}

/* These two set the pipeline's inputs, and return OUTCOME_ANSWERED if it is to run. */
__noinline int take_vector(struct xdp_md *ctx, const struct request *request,
			   struct server_cpu *cpu)
{
	if (!request || !cpu || request->packet.features.payload_len != config.format.vector_bytes)
		return OUTCOME_MALFORMED;

	const __u8 *message =
		frame_at(ctx, request_payload_offset(request), config.format.vector_bytes);
	__s64 key;

	if (!message)
		return OUTCOME_MALFORMED;
	for (__u32 i = 0; i < config.format.n_inputs; i++) {
		if (!number_read(&config.format.inputs[i], message, &key))
			return OUTCOME_MALFORMED;
		cell_store(cpu, &config.inputs[i], key);
	}
	return OUTCOME_ANSWERED;
}

__noinline int take_tile(struct xdp_md *ctx, const struct request *request, struct server_cpu *cpu)
{
	struct statistics statistics = {};

	if (!config.takes_tiles)
		return OUTCOME_NO_REQUEST;
	if (!request || !cpu || request->packet.features.payload_len < config.format.answer_bytes)
		return OUTCOME_MALFORMED;

	int outcome = gather(ctx, request, config.secret, &statistics);

	if (outcome != OUTCOME_ANSWERED)
		return outcome;
	for (__u32 i = 0; i < config.format.n_inputs; i++) {
		const volatile struct statistic_input *input = &config.statistics[i];

		cell_store(cpu, &config.inputs[i],
			   input->keys[statistics.values[input->statistic]]);
	}
	return OUTCOME_ANSWERED;
}

/* Global, so that the verifier comes to the pipeline by one path, and goes through it once. */
__noinline int take_request(struct xdp_md *ctx, const struct request *request,
			    struct server_cpu *cpu)
{
	if (!request || !request_is_sound(ctx, &config.listener, request))
		return OUTCOME_UNSOUND;

	const struct message_header *header = request_payload(ctx, request, sizeof(*header));

	if (!header)
		return OUTCOME_NO_REQUEST;

	bool is_tile = header->kind == bpf_htonl(MESSAGE_TILE);

	if (!is_tile && header->kind != bpf_htonl(MESSAGE_VECTOR))
		return OUTCOME_NO_REQUEST;
	if (header->model != bpf_htonl(config.format.model))
		return OUTCOME_OTHER_MODEL;
	return is_tile ? take_tile(ctx, request, cpu) : take_vector(ctx, request, cpu);
}

__noinline int answer(struct xdp_md *ctx, const struct request *request,
		      const struct server_cpu *cpu, __u32 class)
{
	if (!request || !cpu)
		return XDP_DROP;

	struct answer_header *header =
		frame_at(ctx, request_payload_offset(request), config.format.answer_bytes);

	if (!header)
		return XDP_DROP;
	header->message.kind = bpf_htonl(MESSAGE_ANSWER);
	header->class = bpf_htonl(class);
	header->zero = 0;
	for (__u32 i = 0; i < config.format.n_margins; i++)
		number_write(&config.format.margins[i], (__u8 *)header,
			     cell_load(cpu, &config.margins[i]));
	return request_reply(ctx, request, config.format.answer_bytes);
}

SEC("xdp.frags")
int xdpml_serve(struct xdp_md *ctx)
{
	struct request request;

	if (!request_find(ctx, &config.listener, &request))
		return XDP_PASS;

	struct server_cpu *cpu = bpf_map_lookup_elem(&xdpml_serving, &(__u32){ 0 });

	if (!cpu)
		return XDP_DROP;

	__u32 outcome = take_request(ctx, &request, cpu);
	__u64 *count = bpf_map_lookup_elem(&xdpml_outcomes, &outcome);

	if (count)
		++*count;
	if (outcome != OUTCOME_ANSWERED)
		return XDP_DROP;
	cpu->workspace.cpu = bpf_get_smp_processor_id();
	return answer(ctx, &request, cpu, pipeline_run(&cpu->workspace));
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
