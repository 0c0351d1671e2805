#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# run, save, and what status says of a reboot.
source "$(dirname "$0")/lib.sh"

model udp.bin ip.proto 17
model icmp.bin ip.proto 1

# configure LINE...
configure() { printf '%s\n' "$@" >xdpml.conf; }
scrape() { server curl -sSf http://127.0.0.1:9747/metrics; }
metric() { scrape | awk -v name="$1" '$1 == name { print $2 }'; }
metric_is() { [[ $(metric "$1") == "$2" ]]; }
metric_names() { grep -o 'xdpml_\w*' | sort -u; }
logged() { (($(grep -c "$1" log) >= ${2:-1})); }
replace() { cp "$2" "$1.new" && mv "$1.new" "$1"; }
save() { xdpml save eth0 --config xdpml.conf; }
reboot_status() { xdpml status eth0 --config xdpml.conf --json | jq -r ".reboot | $1"; }

# The service answers only between its rounds, so an answer means that one is complete.
start() {
	ip netns exec "$SERVER" "$XDPML" run "${1:-xdpml.conf}" &>log &
	service=$!
	wait_for scrape || { cat log && false; }
}

stop() {
	kill "$service"
	wait "$service" || { cat log && false; }
}

# reloading COMMAND...: runs it, and waits for the reload that it sets off.
reloading() {
	local before
	before=$(grep -c reloaded log || true)
	"$@"
	wait_for logged reloaded $((before + 1))
	scrape >/dev/null
}

reload() { reloading kill -HUP "$service"; }

test_filtering_outlives_the_service_and_a_restart_keeps_rollback() {
	xdpml attach eth0 icmp.bin
	configure '[eth0]' 'model = udp.bin'
	start
	passes none
	id=$(program_ids)
	kill -KILL "$service"
	passes none
	start
	stop
	expect program "$(program_ids)" = "$id"
	xdpml rollback eth0
	passes all
}

test_an_allowed_peer_loses_nothing_while_the_service_starts() {
	seq -f 'dport:%g' 1 2 20000 >ports.txt
	configure '[eth0]' 'model = udp.bin' 'deny-file = ports.txt' "allow = $CLIENT4"
	send udp --from "$CLIENT4" --rate 20k --count $((MOMENT * 10000)) >sent &
	sender=$!
	start
	wait $sender
	expect state "$(status .state)" = enforcing
	expect arrivals "$(arrivals)" -eq "$(<sent)"
	passes none --from 203.0.113.9
	stop
}

test_a_replaced_model_is_taken_and_a_bad_one_is_not() {
	cp udp.bin live.bin
	configure '[eth0]' 'model = live.bin'
	start
	head -c 50 icmp.bin >cut.bin
	reloading replace live.bin cut.bin
	logged "xdpml.conf:2: .*live.bin"
	expect success "$(metric xdpml_last_reload_successful)" = 0
	passes none
	reloading replace live.bin icmp.bin
	expect success "$(metric xdpml_last_reload_successful)" = 1
	passes all
	configure '[eth0]' 'model = udp.bin' "deny = $CLIENT4" 'speed = 11'
	reload
	logged 'xdpml.conf:4: there is no key "speed"'
	passes all
	configure '[eth0]' 'model = udp.bin' 'mode = generic'
	reload
	logged '^ *detach first'
	expect applied "$(metric 'xdpml_config_applied{interface="eth0"}')" = 0
	passes all
	configure '[eth0]'
	reload
	expect model "$(status .model)" = null
	stop
}

# Changes the first byte of the running filter's policy, which is its ABI.
pose_as_another_version() {
	local maps map value
	maps=$(bpftool -j prog show id "$(status .program_id)" | jq .map_ids)
	map=$(bpftool -j map show | jq --argjson maps "$maps" \
		'.[] | select((.id | IN($maps[])) and .name == ".data.policy").id')
	mapfile -t value < <(bpftool -j map lookup id "$map" key 0 0 0 0 | jq -r '.value[1:][]')
	bpftool map update id "$map" key 0 0 0 0 value 255 "${value[@]}"
}

test_only_the_service_replaces_another_versions_filter() {
	mount_bpffs
	xdpml attach eth0 udp.bin
	pose_as_another_version
	refuses 'another version' xdpml attach eth0 icmp.bin
	passes none
	configure '[eth0]' 'model = icmp.bin' 'deny = 203.0.113.9'
	start
	logged "another version's filter"
	expect state "$(status .state)" = enforcing
	passes all
	passes none --from 203.0.113.9
	stop
	pose_as_another_version
	xdpml detach eth0
	expect programs "$(program_ids)" = ""
}

test_another_versions_killed_swap_goes_whole() {
	needs_dispatcher
	xdpml attach eth0 udp.bin
	traced -e inject=membarrier:signal=KILL "$XDPML" attach eth0 udp.bin || true
	expect programs "$(dispatched)" -eq 2
	pose_as_another_version
	configure metrics=off '[eth0]' 'model = icmp.bin'
	start_on_server run xdpml.conf 2>log
	wait_for logged attached
	expect programs "$(dispatched)" -eq 1
	expect state "$(status .state)" = enforcing
}

holds_no_program() { [[ ! $(find "/proc/$service/fd" -lname '*bpf-prog') ]]; }

test_a_swap_under_the_dispatcher_keeps_no_old_program() {
	needs_dispatcher
	cp udp.bin live.bin
	configure metrics=off '[eth0]' 'model = live.bin'
	start_on_server run xdpml.conf 2>log
	service=$!
	replace live.bin icmp.bin
	wait_for logged attached 2
	wait_for holds_no_program
	passes all
}

test_a_ConfigMap_is_followed() {
	mkdir -p map/{1,2,3}
	configure '[eth0]' 'model = model.bin'
	cp xdpml.conf map/1 && cp udp.bin map/1/model.bin
	cp xdpml.conf map/2 && cp icmp.bin map/2/model.bin
	ln -s 1 map/..data
	ln -s ..data/{xdpml.conf,model.bin} map
	start map/xdpml.conf
	passes none
	ln -s 2 map/next
	reloading mv -T map/next map/..data
	passes all
	stop
}

test_it_waits_for_an_interface_and_for_its_return() {
	configure '[late0]' 'model = udp.bin' 'deny = sport:123' '[eth0]' 'model = udp.bin'
	start
	passes none
	for _ in 1 2; do
		wait_for metric_is 'xdpml_attached{interface="late0"}' 0
		server ip link add late0 type veth peer late1
		wait_for metric_is 'xdpml_list_entries{interface="late0",list="deny"}' 1
		server ip link delete late0
	done
	stop
}

test_entries_leave_with_the_config_and_those_added_by_hand_stay() {
	configure '[eth0]' 'deny = 203.0.113.1 203.0.113.2 203.0.113.3' 'allow = dport:22'
	start
	xdpml deny eth0 203.0.113.9
	configure '[eth0]' 'deny = 203.0.113.1 203.0.113.2'
	reload
	expect allowed "$(entries allow)" = ""
	xdpml deny eth0 --remove 203.0.113.1
	reload
	expect restored "$(entries deny)" =~ 203.0.113.1
	stop
	configure '[eth0]' 'deny = 203.0.113.1'
	start
	expect denied "$(entries deny)" = "src:203.0.113.1 src:203.0.113.9"
	stop
}

test_what_an_operator_does_by_hand_stands() {
	cp udp.bin live.bin
	configure '[eth0]' 'model = live.bin' 'allow = dport:22'
	start
	xdpml attach eth0 icmp.bin
	echo 'deny = sport:123' >>xdpml.conf
	reload
	expect model "$(status .model)" = "$WORK/icmp.bin"
	expect denied "$(entries deny)" = sport:123
	expect "runs the config" "$(metric 'xdpml_runs_config{interface="eth0"}')" = 0
	xdpml detach eth0
	wait_for logged "detached by hand"
	reload
	reloading replace live.bin icmp.bin
	expect programs "$(program_ids)" = ""
	xdpml attach eth0 udp.bin
	wait_for metric_is 'xdpml_list_entries{interface="eth0",list="allow"}' 1
	expect model "$(status .model)" = "$WORK/udp.bin"
	stop
}

guard_drops() { (($(status .reasons.guard.packets))); }

test_a_guard_runs_for_a_section_that_asks() {
	configure '[eth0]' 'guard-above = 2k' 'guard-state = state'
	start
	expect threshold "$(metric 'xdpml_guard_threshold_packets_per_second{interface="eth0"}')" = 2000
	send ntp --rate 20k --time ${PATIENCE}s >/dev/null &
	wait_for metric_is 'xdpml_guard_attacks_total{interface="eth0"}' 1
	wait_for guard_drops
	configure '[eth0]'
	reload
	expect guard "$(status .guard)" = null
	stop
}

test_a_guard_goes_on_while_a_reload_waits() {
	local section=('[eth0]' 'guard-above = 2k' 'guard-state = state')
	configure "${section[@]}"
	start
	mkfifo feed
	configure "${section[@]}" 'deny-file = feed'
	kill -HUP "$service"
	# This waits until the service has opened the feed, which then keeps it waiting.
	exec {feed}>feed
	exec {feed}>&- && send ntp --rate 20k --time ${PATIENCE}s >/dev/null &
	wait_for guard_drops
	expect reloads "$(grep -c reloaded log)" = 0
	exec {feed}>&-
	wait_for logged reloaded
	stop
}

test_a_second_model_judges_the_flows_that_the_first_is_unsure_of() {
	pings() { client ping -q -c 1 -W "${1:-$PATIENCE}" $SERVER4 >/dev/null; }
	silence
	# Its models are 88% sure of everything.
	configure '[eth0]' 'model = udp.bin' 'second-model = icmp.bin' 'confidence = 90%'
	start
	pings
	wait_for metric_is 'xdpml_questions_total{interface="eth0",outcome="answered"}' 1
	pings 0.3 && fail "the answer is not enforced"
	expect classes "$(status '.classes | "\(.unsure.passed.packets) \(.attack.dropped.packets)"')" = '1 1'

	configure '[eth0]' 'model = udp.bin' 'second-model = udp.bin' 'confidence = 90%'
	reload
	pings
	wait_for metric_is 'xdpml_questions_total{interface="eth0",outcome="answered"}' 2
	pings
	echo 'flows = 1024' >>xdpml.conf
	reload
	expect places "$(status .flows.places)" -eq 1024
	stop

	xdpml attach eth0 --no-model
	save
	xdpml run xdpml.conf --check

	configure '[eth0]' 'model = udp.bin' 'confidence = 90%'
	refuses 'needs a second-model' xdpml run xdpml.conf --check
}

# log_in FROM TO: gives the server a utmp of its own with a login, and the connection to go with it.
log_in() {
	mount_on_server "mount -t tmpfs tmpfs /run"
	printf '[7] [00001] [ts/0] [ana] [pts/0] [host] [%s] [2025-01-01T00:00:00,000000+00:00]\n' "$1" |
		server utmpdump --reverse --output /run/utmp
	server socat -u TCP6-LISTEN:22 /dev/null &
	wait_for eval 'server ss -Hltn | grep :22'
	client socat -u "TCP:$2:22" /dev/null &
	wait_for eval 'server ss -Htn state established | grep :22'
}

test_a_config_that_would_cut_off_a_login_is_refused() {
	log_in "$CLIENT4" "$SERVER4"
	configure '[eth0]' 'deny = dport:22'
	refuses "dport:22 would cut off the session of ana" xdpml run xdpml.conf
	configure '[eth0]' 'deny = dport:23' '[lo]' 'mode = generic' 'deny = dport:22'
	xdpml run xdpml.conf &>log &
	wait_for scrape
	service=$(server ss -Hltnp 'sport = 9747' | grep -oP 'pid=\K\d+')

	configure '[eth0]' 'deny = 192.0.2.0/24'
	refuses "keep $CLIENT4 on the allow list" xdpml run xdpml.conf --check
	reload
	logged "not reloaded"
	passes all --from "$CLIENT4"
	xdpml allow eth0 "$CLIENT4"
	reload
	expect entries "$(entries deny)" = src:192.0.2.0/24

	configure '[eth0]' "allow = $CLIENT4"
	reload
	xdpml deny eth0 0.0.0.0/0
	configure '[eth0]'
	reload
	logged "ending the allowance of src:$CLIENT4 would cut off"
	passes all --from "$CLIENT4"
}

test_a_login_through_a_bridge_counts_for_its_ports() {
	ip -n "$SERVER" -batch - <<-END
		address flush dev eth0
		link add name bridge0 up type bridge
		link set eth0 master bridge0
		address add $SERVER4/24 dev bridge0 label bridge0:1
	END
	wait_for client ping -c 1 -W 1 "$SERVER4"
	log_in "$CLIENT4" "$SERVER4"
	configure '[eth0]' 'deny = dport:22'
	refuses "would cut off the session of ana" xdpml run xdpml.conf --check
}

test_a_login_over_IPv6_counts_too() {
	log_in "$CLIENT6" "[$SERVER6]"
	configure '[eth0]' 'deny = 2001:db8::/32'
	refuses "keep $CLIENT6 on the allow list" xdpml run xdpml.conf --check
}

# tests/cli/test_names.py has the commands that need no filter.
test_names_stay_text() {
	local name=$'=a"b\\\e[2J\xff\n} 1' escaped='=a\"b\\\\x1b[2J\\xff\\x0a} 1'
	"$XDPML" compile udp.bin.txt --classes "benign,$name" -o "$name.bin"
	{
		xdpml attach eth0 "$name.bin"
		passes none
		xdpml status eth0
		xdpml status eth0 --json
		xdpml status eth0 --json | jq -r '.. | strings, (objects | keys[])'
		xdpml top eth0 --count 1
		xdpml action eth0 "$name=limit:1"
		xdpml rollback eth0 || true
		configure '[eth0]'
		start
		scrape | tee metrics
		stop
		cat log
	} &>output
	expect "raw bytes" "$(LC_ALL=C grep -caP '[\x1b\xff]|^} 1' output || true)" -eq 0
	grep -F "class=\"$escaped\"" metrics
	grep -F "$escaped.bin\"" metrics
}

test_Prometheus_scrapes_the_counters() {
	command -v prometheus || skip "needs prometheus"
	"$XDPML" compile udp.bin.txt --classes 'benign,a"b\c' -o odd.bin
	configure '[eth0]' 'model = odd.bin' 'guard-above = 1M' 'guard-state = state'
	start
	passes none
	scrape | promtool check metrics
	expect listeners "$(server ss -Hltn | awk '{ print $4 }')" = 127.0.0.1:9747
	cat >prometheus.yaml <<-END
		global: { scrape_interval: 500ms }
		rule_files: [$ROOT/packaging/alerts.yaml]
		scrape_configs: [{ job_name: xdpml, static_configs: [{ targets: ["127.0.0.1:9747"] }] }]
	END
	server prometheus --config.file=prometheus.yaml --storage.tsdb.path=tsdb \
		--web.listen-address=127.0.0.1:9090 &>prometheus.log &
	query() {
		server promtool query instant -o json http://127.0.0.1:9090 \
			'xdpml_packets_total{verdict="dropped"} > 0' | jq -er '.[] | .metric.class + " " + .value[1]'
	}
	wait_for query
	expect sample "$(query)" = 'a"b\c 20'
	expect "metrics that only the alerts know" \
		"$(comm -23 <(metric_names <"$ROOT/packaging/alerts.yaml") <(scrape | metric_names))" = ""
	stop
}

test_what_is_saved_comes_back() {
	rm -f xdpml.conf
	cp udp.bin gone.bin
	xdpml attach eth0 gone.bin --action attack=limit:5k --no-spare --mode generic
	rm gone.bin
	xdpml allow eth0 2001:db8:1::/48 dport:22
	xdpml deny eth0 dst:203.0.113.0/24
	xdpml deny eth0 203.0.113.7 --for 1h
	save
	cmp eth0-*.bin udp.bin
	xdpml detach eth0
	start
	expect settings "$(status '[.mode, .state, .spare, .classes.attack.action] | join(" ")')" = \
		"generic enforcing false limit:5000"
	expect lists "$(entries allow) $(entries deny)" = "src:2001:db8:1::/48 dport:22 dst:203.0.113.0/24"
	xdpml attach eth0 icmp.bin
	id=$(program_ids)
	reloading save
	expect "runs the config" "$(metric 'xdpml_runs_config{interface="eth0"}')" = 1
	expect program "$(program_ids)" = "$id"
	stop
}

test_save_changes_only_what_differs() {
	echo 198.51.100.0/24 >list.txt
	printf '%s\r\n' $'\xef\xbb\xbf# Mine.' '[eth0]' 'Model = udp.bin' 'dry-run = yes  # for now' \
		'deny = 203.0.113.1, 203.0.113.2 ; scanners' 'deny = sport:19 # chargen' 'deny = sport:17' \
		'deny-file = list.txt' 'guard-above = 50k' '' '# The other.' '[eth1]' 'deny = sport:17' >xdpml.conf
	printf '%s\r\n' $'\xef\xbb\xbf# Mine.' '[eth0]' 'Model = udp.bin' 'dry-run = no  # for now' \
		'deny = src:203.0.113.2 ; scanners' '# deny = sport:19 # chargen' 'deny-file = list.txt' \
		'guard-above = 50k' 'deny = sport:123' '' '# The other.' '[eth1]' 'deny = sport:17' >wanted.conf
	cp xdpml.conf before.conf
	xdpml attach eth0 udp.bin --trial 1h
	xdpml deny eth0 203.0.113.2 sport:123
	refuses "not confirmed" save
	xdpml confirm eth0
	refuses "list.txt has src:198.51.100.0/24" save
	cmp xdpml.conf before.conf
	xdpml deny eth0 --file list.txt
	for _ in 1 2; do
		save
		diff xdpml.conf wanted.conf
	done
}

test_status_says_whether_it_survives_a_reboot() {
	mount_on_server 'mount -t tmpfs tmpfs /etc/systemd'
	rm -f xdpml.conf
	xdpml attach eth0 udp.bin
	expect obstacles "$(reboot_status '.obstacles[]')" =~ "not saved.*not enabled"
	save
	expect flags "$(reboot_status '[.saved, .same_as_config, .survives] | join(" ")')" = "true true false"
	server mkdir -p /etc/systemd/system/multi-user.target.wants
	server ln -s "$ROOT/packaging/xdpml.service" /etc/systemd/system/multi-user.target.wants
	xdpml deny eth0 203.0.113.1 --for 1h
	expect text "$(xdpml status eth0 --config xdpml.conf)" =~ "0 allowed, 1 denied.*survives a reboot"
	xdpml allow eth0 dport:22
	xdpml action eth0 attack=pass
	expect obstacles "$(reboot_status '.obstacles[]')" =~ 'differs \(actions, lists\)'
	save
	expect survives "$(reboot_status .survives)" = true
	rm eth0-*.bin
	expect obstacles "$(reboot_status '.obstacles[]')" =~ "would not start.*No such file"
	save
	expect survives "$(reboot_status .survives)" = true
}

run_tests "$@"
