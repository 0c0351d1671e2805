# SPDX-License-Identifier: BSD-2-Clause
"""A name from a user's file stays text in every output. tests/live/service.sh has a filter's."""

import csv
import io
import json
import os
import re
from html.parser import HTMLParser

import pytest

from packets import UDP, ethernet, ipv4, udp, write_pcap
from sources import xgboost

# For spreadsheets, HTML, comments, strings, printf and terminals; then three kinds of bad UTF-8.
NASTY = os.fsdecode(
    b"=hit(1)<hit x='*' y=\">&lt;*"
    + "\n\r hit(2) \x1b[2J\x9b\u202e\u2028 %n%s é".encode()
    + b"\xff\xe0\x80\x9b\xed\xa0\x80\\"
)
CLASS, COLUMN, CATEGORY = (NASTY + end for end in ("*/ hit(3) \\", "c\\", "k\\"))
UNSAFE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e]|^ +hit|^ +.x0d hit", re.MULTILINE)

TABLE, MODEL, CAPTURE, PACKET_MODEL, SOURCE = (NASTY + end for end in "tmcps")
LABELLED = ["--table", TABLE, "--label", "label"]
CAPTURES = ["--class", "benign", "plain", "--class", CLASS, CAPTURE]
REPORTS = {
    "train": ["train", "--model", "tree", *LABELLED, "-o", NASTY],
    "train a lattice": ["train", "--model", "lattice", "--epochs", 1, *LABELLED, "-o", NASTY],
    "train on captures": ["train", "--model", "tree", *CAPTURES, "-o", NASTY],
    "compile": ["compile", SOURCE, "--classes", "benign," + CLASS, "-o", NASTY],
    "distill": ["distill", *LABELLED, "-o", NASTY],
    "merge": ["merge", MODEL, MODEL, "-o", NASTY],
    "learn": ["learn", "--baseline", "plain", "--surge", CAPTURE, "--ratio", 99, "-o", NASTY],
    "inspect": ["inspect", MODEL],
    "explain": ["explain", MODEL, TABLE, "--without", "label"],
    "eval": ["eval", MODEL, *LABELLED],
    "eval on captures": ["eval", PACKET_MODEL, *CAPTURES],
    "export p4": ["export", "p4", PACKET_MODEL, "-o", NASTY + "p4"],
    "export verilog": ["export", "verilog", MODEL, "-o", NASTY + "v"],
}


def assert_inert(output):
    text = output.decode() if isinstance(output, bytes) else output
    assert not UNSAFE.search(text)
    assert "\ufffd" not in text
    return text


@pytest.fixture(scope="module")
def run(xdpml, tmp_path_factory):
    """Runs a command among files whose names and contents are nasty, and checks what it prints."""
    folder = tmp_path_factory.mktemp("names")

    def run(*words, status=0):
        done = xdpml(*words, cwd=folder, text=False, status=status)
        assert_inert(done.stderr)
        return assert_inert(done.stdout) + (done.stderr if status else "")

    with open(folder / TABLE, "w", newline="", errors="surrogateescape") as file:
        table = csv.writer(file)
        table.writerow(["label", COLUMN, COLUMN + "2"])
        for i in range(200):
            is_attack = i % 2 and i % 50 > 15
            table.writerow([CLASS if is_attack else "benign", CATEGORY if i % 2 else "web", i % 50])
    for name, size in ("plain", 9), (CAPTURE, 999):
        frames = [ethernet(ipv4(UDP, udp(bytes(size), sport=2000 + i))) for i in range(600)]
        write_pcap(folder / name, frames)
    names = [name.encode(errors="replace").decode() for name in (COLUMN, CATEGORY)]
    (folder / SOURCE).write_text(xgboost(names=names))
    run(*REPORTS["train"][:-1], MODEL)
    run(*REPORTS["train on captures"][:-1], PACKET_MODEL)
    run.folder = folder
    return run


@pytest.mark.parametrize("report", REPORTS)
def test_terminal_and_json(run, report):
    assert run(*REPORTS[report])
    assert_inert(json.dumps(json.loads(run(*REPORTS[report], "--json")), ensure_ascii=False))


@pytest.mark.parametrize(
    "words",
    [
        ["inspect", NASTY + "absent"],
        ["predict", MODEL, CAPTURE],
        ["run", TABLE, "--check"],
        ["compile", TABLE, "-o", "out"],
        ["train", "--benign", "plain", "--attack", NASTY + "absent", "-o", "out"],
    ],
    ids=lambda words: words[0],
)
def test_errors(run, words):
    assert "\\x0a\\x0d hit(2) \\x1b[2J" in run(*words, status=1)


def test_a_message_keeps_its_own_lines(run):
    fault, remedy = run("predict", MODEL, TABLE, "--without", NASTY, status=1).splitlines()
    assert "there is no column" in fault
    assert remedy.startswith("       the header")


@pytest.mark.parametrize(
    "words",
    [
        ["predict", "--margins", MODEL, TABLE, "--without", "label"],
        ["features", "--with", "file", CAPTURE],
    ],
    ids=lambda words: words[0],
)
def test_csv(run, words):
    rows = list(csv.reader(io.StringIO(run(*words))))
    assert len({len(row) for row in rows}) == 1
    named = {cell for row in rows for cell in row if "hit" in cell}
    assert named and all(cell[0] not in "=+-@" and "é" in cell for cell in named)


def test_json_lines(run):
    lines = run("predict", MODEL, TABLE, "--without", "label", "--json").splitlines()
    classes = {json.loads(line)["class"] for line in lines}
    assert classes == set(json.loads(run(*REPORTS["train"], "--json"))["classes"])


def test_html(run):
    class Page(HTMLParser):
        shown = ""

        def handle_starttag(self, tag, attributes):
            assert tag != "hit" and not any("hit" in name for name, _ in attributes)

        def handle_data(self, text):
            self.shown += text

    run(*REPORTS["eval"], "--report", "page.html")
    page = Page()
    page.feed(assert_inert((run.folder / "page.html").read_bytes()))
    assert "<hit x='*' y=\">&lt;" in page.shown


@pytest.mark.parametrize("model", [MODEL, PACKET_MODEL], ids=["table", "packets"])
@pytest.mark.parametrize("target", ["p4", "verilog"])
def test_exports(run, tmp_path, target, model):
    comment_or_string = re.compile(r'(//|^# ).*|/\*[\s\S]*?\*/|"(\\.|[^"\\\n])*"', re.MULTILINE)
    run("export", target, model, "-o", tmp_path)
    files = {path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".bin"}
    assert any(b"hit(1)" in content for content in files.values())
    for path, content in files.items():
        text = assert_inert(content)
        assert not re.search(r"hit.*\\$", text, re.MULTILINE), path
        assert "hit(" not in comment_or_string.sub("", text), path
        if path.suffix == ".json":
            json.loads(text)
