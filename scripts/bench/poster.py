#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""
The table of Feldman and Swamy's poster, "Hardware Acceleration of Lattice Networks", on KDD Cup 99,
and what precision costs in accuracy. docs/lattices.md says how this differs from the poster.
"""

import argparse
import gzip
import json
import random
import tempfile
from pathlib import Path
from typing import Any

from markup import print_row, print_titles
from plot import Panel, draw
from programs import XDPML, output_of, public_data, report_of, run
from timing import cpu_time

HYPERCUBE = "--interpolation hypercube"
MODELS = {
    "DNN (10,1)": "mlp --layers 10",
    "DNN (96,1)": "mlp --layers 96",
    "DNN (28,28,28,1)": "mlp --layers 28,28,28",
    "DNN (10 layers)": "mlp --layers 128,128,64,64,64,64,64,32,32",
    "Simplex (16)": "lattice --lattices 1 --rank 16",
    "Simplex (32)": "lattice --best 32 --vertices 2",
    "Hypercube (16)": f"lattice --lattices 1 --rank 16 {HYPERCUBE}",
    "Hypercube (32)": f"lattice --best 32 --vertices 2 {HYPERCUBE}",
    "Simplex (32), squared loss": "lattice --best 32 --vertices 2 --loss squared",
    "Dense (24) into simplex": "lattice --dense 24",
    "`--model lattice`": "lattice",
}
VERTEX_BITS = (4, 5, 6, 8, 12, 16)
ACCUMULATOR_BITS = (8, 10, 12, 14, 16, 21, 32)
SWEEPS = {
    "Lattices: bits of a vertex": ("--bits", VERTEX_BITS, ("`--model lattice`", "Simplex (16)")),
    "MLPs: bits of a sum": (
        "--accumulator-bits",
        ACCUMULATOR_BITS,
        ("DNN (10,1)", "DNN (28,28,28,1)"),
    ),
}


class Split:
    """2% to train on, 2% for development and 96% to test on, and the `corrected` test set."""

    def __init__(self, data: Path, folder: Path, seed: int) -> None:
        self.folder = folder
        with gzip.open(data / "kddcup.data_10_percent.gz") as file:
            lines = file.readlines()
        random.Random(seed).shuffle(lines)
        size = len(lines) // 50
        parts = {"train": lines[:size], "dev": lines[size : 2 * size], "test": lines[2 * size :]}
        for name, part in parts.items():
            (folder / name).write_bytes(b"".join(part))
        (folder / "corrected").write_bytes(gzip.decompress((data / "corrected.gz").read_bytes()))

    def train(self, options: str) -> float:
        """Returns the seconds that it took."""
        start = cpu_time()
        labels = ("--label", "42", "--benign-label", "normal.", "--holdout", "0")
        files = ("--table", self.folder / "train", "-o", self.folder / "model")
        run(XDPML, "train", "--model", *options.split(), *labels, *files)
        return cpu_time() - start

    def test(self, part: str) -> Any:
        return report_of("eval", self.folder / "model", "--table", self.folder / part)

    def cost(self) -> Any:
        program = str(Path(XDPML).parent / "bench/rows")
        return json.loads(output_of(self.folder / "model", self.folder / "test", program=program))


def print_table(split: Split, names: list[str]) -> None:
    titles = ["train", "dev", "test", "recall", "false negatives", "`corrected`"]
    titles += ["classes changed by rounding", "table bytes", "XDP ns", "CPU ns", "training s"]
    print_titles("model", *titles)
    for name in names:
        seconds = split.train(MODELS[name])
        test, cost = split.test("test"), split.cost()
        print_row(
            name,
            *(f"{split.test(part)['accuracy']:.2%}" for part in ("train", "dev")),
            f"{test['accuracy']:.3%}",
            f"{test['recall']:.3%}",
            f"{test['false_negatives']:,}",
            f"{split.test('corrected')['accuracy']:.2%}",
            f"{cost['changed']:.3%}",
            f"{cost['table_bytes']:,}" if "table_bytes" in cost else "",
            f"{cost['xdp_ns']:,.0f}"
            if "xdp_ns" in cost
            else "too big"
            if "refused" in cost
            else "",
            f"{cost['cpu_ns']:,.0f}",
            f"{seconds:.1f}",
        )


def sweep(split: Split, title: str) -> Panel:
    option, widths, names = SWEEPS[title]
    panel = Panel(title, widths, {})
    print(f"\n{title}")
    print_titles("model", *map(str, widths))
    for name in names:
        line = panel.lines.setdefault(name.strip("`"), [])
        for bits in widths:
            split.train(f"{MODELS[name]} {option} {bits}")
            line.append(split.test("test")["accuracy"])
        print_row(name, *(f"{accuracy:.3%}" for accuracy in line))
    return panel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", type=int, default=0, help="a seed for another split")
    parser.add_argument("--only", default="", help="just the rows whose names hold this")
    parser.add_argument("--plot", type=Path, help="measure precisions instead, and draw this SVG")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = public_data() / "tabular/kddcup99"
        split = Split(data, Path(scratch), options.split)
        if options.plot:
            options.plot.write_text(draw([sweep(split, title) for title in SWEEPS]))
        else:
            print_table(split, [name for name in MODELS if options.only in name])


if __name__ == "__main__":
    main()
