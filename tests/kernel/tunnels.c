// SPDX-License-Identifier: BSD-2-Clause
/* Tunnels in XDP: it parses them as the host does, and a forged inner header gains little. */
#include "tests/support/kernel_test.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "tests/support/packet_cases.h"
#include "tests/support/random_model.h"
#include "xdp/lists.h"
#include "xdp/probe.h"
#include "xdp/program.h"
#include "xdp/settings.h"

/* Far more than the rate of hearsay lets through while a test runs. */
#define FLOOD 100000

#define MACS "020000000002 020000000001 "
#define IN_IPIP(len) MACS "0800 4500" len "0000 0000 0904 0000 c6336401 c6336402 "
#define DHCP "4500 001c 0000 0000 4011 0000 c0000201 c0000202 0043 0044 0008 0000"
#define OUTER "198.51.100.1"
#define INNER "192.0.2.1"

struct rig {
	struct bundle bundle;
	struct program program;
	struct filter filter;
};

static struct bundle any_model(uint32_t tunnels)
{
	struct model_shape shape = { 1, 4, 3, 1, .thresholds = 2 };
	struct bundle bundle = random_bundle(&shape, &(struct random){ 1 });

	bundle.schema.tunnels = tunnels;
	return bundle;
}

/* With a model that drops everything. */
static struct rig rig_new(void)
{
	require_kernel();
	kernel_listen();

	struct rig rig = { any_model(ALL_TUNNELS) };
	struct settings settings;

	for (uint32_t i = 0; i < rig.bundle.n_classes; i++)
		rig.bundle.classes[i].action.kind = ACTION_DROP;
	assert_succeeds(settings_make(&rig.bundle, &(struct attach_options){}, &settings));
	assert_succeeds(program_prepare(&rig.program, &rig.bundle, &settings, NULL));
	rig.filter.program = program_load(&rig.program);
	assert_succeeds(rig.filter.program < 0);
	rig.filter.shared = rig.program.shared;
	for (int i = 0; i < MAP_COUNT; i++)
		rig.filter.maps[i] =
			bpf_object__find_map_fd_by_name(rig.program.object, filter_map_names[i]);
	return rig;
}

static void rig_free(struct rig *rig)
{
	program_free(&rig->program);
	bundle_free(&rig->bundle);
}

static const char *case_hex(const char *name)
{
	for (size_t i = 0; i < n_tunnel_cases; i++)
		if (!strcmp(tunnel_cases[i].name, name))
			return tunnel_cases[i].hex;
	abort();
}

/* How many of `count` copies of a frame leave the filter for this reason. */
static uint64_t count_of(const struct rig *rig, const char *hex, int count, enum reason reason)
{
	scoped(buffer_free) struct buffer frame =
		packet_case_frame(&(struct packet_case){ .hex = hex });
	LIBBPF_OPTS(bpf_test_run_opts, options, .data_in = frame.data, .data_size_in = frame.len,
		    .repeat = count);
	int cpus = libbpf_num_possible_cpus();
	autofree struct cpu_state *before = xcalloc(2UL * cpus, sizeof(*before));
	struct cpu_state *after = before + cpus;
	uint64_t total = 0;

	assert_succeeds(bpf_map_lookup_elem(rig->filter.maps[MAP_CPUS], &(uint32_t){ 0 }, before));
	assert_succeeds(bpf_prog_test_run_opts(rig->filter.program, &options));
	assert_succeeds(bpf_map_lookup_elem(rig->filter.maps[MAP_CPUS], &(uint32_t){ 0 }, after));
	for (int cpu = 0; cpu < cpus; cpu++)
		for (int slot = 0; slot < CLASS_SLOTS; slot++)
			total += after[cpu].counters[slot][reason].packets -
				 before[cpu].counters[slot][reason].packets;
	return total;
}

#define assert_reason(rig, hex, reason) assert_int_equal(count_of(rig, hex, 1, REASON_##reason), 1)

static void set_listed(struct rig *rig, enum list list, const char *entry, bool listed)
{
	scoped(list_keys_free) struct list_keys keys = {};

	assert_succeeds(list_keys_add(&keys, list, entry, false));
	assert_succeeds(listed ? lists_add(&rig->filter, &keys, 0) :
				 lists_remove(&rig->filter, &keys, false));
}

static void compare_parsers(uint32_t tunnels, const struct packet_case *cases, size_t count)
{
	scoped(bundle_free) struct bundle bundle = any_model(tunnels);
	scoped(probe_closep) struct probe *probe = probe_open(&bundle, false);
	scoped(batch_free) struct batch batch = batch_new(&bundle.pipeline);

	assert_succeeds(!probe);
	for (size_t i = 0; i < count; i++) {
		scoped(buffer_free) struct buffer frame = packet_case_frame(&cases[i]);
		struct packet packet = {};
		enum parse_result result = parse_ethernet_inside(
			frame.data, frame.data + frame.len, tunnels, &packet, &(struct wrapping){});
		bool unparsed;

		batch.n_rows = 0;
		assert_succeeds(probe_frame(probe, frame.data, frame.len, &batch, &unparsed));
		if (unparsed != (result != PARSE_OK) ||
		    memcmp(&packet, probe_packet(probe), sizeof(packet)) != 0)
			fail_msg("%s differs with tunnels %#x", cases[i].name, tunnels);
	}
}

