#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Nanoseconds a packet in XDP: a table for each feature against the same model as a fixed-point loop.
# shellcheck source=xdp/harness.sh
source "$(dirname "$0")/xdp/harness.sh"
needs_real_data

# Each flood is a class of its own.
inputs=(--benign "$XDPML_DATA"/benign/*) models=
for flood in "$XDPML_DATA"/attack/*; do
	inputs+=(--class "$(basename "$flood" | cut -c1-30)" "$flood")
done

train() {
	models+=${models:+,}$WORK/$1
	quietly "$XDPML" train "${inputs[@]}" --mapping tables --holdout 0 --max-fpr 1% --allow-mixed \
		-o "$WORK/$1" --model "${@:2}"
}

train svm svm --kernel linear
train bayes bayes --likelihood gaussian
train kmeans-8 kmeans --clusters 8
train kmeans-32 kmeans
train som som

# clang complains of an unrolled loop that outgrows the stack, which is then left out.
race per_feature "$models" "$XDPML_DATA"/{benign,attack}/* 2> >(grep '^xdpml: ' >&2)
