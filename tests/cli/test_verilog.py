# SPDX-License-Identifier: BSD-2-Clause
"""`export verilog` under Icarus and Verilator's lint. tests/unit/verilog.c has every stage kind."""

import random
import re
import subprocess

import pytest

import scenes
from host import STARTER, require
from packets import ICMP, ICMPV6, TCP, UDP, ethernet, ipv4, ipv6, tcp, udp, write_pcap


def simulate(folder, bench, *arguments, parameters=(), passes=True):
    require("iverilog")
    top = f"xdpml_{bench}_tb"
    settings = [f"-P{top}.{parameter}" for parameter in parameters]
    build = ["iverilog", "-g2012", "-s", top, *settings, "-o", "tb", f"{top}.sv"]
    subprocess.run([*build, *folder.glob("*.v")], cwd=folder, check=True)
    done = subprocess.run(["vvp", "tb", *arguments], cwd=folder, capture_output=True, text=True)
    assert (done.returncode == 0) == ("PASS" in done.stdout) == passes, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def train(xdpml, tmp_path_factory):
    """Each seed draws other rows. The names of the columns and classes must stay text."""
    folder = tmp_path_factory.mktemp("verilog")

    def run(*options, seed=1):
        chance, number = random.Random(seed), len(list(folder.iterdir()))
        rows = [[chance.randrange(16) for _ in range(3)] for _ in range(300)]
        labels = ["verilator lint_bad", "*/ `error {{wires}} \\"]
        lines = [f"{a},{b},{c},{labels[a + c < 2 * b]}" for a, b, c in rows]
        table, model = folder / f"{number}.csv", folder / f"{number}.bin"
        table.write_text("\n".join(["a b,a.b,*/ @0 wire\\,label", *lines]))
        xdpml("train", "--table", table, "--label", "label", *options, "-o", model)
        return model

    return run


def test_the_core_agrees_on_real_packets(xdpml, data, tmp_path):
    captures = [min(data.glob("attack/amp.dns*")), *sorted(data.glob("benign/*dns*"))[:3]]
    plain = xdpml.json("export", "verilog", STARTER, "-o", tmp_path)["vectors"]
    options = [f"--vectors={path}" for path in captures]
    count = xdpml.json("export", "verilog", STARTER, *options, "-o", tmp_path)["vectors"]
    assert count > plain + 1000
    assert f"PASS: {count} rows" in simulate(tmp_path, "core")


@pytest.mark.parametrize("column", [1, 2])
def test_the_bench_fails_on_a_wrong_class_or_margin(xdpml, tmp_path, column):
    xdpml("export", "verilog", STARTER, "-o", tmp_path)
    rows = [line.split() for line in (tmp_path / "vectors.hex").read_text().splitlines()]
    rows[99][column] = f"{int(rows[99][column], 16) ^ 1:x}"
    (tmp_path / "vectors.hex").write_text("".join(" ".join(row) + "\n" for row in rows))
    assert "FAIL: row 100 " in simulate(tmp_path, "core", passes=False)


def solicitation(source):
    return ipv6(ICMPV6, bytes([135]) + bytes(23), src=source, ttl=255)


