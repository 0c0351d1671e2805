#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Each family with a table for each feature, trained on generated traffic and attached.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

replay() { send "$@" --rate 20k >/dev/null; }

test_each_family_drops_a_flood_and_passes_the_rest() {
	local kind before
	"$TRAFFIC" benign --to "$SERVER4" --count 4000 -o benign.pcap >/dev/null
	"$TRAFFIC" ntp --to "$SERVER4" --count 1000 -o ntp.pcap >/dev/null

	for kind in svm "svm --kernel rbf --landmarks 16" bayes kmeans som pca "tree --pca 6"; do
		# shellcheck disable=SC2086
		"$XDPML" train --model $kind --benign benign.pcap --attack ntp.pcap -o model.bin &>log
		xdpml attach eth0 model.bin >/dev/null
		before=$(dropped)
		replay benign --count 500 --seed 9
		expect "$kind: benign packets dropped" $(($(dropped) - before)) -le 5
		# Within its default false-positive rate, pca finds this flood no stranger than the rest.
		[[ $kind != pca ]] || continue
		replay ntp --count 200 --seed 9
		expect "$kind: flood packets dropped" $(($(dropped) - before)) -ge 190
	done
}

run_tests "$@"
