# SPDX-License-Identifier: BSD-2-Clause
"""libxdpml, through the example program."""

import random
import re
import subprocess

import pytest

from host import ROOT
from sources import LIGHTGBM, xgboost

WITH_CATEGORIES = (
    LIGHTGBM.replace("[1:17]", "0:1:2")
    .replace("6.5", "0")
    .replace("=2 2", "=2 1")
    .replace("\n\nend", "\ncat_boundaries=0 1\ncat_threshold=5\n\nend")
    + 'pandas_categorical:[["tcp", "udp", "icmp"]]\n'
)


@pytest.fixture
def example(xdpml):
    def run(*words, status=0):
        command = [xdpml.path.with_name("example"), *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.mark.parametrize(
    ("source", "options", "seconds"),
    [
        (LIGHTGBM, [], ["6.5", "7", "nan", "-inf"]),
        (xgboost(), [], ["6.99999999", "6.9999", "nan"]),
        (LIGHTGBM, ["--names", "ip.len,ip.proto"], ["6", "17"]),
        (WITH_CATEGORIES, [], ["tcp", "udp", "icmp", "sctp"]),
    ],
    ids=["float64", "float32", "packets", "categories"],
)
def test_a_batch_gives_what_predict_does(xdpml, example, tmp_path, source, options, seconds):
    model, chance = tmp_path / "model.bin", random.Random(1)
    xdpml("compile", "-", *options, "-o", model, input=source)
    rows = [(str(chance.randrange(200)), chance.choice(seconds)) for _ in range(515)]
    wanted = xdpml.rows("predict", model, "-", input="\n".join(map(",".join, rows)))
    got = example("predict", model, *(cell for row in rows for cell in row)).stdout.splitlines()
    assert got == [f"{row['class']} {float(row['score']):.6f}" for row in wanted]
    assert len(set(got)) == 3


def test_failures_say_why(xdpml, example, tmp_path):
    model = tmp_path / "model.bin"
    assert "No such file" in example("predict", model, status=1).stderr
    xdpml("compile", "-", "--names", "ip.len,ip.ttl", "-o", model, input=LIGHTGBM)
    assert "a row is: ip.len ip.ttl" in example("predict", model, 60, status=2).stderr
    for value in (300, -1, 0.5, "nan"):
        message = example("predict", model, 60, 64, 60, value, status=1).stderr
        assert f'row 1: "ip.ttl" holds {value}, which is not a whole number' in message


def test_only_the_headers_functions_are_exported(xdpml):
    header = (ROOT / "user/lib/xdpml.h").read_text()
    command = ["nm", "--dynamic", "--defined-only", xdpml.path.with_name("libxdpml.so.0")]
    exported = re.findall(r" [^A] (\w+)", subprocess.check_output(command, text=True))
    assert set(exported) == set(re.findall(r"\b(xdpml_\w+)\(", header))
