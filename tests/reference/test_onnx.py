# SPDX-License-Identifier: BSD-2-Clause
"""ONNX files give the scores of ONNX Runtime, and the labels of scikit-learn."""

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from differential import (
    PACKET_LIMITS,
    PACKET_NAMES,
    WIDTH,
    labels,
    packet_rows,
    probes,
    training_rows,
)
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from skl2onnx.sklapi import CastTransformer
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore")

FEW = {"n_estimators": 6, "max_depth": 5, "random_state": 1}
TREES = [
    (tree.DecisionTreeClassifier(random_state=1), 2),
    (tree.DecisionTreeRegressor(max_depth=8, random_state=1), "real"),
    (ensemble.RandomForestClassifier(**FEW), 2),
    (ensemble.RandomForestClassifier(**FEW), 4),
    (ensemble.ExtraTreesClassifier(**FEW), 3),
    (ensemble.RandomForestRegressor(**FEW), "real"),
    (ensemble.GradientBoostingClassifier(**FEW), 2),
    (ensemble.GradientBoostingClassifier(**FEW), 3),
    (ensemble.GradientBoostingRegressor(**FEW), "real"),
]
LINEAR = [
    *((linear_model.LogisticRegression(), kind, scaled) for kind in (2, 5) for scaled in (0, 1)),
    (linear_model.LogisticRegression(solver="liblinear", fit_intercept=False), 2, False),
    *((linear_model.SGDClassifier(random_state=1), kind, True) for kind in (2, 3)),
    (linear_model.SGDClassifier(loss="log_loss", random_state=1), 2, True),
    (linear_model.PoissonRegressor(), "positive", False),
    (svm.LinearSVC(), 2, False),
    (svm.LinearSVC(), 3, False),
    (linear_model.LinearRegression(), "real", False),
    (linear_model.Ridge(), "positive", True),
    (linear_model.Lasso(alpha=50), "real", True),
]
SCALERS = [
    preprocessing.StandardScaler(),
    preprocessing.RobustScaler(),
    preprocessing.MinMaxScaler(),
    preprocessing.MaxAbsScaler(),
]


def export(model, rows, folder, **options):
    path = folder / "model.onnx"
    onnx.save(to_onnx(model, rows[:1], **options), path)
    return path


