# SPDX-License-Identifier: BSD-2-Clause
"""`xdpml compile` on small files written here: its options, and what it does with bad ones."""

import gzip
import json
import math
import random
import struct
import subprocess

import pytest

from packets import UDP, ethernet, ipv4, udp, write_pcap
from sources import LIGHTGBM, field, varint, xgboost

TABLE = "100,17\n101,6\n101,7\n"
MARGINS = [-2, 1, 3]


def ubjson(value):
    if isinstance(value, dict):
        return b"{" + b"".join(ubjson(key)[1:] + ubjson(it) for key, it in value.items()) + b"}"
    if isinstance(value, list):
        return b"[#U" + bytes([len(value)]) + b"".join(map(ubjson, value))
    if isinstance(value, str):
        return b"SI" + struct.pack("!H", len(value)) + value.encode()
    return b"D" + struct.pack("!d", value)


def chain(depth):
    """A tree in which every split has a leaf for its left child."""
    nodes = range(2 * depth + 1)
    return {
        "left_children": [i + 1 if i % 2 == 0 and i < 2 * depth else -1 for i in nodes],
        "right_children": [i + 2 for i in nodes],
        "split_indices": [0 for _ in nodes],
        "split_conditions": list(nodes),
        "default_left": [0 for _ in nodes],
    }


def scores(xdpml, model, table=TABLE):
    return [float(row["score"]) for row in xdpml.rows("predict", model, "-", input=table)]


def sigmoids(margins):
    return pytest.approx([1 / (1 + math.exp(-margin)) for margin in margins], abs=1e-6)


FORMS = {
    "LightGBM": LIGHTGBM,
    "LightGBM from Windows": "\ufeff" + LIGHTGBM.replace("\n", "\r\n"),
    "LightGBM, compressed": gzip.compress(LIGHTGBM.encode()),
    "JSON": xgboost(),
    "JSON, indented": "\ufeff\r\n" + json.dumps(json.loads(xgboost()), indent=2),
    "UBJSON": ubjson(json.loads(xgboost())),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_format_is_told_from_the_content(xdpml, model, form):
    xdpml("compile", "-", "-o", model, input=FORMS[form])
    assert scores(xdpml, model) == sigmoids(MARGINS)


def test_leaves_are_pruned_and_rounded_on_request(xdpml, model):
    """Of the leaves -2, 1 and 3, the two nearest merge; on a grid of 5/3 they are 0, 2 and 3."""
    xdpml("compile", "-", "--leaves", 2, "-o", model, input=LIGHTGBM)
    assert scores(xdpml, model) == sigmoids([-2, 2, 2])
    xdpml("compile", "-", "--leaves", 3, "-o", model, input=LIGHTGBM)
    assert scores(xdpml, model) == sigmoids(MARGINS)
    xdpml("compile", "-", "--leaf-bits", 2, "-o", model, input=LIGHTGBM)
    assert scores(xdpml, model) == sigmoids([-2 - 5 / 48 + level * 5 / 3 for level in (0, 2, 3)])
    options = ("--leaves", 2, "--check", "rows.csv", "-o", model)
    assert "xdpml eval" in xdpml.error("compile", "-", *options, input=LIGHTGBM, status=2)


def test_packet_names_make_a_model_of_packets(xdpml, model, tmp_path):
    frames = [ethernet(ipv4(UDP, udp(bytes(size)))) for size in (72, 73)]
    capture = write_pcap(tmp_path / "two.pcap", frames)
    options = ["--names", "ip.len,IP.Proto", "--classes", "benign,attack", "--check", capture]
    report = xdpml.json("compile", "-", *options, "-o", model, input=LIGHTGBM)
    assert report["reads_packets"]
    assert report["check"]["rows"] == 2
    assert [row["class"] for row in xdpml.rows("predict", model, capture)] == ["benign", "attack"]


def test_a_table_keeps_its_gaps_under_a_packet_features_name(xdpml, model):
    xdpml("compile", "-", "-o", model, input=xgboost(names=["ip.len", "delay"]))
    assert scores(xdpml, model, "delay,ip.len\n1,NA\n1,100.5\n") == sigmoids([-2, -2])


@pytest.mark.parametrize("slip", ["ip.length", "ip_len", "iplen", "ip.lne", "IP len"])
def test_a_near_miss_suggests_the_name(xdpml, model, slip):
    message = xdpml.error(
        "compile", "-", "--names", f"{slip},ip.proto", "-o", model, input=LIGHTGBM
    )
    assert "did you mean ip.len?" in message
    in_the_file = xdpml("compile", "-", "-o", model, input=xgboost(names=[slip, "ip.proto"]))
    assert "did you mean ip.len?" in in_the_file.stderr


@pytest.mark.parametrize(("version", "base"), [("1, 3, 0", 0), ("1, 3, 1", 0.5), ("1, 10, 0", 0.5)])
def test_the_base_score_of_logitraw_was_a_probability(xdpml, model, version, base):
    source = xgboost("binary:logitraw").replace("[1, 0, 2]", f"[{version}]")
    xdpml("compile", "-", "-o", model, input=source)
    assert scores(xdpml, model) == [margin + base for margin in MARGINS]


def test_the_old_scikit_learn_wrapper(xdpml, model):
    wrapper = json.dumps({"classes_": ["attack", "benign"], "missing": 999})
    xdpml("compile", "-", "-o", model, input=xgboost(scikit_learn=wrapper))
    rows = xdpml.rows("predict", model, "-", input="998,1\n999,1\n")
    assert [row["class"] for row in rows] == ["benign", "attack"]
    options = ["--classes", "benign,attack", "-o", model]
    assert "model's order" in xdpml.error(
        "compile", "-", *options, input=xgboost(scikit_learn=wrapper)
    )


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        (["--names", "a"], "has 2 features, and --names gives 1"),
        (["--names", "c,c"], 'two features are named "c"'),
        (["--names", "b,a"], "in the model's order"),
        (["--classes", "x,y,z"], "has 2 classes"),
        (["--classes", "x,x"], 'two classes are named "x"'),
        (["--rounds", "2"], "the model has 1"),
        (["--target", "2"], "the model has 1"),
        (["--check", "/nonexistent"], "No such file"),
    ],
)
def test_a_wrong_option_leaves_the_old_model(xdpml, model, options, fault):
    model.write_text("old")
    assert fault in xdpml.error(
        "compile", "-", *options, "-o", model, input=xgboost(names=["a", "b"])
    )
    assert model.read_text() == "old"


