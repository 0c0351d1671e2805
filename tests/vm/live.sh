#!/bin/bash
# SPDX-License-Identifier: BSD-2-Clause
# The live tests that rest on a driver, a helper or a kind of map, which differ between kernels.
# Emulation is too slow for all of them.
status=0
while read -r file tests; do
	read -ra tests <<<"$tests"
	bash "$(dirname "$0")/../live/$file" "${tests[@]/#/test_}" </dev/null || status=1
done <<'END'
attach.sh sent_equals_passed_plus_dropped generic_mode_is_named_and_detached
attach.sh jumbo_frames_work_or_the_error_names_the_MTU
lists.sh deny_overrules_the_model_and_allow_overrules_deny
spare.sh IPv6_session_survives fragments_of_a_spared_datagram_are_spared
load.sh swaps_under_the_dispatcher_have_no_gap
service.sh a_swap_under_the_dispatcher_keeps_no_old_program another_versions_killed_swap_goes_whole
guard.sh rule_drops_a_flood_of_strangers
faults.sh another_namespace_keeps_its_pins killed_swap_is_mended_without_the_pins
lab_aggregate.sh each_chunk_gets_one_answer_at_most_and_old_jobs_none_of_the_sum
END
exit $status
