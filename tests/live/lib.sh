# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
# A live test file sources this, defines functions named test_*, and ends with `run_tests "$@"`.
# Each function gets two fresh hosts (scripts/netns.sh), starts in $WORK, and fails at the first
# command that does. Name functions on the command line to run only those.

if ((EUID)); then
	echo "1..0 # SKIP needs root"
	exit
fi

# shellcheck source=../../scripts/netns.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/netns.sh"
TEST_FILE=$(realpath "$0")
SKIPPED=77
# Seconds that are ample for a few commands.
# shellcheck disable=SC2034
if [[ ${XDPML_VM-} ]]; then MOMENT=8; else MOMENT=2; fi
# Only a failing test waits so long. Under emulation or load, the verifier alone takes seconds.
# shellcheck disable=SC2034
PATIENCE=120
cd "$WORK" || exit

xdpml() { server "$XDPML" "$@"; }

# Shown whether or not the test passes.
note() { echo "# $*" >&3; }

skip() {
	echo "$*" >"$WORK/.skip"
	exit $SKIPPED
}

fail() {
	echo "$*" >&2
	return 1
}

# expect LABEL ACTUAL OPERATOR WANTED, with an operator of test(1) or =~
expect() {
	if [[ $3 == '=~' ]]; then [[ $2 =~ $4 ]]; else test "$2" "$3" "$4"; fi ||
		fail "$1: got \"$2\", expected $3 \"$4\""
}

# refuses PATTERN COMMAND...: it must exit with 1 and a message that matches, left in $message.
refuses() {
	local status=0
	message=$("${@:2}" 2>&1) || status=$?
	expect "exit status after \"$message\"" $status -eq 1
	expect message "$message" =~ "$1"
}

# model FILE FEATURE LOW[-HIGH]...: a model that takes these values of one feature for attacks.
model() {
	local range tree=0
	{
		printf '%s\n' tree version=v4 num_class=1 num_tree_per_iteration=1 max_feature_idx=0 \
			'objective=binary sigmoid:1' "feature_names=$2" feature_infos=none ''
		# A tree for each range. The first also holds the bias towards benign.
		for range in "${@:3}"; do
			printf '%s\n' Tree=$tree num_leaves=3 num_cat=0 'split_feature=0 0' \
				"threshold=$((10 * ${range%-*} - 5))e-1 ${range#*-}.5" \
				'decision_type=2 2' 'left_child=-1 -2' 'right_child=1 -3' \
				"leaf_value=$((tree ? 0 : -2)) $((tree ? 4 : 2)) $((tree ? 0 : -2))" ''
			((++tree))
		done
		echo 'end of trees'
	} >"$1.txt"
	"$XDPML" compile "$1.txt" --classes benign,attack -o "$1" >/dev/null
}

# Stops the hosts' own IPv6 chatter, for tests that count every packet.
silence() {
	client sysctl -q net.ipv6.conf.eth0.disable_ipv6=1
	server sysctl -q net.ipv6.conf.eth0.disable_ipv6=1
}

# How many UDP packets the server's stack has had for a closed port.
arrivals() { stack_count UdpNoPorts Udp6NoPorts; }

# passes WANTED [OPTION...]: sends 20 UDP packets, of which all or none must reach the stack.
passes() {
	local before sent
	before=$(arrivals)
	sent=$(send udp --count 20 "${@:2}")
	expect sent "$sent" -eq 20 || return
	[[ $1 == all ]] || sent=0
	expect "arrivals at line ${BASH_LINENO[0]}" $(($(arrivals) - before)) -eq "$sent"
}

# until_expiry FUNCTION: it sets up something that expires after its argument, and checks that this
# holds. A machine that was too slow for that tries again with more time. Returns after the expiry.
until_expiry() {
	local lifetime=500 start
	until start=$(milliseconds) && "$1" ${lifetime}ms; do
		(($(milliseconds) - start >= lifetime && lifetime < PATIENCE * 1000)) || return
		((lifetime *= 2))
	done
	# The filter's clock is a tick behind.
	sleep $((lifetime + 20))e-3
}

# flood CPUS KIND... [OPTION...]: sends from the first CPUS processors at once. Prints the total.
flood() {
	local cpu
	for ((cpu = 0; cpu < $1; cpu++)); do
		(taskset -cp $cpu $BASHPID >/dev/null && send "${@:2}" --seed $((cpu + 1))) &
	done | awk '{ sum += $1 } END { print sum }'
}

# status FILTER [IFACE]: a value from `xdpml status`, chosen by jq.
status() { xdpml status "${2:-eth0}" --json | jq -r "$1"; }

dropped() { status .dropped.packets; }
has_dropped() { (($(dropped) == $1)); }

# entries allow|deny
entries() { xdpml "$1" eth0 --json | jq -r 'map(.entry) | join(" ")'; }

