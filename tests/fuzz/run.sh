#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# Runs each fuzzer from its seeds, and prints a TAP line for it. Without --seconds the run is short
# and the same every time. With it, what a fuzzer finds stays in BUILD/corpus for the next run.
# usage: run.sh [--seconds N] BUILD NAME...
set -u

tests=$(realpath "$(dirname "$0")/..")
seconds=
[[ $1 != --seconds ]] || { seconds=$2 && shift 2; }
cd "$1" && shift || exit
python=$("$tests/../scripts/python-env.sh" --where)/bin/python
"$tests/../scripts/python-env.sh" &&
	OMP_NUM_THREADS=1 PYTHONPATH=$tests/support "$python" -B "$tests/fuzz/seeds.py" \
		xdpml seeds || exit

fuzz() {
	local options=(-timeout=60 -close_fd_mask=3 -artifact_prefix="$PWD/$1-")
	mkdir -p "seeds/$1" "corpus/$1"
	if [[ $seconds ]]; then
		options+=(-max_total_time="$seconds" "corpus/$1")
	else
		# What code compares may be an address, which differs from run to run.
		options+=(-seed=1 -runs=2000 -use_cmp=0 -reload=0)
	fi
	"./fuzz-$1" "${options[@]}" "seeds/$1" &>"$1.log"
}

passed=0 failed=0
for name; do
	if fuzz "$name"; then
		echo "ok $((++passed + failed)) - $name:" \
			"$(awk '$2 == "DONE" { print substr($1, 2), "inputs,", $4, "edges" }' "$name.log")"
	else
		echo "not ok $((passed + ++failed)) - $name"
		grep -v '^#[0-9]' "$name.log" | sed 's/^/# /'
	fi
done
echo "$passed passed, $failed failed"
((!failed))
