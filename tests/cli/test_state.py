# SPDX-License-Identifier: BSD-2-Clause
"""Rate and flow features through the commands. tests/unit/state.c checks their definitions."""

import json
import statistics

import pytest

from packets import ACK, FIN, SYN, TCP, ethernet, ipv4, tcp, write_pcap


def segment(flow, size=0, flags=ACK):
    return ethernet(ipv4(TCP, tcp(bytes(size), sport=1024 + flow, flags=flags)))


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    """The same SYNs: in a flood, and spread thinly."""
    folder = tmp_path_factory.mktemp("state")
    frames = [segment(flow, flags=SYN) for flow in range(3000)]
    calm = write_pcap(folder / "calm.pcap", frames, gap_us=100_000)
    flood = write_pcap(folder / "flood.pcap", frames, gap_us=500)
    return "--benign", calm, "--attack", flood


def test_sets_choose_the_columns_and_each_file_starts_afresh(xdpml, tmp_path):
    frames = [segment(1, 10), segment(2), segment(1, 30)[:30], segment(1, 30)]
    capture = write_pcap(tmp_path / "a.pcap", frames)
    rows = xdpml.rows("features", "--set", "flow,rate", capture, capture)
    assert list(rows[0])[::4] == ["rate.src", "flow.packets", "flow.len_max", "flow.gap_mean"]
    assert [row["flow.bytes"] for row in rows] == ["50", "40", "0", "120"] * 2
    assert [row["rate.dst"] for row in rows] == ["1", "2", "0", "3"] * 2
    assert rows[3]["flow.duration"] == "3000"
    assert len(xdpml.rows("features", "--set", "all", capture)[0]) == 40
    assert "packet, rate, flow and all" in xdpml.error("features", "--set", "x", capture, status=2)


@pytest.mark.parametrize("kind", ["tree", "boost", "mlp"])
def test_a_rate_tells_what_headers_cannot(xdpml, captures, tmp_path, kind):
    model = tmp_path / "model.bin"
    done = xdpml("train", "--model", kind, "--set", "rate", *captures, "-o", model)
    assert "rates are far apart: rate.dst is typically 1" in done.stderr
    assert xdpml.json("eval", model, *captures)["accuracy"] > 0.98
    flood = captures[-1]
    predicted = xdpml.rows("predict", "--margins", model, flood)
    assert [predicted[0]["class"], predicted[-1]["class"]] == ["benign", "attack"]
    assert "rate." in xdpml("explain", model, flood, "-n", 3000).stdout

    table = tmp_path / "flood.csv"
    table.write_text(xdpml("features", "--set", "all", flood).stdout)
    assert xdpml.rows("predict", "--margins", model, table) == predicted
    assert xdpml.predictions(model, flood, flood) == predicted * 2


def test_like_rates_bring_no_warning(xdpml, tmp_path):
    small = write_pcap(tmp_path / "small.pcap", [segment(i % 50, 10) for i in range(500)])
    large = write_pcap(tmp_path / "large.pcap", [segment(i % 50, 900) for i in range(500)])
    classes = "--class", "chat", small, "--class", "video", large
    done = xdpml("train", "--set", "all", *classes, "-o", tmp_path / "model.bin")
    assert "far apart" not in done.stderr
    assert "Held out whole flows" in done.stdout


def test_a_table_keeps_large_counts_exact(xdpml, tmp_path):
    table, model = tmp_path / "flows.csv", tmp_path / "model.bin"
    table.write_text("flow.bytes,kind\n" + "2147483646,benign\n2147483647,attack\n" * 20)
    xdpml("train", "--model", "tree", "--table", table, "--label", "kind", "-o", model)
    classes = [row["class"] for row in xdpml.rows("predict", model, table)]
    assert classes == ["benign", "attack"] * 20


def test_flows_end_and_have_their_spreads(xdpml, tmp_path):
    sizes = [0, 100, 1460, 100]
    frames = [segment(1, size) for size in sizes] + [segment(2, flags=FIN)]
    frames += [segment(3)] * 40 + [segment(1)]
    frames[2], frames[4] = frames[4], frames[2]
    capture = write_pcap(tmp_path / "a.pcap", frames, gap_us=1_000_000)
    assert "with --read" in xdpml.error("flows", capture, status=2)
    rows = xdpml.rows("flows", "--read", capture)
    assert [(row["l4.sport"], row["end"], row["flow.packets"]) for row in rows] == [
        ("1026", "closed", "1"),
        ("1025", "idle", "4"),
        ("1027", "open", "40"),
        ("1025", "open", "1"),
    ]
    flow = rows[1]
    assert (flow["src"], flow["ip.proto"], flow["l4.dport"]) == ("192.0.2.1", "6", "80")
    assert float(flow["len_stddev"]) == pytest.approx(statistics.pstdev(sizes))
    assert float(flow["gap_stddev"]) == pytest.approx(statistics.pstdev([1e6, 2e6, 1e6]))
    assert [flow["len_0"], flow["len_128"], flow["len_1472"]] == ["1", "2", "1"]

    for words in ["flows", "--read"], ["features", "--with", "file,time,dst"]:
        lines = xdpml(*words, capture, "--json").stdout.splitlines()
        as_text = [json.loads(line, parse_int=str, parse_float=str) for line in lines]
        assert as_text == xdpml.rows(*words, capture)