def test_the_source_is_never_replaced(xdpml, model):
    model.write_text(LIGHTGBM)
    assert "is both" in xdpml.error("compile", model, "-o", model, status=2)
    assert model.read_text() == LIGHTGBM


def test_the_deepest_tree(xdpml, model):
    xdpml("compile", "-", "-o", model, input=xgboost("reg:squarederror", tree=chain(512)))
    assert scores(xdpml, model, "-1,0\n500,0\n9999,0\n" * 2) == [1.5, 503.5, 1024.5] * 2


def nested_graphs(depth):
    """A graph in an attribute of a node of a graph, and so on, built from the outside in."""
    heads, size = [], 0
    for number in [6, 5, 1] * depth + [7]:
        heads.append(varint(number << 3 | 2) + varint(size))
        size += len(heads[-1])
    return b"\x08\x07" + b"".join(reversed(heads))


def nested_sets(n_splits):
    """A full tree that tests feature 1 at the root and again at the bottom, under 160,000 spans."""
    splits = range(n_splits)

    def child(number):
        return number if number < n_splits else n_splits - number - 1

    lists = {
        "num_leaves": [n_splits + 1],
        "split_feature": [int(i == 0 or i >= n_splits // 2) for i in splits],
        "threshold": splits,
        "decision_type": [int(i == 0) for i in splits],
        "left_child": [child(2 * i + 1) for i in splits],
        "right_child": [child(2 * i + 2) for i in splits],
        "leaf_value": range(n_splits + 1),
        "cat_boundaries": [0, 10000],
        "cat_threshold": [0x55555555] * 10000,
    }
    tree = "".join(f"{key}={' '.join(map(str, values))}\n" for key, values in lists.items())
    return LIGHTGBM.replace("Tree=0\n", "Tree=0\n" + tree)


BAD_FILES = {
    "nested sets": (nested_sets(8191), "large sets of categories"),
    "empty": (b"", "is empty"),
    "a table": (TABLE, "it reads XGBoost"),
    "other JSON": ('{"a": 1}', "save_model()"),
    "a pickle": (b"\x80\x04\x95", "pickle"),
    "old binary": (b"binf" + bytes(200), "old binary format"),
    "XGBoost's objective": (xgboost("reg:new"), 'objective "reg:new"'),
    "LightGBM's objective": (LIGHTGBM.replace("binary", "new"), 'objective "new"'),
    "an operator": (b"\x08\x07" + field(7, field(1, field(4, b"Conv"))), "operator Conv"),
    "external data": (b"\x08\x07" + field(7, field(5, b"\x70\x01")), "in another file"),
    "a cycle": (xgboost(tree={"right_children": [3, -1, -1, 0, -1, -1]}), "do not form a tree"),
    "a loop": (LIGHTGBM.replace("right_child=1", "right_child=0"), "do not form a tree"),
    "no such node": (LIGHTGBM.replace("1 -3", "1 -4"), "no node"),
    "no such feature": (xgboost(width=1), "feature 1, which does not exist"),
    "too deep": (xgboost(tree=chain(513)), "limit of 512"),
    "too wide": (xgboost(width=10**12), "the limit is 16384"),
    "too many leaves": (LIGHTGBM.replace("leaves=3", "leaves=4000000000"), "has 2 numbers"),
    "too many classes": (LIGHTGBM.replace("iteration=1", "iteration=99999"), "from 1 to 1024"),
    "not finite": (LIGHTGBM.replace("-2 1 3", "-2 nan 3"), "not finite"),
    "too large": (LIGHTGBM.replace("-2 1 3", "-2 1e300 3"), "too large"),
    "nested JSON": ('{"a":' + "[" * 10**5, "too deep"),
    "a swarm of JSON": ('{"a":[' + "{}," * 5 * 10**6, "more than the limit"),
    "nested UBJSON": (b"{U\1a" + b"[" * 10**5, "damaged"),
    "a swarm of UBJSON": (b"{U\1a[$Z#L" + struct.pack("!q", 2**60), "damaged"),
    "nested graphs": (nested_graphs(30000), "not supported"),
    "merged graphs": (b"\x08\x07" + field(7, field(1, b"")) * 10**5, "damaged"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_by_name(xdpml, model, name):
    content, fault = BAD_FILES[name]
    assert fault in xdpml.error("compile", "-", "-o", model, input=content)
    assert not model.exists()


@pytest.mark.parametrize("form", ["LightGBM", "JSON", "UBJSON", "LightGBM, compressed"])
def test_damage_never_crashes(xdpml, model, form):
    whole = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    chance = random.Random(1)
    for at in chance.sample(range(len(whole) - 9), 15):
        xdpml.error("compile", "-", "-o", model, input=whole[:at])
        changed = whole[:at] + bytes([chance.choice(b"\0\xff-9[")]) + whole[at + 1 :]
        done = subprocess.run(
            [xdpml.path, "compile", "-", "-o", model], input=changed, capture_output=True
        )
        assert done.returncode in (0, 1)
        assert b"Sanitizer" not in done.stderr
