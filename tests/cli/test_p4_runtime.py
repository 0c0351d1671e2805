# SPDX-License-Identifier: BSD-2-Clause
"""The requests under P4Runtime's own schema, and against the P4Info that p4c makes.

Skipped unless protoc and p4c are on PATH and $P4RUNTIME names a checkout of p4lang/p4runtime.
"""

import ast
import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import bmv2
import scenes
from host import require
from p4_checks import train

# The one import that is in neither P4Runtime nor protobuf. No WriteRequest holds one.
STATUS_PROTO = 'syntax = "proto3"; package google.rpc; message Status {}'


def protoc(folder, *words, data):
    (folder / "google/rpc").mkdir(parents=True, exist_ok=True)
    (folder / "google/rpc/status.proto").write_text(STATUS_PROTO)
    includes = ["-I", Path(os.environ["P4RUNTIME"], "proto"), "-I", folder]
    command = ["protoc", *includes, *words, "p4/v1/p4runtime.proto"]
    done = subprocess.run(command, input=data, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def parse(path, message):
    """As protoc understands a text: each message is a dictionary of lists."""
    wire = protoc(path.parent, f"--encode={message}", data=path.read_bytes())
    stack = [defaultdict(list)]
    for line in protoc(path.parent, f"--decode={message}", data=wire).decode().splitlines():
        name, _, value = line.strip().partition(" ")
        if name == "}":
            stack.pop()
        elif value == "{":
            stack[-1][name].append(defaultdict(list))
            stack.append(stack[-1][name][-1])
        else:
            value = ast.literal_eval("b" + value) if value[0] == '"' else value
            stack[-1][name.rstrip(":")].append(value)
    return stack[0]


def number(message, name):
    return int((message[name] or [0])[0])


def bits(message, name, declared):
    (raw,) = message[name]
    assert len(raw) == 1 or raw[0]
    assert int.from_bytes(raw, "big") < 2 ** number(declared, "bitwidth")
    return int.from_bytes(raw, "big")


def check_match(match, field):
    """Section 9.1.1 of the specification."""
    kind, width = field["match_type"][0].lower(), number(field, "bitwidth")
    (given,) = match[kind]
    if kind == "range":
        low, high = bits(given, "low", field), bits(given, "high", field)
        assert low <= high and (low, high) != (0, 2**width - 1)
        return
    mask = 2**width - 1
    if kind == "ternary":
        mask = bits(given, "mask", field)
    elif kind == "lpm":
        mask -= mask >> number(given, "prefix_len")
    assert mask and not bits(given, "value", field) & ~mask


def check_entry(update, entry, objects):
    table = objects[number(entry, "table_id")]
    fields = {number(field, "id"): field for field in table["match_fields"]}
    matches = {number(match, "field_id"): match for match in entry["match"]}
    kinds = {id_: field["match_type"][0] for id_, field in fields.items()}
    is_default = bool(entry["is_default_action"])

    assert not table["is_const_table"] and not table["const_default_action_id"]
    assert (update["type"] == ["MODIFY"]) == is_default
    ranked = not is_default and bool({"TERNARY", "RANGE"} & set(kinds.values()))
    assert (number(entry, "priority") > 0) == ranked
    for id_, match in matches.items():
        check_match(match, fields[id_])
    if is_default:
        assert not matches
    else:
        assert all(id_ in matches for id_, kind in kinds.items() if kind == "EXACT")
    if update["type"] == ["DELETE"]:
        return

    call = entry["action"][0]["action"][0]
    assert number(call, "action_id") in [number(ref, "id") for ref in table["action_refs"]]
    for given, declared in zip(
        call["params"], objects[number(call, "action_id")]["params"], strict=True
    ):
        assert number(given, "param_id") == number(declared, "id")
        bits(given, "value", declared)


@pytest.mark.parametrize(
    ("arch", "compiler", "training", "options"),
    [
        ("v1model", "p4c-bm2-ss", ["--set", "all", "--inside", "gre"], ["--headroom", "20%"]),
        ("v1model", "p4c-bm2-ss", [], ["--annotate"]),
        ("psa", "p4c-bm2-psa", [], []),
        ("pna", "p4test", [], []),
    ],
)
def test_a_server_could_take_the_requests(xdpml, tmp_path, arch, compiler, training, options):
    require("protoc", compiler)
    if "P4RUNTIME" not in os.environ:
        pytest.skip("P4RUNTIME does not name a checkout of p4lang/p4runtime")
    traffic = scenes.customers(600) + scenes.queries(400), scenes.syn_flood(500)
    model = train(xdpml, tmp_path, traffic, "--model", "forest", "--trees", 3, *training)
    policy = ["--allow", "2001:db8::/33,sport:22", "--deny", "dst:10.0.0.0/8"]
    policy += ["--action", "attack=limit:5k"]
    xdpml("export", "p4", model, "--arch", arch, *options, *policy, "-o", tmp_path)
    files = ["--p4runtime-files", tmp_path / "p4info.txt"]
    bmv2.run_compiler(compiler, tmp_path / "xdpml.p4", "--arch", arch, *files)

    info = parse(tmp_path / "p4info.txt", "p4.config.v1.P4Info")
    declared = info["tables"] + info["actions"] + info["meters"]
    objects = {number(each["preamble"][0], "id"): each for each in declared}
    inserted = []
    for request in tmp_path.glob("*.txtpb"):
        for update in parse(request, "p4.v1.WriteRequest")["updates"]:
            for meter in update["entity"][0]["meter_entry"]:
                size = number(objects[number(meter, "meter_id")], "size")
                assert number(meter["index"][0], "index") < size
            for entry in update["entity"][0]["table_entry"]:
                key = number(entry, "table_id"), number(entry, "priority"), str(entry["match"])
                inserted += [key] * (update["type"] == ["INSERT"])
                check_entry(update, entry, objects)

    assert len(set(inserted)) == len(inserted) > 10
    for table, count in Counter(table for table, _, _ in inserted).items():
        assert count <= number(objects[table], "size")
