# SPDX-License-Identifier: BSD-2-Clause
"""`xdpml merge`, and `train --from`, which gives it models to merge."""

from pathlib import Path

import pytest

from fitting import OUT, accuracy, agreement, captures, ring, scores, table, write
from packets import write_pcap
from scenes import ntp_flood

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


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
