#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Table entries and stages for the same forests, from Planter and from `export p4 --arch tna`.

$PLANTER names a checkout of github.com/In-Network-Machine-Learning/Planter. Its own Type_EB
generators train each forest and make their tables, and that very forest goes to xdpml.
"""

import contextlib
import importlib
import io
import json
import os
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import skl2onnx

from captures import table
from programs import XDPML, public_data, report_of, run

FEATURES = ["ip.len", "ip.proto", "l4.sport", "tcp.flags", "tcp.window"]
ROWS_A_CLASS = 10_000
# Planter's folder, trees and depth. The first of each kind is Planter's default.
FORESTS = [("RF", 5, 4), ("RF", 5, 6), ("RF", 9, 5), ("XGB", 6, 4), ("XGB", 4, 6), ("DT", 1, 4)]
FORESTS += [("DT", 1, 8)]
STYLES = {"class": [], "with margins": ["--annotate"], "by codes": ["--trees", "codes"]}


def packets(data: Path, kind: str) -> pd.DataFrame:
    rows = table("features", *sorted((data / kind).glob("*.xz")))
    return rows[FEATURES].sample(ROWS_A_CLASS, random_state=1)


def series_item(series: Any, key: Any, original: Any = pd.Series.__getitem__) -> Any:
    """Planter indexes by position, as pandas once allowed."""
    return series.iloc[0] if isinstance(key, int) and key == 0 else original(series, key)


def quick_max(*items: Any, key: Any = None) -> Any:
    """Planter finds a list's commonest item in quadratic time. This asks once for each item."""
    if key:
        return max({str(item): item for item in items[0]}.values(), key=key)
    return max(*items)


def run_planter(kind: str, trees: int, depth: int, rows: pd.DataFrame) -> tuple[Any, int]:
    """The forest that it trained, and its entries by its own count. Works in the current folder."""
    generator = importlib.import_module(f"src.models.{kind}.Type_EB.table_generator")
    for folder in ("src/configs", "src/temp", "src/logs", "Tables"):
        os.makedirs(folder, exist_ok=True)
    config = {
        "directory config": {"work": "."},
        "data config": {"number of features": len(FEATURES)},
        "model config": {},
        "timer log": {},
    }
    Path("src/configs/Planter_config.json").write_text(json.dumps(config))
    labels = np.repeat([0, 1], ROWS_A_CLASS)
    answers = [str(trees), str(depth), "1000"][kind == "DT" :]
    trained = []

    def keeping(train: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            trained.append(train(*arguments, **options))
            return trained[-1]

        return call

    owner, name = {
        "RF": (generator, "RandomForestClassifier"),
        "DT": (generator, "DecisionTreeClassifier"),
        "XGB": (getattr(generator, "xgb", None), "train"),
    }[kind]
    np.random.seed(1)
    with (
        mock.patch("builtins.input", side_effect=answers),
        mock.patch.object(owner, name, keeping(getattr(owner, name))),
        mock.patch.object(generator, "max", quick_max, create=True),
        mock.patch("src.functions.Range_to_TCAM_Top_Down.max", quick_max, create=True),
        mock.patch.object(pd.Series, "__getitem__", series_item),
        contextlib.redirect_stdout(io.StringIO()) as printed,
    ):
        generator.run_model(rows.copy(), labels, rows.copy(), labels, FEATURES)
        generator.resource_prediction()
    return trained[0], sum(int(line.split()[-1]) for line in printed.getvalue().splitlines()[-2:])


def run_xdpml(forest: Any, options: list[str]) -> str:
    if hasattr(forest, "save_model"):
        source = Path("forest.json")
        forest.feature_names = None
        forest.save_model(source)
    else:
        source = Path("forest.onnx")
        example = np.zeros((1, len(FEATURES)), np.float32)
        source.write_bytes(skl2onnx.to_onnx(forest, example).SerializeToString())
    names = ["--names", ",".join(FEATURES), "--classes", "benign,attack"]
    run(XDPML, "compile", source, *names, "-o", "model.bin")
    export = "export", "p4", "model.bin", "--arch", "tna", *options, "-o", "out"
    (cost,) = report_of(*export)["estimates"]
    return f"{cost['entries']:>12,} {cost['stages']:>6}"


def main() -> None:
    if not os.environ.get("PLANTER"):
        print("skipped: PLANTER is not set")
        return
    sys.path.insert(0, str(Path(os.environ["PLANTER"]).resolve()))
    # Planter imports these to draw with, and draws nothing here.
    for module in ("matplotlib", "matplotlib.pyplot", "seaborn", "IPython.display", "pydotplus"):
        sys.modules[module] = mock.MagicMock()
    warnings.simplefilter("ignore")
    data = public_data()
    rows = pd.concat([packets(data, "benign"), packets(data, "attack")], ignore_index=True)

    print("kind trees depth", *(f"{name:>12} stages" for name in ("Planter", *STYLES)))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for kind, trees, depth in FORESTS:
            forest, entries = run_planter(kind, trees, depth, rows)
            # Features, then trees, then for a forest the decision.
            theirs = f"{entries:>12,} {2 + (kind != 'DT'):>6}"
            ours = [run_xdpml(forest, options) for options in STYLES.values()]
            print(f"{kind:4} {trees:5} {depth:5}", theirs, *ours, flush=True)


if __name__ == "__main__":
    main()
