#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# A command that is killed, or cannot write, loses nothing, and the next one finds its way.
source "$(dirname "$0")/lib.sh"

# Which lines of strace's output to kill at. "." is every system call from the lock on.
KILL_AT=${XDPML_KILL_AT:-'RTM_SETLINK|^unlink.*prog0-link|^write\(1,'}

model udp.bin ip.proto 17
model both.bin ip.proto 1 17

# kill_at_each_call BEFORE AFTER ARGUMENT...: kills xdpml between the two functions, many times.
kill_at_each_call() {
	local point points kills=0
	$1
	traced "$XDPML" "${@:3}"
	$2
	points=$(KILL_AT=$KILL_AT awk -F '(' '{ n = ++seen[$1] } /^flock/ { locked = 1 }
		locked && NF > 1 && $0 ~ ENVIRON["KILL_AT"] { print $1 ":when=" n }' trace)
	for point in $points; do
		echo "killing at $point"
		$1
		traced -e "inject=$point:signal=KILL" "$XDPML" "${@:3}" || ((++kills))
		$2
	done
	note "${*:3}: killed at $kills points"
	((kills))
}

bare() { :; }

running() {
	xdpml attach eth0 udp.bin
	xdpml deny eth0 203.0.113.0/24
	passes none
}

detach_leaves_nothing() {
	xdpml detach eth0
	passes all
	expect pins "$(pins)" -eq "${neighbours:-0}"
	[[ ${neighbours-} ]] || expect programs "$(program_ids)" = ""
	[[ ! ${neighbours-} ]] || passes none --port 9
}

status_tells_the_truth() {
	if xdpml status eth0; then passes none; else passes all; fi
}

attach_works() {
	status_tells_the_truth
	xdpml attach eth0 udp.bin
	passes none
	detach_leaves_nothing
}

detach_works() {
	status_tells_the_truth
	detach_leaves_nothing
}

nothing_is_lost() {
	passes none
	expect entries "$(entries deny)" = src:203.0.113.0/24
	xdpml attach eth0 both.bin
	passes none
	expect dropped "$(status .dropped.packets)" -eq 60
	expect pins "$(pins)" -le 1
	detach_leaves_nothing
}

test_killed_attach() { kill_at_each_call bare attach_works attach eth0 udp.bin; }
test_killed_swap() { kill_at_each_call running nothing_is_lost attach eth0 both.bin; }
test_killed_detach() { kill_at_each_call running detach_works detach eth0; }

test_killed_attach_under_the_dispatcher() {
	needs_dispatcher
	test_killed_attach
}

test_killed_swap_under_the_dispatcher() {
	needs_dispatcher
	test_killed_swap
}

test_killed_detach_under_the_dispatcher() {
	needs_dispatcher
	test_killed_detach
}

test_killed_swap_and_detach_beside_a_neighbour() {
	needs_dispatcher
	server xdp-filter load eth0 --features udp
	server xdp-filter port 9 --proto udp
	neighbours=1
	test_killed_swap
	test_killed_detach
}

# As from a container that lacks the host's bpffs. The kill leaves the new program there, muted.
test_killed_swap_is_mended_without_the_pins() {
	needs_dispatcher
	running
	traced -e inject=membarrier:signal=KILL "$XDPML" attach eth0 both.bin || true
	expect programs "$(dispatched)" -eq 2
	ip netns exec "$SERVER" "$XDPML" attach eth0 both.bin
	passes none
	expect entries "$(entries deny)" = src:203.0.113.0/24
}

# Both hosts' eth0 have the same index, and libxdp keeps their pins side by side.
test_another_namespace_keeps_its_pins() {
	needs_dispatcher
	nsenter --target "$holder" --mount --net="/run/netns/$CLIENT" "$XDPML" attach eth0 "$PWD/udp.bin"
	running
	traced -e inject=unlink,unlinkat:signal=KILL "$XDPML" detach eth0 || true
	expect pins "$(pins)" -eq 2
	xdpml detach eth0
	expect pins "$(pins)" -eq 1
	client "$XDPML" status eth0
}

run_tests "$@"