def run(path, rows):
    """The scores: the last output, with a column for each class."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(path, settings)
    inputs = session.get_inputs()
    kind = {"tensor(float)": "f", "tensor(double)": "d", "tensor(int64)": "q"}[inputs[0].type]
    parts = np.hsplit(np.asarray(rows, kind), len(inputs))
    scores = session.run(None, {it.name: part for it, part in zip(inputs, parts, strict=True)})[-1]
    return [list(row.values()) for row in scores] if isinstance(scores, list) else scores


def thresholds(path):
    for node in onnx.load(path).graph.node:
        given = {it.name: helper.get_attribute_value(it) for it in node.attribute}
        yield from zip(
            given.get("nodes_featureids", []), given.get("nodes_values", []), strict=True
        )


@pytest.mark.parametrize(("model", "kind"), TREES, ids=lambda case: str(case).split("(")[0])
def test_trees(compare, tmp_path, model, kind):
    rows, signal = training_rows(1, gaps=False)
    source = export(model.fit(rows, labels(kind, signal)), rows.astype("f"), tmp_path)
    compare.compile(source)
    rows = probes(rows, thresholds(source), (np.nan, np.inf, -np.inf))
    compare.check(rows, run(source, rows))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_forests_ties_go_as_in_scikit_learn(compare, tmp_path, n_classes):
    rows, signal = training_rows(2, gaps=False)
    names = np.array(["attack", "benign", "scan"])[labels(n_classes, signal)]
    model = ensemble.RandomForestClassifier(10, random_state=1).fit(rows[:150], names[:150])
    compare.compile(export(model, rows.astype("f"), tmp_path))
    shares = np.sort(model.predict_proba(rows))
    assert (shares[:, -1] == shares[:, -2]).any()
    got = compare.check(rows, model.predict_proba(rows), model.classes_)
    assert list(got["class"]) == list(model.predict(rows))


@pytest.mark.parametrize("precision", ["f", "d"])
@pytest.mark.parametrize("scaler", SCALERS, ids=str)
def test_a_scaler_rounds_as_in_onnx_runtime(compare, tmp_path, scaler, precision):
    rows, signal = training_rows(3, gaps=False)
    model = make_pipeline(scaler, tree.DecisionTreeRegressor(max_depth=6, random_state=1))
    source = export(
        model.fit(rows, signal + 9),
        rows.astype(precision),
        tmp_path,
        final_types=[("out", FloatTensorType([None, 1]))],
    )
    compare.compile(source)
    splits = model[-1].tree_
    inner = splits.feature >= 0
    unscaled = scaler.inverse_transform(np.repeat(splits.threshold[inner, None], WIDTH, 1))
    rows = probes(
        rows, [(f, row[f]) for f, row in zip(splits.feature[inner], unscaled, strict=True)], reach=4
    )
    compare.check(rows, run(source, rows))


@pytest.mark.parametrize("cast", [None, np.float32, np.float64])
def test_integer_inputs(compare, tmp_path, cast):
    rows = 2**24 + np.arange(400).reshape(-1, 1)
    model = tree.DecisionTreeRegressor(random_state=1).fit(rows, np.sin(rows[:, 0]) + 2)
    model = make_pipeline(CastTransformer(dtype=cast).fit(rows), model) if cast else model
    source = export(model, rows, tmp_path, final_types=[("out", FloatTensorType([None, 1]))])
    compare.compile(source)
    compare.check(rows, run(source, rows))


def test_named_inputs_imputing_and_chosen_columns(compare, tmp_path):
    rows, signal = training_rows(4)
    rows = pd.DataFrame(rows, columns=list("abcdef")).astype("f")
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), preprocessing.StandardScaler()), ["d", "a", "b"]),
        ("passthrough", ["f", "e"]),
        (SimpleImputer(strategy="median"), ["c"]),
    )
    model = make_pipeline(columns, ensemble.RandomForestClassifier(**FEW)).fit(
        rows, labels(3, signal)
    )
    source = export(model, rows, tmp_path)
    compare.compile(source)
    compare.check(rows.iloc[:, ::-1], run(source, rows))


@pytest.mark.parametrize(
    ("model", "kind", "scaled"), LINEAR, ids=lambda case: str(case).split("(")[0]
)
def test_linear_models(compare, tmp_path, model, kind, scaled):
    rows, signal = training_rows(5, gaps=False)
    rows[:, 2] = (rows[:, 2] - 2**24) * (1e5 if scaled else 1e-2)
    if scaled:
        model = make_pipeline(preprocessing.StandardScaler(), model)
    source = export(model.fit(rows, labels(kind, signal)), rows.astype("f"), tmp_path)
    compare.compile(source)
    rows = np.concatenate([rows, rows[:100] * 20, rows[:100] / 1e4])
    compare.check(rows, run(source, rows))
    if isinstance(kind, int):
        assert compare.xdpml.json("inspect", compare.model)["score"]["error"] < 1e-4


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_linear_model_in_double_precision(compare, tmp_path, n_classes):
    rows, signal = training_rows(6, gaps=False)
    rows = np.delete(rows, 2, axis=1)
    model = linear_model.LogisticRegression().fit(
        rows, np.array(["x", "y", "z"])[labels(n_classes, signal)]
    )
    compare.compile(export(model, rows, tmp_path))
    compare.check(rows, model.predict_proba(rows), model.classes_)


def test_a_linear_model_of_packets(compare, tmp_path):
    rows, signal = packet_rows(6)
    model = make_pipeline(preprocessing.StandardScaler(), linear_model.LogisticRegression())
    source = export(model.fit(rows.to_numpy(), labels(3, signal)), rows.to_numpy("f"), tmp_path)
    assert compare.compile(source, "--names", ",".join(PACKET_NAMES))["reads_packets"]
    compare.check(rows, run(source, rows))


def test_a_linear_model_refuses_values_that_it_cannot_weigh(compare, tmp_path):
    rows, signal = training_rows(7, gaps=False)
    compare.compile(
        export(linear_model.Ridge().fit(rows[:, :2], signal), rows[:, :2].astype("f"), tmp_path)
    )
    for cell, fault in [("1e30", "further from 0"), ("-inf", "further from 0"), ("NaN", "missing")]:
        message = compare.xdpml.error("predict", compare.model, "-", input=f"1,2\n3,{cell}\n")
        assert ":2: column 2" in message
        assert fault in message


def save_node(folder, node, opset, kind=onnx.TensorProto.FLOAT):
    rows = helper.make_tensor_value_info("rows", kind, [None, 3])
    graph = helper.make_graph(
        [node], "trees", [rows], [helper.make_tensor_value_info("out", kind, None)]
    )
    opsets = [helper.make_opsetid("ai.onnx.ml", opset), helper.make_opsetid("", 21)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), folder / "model.onnx")
    return folder / "model.onnx"


def random_branches(random, n_modes, n_trees=6, size=7):
    """Full trees: node i has children 2i + 1 and 2i + 2, which from `size` on are leaves."""
    count = n_trees * size
    return pd.DataFrame(
        {
            "tree": np.arange(count) // size,
            "node": np.arange(count) % size,
            "mode": random.integers(n_modes, size=count),
            "feature": random.integers(3, size=count),
            "value": random.integers(-3, 4, count) * 0.1,
            "missing": random.integers(2, size=count),
        }
    )


def grid():
    return probes(np.zeros((1, 3)), [(i, step * 0.1) for i in range(3) for step in range(-3, 4)])


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE"])
def test_every_mode(compare, tmp_path, aggregate):
    random = np.random.default_rng(8)
    nodes = random_branches(random, 6, size=15)
    modes = np.array([f"BRANCH_{mode}" for mode in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")])
    is_leaf = nodes.node >= 7
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["rows"],
        ["out"],
        domain="ai.onnx.ml",
        n_targets=1,
        aggregate_function=aggregate,
        base_values=[40.0],
        nodes_treeids=nodes.tree,
        nodes_nodeids=nodes.node,
        nodes_featureids=nodes.feature,
        nodes_modes=np.where(is_leaf, "LEAF", modes[nodes["mode"]]).tolist(),
        nodes_values=nodes.value,
        nodes_truenodeids=(2 * nodes.node + 1) * ~is_leaf,
        nodes_falsenodeids=(2 * nodes.node + 2) * ~is_leaf,
        nodes_missing_value_tracks_true=nodes.missing,
        target_treeids=nodes.tree[is_leaf],
        target_nodeids=nodes.node[is_leaf],
        target_ids=[0] * is_leaf.sum(),
        target_weights=random.normal(size=is_leaf.sum()),
    )
    source = save_node(tmp_path, node, 3)
    compare.compile(source)
    compare.check(grid(), run(source, grid()))


@pytest.mark.parametrize(
    ("precision", "n_targets", "aggregate"), [("f", 1, 1), ("d", 1, 0), ("f", 3, 1)]
)
def test_opset_5(compare, tmp_path, precision, n_targets, aggregate):
    """ONNX Runtime 1.24 departs from the standard in two ways, which this keeps clear of."""
    random = np.random.default_rng(9)
    nodes = random_branches(random, 7)
    members = [[2, -1, round(value * 5), np.nan] for value in nodes.value[nodes["mode"] == 6]]
    # It truncates a value before it looks for it in a set.
    nodes.loc[nodes["mode"] == 6, "feature"] = 2
    rows = grid()
    rows[:, 2] = np.floor(rows[:, 2].clip(-9, 9))
    has_leaves = nodes.node >= 3
    first_child = 2 * nodes.node + np.where(has_leaves, nodes.tree * 8 - 6, nodes.tree * 7 + 1)
    targets, weights = random.integers(n_targets, size=48), random.random(48)

    def tensor(values, kind=precision):
        return numpy_helper.from_array(np.array(values, kind).ravel())

    def save(transform):
        node = helper.make_node(
            "TreeEnsemble",
            ["rows"],
            ["out"],
            domain="ai.onnx.ml",
            n_targets=n_targets,
            aggregate_function=aggregate,
            post_transform=transform,
            tree_roots=range(0, len(nodes), 7),
            nodes_featureids=nodes.feature,
            nodes_modes=tensor(nodes["mode"], np.uint8),
            nodes_splits=tensor(nodes.value),
            membership_values=tensor(members),
            nodes_truenodeids=first_child,
            nodes_falsenodeids=first_child + 1,
            nodes_trueleafs=has_leaves * 1,
            nodes_falseleafs=has_leaves * 1,
            nodes_missing_value_tracks_true=nodes.missing,
            leaf_targetids=targets,
            leaf_weights=tensor(weights),
        )
        return save_node(tmp_path, node, 5, helper.np_dtype_to_tensor_dtype(np.dtype(precision)))

    # It swaps the numbers of SOFTMAX and LOGISTIC.
    sums = run(save(transform=0), rows)
    compare.compile(save(transform=int(n_targets > 1)))
    compare.check(
        rows, np.exp(sums) / np.exp(sums).sum(1, keepdims=True) if n_targets > 1 else sums
    )


@pytest.mark.parametrize(("n_classes", "packets"), [(2, False), (3, False), (5, False), (4, True)])
def test_one_against_one_svm(compare, tmp_path, n_classes, packets):
    rows, signal = packet_rows(5, 200) if packets else training_rows(5, gaps=False, count=200)
    values = np.array(rows, float)
    values[:, 2] -= 0 if packets else 2**24
    model = make_pipeline(preprocessing.StandardScaler(), svm.SVC(kernel="linear"))
    model.fit(values, labels(n_classes, signal))
    names = ["--names", ",".join(PACKET_NAMES)] if packets else []
    source = export(model, values.astype("f"), tmp_path)
    said = compare.xdpml("compile", source, *names, "-o", compare.model).stdout
    assert "a linear model" in said
    got = compare.predict(rows if packets else values)
    assert got["class"].astype(int).tolist() == model.predict(values).tolist()
    assert got["class"].nunique() == n_classes
    if n_classes == 2:
        np.testing.assert_allclose(got["score"], model.decision_function(values), atol=1e-4)


def test_linear_svr(compare, tmp_path):
    """Against scikit-learn, since ONNX Runtime sums hundreds of vectors in float32."""
    rows, signal = training_rows(5, gaps=False, count=200)
    rows = rows[:, :2].astype("f")
    model = svm.SVR(kernel="linear").fit(rows, signal + 9)
    compare.compile(export(model, rows, tmp_path))
    compare.check(rows, model.predict(rows))


@pytest.mark.parametrize(
    ("activation", "kind"),
    [("relu", 2), ("relu", 4), ("relu", "real"), ("tanh", 3), ("logistic", 2)],
)
def test_networks_from_scikit_learn(compare, tmp_path, activation, kind):
    rows, signal = training_rows(12, gaps=False, count=200)
    network = (MLPRegressor if kind == "real" else MLPClassifier)(
        hidden_layer_sizes=(16, 8),
        activation=activation,
        max_iter=40,
        learning_rate_init=0.02,
        random_state=1,
    )
    model = make_pipeline(preprocessing.StandardScaler(), network)
    source = export(model.fit(rows, labels(kind, signal)), rows.astype("f"), tmp_path)
    assert compare.compile(source)["margin_error"] < (1e-4 if activation == "relu" else 1e-2)
    compare.check(rows, run(source, rows))


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic"])
def test_a_unit_that_has_decayed_to_nothing(compare, tmp_path, activation):
    rows, signal = packet_rows(12, 200)
    rows = rows.to_numpy("f") / PACKET_LIMITS
    model = MLPClassifier(
        hidden_layer_sizes=(4,), activation=activation, random_state=1, max_iter=9
    )
    model.fit(rows, labels(2, signal))
    model.coefs_[0][:, 0] *= 1e-30
    model.intercepts_[0][0] = 0
    source = export(model, rows.astype("f"), tmp_path)
    assert compare.compile(source)["margin_error"] < 1e-2
    compare.check(rows, run(source, rows))


def test_a_network_as_pytorch_writes_it(compare, tmp_path):
    random = np.random.default_rng(13)
    constants = {
        "w1": random.normal(size=(12, WIDTH)) / PACKET_LIMITS,
        "w2": random.normal(size=(3, 12)),
        "b2": random.normal(size=3),
        "variance": random.random(12) + 0.5,
        **{name: random.normal(size=12) for name in ("b1", "scale", "shift", "mean")},
    }
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("Gemm", ["flat", "w1", "b1"], ["sums"], transB=1),
            helper.make_node("Relu", ["sums"], ["units"]),
            helper.make_node(
                "BatchNormalization", ["units", "scale", "shift", "mean", "variance"], ["normal"]
            ),
            helper.make_node("Gemm", ["normal", "w2", "b2"], ["logits"], transB=1),
            helper.make_node("Softmax", ["logits"], ["y"], axis=1),
        ],
        "main_graph",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [None, WIDTH])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None, 3])],
        [numpy_helper.from_array(array.astype("f"), name) for name, array in constants.items()],
    )
    source = tmp_path / "model.onnx"
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), source)
    report = compare.compile(source, "--names", ",".join(PACKET_NAMES))
    assert report["reads_packets"]
    assert report["margin_error"] < 1e-4
    rows = packet_rows(13)[0]
    compare.check(rows, run(source, rows))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (svm.SVC(), "its kernel is RBF"),
        (make_pipeline(preprocessing.Normalizer(), tree.DecisionTreeClassifier()), "Normalizer"),
        (ensemble.BaggingClassifier(n_estimators=2), "not supported"),
    ],
)
def test_refusals(compare, tmp_path, model, reason):
    rows, signal = training_rows(10, gaps=False, count=50)
    assert reason in compare.refusal(
        export(model.fit(rows, labels(2, signal)), rows.astype("f"), tmp_path)
    )


@pytest.mark.parametrize(
    ("units", "axis", "reason"),
    [(3, 0, "of one row"), (3, -2, "of one row"), (1025, 1, "1025 units; the limit is 1024")],
)
def test_a_last_layer_that_is_refused(compare, tmp_path, units, axis, reason):
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["x", "w"], ["logits"]),
            helper.make_node("Softmax", ["logits"], ["y"], axis=axis),
        ],
        "layer",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [None, 2])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.ones((2, units), "f"), "w")],
    )
    onnx.save(helper.make_model(graph), source := tmp_path / "model.onnx")
    assert reason in compare.refusal(source)


@pytest.mark.parametrize(
    "name",
    [
        "breast-cancer/rf-cancer",
        "breast-cancer/dnn-cancer",
        "heart/logreg",
        "heart/mlp",
        "onnxmltools/test_xgb",
        "rf-iris/rf_iris",
        "tribuo/lr_mnist",
        "tribuo/iris-lr-model",
        *(
            f"sklearn-onnx/{name}"
            for name in ("logreg_iris", "pipeline_lightgbm", "pipeline_xgboost")
        ),
        *(f"sklearn-onnx/{name}" for name in ("rf_iris", "treecl", "treecl2", "treecl3")),
    ],
)
def test_public_models(compare, data, name):
    """Those that were published with no output."""
    source = data / f"models/onnx/{name}.onnx"
    rows = np.random.default_rng(11).random((200, compare.compile(source)["features"])) * 6
    if not any(word in name for word in ("log", "lr", "mlp", "dnn")):
        rows = probes(rows, thresholds(source))[:1000]
    compare.check(rows, run(source, rows), kernel=False)
