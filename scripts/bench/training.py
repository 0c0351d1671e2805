#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""
`xdpml train --model boost` against XGBoost's `hist` on KDD Cup 99 and on dense floats: 100 trees
of depth 6. xdpml's time is the whole process, which reads the CSV file and by default fits twice.
XGBoost's is given from a table in memory, and with pandas reading the file.
"""

import gzip
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import xgboost as xgb

from commands import Words, write_table
from programs import XDPML, public_data, report_of, run
from timing import best_times

CATEGORIES, LABEL, BENIGN = (1, 2, 3), 41, "normal."
DENSE_ROWS = 200_000


def read_kdd(path: Path) -> tuple[Any, Any]:
    table = pd.read_csv(path, header=None, dtype=dict.fromkeys((*CATEGORIES, LABEL), "category"))
    attacks = (table.pop(LABEL) != BENIGN).to_numpy()
    return table, attacks


def read_dense(path: Path) -> tuple[Any, Any]:
    table = pd.read_csv(path, dtype="float32")
    labels = table.pop("label").to_numpy()
    return table, labels


def kdd_words(table: Path) -> Words:
    return ["--table", table, "--label", str(LABEL + 1), "--benign-label", BENIGN]


def fit(rows: tuple[Any, Any], threads: int) -> Any:
    options = {"tree_method": "hist", "enable_categorical": True, "n_jobs": threads}
    return xgb.XGBClassifier(n_estimators=100, max_depth=6, **options).fit(*rows)


def train(data: Words, threads: int, *options: str) -> Path:
    model = Path(data[1]).with_suffix(".bin")
    run(XDPML, "train", "--model", "boost", *data, "--threads", str(threads), "-o", model, *options)
    return model


def compare_speed(data: Words, read: Callable[[Path], tuple[Any, Any]], threads: int) -> None:
    table = Path(data[1])
    rows = read(table)
    jobs: list[Callable[[], object]] = [
        lambda: train(data, threads),
        lambda: train(data, threads, "--holdout", "0"),
        lambda: fit(rows, threads),
        lambda: fit(read(table), threads),
    ]
    if threads == 1:
        title, seconds = "1 thread, CPU", best_times(*jobs, rounds=2)
    else:
        title = f"{threads} threads, wall"
        seconds = [min(timeit.repeat(job, number=1, repeat=2)) for job in jobs]
    theirs, with_pandas = seconds[2:]
    for name, ours in (title, seconds[0]), (f"{title}, --holdout 0", seconds[1]):
        print(
            f"{name:<32} {ours:>6.2f} {theirs:>8.2f} {theirs / ours:>5.1f}x "
            f"{with_pandas:>12.2f} {with_pandas / ours:>5.1f}x"
        )


def compare_accuracy(name: str, fitted: Path, tested: Path) -> None:
    ours = report_of("eval", train(kdd_words(fitted), 1), "--table", tested)["accuracy"]
    rows = read_kdd(fitted)
    table, attacks = read_kdd(tested)
    for column in CATEGORIES:
        table[column] = table[column].cat.set_categories(rows[0][column].cat.categories)
    theirs = (fit(rows, 1).predict(table) == attacks).mean()
    print(f"{name:<32} {ours:>8.3%} {theirs:>8.3%}")


def main(data: Path, folder: Path) -> None:
    whole, corrected, most, rest = (folder / name for name in ("kdd", "corrected", "most", "rest"))
    whole.write_bytes(gzip.decompress((data / "kddcup.data_10_percent.gz").read_bytes()))
    corrected.write_bytes(gzip.decompress((data / "corrected.gz").read_bytes()))
    lines = whole.read_bytes().splitlines(keepends=True)
    rest.write_bytes(b"".join(lines[::5]))
    del lines[::5]
    most.write_bytes(b"".join(lines))

    dense = write_table(folder, DENSE_ROWS)
    for name, words, read in ("KDD", kdd_words(whole), read_kdd), ("dense", dense, read_dense):
        print(f"{f'{name}, seconds':<32} {'xdpml':>6} {'XGBoost':>8} {'':>6} {'with pandas':>12}")
        for threads in 1, 2:
            compare_speed(words, read, threads)
    print(f"\n{'accuracy':<32} {'xdpml':>8} {'XGBoost':>8}")
    compare_accuracy("every fifth row, held out", most, rest)
    compare_accuracy("the `corrected` test set", whole, corrected)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(public_data() / "tabular/kddcup99", Path(scratch))
