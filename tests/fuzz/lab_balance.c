// SPDX-License-Identifier: BSD-2-Clause
/* Datagrams at the balancer's socket: as they come, and as a hop with the key could send them. */
#include <string.h>

#include "lab/balance/rounds.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
	struct balancer balancer = {
		.key = { { 1, 2 } }, .timeout_rounds = 2, .round = 1, .usable = 7
	};
	struct message report;

	learner_start(&balancer.learner, len % 2 ? SARSA : Q_LEARNING, 3);
	balancer.learner.discount = (__u32)(MAX_DISCOUNT * FIXED_ONE);
	balancer_receive(&balancer, 0, data, len);
	require(balancer.rejected == 1);

	for (__u32 i = 0; (i + 1) * sizeof(report) <= len; i++) {
		memcpy(&report, data + i * sizeof(report), sizeof(report));
		balancer.paths[i % 3].flows = (__u32)report.tag;
		report.kind = bpf_htonl(MESSAGE_REPORT);
		report.round = bpf_htonl(++balancer.round);
		report.session = 0;
		report.tag = message_tag(&report, &balancer.key);
		balancer_receive(&balancer, i % 3, &report, sizeof(report));

		const struct agent *agent = &balancer.learner.agents[i % 3];

		require(balancer.rejected == 1 && agent->congestion < FIXED_ONE && agent->weight);
	}
	return 0;
}
