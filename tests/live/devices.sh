#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Devices other than veth, and sharing the hook. `make test-vm` has all that these need.
source "$(dirname "$0")/lib.sh"

model udp.bin ip.proto 17
model icmp.bin ip.proto 1

# add_link HOST ARGUMENT... type TYPE
add_link() {
	"$1" ip link add "${@:2}" 2>error && return
	grep -q "Unknown device type" error || fail "$(<error)"
	skip "this kernel lacks such a device ($*): make test-vm"
}

# make_bond MODE: the server's addresses move to bond0, over eth0.
make_bond() {
	add_link server name bond0 type bond mode "$1"
	ip -n "$SERVER" -batch - <<-END
		address flush dev eth0
		link set eth0 down
		link set eth0 master bond0
	END
	configure_link "$SERVER" bond0 "$SERVER4" "$SERVER6"
	wait_for client ping -c 1 -W 1 "$SERVER4"
}

test_bond() {
	make_bond active-backup
	expect output "$(xdpml attach bond0 udp.bin)" =~ native
	passes none
	refuses bond0 xdpml attach eth0 icmp.bin
	xdpml attach bond0 icmp.bin
	passes all
	xdpml detach bond0
	client ping -c 1 -W 5 "$SERVER4"
}

test_bond_without_native_XDP_names_its_ports() {
	make_bond balance-alb
	refuses eth0 xdpml attach bond0 udp.bin
	xdpml attach eth0 udp.bin
	passes none
}

test_VLAN_on_a_bond_names_the_bond() {
	make_bond active-backup
	add_link server link bond0 name vlan5 type vlan id 5
	refuses "attach to bond0" xdpml attach vlan5 udp.bin --mode native
	expect warning "$(xdpml attach vlan5 udp.bin 2>&1)" =~ "attach to bond0"
}

test_VLAN_is_filtered_on_its_parent() {
	for host in client server; do
		add_link $host link eth0 name vlan5 type vlan id 5
		$host ip address flush dev eth0
	done
	configure_link "$CLIENT" vlan5 "$CLIENT4" "$CLIENT6"
	configure_link "$SERVER" vlan5 "$SERVER4" "$SERVER6"
	refuses "attach to eth0" xdpml attach vlan5 udp.bin --mode native
	xdpml attach eth0 udp.bin
	# With the tag beside the frame, as a NIC strips it, and then in it.
	for offload in on off; do
		client ethtool -K eth0 txvlan $offload
		client bash -c "echo >/dev/udp/$SERVER4/9"
		client ping -c 1 -W 5 "$SERVER4"
	done
	expect dropped "$(status .dropped.packets)" -eq 2
	expect arrivals "$(arrivals)" -eq 0
}

# take_nic DEVICE NAMESPACE MAC IPV4 IPV6: one of the VM's own NICs becomes that host's eth0.
take_nic() {
	ip link set "$1" netns "$2" name eth0 address "$3"
	configure_link "$2" eth0 "$4" "$5"
}

test_virtio() {
	needs_vm virtio-net
	modprobe virtio_net
	client ip link delete eth0
	take_nic eth0 "$CLIENT" "$CLIENT_MAC" "$CLIENT4" "$CLIENT6"
	take_nic eth1 "$SERVER" "$SERVER_MAC" "$SERVER4" "$SERVER6"
	passes all
	expect output "$(xdpml attach eth0 udp.bin)" =~ native
	passes none
	client ping -c 1 -W 5 "$SERVER4"
	xdpml attach eth0 icmp.bin
	passes all
	xdpml detach eth0
	expect programs "$(program_ids)" = ""
}

test_refusal_by_virtio_gives_its_reason_and_a_remedy() {
	needs_vm virtio-net
	modprobe virtio_net
	[[ -e /sys/class/net/eth2 ]] || skip "the VM was started without root, so it has no tap"
	ip link set eth2 netns "$SERVER" name offloading up
	refuses "GRO_HW|LRO" xdpml attach offloading udp.bin
	expect remedy "$message" =~ "ethtool|generic"
}

# The neighbour drops UDP to port 9, and xdpml drops ICMP.
start_neighbour() {
	server xdp-filter load eth0 --features udp
	server xdp-filter port 9 --proto udp
}

filtering() {
	local found=()
	passes all --port 10
	(passes all --port 9) 2>/dev/null || found+=(neighbour)
	client ping -c 1 -W 1 "$SERVER4" >/dev/null || found+=(xdpml)
	echo "${found[*]}"
}

test_joining_a_neighbour_and_leaving_first() {
	needs_dispatcher
	start_neighbour
	xdpml attach eth0 udp.bin
	xdpml attach eth0 icmp.bin
	expect filtering "$(filtering)" = "neighbour xdpml"
	expect programs "$(dispatched)" -eq 2
	xdpml detach eth0
	expect filtering "$(filtering)" = neighbour
	server xdp-filter unload eth0
	expect programs "$(program_ids)" = ""
}

test_being_joined_by_a_neighbour_that_leaves_first() {
	needs_dispatcher
	xdpml attach eth0 icmp.bin
	start_neighbour
	expect filtering "$(filtering)" = "neighbour xdpml"
	server xdp-filter unload eth0
	expect filtering "$(filtering)" = xdpml
	expect dropped "$(status .dropped.packets)" -eq 2
	xdpml detach eth0
	expect programs "$(program_ids)" = ""
}

test_lost_pins_are_reported_and_attach_recovers() {
	needs_dispatcher
	xdpml attach eth0 udp.bin
	server rm -r /sys/fs/bpf/xdp
	wait_for passes all
	refuses eth0 xdpml status eth0
	xdpml attach eth0 udp.bin
	passes none
}

test_hardened_JIT() {
	needs_vm "a setting of the whole kernel"
	sysctl net.core.bpf_jit_harden=2
	trap 'sysctl net.core.bpf_jit_harden=0' EXIT
	xdpml attach eth0 udp.bin
	passes none
}

run_tests "$@"