def conversation(first_flow, size):
    """Only the third packet of each flow tells its kind, and the later ones mislead."""
    sizes = [50, 50, size, 50, 50, 1000 - size, 50]
    flows = range(first_flow, first_flow + 60)
    return [segment(flow, length) for length in sizes for flow in flows]


@pytest.mark.parametrize("kind", ["tree", "forest", "boost"])
def test_a_phase_decides_for_the_rest_of_the_flow(xdpml, tmp_path, kind):
    chat = write_pcap(tmp_path / "chat.pcap", conversation(0, 100))
    video = write_pcap(tmp_path / "video.pcap", conversation(100, 900))
    classes = "--class", "chat", chat, "--class", "video", video
    model = tmp_path / "model.bin"
    options = "--phases", "2,3,6", "--confidence", "80%", "--features", "ip.len,flow.packets"
    xdpml("train", "--model", kind, *options, *classes, "-o", model)
    assert xdpml.json("inspect", model)["notes"]["phases"] == "2,3,6"

    frames = [segment(1, size) for size in [50, 50, 900, 50, 50, 900, 50]] + [segment(2, 50)]
    capture = write_pcap(tmp_path / "test.pcap", frames)
    rows = xdpml.predictions(model, capture)
    assert rows[2]["class"] == "video"
    assert rows[2:7] == [rows[2]] * 5
    assert rows[7] == rows[0] != rows[2]
    assert xdpml.json("explain", model, capture, "-n", 7)[0]["class"] == "video"
    assert xdpml.json("eval", model, *classes)["accuracy"] == pytest.approx(6 / 7, abs=0.01)


@pytest.mark.parametrize(
    "kind",
    ["svm", "svm --pca 1", "bayes", "kmeans", "som", "knn"]
    + [f"{kind} --epochs 40" for kind in ["mlp", "bnn", "lattice"]],
)
def test_each_phase_has_its_own_model_of_any_kind(xdpml, tmp_path, kind):
    """A long packet means video as a flow's first or third, and chat as its second."""

    def flows(name, sizes):
        frames = [segment(flow, size + flow) for size in sizes for flow in range(60)]
        return "--class", name, write_pcap(tmp_path / f"{name}.pcap", frames)

    model = tmp_path / "model.bin"
    classes = *flows("chat", [100, 900, 100]), *flows("video", [900, 100, 700])
    options = "--phases", "2,3", "--confidence", "55%", "--features", "ip.len,flow.packets"
    xdpml("train", "--model", *kind.split(), *options, *classes, "--holdout", 0, "-o", model)

    frames = [segment(flow, size) for flow, size in enumerate([130, 930]) for _ in range(4)]
    capture = write_pcap(tmp_path / "test.pcap", frames)
    rows = xdpml.predictions(model, capture)
    assert [row["class"] for row in rows] == ["chat", *["video"] * 4, *["chat"] * 3]
    [reasons] = xdpml.json("explain", model, capture, "-n", 2)
    assert reasons["score"] == pytest.approx(float(rows[1]["score"]), abs=0.02)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--phases 4,2", 2, "in order"),
        ("--confidence 90%", 2, "needs --phases"),
        ("--phases 2 --confidence 40%", 2, "above 50%"),
        ("--phases 2 --set packet", 1, "flow.packets"),
        ("--phases 2", 1, "earlier --phases"),
        ("--phases 2 --model iforest", 1, "learns classes"),
        ("--phases 2 --model svm --mapping partition", 2, "leave out --mapping"),
    ],
)
def test_phases_that_cannot_work_are_refused(xdpml, captures, tmp_path, words, status, message):
    assert message in xdpml.error(
        "train", *words.split(), *captures, "-o", tmp_path / "model.bin", status=status
    )


@pytest.mark.parametrize(
    ("kind", "can_be_first"),
    [(kind, True) for kind in ["tree", "tree --pca 1", "svm", "svm --mapping partition", "kmeans"]]
    + [(kind, False) for kind in ["iforest", "pca", "kmeans --anomalies"]],
)
def test_a_first_model_must_know_how_sure_it_is(xdpml, captures, tmp_path, kind, can_be_first):
    xdpml("train", "--model", *kind.split(), "--set", "rate", *captures, "-o", tmp_path / "a.bin")
    config = tmp_path / "xdpml.conf"
    config.write_text("[lo]\nmodel = a.bin\nsecond-model = a.bin\n")
    if can_be_first:
        xdpml("run", config, "--check")
    else:
        assert "does not say how sure" in xdpml.error("run", config, "--check")


def test_a_model_too_big_to_attach_is_written_with_a_warning(xdpml, tmp_path):
    model, classes = tmp_path / "model.bin", []
    for size in 100, 500, 900:
        frames = [segment(flow, size + flow * turn) for turn in range(9) for flow in range(60)]
        classes += "--class", size, write_pcap(tmp_path / f"{size}.pcap", frames)
    train = "train", "--model", "som", "--phases", "2,3,4,5,6,7,8,9", *classes, "-o", model
    warnings = xdpml(*train, "--grid", "16,16", "--epochs", 1).stderr
    assert "model.bin cannot be attached" in warnings and "--grid" in warnings
    assert "refused" in xdpml.json("inspect", model)["xdp"]
    assert "cannot be attached" not in xdpml(*train, "--grid", "2,2").stderr
