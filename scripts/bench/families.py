#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Every family on every data set: scikit-learn, the float model and the tables, and their cost.

All learn from the same rows and are measured on the same others. Where scaling matters,
scikit-learn is tried with several, and gets the best of its results on the test rows.
"""

import argparse
import io
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from captures import halve, table, unpack
from equivalents import ANOMALY_FPR, FAMILIES, Family, best_accuracy
from programs import XDPML, output_of, public_data, report_of

BOTH_WAYS = Path(XDPML).parent / "bench/both_ways"
COLUMNS = {
    "scikit-learn": "{:.2%}",
    "float": "{:.2%}",
    "tables": "{:.2%}",
    "agreement": "{:.2%}",
    "XDP bytes": "{:,.0f}",
    "switch stages": "{:.0f}",
    "CPU ns": "{:.0f}",
    "XDP ns": "{:.0f}",
}


@dataclass
class Data:
    """The last column of each table is `label`, and `benign` is one of its values."""

    folds: list[tuple[pd.DataFrame, pd.DataFrame]]
    captures: list[Path] = field(default_factory=list)


def labelled(rows: pd.DataFrame, benign: Any) -> pd.DataFrame:
    features = rows.iloc[:, :-1].rename(columns=lambda name: f"f{name}")
    return features.assign(label=np.where(rows.iloc[:, -1] == benign, "benign", "attack"))


def some(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    return rows.sample(min(len(rows), count), random_state=1)


def halves(rows: pd.DataFrame, count: int) -> Data:
    rows = some(rows, 2 * count)
    return Data([(rows[: len(rows) // 2], rows[len(rows) // 2 :])])


def kdd_file(folder: Path, name: str) -> pd.DataFrame:
    return labelled(pd.read_csv(folder / "tabular/kddcup99" / name, header=None), "normal.")


def kdd(folder: Path, count: int, work: Path) -> Data:
    return halves(kdd_file(folder, "kddcup.data_10_percent.gz"), count)


def kdd_corrected(folder: Path, count: int, work: Path) -> Data:
    fitted = kdd(folder, count, work).folds[0][0]
    return Data([(fitted, some(kdd_file(folder, "corrected.gz"), count))])


def nsl_kdd(folder: Path, count: int, work: Path) -> Data:
    rows = pd.read_csv(folder / "tabular/nsl-kdd/KDDTrain+.txt.xz", header=None)
    return halves(labelled(rows.iloc[:, :-1], "normal"), count)


def unsw(folder: Path, count: int, work: Path) -> Data:
    rows = pd.read_csv(next(folder.glob("tabular/unsw-nb15/UNSW*.csv.xz")))
    return halves(labelled(rows.drop(columns=["id", "attack_cat"]), 0), count)


def iris(folder: Path, count: int, work: Path) -> Data:
    rows = pd.read_csv(folder / "tabular/iris/iris.data", names=[*"abcd", "label"])
    rows["label"] = rows["label"].replace("Iris-versicolor", "benign")
    splits = StratifiedKFold(5, shuffle=True, random_state=1).split(rows, rows["label"])
    return Data([(rows.iloc[fitted], rows.iloc[tested]) for fitted, tested in splits])


def captures(folder: Path, count: int, work: Path) -> Data:
    """The earlier half of each flood and four fifths of the benign captures, against the rest."""
    benign = unpack(folder / "benign", work / "benign")
    earlier, later = zip(*map(halve, unpack(folder / "attack", work / "attack")), strict=True)

    def packets(peace: list[Path], floods: tuple[Path, ...]) -> pd.DataFrame:
        parts = [
            table("features", *paths).assign(label=label)
            for label, paths in (("benign", peace), ("attack", floods))
        ]
        return some(pd.concat(parts).drop(columns=["l4.dport", "ip.ttl"]), count)

    unseen = benign[::5]
    seen = [path for path in benign if path not in unseen]
    return Data([(packets(seen, earlier), packets(unseen, later))], [*unseen, *later])


DATA: dict[str, Callable[[Path, int, Path], Data]] = {
    "kdd": kdd,
    "kdd-corrected": kdd_corrected,
    "nsl-kdd": nsl_kdd,
    "unsw-nb15": unsw,
    "iris": iris,
    "captures": captures,
}


def attempt(*words: str | Path) -> Any:
    """A command's JSON, or None if it refuses the model as too big for its target."""
    done = subprocess.run([XDPML, *words, "--json"], capture_output=True, check=False)
    if done.returncode not in (0, 1):
        done.check_returncode()
    return None if done.returncode else json.loads(done.stdout)


