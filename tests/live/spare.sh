#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# What survives a model that drops everything: connected sockets, and the upkeep of the link.
source "$(dirname "$0")/lib.sh"

model all.bin ip.len 0-65534

# echo_service HOST: TCP and UDP on port 7, both families.
echo_service() {
	"$1" socat TCP6-LISTEN:7,fork PIPE &
	"$1" socat UDP6-RECVFROM:7,fork PIPE &
	wait_for eval "[[ \$($1 ss -Hltun sport = 7 | wc -l) == 2 ]]"
}

# echoes HOST tcp|udp ADDRESS [BYTES [SECONDS]]: a new connected socket gets back what it sent.
echoes() {
	head -c "${4:-100}" /dev/urandom >request
	"$1" timeout "${5:-10}" bash -c "exec 3<>/dev/$2/$3/7 && cat request >&3 &&
		head -c ${4:-100} <&3 >reply" && cmp request reply
}

forget_neighbours() {
	client ip neighbour flush all
	server ip neighbour flush all
}

session_survives() {
	local reply
	echo_service server
	coproc session { client socat - "TCP:$1:7"; }
	for step in true "xdpml attach eth0 all.bin" forget_neighbours "xdpml attach eth0 all.bin"; do
		$step
		echo "$step" >&"${session[1]}"
		read -r -t 10 reply <&"${session[0]}" || fail "no reply after: $step"
		expect reply "$reply" = "$step"
	done
	passes none
}

test_IPv4_session_survives() { session_survives "$SERVER4"; }
test_IPv6_session_survives() { session_survives "[$SERVER6]"; }

test_outgoing_connections_work() {
	echo_service client
	xdpml attach eth0 all.bin
	for address in "$CLIENT4" "$CLIENT6"; do
		echoes server tcp "$address" 50000
		echoes server udp "$address"
	done
}

test_fragments_of_a_spared_datagram_are_spared() {
	echo_service client
	xdpml attach eth0 all.bin
	echoes server udp "$CLIENT4" 4000
	echoes server udp "$CLIENT6" 4000
	expect reassembled "$(stack_count IpReasmOKs Ip6ReasmOKs)" -eq 2

	send fragments --count 100
	send fragments --count 100 --to "$SERVER6"
	expect "fragments at the stack" "$(stack_count IpReasmReqds Ip6ReasmReqds)" -eq 6
}

test_listeners_and_unconnected_sockets_are_not_spared() {
	echo_service server
	xdpml attach eth0 all.bin
	for address in "$SERVER4" "$SERVER6"; do
		for kind in syn ack udp; do
			send $kind --count 10 --port 7 --to "$address"
		done
	done
	expect dropped "$(status .dropped.packets)" -eq 60
	expect "at the stack" "$(stack_count TcpInSegs UdpInDatagrams Udp6InDatagrams)" -eq 0
}

test_half_open_requests_are_not_spared() {
	echo_service server
	model acks.bin tcp.flags 16-31
	xdpml attach eth0 acks.bin
	client bash -c "exec 3<>/dev/tcp/$SERVER4/7 && echo hello >&3"
	expect "half open" "$(server ss -Htn state syn-recv | wc -l)" -eq 1
	expect accepted "$(stack_count TcpPassiveOpens)" -eq 0
}

test_no_spare_drops_replies_too() {
	echo_service client
	xdpml attach eth0 all.bin --no-spare
	echoes server udp "$CLIENT4" 100 $PATIENCE &
	wait_for has_dropped 1
	expect replies "$(stack_count UdpInDatagrams)" -eq 0
}

test_allowed_peer_reconnects_after_a_neighbour_flush() {
	echo_service server
	xdpml attach eth0 all.bin
	xdpml allow eth0 "$CLIENT4" "$CLIENT6"
	for address in "$SERVER4" "$SERVER6"; do
		forget_neighbours
		echoes client tcp "$address"
	done
}

test_DHCP_and_path_MTU_messages_pass() {
	xdpml attach eth0 all.bin
	head -c 300 /dev/zero >body
	client socat -u FILE:body "UDP4:$SERVER4:68,sourceport=67"
	client socat -u FILE:body "UDP6:[$SERVER6]:546,sourceport=547"
	expect DHCP "$(arrivals)" -eq 2

	printf '\3\4\xf7\x83\0\0\5\x78' | cat - body >too-big
	client socat -u FILE:too-big "IP4-SENDTO:$SERVER4:1"
	printf '\2\0\0\0\0\0\5\x78' | cat - body >too-big
	client socat -u FILE:too-big "IP6-SENDTO:[$SERVER6]:58"
	expect "path MTU" "$(stack_count IcmpInDestUnreachs Icmp6InPktTooBigs)" -eq 2
}

test_flood_dressed_as_upkeep_is_limited_and_starves_no_neighbour() {
	local sent
	echo_service client
	xdpml attach eth0 all.bin
	client timeout 3 socat -u -b 300 /dev/zero "UDP4-SENDTO:$SERVER4:68,sourceport=67" &
	# shellcheck disable=SC2016
	wait_for eval '(($(arrivals)))'
	echoes server udp "$CLIENT6"
	wait $! || true
	sent=$(status '.passed.packets + .dropped.packets')
	note "$(arrivals) of $sent DHCP packets passed in 3 s"
	expect dropped "$(status .dropped.packets)" -gt 0
}

run_tests "$@"
