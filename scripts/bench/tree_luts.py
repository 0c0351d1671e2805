#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""LUTs for the same XGBoost model, from TreeLUT and from `export verilog`, under the same Yosys.

$TREELUT names a checkout of github.com/kiabuzz/TreeLUT. It gets the fewest bits for a leaf that
keep it within 0.1 points of XGBoost. xdpml gets those very leaves, and then the fewest leaves of
its own that are as accurate as the worse of the two. Choices are made on validation packets, and
the accuracy printed is that on others.
"""

import contextlib
import importlib
import io
import itertools
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import pandas as pd
import xgboost

from captures import table
from markup import print_row, print_titles
from programs import XDPML, public_data, report_of, run
from synthesis import area, export

FORESTS = [(20, 4), (40, 5), (100, 6)]
ROWS_A_CLASS = 5000
FEATURE_BITS = 16
LEAF_BITS = range(2, 9)
SHARES_OF_LEAVES = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1)
PIPELINES = ([0, 0, 0], [0, 1, 1], [1, 1, 1])


def packets(data: Path, kind: str) -> list[pd.DataFrame]:
    """To train, validate and test: floods are split by time, and benign traffic by capture."""
    rows = table("features", "--with", "file", *sorted((data / kind).glob("*.xz")))
    rows = rows.drop(columns=["l4.dport", "ip.ttl"])
    files = rows.groupby("file")
    part = files.cumcount() * 3 // files["file"].transform("size")
    part = part if kind == "attack" else files.ngroup() % 3
    rows = rows.drop(columns="file").assign(label=kind)
    return [rows[part == i].sample(ROWS_A_CLASS, random_state=1) for i in range(3)]


def accuracy(model: Any, rows: pd.DataFrame) -> float:
    found = model.predict(rows.drop(columns="label").to_numpy()).ravel()
    return float((found == (rows["label"] == "attack")).mean())


def convert(forest: Any, bits: int, pipeline: list[int]) -> Any:
    """TreeLUT cannot read the brackets that XGBoost now puts around the base score."""
    config = json.dumps({"learner": {"learner_model_param": {"base_score": forest.base_score}}})
    with mock.patch.object(xgboost.Booster, "save_config", return_value=config):
        treelut = importlib.import_module("treelut")
        model = treelut.TreeLUTClassifier(forest, FEATURE_BITS, bits, pipeline)
    model.convert()
    return model


def treelut_luts(forest: Any, bits: int, pipeline: list[int], widths: list[int]) -> int:
    """With the comparison that it leaves to its user, and no more input bits than xdpml gets."""
    model, folder = convert(forest, bits, pipeline), Path("TreeLUT/verilog")
    with contextlib.redirect_stdout(io.StringIO()):
        model.verilog()
    mask = sum((1 << width) - 1 << FEATURE_BITS * i for i, width in enumerate(widths))
    total, clock = FEATURE_BITS * len(widths), ".clk(clk), " * any(pipeline)
    (folder / "top.v").write_text(f"""
        module top(input wire clk, input wire [{total - 1}:0] i, output wire attack);
          wire [{model._sum_bit_length - 1}:0] sum;
          TreeLUT trees({clock}.i(i & {total}'h{mask:x}), .o(sum));
          assign attack = sum >= {model._threshold};
        endmodule""")
    return area(folder, "top")["LUTs"]


def save_as_rounded_by(rival: Any) -> None:
    """An XGBoost file that decides every packet as TreeLUT's circuit does."""
    saved = json.loads(Path("forest.json").read_text())
    trees = saved["learner"]["gradient_booster"]["model"]["trees"]
    for i, (tree, nodes) in enumerate(zip(trees, rival._treelut_model, strict=True)):
        for number, node in nodes.items():
            if node["type"] == "leaf":
                tree["split_conditions"][number] = node["value"] - (rival._threshold - 0.5) * (
                    i == 0
                )
    Path("rounded.json").write_text(json.dumps(saved))


def xdpml_accuracy(names: list[str], source: list[str], part: str) -> float:
    naming = ["--names", ",".join(names), "--classes", "benign,attack"]
    run(XDPML, "compile", *source, *naming, "-o", "model.bin")
    return float(report_of("eval", "model.bin", "--table", part, "--label", "label")["accuracy"])


def xdpml_luts() -> int:
    """With the handshakes, and like TreeLUT's with only the class."""
    bits = sum(field["bits"] for field in export(Path("model.bin"), Path("out"))["inputs"])
    Path("out/top.v").write_text(f"""
        module top(input wire clk, rst_n, i_valid, o_ready, input wire [{bits - 1}:0] i,
                   output wire i_ready, o_valid, output wire [15:0] o);
          xdpml_core core(clk, rst_n, i, i_valid, i_ready, o, , o_valid, o_ready);
        endmodule""")
    return area(Path("out"), "top")["LUTs"]


def input_widths(names: list[str]) -> list[int]:
    xdpml_accuracy(names, ["forest.json"], "test")
    export(Path("model.bin"), Path("out"))
    inputs = json.loads(Path("out/inputs.json").read_text())["inputs"]
    widths = {field["name"]: field["highest_key"].bit_length() for field in inputs}
    return [widths.get(name, FEATURE_BITS) for name in names]


def compare(trees: int, depth: int, parts: list[pd.DataFrame]) -> None:
    train, validation, test = parts
    names, title = list(train.columns[:-1]), f"{trees} trees of depth {depth}"
    forest = xgboost.XGBClassifier(n_estimators=trees, max_depth=depth, base_score=0.5, n_jobs=1)
    forest.fit(train[names].to_numpy(), train["label"] == "attack").save_model("forest.json")
    floor = accuracy(forest, validation) - 0.001
    bits = next(n for n in LEAF_BITS if accuracy(convert(forest, n, [0] * 3), validation) >= floor)
    rival, widths = convert(forest, bits, [0] * 3), input_widths(names)

    print_titles(title, "accuracy", "LUTs")
    print_row("XGBoost", f"{accuracy(forest, test):.2%}", "")
    for pipeline in PIPELINES:
        luts = treelut_luts(forest, bits, pipeline, widths)
        print_row(
            f"TreeLUT, {bits} bits, pipeline {pipeline}", f"{accuracy(rival, test):.2%}", luts
        )

    save_as_rounded_by(rival)
    reached = xdpml_accuracy(names, ["rounded.json"], "test")
    print_row("xdpml, the leaves as TreeLUT rounds them", f"{reached:.2%}", xdpml_luts())

    goal = min(accuracy(rival, validation), accuracy(forest, validation))
    leaves = sum(tree.count("leaf") for tree in forest.get_booster().get_dump())
    for share, n in itertools.product(SHARES_OF_LEAVES, range(2, bits + 3)):
        options = ["--leaves", str(max(trees, round(share * leaves))), "--leaf-bits", str(n)]
        if xdpml_accuracy(names, ["forest.json", *options], "validation") >= goal:
            reached = xdpml_accuracy(names, ["forest.json", *options], "test")
            print_row(" ".join(["xdpml", *options]), f"{reached:.2%}", xdpml_luts())
            return
    print_row("xdpml --leaves --leaf-bits", "none is as accurate", "")


def main() -> None:
    if "TREELUT" not in os.environ:
        print("skipped: TREELUT is not set")
        return
    sys.path.insert(0, str(Path(os.environ["TREELUT"], "src").resolve()))
    data = public_data()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        pairs = zip(packets(data, "benign"), packets(data, "attack"), strict=True)
        parts = [pd.concat(pair) for pair in pairs]
        parts[1].to_csv("validation", index=False)
        parts[2].to_csv("test", index=False)
        for trees, depth in FORESTS:
            compare(trees, depth, parts)


if __name__ == "__main__":
    main()
