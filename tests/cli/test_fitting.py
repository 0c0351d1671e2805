# SPDX-License-Identifier: BSD-2-Clause
"""Anomalies, distillation, partitions, self-training, merging and budgets."""

import math
import random
from pathlib import Path

import pytest

from packets import write_pcap
from scenes import customers, ntp_flood, queries, syn_flood
from tables import write_table

OUT = ("-o", "model.bin")

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


def write(path, rows, header="x,y,service,kind"):
    return write_table(path, [header], rows)


def ring(count, seed=1, services=("dns", "web", "ntp")):
    """Attacks lie outside a circle, which no few cuts can follow, or are of one service."""
    chance = random.Random(seed)
    for _ in range(count):
        x, y, service = chance.gauss(0, 1), chance.gauss(0, 1), chance.choice(services)
        attack = math.hypot(x, y) > 1.5 or service == "ntp"
        yield round(200 + 20 * x), round(200 + 20 * y), service, "attack" if attack else "benign"


def table(rows, path="train.csv"):
    return "--table", write(path, rows), "--label", "kind"


def captures():
    benign = write_pcap("benign.pcap", customers(900) + queries(300))
    return "--benign", benign, "--attack", write_pcap("a.pcap", syn_flood(200) + ntp_flood(200))


def column(xdpml, model, path, name="class"):
    return [row[name] for row in xdpml.rows("predict", model, path)]


def scores(xdpml, model, path):
    return [float(score) for score in column(xdpml, model, path, "score")]


def accuracy(xdpml, model, path):
    return xdpml.json("eval", model, "--table", path, "--label", "kind")["accuracy"]


def agreement(xdpml, first, second, path):
    pairs = list(zip(column(xdpml, first, path), column(xdpml, second, path), strict=True))
    return sum(a == b for a, b in pairs) / len(pairs)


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


@pytest.mark.parametrize("cuts", [(), ("--bits",), ("--quadtree",)])
def test_a_distilled_tree_has_the_fidelity_that_it_reports(xdpml, cuts):
    xdpml("train", "--trees", 20, *table(ring(2000)), "-o", "teacher.bin")
    report = xdpml.json("distill", "teacher.bin", "train.csv", "--leaves", 80, *cuts, *OUT)
    assert report["leaves"] <= 80
    assert report["instructions"] < report["teacher_instructions"]
    assert report["fidelity"] == pytest.approx(
        agreement(xdpml, "teacher.bin", "model.bin", "train.csv")
    )
    unseen = agreement(xdpml, "teacher.bin", "model.bin", write("new.csv", ring(2000, 2)))
    assert report["held_out_fidelity"] == pytest.approx(unseen, abs=0.025)
    assert unseen > 0.9


def test_a_simple_teacher_gives_a_small_tree(xdpml):
    chance = random.Random(1)
    rows = [(i % 2 + chance.random(), chance.random(), "dns", "ab"[i % 2]) for i in range(300)]
    xdpml("train", "--model", "tree", *table(rows), "-o", "teacher.bin")
    report = xdpml.json("distill", "teacher.bin", "train.csv", *OUT)
    assert report["leaves"] <= 6
    assert report["fidelity"] == 1


def test_a_tree_of_bits_decides_on_packets(xdpml):
    xdpml("train", *captures(), "--action", "attack=limit:5", "-o", "teacher.bin")
    xdpml("distill", "teacher.bin", "benign.pcap", "a.pcap", "--bits", *OUT)
    summary = xdpml.json("inspect", "model.bin")
    assert [stage["kind"] for stage in summary["stages"]] == ["alu", "forest", "decide"]
    assert summary["classes"] == xdpml.json("inspect", "teacher.bin")["classes"]
    assert set(column(xdpml, "model.bin", write_pcap("new", customers(200, 8)))) == {"benign"}
    assert set(column(xdpml, "model.bin", write_pcap("new", ntp_flood(50, 8)))) == {"attack"}
    reasons = xdpml.json("explain", "model.bin", "new")[0]
    assert reasons["class"] == "attack" and reasons["contributions"]
    assert reasons["margin"] == pytest.approx(reasons["score"], abs=1e-4)
    assert "every row the class" in xdpml.error("distill", "teacher.bin", "benign.pcap", *OUT)
    mixed = write_pcap("mixed", syn_flood(200) + customers(10))
    assert "add captures of ordinary" in xdpml.error("distill", "teacher.bin", mixed, *OUT)


def test_a_table_of_predictions_is_distilled(xdpml):
    report = xdpml.json("distill", *table(ring(2000)), "--depth", 8, *OUT)
    assert report["fidelity"] == pytest.approx(accuracy(xdpml, "model.bin", "train.csv"))
    assert report["held_out_fidelity"] > 0.95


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


def test_merged_forests_average_their_votes(xdpml):
    """The sites number their categories differently, and one lacks a column."""
    words = ("train", "--model", "forest", "--trees", 5)
    xdpml(*words, *table(ring(300, 1, ("ntp", "dns"))), "--without", "x", "-o", "a.bin")
    xdpml(*words, *table(ring(300, 2, ("ssh", "web", "dns", "ntp"))), "-o", "b.bin")
    assert xdpml.json("merge", "a.bin", "b.bin", "--weights", "3,1", *OUT)["trees"] == 10
    new = write("new.csv", ring(200, 3, ("ntp", "dns", "web", "ssh", "irc")))
    pairs = zip(scores(xdpml, "a.bin", new), scores(xdpml, "b.bin", new), strict=True)
    expected = [0.75 * a + 0.25 * b for a, b in pairs]
    assert scores(xdpml, "model.bin", new) == pytest.approx(expected, abs=1e-4)