@pytest.mark.parametrize("width", [8, 64])
def test_the_filter_gives_each_frame_its_reason(xdpml, tmp_path, width):
    flood = scenes.syn_flood(1)[0][14:]
    cases = [
        (ipv4(UDP, udp(sport=123), src="198.51.100.7"), "allowed"),
        (ipv4(TCP, tcp(), src="198.51.100.8"), "denied"),
        (ipv4(TCP, tcp(), src="198.51.101.8"), "drop"),
        (ipv6(UDP, udp(), dst="2001:db8:5::1"), "allowed"),
        (ipv4(UDP, udp(sport=123)), "denied"),
        (ipv4(TCP, tcp(sport=123)), "drop"),
        (ipv4(TCP, tcp(dport=6063)), "denied"),
        (ipv4(TCP, tcp(dport=6064)), "drop"),
        (ipv4(47, bytes(40)), "denied"),
        (ipv4(TCP, tcp(bytes(4200)), src="198.51.100.7"), "allowed"),
        (ipv6(UDP, udp(), src="fe80::1"), "denied"),
        (solicitation("fe80::1"), "upkeep"),
        (solicitation("fe80::bad"), "denied"),
        (ipv6(ICMPV6, bytes([143]) + bytes(7), ttl=1), "upkeep"),
        (ipv6(ICMPV6, bytes([143]) + bytes(7), ttl=2), "drop"),
        (ipv6(ICMPV6, bytes([2]) + bytes(7)), "upkeep"),
        (ipv4(ICMP, bytes([3, 4]) + bytes(6)), "upkeep"),
        (ipv4(UDP, udp(sport=68, dport=67)), "upkeep"),
        (ipv6(UDP, udp(dport=547)), "upkeep"),
        (ipv4(UDP, udp(dport=67)), "drop"),
        (ipv4(TCP, tcp()[:19]), "malformed"),
        *[(flood, "under_limit")] * 4,
        *[(flood, "over_limit")] * 3,
    ]
    capture = write_pcap(tmp_path / "cases.pcap", [ethernet(packet) for packet, _ in cases])
    others = [ethernet(packet) for packet, reason in cases if reason == "drop"]
    sides = ["--benign", write_pcap(tmp_path / "benign.pcap", others * 40), "--attack"]
    sides.append(write_pcap(tmp_path / "attack.pcap", [ethernet(flood)] * 200))
    model, out = tmp_path / "model.bin", tmp_path / "out"
    xdpml("train", "--model", "tree", "--features", "tcp.flags", *sides, "-o", model)
    xdpml(
        *("export", "verilog", model, "--vectors", capture, "-o", out),
        *("--action", "benign=drop", "--action", "attack=limit:100"),
        *("--allow", "198.51.100.7,dst:2001:db8:5::/48"),
        *("--deny", "198.51.100.0/24,fe80::/10,fe80::bad,sport:udp/123,dport:6000-6063,proto:gre"),
    )
    require("verilator")
    lint = ["verilator", "--lint-only", "-Wall", f"-GBYTES={width}", *out.glob("*.v")]
    subprocess.run(lint, check=True)

    # At this clock the bucket is full again after the made-up frames.
    said = simulate(out, "filter", "+verdicts", parameters=[f"BYTES={width}", "CLOCK_HZ=20000"])
    text = (out / "xdpml_filter.v").read_text()
    names = {n: name.lower() for name, n in re.findall(r"localparam \[3:0\] (\w+) = (\d+)", text)}
    verdicts = [(names[n], drops == "1") for n, drops in re.findall(r"verdict (\d+) (\d)", said)]
    dropping = {"drop", "denied", "malformed", "over_limit"}
    assert verdicts[-len(cases) :] == [(reason, reason in dropping) for _, reason in cases]
    assert ("not_ip", False) in verdicts


def keep_last_vectors(folder, count):
    lines = (folder / "vectors.hex").read_text().splitlines(keepends=True)
    (folder / "vectors.hex").write_text("".join(lines[-count:]))


@pytest.mark.parametrize(
    "options",
    [
        "--trees 3 --depth 3",
        "--model lattice --lattices 1 --knots 3 --features a.b",
        "--model mlp --layers 3,2 --epochs 9 --features a.b",
        "--model bnn --layers 4 --epochs 9",
    ],
)
def test_a_retrained_model_is_loaded_while_rows_flow(xdpml, train, tmp_path, options):
    old, new = train(*options.split()), train(*options.split(), seed=2)
    xdpml("export", "verilog", old, "--reloadable", "-o", tmp_path)
    report = xdpml.json("export", "verilog", new, "--reload", old, "-o", tmp_path / "new")
    assert sorted(report["files"]) == ["inputs.json", "load.hex", "vectors.hex"]
    for folder in tmp_path, tmp_path / "new":
        keep_last_vectors(folder, 40)
    assert "PASS: 80 rows" in simulate(tmp_path, "core", "+reload=new")