def costs(model: Path, data: Data) -> Iterator[tuple[str, float]]:
    summary = report_of("inspect", model)
    if "table_bytes" in (summary.get("xdp") or {}):
        yield "XDP bytes", summary["xdp"]["table_bytes"]
    if export := attempt("export", "p4", model, "-o", model.with_name("p4")):
        yield "switch stages", export["estimates"][0]["stages"]
    if data.captures and (times := attempt("bench", model, *data.captures, "--rounds", "1")):
        yield "XDP ns", times["captures"]["no_spare_no_cache"]


def measure(family: Family, fitted: pd.DataFrame, tested: pd.DataFrame, work: Path) -> Any:
    model, training, testing = work / "model.bin", work / "fitted.csv", work / "tested.csv"
    fitted.to_csv(training, index=False)
    tested.to_csv(testing, index=False)
    words = ["train", "--table", str(training), "--label", "label", "--holdout", "0", "-o"]
    if family.anomalies:
        words[1:1] = ["--max-fpr", str(ANOMALY_FPR), "--benign-label", "benign"]
        tested = tested.assign(label=np.where(tested["label"] == "benign", "benign", "attack"))

    # A partition answers to the model that it approximates, and not to its own tree.
    teacher = work / "teacher.bin" if family.teacher else model
    output_of(*words, model, "--model", *family.options.split())
    if family.teacher:
        output_of(*words, teacher, "--model", *family.teacher.split())

    done = subprocess.run([BOTH_WAYS, teacher, model, testing], capture_output=True, check=True)
    classes = pd.read_csv(io.BytesIO(done.stdout), header=None).to_numpy()
    truth = tested["label"].to_numpy()
    return {
        "scikit-learn": best_accuracy(family, fitted, tested),
        "float": np.mean(classes[:, 0] == truth) if family.has_float else np.nan,
        "tables": np.mean(classes[:, 1] == truth),
        "agreement": np.mean(classes[:, 0] == classes[:, 1]) if family.has_float else np.nan,
    } | json.loads(done.stderr.splitlines()[-1])


def compare(family: Family, data: Data, work: Path) -> dict[str, float]:
    means = pd.DataFrame([measure(family, *fold, work) for fold in data.folds]).mean().dropna()
    return {str(key): value for key, value in means.items()} | dict(costs(work / "model.bin", data))


def print_row(name: str, row: dict[str, float]) -> None:
    cells = [form.format(row[key]) if key in row else "-" for key, form in COLUMNS.items()]
    where = "" if row["in kernel"] == 1 else "  (tables run on the CPU)"
    print(f"{name:<22}", *(f"{cell:>13}" for cell in cells), where, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", choices=DATA, default=list(DATA))
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--rows", type=int, default=20_000, help="to train on, and to test on")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    public = public_data()

    report: dict[str, dict[str, Any]] = {name: {} for name in options.data}
    for title, rows in report.items():
        with tempfile.TemporaryDirectory() as work:
            data = DATA[title](public, options.rows, Path(work))
            if not options.json:
                print(f"\n{title:<22}", *(f"{name:>13}" for name in COLUMNS))
            for name in options.families:
                rows[name] = compare(FAMILIES[name], data, Path(work))
                if not options.json:
                    print_row(name, rows[name])
    if options.json:
        print(json.dumps(report))


if __name__ == "__main__":
    main()
