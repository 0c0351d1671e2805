#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Rounds of floods, swaps and list changes leak nothing. XDPML_SOAK_SECONDS=600 makes it a soak.
source "$(dirname "$0")/lib.sh"
# shellcheck source=../../scripts/bench/guard/scenes.sh
source "$ROOT/scripts/bench/guard/scenes.sh"

ABOVE=500 PEACE_RATE=50 FLOOD_RATE=2500
FLOODS=(memcached counting ntp ssdp) ROUNDS_A_FLOOD=4
# The heap grows in steps, as when the baseline is first saved. A leak shows in every quarter.
LEAST_LEAK_KIB=64 ROUNDS_TO_TELL=40

peacetime benign
# Both need the same maps, so what guard holds does not depend on which of them it has seen last.
model 0.bin flow.packets 3000000 4000000
model 1.bin flow.packets 1000000 2000000

# On a slow machine it may have run out already.
end_flood() { stop_flood || true; }
has_rules() { (($(status '.guard.rules | length'))); }
has_no_rules() { ! has_rules; }

# Other programs may use BPF meanwhile, so ours are followed by their ids.
note_kernel_objects() {
	bpftool --json prog show id "$(status .program_id)" |
		jq -r '"prog \(.id)", "map \(.map_ids[])"' >>objects
}

objects_left() {
	local kind
	for kind in prog map; do bpftool --json $kind show | jq -r ".[] | \"$kind \(.id)\"" || true; done |
		grep -cFxf objects || true
}

handles() { echo $(($(find "/proc/$1/"{fd,task} -maxdepth 1 | wc -l) + $(grep -c bpf-map "/proc/$1/maps"))); }
resident_kib() { awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status"; }
at_most() { (($("${@:2}") <= $1)); }

# round NUMBER SWAP_FUNCTION
round() {
	if (($1 % ROUNDS_A_FLOOD == 1)); then
		(($1 == 1)) || { end_flood && wait_for has_no_rules; }
		start_flood "${FLOODS[$1 / ROUNDS_A_FLOOD % ${#FLOODS[@]}]}" --seed "$1"
		wait_for has_rules
	fi
	seq -f "10.$(($1 % 256)).%g.0/24" 0 99 >blocked.txt
	"$2" $(($1 % 2)).bin
	note_kernel_objects
	xdpml deny eth0 "dport:$((1 + $1 % 1000))" --for 100ms
	xdpml allow eth0 203.0.113.0/24
	xdpml allow eth0 --remove 203.0.113.0/24
}

# soak PROCESS SWAP_FUNCTION
soak() {
	local end=$((SECONDS + ${XDPML_SOAK_SECONDS:-0})) rounds=0 handles objects resident=()
	local quarter growth=()
	rm -f objects
	while ((rounds < ROUNDS_A_FLOOD || SECONDS < end)); do
		round $((++rounds)) "$2" >/dev/null
		resident+=("$(resident_kib "$1")")
		((rounds != 2)) || handles=$(handles "$1") objects=$(objects_left)
	done
	end_flood
	for quarter in 1 2 3 4; do
		growth+=($((resident[(rounds - 1) * quarter / 4] - resident[(rounds - 1) * (quarter - 1) / 4])))
	done
	note "$rounds rounds; the heap had ${resident[0]} KiB, and each quarter added ${growth[*]}"
	((rounds < ROUNDS_TO_TELL)) ||
		expect "least growth" "$(printf '%s\n' "${growth[@]}" | sort -n | head -n 1)" -lt $LEAST_LEAK_KIB
	wait_for at_most "$handles" handles "$1"
	wait_for at_most "$objects" objects_left
	expect pins "$(pins)" -le 1
	expect entries "$(status .lists.deny)" -le 101

	kill "$1"
	wait "$1"
	xdpml detach eth0
	wait_for at_most 0 objects_left
	expect pins "$(pins)" -eq 0
}

swap_by_hand() {
	xdpml attach eth0 "$1"
	xdpml deny eth0 --clear
	xdpml deny eth0 --file blocked.txt
}

test_guard_leaks_nothing() {
	mount_bpffs
	start_on_server guard eth0 0.bin --above $ABOVE --hold 100ms --state state --baseline peace.pcap
	soak $! swap_by_hand
}

swap_by_file() {
	local before
	before=$(status .program_id)
	cp "$1" new.bin && mv new.bin model.bin
	wait_for eval "[[ \$(status .program_id) != $before && \$(entries deny) == *$(tail -n 1 blocked.txt)* ]]"
	server curl -sSf http://127.0.0.1:9747/metrics
}

test_the_service_leaks_nothing() {
	cp 0.bin model.bin
	: >blocked.txt
	printf '%s\n' '[eth0]' 'model = model.bin' 'deny-file = blocked.txt' "guard-above = $ABOVE" \
		'guard-hold = 100ms' 'guard-state = state' 'guard-baseline = peace.pcap' >xdpml.conf
	mount_bpffs
	start_on_server run xdpml.conf
	soak $! swap_by_file
}

run_tests "$@"
