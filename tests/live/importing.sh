#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The guide in docs/importing.md, run as it is written, and libxdpml on a live interface.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

test_the_guide() {
	PATH=$("$ROOT/scripts/python-env.sh" --where)/bin:$PATH
	python3 -c 'import pandas, xgboost' || skip "scripts/python-env.sh installs XGBoost"
	open_page docs/importing.md
	follow_during benign
	follow_during ntp
	follow
	follow

	send ntp --count 500 --seed 100
	expect "dropped in a dry run" "$(dropped)" -eq 0
	follow_the_rest
	send benign --count 1000 --seed 101
	expect "benign packets dropped" "$(dropped)" -le 10
	send ntp --count 1000 --seed 102
	expect "flood packets dropped" "$(dropped)" -ge 990
}

example() { server "$(dirname "$XDPML")/example" "$@"; }

test_the_library_attaches_and_counts() {
	refuses 'no class "nonsense"' example attach eth0 "$ROOT/models/ddos.bin" nonsense=drop
	refuses "not attached" example counters eth0
	example attach eth0 "$ROOT/models/ddos.bin" amplification=drop
	send ntp --count 100
	expect counters "$(example counters eth0)" =~ "dropped amplification \(drop\): 100 packets"
	expect "status" "$(xdpml status eth0)" =~ ddos.bin
	example detach eth0
	refuses "not attached" xdpml status eth0
}

run_tests "$@"
