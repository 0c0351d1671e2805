#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Changing a running filter: actions, limits, rollback, trials, and more than one at a time.
source "$(dirname "$0")/lib.sh"

model udp.bin ip.proto 17
model icmp.bin ip.proto 1

test_actions_change_while_attached() {
	xdpml attach eth0 udp.bin
	xdpml action eth0 attack=pass
	passes all
	xdpml action eth0 attack=drop
	passes none
	refuses nonsense xdpml action eth0 attack=pass nonsense=drop
	refuses fast xdpml action eth0 attack=limit:fast
	passes none
}

has_recorded() { (($(tcpdump -r passed.pcap --count | cut -d ' ' -f 1) >= $1)); }

# record_steady_flood CPUS RATE: what passes a limit. False if the machine held a sender up.
record_steady_flood() {
	local before
	before=$(arrivals)
	start_recording passed.pcap 64 --packet-buffered udp
	flood "$1" udp --time 2300ms --rate $((4 * $2)) 2>sender.log
	wait_for has_recorded $(($(arrivals) - before))
	stop_recording
	! grep behind sender.log
}

# limit_holds CPUS RATE: in each second from the first packet, as the server's stack sees it.
limit_holds() {
	local count counts tries=1
	[[ -z ${XDPML_VM-} ]] || skip "an emulated sender cannot keep a steady rate"
	xdpml attach eth0 udp.bin --action "attack=limit:$2"
	until record_steady_flood "$@"; do
		((tries++ < 5)) || skip "this machine is too busy to send at a steady rate"
	done
	counts=$(tcpdump -nq -ttttt -r passed.pcap | cut -d. -f1 | uniq -c | awk 'NR < 3 { print $1 }')
	note "limit:$2 on $1 CPUs passed ${counts/$'\n'/ and }"
	expect seconds "$(wc -l <<<"$counts")" -eq 2
	for count in $counts; do
		expect passed "$count" -le $(($2 * 105 / 100))
		expect passed "$count" -ge $(($2 * 95 / 100))
	done
}

test_limit_holds_on_one_CPU() { limit_holds 1 10000; }
test_limit_holds_on_every_CPU() { limit_holds "$(nproc)" 10000; }
test_low_limit_holds_on_every_CPU() { limit_holds "$(nproc)" 100; }

test_limit_passes_traffic_below_it() {
	xdpml attach eth0 udp.bin --action attack=limit:10k
	passes all
}

test_swap_keeps_the_counters() {
	xdpml attach eth0 udp.bin
	passes none
	xdpml attach eth0 icmp.bin
	expect dropped "$(status .classes.attack.dropped.packets)" -eq 20
}

test_rollback_needs_no_file_and_restores_the_options() {
	cp udp.bin first.bin
	xdpml attach eth0 first.bin --no-spare
	refuses before xdpml rollback eth0
	rm first.bin
	xdpml attach eth0 icmp.bin
	passes all
	xdpml rollback eth0
	passes none
	expect restored "$(status '[.model, .spare] | @tsv')" =~ first.bin.false
}

trial_drops() { xdpml attach eth0 udp.bin --trial "$1" && passes none; }
trial_is_confirmed() { xdpml attach eth0 udp.bin --trial "$1" && xdpml confirm eth0; }

test_unconfirmed_trial_stops_dropping() {
	until_expiry trial_drops
	passes all
	expect state "$(status .state)" = trial_over
	refuses trial xdpml confirm eth0
	passes all
}

test_deadlines_hold_from_a_time_namespace() {
	unshare --time true || skip "the kernel has no time namespaces"
	server unshare --time --monotonic 86400 --fork "$XDPML" attach eth0 udp.bin --trial 1ms
	wait_for passes all
	expect state "$(status .state)" = trial_over
	xdpml attach eth0 udp.bin --trial 1h
	server unshare --time --monotonic 86400 --fork "$XDPML" confirm eth0
}

test_confirmed_trial_goes_on() {
	until_expiry trial_is_confirmed
	passes none
	expect state "$(status .state)" = enforcing
}

test_each_interface_has_its_own_model() {
	ip link add eth1 netns "$CLIENT" up type veth peer eth1 netns "$SERVER" address "$SERVER_MAC"
	server ip link set eth1 up
	xdpml attach eth0 udp.bin
	xdpml attach eth1 icmp.bin
	passes none
	passes all -i eth1
	expect "dropped on eth1" "$(status .dropped.packets eth1)" -eq 0
	xdpml detach eth1
	passes none
}

commands_race() {
	local racers=() racer file
	for file in udp.bin icmp.bin udp.bin icmp.bin; do
		xdpml attach eth0 $file &
		racers+=($!)
	done
	for racer in "${racers[@]}"; do
		wait "$racer"
	done
	if [[ $(status .model) == */udp.bin ]]; then passes none; else passes all; fi
	expect "UDP counted once" "$(status '.classes | map(.passed, .dropped | .packets) | add')" -eq 20

	xdpml detach eth0 &
	xdpml attach eth0 udp.bin
	wait $!
	if [[ $(program_ids) ]]; then passes none; else passes all; fi
	xdpml detach eth0
	expect programs "$(program_ids)" = ""
}

test_commands_at_once() {
	silence
	commands_race
}

test_commands_at_once_with_bpffs() {
	silence
	mount_bpffs
	commands_race
}

run_tests "$@"
