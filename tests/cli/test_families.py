# SPDX-License-Identifier: BSD-2-Clause
"""The families that are a table for each feature: svm, bayes, kmeans, som and pca."""

import math
import random

import pytest

from packets import write_pcap
from scenes import customers, ntp_flood, queries, syn_flood
from tables import write_table

CLASSIFIERS = [
    "svm --kernel linear",
    "svm --kernel additive",
    "svm --kernel rbf --landmarks 12",
    "bayes --likelihood gaussian",
    "bayes --likelihood categorical",
    "kmeans --clusters 12",
    "som --grid 4,4",
]
DETECTORS = ["kmeans --clusters 4", "som --grid 2,3", "pca"]
CORNERS = {"benign": (0, 0), "left": (-8, 6), "right": (8, 6), "below": (0, -9)}


def blobs(path, count, seed):
    """Four classes apart in x and y, with a category, gaps, a constant and a heavy tail."""
    chance = random.Random(seed)

    def row(kind):
        x, y = (round(chance.gauss(centre, 1), 3) for centre in CORNERS[kind])
        gappy = "" if kind == "below" else 1
        return [x, y, "udp" if kind == "left" else "tcp", gappy, 7, round(4**y, 9), kind]

    header = ["x", "y", "proto", "gappy", "constant", "bytes", "kind"]
    return write_table(path, header, [row(chance.choice([*CORNERS])) for _ in range(count)])


@pytest.fixture
def train(xdpml, model):
    def call(kind, *words, run=xdpml.json, **options):
        return run("train", "--model", *kind.split(), *words, "-o", model, **options)

    return call


def stages(xdpml, model):
    return [stage["kind"] for stage in xdpml.json("inspect", model)["stages"]]


@pytest.mark.parametrize("two_classes", [[], ["--benign-label", "benign"]])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_classes_from_a_table(xdpml, train, model, tmp_path, kind, two_classes):
    words = ("--table", blobs(tmp_path / "a.csv", 500, 1), "--label", "kind", *two_classes)
    held_out = train(kind, *words, "--threads", 1)["held_out"]
    assert held_out["tables"] == held_out["model"]
    assert stages(xdpml, model).count("lookup") == 1 + ("rbf" in kind)
    assert ("dense" in stages(xdpml, model)) == ("rbf" in kind)

    unseen = blobs(tmp_path / "b.csv", 300, 2)
    assert xdpml.json("eval", model, "--table", unseen)["accuracy"] > 0.98
    assert all(math.isfinite(float(row["score"])) for row in xdpml.predictions(model, unseen))

    first = model.read_bytes()
    train(kind, *words, "--threads", 3)
    assert model.read_bytes() == first


def test_only_a_kernel_finds_a_ring(train, tmp_path):
    chance = random.Random(1)
    points = [(chance.uniform(-1, 1), chance.uniform(-1, 1)) for _ in range(1500)]
    rows = [[x, y, math.hypot(x, y) < 0.8] for x, y in points]
    words = ("--table", write_table(tmp_path / "ring.csv", ["x", "y", "in"], rows), "--label", "in")
    assert train("svm", *words)["held_out"]["tables"]["accuracy"] < 0.7
    assert train("svm --kernel rbf", *words)["held_out"]["tables"]["accuracy"] > 0.97


@pytest.mark.parametrize("name", ["x", "tcp.window"])
def test_gaussian_bayes_gives_the_textbook_probability(xdpml, train, model, tmp_path, name):
    rows = [[x, "a"] for x in (0, 40, 80)] * 2 + [[x, "b"] for x in (55, 155, 255)]
    table = write_table(tmp_path / "a.csv", [name, "kind"], rows)
    train("bayes --likelihood gaussian --smoothing 1e-9", "--table", table, "--label", "kind")

    def weight(prior, mean, variance, x):
        return prior * math.exp(-((x - mean) ** 2) / 2 / variance) / math.sqrt(variance)

    asked = [20, 90, 110]
    got = xdpml.predictions(model, write_table(tmp_path / "b.csv", [name], [[x] for x in asked]))
    for x, row in zip(asked, got, strict=True):
        a, b = weight(2, 40, 3200 / 3, x), weight(1, 155, 20000 / 3, x)
        assert float(row["score"]) == pytest.approx(b / (a + b), abs=1e-3)


@pytest.mark.parametrize("kind", DETECTORS)
def test_anomalies_from_a_table_without_labels(xdpml, train, model, tmp_path, kind):
    def line(name, count, slope):
        chance = random.Random(name)
        xs = [chance.choice([-1, 1]) * chance.uniform(3, 5) for _ in range(count)]
        rows = [[x, slope * x + chance.gauss(0, 0.1)] for x in xs]
        return write_table(tmp_path / name, ["x", "y"], rows)

    def flagged(table):
        rows = xdpml.predictions(model, table)
        return sum(row["class"] != "benign" for row in rows) / len(rows)

    # Each value of the strange rows is ordinary by itself.
    assert train(kind, "--table", line("a", 2000, 1), "--max-fpr", "1%")["anomalies"]
    assert flagged(line("b", 1000, 1)) < 0.025
    assert flagged(line("c", 200, -1)) == 1


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    scenes = {
        "benign": customers(1500) + queries(500),
        "attack": syn_flood(400) + ntp_flood(400),
        "later": customers(700, seed=7) + queries(300, seed=7),
    }
    random.Random(1).shuffle(scenes["benign"])
    return {name: write_pcap(folder / name, frames) for name, frames in scenes.items()}


