# SPDX-License-Identifier: BSD-2-Clause
"""predict, explain and inspect, on models of packets."""

import json
import math
import random
import re
import select
import subprocess

import pytest

from host import needs_root
from packets import SYN, TCP, UDP, ethernet, ipv4, tcp, udp, write_pcap

WEB = ethernet(ipv4(TCP, tcp(bytes(100))))
FLOOD = ethernet(ipv4(UDP, udp(bytes(440), sport=123)))
ARP = ethernet(bytes(28), ethertype=0x0806)


@pytest.fixture(scope="module")
def models(xdpml, tmp_path_factory):
    folder, pick = tmp_path_factory.mktemp("models"), random.Random(1)

    def frames(name, *makers):
        made = [ethernet(pick.choice(makers)(bytes(pick.randrange(600)))) for _ in range(600)]
        return write_pcap(folder / name, made)

    benign = frames("benign", lambda data: ipv4(TCP, tcp(data)), lambda data: ipv4(UDP, udp(data)))
    attack = frames(
        "attack",
        lambda data: ipv4(UDP, udp(data, sport=123)),
        lambda data: ipv4(TCP, tcp(flags=SYN)),
    )
    for kind in "tree", "forest", "boost":
        xdpml("train", "--model", kind, "--benign", benign, "--attack", attack, "-o", folder / kind)
    return folder


@pytest.fixture
def capture(tmp_path):
    return write_pcap(tmp_path / "mixed", [WEB, ARP, FLOOD, FLOOD[:36], FLOOD])


def test_a_row_for_each_ip_packet_of_each_file(xdpml, models, capture):
    rows = xdpml.rows("predict", models / "boost", capture, capture)
    assert [row["class"] for row in rows] == ["benign", "attack", "malformed", "attack"] * 2
    scores = [float(row["score"]) for row in rows]
    assert scores[0] < 0.1 and scores[1] > 0.9 and math.isnan(scores[2])


def test_json_has_a_line_for_each_row(xdpml, models, capture):
    words = "predict", "--margins", models / "boost", capture
    lines = [json.loads(line) for line in xdpml(*words, "--json").stdout.splitlines()]
    rows = xdpml.rows(*words)
    assert lines.pop(2) == {"class": rows.pop(2)["class"], "score": None, "margin_0": None}
    assert lines == [
        {"class": row["class"], "score": float(row["score"]), "margin_0": int(row["margin_0"])}
        for row in rows
    ]


def test_the_csv_of_features_predicts_as_its_captures(xdpml, models):
    captures = models / "benign", models / "attack"
    table = xdpml("features", "--with", "file,time", *captures).stdout
    from_table = xdpml.rows("predict", models / "boost", "-", input=table)
    assert from_table == xdpml.rows("predict", models / "boost", *captures)
    assert len(from_table) == 1200

    too_large = table.replace(",123,", ",70000,")
    assert "from 0 to 65535" in xdpml.error("predict", models / "boost", "-", input=too_large)


def test_a_pipe_streams(xdpml, models, capture):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([xdpml.path, "predict", models / "tree", "-"], **pipes) as process:
        process.stdin.write(capture.read_bytes())
        for start in b"class", b"benign", b"attack", b"malformed", b"attack":
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.readline().startswith(start)


@pytest.mark.parametrize(
    "kind, link", [("forest", float), ("boost", lambda x: 1 / (1 + math.exp(-x)))]
)
def test_contributions_sum_to_the_margin_of_the_score(xdpml, models, kind, link):
    bound = xdpml.json("inspect", models / kind)["score"]["error"]
    for name in "benign", "attack":
        entries = xdpml.json("explain", models / kind, models / name, "--limit", 50)
        rows = xdpml.rows("predict", models / kind, models / name)[:50]
        for entry, row in zip(entries, rows, strict=True):
            margin = entry["base"] + sum(item["contribution"] for item in entry["contributions"])
            assert link(margin) == pytest.approx(float(row["score"]), abs=bound + 1e-8)
            assert entry["class"] == row["class"] == name


def test_a_path_is_the_rule_of_its_leaf(xdpml, models, capture):
    rules = xdpml.json("inspect", models / "tree")["rules"]
    leaves = {frozenset(rule["when"].split(" and ")): rule["class"] for rule in rules}
    for entry in xdpml.json("explain", models / "tree", capture, "--number", "1-3"):
        assert leaves[frozenset(step["condition"] for step in entry["path"])] == entry["class"]
    assert re.search(
        r"l4.sport <= \d+ +it is 123", xdpml("explain", models / "tree", capture).stdout
    )


def test_choosing_what_to_explain(xdpml, models, capture):
    def frames(*options):
        return [
            entry["frame"] for entry in xdpml.json("explain", models / "boost", capture, *options)
        ]

    assert frames() == [1, 3, 4, 5]
    assert frames("--number", "1,4-9") == [1, 4, 5]
    assert frames("--class", "attack") == [3, 5]
    assert frames("--class", "attack", "--limit", 1) == [3]
    assert frames("--class", "malformed") == [4]
    assert "no IP packet" in xdpml.error("explain", models / "boost", capture, "-n", 2)
    assert "benign, attack" in xdpml.error("explain", models / "boost", capture, "--class", "bad")


def test_inspect(xdpml, models):
    summary = xdpml.json("inspect", models / "forest")
    assert summary["classes"] == [
        {"name": "benign", "action": "pass"},
        {"name": "attack", "action": "drop"},
    ]
    assert {"name": "l4.sport", "type": "packet", "bits": 16, "used": True} in summary["features"]
    assert [stage["kind"] for stage in summary["stages"]][-3:] == ["range", "forest", "decide"]
    assert "rules" not in summary and summary["xdp"]["filters"]
    assert f"{summary['stages'][-2]['trees']} trees" in xdpml("inspect", models / "forest").stdout
    assert 0 < summary["xdp"]["table_reads"] < summary["xdp"]["worst_instructions"]


@needs_root
@pytest.mark.parametrize("kind", ["tree", "boost"])
def test_the_kernel_predicts_the_same(xdpml, models, capture, kind):
    table = xdpml("features", models / "benign", models / "attack").stdout
    words = "predict", models / kind, capture, models / "attack", "-"
    wanted = xdpml(*words, input=table).stdout
    assert xdpml(*words, "--kernel", input=table).stdout == wanted
    assert xdpml(*words, "--kernel", "--no-cache", input=table).stdout == wanted
