# SPDX-License-Identifier: BSD-2-Clause
"""Runs xdpml and other programs for the benchmarks, and finds the public data."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

XDPML = os.environ.get("XDPML", str(Path(__file__).resolve().parents[2] / "build/xdpml"))


def run(*words: str | Path, output: str | Path = os.devnull) -> None:
    with open(output, "wb") as file:
        done = subprocess.run(words, stdout=file, stderr=subprocess.PIPE, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())


def output_of(*words: str | Path, program: str = XDPML) -> str:
    with tempfile.NamedTemporaryFile("r") as file:
        run(program, *words, output=file.name)
        return file.read()


def report_of(*words: str | Path, program: str = XDPML) -> Any:
    return json.loads(output_of(*words, "--json", program=program))


def public_data() -> Path:
    """A benchmark does what it can without the folder first: if there is none, it ends here."""
    if not os.environ.get("XDPML_DATA"):
        print("skipped what needs real data: XDPML_DATA is not set")
        sys.exit()
    return Path(os.environ["XDPML_DATA"]).resolve()
