#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Partitions, distillation, self-training, merging and anomalies on public data."""

import argparse
import gzip
import lzma
import os
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from captures import FOLDS, halve, table, unpack
from programs import output_of, public_data, report_of

KDD = ("--label", "42", "--benign-label", "normal.")
NSL = ("--label", "42", "--benign-label", "normal")
SITES = 4

Words = tuple[str | Path, ...]


def instructions(model: str) -> int:
    return int(report_of("inspect", model)["xdp"].get("worst_instructions", 0))


def kdd(data: Path) -> str:
    packed = data / "tabular/kddcup99/kddcup.data_10_percent.gz"
    Path("kdd.csv").write_bytes(gzip.decompress(packed.read_bytes()))
    return "kdd.csv"


def partitions(data: Path) -> None:
    """`corrected` is KDD's test set, with other attacks. k-NN has no tables to compare it on."""
    print("KDD Cup 99             mapping     cells   held out  corrected  instructions")
    rows = ("--table", kdd(data), *KDD, "-o", "model.bin")
    corrected = data / "tabular/kddcup99/corrected.gz"
    for kind in "svm", "svm --kernel rbf", "bayes", "kmeans", "knn":
        words, exact = ("train", "--model", *kind.split(), *rows, "--mapping"), None
        if kind != "knn":
            output_of(*words, "tables", "--holdout", "0")
            exact = table("predict", "model.bin", corrected)["class"]
            print(f"{kind:22} {'tables':39} {instructions('model.bin'):13}")
        for mapping in "partition", "quadtree":
            found = report_of(*words, mapping)
            classes = table("predict", "model.bin", corrected)["class"]
            later = "" if exact is None else f"{(classes == exact).mean():.3%}"
            figures = f"{found['cells']:6} {found['held_out_agreement']:10.3%} {later:>10}"
            print(f"{kind:22} {mapping:10} {figures} {instructions('model.bin'):13}")


def distillation(data: Path) -> None:
    print(f"{'boost on KDD Cup 99':22} {'leaves':>6} {'fidelity':>10} {'instructions':>13}")
    output_of("train", "--table", kdd(data), *KDD, "--holdout", "0", "-o", "teacher.bin")
    print(f"{'the teacher':40} {instructions('teacher.bin'):13}")
    for options in "--leaves 32", "", "--quadtree", "--bits":
        found = report_of("distill", "teacher.bin", "kdd.csv", *options.split(), "-o", "model.bin")
        figures = (
            f"{found['leaves']:6} {found['held_out_fidelity']:10.3%} {found['instructions']:13}"
        )
        print(f"{options or 'default':22} {figures}")


def write_parts(data: Path, sizes: dict[str, int]) -> None:
    """Shuffled rows of NSL-KDD's training set, less their last column. The rest are `test`."""
    rows = lzma.decompress((data / "tabular/nsl-kdd/KDDTrain+.txt.xz").read_bytes()).splitlines()
    random.Random(1).shuffle(rows)
    for name, size in (sizes | {"test": len(rows)}).items():
        Path(name).write_bytes(b"".join(row.rpartition(b",")[0] + b"\n" for row in rows[:size]))
        del rows[:size]


def trained(rows: str, *options: str, model: str = "model.bin") -> float:
    output_of("train", "--table", rows, *NSL, "--holdout", "0", *options, "-o", model)
    return accuracy_of(model)


def accuracy_of(model: str) -> float:
    return float(report_of("eval", model, "--table", "test", *NSL)["accuracy"])


def self_training(data: Path) -> None:
    print(f"{'NSL-KDD, 200 labels':22} {'alone':>8} {'and 10,000 rows':>16}")
    write_parts(data, {f"few{i}": 200 for i in range(FOLDS)} | {"more": 10000})
    for kind in "boost", "forest", "svm", "mlp":
        means = [
            sum(trained(f"few{i}", "--model", kind, *options) for i in range(FOLDS)) / FOLDS
            for options in ((), ("--unlabelled", "more"))
        ]
        print(f"{kind:22} {means[0]:8.2%} {means[1]:16.2%}")


def merging(data: Path) -> None:
    print(f"{'NSL-KDD, 4 sites':22} {'start':>8} {'one site':>9} {'merged':>8} {'5% noise':>9}")
    sites = [f"site{i}" for i in range(SITES)]
    write_parts(data, {"start": 500} | dict.fromkeys(sites, 2000))
    models = [f"{site}.bin" for site in sites]
    for kind in "boost", "forest", "svm", "mlp", "bnn":
        figures = [trained("start", "--model", kind, model="start.bin")]
        own = [trained(site, "--from", "start.bin", model=f"{site}.bin") for site in sites]
        figures.append(sum(own) / SITES)
        for options in (), ("--noise", "5%", "--seed", "1"):
            output_of("merge", *models, *options, "-o", "model.bin")
            figures.append(accuracy_of("model.bin"))
        print(f"{kind:22}", *(f"{figure:8.2%}" for figure in figures))


def captures(data: Path) -> None:
    """As accuracy.py does it: unseen benign captures, and the later half of each flood."""
    print(f"{'captures':22} {'recall':>8} {'false positives':>16} {'worst fold':>11}")
    benign = unpack(data / "benign", Path("benign"))
    halves = [halve(flood) for flood in unpack(data / "attack", Path("attack"))]
    earlier, later = [half[0] for half in halves], [half[1] for half in halves]
    results: dict[str, list[Any]] = {}
    for fold in range(FOLDS):
        unseen = benign[fold::FOLDS]
        seen = [path for path in benign if path not in unseen]
        labelled: Words = ("train", "--benign", *seen, "--attack", *earlier)
        output_of(*labelled, "--holdout", "0", "-o", "teacher.bin")
        half: Words = ("train", "--benign", *seen[::2], "--attack", *earlier, "--holdout", "0")
        commands: dict[str, Words] = {
            "iforest": ("train", "--model", "iforest", "--trees", "100", "--benign", *seen),
            "knn": (*labelled, "--model", "knn", "--holdout", "0"),
            "auto": (*labelled, "--model", "auto", "--budget", "instructions=2000"),
            "distilled boost": ("distill", "teacher.bin", *seen, *earlier, "--holdout", "0"),
            "boost, half labelled": half,
            "and self-trained": (*half, "--unlabelled", *seen[1::2]),
        }
        for name, words in commands.items():
            output_of(*words, "-o", "model.bin")
            found = report_of("eval", "model.bin", "--benign", *unseen, "--attack", *later)
            results.setdefault(name, []).append(found)
    for name, folds in results.items():
        rates = [found["false_positive_rate"] for found in folds]
        recall = sum(found["recall"] for found in folds) / FOLDS
        print(f"{name:22} {recall:8.2%} {sum(rates) / FOLDS:16.3%} {max(rates):11.3%}")


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        part.__name__: part for part in (partitions, distillation, self_training, merging, captures)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    data = public_data()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for name in [only] if only else parts:
            parts[name](data)
            print(flush=True)


if __name__ == "__main__":
    main()