@pytest.mark.parametrize(("n_classes", "options"), [(2, []), (3, ["--reloadable"])])
def test_a_flow_that_keeps_what_the_core_says_gets_the_classes_of_predict(
    xdpml, tmp_path, n_classes, options
):
    chance, classes = random.Random(1), []
    for kind in range(n_classes):
        sizes = [chance.randrange(100 * kind, 100 * kind + 220) for _ in range(6 * 30)]
        frames = [ethernet(ipv4(UDP, udp(bytes(n), sport=i // 6 + 1))) for i, n in enumerate(sizes)]
        capture = write_pcap(tmp_path / f"{kind}.pcap", frames)
        classes += ["--class", kind, capture]
    model = tmp_path / "model.bin"
    phases = "--phases 2,4 --confidence 80% --features ip.len,flow.packets --model tree --depth 2"
    xdpml("train", *phases.split(), *classes, "-o", model)
    actions = [f"--action={kind}=pass" for kind in range(n_classes)]
    xdpml("export", "verilog", model, *options, *actions, "--vectors", capture, "-o", tmp_path)
    keep_last_vectors(tmp_path, len(frames))
    simulate(tmp_path, "core")

    lines = (tmp_path / "vectors.hex").read_text().splitlines()
    verdicts = [divmod(int(line.split()[1], 16), 1 << 12) for line in lines]
    assert {standing for standing, _ in verdicts} == {0, 1, 2}
    rows = xdpml.rows("predict", model, capture)
    for flow in range(0, len(rows), 6):
        kept = (0, None)
        for verdict, row in zip(verdicts[flow : flow + 6], rows[flow : flow + 6], strict=True):
            kept = kept if kept[0] == 2 or (kept[0] and not verdict[0]) else verdict
            assert row["class"] == str(kept[1])


def test_tables_for_another_circuit_are_refused(xdpml, train, tmp_path):
    old, deep, more = (train("--trees", n, "--depth", d) for n, d in ((2, 2), (2, 6), (3, 2)))
    reload = ("--reload", old, "-o", tmp_path / "new")
    refusal = xdpml.error("export", "verilog", deep, *reload)
    assert re.search(r"needs [456] levels in a tree, and the circuit has 3", refusal)
    assert "number of trees" in xdpml.error("export", "verilog", more, *reload)
    assert not (tmp_path / "new").exists()

    xdpml("export", "verilog", old, "--reloadable", "-o", tmp_path)
    xdpml("export", "verilog", more, "--reloadable", "-o", tmp_path / "new")
    assert "refused the load" in simulate(tmp_path, "core", "+reload=new", passes=False)


def test_another_input_of_the_same_width_is_another_circuit(xdpml, tmp_path):
    for name in "ab":
        table = tmp_path / f"{name}.csv"
        table.write_text("\n".join([f"{name},label", *(f"{i},{i < 50}" for i in range(100))]))
        words = ["--model", "tree", "--table", table, "--label", "label"]
        xdpml("train", *words, "-o", tmp_path / f"{name}.bin")
    reload = ("--reload", tmp_path / "a.bin", "-o", tmp_path / "new")
    xdpml("export", "verilog", tmp_path / "a.bin", *reload)
    assert "its inputs" in xdpml.error("export", "verilog", tmp_path / "b.bin", *reload)


def test_a_model_of_a_table_gets_the_core_alone(xdpml, train, tmp_path):
    report = xdpml.json("export", "verilog", train("--trees", 2), "-o", tmp_path)
    assert [path.name for path in tmp_path.glob("*.v")] == ["xdpml_core.v"]
    assert report["left_out"] == ["the filter of frames: the model does not classify packets"]
    assert [field["low_bit"] for field in report["inputs"]] == [0, 32, 64]


def test_what_does_not_fit_is_refused(xdpml, tmp_path):
    out, hosts = tmp_path / "out", tmp_path / "hosts"
    hosts.write_text("".join(f"10.0.{i // 256}.{i % 256}\n" for i in range(4097)))
    refusal = xdpml.error("export", "verilog", STARTER, "--deny-file", hosts, "-o", out)
    assert "needs 4,097 entries, and the limit is 4,096" in refusal
    assert "for p4 only" in xdpml.error(
        "export", "verilog", STARTER, "--arch", "psa", "-o", out, status=2
    )
    assert not out.exists()
