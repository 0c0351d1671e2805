# SPDX-License-Identifier: BSD-2-Clause
"""What `train` does around a family: anomalies, partitions, self-training and budgets."""

import math
import random

import pytest

from fitting import OUT, accuracy, agreement, captures, column, ring, scores, table, write
from packets import write_pcap
from scenes import customers, syn_flood

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model tree --sample 5", "tree has no --sample, which is for iforest"),
        ("--model knn --mapping tables", "not one of partition, quadtree"),
        ("--model knn --neighbours 0", "at least 1"),
        ("--model knn --anomalies", "no --anomalies"),
        ("--model auto --trees 3", "auto has no --trees"),
        ("--budget speed=3", "is not instructions=N"),
        ("--budget bytes=lots", "not a limit"),
    ],
)
def test_wrong_options(xdpml, options, message):
    assert message in xdpml.error("train", *table(ring(9)), *OUT, *options.split(), status=2)


def test_settings_and_findings_become_notes(xdpml):
    report = xdpml.json("train", "--model", "knn", "--neighbours", 3, *table(ring(200)), *OUT)
    notes = xdpml.json("inspect", "model.bin")["notes"]
    assert (notes["neighbours"], notes["mapping"]) == ("3", "partition")
    assert notes["cells"] == str(report["cells"])


def cloud(count, seed, spread=1):
    chance = random.Random(seed)
    return [[f"{chance.gauss(0, spread):.4f}" for _ in "xyz"] for _ in range(count)]


@pytest.mark.parametrize(("options", "rate"), [((), 0.001), (("--max-fpr", "5%"), 0.05)])
def test_anomalies_keep_to_the_rate_on_new_rows(xdpml, options, rate):
    rows = write("train.csv", cloud(6000, 1), "x,y,z")
    report = xdpml.json("train", "--model", "iforest", "--table", rows, *OUT, *options)
    assert report["classes"] == ["benign", "attack"]
    new = xdpml.rows("predict", "model.bin", write("new.csv", cloud(6000, 2), "x,y,z"))
    assert rate / 5 < sum(row["class"] == "attack" for row in new) / len(new) < rate * 2
    for row in new:
        if abs(float(row["score"]) - report["threshold"]) > 1e-4:
            assert (row["class"] == "attack") == (float(row["score"]) > report["threshold"])
    far = column(xdpml, "model.bin", write("far.csv", cloud(200, 3, 30), "x,y,z"))
    assert far.count("attack") > 140


def test_attacks_only_measure_a_model_of_anomalies(xdpml):
    benign = [[*row, "normal"] for row in cloud(500, 1)]
    attacks = [[*row, name] for name in ("dos", "scan") for row in cloud(50, name, 30)]
    found = []
    for rows in benign, benign + attacks:
        words = ("--table", write("train.csv", rows, "x,y,z,kind"), "--label", "kind")
        report = xdpml.json("train", "--model", "iforest", "--max-fpr", "2%", *words, *OUT)
        found.append(xdpml.rows("predict", "model.bin", write("new", cloud(99, 2, 2), "x,y,z")))
    assert found[0] == found[1]
    assert report["held_out"]["tables"]["true_positives"] > 90
    assert report["held_out"]["tables"]["rows"] == 100 + 100


def test_anomalies_from_a_capture_spare_its_kind(xdpml):
    done = xdpml("train", "--model", "iforest", *captures()[:2], *OUT)
    assert "too few to vouch" in done.stderr
    assert column(xdpml, "model.bin", "benign.pcap").count("attack") <= 1


SAME = [[1, 2, "dns", "benign"]] * 30
CONSTANT = [[1, y, "dns", "attack" if y > 20 else "benign"] for y in range(30)]
WILD = [[x, y, "", kind] for x in ("", "inf", "-inf", "3e38") for y, kind in enumerate("ab")]


@pytest.mark.parametrize(
    ("kind", "rows", "message"),
    [
        ("iforest", [], "no rows"),
        ("iforest", SAME, "all alike"),
        ("iforest", SAME[:1], "all alike"),
        ("iforest", WILD, "no class is named benign"),
        ("knn", [], "no rows"),
        ("knn", SAME, "two classes"),
        ("knn", [*SAME, [1, 2, "dns", "attack"]], "feature"),
        ("auto", SAME, "two classes"),
        ("auto", CONSTANT[19:23], "held-out data"),
    ],
)
def test_degenerate_data_is_refused(xdpml, kind, rows, message):
    assert message in xdpml.error("train", "--model", kind, *table(rows), *OUT)


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("iforest", CONSTANT),
        ("iforest --benign-label a", WILD),
        ("iforest --sample 2", CONSTANT),
        ("knn", CONSTANT),
        ("knn --neighbours 1", WILD),
        ("knn --neighbours 1 --mapping quadtree", CONSTANT[20:22]),
    ],
)
def test_degenerate_data_gives_a_sound_model(xdpml, options, rows):
    xdpml("train", "--model", *options.split(), *table(rows), *OUT)
    assert all(0 <= score <= 1 for score in scores(xdpml, "model.bin", "train.csv"))
    assert "iforest" in options or accuracy(xdpml, "model.bin", "train.csv") == 1


