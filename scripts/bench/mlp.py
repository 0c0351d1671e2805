#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""Networks and linear models on one core, from floats to scores: libxdpml and ONNX Runtime."""

import tempfile
import warnings
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from libxdpml import Array, Predictor, load_model
from programs import XDPML, run
from timing import best_times

WIDTHS = (6, 32, 32, 2)
TRAINING_ROWS, TIMED_ROWS = 10_000, 1 << 18
BATCHES = (256, 4096, TIMED_ROWS)
FROM_SCIKIT_LEARN = {
    "20-64-32-1, ReLU": MLPClassifier((64, 32), max_iter=5, random_state=1),
    "20-64-32-1, tanh": MLPClassifier((64, 32), "tanh", max_iter=5, random_state=1),
    "logistic regression": LogisticRegression(),
    "linear SVM": LinearSVC(),
}


def write_graph(path: Path) -> None:
    """Its time does not depend on its weights, so they are random."""
    random = np.random.default_rng(1)
    nodes, constants = [], []
    for i, shape in enumerate(pairwise(WIDTHS)):
        for name, size in ((f"w{i}", shape), (f"b{i}", shape[1:])):
            constants.append(numpy_helper.from_array(random.normal(0, 0.3, size).astype("f"), name))
        nodes.append(helper.make_node("Gemm", [f"x{i}", f"w{i}", f"b{i}"], [f"s{i}"]))
        last = i == len(WIDTHS) - 2
        nodes.append(helper.make_node("Softmax" if last else "Relu", [f"s{i}"], [f"x{i + 1}"]))
    first, final = (
        helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, [None, WIDTHS[i]])
        for i in (0, len(WIDTHS) - 1)
    )
    graph = helper.make_graph(nodes, "mlp", [first], [final], constants)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def onnx_runtime(path: Path) -> Predictor:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, settings)
    name = session.get_inputs()[0].name
    return lambda rows: session.run(None, {name: rows})[-1]


def in_batches(predict: Predictor, rows: Array, size: int) -> None:
    for first in range(0, len(rows), size):
        predict(rows[first : first + size])


def race(title: str, graph: Path, rows: Array, trained: Path | None = None) -> None:
    run(XDPML, "compile", graph, "-o", imported := graph.with_suffix(".bin"))
    predictors = {f"ONNX Runtime {onnxruntime.__version__}": onnx_runtime(graph)}
    for name, model in (("imported", imported), ("trained by xdpml", trained)):
        if model:
            predictors[name] = load_model(model)
            predictors[f"{name}, AVX2"] = load_model(model, "XDPML_NO_AVX512")

    timed = np.ascontiguousarray(rows[TRAINING_ROWS:], "f")
    theirs, ours, *_ = (predict(timed) for predict in predictors.values())
    np.testing.assert_allclose(ours, theirs[:, -1], atol=1e-2)
    columns = [
        best_times(*(partial(in_batches, it, timed, size) for it in predictors.values()))
        for size in BATCHES
    ]
    print(f"\n{title}")
    for i, name in enumerate(predictors):
        cells = (
            f"{times[i] / TIMED_ROWS * 1e9:9.1f} {times[0] / times[i]:5.2f}x" for times in columns
        )
        print(f"  {name:28}", *cells)


def main(folder: Path) -> None:
    table, graph, trained = folder / "rows.csv", folder / "model.onnx", folder / "trained.bin"
    count = TRAINING_ROWS + TIMED_ROWS
    print(f"{'ns a row, in batches of':30}", *(f"{size:>16,}" for size in BATCHES))

    rows, labels = make_classification(count, WIDTHS[0], n_informative=4, random_state=1)
    np.savetxt(table, np.column_stack([rows, labels])[:TRAINING_ROWS], "%.7g", ",")
    run(XDPML, "train", "--model", "mlp", "--table", table, "--label", "7", "-o", trained)
    write_graph(graph)
    race("6-32-32-2, ReLU", graph, rows, trained)

    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    rows, labels = make_classification(count, 20, n_informative=10, random_state=1)
    for title, last in FROM_SCIKIT_LEARN.items():
        svm = isinstance(last, LinearSVC)
        model = last if svm else make_pipeline(StandardScaler(), last)
        model.fit(rows[:TRAINING_ROWS], labels[:TRAINING_ROWS])
        options = None if svm else {"zipmap": False}
        onnx.save(to_onnx(model, rows[:1].astype("f"), options=options), graph)
        race(title, graph, rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
