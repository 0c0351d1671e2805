#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Recall on the later half of each flood and false positives on unseen benign captures.

Five times over, xdpml and XGBoost learn from the earlier halves and four fifths of the benign
captures. Both get the same features and are measured on the same packets.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from captures import FOLDS, halve, table, unpack
from programs import public_data, report_of

LIBRARIES = ("xdpml", "xgboost")


def names(paths: list[Path]) -> list[str]:
    return list(map(str, paths))


def xgboost_flags(fitted: pd.DataFrame, tested: pd.DataFrame, features: list[str]) -> Any:
    """Its defaults are 100 trees of depth 6, as ours are."""
    model = xgboost.XGBClassifier(n_jobs=1).fit(fitted[features], fitted["attack"])
    return model.predict(tested[features]) == 1


def changed_by_rewriting(model: Path, benign: pd.DataFrame, floods: pd.DataFrame) -> int:
    """How many benign packets change class with the floods' usual port and TTL."""
    rewritten = model.with_suffix(".csv")
    usual = {name: floods[name].mode()[0] for name in ("l4.dport", "ip.ttl")}
    benign.assign(**usual).to_csv(rewritten, index=False)
    flagged = table("predict", model, rewritten)["class"] == "attack"
    return int((flagged.to_numpy() != benign["xdpml"].to_numpy()).sum())


def measure(data: Path, work: Path, kind: str, split: int) -> dict[str, Any]:
    benign = unpack(data / "benign", work / "benign")
    halves = [halve(flood) for flood in unpack(data / "attack", work / "attack")]
    earlier, later = [half[0] for half in halves], [half[1] for half in halves]
    if split:
        random.Random(split).shuffle(benign)
    packets = table("features", "--with", "file,malformed", *benign, *earlier, *later)
    packets["attack"] = ~packets["file"].isin(names(benign))
    model = work / "model.bin"
    folds, changed = [], 0

    for fold in range(FOLDS):
        unseen = benign[fold::FOLDS]
        seen = [path for path in benign if path not in unseen]
        inputs = ("--benign", *names(seen), "--attack", *names(earlier))
        features = report_of("train", "--model", kind, *inputs, "-o", model)["features"]
        tested = packets[packets["file"].isin(names(unseen + later))].assign(
            xdpml=(table("predict", model, *unseen, *later)["class"] == "attack").to_numpy()
        )
        tested = tested[tested["malformed"] == 0].copy()
        fitted = packets[packets["file"].isin(names(seen + earlier)) & (packets["malformed"] == 0)]
        tested["xgboost"] = xgboost_flags(fitted, tested, features)
        changed += changed_by_rewriting(model, tested[~tested["attack"]], tested[tested["attack"]])
        folds.append(tested)

    floods = pd.concat(fold[fold["attack"]] for fold in folds)
    report: dict[str, Any] = {"changed_by_rewriting": changed}
    for library in LIBRARIES:
        rates = [fold.loc[~fold["attack"], library].mean() for fold in folds]
        by_file = floods.groupby("file")[library].mean()
        report[library] = {
            "floods": {Path(str(path)).stem: recall for path, recall in by_file.items()},
            "recall": floods[library].mean(),
            "folds": rates,
            "false_positive_rate": np.mean(rates),
        }
    return report


def print_report(report: dict[str, Any]) -> None:
    def line(title: str, *keys: str | int) -> None:
        values = [report[library] for library in LIBRARIES]
        for key in keys:
            values = [value[key] for value in values]
        print(f"{title:56}", *(f"{value:9.3%}" for value in values))

    print(f"{'':56}", *(f"{library:>9}" for library in LIBRARIES))
    for flood in report["xdpml"]["floods"]:
        line(flood, "floods", flood)
    line("recall over all later halves", "recall")
    for fold in range(FOLDS):
        line(f"false positives, fold {fold + 1}", "folds", fold)
    line("false positives, mean", "false_positive_rate")
    print("benign packets that change class with a victim's port and TTL:", end=" ")
    print(report["changed_by_rewriting"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="boost")
    parser.add_argument("--split", type=int, default=0, help="a seed for other folds")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        report = measure(public_data(), Path(work), options.model, options.split)
    if options.json:
        print(json.dumps(report))
    else:
        print_report(report)


if __name__ == "__main__":
    main()
