#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Nanoseconds a packet in XDP against if/else C, a node walk and xdp-filter; then, over veth, the
# time to attach and a TCP client's goodput under a flood.
# shellcheck source=xdp/harness.sh
source "$(dirname "$0")/xdp/harness.sh"
choose_captures
FLOOD_SECONDS=4

for kind in boost forest tree; do
	quietly "$XDPML" train --model $kind --benign "${benign[@]}" --attack "${attack[@]}" \
		-o "$WORK/$kind.bin"
done

race xdp "/usr/lib/$ARCHITECTURE/bpf/xdpfilt_alw_all.o" \
	"$WORK/boost.bin,$WORK/forest.bin,$WORK/tree.bin" "${benign[@]}" -- "${attack[@]}"

# A veth receives on the CPU that sent, so on one CPU the flood and the client compete as they do
# for a NIC's queue, and the flood goes first. It is spoofed SYNs to the client's own port.
flood() {
	client nice -n -20 taskset -c 0 "$TRAFFIC" -i eth0 --mac "$SERVER_MAC" --to "$SERVER4" \
		--port 5201 --time ${FLOOD_SECONDS}s syn "$@"
}

# goodput [FLOOD_RATE], in Mbit/s
goodput() {
	client taskset -c 0 iperf3 --client "$SERVER4" --time $FLOOD_SECONDS --json >"$WORK/iperf" &
	[[ -z ${1-} ]] || flood --rate "$1" >/dev/null
	wait $!
	jq '.end.sum_received.bits_per_second / 1e6 | round' "$WORK/iperf"
}

# Both rows get the flood that the bare stack can just take.
print_row() {
	local most=$(($(flood) / FLOOD_SECONDS))
	: "${offered:=$most}"
	printf '  %-16s %18d %14d %22d\n' "$1" "$most" "$(goodput)" "$(goodput "$offered")"
}

make_hosts mtu 1500
echo
start=${EPOCHREALTIME/./}
server "$XDPML" attach eth0 "$WORK/boost.bin" --dry-run >/dev/null
echo "attach of boost.bin: $(((${EPOCHREALTIME/./} - start) / 1000)) ms," \
	"$(server "$XDPML" status eth0 --json | jq '.memory_bytes / 104857.6 | round / 10') MiB"
server "$XDPML" detach eth0 >/dev/null

# A wire carries no 64 KiB segments, and neither does a veth once it runs XDP.
client ethtool -K eth0 tso off tx off >/dev/null
server ethtool -K eth0 gro on
server taskset -c 1 iperf3 --server --daemon
wait_for server sh -c 'ss -Hltn sport 5201 | grep -q .'

printf '\n  %-16s %18s %14s %22s\n' 'over veth' 'flood, packets/s' 'TCP, Mbit/s' 'TCP under the flood'
print_row 'no filter'
server "$XDPML" attach eth0 "$WORK/boost.bin" >/dev/null
print_row xdpml
