# SPDX-License-Identifier: BSD-2-Clause
"""`xdpml distill`."""

import random

import pytest

from fitting import OUT, accuracy, agreement, captures, column, ring, table, write
from packets import write_pcap
from scenes import customers, ntp_flood, syn_flood

pytestmark = pytest.mark.usefixtures("in_scratch_folder")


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
