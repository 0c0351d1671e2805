# SPDX-License-Identifier: BSD-2-Clause
import itertools
import math
import random

import pytest

from packets import write_pcap
from scenes import customers, ntp_flood, queries, syn_flood
from tables import write_table


def crossed(path, count, seed, noise=4):
    """No sum of one-feature functions can tell these apart."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        size, service = chance.choice(["", 1, 20, 300, 4000]), chance.choice(["dns", "web", "ssh"])
        attack = (size in ("", 300)) == (service == "web")
        idle = [chance.randrange(9) for _ in range(noise)]
        rows.append([*idle, size, service, "attack" if attack else "benign"])
    return write_table(path, [*(f"idle{i}" for i in range(noise)), "size", "service", "kind"], rows)


@pytest.fixture
def train(xdpml, model):
    def run(table, options="", how=xdpml.json, **more):
        words = ("--table", table, "--label", "kind", "--holdout", 0, "-o", model)
        return how("train", "--model", "lattice", *words, *options.split(), **more)

    return run


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--interpolation hypercube --rank 3 --lattices 8 --epochs 80",
        "--lattices 1 --vertices 3 --loss squared --epochs 80",
        "--dense 4 --rank 3 --lattices 3 --epochs 80",
        "--lattices 2 --bits 4 --epochs 80",
    ],
)
def test_learns_features_that_interact(xdpml, train, model, tmp_path, options):
    train(crossed(tmp_path / "train.csv", 600, seed=1), options)
    fresh = crossed(tmp_path / "fresh.csv", 300, seed=2)
    assert xdpml.json("eval", model, "--table", fresh)["accuracy"] == 1


def test_the_telling_features_are_found(xdpml, train, model, tmp_path):
    chance = random.Random(1)
    rows = [[chance.randrange(9) for _ in range(20)] for _ in range(800)]
    rows = [[*row, "attack" if row[7] * row[13] > 15 else "benign"] for row in rows]
    table = write_table(tmp_path / "t.csv", [*(f"f{i}" for i in range(20)), "kind"], rows)
    train(table, "--best 2 --lattices 1 --epochs 80")
    read = [
        line.split()[1] for line in xdpml("inspect", model).stdout.split("\n") if " -> " in line
    ]
    assert [name for name in read if name.startswith("f")] == ["f7", "f13"]
    assert xdpml.json("eval", model, "--table", table)["accuracy"] > 0.97


def test_several_classes(xdpml, train, model, tmp_path):
    rows = [[a, b, "xyz"[(a > 3) + (b > 5)]] for a in range(10) for b in range(10)]
    table = write_table(tmp_path / "t.csv", ["a", "b", "kind"], rows)
    train(table, "--lattices 1")
    assert xdpml.json("eval", model, "--table", table)["accuracy"] == 1
    assert "two classes; there are 3" in train(table, "--increasing a", xdpml.error)


@pytest.mark.parametrize(
    "options",
    ["--bits 4", "--interpolation hypercube --vertices 4 --bits 5", "--dense 3 --vertices 3"],
)
def test_directions_hold_in_integers_against_the_data(xdpml, train, model, tmp_path, options):
    chance = random.Random(1)
    rows = [[chance.randrange(40) for _ in range(3)] for _ in range(900)]
    waves = (math.sin(a / 3) + math.cos(b / 4 + c) + (a - b) / 20 for a, b, c in rows)
    rows = [
        [*row, "attack" if wave > 0 else "benign"] for row, wave in zip(rows, waves, strict=True)
    ]
    table = write_table(tmp_path / "t.csv", ["rate", "age", "other", "kind"], rows)
    steps = range(-1, 42)
    grid = list(itertools.product(steps, steps, (0, 7, 30)))
    sweep = write_table(tmp_path / "sweep.csv", ["rate", "age", "other"], grid)

    def rises(directions):
        train(table, f"{options} --lattices 2 --epochs 50 {directions}")
        scores = (float(row["score"]) for row in xdpml.rows("predict", model, sweep))
        score = dict(zip(grid, scores, strict=True))
        inner = [(a, b, c) for a, b, c in grid if max(a, b) < steps[-1]]
        yield [score[a + 1, b, c] - score[a, b, c] for a, b, c in inner]
        yield [score[a, b, c] - score[a, b + 1, c] for a, b, c in inner]

    assert all(min(changes) < 0 for changes in rises(""))
    for changes in rises("--increasing rate --decreasing age"):
        assert min(changes) == 0 < max(changes)


def test_torsion_forbids_interaction_and_laplacian_any_slope(xdpml, train, model, tmp_path):
    table = crossed(tmp_path / "t.csv", 400, seed=1, noise=0)

    def run(options):
        train(table, f"--lattices 1 --epochs 3000 {options}")
        scores = [float(row["score"]) for row in xdpml.rows("predict", model, table)]
        return xdpml.json("eval", model, "--table", table)["accuracy"], max(scores) - min(scores)

    assert run("")[0] == 1
    assert run("--torsion 1000")[0] < 0.85
    assert run("--laplacian 1000")[1] < 0.05


def test_a_lattice_too_big_is_refused_with_its_size(xdpml, train, model, tmp_path):
    table = crossed(tmp_path / "t.csv", 50, seed=1, noise=30)
    for options, status in ("--lattices 1", 1), ("--rank 32", 2):
        message = train(table, options, xdpml.error, status=status)
        assert "a lattice of 32 features has 4,294,967,296 vertices" in message
        assert "--lattices 24 --rank 6" in message
    assert not model.exists()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--increasing speed", 1, '"speed" is not one of the model\'s features'),
        ("--decreasing service", 1, "categories, which have no order"),
        ("--increasing size --decreasing size", 2, "size is in both"),
        ("--dense 3 --rank 4", 2, "more than the 3 outputs"),
        ("--bits 17", 2, "16"),
    ],
)
def test_refusals(xdpml, train, tmp_path, options, status, message):
    table = crossed(tmp_path / "t.csv", 50, seed=1)
    assert message in train(table, options, xdpml.error, status=status)


def test_floods_are_caught_and_unseen_customers_pass(xdpml, model, tmp_path):
    def capture(name, frames):
        return write_pcap(tmp_path / name, frames)

    peace = capture("peace.pcap", customers(900) + queries(300))
    floods = capture("syn.pcap", syn_flood(500)), capture("ntp.pcap", ntp_flood(500))
    words = ("train", "--model", "lattice", "--benign", peace, "--attack", *floods, "--holdout", 0)
    xdpml(*words, "--threads", 1, "-o", model)
    xdpml(*words, "--threads", 3, "-o", tmp_path / "again.bin")
    assert model.read_bytes() == (tmp_path / "again.bin").read_bytes()

    others = capture("others.pcap", customers(400, seed=9, window=29200, port=80, ttl=49))
    assert xdpml.json("eval", model, "--benign", others, "--attack", *floods)["accuracy"] == 1
