# SPDX-License-Identifier: BSD-2-Clause
"""Models that LightGBM trains here and now give its own scores."""

import json
import re

import lightgbm
import numpy as np
import pytest
from differential import (
    both_classes,
    category_rows,
    labels,
    packet_probes,
    packet_rows,
    probes,
    training_rows,
)

SPECIALS = (np.nan, np.inf, -np.inf, 1e300, float(np.float32(1e-35)), -float(np.float32(1e-35)))
OBJECTIVES = {
    **dict.fromkeys(["binary", "cross_entropy", "cross_entropy_lambda"], 2),
    **dict.fromkeys(["lambdarank", "rank_xendcg"], 4),
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], "real"),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "positive"),
}
BAGGING = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}
CASES = [
    *(({"objective": name}, kind) for name, kind in OBJECTIVES.items()),
    ({"objective": "multiclass", "num_class": 2}, 2),
    ({"objective": "multiclass", "num_class": 4}, 4),
    ({"objective": "multiclassova", "num_class": 3, "sigmoid": 0.7}, 3),
    ({"objective": "multiclass", "num_class": 3, **BAGGING}, 3),
    ({"objective": "regression", **BAGGING}, "real"),
    ({"objective": "regression", "reg_sqrt": True}, "real"),
    ({"objective": "binary", "sigmoid": 2.5, "is_unbalance": True}, 2),
    ({"objective": "binary", "zero_as_missing": True}, 2),
    ({"objective": "binary", "use_missing": False}, 2),
    ({"objective": "binary", "boosting": "dart", "drop_rate": 0.5}, 2),
    ({"objective": "binary", "data_sample_strategy": "goss", "extra_trees": True}, 2),
    ({"objective": "binary", "min_data_in_leaf": 10000}, 2),
]


def train(parameters, rows, target, rounds=8, **options):
    dataset = lightgbm.Dataset(rows, target, group=[len(rows)], **options)
    return lightgbm.train({"num_threads": 1, "verbose": -1, **parameters}, dataset, rounds)


def predict(booster, rows, **options):
    return booster.predict(rows, num_threads=1, **options)


def save(booster, folder):
    booster.save_model(folder / "model.txt")
    return folder / "model.txt"


def thresholds(booster):
    text = booster.model_to_string()
    features, values = (
        " ".join(re.findall(f"\n{key}=(.*)", text)).split()
        for key in ("split_feature", "threshold")
    )
    return zip(map(int, features), map(float, values), strict=True)


@pytest.mark.parametrize(("parameters", "kind"), CASES, ids=lambda case: str(case)[14:70])
def test_objectives_and_options(compare, tmp_path, parameters, kind):
    rows, signal = training_rows(1)
    booster = train(parameters, rows, labels(kind, signal))
    compare.compile(save(booster, tmp_path))
    rows = probes(rows, thresholds(booster), SPECIALS)
    scores = predict(booster, rows)
    two_classes = parameters["objective"] in ("binary", "cross_entropy")
    compare.check(rows, both_classes(scores) if two_classes else scores)


@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_every_row_reaches_the_same_leaf(compare, tmp_path, zero_as_missing):
    """With each leaf's number for its value, the score of one tree is the leaf."""
    rows, signal = training_rows(2)
    parameters = {"num_leaves": 200, "min_data_in_leaf": 2, "zero_as_missing": zero_as_missing}
    booster = train(parameters, rows, signal, rounds=1)
    for leaf in range(booster.dump_model()["tree_info"][0]["num_leaves"]):
        booster.set_leaf_output(0, leaf, leaf)
    compare.compile(save(booster, tmp_path))
    rows = probes(rows, thresholds(booster), SPECIALS)
    assert list(compare.predict(rows)["score"]) == list(predict(booster, rows, pred_leaf=True).flat)


def test_custom_objective(compare, tmp_path):
    rows, signal = training_rows(3)
    booster = train({"objective": lambda now, _: (now - signal, np.ones(len(now)))}, rows, signal)
    compare.compile(save(booster, tmp_path))
    compare.check(rows, predict(booster, rows))


def test_packet_features(compare, tmp_path):
    rows, signal = packet_rows(4)
    booster = train(
        {"objective": "binary"}, rows, labels(2, signal), categorical_feature=["ip.proto"]
    )
    assert compare.compile(save(booster, tmp_path))["reads_packets"]
    rows = packet_probes(rows, thresholds(booster))
    compare.check(rows, both_classes(predict(booster, rows)))


def test_a_table_with_gaps_is_not_taken_for_packets(compare, tmp_path):
    rows, signal = packet_rows(5)
    rows["l4.sport"] = rows["l4.sport"].where(signal > 0)
    booster = train({}, rows, signal)
    assert not compare.compile(save(booster, tmp_path))["reads_packets"]
    compare.check(rows, predict(booster, rows))


def test_pandas_categories(compare, tmp_path):
    rows, signal = category_rows(6)
    rows = rows.rename(columns={"size": "Flow Size"})
    rows["flag"] = rows["flag"].cat.rename_categories([False, True])
    booster = train({"min_data_per_group": 5, "cat_smooth": 1}, rows, signal)
    compare.compile(save(booster, tmp_path))
    rows["service"] = rows["service"].cat.rename_categories({"udp": "never seen"})
    rows["code"] = rows["code"].cat.rename_categories({200: 201})
    compare.check(rows, predict(booster, rows))


def test_category_codes(compare, tmp_path):
    rows, signal = training_rows(7)
    rows[:, 1] = (rows[:, 1] + 3) * 7
    booster = train({"min_data_per_group": 5}, rows, signal, categorical_feature=[1])
    compare.compile(save(booster, tmp_path))
    rows = probes(rows, [(1, code) for code in range(-1, 100)], (np.nan, -0.5, 7.5, 2.0**31))
    compare.check(rows, predict(booster, rows))


def test_early_stopping(compare, tmp_path):
    rows, signal = training_rows(8)
    target = labels(2, signal)
    model = lightgbm.LGBMClassifier(learning_rate=1, early_stopping_round=2, n_jobs=1, verbose=-1)
    model.fit(rows[:400], target[:400], eval_set=[(rows[400:], target[400:])])
    compare.compile(save(model.booster_, tmp_path))
    compare.check(rows, model.predict_proba(rows))


def test_refusals(compare, tmp_path):
    rows, signal = training_rows(9)
    booster = train({"linear_tree": True}, rows, signal)
    assert "linear_tree=false" in compare.refusal(save(booster, tmp_path))
    (tmp_path / "dump").write_text(json.dumps(booster.dump_model()))
    assert "not dump_model()" in compare.refusal(tmp_path / "dump")

    rows, signal = category_rows(9)
    rows["code"] = rows["code"].cat.as_ordered()
    assert "ordered" in compare.refusal(save(train({}, rows, signal), tmp_path))


def test_public_models(compare, data):
    """Those that were published with no output."""
    sources = sorted(data.glob("models/lightgbm/lleaves/*/*.txt"))
    assert sources
    for source in [*sources, data / "models/leaves/lg_breast_cancer.txt"]:
        # Some were edited, and LightGBM aborts if their sizes no longer match.
        booster = lightgbm.Booster(model_str=re.sub("tree_sizes=.*", "", source.read_text()))
        if not booster.pandas_categorical:
            compare.compile(source)
            rows = probes(np.zeros((1, booster.num_feature())), thresholds(booster), SPECIALS)[:500]
            compare.check(rows, predict(booster, rows), kernel=False)
