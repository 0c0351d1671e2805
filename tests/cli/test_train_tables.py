# SPDX-License-Identifier: BSD-2-Clause
import random

import pytest

from packets import write_pcap
from scenes import customers, syn_flood
from tables import table_text

HEADER = ["size", "service", "constant", "noise", "kind"]


def records(count, seed=1):
    chance = random.Random(seed)
    for _ in range(count):
        size = chance.choice(["", "-2.5", "0", "3", "700.5", "inf"])
        service = chance.choice(["dns", "ntp", "web", "ssh"])
        kind = "scan" if not size else "flood" if service in ("dns", "web") else "normal."
        yield [size, service, "1", f"{chance.random():.3f}", kind]


def write(path, rows, separator=",", end="\n"):
    path.write_text(table_text(rows, separator, end))
    return path


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "train.csv", [HEADER, *records(400)])


@pytest.mark.parametrize("kind", ["tree", "forest", "boost"])
def test_categories_gaps_and_infinities(xdpml, table, model, tmp_path, kind):
    report = xdpml.json("train", "--model", kind, "--table", table, "--label", "kind", "-o", model)
    assert report["classes"] == ["normal.", "flood", "scan"]
    assert report["held_out"]["tables"]["accuracy"] == 1
    reordered = write(tmp_path / "new.csv", [row[::-1] for row in [HEADER, *records(200, seed=2)]])
    assert xdpml.json("eval", model, "--table", reordered)["accuracy"] == 1


def test_the_model_remembers_its_label_and_benign_label(xdpml, model, tmp_path):
    bare = write(tmp_path / "bare.csv", records(300))
    words = ("--table", bare, "--label", 5, "--benign-label", "SCAN", "--features", "1,2")
    report = xdpml.json("train", *words, "-o", model)
    assert (report["classes"], len(report["features"])) == (["benign", "attack"], 2)
    scans = sum(row[-1] == "scan" for row in records(300))
    result = xdpml.json("eval", model, "--table", bare, bare)
    assert (result["true_negatives"], result["accuracy"], len(result["files"])) == (2 * scans, 1, 2)


def test_a_spreadsheets_file_gives_the_same_model(xdpml, table, model, tmp_path):
    xdpml("train", "--table", table, "--label", "kind", "-o", model)
    clean = model.read_bytes()
    rows = [["\ufeffsize", *HEADER[1:]], *records(400), []]
    xdpml("train", "--table", write(table, rows, ";", "\r\n"), "--label", "kind", "-o", model)
    assert model.read_bytes() == clean


def test_a_near_miss_of_the_benign_label_is_pointed_out(xdpml, table, model):
    write(table, [HEADER, *records(50), ["1", "web", "1", "1", "scan."]])
    done = xdpml("train", "--table", table, "--label", 5, "--benign-label", "scan", "-o", model)
    assert '"scan." is not "scan"' in done.stderr


def test_a_table_of_features_gives_a_model_for_packets(xdpml, model, tmp_path):
    captures = {"benign": customers(200), "attack": syn_flood(200)}
    rows = [
        row | {"class": name}
        for name, frames in captures.items()
        for row in xdpml.rows("features", write_pcap(tmp_path / name, frames))
    ]
    table = write(tmp_path / "features.csv", [rows[0], *(row.values() for row in rows)])
    assert (
        "ip.ttl"
        not in xdpml.json("train", "--table", table, "--label", "class", "-o", model)["features"]
    )
    words = ("--benign", tmp_path / "benign", "--attack", tmp_path / "attack")
    assert xdpml.json("eval", model, *words)["accuracy"] == 1


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], [], "no rows"),
        ([["1", "a", "1", "2", "x"]] * 9, [], "two classes"),
        ([["1", "a", "1", "2", "x"]] * 9, ["--benign-label", "x"], "two classes"),
        ([["1", "a", "1", "2", kind] for kind in "xyxy"], [], "no feature tells the classes apart"),
        ([["1", "a", "1", "2", f"c{i}"] for i in range(2000)], [], "the limit is 1024"),
        (list(records(50)), ["--benign-label", "fine"], 'no row has the label "fine"'),
        (list(records(50)), ["--features", "sise"], 'no column "sise"'),
        (list(records(50)), ["--trees", "50000"], "150000 trees"),
        ([["1", "a", "1", "2", "x"], ["2", "b", "1", "2", "y"]], ["--max-fpr", "1%"], "benign"),
    ],
)
def test_useless_tables(xdpml, table, model, rows, options, message):
    words = ("--table", write(table, [HEADER, *rows]), "--label", "kind", *options)
    assert message in xdpml.error("train", *words, "-o", model)
    assert not model.exists()


@pytest.mark.parametrize(
    ("name", "options", "accuracy"),
    [
        ("iris/iris.data", "--label 5", 0.9),
        (
            "nsl-kdd/KDDTrain+_20Percent.txt.xz",
            "--label 42 --without 43 --benign-label normal",
            0.99,
        ),
        (
            "unsw-nb15/UNSW_NB15_82332rows.csv.xz",
            "--label label --without id,attack_cat --trees 20",
            0.96,
        ),
    ],
)
def test_public_tables(xdpml, data, model, name, options, accuracy):
    report = xdpml.json("train", "--table", data / "tabular" / name, *options.split(), "-o", model)
    assert report["held_out"]["tables"]["accuracy"] >= accuracy


@pytest.mark.parametrize(("labels", "warned"), [(("0.0", "1.0"), False), (("0.5", "1.25"), True)])
def test_labels_that_are_measurements_get_a_warning(xdpml, model, tmp_path, labels, warned):
    table = write(tmp_path / "t.csv", [[str(i), labels[i > 9]] for i in range(20)])
    done = xdpml("train", "--model", "tree", "--table", table, "--label", 2, "-o", model)
    assert ("regression" in done.stderr) == warned


def test_options_that_cannot_apply_are_named(xdpml, table, model):
    words = ("train", "--table", table, "--label", "kind", "-o", model)
    assert "--set" in xdpml.error(*words, "--set", "flow")
    assert "--learning-rate" in xdpml.error(*words, "--learning-rate", 0, status=2)


def test_of_equally_good_cuts_a_tree_takes_the_widest(xdpml, tmp_path):
    # Once `first` has set c apart, both other columns part a from b, and `wide` by more.
    rows = ["0,1,1,a", "0,2,9,b", *(f"1,{i % 4},{i},c" for i in range(11))]
    table, asked, model = tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "model.bin"
    table.write_text("\n".join(["first,narrow,wide,kind", *rows]))
    asked.write_text("first,narrow,wide,kind\n0,2,1,a\n0,1,9,b\n")
    words = ("--table", table, "--label", "kind", "--holdout", 0, "-o", model)
    xdpml.json("train", "--model", "tree", *words)
    assert xdpml.json("eval", model, "--table", asked)["accuracy"] == 1
