#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""The CPU time and peak memory of each offline command, with each family, on captures and tables.

usage: commands.py [ROWS [FAMILY...]]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from programs import XDPML, run

FAMILIES = "tree forest boost iforest svm bayes kmeans knn pca autoencoder som mlp bnn lattice"
HEADINGS = "train train+ predict predict+ eval+ explain inspect p4 verilog"
ANOMALY_FAMILIES = {"iforest", "pca", "autoencoder"}
FEW_ROWS = 1000
COLUMNS = 20
CHUNK = 100_000

Words = list[str | Path]


def measure(*words: str | Path) -> str:
    """GNU time stands between, or the peak would be this process's own from before the exec."""
    done = subprocess.run(
        ["time", "--quiet", "--format=%U %S %M", XDPML, *words],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    user, system, kibibytes = done.stderr.split()[-3:]
    if done.returncode:
        return "refused" if done.returncode == 1 else f"status {done.returncode}"
    return f"{float(user) + float(system):.2f} {int(kibibytes) >> 10:>4}"


def print_row(label: str, cells: list[str]) -> None:
    print(f"{label:<12}", *(f"{cell:>12}" for cell in cells), flush=True)


def write_captures(folder: Path, rows: int) -> Words:
    inputs: Words = []
    for label, kinds in ("benign", "benign"), ("attack", "syn counting flags ntp ssdp shards"):
        path = folder / f"{label}-{rows}.pcap"
        options = ["--to", "192.0.2.1", "--count", str(rows // 2), "--seed", str(rows)]
        run(Path(XDPML).with_name("traffic"), *kinds.split(), *options, "-o", path)
        inputs += [f"--{label}", path]
    return inputs


def write_table(folder: Path, rows: int) -> Words:
    """Every row is distinct, and the label is a noisy function of six columns."""
    path = folder / f"table-{rows}.csv"
    random = np.random.default_rng(rows)
    with path.open("w") as file:
        print(*(f"x{column}" for column in range(COLUMNS)), "label", sep=",", file=file)
        for done in range(0, rows, CHUNK):
            x = random.normal(size=(min(CHUNK, rows - done), COLUMNS + 1))
            x[:, -1] = x[:, 0] * x[:, 1] + np.abs(x[:, 2]) + x[:, 3:6].sum(1) + x[:, -1] / 2 > 1
            np.savetxt(file, x, fmt="%.5g", delimiter=",")
    return ["--table", path, "--label", "label", "--benign-label", "0"]


def time_family(family: str, few: Words, many: Words, folder: Path) -> list[str]:
    model = folder / "model.bin"
    train: Words = ["train", "--model", family, "--allow-mixed", "-o", model]
    if family in ANOMALY_FAMILIES:
        train += ["--max-fpr", "1%"]
    first = measure(*train, *few)
    # If the next is refused, the rest must not be timed on a smaller model.
    model.unlink(missing_ok=True)
    return [
        first,
        measure(*train, *many),
        measure("predict", model, few[1]),
        measure("predict", model, *(word for word in many if isinstance(word, Path))),
        measure("eval", model, *many),
        measure("explain", model, few[1]),
        measure("inspect", model),
        measure("export", "p4", model, "-o", folder / "p4"),
        measure("export", "verilog", model, "-o", folder / "verilog"),
    ]


def main(folder: Path, rows: int, families: list[str]) -> None:
    print(f"CPU seconds and MiB, on {FEW_ROWS:,} rows or, with a +, on {rows:,}")
    for label, write in ("captures", write_captures), ("table", write_table):
        few, many = write(folder, FEW_ROWS), write(folder, rows)
        print()
        print_row(label, HEADINGS.split())
        for family in families:
            print_row(family, time_family(family, few, many, folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
        main(Path(scratch), count, sys.argv[2:] or FAMILIES.split())
