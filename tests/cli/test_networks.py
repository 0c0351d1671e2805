# SPDX-License-Identifier: BSD-2-Clause
"""Networks from training to verdicts: mlp, bnn and autoencoder."""

import pytest

from packets import write_pcap
from scenes import customers, ntp_flood, queries, syn_flood
from tables import rings


@pytest.fixture
def train(xdpml, model, tmp_path):
    table = ["--table", rings(tmp_path / "train.csv", 600, 1), "--label", "kind", "--holdout", 0]
    return lambda words: xdpml.json("train", "--model", *words.split(), *table, "-o", model)


def classes(xdpml, model, path):
    return [row["class"] for row in xdpml.predictions(model, path)]


def accuracy(xdpml, model, path):
    wanted = [line.split(",")[-1] for line in path.read_text().split()[1:]]
    got = classes(xdpml, model, path)
    return sum(a == b for a, b in zip(got, wanted, strict=True)) / len(got)


@pytest.mark.parametrize(
    "words",
    [
        "mlp --layers 16,8 --epochs 60",
        "mlp --layers 12 --activation tanh --learning-rate 0.05 --epochs 60",
        "mlp --layers 16,8 --accumulator-bits 13 --epochs 60",
        "bnn --layers 40 --input-bits 12 --epochs 60",
    ],
)
def test_rings_are_told_apart(xdpml, train, model, tmp_path, words):
    train(words)
    assert accuracy(xdpml, model, rings(tmp_path / "test.csv", 300, 2)) > 0.93


def test_the_cap_holds_and_the_front_is_given(xdpml, train, model):
    report = train("mlp --layers 8,8 --epochs 30 --accumulator-bits 12")
    assert report["bits_in_a_sum"] == 12
    assert report["fit_at_8_bits"] < report["fit_at_12_bits"]
    assert "fit_at_14_bits" not in report
    stages = xdpml.json("inspect", model)["stages"]
    assert max(stage["bits"] for stage in stages if stage["kind"] == "dense") == 12


def test_threads_change_nothing(train, model):
    """This network is large enough for a minibatch to be shared."""
    train("bnn --layers 200,100 --epochs 1 --threads 1")
    alone = model.read_bytes()
    train("bnn --layers 200,100 --epochs 1 --threads 3")
    assert model.read_bytes() == alone


@pytest.mark.parametrize("words", ["mlp --layers 16,8", "bnn --layers 40 --input-bits 12"])
def test_going_on_starts_where_it_stopped(xdpml, train, model, tmp_path, words):
    train(f"{words} --epochs 60")
    first = model.rename(tmp_path / "first.bin")
    train(f"{words} --from {first} --epochs 1 --learning-rate 1e-6")
    rows = rings(tmp_path / "test.csv", 300, 2)
    assert accuracy(xdpml, model, rows) == pytest.approx(accuracy(xdpml, first, rows), abs=0.01)


@pytest.mark.parametrize("layers", ["2", "8,3,8"])
def test_an_autoencoder_finds_what_it_never_saw(xdpml, model, tmp_path, layers):
    benign = rings(tmp_path / "benign.csv", 600, 1, ["benign"])
    inputs = ["--table", benign, "--label", "kind", "--features", "x,y", "--max-fpr", "2%"]
    xdpml(
        "train", "--model", "autoencoder", "--layers", layers, *inputs, "--epochs", 40, "-o", model
    )
    usual = classes(xdpml, model, rings(tmp_path / "usual.csv", 300, 2, ["benign"]))
    strange = classes(xdpml, model, rings(tmp_path / "far.csv", 300, 3, ["far"]))
    assert usual.count("benign") > 280
    assert strange.count("benign") < 120
    products = [it for it in xdpml.json("inspect", model)["stages"] if it["kind"] == "dense"]
    assert len(products) == (1 if layers == "2" else 5)


@pytest.mark.parametrize("kind", ["mlp --layers 8", "bnn --layers 24", "autoencoder --layers 4"])
def test_captures(xdpml, model, tmp_path, kind):
    def capture(name, packets):
        return write_pcap(tmp_path / name, packets)

    benign = [capture(f"{i}.pcap", customers(400, i) + queries(200, i)) for i in range(1, 5)]
    floods = [capture("syn.pcap", syn_flood(400, 1)), capture("ntp.pcap", ntp_flood(400, 1))]
    inputs = ["--benign", *benign[1:], "--attack", *floods]
    xdpml("train", "--model", *kind.split(), *inputs, "--epochs", 20, "-o", model)
    assert classes(xdpml, model, benign[0]).count("benign") >= 594
    assert classes(xdpml, model, floods[1]).count("attack") >= 396