def test_noise_blurs_a_little_and_differently_each_time(xdpml):
    xdpml("train", "--trees", 20, *table(ring(500)), "-o", "a.bin")
    for name in "b.bin", "c.bin":
        xdpml("merge", "a.bin", "--noise", "10%", "-o", name)
    assert scores(xdpml, "b.bin", "train.csv") != scores(xdpml, "c.bin", "train.csv")
    xdpml("merge", "a.bin", "--noise", "10%", "--seed", 1, "-o", "b.bin")
    assert scores(xdpml, "b.bin", "train.csv") != scores(xdpml, "a.bin", "train.csv")
    assert agreement(xdpml, "a.bin", "b.bin", "train.csv") > 0.95


def test_boosting_goes_on_where_it_stopped(xdpml):
    words = ("train", *table(ring(200)), "--holdout", 0)
    xdpml(*words, "--trees", 6, "--depth", 2, "-o", "whole.bin")
    xdpml(*words, "--trees", 3, "--depth", 2, "-o", "half.bin")
    xdpml(*words, "--from", "half.bin", *OUT)
    whole = scores(xdpml, "whole.bin", "train.csv")
    assert scores(xdpml, "model.bin", "train.csv") == pytest.approx(whole, abs=1e-4)
    assert xdpml.json("merge", "half.bin", "model.bin", "-o", "both.bin")["trees"] == 6


def test_going_on_keeps_the_labels(xdpml):
    rows = [(*row, {"attack": "flood", "benign": "ok"}[kind]) for *row, kind in ring(200)]
    xdpml("train", "--trees", 3, *table(rows), "--benign-label", "ok", "-o", "start.bin")
    report = xdpml.json("train", "--from", "start.bin", "--table", "train.csv", *OUT)
    assert report["classes"] == ["benign", "attack"]
    assert accuracy(xdpml, "model.bin", "train.csv") > 0.9


def test_merging_refuses_actions_that_differ(xdpml):
    words = ("train", "--model", "tree", *table(ring(100)))
    xdpml(*words, "--action", "attack=limit:5", "-o", "gentle")
    xdpml(*words, "--action", "attack=drop", "-o", "strict")
    xdpml(*words, "-o", "plain")
    assert "drop in plain, but limit:5 in gentle" in xdpml.error("merge", "plain", "gentle", *OUT)
    assert "limit:5 in gentle, but drop in plain" in xdpml.error("merge", "gentle", "plain", *OUT)
    xdpml("merge", "plain", "strict", *OUT)


@pytest.mark.parametrize("kind", ["boost --trees 10", "forest --trees 8", "mlp --layers 16"])
def test_sites_go_on_from_one_model_and_merge(xdpml, kind):
    xdpml("train", "--model", *kind.split(), *table(ring(40)), "-o", "start.bin")
    for seed, services in (2, ("ntp", "web", "dns")), (3, ("web", "dns", "ntp")):
        xdpml("train", "--from", "start.bin", *table(ring(700, seed, services)), "-o", seed)
    xdpml("merge", 2, 3, *OUT)
    new = write("new.csv", ring(1000, 4))
    assert accuracy(xdpml, "model.bin", new) > max(accuracy(xdpml, "start.bin", new), 0.93)


def test_binary_weights_go_to_the_vote(xdpml):
    def merged(weights):
        xdpml("merge", 2, 3, "--weights", weights, *OUT)
        return scores(xdpml, "model.bin", "train.csv")

    xdpml("train", "--model", "bnn", "--layers", 32, "--epochs", 4, *table(ring(99)), "-o", "start")
    for seed in 2, 3:
        xdpml("train", "--from", "start", "--epochs", 40, *table(ring(300, seed)), "-o", seed)
    first, second = (scores(xdpml, site, "train.csv") for site in (2, 3))
    assert first != second
    assert (merged("1000,1"), merged("1,1000")) == (first, second)
    assert merged("1,1") not in (first, second)


def test_linear_models_are_averaged(xdpml):
    xdpml("train", "--model", "svm", *table(ring(100)), "-o", "start.bin")
    for seed in 2, 3:
        xdpml("train", "--from", "start.bin", *table(ring(60, seed)), "-o", seed)
    xdpml("merge", 2, 3, "--weights", "1,4", *OUT)
    pairs = zip(scores(xdpml, 2, "train.csv"), scores(xdpml, 3, "train.csv"), strict=True)
    expected = [0.2 * a + 0.8 * b for a, b in pairs]
    assert scores(xdpml, "model.bin", "train.csv") == pytest.approx(expected, abs=1e-3)


def test_phases_are_not_lost_unseen(xdpml):
    words = captures()
    write_pcap("a.pcap", ntp_flood(100) * 3)
    xdpml("train", *words, "--set", "all", "--phases", 2, "--trees", 3, "-o", "a")
    assert "phases" in xdpml.error("merge", "a", "a", *OUT)
    assert "each flow" in xdpml.error("distill", "a", "benign.pcap", "a.pcap", *OUT)


def test_what_does_not_belong_together_is_refused(xdpml):
    for name, options in {"a": "mlp --epochs 1", "b": "mlp --epochs 2", "c": "boost"}.items():
        xdpml("train", "--model", *options.split(), *table(ring(50)), "-o", name)
    assert "--from" in xdpml.error("merge", "a", "b", *OUT)
    assert "kind is boost" in xdpml.error("merge", "a", "c", *OUT)
    assert "2 models" in xdpml.error("merge", "a", "c", "--weights", 1, *OUT, status=2)
    words = ("train", *OUT, "--from", "c")
    assert "not a forest" in xdpml.error(*words, *table(ring(9)), "--model", "forest", status=2)
    assert 'no class "a"' in xdpml.error(*words, *table([1, 2, "dns", kind] for kind in "ab"))
    assert not Path("model.bin").exists()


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
