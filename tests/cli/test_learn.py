# SPDX-License-Identifier: BSD-2-Clause
"""`xdpml learn`, and the starter model."""

import struct
import subprocess
from collections import Counter

import pytest

from host import STARTER


@pytest.fixture
def traffic(xdpml, tmp_path):
    """Writes a capture, each time with another seed."""
    made = []

    def write(*kinds, rate="1k", count=6000, to="192.0.2.1"):
        path = tmp_path / f"{len(made)}.pcap"
        made.append(path)
        options = f"--to {to} --rate {rate} --count {count} --seed {100 + len(made)}".split()
        subprocess.run([xdpml.path.parent / "traffic", *kinds, *options, "-o", path], check=True)
        return path

    return write


def share(xdpml, model, capture, name="attack"):
    classes = Counter(row["class"] for row in xdpml.rows("predict", model, capture))
    return classes[name] / classes.total()


def test_learns_two_floods_from_a_mixed_capture(xdpml, traffic, model):
    surge = traffic("benign", "udp:5", "ntp:5", rate="11k", count=30000)
    report = xdpml.json("learn", "--baseline", traffic("benign"), "--surge", surge, "-o", model)

    assert report["ratio"] == pytest.approx(11, rel=0.01)
    assert not report["generic_baseline"]
    assert report["action"] == "drop"
    assert any("l4.sport = 123" in rule["words"] for rule in report["rules"])
    assert share(xdpml, model, traffic("udp", "ntp")) > 0.95
    assert share(xdpml, model, traffic("benign")) < 0.001


def test_says_when_it_uses_the_generic_baseline(xdpml, traffic, model):
    done = xdpml("learn", "--surge", traffic("benign", "syn:20"), "-o", model)

    assert "generic baseline" in done.stderr
    assert "tcpdump '" in done.stdout
    assert share(xdpml, model, traffic("syn")) > 0.99
    assert share(xdpml, model, traffic("benign")) < 0.001


def test_a_surge_of_a_service_is_limited(xdpml, traffic, model):
    captures = ["--baseline", traffic("benign"), "--surge", traffic("queries", rate="20k")]
    report = xdpml.json("learn", *captures, "--above", "5k", "-o", model)

    assert all(rule["service"] for rule in report["rules"])
    assert 5000 <= int(report["action"].removeprefix("limit:")) < 5050


def test_a_service_keeps_its_limit_without_timestamps(xdpml, traffic, model):
    surge = traffic("queries", count=1000)
    pcap, at = bytearray(surge.read_bytes()), 24
    while at < len(pcap):
        pcap[at : at + 8] = bytes(8)
        at += 16 + struct.unpack_from("I", pcap, at + 8)[0]
    surge.write_bytes(pcap)
    words = ["learn", "--baseline", traffic("benign"), "--surge", surge, "-o", model]

    assert "--above" in xdpml.error(*words)
    assert 5000 <= int(xdpml.json(*words, "--above", "5k")["action"].removeprefix("limit:")) < 5050


@pytest.mark.parametrize(
    "kind, rate, count, message",
    [
        ("benign", "20k", 6000, "no flood to learn"),
        ("download", "20k", 6000, "no flood to learn"),
        ("syn", "1k", 6000, "give --ratio"),
        ("syn", "1k", 6000, "the surge has 1.0k packets a second"),
        ("syn", "20k", 10, "needs at least"),
    ],
)
def test_without_a_flood_the_old_file_stays(xdpml, traffic, model, kind, rate, count, message):
    model.write_text("old")
    surge = traffic(kind, rate=rate, count=count)

    assert message in xdpml.error(
        "learn", "--baseline", traffic("benign"), "--surge", surge, "-o", model
    )
    assert model.read_text() == "old"


def test_ratio_overrules_the_timestamps(xdpml, traffic, model):
    words = ["learn", "--baseline", traffic("benign"), "--surge", traffic("syn"), "-o", model]

    assert "--ratio" in xdpml.error(*words, "--ratio", "1", status=2)
    assert xdpml.json(*words, "--ratio", "10")["ratio"] == 10


def test_a_missing_capture_is_named(xdpml, model):
    assert "absent.pcap" in xdpml.error("learn", "--surge", "absent.pcap", "-o", model)
    assert not model.exists()


@pytest.mark.parametrize("name", ["amp.UDP.snmp.src161.pcapng", "amp.TCP.reflection.SYNACK.pcap"])
def test_learns_a_real_flood(xdpml, data, model, name):
    flood = data / f"attack/{name}.xz"
    peace, unseen = data / "benign/ndpi-1kxun.pcap.xz", data / "benign/joy-firefox58.pcap.xz"
    xdpml("learn", "--baseline", peace, "--surge", flood, "--ratio", "50", "-o", model)

    assert share(xdpml, model, flood) > 0.95
    assert share(xdpml, model, unseen) < 0.01


@pytest.mark.parametrize("to", ["192.0.2.1", "2001:db8::1"])
def test_the_starter_model_knows_generated_traffic(xdpml, traffic, to):
    def classified(name, *kinds):
        return share(xdpml, STARTER, traffic(*kinds, count=1000, to=to), name)

    assert classified("benign", "benign", "queries", "players", "streams") > 0.995
    assert classified("syn-flood", "syn", "counting") > 0.99
    for kind in "dns", "ntp", "ssdp", "snmp", "memcached", "cldap":
        assert classified("amplification", kind) > 0.85, kind


def test_the_starter_model_limits_and_ignores_the_victim(xdpml):
    text = xdpml("inspect", STARTER).stdout

    assert text.count("limit:2000") == 2
    assert "l4.dport" not in text and "ip.ttl" not in text


def test_train_stores_default_actions(xdpml, traffic, model):
    words = ["train", "--model", "tree", "--benign", traffic("benign"), "--attack", traffic("syn")]

    assert 'no class "flood"' in xdpml.error(*words, "--action", "flood=drop", "-o", model)
    assert not model.exists()
    xdpml(*words, "--action", "attack=limit:5k", "-o", model)
    assert "limit:5000" in xdpml("inspect", model).stdout
