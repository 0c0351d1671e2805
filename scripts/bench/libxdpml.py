#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Batch prediction on one core: libxdpml against XGBoost, LightGBM and m2cgen's C, at 100 trees."""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import lightgbm
import m2cgen
import numpy as np
import pandas
import xgboost
from sklearn.datasets import make_classification

from programs import XDPML, public_data, run
from timing import best_times

TRAINING_ROWS, TIMED_ROWS, REPEATS = 20_000, 60_000, 5
Array: TypeAlias = np.ndarray[Any, Any]
Predictor = Callable[[Array], Array]

# The loop is in C, beside the model, so that m2cgen pays nothing for Python.
M2CGEN_LOOP = """
void score_rows(double *rows, long n_rows, long width, double *scores)
{
    for (long i = 0; i < n_rows; i++) {
        double both[2];
        score(rows + i * width, both);
        scores[i] = both[1];
    }
}
"""


def public_table(pattern: str, header: int | None) -> Any:
    path = next(public_data().glob(pattern))
    table = pandas.read_csv(path, header=header)
    return table.sample(min(len(table), TRAINING_ROWS + TIMED_ROWS), random_state=1)


def tables() -> Iterator[tuple[str, Array, Array]]:
    for width in (20, 200):
        count = TRAINING_ROWS + TIMED_ROWS
        made = make_classification(count, width, n_informative=12, flip_y=0.02, random_state=1)
        yield "synthetic", *made

    table = public_table("tabular/**/UNSW*.csv.xz", header=0)
    numbers = table.select_dtypes("number").drop(columns=["id", "label"])
    yield "UNSW-NB15", numbers.to_numpy(float), table["label"].to_numpy()

    # Its rows are near copies and its trees are tiny, which is the best case for branching code.
    table = public_table("tabular/kdd*/*10*", header=None)
    yield (
        "KDD Cup 99",
        table.select_dtypes("number").to_numpy(float),
        (table[41] != "normal.").to_numpy(int),
    )


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def libxdpml(source: Path, portable: bool) -> Predictor:
    compiled = source.with_suffix(".bin")
    run(XDPML, "compile", source, "-o", compiled)
    return load_model(compiled, "XDPML_NO_AVX2" if portable else None)


def load_model(compiled: Path, switch: str | None = None) -> Predictor:
    library = ctypes.CDLL(str(Path(XDPML).with_name("libxdpml.so")))
    library.xdpml_model_load.restype = ctypes.c_void_p
    library.xdpml_error.restype = ctypes.c_char_p
    if switch:
        os.environ[switch] = "1"
    model = ctypes.c_void_p(library.xdpml_model_load(bytes(compiled)))
    if switch:
        del os.environ[switch]
    if not model:
        sys.exit(library.xdpml_error().decode())

    def predict(rows: Array) -> Array:
        classes, scores = np.empty(len(rows), np.uint32), np.empty(len(rows))
        call = library.xdpml_predict_float if rows.dtype == np.float32 else library.xdpml_predict
        count = ctypes.c_size_t(len(rows))
        if call(model, address(rows), count, address(classes), address(scores)):
            sys.exit(library.xdpml_error().decode())
        return scores

    return predict


def generated_c(model: Any, stem: Path) -> Predictor:
    code = m2cgen.export_to_c(model)
    if isinstance(model, xgboost.XGBClassifier):
        # It writes float32 thresholds as short decimals, which in double are other numbers.
        code = re.sub(r"(input\[\d+\] [<>]=? )([-+.e\d]+)", r"\1(float)\2", code)
    command = ["cc", "-O2", "-march=native", "-shared", "-fPIC", "-fno-semantic-interposition"]
    subprocess.run(
        [*command, "-x", "c", "-", "-o", f"{stem}.so", "-lm"],
        input=(code + M2CGEN_LOOP).encode(),
        check=True,
    )
    library = ctypes.CDLL(f"{stem}.so")

    def predict(rows: Array) -> Array:
        scores = np.empty(len(rows))
        library.score_rows(address(rows), *map(ctypes.c_long, rows.shape), address(scores))
        return scores

    return predict


def race(title: str, jobs: dict[str, Callable[[], Array]], n_rows: int) -> None:
    """The first is libxdpml, and all must agree with it."""
    ours = jobs["libxdpml"]()
    for name, job in jobs.items():
        np.testing.assert_allclose(job(), ours, atol=1e-4, err_msg=name)

    print(f"\n{title}")
    times = best_times(*jobs.values(), rounds=REPEATS)
    for name, seconds in zip(jobs, times, strict=True):
        print(f"  {name:<20}{seconds / n_rows * 1e9:8.0f} ns/row{seconds / times[0]:8.1f}x")


def compare(title: str, model: Any, source: Path, own: Predictor, rows: Array) -> None:
    runs: dict[str, Callable[[], Array]] = {
        "libxdpml": partial(libxdpml(source, portable=False), rows),
        "libxdpml, portable": partial(libxdpml(source, portable=True), rows),
        "its own predictor": partial(own, rows),
        "m2cgen's C": partial(generated_c(model, source), rows.astype(np.float64)),
    }
    race(title, runs, len(rows))


def main(folder: Path) -> None:
    sys.setrecursionlimit(100_000)
    for number, (name, rows, labels) in enumerate(tables()):
        training = rows[:TRAINING_ROWS], labels[:TRAINING_ROWS]
        timed = np.ascontiguousarray(rows[TRAINING_ROWS:])
        about = f"{name}, {timed.shape[1]} features"

        # m2cgen reads a base score only if it is given.
        boosted = xgboost.XGBClassifier(n_estimators=100, base_score=0.5, n_jobs=1).fit(*training)
        boosted.save_model(source := folder / f"{number}.json")
        title = f"XGBoost {xgboost.__version__}, 100 trees of depth 6; {about}"
        compare(title, boosted, source, boosted.get_booster().inplace_predict, timed.astype("f"))

        light = lightgbm.LGBMClassifier(n_estimators=100, n_jobs=1, verbose=-1).fit(*training)
        light.booster_.save_model(source := folder / f"{number}.txt")
        title = f"LightGBM {lightgbm.__version__}, 100 trees of 31 leaves; {about}"
        compare(title, light, source, partial(light.booster_.predict, num_threads=1), timed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
