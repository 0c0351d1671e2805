#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# top and capture.
source "$(dirname "$0")/lib.sh"

model udp.bin ip.proto 17
model icmp.bin ip.proto 1

# start_capture OPTION...: to sample.pcapng. Packets that are sent after this are seen.
start_capture() {
	rm -f capture.log
	ip netns exec "$SERVER" "$XDPML" capture eth0 -o sample.pcapng "$@" 2>capture.log &
	capture=$!
	wait_for grep sampling capture.log
}

comments() { grep -aoE '(class=\S+ score=\S+ )?reason=\w+ verdict=(dropped|passed)' sample.pcapng; }
tally() { sort | uniq -c | xargs; }

test_capture_has_whole_packets_and_the_scores_of_predict() {
	local flood=(udp --to "$SERVER4" --count 20)
	"$TRAFFIC" "${flood[@]}" -o sent.pcap
	xdpml attach eth0 udp.bin --dry-run
	start_capture --count 20
	send icmp --count 5
	send "${flood[@]}"
	wait "$capture"
	diff <(tcpdump -ntx -r sent.pcap) <(tcpdump -ntx -r sample.pcapng)
	printf -v score %.6g "$("$XDPML" predict udp.bin sent.pcap | tail -n 1 | cut -d, -f2)"
	expect comments "$(comments | tally)" = "20 class=attack score=$score reason=dry_run verdict=passed"
	expect permissions "$(stat -c %a sample.pcapng)" = 600
}

test_capture_follows_a_swap_and_keeps_what_it_has_on_a_signal() {
	silence
	xdpml attach eth0 udp.bin
	xdpml deny eth0 203.0.113.1
	start_capture --passed --dropped --headers
	send udp --count 3
	xdpml attach eth0 icmp.bin
	send udp --count 2
	send udp --count 1 --from 203.0.113.1
	kill "$capture"
	wait "$capture"
	expect comments "$(comments | tally)" = "3 class=attack score=0.880797 reason=drop verdict=dropped \
2 class=benign score=0.119203 reason=pass verdict=passed 1 reason=denied verdict=dropped"
}

test_capture_keeps_to_its_rate_and_pipes_into_tshark() {
	xdpml attach eth0 udp.bin
	send ntp --rate 5k --time ${PATIENCE}s &
	xdpml capture eth0 --rate 100 --count 75 |
		tshark -n -r - -T fields -e frame.time_relative -e udp.srcport -e frame.comment >columns
	expect fields "$(cut -f 2- columns | tally)" = "75 123 class=attack score=0.880797 reason=drop verdict=dropped"
	# A quarter of a second's packets may come at once.
	tail -n 1 columns | awk '{ exit $1 < 0.45 }'
	xdpml capture eth0 --count 1000000 | head -c 5000 >/dev/null
}

test_a_failed_capture_leaves_the_file_and_a_killed_one_frees_its_tap() {
	echo precious >sample.pcapng
	refuses "not attached" xdpml capture eth0 -o sample.pcapng
	xdpml attach eth0 udp.bin
	for _ in 1 2 3 4; do start_capture; done
	refuses "no more can" xdpml top eth0 --count 1
	kill -KILL "$capture"
	wait_for xdpml capture eth0 --for 1ms -o /dev/null
	xdpml detach eth0
	wait
	expect file "$(<sample.pcapng)" = precious
}

has_reports() { (($(wc -l <reports) >= $1)); }

# top is stopped meanwhile, so that one report has it all. On a slow machine that may take more tries.
bursts_are_in_one_report() {
	local before
	kill -STOP "$top"
	before=$(wc -l <reports)
	send ntp --count 300 --port 5000 --from 203.0.113.7
	send udp --count 200 --from 198.18.0.0/16
	send icmp --count 400
	kill -CONT "$top"
	wait_for has_reports $((before + 1))
	jq -es 'map(select(.sampled == 500 and .sources.top[0].share == 0.6 and
		.dropped.packets_per_second > 0))[0]' reports >report
}

# share RANKING PATTERN
share() { jq "[.$1.top[] | select(.name | test(\"$2\")).share] | add * 10 | round" report; }
# A rate, as if the report had lasted a second.
scaled() { jq "5 * $1.packets_per_second / .dropped.packets_per_second | round" report; }

test_top_ranks_addresses_prefixes_and_ports() {
	silence
	xdpml attach eth0 udp.bin
	ip netns exec "$SERVER" "$XDPML" top eth0 --json >reports &
	top=$! start=$(milliseconds)
	wait_for test -s reports
	wait_for bursts_are_in_one_report
	expect source "$(share sources '^203.0.113.7$')" -eq 6
	expect "spoofed sources" "$(share sources '^198.18.*/')" -eq 4
	expect destination "$(share destinations "^$SERVER4$")" -eq 10
	expect "source port" "$(share source_ports ^udp/123$)" -eq 6
	expect "random ports" "$(share destination_ports ^udp/others$)" -eq 4
	expect "rate of the source" "$(scaled '.sources.top[0]')" -eq 3
	expect attacks "$(scaled .classes.attack)" -eq 5
	expect passed "$(scaled .reasons.pass)" -eq 4
	# The report lasted at least a second, and at most as long as this test.
	expect dropped "$(jq .dropped.packets_per_second report)" -le 500
	expect dropped "$(jq .dropped.packets_per_second report)" -ge $((500000 / ($(milliseconds) - start)))
	xdpml detach eth0
	wait "$top" && fail "top outlived the filter"
	true
}

terminal() { server tmux -u -f /dev/null -S "$WORK/tmux" "$@"; }
shows() { terminal capture-pane -p | grep -E "$1"; }

test_top_draws_sparklines_fits_a_small_terminal_and_ends_on_q() {
	xdpml attach eth0 udp.bin
	send ntp --from 203.0.113.7 --rate 2k --time ${PATIENCE}s &
	terminal new-session -d -x 100 -y 30 "LC_ALL=C.UTF-8 '$XDPML' top eth0; echo status \$?; cat"
	wait_for shows '^attack +drop .*█$'
	wait_for shows '^203.0.113.7 .* 100% +udp/123 '
	terminal resize-window -x 20 -y 4
	wait_for shows ^dropped
	terminal send-keys q
	wait_for shows "status 0"
}

run_tests "$@"
