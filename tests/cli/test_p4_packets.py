# SPDX-License-Identifier: BSD-2-Clause
"""What stands around the model, under p4c and BMv2. Skipped unless they are on PATH."""

import random
import re
import struct

import pytest

import bmv2
import scenes
from host import STARTER, require
from odd_frames import odd_frame, odd_tunnel_frame
from p4_checks import assert_same_verdicts, expected_verdicts, reason_numbers, show_features, train
from packets import (
    ACK,
    FIN,
    GRE,
    ICMP,
    ICMPV6,
    RST,
    SYN,
    TCP,
    UDP,
    ethernet,
    ipv4,
    ipv6,
    tcp,
    udp,
    write_pcap,
)

OFFLINE_START_US = 3_600_000_000
FLAGS = [ACK] * 20 + [SYN, SYN, SYN | ACK, FIN | ACK, RST]
FEW_TREES = ["--trees", 3, "--depth", 2]
TUNNELS = "vxlan,gre,ipip,mpls,pppoe"
# An export's own secret is random, and so would be the rare collisions.
SECRETS = [
    "table_set_default secrets set_secrets"
    + "".join(f" {chance.getrandbits(64)}" for _ in range(10))
    for chance in map(random.Random, (1, 2))
]


@pytest.fixture(scope="module", autouse=True)
def tools():
    require("p4c-bm2-ss")


@pytest.fixture(scope="module")
def traffic():
    benign = scenes.customers(600) + scenes.queries(400)
    return benign, scenes.syn_flood(500) + scenes.ntp_flood(500)


def stamped(frames, times):
    return [
        (OFFLINE_START_US + t).to_bytes(6, "big") + f[6:]
        for f, t in zip(frames, times, strict=True)
    ]


def read_time_from_frames(source):
    """The switch's clock cannot be set, so the program is changed to go by stamped()."""
    clock = ("standard.ingress_global_timestamp", "hdr.ethernet.destination")
    source.write_text(source.read_text().replace(*clock))


def count_reasons(switch, folder):
    reasons = reason_numbers(folder)
    text = switch.command("".join(f"counter_read reason_counter {n}\n" for n in reasons.values()))
    return dict(zip(reasons, map(int, re.findall(r"(\d+) packets", text)), strict=True))


@pytest.mark.parametrize("inside", ["", TUNNELS, "gre,pppoe", "mpls"])
def test_the_parser_gives_the_same_features(xdpml, tmp_path, traffic, inside):
    chance, options = random.Random(2), ["--inside", inside] if inside else []
    frames = [(odd_tunnel_frame if inside and i % 8 else odd_frame)(chance) for i in range(4000)]
    path = write_pcap(tmp_path / "odd.pcap", frames)
    found = xdpml.rows("features", *options, "--with", "frame,malformed", path)
    rows = {int(row["frame"]) - 1: row for row in found}
    names = list(found[0])[2:]

    model = train(xdpml, tmp_path, traffic, "--trees", 1, *options)
    xdpml("export", "p4", model, "--annotate", "-o", tmp_path)
    show_features(tmp_path / "xdpml.p4", names)
    with bmv2.switch(tmp_path) as switch:
        out = switch.send(frames)

    reasons = reason_numbers(tmp_path)
    assert 500 < sum(row["malformed"] == "1" for row in found) < len(found) - 1000
    for number, (sent, frame) in enumerate(zip(frames, out, strict=True)):
        reason, _, (*features, _), original = bmv2.verdict(frame, len(names) + 1)
        row = rows.get(number)
        assert original == sent
        assert (reason == reasons["not_ip"]) == (not row), sent.hex()
        assert (reason == reasons["malformed"]) == bool(row and row["malformed"] == "1"), sent.hex()
        if row and row["malformed"] == "0":
            assert features == [int(row[name]) for name in names], sent.hex()


