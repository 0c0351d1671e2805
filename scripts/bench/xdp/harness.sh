# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# What the scripts that run a program of harness.c have in common.
set -euo pipefail
# shellcheck source=../../netns.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../netns.sh"
# The rivals are compiled from the filter's source.
cd "$ROOT"
ARCHITECTURE=$(cc -print-multiarch)
export ARCH_INCLUDE=/usr/include/$ARCHITECTURE

needs_real_data() { [[ ${XDPML_DATA-} ]] || { echo "skipped: XDPML_DATA is not set" && exit; }; }

# Lists real or generated captures in the arrays benign and attack.
choose_captures() {
	local kind
	if [[ ${XDPML_DATA-} ]]; then
		benign=("$XDPML_DATA"/benign/*) attack=("$XDPML_DATA"/attack/*)
	else
		echo "XDPML_DATA is not set: the traffic is generated, and the models are smaller than on real floods"
		benign=("$WORK/benign.pcap") attack=()
		"$TRAFFIC" benign --to "$SERVER4" --count 100000 -o "${benign[0]}" >/dev/null
		for kind in syn dns ntp udp ack; do
			attack+=("$WORK/$kind.pcap")
			"$TRAFFIC" $kind --to "$SERVER4" --count 20000 -o "${attack[-1]}" >/dev/null
		done
	fi
}

# Shows what the command said only if it fails.
quietly() { "$@" &>"$WORK/log" || { cat "$WORK/log" && false; }; }

# race PROGRAM ARGUMENT...: the captures' warnings would break up its table.
race() { "$(dirname "$XDPML")/bench/$1" "$WORK" "${@:2}" 2> >(grep -v ': warning: ' >&2); }