# open_page FILE: the steps that follow are its blocks marked `sh`, which run on the server as written.
open_page() {
	page=$ROOT/$1 steps_taken=0
	steps=$(grep -c '^```sh$' "$page")
}

# Starts the next step, as process $step. Its standard output goes to the file `output`.
start_step() {
	expect "step of $page" $((++steps_taken)) -le "$steps"
	{
		echo 'echo $$ >.terminal; sudo() { "$@"; }'
		awk -v wanted=$steps_taken '/^```$/ { on = 0 } on; /^```sh$/ { on = ++block == wanted }' "$page"
	} >step.sh
	: >output
	PATH=$(dirname "$XDPML"):$PATH server timeout 120 setsid bash -ex -o pipefail step.sh >output &
	step=$!
}

follow() {
	start_step
	wait "$step"
}

follow_the_rest() { while ((steps_taken < steps)); do follow; done; }

press_Ctrl_C() {
	kill -INT -- "-$(<.terminal)"
	wait "$step"
}

# follow_during KIND...: sends such traffic until the next step has ended.
follow_during() {
	local seed=0
	start_step
	while kill -0 "$step" 2>/dev/null; do
		send "$@" --count 2000 --rate 10k --seed $((++seed)) >/dev/null
	done
	wait "$step"
}

# The ids of the XDP programs on the server's eth0, in every mode.
program_ids() {
	ip -n "$SERVER" -json link show eth0 | jq '.[].xdp.attached[]?.prog.id'
}

# mount_on_server SCRIPT: `ip netns exec` gives each command fresh mounts, and no /sys/fs/bpf.
# After this the server's commands share the mounts that SCRIPT makes.
mount_on_server() {
	rm -f .holder
	server sh -ec "$1"$'\n''echo $$ >.holder && exec sleep '$((3600 + ${XDPML_SOAK_SECONDS:-0})) &
	wait_for test -s .holder
	holder=$(<.holder)
	# shellcheck disable=SC2317
	server() { nsenter --target "$holder" --mount --net --wd="$PWD" "$@"; }
}

mount_bpffs() { mount_on_server "mount -t bpf bpf /sys/fs/bpf"; }

# start_on_server ARGUMENT...: xdpml as process $!, with the server's shared mounts. Waits for a filter.
start_on_server() {
	nsenter --target "$holder" --mount --net --wd="$PWD" "$XDPML" "$@" >events &
	wait_for xdpml status eth0
}

# traced [STRACE_OPTION...] COMMAND...: LeakSanitizer cannot work under a tracer.
traced() { ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 server strace -o trace "$@" >/dev/null; }

# How many programs libxdp's dispatcher runs.
dispatched() { server xdp-loader status eth0 | grep -c '=>'; }

# How many of libxdp's dispatchers have pins.
pins() { server find /sys/fs/bpf -name 'dispatch-*' | wc -l; }

needs_dispatcher() {
	mount_bpffs
	xdpml attach eth0 --no-model
	[[ $(status .dispatcher) == true ]] || skip "libxdp has no dispatcher here: make test-vm"
	xdpml detach eth0
}

# After this, what the server writes to the system's folders is seen by it alone.
overlay_system() {
	mkdir -p layers
	# shellcheck disable=SC2016
	mount_on_server '
		mount -t tmpfs tmpfs layers
		mount -t tmpfs tmpfs /run
		for top in etc usr var; do
			mkdir layers/$top layers/$top.work
			mount -t overlay overlay /$top \
				-o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work
		done'
}

needs_vm() { [[ ${XDPML_VM-} ]] || skip "needs a VM for $1: make test-vm"; }

run_test() (
	set -eE -o pipefail
	shopt -s inherit_errexit
	trap 'echo "at ${BASH_SOURCE[0]##*/}:$LINENO, from lines ${BASH_LINENO[*]}" >&2' ERR
	make_hosts numrxqueues "$(nproc)" numtxqueues "$(nproc)"
	"$1"
)

run_tests() {
	local tests=("$@") number=0 failures=0 test name status
	(($#)) || mapfile -t tests < <(grep -o '^test_\w*' "$TEST_FILE")
	echo "1..${#tests[@]}"
	for test in "${tests[@]}"; do
		name=${test#test_}
		name="$((++number)) - ${name//_/ }"
		# Or a test that waits for a line could find the last test's.
		rm -f "$WORK"/{*.log,log,events,output}
		run_test "$test" 3>&1 &>"$WORK/$test.log"
		status=$?
		remove_hosts
		case $status in
		0) echo "ok $name" ;;
		"$SKIPPED") echo "ok $name # SKIP $(<"$WORK/.skip")" ;;
		*)
			echo "not ok $name"
			tail -n 40 "$WORK/$test.log" | sed 's/^/# /'
			((++failures))
			;;
		esac
	done
	((!failures))
}