def test_lists_upkeep_and_limits(xdpml, tmp_path):
    def icmp(kind, code=0):
        return bytes([kind, code]) + bytes(6)

    passing = [
        ipv4(UDP, udp(), src="10.1.2.3"),
        ipv6(UDP, udp(dport=6000), dst="2001:db8:5::9"),
        ipv4(TCP, tcp(sport=22)),
        ipv4(UDP, udp(sport=68, dport=67)),
        ipv6(UDP, udp(dport=547)),
        ipv4(ICMP, icmp(3, 4)),
        ipv6(ICMPV6, icmp(2)),
        *(ipv6(ICMPV6, icmp(kind), ttl=255, src="fe80::1") for kind in range(133, 138)),
        *(ipv6(ICMPV6, icmp(kind), ttl=1) for kind in (130, 131, 132, 143)),
    ]
    denied = [
        ipv4(UDP, udp(), src="10.2.0.1"),
        ipv4(UDP, udp(dport=6001)),
        ipv4(UDP, udp(sport=123)),
        ipv4(GRE, bytes(8)),
        ipv6(UDP, udp(), src="fe80::1"),
        ipv6(ICMPV6, icmp(135), ttl=255, src="fe80::bad"),
    ]
    judged = [
        ipv4(TCP, tcp(sport=123)),
        ipv4(UDP, udp(dport=123)),
        ipv4(UDP, udp(dport=GRE)),
        ipv6(UDP, udp(), src="::10.1.2.3"),
        ipv4(UDP, udp(sport=22), fragment=1),
        ipv4(UDP, udp(dport=547)),
        ipv6(ICMPV6, icmp(135), ttl=254),
        ipv6(ICMPV6, icmp(138), ttl=255),
        *[ipv4(UDP, udp())] * 300,
    ]
    lists = ["--allow", "10.1.0.0/16,dst:2001:db8:5::/48,sport:22"]
    lists += ["--deny", "10.0.0.0/8,dport:6000-6002,10.0.0.0/8"]
    lists += ["--deny", "sport:udp/123,proto:gre,fe80::/10,fe80::bad"]
    actions = [f"--action={name}=limit:1" for name in ("benign", "syn-flood", "amplification")]
    xdpml("export", "p4", STARTER, *lists, *actions, "-o", tmp_path)
    with bmv2.switch(tmp_path) as switch:
        out = switch.send([ethernet(packet) for packet in denied + passing + judged])
        counts = count_reasons(switch, tmp_path)

    assert out[: len(passing)] == [ethernet(packet) for packet in passing]
    assert (counts["allowed"], counts["denied"], counts["upkeep"]) == (3, 6, len(passing) - 3)
    assert counts["under_limit"] == len(out) - len(passing) > 0
    assert counts["over_limit"] == len(judged) - counts["under_limit"] > 0


def test_an_inner_header_is_only_hearsay(xdpml, tmp_path, traffic):
    friend, foe, other = "10.1.0.1", "10.2.0.1", "192.0.2.1"
    dhcp, keepalive = udp(sport=68, dport=67), bytes(4)

    def wrapped(outer, inner, datagram=None):
        return ethernet(ipv4(4, ipv4(UDP, datagram or udp(), src=inner), src=outer))

    def reasons_for(switch, frames):
        names = {number: name for name, number in reason_numbers(tmp_path).items()}
        return [names[bmv2.verdict(frame, 1)[0]] for frame in switch.send(frames)]

    listed = {
        wrapped(friend, friend): "allowed",
        wrapped(other, friend): "drop",
        wrapped(friend, other): "drop",
        wrapped(friend, foe): "denied",
        wrapped(foe, friend): "denied",
        wrapped(foe, other): "denied",
        ethernet(ipv4(GRE, keepalive, src=friend)): "allowed",
    }
    believed = [wrapped(friend, other, dhcp), ethernet(ipv4(UDP, dhcp))]
    hearsay = [
        wrapped(other, other, dhcp),
        ethernet(ipv4(GRE, keepalive)),
        ethernet(ipv4(GRE, struct.pack("!HH", 0, 0x0800) + ipv4(GRE, keepalive))),
        ethernet(ipv4(GRE, struct.pack("!HH", 0, 0x0806) + bytes(28))),
    ]
    model = train(xdpml, tmp_path, traffic, "--trees", 1, "--inside", "gre,ipip")
    policy = ["--allow", friend, "--deny", foe, "--action", "benign=drop"]
    xdpml("export", "p4", model, "--annotate", *policy, "-o", tmp_path)
    with bmv2.switch(tmp_path) as switch:
        assert reasons_for(switch, list(listed)) == list(listed.values())
        assert set(reasons_for(switch, believed + hearsay)) == {"upkeep"}
        switch.command("meter_set_rates upkeep_meter 4 0.000000001:1 0.000000001:1")
        switch.send(hearsay[:1])
        assert reasons_for(switch, believed + hearsay) == ["upkeep"] * 2 + ["drop"] * 4


def test_registers_give_the_same_rates_and_flows(xdpml, tmp_path, traffic):
    chance, now, frames, times = random.Random(4), 0, [], []
    for _ in range(1000):
        segment = tcp(bytes(chance.randrange(99)), chance.randrange(3), 80, chance.choice(FLAGS))
        one, other = chance.randrange(5), chance.randrange(2)
        packet = ipv4(TCP, segment, f"10.0.0.{one}", f"10.0.1.{other}")
        packet = chance.choice([packet] * 3 + [ipv6(UDP, udp(), f"2001:db8::{one}")])
        frames.append(ethernet(packet))
        times.append(now)
        now += chance.choice([31_000_000] + [400_000] * 3 + [chance.randrange(9000)] * 296)
    path = write_pcap(tmp_path / "timed.pcap", frames, times_us=times)
    rows = xdpml.rows("features", "--set", "rate,flow", path)
    names = list(rows[0])

    # With headroom, every input is kept.
    model = train(xdpml, tmp_path, traffic, "--set", "rate,flow", "--trees", 2, "--depth", 3)
    xdpml("export", "p4", model, "--annotate", "--headroom", "10%", "-o", tmp_path)
    read_time_from_frames(tmp_path / "xdpml.p4")
    show_features(tmp_path / "xdpml.p4", names)
    with bmv2.switch(tmp_path) as switch:
        switch.command(SECRETS[0])
        out = switch.send(stamped(frames, times))

    assert len(names) == 16
    for row, (_, margins), frame in zip(
        rows, expected_verdicts(xdpml, model, path), out, strict=True
    ):
        assert bmv2.verdict(frame, 17)[2] == [int(row[name]) for name in names] + margins


