#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Nanoseconds a packet for lattices in XDP, against a plain fixed-point loop of the same model.
# shellcheck source=xdp/harness.sh
source "$(dirname "$0")/xdp/harness.sh"
needs_real_data

printf '%-42s %25s %25s\n' '' 'captured packets' 'random fields'
printf '%-42s %8s %8s %7s %8s %8s %7s %8s\n' '' loop xdpml '' loop xdpml '' CPU
for options in '' '--lattices 8 --rank 4' '--lattices 1 --rank 16' '--interpolation hypercube' \
	'--interpolation hypercube --rank 4'; do
	read -ra words <<<"$options"
	quietly "$XDPML" train --model lattice "${words[@]}" --holdout 0 --benign "$XDPML_DATA"/benign/* \
		--attack "$XDPML_DATA"/attack/* -o "$WORK/model.bin"
	printf '%-42s ' "${options:-default}"
	race lattices "$WORK/model.bin" "$XDPML_DATA"/{benign,attack}/*
done
