#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""
`xdpml predict` on a CSV file against pandas plus XGBoost, with 100 trees of depth 6 on one thread.
Python's time leaves out starting up, importing and loading the model; xdpml's is the whole process.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost as xgb

from programs import XDPML, public_data, run
from timing import best_times


def compare(name: str, table: Any, labels: Any, folder: Path) -> None:
    rows, source, model, scores = (folder / file for file in ("csv", "m.json", "m.bin", "out"))
    table.to_csv(rows, index=False)
    types = dict(table.select_dtypes("category").dtypes)
    step = max(len(table) // 20_000, 1)
    sample = xgb.DMatrix(table[::step], labels[::step], enable_categorical=True, nthread=1)
    booster = xgb.train({"objective": "binary:logistic", "max_depth": 6, "nthread": 1}, sample, 100)
    booster.save_model(source)
    run(XDPML, "compile", source, "-o", model)

    def with_python() -> Any:
        return booster.inplace_predict(pd.read_csv(rows, dtype=types))

    ours, theirs, with_output = best_times(
        lambda: run(XDPML, "predict", model, rows, output=scores),
        with_python,
        lambda: pd.Series(with_python()).to_csv(os.devnull, index=False),
    )
    np.testing.assert_allclose(pd.read_csv(scores)["score"], with_python(), atol=1e-4)
    print(
        f"{name:<26} {len(table):>8,} {ours:>8.3f} {theirs:>8.3f} {theirs / ours:>6.1f}x "
        f"{with_output:>12.3f} {with_output / ours:>6.1f}x"
    )


def main(folder: Path) -> None:
    (start,) = best_times(lambda: run(sys.executable, "-c", "import pandas, xgboost"), rounds=2)
    print(f"Python's times leave out the {start:.2f} s that it takes to start and import.")
    print(
        f"{'CPU seconds':<26} {'rows':>8} {'xdpml':>8} {'Python':>8} {'ratio':>7} "
        f"{'with to_csv':>12} {'ratio':>7}"
    )
    random = np.random.default_rng(1)
    floats = pd.DataFrame(random.normal(size=(200_000, 30))).add_prefix("x")
    labels = floats.to_numpy()[:, :10].prod(axis=1) + floats.sum(axis=1).to_numpy() > 0
    compare("30 floats of 17 digits", floats[:2000], labels[:2000], folder)
    compare("30 floats of 17 digits", floats, labels, folder)
    compare("30 floats of 4 digits", floats.round(3), labels, folder)

    path = public_data() / "tabular/kddcup99/kddcup.data_10_percent.gz"
    kdd = pd.read_csv(path, header=None, dtype=dict.fromkeys((1, 2, 3), "category"))
    attacks = kdd.pop(41).to_numpy() != "normal."
    compare("KDD Cup 99", kdd.add_prefix("c"), attacks, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
