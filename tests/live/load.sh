#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Swaps under traffic, and what a large model and a spoofed flood cost.
source "$(dirname "$0")/lib.sh"

if [[ ${XDPML_VM-} ]]; then
	SWAPS=8 RATE=2k
else
	SWAPS=1000 RATE=30k
fi

# A lone tree and a forest. Both drop UDP and pass TCP, and they disagree on ICMP.
model tree.bin ip.proto 17
model forest.bin ip.proto 1 17

swap_under_traffic() {
	local sender tcp icmp
	silence
	xdpml attach eth0 tree.bin
	ip -n "$SERVER" -oneline monitor link >events &
	ip netns exec "$CLIENT" "$TRAFFIC" udp ack icmp -i eth0 --mac "$SERVER_MAC" \
		--to "$SERVER4" --rate $RATE --time 500s >sent &
	sender=$!
	# shellcheck disable=SC2016
	server bash -ec 'for ((swap = 0; swap < $1; swap += 2)); do
		"$0" attach eth0 forest.bin && "$0" attach eth0 tree.bin || exit
	done >/dev/null' "$XDPML" "$SWAPS"
	kill $sender
	wait $sender
	note "$SWAPS swaps under $(<sent) packets"

	expect "UDP let through" "$(arrivals)" -eq 0
	expect "benign dropped" "$(status .classes.benign.dropped.packets)" -eq 0
	tcp=$(stack_count TcpInSegs) icmp=$(stack_count IcmpInEchos)
	expect "TCP and ICMP at the stack" $((tcp + icmp)) -eq "$(status .passed.packets)"
	expect counted "$(status '.passed.packets + .dropped.packets')" -eq "$(<sent)"
	expect "ICMP while the tree ran" "$icmp" -gt 0
	expect "ICMP, which the forest drops" "$icmp" -lt $((tcp * 9 / 10))
	expect "times without a program" "$(grep eth0 events | grep -vc xdp)" -eq 0
}

test_swaps_have_no_gap() { swap_under_traffic; }

test_swaps_under_the_dispatcher_have_no_gap() {
	needs_dispatcher
	swap_under_traffic
}

# Both classes have the same random fields, so every tree grows to its full depth.
train_large_model() {
	"$TRAFFIC" benign udp ack dns icmp --to "$SERVER4" --count 5000 --seed 1 -o one.pcap
	"$TRAFFIC" benign udp ack dns icmp --to "$SERVER4" --count 5000 --seed 2 -o other.pcap
	"$XDPML" train --trees 100 --depth 6 --benign one.pcap --attack other.pcap \
		--allow-mixed --max-fpr 50% -o large.bin
}

# By the kernel's own account: the program, and every map that it holds.
kernel_memory() {
	local program
	program=$(bpftool -j prog show id "$(status .program_id)")
	bpftool -j map show | jq --argjson program "$program" \
		'map(select(.id | IN($program.map_ids[])).bytes_memlock) | add + $program.bytes_memlock'
}

# Linux 6.1 leaves the copies for other CPUs out of that account, but not out of this one.
per_CPU_memory() { awk '$1 == "Percpu:" { print $2 * 1024 }' /proc/meminfo; }

test_100_trees_take_under_32_MiB() {
	local before start bytes
	train_large_model
	before=$(per_CPU_memory) start=$(milliseconds)
	xdpml attach eth0 large.bin
	note "attach took $(($(milliseconds) - start)) ms"
	bytes=$(kernel_memory)
	[[ $(uname -r) != 6.1.* ]] || bytes=$((bytes + $(per_CPU_memory) - before))
	note "$((bytes >> 10)) KiB with possible CPUs $(</sys/devices/system/cpu/possible)"
	expect bytes "$bytes" -lt $((32 << 20))
}

test_spoofed_flood_on_every_CPU_leaves_no_state() {
	local before sent
	silence
	xdpml attach eth0 forest.bin
	before=$(kernel_memory)
	sent=$(flood "$(nproc)" udp --time 1s)
	expect sent "$sent" -gt 0
	expect dropped "$(status .dropped.packets)" -eq "$sent"
	expect arrivals "$(arrivals)" -eq 0
	expect memory "$(kernel_memory)" -eq "$before"
	expect "maps that evict" "$(bpftool -j map show | jq --argjson ids \
		"$(bpftool -j prog show id "$(status .program_id)" | jq .map_ids)" \
		'map(select((.id | IN($ids[])) and (.type | test("lru")))) | length')" -eq 0
}

run_tests "$@"
