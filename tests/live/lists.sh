#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The allow and deny lists.
source "$(dirname "$0")/lib.sh"

model udp.bin ip.proto 17
model icmp.bin ip.proto 1

test_bare_prefix_is_a_source_and_a_destination_is_named() {
	xdpml attach eth0 udp.bin
	xdpml allow eth0 "$SERVER4" "$SERVER6"
	passes none
	passes none --to "$SERVER6"
	xdpml allow eth0 198.18.1.0/24 2001:2:0:1::/64
	passes all --from 198.18.1.0/24
	passes none --from 198.18.2.0/23
	passes all --to "$SERVER6" --from 2001:2:0:1::/64
	xdpml allow eth0 --clear
	xdpml allow eth0 --destination "$SERVER4" "$SERVER6"
	passes all
	passes all --to "$SERVER6"
	expect entries "$(entries allow)" =~ "^dst:$SERVER4.* dst:$SERVER6"
}

test_deny_overrules_the_model_and_allow_overrules_deny() {
	xdpml attach eth0 icmp.bin
	xdpml deny eth0 198.18.0.0/16 198.18.1.0/25
	xdpml allow eth0 198.18.1.0/24
	passes none --from 198.18.2.0/24
	passes all --from 198.18.1.0/25
	passes all --from 198.19.0.0/16
	expect denied "$(status .reasons.denied.packets)" -eq 20
	expect hits "$(xdpml deny eth0 --json | jq -c 'map(.hits) | sort')" = "[0,20]"
	xdpml deny eth0 --remove 198.18.0.0/16
	passes all --from 198.18.2.0/24
}

test_one_family_does_not_match_the_other_and_lists_need_no_model() {
	expect output "$(xdpml attach eth0 --no-model)" = "eth0: no model in native mode, enforcing"
	refuses "no model" xdpml action eth0 benign=drop
	refuses "dport:udp/53" xdpml deny eth0 53
	xdpml deny eth0 ::/0
	passes all
	passes none --to "$SERVER6"
	xdpml deny eth0 --clear
	xdpml deny eth0 0.0.0.0/0
	passes none
	passes all --to "$SERVER6"
}

test_ports_and_their_ranges() {
	xdpml attach eth0 icmp.bin
	xdpml deny eth0 dport:6001-6063 sport:6000
	passes all --port 6000
	passes none --port 6001
	passes none --port 6063 --to "$SERVER6"
	passes all --port 6064
	xdpml deny eth0 --clear
	xdpml deny eth0 dport:tcp/80 DPORT:UDP/81 proto:gre
	expect entries "$(entries deny)" = "dport:tcp/80 dport:udp/81 proto:gre"
	passes all --port 80
	passes none --port 81
	send syn --count 5 --port 80
	expect denied "$(status .reasons.denied.packets)" -eq 65
	xdpml deny eth0 proto:17
	passes none --port 80 --to "$SERVER6"
}

test_prefix_of_any_length_holds_to_its_edges_and_outlives_its_neighbour() {
	local entry first last beyond
	xdpml attach eth0 icmp.bin
	while read -r entry first last beyond; do
		xdpml deny eth0 "$entry" 198.18.0.9
		xdpml deny eth0 --remove 198.18.0.9
		passes none --from "$first"
		passes none --from "$last"
		passes all --from "$beyond"
		xdpml deny eth0 --remove "$entry"
	done <<-END
		198.0.0.0/7 198.18.0.0 198.51.100.255 203.0.113.1
		198.18.0.0/15 198.18.0.0 198.19.255.255 198.51.100.1
		198.18.0.0/20 198.18.0.0 198.18.15.255 198.18.16.0
		198.18.0.0/21 198.18.0.0 198.18.7.255 198.18.8.0
	END
}

allowance_holds() {
	xdpml allow eth0 198.18.1.0/24 198.19.0.0/16 --for "$1" && passes all --from 198.19.0.0/16
}

