// SPDX-License-Identifier: BSD-2-Clause
/* Traffic for the demo, the tests and the benchmarks. It is not installed. */
#include <inttypes.h>
#include <netinet/ether.h>
#include <pcap/pcap.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "cli/command.h"
#include "headers/wire.h"
#include "link.h"
#include "mix.h"

#define DEFAULT_FILE_RATE 10000
#define STALL_NS (20 * NS_PER_MS)
#define FILE_START_SECONDS 1700000000

static const char *output, *interface;
static struct prefix to, from;
static uint64_t rate, count, duration_ns, turn_ns, port, seed = 1;
static struct ethernet_header link_header = { { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff },
					      { 2, 0, 0, 0, 0, 1 } };
static volatile sig_atomic_t stopped;

static int option_prefix(const char *word, void *target)
{
	return prefix_parse(word, target);
}

static int option_mac(const char *word, void *target)
{
	return ether_aton_r(word, target) ? 0 : fail("\"%s\" is not a MAC address", word);
}

static int next_frame(struct mix *mix, uint64_t time_ns, struct frame *frame)
{
	memcpy(frame->bytes, &link_header, sizeof(link_header));
	return mix_next(mix, time_ns, frame);
}

/* When packet `index` is due. */
static uint64_t due_ns(uint64_t index)
{
	return rate ? (unsigned __int128)index * NS_PER_SECOND / rate : 0;
}

DEFINE_CLEANUP(pcap_t *, pcap_close)
DEFINE_CLEANUP(pcap_dumper_t *, pcap_dump_close)

static int write_file(struct mix *mix)
{
	scoped(pcap_closep) pcap_t *pcap = pcap_open_dead_with_tstamp_precision(
		DLT_EN10MB, MAX_FRAME, PCAP_TSTAMP_PRECISION_NANO);
	scoped(pcap_dump_closep) pcap_dumper_t *file = pcap_dump_open(pcap, output);
	struct frame frame;

	if (!file)
		return fail("%s", pcap_geterr(pcap));
	rate = rate ?: DEFAULT_FILE_RATE;
	for (uint64_t i = 0; i < count && due_ns(i) < duration_ns; i++) {
		struct pcap_pkthdr header = {
			.ts.tv_sec = (time_t)(FILE_START_SECONDS + due_ns(i) / NS_PER_SECOND),
			.ts.tv_usec = (long)(due_ns(i) % NS_PER_SECOND),
		};

		if (next_frame(mix, due_ns(i), &frame))
			return -1;
		header.caplen = header.len = frame.len;
		pcap_dump((void *)file, &header, frame.bytes);
	}
	return pcap_dump_flush(file) ? fail("%s: %m", output) : 0;
}

static void stop(int signal)
{
	stopped = 1;
}

static int send_frames(struct mix *mix)
{
	static struct frame frames[LINK_BATCH];
	autoclose int fd = link_open(interface);
	uint64_t start = kernel_now(), made = 0, sent = 0, latest = 0;

	if (fd < 0)
		return -1;
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	for (uint64_t now = 0; !stopped && made < count && now < duration_ns;
	     now = kernel_now() - start) {
		unsigned int n = 0;

		latest = MAX(latest, now - MIN(due_ns(made), now));
		for (; n < LINK_BATCH && made < count && due_ns(made) <= now; n++, made++)
			if (next_frame(mix, now, &frames[n]))
				return -1;

		int taken = link_send(fd, frames, n);

		if (taken < 0)
			return fail_in("%s", interface);
		sent += taken;
		if (n < LINK_BATCH && made < count)
			usleep(500);
	}
	if (rate && latest > STALL_NS)
		notice("the sender fell %" PRIu64 " ms behind", (uint64_t)(latest / NS_PER_MS));
	printf("%" PRIu64 "\n", sent);
	return 0;
}

static int run(const struct strings *operands)
{
	scoped(mix_free) struct mix mix = { .random = { seed }, .turn_ns = turn_ns };
	struct generator generator = generator_new(seed, &to);

	if (!output == !interface)
		return fail_usage("give either -o FILE or -i IFACE");
	if (!count && !duration_ns)
		return fail_usage("give --count or --time, so that it stops by itself");
	if (port > UINT16_MAX)
		return fail_usage("--port is at most %d", UINT16_MAX);
	if (from.len && address_is_ipv4(&from.address) != address_is_ipv4(&to.address))
		return fail_usage("--from and --to are of different families");
	if (from.len)
		generator.from = from;
	generator.port = port;
	count = count ?: UINT64_MAX;
	duration_ns = duration_ns ?: UINT64_MAX;

	for (size_t i = 0; i < operands->count; i++)
		if (mix_add(&mix, operands->items[i], generator))
			return -1;
	return output ? write_file(&mix) : send_frames(&mix);
}

static const struct option options[] = {
	{ "to", "PREFIX", "the destinations; an IPv6 one gives IPv6 traffic", option_prefix, &to,
	  .required = true },
	{ "from", "PREFIX", "the sources (198.18.0.0/15 or 2001:2::/48)", option_prefix, &from },
	{ "output", "FILE", "write a pcap file", option_text, &output, .letter = 'o' },
	{ "interface", "IFACE", "send, and print how many packets went", option_text, &interface,
	  .letter = 'i' },
	{ "mac", "ADDRESS", "the receiver's link address (broadcast)", option_mac,
	  link_header.destination },
	{ "count", "N", "stop after this many packets", option_integer, &count },
	{ "time", "TIME", "stop after this long", option_duration, &duration_ns },
	{ "rate", "RATE", "packets a second (flat out; 10k in a file)", option_rate, &rate },
	{ "turns", "TIME", "one kind at a time, for this long each", option_duration, &turn_ns },
	{ "port", "N", "the destination port of generated packets", option_integer, &port },
	{ "seed", "N", "the same seed gives the same packets (1)", option_integer, &seed },
	{},
};

static char *describe_kinds(void)
{
	scoped(strings_free) struct strings lines = {};

	for (const struct kind *kind = kinds; kind->name; kind++) {
		autofree char *line = xasprintf("  %-10s %s", kind->name, kind->summary);

		strings_add(&lines, line);
	}
	return strings_join(&lines, "\n");
}

int main(int argc, char **argv)
{
	autofree char *details = describe_kinds();
	const struct command command = {
		.name = "traffic",
		.usage = "KIND[:WEIGHT]... --to PREFIX -o FILE|-i IFACE --count N|--time TIME",
		.summary = "Mixes synthetic traffic. A KIND is one of these, or the path of a\n"
			   "capture to repeat with both addresses rewritten.",
		.details = details,
		.options = options,
		.min_operands = 1,
		.max_operands = ANY_NUMBER,
		.run = run,
	};
	int result = command_run(&command, argv + 1);

	if (result)
		error_print();
	return -result;
}
