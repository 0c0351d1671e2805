/* SPDX-License-Identifier: BSD-2-Clause */
/* A random network, both halves of a deal for it, and a channel between them. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>

#include "lab/private/channel.h"
#include "lab/private/dealer.h"
#include "tests/support/random_network.h"
#include "tests/support/require.h"

struct private_rig {
	struct bundle bundle;
	struct perceptron perceptron;
	struct material halves[PARTIES];
	struct channel channels[PARTIES];
};

/* Replaces the channel by a new one, past its handshake. */
static inline void private_rig_connect(struct private_rig *rig)
{
	struct channel *server = &rig->channels[PARTY_SERVER],
		       *client = &rig->channels[PARTY_CLIENT];
	int ends[2];

	channel_close(server);
	channel_close(client);
	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	*server = channel_accept(ends[0], &(struct greeting){}, &(struct proof){},
				 &(struct secret){});
	*client = (struct channel){ ends[1], .out = server->in, .in = server->out };
}

static inline struct private_rig *private_rig_new(const struct network_shape *shape,
						  uint32_t n_queries, bool small_tables,
						  struct random *random)
{
	struct private_rig *rig = xcalloc(1, sizeof(*rig));
	char folder[] = P_tmpdir "/xdpml-XXXXXX";

	rig->bundle = random_network(shape, random);
	require(!prf_start() && !perceptron_init(&rig->perceptron, &rig->bundle) &&
		mkdtemp(folder));
	if (small_tables)
		perceptron_shrink_tables(&rig->perceptron);

	autofree char *server = xasprintf("%s/server", folder);
	autofree char *client = xasprintf("%s/client", folder);
	const char *const paths[PARTIES] = { server, client };

	require(!dealer_deal(&rig->perceptron, n_queries, paths, NULL));
	for (enum party party = 0; party < PARTIES; party++) {
		require(!material_open(&rig->halves[party], paths[party], party) &&
			!unlink(paths[party]));
		rig->halves[party].path = "half";
		rig->channels[party] = NO_CHANNEL;
	}
	rmdir(folder);
	private_rig_connect(rig);
	return rig;
}

static inline void private_rig_free(struct private_rig *rig)
{
	for (enum party party = 0; party < PARTIES; party++) {
		channel_close(&rig->channels[party]);
		material_close(&rig->halves[party]);
	}
	perceptron_free(&rig->perceptron);
	bundle_free(&rig->bundle);
	free(rig);
}

DEFINE_CLEANUP(struct private_rig *, private_rig_free)

/* Tests need not wait for a disk, and one fails it for this descriptor. */
static int private_rig_broken_fd = -1;

static inline int private_rig_sync(int fd)
{
	errno = EIO;
	return fd == private_rig_broken_fd ? -1 : 0;
}

int fsync(int) __attribute__((alias("private_rig_sync")));
int fdatasync(int) __attribute__((alias("private_rig_sync")));