def test_the_secret_decides_which_keys_collide(xdpml, tmp_path, traffic):
    chance = random.Random(5)
    sources = [f"2001:db8::{number:x}" for number in chance.sample(range(1 << 16), 6000)]
    frames = [ethernet(ipv6(UDP, udp(), source)) for source in sources]
    model = train(xdpml, tmp_path, traffic, "--features", "rate.src", "--trees", 1)
    xdpml("export", "p4", model, "--annotate", "--headroom", "10%", "-o", tmp_path)
    read_time_from_frames(tmp_path / "xdpml.p4")
    show_features(tmp_path / "xdpml.p4", ["rate.src"])

    collided = []
    with bmv2.switch(tmp_path) as switch:
        for number, secret in enumerate(SECRETS):
            switch.command(secret)
            out = switch.send(stamped(frames, [number * 2_000_000] * len(frames)))
            collided.append({i for i, frame in enumerate(out) if bmv2.verdict(frame, 2)[2][0] > 1})
    assert all(100 < len(each) < 400 for each in collided)
    assert len(collided[0] & collided[1]) < 50


def flows_of(chance, size):
    """Sizes that say little alone, so that verdicts change from phase to phase."""
    sizes = [max(0, int(chance.gauss(size, 70))) for _ in range(600)]
    return [ethernet(ipv4(UDP, udp(bytes(n), 1024 + size + i % 50))) for i, n in enumerate(sizes)]


def train_phases(xdpml, folder, sizes, family=FEW_TREES):
    """A model with a class for each size, and other flows of those sizes."""
    chance, model = random.Random(6), folder / "model.bin"
    words = ["--phases", "3,6,9", "--confidence", "75%", *family]
    words += ["--features", "ip.len,flow.packets,flow.len_min,flow.len_max,flow.len_mean"]
    for name, size in zip(["benign", "large", "largest"], sizes, strict=False):
        words += ["--class", name, write_pcap(folder / f"{size}.pcap", flows_of(chance, size))]
    xdpml("train", *words, "--holdout", 0, "--allow-mixed", "-o", model)
    return model, scenes.interleave(*(flows_of(chance, size) for size in sizes * 2))


@pytest.mark.parametrize(
    ("sizes", "family", "devices"),
    [
        ([200, 260], FEW_TREES, 1),
        ([200, 260, 320], FEW_TREES, 2),
        ([200, 260], ["--model", "svm", "--mapping", "tables"], 1),
    ],
)
def test_flows_keep_their_verdicts(xdpml, tmp_path, sizes, family, devices):
    model, frames = train_phases(xdpml, tmp_path, sizes, family)
    # Once, every flow ends and starts again.
    times = [100 * i + 31_000_000 * (3 * i > 2 * len(frames)) for i in range(len(frames))]
    xdpml("export", "p4", model, "--annotate", "--devices", devices, "-o", tmp_path)
    out = frames = stamped(frames, times)
    for source in sorted(tmp_path.glob("*.p4")):
        read_time_from_frames(source)
        with bmv2.switch(tmp_path, source.stem.removeprefix("xdpml")) as switch:
            if "table secrets" in source.read_text():
                switch.command(SECRETS[0])
            out = switch.send(out)
    assert_same_verdicts(xdpml, model, tmp_path, frames, out, times)


def test_an_update_ends_the_verdicts_that_flows_keep(xdpml, tmp_path):
    model, frames = train_phases(xdpml, tmp_path, [200, 260])
    frames, late = stamped(frames, [0] * len(frames)), len(frames) // 2
    xdpml("export", "p4", model, "--annotate", "--headroom", "10%", "-o", tmp_path)
    xdpml("export", "p4", model, "--update", tmp_path, "-o", tmp_path / "new")
    read_time_from_frames(tmp_path / "xdpml.p4")
    with bmv2.switch(tmp_path) as switch:
        switch.command(SECRETS[0])
        out = switch.send(frames[:late])
        switch.command((tmp_path / "new/commands.txt").read_text())
        out += switch.send(frames[late:])

    # By then every flow is past its last phase, and a table's rows are judged one by one.
    capture, table = write_pcap(tmp_path / "sent.pcap", frames), tmp_path / "rows.csv"
    table.write_text(xdpml("features", "--set", "all", capture).stdout)
    kept, alone = (expected_verdicts(xdpml, model, path) for path in (capture, table))
    assert kept[late:] != alone[late:]
    expected = [margins for _, margins in kept[:late] + alone[late:]]
    assert [bmv2.verdict(frame, 1)[2] for frame in out] == expected