def test_more_neighbours_than_rows_give_one_class(xdpml):
    words = ("--model", "knn", "--neighbours", 200, *table(CONSTANT))
    assert "one class" in xdpml.error("train", *words, *OUT)


def test_knn_votes_as_a_full_search_does(xdpml):
    """Random labels, so that only the very neighbours give the answer."""
    chance = random.Random(1)
    points = {(chance.random(), chance.random()): chance.choice("ab") for _ in range(300)}
    words = table([x, y, "", kind] for (x, y), kind in points.items())
    xdpml("train", "--model", "knn", *words, "--holdout", 0, "--leaves", 3000, *OUT)
    agreed = 0
    for point, found in zip(points, column(xdpml, "model.bin", "train.csv"), strict=True):
        nearest = sorted(points, key=lambda other, point=point: math.dist(point, other))[:5]
        agreed += [points[other] for other in nearest].count(found) >= 3
    assert agreed > 280


@pytest.mark.parametrize("mapping", ["partition", "quadtree"])
@pytest.mark.parametrize("kind", ["svm", "kmeans"])
def test_a_partition_has_the_agreement_that_it_reports(xdpml, kind, mapping):
    words = ("train", "--model", kind, *table(ring(600)), "--mapping")
    xdpml(*words, "tables", "-o", "tables.bin")
    report = xdpml.json(*words, mapping, "--leaves", 30, *OUT)
    assert len(xdpml.json("inspect", "model.bin")["rules"]) == report["cells"] <= 30
    found = agreement(xdpml, "tables.bin", "model.bin", "train.csv")
    assert report["agreement"] == pytest.approx(found, abs=0.002)
    assert report["held_out_agreement"] > 0.85


def test_a_partition_is_chosen_only_if_cheaper_and_faithful(xdpml):
    def mapping(*options):
        report = xdpml.json("train", "--model", "kmeans", "--starts", 1, *words, *options, *OUT)
        return report.get("mapping", "tables")

    rows = [[*row, "ab"[i % 2]] for i, row in enumerate(cloud(2400, 1))]
    words = ("--holdout", "50%", "--label", "kind", "--table", "train.csv")
    write("train.csv", rows, "x,y,z,kind")
    assert mapping() == "tables"
    write("train.csv", ([x, y, ord(kind), kind] for x, y, _, kind in rows), "x,y,z,kind")
    assert mapping() == "partition"
    assert mapping("--holdout", "10%") == "tables"


def test_self_training_follows_the_clusters(xdpml):
    """The few labels lie where y misleads, and the rest of each cluster shows that."""
    chance = random.Random(1)

    def rows(count, width):
        for side in [-1, 1] * count:
            x, y = side + chance.gauss(0, 0.2), side * width + chance.gauss(0, 1 - width)
            yield x, y, "", "ab"[side > 0]

    words = ("train", "--model", "forest", *table(rows(10, 0.8)), "--holdout", 0, *OUT)
    test = write("test.csv", rows(500, 0))
    xdpml(*words)
    before = accuracy(xdpml, "model.bin", test)
    report = xdpml.json(*words, "--unlabelled", write("more.csv", rows(300, 0)))
    assert 0.3 < report["unlabelled_used"] <= 1
    assert accuracy(xdpml, "model.bin", test) > max(before + 0.05, 0.95)


def test_unlabelled_customers_stay_benign(xdpml):
    more = write_pcap("more.pcap", customers(300, 5, window=29200) + syn_flood(5000, 6))
    assert xdpml.json("train", *captures(), "--unlabelled", more, *OUT)["labelled_alone"] > 0.5
    assert column(xdpml, "model.bin", more) == ["benign"] * 300 + ["attack"] * 5000


@pytest.mark.parametrize(
    ("kind", "resource", "limit"),
    [
        ("auto", "instructions", 150),
        ("boost", "bytes", 8192),
        ("tree", "entries", 40),
        ("forest", "stages", 6),
    ],
)
def test_the_best_model_within_a_budget_is_chosen(xdpml, kind, resource, limit):
    words = ("--model", kind, "--budget", f"{resource}={limit}", *table(ring(400)))
    report = xdpml.json("train", *words, *OUT)
    assert report[resource] <= limit
    assert report["instructions"] == xdpml.json("inspect", "model.bin")["xdp"]["worst_instructions"]
    tried = report["candidates"]
    (chosen,) = (one for one in tried if one["chosen"])
    within = [one["held_out"]["accuracy"] for one in tried if one["within_budget"]]
    assert chosen["held_out"]["accuracy"] == max(within)
    assert len(within) < len(tried)
    assert len({one["model"] for one in tried}) > 3 or kind != "auto"


def test_a_search_leaves_out_features_and_prints_its_front(xdpml):
    words = ("train", "--model", "forest", *captures(), *OUT, "--budget")
    assert "the smallest takes" in xdpml.error(*words, "instructions=2")
    assert "\n* forest" in xdpml(*words, "instructions=1k").stdout
    assert len(xdpml.json("inspect", "model.bin")["features"]) < 22
    assert set(column(xdpml, "model.bin", write_pcap("new", customers(200, 8)))) == {"benign"}
    assert set(column(xdpml, "model.bin", "a.pcap")) == {"attack"}
