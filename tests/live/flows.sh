#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# features --live and flows.
source "$(dirname "$0")/lib.sh"

# watching FILE WORD...: runs xdpml until `wait` ends it.
watching() {
	ip netns exec "$SERVER" "$XDPML" "${@:2}" --json >"$1" 2>"$1.log" &
	watchers+=($!)
	wait_for grep -q Ctrl-C "$1.log"
}

pings() { client ping -q -c "$1" -i 0.002 -s "$2" $SERVER4 >/dev/null; }

test_features_and_flows_are_streamed() {
	silence
	refuses 'not attached' xdpml flows eth0
	model long.bin flow.packets 1000-2000
	xdpml attach eth0 long.bin
	pings 2 100
	watching counts features --live eth0 --set flow --with src
	watching flows flows eth0
	pings 2 100
	pings 2 300
	kill "${watchers[@]}"
	wait "${watchers[@]}"
	expect packets "$(jq -r '."flow.bytes"' counts | xargs)" = '128 256 584 912'
	expect source "$(jq -r .src counts | uniq)" = $CLIENT4
	expect flow "$(jq -c '[."flow.packets", .len_stddev, .len_128, .len_320, .end]' flows)" = \
		'[4,100,2,2,"open"]'
	expect losses "$(cat counts.log flows.log | grep -c lost || true)" -eq 0
}

test_the_filters_own_counts_are_used_where_it_has_them() {
	silence
	model long.bin flow.gap_max 99000000-99000001
	xdpml attach eth0 long.bin
	pings 2 100
	watching counts features --live eth0 --set flow
	pings 1 100
	kill "${watchers[@]}"
	wait "${watchers[@]}"
	expect packets "$(jq '."flow.packets"' counts)" -eq 3
	expect flows "$(status .flows.held)" -eq 1
}

test_every_packet_is_in_a_row_or_counted_as_lost() {
	[[ ! ${XDPML_VM-} ]] || skip "filling the ring takes too long under emulation"
	silence
	xdpml attach eth0 --no-model
	xdpml deny eth0 198.18.0.0/15
	watching flows flows eth0
	kill -STOP "${watchers[@]}"
	local sent=0 lost
	# More than the ring holds.
	while ((sent < 150000)); do
		sent=$((sent + $(send players --count 50000)))
	done
	wait_for has_dropped "$sent"
	kill -CONT "${watchers[@]}"
	kill "${watchers[@]}"
	wait "${watchers[@]}"
	lost=$(sed -n 's/.*eth0: \(.*\) of .* packets were lost/\1/p' flows.log | tr -d ,)
	expect lost "$lost" -gt 0
	expect packets $((lost + $(jq -s 'map(."flow.packets") | add' flows))) -eq "$sent"
}

run_tests "$@"
