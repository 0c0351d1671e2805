# SPDX-License-Identifier: BSD-2-Clause
"""A full disk or a closed pipe ends a command with a failure, and costs no file that was there."""

import os
import signal
import subprocess

import pytest

from host import files_of_at_most
from packets import UDP, ethernet, ipv4, udp, write_pcap
from sources import NTP_MODEL

INPUTS = "--benign a.pcap --attack b.pcap"
WRITERS = {
    "train": f"train --model tree {INPUTS} -o",
    "compile": "compile source.txt -o",
    "distill": "distill m.bin a.pcap b.pcap -o",
    "merge": "merge m.bin m.bin -o",
    "learn": "learn --baseline a.pcap --surge b.pcap --ratio 100 -o",
    "eval": f"eval m.bin {INPUTS} --report",
    "p4": "export p4 m.bin -o",
    "verilog": "export verilog m.bin -o",
}
PRINTERS = [
    "--help",
    "features a.pcap",
    "flows --read a.pcap",
    "predict m.bin a.pcap",
    "explain m.bin a.pcap",
    "inspect m.bin --json",
    f"eval m.bin {INPUTS}",
]


@pytest.fixture(scope="module")
def folder(xdpml, tmp_path_factory):
    path = tmp_path_factory.mktemp("writing")
    for name, size in ("a.pcap", 9), ("b.pcap", 999):
        frames = [ethernet(ipv4(UDP, udp(bytes(size), sport=2000 + i))) for i in range(600)]
        write_pcap(path / name, frames)
    (path / "source.txt").write_text(NTP_MODEL)
    xdpml(*WRITERS["train"].split(), "m.bin", cwd=path)
    return path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_leaves_what_was_there(xdpml, folder, tmp_path, writer):
    def fail_to_write():
        before = contents(tmp_path)
        message = xdpml.error(*words, cwd=folder, preexec_fn=files_of_at_most(100))
        assert "File too large" in message
        assert contents(tmp_path) == before

    words = [*WRITERS[writer].split(), tmp_path / "out"]
    fail_to_write()
    xdpml(*words, cwd=folder)
    fail_to_write()


@pytest.mark.parametrize("writer", ["train", "distill", "learn", "eval"])
@pytest.mark.parametrize("capture", ["a.pcap", "b.pcap"])
def test_the_output_is_never_a_capture_that_is_read(xdpml, folder, writer, capture):
    assert "is both" in xdpml.error(*WRITERS[writer].split(), capture, cwd=folder, status=2)


def test_nor_the_file_on_standard_input(xdpml, folder):
    with open(folder / "source.txt") as source:
        words = "compile", "-", "-o", "source.txt"
        assert "is both" in xdpml.error(*words, cwd=folder, stdin=source, status=2)


@pytest.mark.parametrize("writer", ["train", "compile", "distill", "merge", "learn", "eval"])
def test_no_file_is_named_after_standard_output(xdpml, folder, writer):
    assert "standard output" in xdpml.error(*WRITERS[writer].split(), "-", cwd=folder)


@pytest.mark.parametrize("command", PRINTERS)
def test_lost_output_is_a_failure(xdpml, folder, command):
    def run(stdout):
        words = [xdpml.path, *command.split()]
        return subprocess.run(words, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, text=True)

    with open("/dev/full", "w") as full:
        done = run(full)
    assert done.returncode == 1
    assert "standard output: No space left" in done.stderr

    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        assert run(closed).returncode in (1, -signal.SIGPIPE)


def test_a_closed_pipe_does_not_cost_the_model(xdpml, folder, tmp_path):
    """As in `xdpml train ... 2>&1 | head -1`."""
    reader, writer = os.pipe()
    os.close(reader)
    words = [xdpml.path, *WRITERS["train"].split(), tmp_path / "m.bin"]
    with open(writer, "w") as closed:
        subprocess.run(words, cwd=folder, stdout=closed, stderr=closed)
    assert (tmp_path / "m.bin").read_bytes() == (folder / "m.bin").read_bytes()
