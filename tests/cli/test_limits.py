# SPDX-License-Identifier: BSD-2-Clause
"""Input past a limit of docs/limits.md is refused by name, in little memory and little time."""

import resource
import struct
import subprocess
import zlib

import pytest

from host import STORED
from pcapng import Section
from sources import LIGHTGBM, field, xgboost

MODEL = STORED / "boost.bin"
MIB = 1 << 20


def bomb(start, unit):
    """16 GiB in a file of a megabyte."""
    head, block = (
        subprocess.check_output(["zstd", "-1"], input=it)
        for it in (start, unit * (16 * MIB // len(unit)))
    )
    return head + block * 1024


def numbered(pattern, count):
    return b"".join(pattern % i for i in range(count))


def with_notes(count):
    body = MODEL.read_bytes()[20:-4].partition(b"note")[0]
    body += b"note" + struct.pack("<Q", 2 * count) + bytes(2 * count)
    file = MODEL.read_bytes()[:12] + struct.pack("<Q", len(body)) + body
    return file + struct.pack("<I", zlib.crc32(file))


COMPILE = "compile input -o model.bin"
TRAIN = "train --model tree --table input --label 1 -o model.bin"
CHECK = "run input --check"
INSPECT = "inspect input"
# A number stands for a file of so many zeros.
CASES = {
    "zeros to compile": (COMPILE, lambda: bomb(b"", b"\0"), "not a model"),
    "deep JSON": (COMPILE, lambda: b'{"a":' + b"[" * MIB, "too deep"),
    "deep UBJSON": (COMPILE, lambda: b"{U\1a" + b"[" * MIB, "damaged"),
    "much JSON": (COMPILE, lambda: b'{"a":[' + b"[]," * 4 * MIB, "67,108,864 values"),
    "a UBJSON count": (COMPILE, lambda: b"{U\1a[#L" + struct.pack("!q", 1 << 40), "damaged"),
    "UBJSON of no bytes and no end": (COMPILE, lambda: b"{U\1a[$Z", "damaged"),
    "UBJSON of no bytes": (COMPILE, lambda: b"{U\1a[" + b"[$T#I\x7f\xff" * 20000, "damaged"),
    "XGBoost features": (COMPILE, lambda: xgboost(width=2 * 10**9).encode(), "16384"),
    "LightGBM features": (
        COMPILE,
        lambda: LIGHTGBM.replace("x=1", "x=999999999").encode(),
        "16384",
    ),
    "LightGBM leaves": (COMPILE, lambda: LIGHTGBM.replace("s=3", "s=8000000").encode(), "7999999"),
    "ONNX nodes": (
        COMPILE,
        lambda: b"\x08\x07" + field(7, field(1, field(4, b"Relu")) * 20000),
        "16384 parts",
    ),
    "outputs of an ONNX node": (
        COMPILE,
        lambda: b"\x08\x07" + field(7, field(1, field(2, b"y") * 20000 + field(4, b"Relu"))),
        "16384 parts",
    ),
    "an endless line": (TRAIN, lambda: bomb(b"", b"a"), "4.0 MiB"),
    "an open quote": (TRAIN, lambda: bomb(b'a,b\n1,"', b"a\n"), "quote"),
    "a wide table": (TRAIN, lambda: bomb(b"", b"1," * MIB + b"\n"), "20000 columns"),
    "features to train on": (
        f"{TRAIN} --unlabelled input",
        lambda: numbered(b"c%d,", 19000) + b"z\n" + b"0," * 19000 + b"0\n" + b"1," * 19000 + b"1\n",
        "the limit is 16384",
    ),
    "classes": (TRAIN, lambda: b"a,b\n" + numbered(b"x%d,1\n", 99999), "1024 classes"),
    "interfaces": (
        "features input",
        lambda: bomb(Section().bytes, Section().interface().bytes[len(Section().bytes) :]),
        "65536 interfaces",
    ),
    "a large model": (INSPECT, lambda: 1025 * MIB, "1.0 GiB"),
    "a large file that is no model": (INSPECT, lambda: 1000 * MIB, "not an xdpml model"),
    "notes": (INSPECT, lambda: with_notes(10 * MIB), "65536 notes"),
    "a large config": (CHECK, lambda: 257 * MIB, "256.0 MiB"),
    "lines": (CHECK, lambda: b"\n" * 10 * MIB, "5,000,000 lines"),
    "sections": (CHECK, lambda: numbered(b"[e%d]\n", 5000), "4096 interfaces"),
    "ports": (CHECK, lambda: b"[e]\ndeny =" + b" dport:1-65534" * 200000, "4194304 entries"),
    "a long value": (CHECK, lambda: b"[e]\ndeny = " + b"1" * MIB, "is not an address"),
}


@pytest.fixture(scope="module")
def confine(xdpml):
    is_sanitized = b"__asan_init" in xdpml.path.read_bytes()

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if not is_sanitized:  # ASan reserves terabytes.
            resource.setrlimit(resource.RLIMIT_AS, (512 * MIB, 512 * MIB))

    return set_limits


@pytest.mark.parametrize("case", CASES)
def test_refused(xdpml, tmp_path, confine, case):
    command, make, cause = CASES[case]
    with open(tmp_path / "input", "wb") as file:
        content = make()
        file.truncate(content) if isinstance(content, int) else file.write(content)
    assert cause in xdpml.error(*command.split(), cwd=tmp_path, preexec_fn=confine)
    assert not (tmp_path / "model.bin").exists()