test_expired_entry_uncovers_a_wider_one() {
	xdpml attach eth0 udp.bin
	xdpml allow eth0 198.18.0.0/16
	until_expiry allowance_holds
	expect size "$(status .lists.allow)" -eq 1
	passes none --from 198.19.0.0/16
	passes all --from 198.18.1.0/24
	expect entries "$(entries allow)" = src:198.18.0.0/16
}

test_lists_survive_a_swap_and_a_dry_run_does_not_deny() {
	xdpml attach eth0 icmp.bin
	xdpml deny eth0 198.18.0.0/15
	xdpml attach eth0 icmp.bin --dry-run
	passes all
	xdpml rollback eth0
	passes none
}

test_file_as_people_save_it_and_a_bad_line_changes_nothing() {
	xdpml attach eth0 icmp.bin
	printf '\xef\xbb\xbf# feed\r\n\r\n 198.18.1.0/24 # one\r\n2001:2::/48' >good
	printf '198.19.0.0/16\n\n198.18.300.0/24\n' >bad
	xdpml deny eth0 --file good
	refuses 'bad:3: .*198\.18\.300' xdpml deny eth0 --file bad
	expect entries "$(entries deny)" = "src:198.18.1.0/24 src:2001:2::/48"
	passes all --from 198.19.0.0/16
	passes none --from 198.18.1.0/24
}

test_100000_prefixes() {
	local start
	awk 'BEGIN { for (i = 0; i < 100000; i++) printf "198.%d.%d.%d\n", 18 + i / 65536, i / 256 % 256, i % 256 }' >feed
	xdpml attach eth0 icmp.bin
	start=$(milliseconds)
	xdpml deny eth0 --file feed
	note "loading took $(($(milliseconds) - start)) ms"
	passes none --from 198.18.0.0/16
	passes none --from 198.19.134.128/27
	passes all --from 198.19.134.160/27
}

test_two_commands_at_once_lose_no_entry() {
	xdpml attach eth0 icmp.bin
	seq -f 198.18.1.%g 200 >one
	seq -f 198.18.2.%g 200 >other
	xdpml deny eth0 --file one &
	xdpml attach eth0 udp.bin &
	xdpml deny eth0 --file other
	wait
	expect entries "$(entries deny | wc -w)" -eq 400
	xdpml deny eth0 198.18.1.1 198.18.3.1 198.18.3.1
	expect size "$(status .lists.deny)" -eq 401
}

test_denying_the_operators_own_session_is_refused() {
	xdpml attach eth0 icmp.bin
	export SSH_CONNECTION="$CLIENT4 50000 $SERVER4 22"
	refuses SSH xdpml deny eth0 192.0.2.0/24
	refuses SSH xdpml deny eth0 dport:22
	refuses SSH xdpml deny eth0 proto:tcp
	xdpml deny eth0 dport:udp/22
	passes all --from "$CLIENT4"

	xdpml allow eth0 "$CLIENT4" --for 1h
	refuses "SSH session later" xdpml deny eth0 0.0.0.0/0
	xdpml deny eth0 0.0.0.0/0 --for 10m
	refuses "SSH session later" xdpml allow eth0 "$CLIENT4" --for 5m
	refuses SSH xdpml allow eth0 --clear
	xdpml allow eth0 --clear --force
}

test_denying_everyone_else_leaves_neighbour_discovery() {
	xdpml attach eth0 udp.bin
	xdpml allow eth0 2001:2::1
	client ip address add 2001:2::1/128 dev eth0 nodad
	server ip route add 2001:2::1 via "$CLIENT6"
	xdpml deny eth0 ::/0 dst:ff00::/8 proto:icmpv6
	client ping -c 1 -W 5 -I 2001:2::1 "$SERVER6"
	xdpml deny eth0 "$CLIENT6"
	server ip neighbour flush all
	client ping -c 1 -W 0.3 -I 2001:2::1 "$SERVER6" && fail "a denied neighbour was heard"
	expect hits "$(xdpml deny eth0 --json | jq ".[] | select(.entry == \"src:$CLIENT6\").hits")" -gt 0
}

run_tests "$@"
