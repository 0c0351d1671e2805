#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Whether the instructions that a budget counts rank models as their times in XDP do."""

import argparse
import os
import tempfile
from pathlib import Path

from scipy.stats import kendalltau, spearmanr

from captures import unpack
from fitting import Words, instructions
from programs import output_of, public_data, report_of

MODELS = (
    "tree --depth 3",
    "tree --depth 8",
    "tree --leaves 600",
    "knn",
    "forest --trees 4 --leaves 16",
    "forest --trees 16",
    "forest --trees 64",
    "boost --trees 8 --depth 4",
    "boost --trees 40",
    "boost --trees 100",
    "boost --trees 200",
    "iforest --trees 25",
    "svm --mapping tables",
    "svm --kernel rbf --landmarks 16 --mapping tables",
    "bayes --mapping tables",
    "kmeans --clusters 8 --starts 1 --mapping tables",
    "kmeans --clusters 64 --starts 1 --mapping tables",
    "mlp --layers 8 --epochs 2",
    "mlp --layers 32,32 --epochs 2",
    "bnn --epochs 2",
)
TRAFFIC = ("captures", "random")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", default="5")
    rounds = parser.parse_args().rounds
    if os.geteuid():
        print("skipped: needs root")
        return
    data = public_data()
    costs: list[int] = []
    times: dict[str, list[float]] = {traffic: [] for traffic in TRAFFIC}
    print(f"{'ns a packet, with no cache':50} {'instructions':>12} {'captures':>9} {'random':>9}")
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        benign = unpack(data / "benign", Path("benign"))[::4]
        attack = unpack(data / "attack", Path("attack"))
        # So loose a rate that every model catches something, and is written.
        inputs: Words = ("--benign", *benign, "--attack", *attack, "--max-fpr", "20%")
        for model in MODELS:
            output_of(
                "train", "--model", *model.split(), *inputs, "--holdout", "0", "-o", "model.bin"
            )
            found = report_of("bench", "model.bin", *benign, *attack, "--rounds", rounds)
            costs.append(instructions("model.bin"))
            for traffic in TRAFFIC:
                times[traffic].append(found[traffic]["no_spare_no_cache"])
            figures = (f"{times[traffic][-1]:9.1f}" for traffic in TRAFFIC)
            print(f"{model:50} {costs[-1]:12}", *figures, flush=True)
    for name, measure in ("Spearman's rho", spearmanr), ("Kendall's tau", kendalltau):
        print(f"{name:63}", *(f"{measure(costs, times[t]).statistic:9.3f}" for t in TRAFFIC))


if __name__ == "__main__":
    main()
