# SPDX-License-Identifier: BSD-2-Clause
"""Compiles an exported program and runs frames through BMv2, in a network namespace of its own."""

import contextlib
import os
import struct
import subprocess
import tempfile
import time
from pathlib import Path

from host import require
from packets import ethernet, write_pcap

ETHER_XDPML = b"\x88\xb5"
# Not IP, so every program passes it, and it tells that all before it are through.
LAST_FRAME = ethernet(b"the last frame".ljust(46), ethertype=0x0806)
PCAP_HEADER_BYTES = 24
PATIENCE_SECONDS = 300
THRIFT_PORT = 9090


def run_compiler(tool, source, *options):
    require(tool)
    done = subprocess.run([tool, source, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def frames_in(data):
    at, frames = PCAP_HEADER_BYTES, []
    while at + 16 <= len(data):
        (size,) = struct.unpack_from("<I", data, at + 8)
        frames.append(data[at + 16 : at + 16 + size])
        at += 16 + size
    return frames


class Switch:
    """Frames go in at port 0, through a pipe, and come out at port 1."""

    def __init__(self, process, folder, pipe):
        self.process, self.folder, self.pipe, self.seen = process, folder, pipe, 0

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.5)
        return result

    def listens(self):
        if "as port 1" not in (self.folder / "log").read_text():
            return False
        tables = Path(f"/proc/{self.process.pid}/net").glob("tcp*")
        return any(f":{THRIFT_PORT:04X} " in table.read_text() for table in tables)

    def command(self, text):
        enter = ["nsenter", "-t", str(self.process.pid), "-U", "-n", "--preserve-credentials"]
        done = subprocess.run(
            [*enter, "simple_switch_CLI"], input=text, capture_output=True, text=True, check=True
        )
        for word in ("Error", "Invalid", "Unknown syntax"):
            assert word not in done.stdout, done.stdout[done.stdout.find(word) - 300 :][:600]
        return done.stdout

    def send(self, frames):
        """What comes out. The reader looks one frame ahead, so the last is sent twice."""
        capture = write_pcap(self.folder / "sent.pcap", [*frames, LAST_FRAME, LAST_FRAME])
        self.pipe.write(capture.read_bytes()[PCAP_HEADER_BYTES:])
        self.pipe.flush()

        def finished():
            out = frames_in((self.folder / "1_out.pcap").read_bytes())
            ends = [i for i, frame in enumerate(out) if frame.endswith(LAST_FRAME[12:])]
            return len(ends) > self.seen and out[ends[self.seen - 1] + 1 if self.seen else 0 :]

        out = self.wait_for(finished)
        self.seen += 2
        return [frame for frame in out if not frame.endswith(LAST_FRAME[12:])]


@contextlib.contextmanager
def switch(export, suffix=""):
    """A running simple_switch with the program and the entries of a folder."""
    require("p4c-bm2-ss", "simple_switch", "simple_switch_CLI")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_compiler("p4c-bm2-ss", export / f"xdpml{suffix}.p4", "-o", folder / "xdpml.json")
        header = write_pcap(folder / "1_in.pcap", []).read_bytes()
        os.mkfifo(folder / "0_in.pcap")
        script = "ip link set lo up && exec simple_switch --use-files 0 -i 0@0 -i 1@1 xdpml.json"
        with (
            open(folder / "log", "w") as log,
            subprocess.Popen(
                ["unshare", "-rn", "sh", "-c", script], cwd=folder, stdout=log, stderr=log
            ) as process,
            open(os.open(folder / "0_in.pcap", os.O_RDWR), "wb") as pipe,
        ):
            try:
                pipe.write(header)
                pipe.flush()
                running = Switch(process, folder, pipe)
                running.wait_for(running.listens)
                commands = (export / f"commands{suffix}.txt").read_text()
                running.command("set_queue_depth 1000000\n" + commands)
                yield running
            finally:
                process.kill()


def verdict(frame, n_margins):
    """The reason, the class and the margins in an annotated frame, and the frame as it came."""
    assert frame[12:15] == ETHER_XDPML + b"\2"
    reason, index, *margins = struct.unpack_from(f"!BH{n_margins}q", frame, 15)
    return reason, index, margins, frame[:12] + frame[18 + 8 * n_margins :]
