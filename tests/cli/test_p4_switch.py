# SPDX-License-Identifier: BSD-2-Clause
"""Exported models under the real tools: p4c and BMv2. Skipped unless they are on PATH."""

import csv
import json
import lzma
import math
import os
import random
import re
import struct
from pathlib import Path

import pytest
from conftest import Xdpml

import bmv2
import scenes
from host import require
from odd_frames import odd_frame
from p4_checks import assert_same_verdicts, class_names, expected_verdicts, train
from packets import ethernet, write_pcap

FAMILIES = re.findall(r"^With --model (\w+),", Xdpml()("train", "--help").stdout, re.M)
FEW = ["--features", "ip.len,ip.proto,l4.sport,tcp.flags,tcp.window"]
TABLES = ["--mapping", "tables", "--max-fpr", "20%"]
# An unoptimised p4c takes minutes over the default sizes.
SMALL = {
    "boost": ["--trees", 12],
    "forest": ["--trees", 8],
    "tree": ["--max-fpr", "20%"],
    "iforest": ["--trees", 8],
    "mlp": ["--layers", "4,3", *FEW],
    "svm": TABLES,
    "bayes": TABLES,
    "kmeans": ["--clusters", 4, "--anomalies", *FEW, *TABLES],
    "som": ["--grid", "2,2", "--anomalies", *FEW, *TABLES],
    "knn": ["--leaves", 100],
    "pca": ["--components", 2, *FEW],
    "bnn": ["--layers", "8,4", "--input-bits", 4, *FEW, "--max-fpr", "20%"],
    "autoencoder": ["--layers", 2, "--features", "ip.len,ip.proto,tcp.window"],
    "lattice": ["--lattices", 2, "--rank", 3, *FEW],
}


@pytest.fixture(scope="module", autouse=True)
def tools():
    require("p4c-bm2-ss")


@pytest.fixture(scope="module")
def traffic():
    """Benign frames and attacks: real ones too, if there are any."""
    benign = scenes.customers(600) + scenes.queries(400)
    attack = scenes.syn_flood(500) + scenes.ntp_flood(500)
    for frames, kind in ((benign, "benign"), (attack, "attack")):
        for path in sorted(Path(os.environ.get("XDPML_DATA", "none"), kind).glob("*.pcap.xz")):
            with lzma.open(path) as file:
                start = file.read(1 << 18)
            if start[:4] == b"\xd4\xc3\xb2\xa1" and start[20] == 1:
                real = [frame for frame in bmv2.frames_in(start) if len(frame) <= 1514]
                frames += real[: 30 if kind == "benign" else 500]
    return benign, attack


def sample(traffic):
    chance = random.Random(1)
    return chance.sample(traffic[0] + traffic[1], 900) + [odd_frame(chance) for _ in range(100)]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_gives_the_same_margins(xdpml, tmp_path, traffic, family):
    model = train(xdpml, tmp_path, traffic, "--model", family, *SMALL.get(family, []))
    xdpml("export", "p4", model, "--annotate", "-o", tmp_path)
    with bmv2.switch(tmp_path) as switch:
        out = switch.send(sample(traffic))
    assert_same_verdicts(xdpml, model, tmp_path, sample(traffic), out)


@pytest.mark.parametrize("style", ["depth", "merged"])
def test_other_styles_of_tree(xdpml, tmp_path, traffic, style):
    model = train(xdpml, tmp_path, traffic, "--trees", 4, "--depth", 4)
    xdpml("export", "p4", model, "--annotate", "--trees", style, "-o", tmp_path)
    with bmv2.switch(tmp_path) as switch:
        out = switch.send(sample(traffic))
    assert_same_verdicts(xdpml, model, tmp_path, sample(traffic), out)


def make_model(xdpml, folder, traffic, maker):
    """A model that does not come straight from `train`."""
    first, model = train(xdpml, folder, traffic, "--trees", 3, "--depth", 3), folder / "made.bin"
    captures = folder / "0.pcap", folder / "1.pcap"
    if maker == "distill":
        xdpml("distill", first, *captures, "--bits", "--leaves", 30, "-o", model)
    elif maker == "learn":
        xdpml(
            "learn", "--baseline", captures[0], "--surge", captures[1], "--ratio", 10, "-o", model
        )
    elif maker == "merge":
        first = first.rename(folder / "first.bin")
        other = train(xdpml, folder, [part[::2] for part in traffic], "--trees", 2, "--depth", 3)
        xdpml("merge", first, other, "-o", model)
    else:
        (folder / "source").write_text(lightgbm_model(maker))
        xdpml("compile", folder / "source", "-o", model)
    return model


def lightgbm_model(objective):
    chance, outputs = random.Random(7), 3 if "multiclass" in objective else 1
    text = f"tree\nversion=v4\nnum_tree_per_iteration={outputs}\nmax_feature_idx=1\n"
    text += f"objective={objective}\nfeature_names=ip.len l4.sport\nfeature_infos=[0:1] [0:1]\n\n"
    for number in range(3 * outputs):
        text += f"Tree={number}\nnum_leaves=3\nsplit_feature=0 1\ndecision_type=2 2\n"
        text += f"threshold={chance.randrange(40, 500)} {chance.randrange(65536)}\n"
        text += "left_child=-1 -2\nright_child=1 -3\n"
        text += f"leaf_value={' '.join(str(chance.gauss(0, 1)) for _ in range(3))}\n\n"
    return text + "end of trees\n"


