#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Private inference over loopback TCP: what a ReLU costs, and accuracy on real tables.

The server's half takes up to 2.1 GiB of $TMPDIR, which should be on a disk.
"""

import argparse
import csv
import json
import lzma
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from programs import XDPML, output_of, public_data, report_of

LAB = f"{XDPML}-lab"
BATCH, ROUNDS = 256, 11
PRECISIONS = (8, 10, 12, 14, 16)
LABEL_BYTES = 16
TRAINING_ROWS, TESTED_ROWS = 25_000, 4096
# Each is a file, whether it has a header, the columns to keep, and the benign label.
TABLES = {
    "NSL-KDD": ("nsl-kdd/KDDTrain+.txt.xz", False, range(42), "normal"),
    "UNSW-NB15": ("unsw-nb15/UNSW_NB15_82332rows.csv.xz", True, [*range(1, 43), 44], "0"),
}

Rows = list[list[str]]


def write(path: Path, rows: Rows) -> Path:
    with path.open("w") as file:
        csv.writer(file).writerows([[f"x{i}" for i in range(len(rows[0]))], *rows])
    return path


def train(table: Path, label: int, bits: int, *options: str) -> tuple[Path, Any]:
    model = table.with_name("model.bin")
    words = f"train --model mlp --accumulator-bits {bits} --label x{label}".split()
    return model, report_of(*words, "--table", table, *options, "-o", model)


@contextmanager
def rewound(half: str) -> Iterator[int]:
    """Puts back the count of what is used, which no real use may ever do."""
    with open(half, "r+b", 0) as file:
        start = file.read(512)
        yield file.fileno()
        os.pwrite(file.fileno(), start, 0)


@dataclass
class Deal:
    report: Any
    seconds: float
    port: str

    def query(self, table: Path, threads: int = 1) -> tuple[str, Any]:
        costs = table.with_name("costs.json")
        words = "private", "query", self.port, self.report["client"], table
        options = f"--threads={threads}", f"--costs={costs}"
        text = output_of(*words, *options, program=LAB)
        return text, json.loads(costs.read_text())

    def costs(self, table: Path, threads: int = 1, cold: bool = False) -> Any:
        """The best run, less the time that claiming its queries took."""
        runs = []
        for _ in range(ROUNDS):
            with rewound(self.report["server"]) as server, rewound(self.report["client"]):
                if cold:
                    os.posix_fadvise(server, 0, 0, os.POSIX_FADV_DONTNEED)
                runs.append(self.query(table, threads)[1])
        for costs in runs:
            costs["seconds"] -= costs["claim_seconds"]
        best = min(runs, key=lambda costs: costs["seconds"])
        return best | {"claim_seconds": statistics.median(it["claim_seconds"] for it in runs)}


@contextmanager
def served(model: Path, queries: int, small: bool) -> Iterator[Deal]:
    with tempfile.TemporaryDirectory() as folder:
        options = [f"--queries={queries}", "-o", folder] + ["--small-tables"] * small
        start = time.perf_counter()
        report = report_of("private", "deal", model, *options, program=LAB)
        seconds = time.perf_counter() - start
        words = LAB, "private", "serve", model, report["server"]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                yield Deal(report, seconds, re.findall(r"port (\d+)", server.stderr.readline())[0])
            finally:
                server.terminate()


def garbled_bytes(bits: int) -> tuple[int, int]:
    """Beforehand and online, with half gates and free XOR.

    Adding the shares, zeroing a negative sum and masking the result each take bits - 1 AND gates
    of two labels. Online, the garbler sends a label for each bit of its share. The clamp and the
    oblivious transfers are left out, in the circuit's favour.
    """
    return 3 * (bits - 1) * 2 * LABEL_BYTES, bits * LABEL_BYTES


def report_costs(folder: Path) -> None:
    chance = random.Random(1)
    points = [[chance.gauss(0, 1) for _ in range(6)] for _ in range(2048)]
    rows = [[*map(str, point), str(sum(x * x for x in point) > 6)] for point in points]
    table, batch = write(folder / "train.csv", rows), write(folder / "batch.csv", rows[:BATCH])

    print(f"For each ReLU of a 6-32-32-1 network, in batches of {BATCH} rows:")
    print("          deal   online us    bytes    bytes   garbled bytes   PRF's share    claim")
    print("bits        us  cached  cold   sent   stored  stored    sent  1 thread   2       ms")
    for bits, small in [*((bits, False) for bits in PRECISIONS), (16, True)]:
        model, _ = train(table, 6, bits, "--holdout=0", "--epochs=100")
        with served(model, BATCH, small) as deal:
            relus = BATCH * deal.report["hidden_units"]
            cold, warm = deal.costs(batch, cold=True), deal.costs(batch)
            shares = [it["prf_seconds"] / it["seconds"] for it in (warm, deal.costs(batch, 2))]
            print(
                f"{bits:<2} {'small' * small:5}{deal.seconds / relus * 1e6:6.0f}"
                f"{warm['seconds'] / relus * 1e6:8.2f}{cold['seconds'] / relus * 1e6:6.1f}"
                f"{(warm['bytes_sent'] + warm['bytes_received']) / relus:7.2f}"
                f"{deal.report['server_bytes'] / relus:9,.0f}"
                f"{garbled_bytes(bits)[0]:8,}{garbled_bytes(bits)[1]:8}"
                f"{shares[0]:10.0%}{shares[1]:4.0%}{warm['claim_seconds'] * 1e3:9.2f}",
                flush=True,
            )


def ask(model: Path, rows: Rows, small: bool) -> Rows:
    """Deals for a batch at a time, to keep the material small."""
    answers: Rows = []
    for first in range(0, len(rows), BATCH):
        with served(model, BATCH, small) as deal:
            text, _ = deal.query(write(model.with_name("batch.csv"), rows[first : first + BATCH]))
            answers += list(csv.reader(text.splitlines()))[1:]
    return answers


def accuracy(answers: Rows, rows: Rows, benign: str) -> float:
    pairs = zip(answers, rows, strict=True)
    return sum((answer[0] == "benign") == (row[-1] == benign) for answer, row in pairs) / len(rows)


def report_accuracy(folder: Path, data: Path) -> None:
    print(f"Accuracy on rows that train held out, and on {TESTED_ROWS:,} others:")
    print("                   held out            others            small tables   exact tables")
    print("table     bits   reals integers  predict    small  changed  score off   as predict")
    for name, (path, has_header, columns, benign) in TABLES.items():
        with lzma.open(data / "tabular" / path, "rt") as file:
            rows = [[row[i] for i in columns] for row in csv.reader(file)][has_header:]
        random.Random(1).shuffle(rows)
        table, tested = write(folder / "train.csv", rows[:TRAINING_ROWS]), rows[-TESTED_ROWS:]
        for bits in 12, 16:
            model, report = train(table, len(columns) - 1, bits, f"--benign-label={benign}")
            text = output_of("predict", model, write(folder / "test.csv", tested))
            plain = list(csv.reader(text.splitlines()))[1:]
            pairs = list(zip(plain, small := ask(model, tested, True), strict=True))
            exact = ask(model, tested[:BATCH], False)
            held_out = report["held_out"]
            print(
                f"{name:10}{bits:4}{held_out['model']['accuracy']:8.2%}"
                f"{held_out['tables']['accuracy']:9.2%}"
                f"{accuracy(plain, tested, benign):9.2%}{accuracy(small, tested, benign):9.2%}"
                f"{sum(a[0] != b[0] for a, b in pairs):9}"
                f"{max(abs(float(a[1]) - float(b[1])) for a, b in pairs):11.3f}"
                f"{sum(a == b for a, b in zip(plain, exact, strict=False)):6} of {BATCH}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["costs", "accuracy"])
    part = parser.parse_args().part
    with tempfile.TemporaryDirectory() as folder:
        if part != "accuracy":
            report_costs(Path(folder))
        if part != "costs":
            report_accuracy(Path(folder), public_data())


if __name__ == "__main__":
    main()
