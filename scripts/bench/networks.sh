#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Nanoseconds a packet in XDP for a 6-32-32-2 MLP and a binary network, against fixed-point loops.
# shellcheck source=xdp/harness.sh
source "$(dirname "$0")/xdp/harness.sh"
choose_captures

train() {
	quietly "$XDPML" train --model "$@" --benign "${benign[@]}" --attack "${attack[@]}" --holdout 0 \
		-o "$WORK/$1.bin"
}

train mlp --layers 32,32 --features ip.len,ip.proto,l4.sport,tcp.flags,tcp.window,payload.0
train bnn --epochs 3 --max-fpr 2%
race networks "$WORK/mlp.bin" "$WORK/bnn.bin" "${benign[@]}" -- "${attack[@]}"