@pytest.mark.parametrize(
    "maker", ["distill", "learn", "merge", "multiclass num_class:3", "regression"]
)
def test_models_of_other_makers(xdpml, tmp_path, traffic, maker):
    model = make_model(xdpml, tmp_path, traffic, maker)
    actions = [f"--action={i}=pass" for i in range(3) if "multiclass" in maker]
    xdpml("export", "p4", model, "--annotate", *actions, "-o", tmp_path)
    with bmv2.switch(tmp_path) as switch:
        out = switch.send(sample(traffic))
    assert_same_verdicts(xdpml, model, tmp_path, sample(traffic), out)


def test_a_path_of_switches(xdpml, tmp_path, traffic):
    model = train(xdpml, tmp_path, traffic, "--trees", 9, "--depth", 3)
    xdpml("export", "p4", model, "--annotate", "--devices", 3, "-o", tmp_path)
    frames = sample(traffic)
    for number in (1, 2, 3):
        with bmv2.switch(tmp_path, f"-{number}") as switch:
            frames = switch.send(frames)
    assert_same_verdicts(xdpml, model, tmp_path, sample(traffic), frames)


def test_an_update_while_running(xdpml, tmp_path, traffic):
    old, new, frames = tmp_path / "old", tmp_path / "new", sample(traffic)[::4]
    old.mkdir(), new.mkdir()
    first = train(xdpml, old, traffic, "--trees", 4, "--depth", 3)
    second = train(xdpml, new, [part[::2] for part in traffic], "--trees", 6, "--depth", 3)
    xdpml("export", "p4", first, "--annotate", "--headroom", "100%", "-o", old)
    xdpml("export", "p4", second, "--update", old, "-o", new)
    *entries, flip = (new / "commands.txt").read_text().splitlines()
    with bmv2.switch(old) as switch:
        switch.command("\n".join(entries))
        assert_same_verdicts(xdpml, first, old, frames, switch.send(frames))
        switch.command(flip)
        assert_same_verdicts(xdpml, second, new, frames, switch.send(frames))


def key_of(column, cell):
    """As docs/p4.md tells a sender to."""
    if not cell:
        return column["lowest_key"]
    if column["encoding"] == "category":
        return column["categories"].index(cell) + 1
    form = ">d" if column["encoding"] == "float64" else ">f"
    magnitude = struct.pack(form, abs(float(cell)))
    return int.from_bytes(magnitude, "big") * int(math.copysign(1, float(cell)))


def test_rows_of_a_table(xdpml, tmp_path):
    chance, table, model = random.Random(3), tmp_path / "table.csv", tmp_path / "model.bin"
    rows = [
        [chance.choice(["", *[f"{chance.gauss(0, 50):.3f}"] * 9]), chance.choice("abc"), i % 7]
        for i in range(600)
    ]
    with open(table, "w", newline="") as file:
        csv.writer(file).writerows(
            [["size */ {{x}}", "table", "état\\", "label"]]
            + [[*row, "xyz"[(row[0] < "2") + (row[1] == "a" or row[2] > 4)]] for row in rows]
        )
    xdpml("train", "--table", table, "--label", "label", "--trees", 3, "-o", model)
    xdpml("export", "p4", model, "-o", tmp_path)
    columns = json.loads((tmp_path / "inputs.json").read_text())["inputs"]

    def field(column, cell):
        size = ((column["highest_key"] - column["lowest_key"]).bit_length() + 7) // 8
        return (key_of(column, str(cell)) - column["lowest_key"]).to_bytes(size, "big")

    frames = [ethernet(b"\1" + b"".join(map(field, columns, r)), ethertype=0x88B5) for r in rows]
    with bmv2.switch(tmp_path) as switch:
        verdicts = [bmv2.verdict(frame, 3) for frame in switch.send(frames)]
    names = class_names(tmp_path)
    got = [(names[index], margins) for _, index, margins, _ in verdicts]
    assert got == expected_verdicts(xdpml, model, table)


@pytest.mark.parametrize("options", [[], ["--devices", 2, "--headroom", "50%", "--annotate"]])
@pytest.mark.parametrize(
    ("arch", "compiler"),
    [("psa", ["p4c-bm2-psa"]), ("pna", ["p4test"]), ("tna", ["p4test", "-D__TARGET_TOFINO__=1"])],
)
def test_other_architectures_compile(xdpml, tmp_path, traffic, arch, compiler, options):
    three = ["--class", "ntp", write_pcap(tmp_path / "ntp.pcap", scenes.ntp_flood(500))]
    inside = ["--inside", "vxlan,gre,ipip,mpls,pppoe"] if options else []
    parts = [traffic[0], scenes.syn_flood(500)]
    model = train(xdpml, tmp_path, parts, "--trees", 2, "--depth", 3, *three, *inside)
    xdpml("export", "p4", model, "--arch", arch, *options, "-o", tmp_path / "out")
    for source in (tmp_path / "out").glob("*.p4"):
        bmv2.run_compiler(compiler[0], source, *compiler[1:])