@pytest.mark.parametrize("kind", [*CLASSIFIERS, "kmeans --anomalies", "som --anomalies", "pca"])
def test_defaults_on_captures_spare_benign_packets(xdpml, train, model, captures, kind):
    train(kind, "--benign", captures["benign"], "--attack", captures["attack"], "--allow-mixed")
    assert xdpml.json("inspect", model)["notes"]["max fpr"].startswith("0.1")
    classes = [
        row["class"] for row in xdpml.predictions(model, captures["later"], captures["attack"])
    ]
    assert classes[:1000].count("attack") <= 3
    # The SYNs differ from the customers' in their window alone, which the coarser models miss.
    assert classes[1400:].count("attack") == 400
    if kind.startswith("svm") or "categorical" in kind:
        assert classes[1000:1400].count("attack") == 400


@pytest.mark.parametrize("kind", ["tree", "boost --trees 5", "svm", "kmeans", "bayes"])
def test_principal_components_feed_another_model(xdpml, train, model, tmp_path, kind):
    words = ("--table", blobs(tmp_path / "a.csv", 500, 1), "--label", "kind")
    held_out = train(kind, "--pca", 4, *words)["held_out"]
    assert held_out["tables"] == held_out["model"]
    assert xdpml.json("inspect", model)["notes"]["components kept"] == "4"

    unseen = blobs(tmp_path / "b.csv", 300, 2)
    assert xdpml.json("eval", model, "--table", unseen)["accuracy"] > 0.97
    assert len(xdpml.predictions(model, unseen)) == 300


@pytest.mark.parametrize("kind", [*CLASSIFIERS, "kmeans --clusters 200", "tree --pca 9"])
def test_degenerate_tables(xdpml, train, model, tmp_path, kind):
    def words(*rows):
        return (
            "--table",
            write_table(tmp_path / "a.csv", ["x", "y", "kind"], rows),
            "--label",
            "kind",
        )

    assert "no rows" in train(kind, *words(), run=xdpml.error)
    assert "two classes" in train(kind, *words([1, 2, "a"], [3, 4, "a"]), run=xdpml.error)
    assert "same value" in train(kind, *words([1, 2, "a"], [1, 2, "b"]), run=xdpml.error)
    assert not model.exists()

    for rows in (
        [[1, 5, "a"], [2, 5, "b"]],
        [["-3e38", "", "a"], ["3e38", "inf", "b"], ["", "-inf", "c"]],
    ):
        train(kind, *words(*rows), "--holdout", 0)
        got = xdpml.predictions(model, tmp_path / "a.csv")
        assert [row["class"] for row in got] == [row[-1] for row in rows]
        assert all(math.isfinite(float(row["score"])) for row in got)


def test_pca_flags_rows_far_along_its_components(xdpml, train, model, tmp_path):
    chance = random.Random(1)
    sizes = [chance.gauss(50, 5) for _ in range(500)]
    rows = [[size + chance.gauss(0, 1) for _ in "xyz"] for size in sizes]
    train("pca", "--table", write_table(tmp_path / "a.csv", [*"xyz"], rows), "--max-fpr", "1%")
    asked = write_table(tmp_path / "b.csv", [*"xyz"], [[size] * 3 for size in (25, 50, 75)])
    got = xdpml.predictions(model, asked)
    assert [row["class"] == "benign" for row in got] == [False, True, False]


@pytest.mark.parametrize("kind", DETECTORS)
@pytest.mark.parametrize("rows", [[[1, 2]], [[1, 2]] * 50, [[1, 2], [3, 2]]])
def test_a_detector_of_next_to_no_rows(xdpml, train, model, tmp_path, kind, rows):
    train(kind, "--table", write_table(tmp_path / "a.csv", ["x", "y"], rows), "--holdout", 0)
    got = xdpml.predictions(model, write_table(tmp_path / "b.csv", ["x", "y"], [[1, 2], [1, 900]]))
    assert [row["class"] == "benign" for row in got] == [True, False]


def test_clusters_that_all_have_one_majority_are_refused(xdpml, train, tmp_path):
    words = ("--table", blobs(tmp_path / "a.csv", 100, 1), "--label", "kind")
    assert "raise --clusters" in train("kmeans --clusters 1", *words, run=xdpml.error)


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("som --grid 8", "two sides"), ("som --grid 99,99", "256"), ("svm --gamma 1", "--kernel rbf")],
)
def test_wrong_settings(xdpml, train, kind, reason):
    assert reason in train(kind, "--table", "a.csv", "--label", 1, run=xdpml.error, status=2)