static void parses_as_the_host_does(void **state)
{
	require_kernel();
	compare_parsers(ALL_TUNNELS, packet_cases, n_packet_cases);
	compare_parsers(ALL_TUNNELS, tunnel_cases, n_tunnel_cases);
	for (int i = 0; i < TUNNEL_COUNT; i++)
		compare_parsers(1U << i, tunnel_cases, n_tunnel_cases);
}

static void either_header_denies_and_both_allow(void **state)
{
	scoped(rig_free) struct rig rig = rig_new();
	const char *wrapped = case_hex("vxlan");

	assert_reason(&rig, wrapped, DROP);
	set_listed(&rig, LIST_DENY, INNER, true);
	assert_reason(&rig, wrapped, DENIED);
	assert_reason(&rig, case_hex("pppoe"), DENIED);
	set_listed(&rig, LIST_ALLOW, OUTER, true);
	assert_reason(&rig, wrapped, DENIED);
	set_listed(&rig, LIST_DENY, INNER, false);
	assert_reason(&rig, wrapped, DROP);
	assert_reason(&rig, case_hex("later outer fragment"), ALLOWED);
	set_listed(&rig, LIST_ALLOW, INNER, true);
	assert_reason(&rig, wrapped, ALLOWED);
	set_listed(&rig, LIST_ALLOW, OUTER, false);
	assert_reason(&rig, wrapped, DROP);
	assert_reason(&rig, case_hex("mpls"), ALLOWED);
	set_listed(&rig, LIST_DENY, OUTER, true);
	assert_reason(&rig, wrapped, DENIED);
	assert_reason(&rig, case_hex("arp in vxlan"), DENIED);
}

static void upkeep_passes_and_cannot_starve_the_link(void **state)
{
	scoped(rig_free) struct rig rig = rig_new();

	assert_reason(&rig, case_hex("lcp"), NOT_IP);
	assert_reason(&rig, case_hex("arp in vxlan"), UPKEEP);
	assert_reason(&rig, case_hex("keep-alive request"), UPKEEP);
	assert_reason(&rig, case_hex("keep-alive reply"), UPKEEP);
	assert_reason(&rig, IN_IPIP("0030") DHCP, UPKEEP);
	assert_reason(&rig, case_hex("pptp"), DROP);
	assert_reason(&rig, case_hex("inner version is wrong"), MALFORMED);

	assert_in_range(count_of(&rig, case_hex("arp in vxlan"), FLOOD, REASON_UPKEEP), 1,
			FLOOD / 2);
	assert_in_range(count_of(&rig, IN_IPIP("0030") DHCP, FLOOD, REASON_UPKEEP), 0, FLOOD / 2);
	assert_int_equal(count_of(&rig, MACS "0800" DHCP, 1000, REASON_UPKEEP), 1000);
	set_listed(&rig, LIST_ALLOW, OUTER, true);
	assert_int_equal(count_of(&rig, IN_IPIP("0030") DHCP, 500, REASON_UPKEEP), 500);
}

static void a_connection_shelters_no_flood_from_a_stranger(void **state)
{
	const char *wrapped = IN_IPIP("0030") "4500 001c 0000 0000 4011 0000 7f000001 7f000001 "
					      "9c40 0035 0008 0000";
	struct sockaddr_in near = { AF_INET, htons(53), { htonl(INADDR_LOOPBACK) } }, far = near;
	scoped(rig_free) struct rig rig = rig_new();

	far.sin_port = htons(40000);
	assert_succeeds(unshare(CLONE_NEWNET));

	autoclose int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	assert_succeeds(
		ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){ .ifr_name = "lo", .ifr_flags = IFF_UP }));
	assert_reason(&rig, wrapped, DROP);
	assert_succeeds(bind(fd, (struct sockaddr *)&near, sizeof(near)));
	assert_succeeds(connect(fd, (struct sockaddr *)&far, sizeof(far)));
	assert_in_range(count_of(&rig, wrapped, FLOOD, REASON_SPARED), 1, FLOOD / 2);
	set_listed(&rig, LIST_ALLOW, OUTER, true);
	assert_int_equal(count_of(&rig, wrapped, FLOOD, REASON_SPARED), FLOOD);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parses_as_the_host_does),
		cmocka_unit_test(either_header_denies_and_both_allow),
		cmocka_unit_test(upkeep_passes_and_cannot_starve_the_link),
		cmocka_unit_test(a_connection_shelters_no_flood_from_a_stranger),
	};

	verbose = getenv("VERBOSE");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
