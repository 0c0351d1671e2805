# SPDX-License-Identifier: BSD-2-Clause
import re
from html.parser import HTMLParser

import pytest

from packets import write_pcap
from scenes import customers, ntp_flood, syn_flood

HOSTILE = "<img src=x onerror=\"a('&')\">{{files}}"


@pytest.fixture
def files(xdpml, tmp_path, monkeypatch):
    """A model of three classes, and captures of which it gets a known part wrong."""
    monkeypatch.chdir(tmp_path)
    streams = {"benign": customers, "syn": syn_flood, HOSTILE: ntp_flood}
    words = [w for n, s in streams.items() for w in ("--class", n, write_pcap(n, s(300)))]
    xdpml("train", *words, "-o", "model.bin")
    write_pcap("peace", customers(380, seed=5) + syn_flood(20) + [customers(1)[0][:40]])
    write_pcap("war", syn_flood(270) + customers(30))
    return "model.bin", "--benign", "peace", "--attack", "war", HOSTILE


def test_counts_and_rates(xdpml, files):
    report = xdpml.json("eval", *files)
    assert (report["accuracy"], report["recall"], report["false_positive_rate"]) == (
        0.95,
        0.95,
        0.05,
    )
    assert report["left_out"] == {"merged": 0, "malformed": 1}
    assert report["confusion"]["benign"] == {"benign": 380, "syn": 20, HOSTILE: 0}
    assert report["confusion"]["attack"] == {"benign": 30, "syn": 270, HOSTILE: 300}
    by_file = [(file["file"], file["recall"]) for file in report["files"]]
    assert by_file == [("peace", None), ("war", 0.9), (HOSTILE, 1)]
    assert re.search(r"recall +95.00% +\(570 of 600\)", xdpml("eval", *files).stdout)


def test_the_wrong_attack_is_caught_but_not_correct(xdpml, files):
    report = xdpml.json("eval", "model.bin", "--class", "syn", HOSTILE)
    assert (report["accuracy"], report["recall"], report["false_positive_rate"]) == (0, 1, None)


def test_bad_input(xdpml, files):
    assert 'no class "dns"' in xdpml.error("eval", "model.bin", "--class", "dns", "war")
    assert "no packets" in xdpml.error("eval", "model.bin", "--benign", write_pcap("none", []))
    assert "give --label" in xdpml.error("eval", "model.bin", "--table", "war")
    assert "no data" in xdpml.error("eval", "model.bin", status=2)
    for precious in "war", "model.bin":
        assert "is both" in xdpml.error("eval", *files, "--report", precious, status=2)


def test_labels_that_the_model_never_saw(xdpml, tmp_path):
    table, model = tmp_path / "table.csv", tmp_path / "model.bin"
    table.write_text("x,y\n" + "1,normal\n9,smurf\n" * 20)
    xdpml("train", "--table", table, "--label", "y", "-o", model)
    table.write_text("x,y\n1,NORMAL\n9,smurf\n9,worm\n1,worm\n")
    report = xdpml.json("eval", model, "--table", table)
    assert (report["accuracy"], report["true_positives"], report["false_negatives"]) == (0.5, 2, 1)
    assert (
        xdpml.json("eval", model, "--table", table, "--benign-label", "normal")["accuracy"] == 0.75
    )
    assert "no row has" in xdpml.error("eval", model, "--table", table, "--benign-label", "ok")
    table.write_text("x,y\n1,cat\n9,dog\n")
    assert "no label is one of" in xdpml.error("eval", model, "--table", table)


@pytest.mark.parametrize("one_attack", [False, True])
@pytest.mark.parametrize(("taught", "asked"), [(".", ""), ("", ".")])
def test_a_period_after_a_label_changes_nothing(xdpml, model, taught, asked, one_attack):
    def table(end):
        return "x,y\n" + f"1,normal{end}\n5,smurf{end}\n9,back{end}\n" * 20

    benign = ["--benign-label", f"normal{taught}"] if one_attack else []
    xdpml("train", "--table", "-", "--label", "y", *benign, "-o", model, input=table(taught))
    clean = xdpml.json("eval", model, "--table", "-", input=table(taught))
    assert clean["accuracy"] == 1
    assert xdpml.json("eval", model, "--table", "-", input=table(asked)) == clean


@pytest.mark.parametrize("training", [[], ["--benign-label", "benign"]])
def test_other_names_for_the_classes_are_not_all_attacks(xdpml, tmp_path, training):
    model, rows = tmp_path / "model.bin", "x,y\n" + "1,benign\n9,attack\n" * 20
    xdpml("train", "--table", "-", "--label", "y", *training, "-o", model, input=rows)
    words, numbered = ("eval", model, "--table", "-"), "x,y\n1,0\n9,1\n"
    assert 'the first has "0"' in xdpml.error(*words, input=numbered)
    assert xdpml.json(*words, "--benign-label", 0, input=numbered)["accuracy"] == 1
    assert xdpml.json(*words, input="x,y\n9,attack\n")["recall"] == 1
    assert xdpml.json(*words, "--benign-label", "benign", input="x,y\n9,worm\n")["recall"] == 1


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.rows = set(), set(), [[]]
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()
        if tag in ("tr", "h2"):
            self.rows.append([])

    def handle_data(self, data):
        self.rows[-1] += [data.strip()] if data.strip() else []


def test_the_report(xdpml, files, tmp_path):
    xdpml("eval", *files, "--report", "report.html")
    page = Page(tmp_path / "report.html")
    assert "svg" in page.tags
    assert not page.tags & {"img", "script", "link"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert ["benign", "syn", HOSTILE] in page.rows
    assert ["attack", "30", "270", "300"] in page.rows
    assert ["war", "attack", "300", "30", "90.00%", "90.00%", "-"] in page.rows
    assert "{{" not in "".join(map("".join, page.rows)).replace(HOSTILE, "")


def test_the_curve_and_importances_are_right(xdpml, tmp_path):
    table, model, report = (tmp_path / name for name in ("table.csv", "model.bin", "report.html"))
    groups = {"1,0,normal": 999, "2,0,normal": 1, "2,0,bad": 30, "3,0,bad": 70}
    table.write_text("x,idle,y\n" + "".join(f"{row}\n" * count for row, count in groups.items()))
    xdpml("train", "--model", "tree", "--table", table, "--label", "y", "-o", model)
    xdpml("eval", model, "--table", table, "--report", report)
    rows = [row[:2] for row in Page(report).rows]
    assert ["0.1%", "100%"] in rows
    assert ["0.01%", "70.00%"] in rows
    assert ["x", "100.0%"] in rows
    assert not any("idle" in row for row in rows)


def test_the_confusion_table_stays_aligned(xdpml, tmp_path, monkeypatch):
    def confusion(name):
        words = ("--benign", write_pcap("peace", customers(50)))
        words += ("--class", name, write_pcap("war", ntp_flood(50)))
        xdpml("train", "--model", "tree", *words, "-o", "model.bin")
        text = xdpml("eval", "model.bin", *words).stdout
        return text.partition("Confusion:\n")[2].splitlines()[:3]

    monkeypatch.chdir(tmp_path)
    for name in "r\xe9flexion-amplifi\xe9e-ntp", "reflected\tand\tamplified":
        assert len({len(line) for line in confusion(name)}) == 1
    # Too wide for a matrix, so each row lists its own classes.
    assert confusion("n" * 60)[1].split() == ["benign", "benign", "50"]
