# SPDX-License-Identifier: BSD-2-Clause
"""Writes small valid inputs for each fuzzer, into FOLDER/NAME/. usage: seeds.py XDPML FOLDER"""

import contextlib
import gzip
import json
import lzma
import shutil
import struct
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import pandas as pd
import xgboost
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

from host import STORED
from packets import (
    ICMP,
    ICMPV6,
    SYN,
    TCP,
    UDP,
    WRAPPERS,
    ethernet,
    ipv4,
    ipv6,
    nflog,
    tcp,
    udp,
    write_pcap,
)
from pcapng import Section

# A fuzzer makes inputs as long as its longest seed, and long ones are slow.
MAX_BYTES = 40_000

ROWS = np.random.default_rng(1).integers(0, 6, (60, 3)).astype("f")
TWO, THREE = ROWS.sum(1) > 7, ROWS.sum(1).astype(int) // 3 % 3
FRAME = pd.DataFrame(ROWS, columns=["ip.len", "ip.ttl", "ip.proto"])
MIXED = pd.DataFrame({"kind": pd.Categorical(np.array(list("abc"))[THREE]), "size": ROWS[:, 0]})

V4, V6 = ipv4(UDP, udp(b"hello")), ipv6(TCP, tcp(flags=SYN, options=bytes(4)))
FRAMES = [
    ethernet(V4, vlans=[1, 2]),
    ethernet(V6),
    ethernet(ipv4(ICMP, bytes(12), fragment=0x2000, options=bytes(4))),
    ethernet(ipv6(0, bytes([44, *[0] * 7, ICMPV6, *[0] * 7, 135, *[0] * 23]))),
    *(wrap(V4) for wrap in WRAPPERS.values()),
]
LINKS = {
    0: b"\2\0\0\0" + V4,
    9: b"\xff\3\0\x21" + V4,
    101: V6,
    104: b"\x0f\0\x08\0" + V4,
    113: bytes(14) + b"\x08\0" + V4,
    192: b"\0\0\x08\0\1\0\0\0" + ethernet(V4),
    239: nflog(2, V4),
    276: b"\x86\xdd" + bytes(18) + V6,
}


def captures():
    yield write_pcap(Path("frames.pcap"), FRAMES).read_bytes()
    for order in "<>":
        section = Section(order).interface(resolution=0x89, offset=5).packet(FRAMES[0])
        section.block(3, "I", len(FRAMES[1]), tail=FRAMES[1])
        yield section.block(2, "HH4I", 0, 0, 0, 0, 60, 60, tail=FRAMES[1][:60]).bytes
    yield from (Section().interface(link).packet(frame).bytes for link, frame in LINKS.items())
    yield gzip.compress(section.bytes, mtime=0)
    yield lzma.compress(section.bytes, preset=0)
    yield b"\x28\xb5\x2f\xfd\x20\x18\xc1\0\0" + struct.pack("<IHH12xI", 0xA1B2C3D4, 2, 4, 1)


def tables():
    yield (STORED / "rows.csv").read_bytes()
    yield '\ufeffA title\r\n\r\nkind;"a ""size""";x\r\nweb;1,5;NaN\r\n"a\nb";-2e3;\r\n'.encode()
    yield b"0\t1.5\ttcp\t?\n1\t0x10\tudp\tinf\n"
    yield b"# a remark\n1  2   3\n4  5   true\n"
    yield "a,b\n1,2\n".encode("utf-16")


def configs():
    lines = (STORED / "xdpml.conf").read_bytes().splitlines(keepends=True)
    names_a_file = (b"allow-file", b"deny-file", b"guard-baseline")
    yield b"".join(line for line in lines if not line.startswith(names_a_file))
    yield (STORED / "list.txt").read_bytes()


def xgboost_models():
    for rows, labels, options in [
        (FRAME, TWO, {"objective": "binary:logistic"}),
        (MIXED, TWO, {"objective": "binary:hinge", "max_cat_to_onehot": 1}),
        (ROWS, THREE, {"objective": "multi:softprob", "num_class": 3}),
        (ROWS, THREE, {"objective": "count:poisson", "booster": "dart"}),
        (FRAME, TWO, {"objective": "binary:logistic", "booster": "gblinear"}),
        (ROWS, ROWS[:, :2], {"multi_strategy": "multi_output_tree"}),
        (ROWS, TWO, {"num_parallel_tree": 2}),
    ]:
        matrix = xgboost.DMatrix(rows, labels, enable_categorical=True)
        model = xgboost.train({"max_depth": 2, "nthread": 1, **options}, matrix, 1)
        yield model.save_raw("ubj")
        yield json.dumps(json.loads(model.save_raw("json")), separators=",:").encode()


def lightgbm_models():
    few = {"num_leaves": 4, "min_data_in_leaf": 2, "min_data_per_group": 2, "verbose": -1}
    for rows, labels, options in [
        (FRAME, TWO, {"objective": "binary", "zero_as_missing": True}),
        (MIXED, THREE, {"objective": "multiclass", "num_class": 3}),
        (ROWS, THREE, {"objective": "multiclassova", "num_class": 3}),
        (ROWS, THREE, {"objective": "poisson", "boosting": "rf", "feature_fraction": 0.7}),
    ]:
        model = lightgbm.train(
            {"num_threads": 1, **few, **options}, lightgbm.Dataset(rows, labels), 2
        )
        start, rest = model.model_to_string().split("feature_importances:")
        yield (start + rest.split("end of parameters")[1]).encode()


def onnx_graph(*nodes, **constants):
    rows, out = (
        helper.make_tensor_value_info(it, onnx.TensorProto.FLOAT, [None, 3]) for it in "xy"
    )
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    return helper.make_model(helper.make_graph(nodes, "seed", [rows], [out], tensors))


def onnx_models():
    few = {"n_estimators": 2, "max_depth": 2, "random_state": 1}
    columns = make_column_transformer((SimpleImputer(), [2, 0]), ("passthrough", [1]))
    network = {"hidden_layer_sizes": (3,), "max_iter": 2, "random_state": 1}
    for steps, labels in [
        ([columns, ensemble.RandomForestClassifier(**few)], np.array(list("abc"))[THREE]),
        ([ensemble.GradientBoostingClassifier(**few)], TWO * 1),
        (
            [preprocessing.MinMaxScaler(), tree.DecisionTreeRegressor(max_depth=2, random_state=1)],
            THREE,
        ),
        ([preprocessing.StandardScaler(), linear_model.LogisticRegression()], THREE),
        ([linear_model.SGDClassifier(loss="log_loss", random_state=1)], TWO * 1),
        ([linear_model.PoissonRegressor()], THREE),
        ([svm.SVC(kernel="linear")], THREE),
        ([svm.SVR(kernel="linear")], THREE),
        ([MLPClassifier(**network)], TWO * 1),
        ([MLPClassifier(activation="tanh", **network)], THREE),
    ]:
        yield to_onnx(make_pipeline(*steps).fit(ROWS, labels), ROWS[:1], "seed")
    yield to_onnx(linear_model.LogisticRegression().fit(ROWS, THREE), ROWS[:1].astype("d"), "seed")
    yield onnx_graph(
        helper.make_node("Reshape", ["x", "shape"], ["rows"]),
        helper.make_node("Flatten", ["rows"], ["a"]),
        helper.make_node("Gemm", ["a", "w", "v"], ["b"], transB=1),
        helper.make_node("BatchNormalization", ["b", "v", "v", "v", "v"], ["c"]),
        helper.make_node("Softmax", ["c"], ["y"], axis=1),
        shape=np.array([-1, 3]),
        w=ROWS[:3],
        v=ROWS[0] + 1,
    )
    yield onnx_graph(
        helper.make_node(
            "TreeEnsemble",
            ["x"],
            ["y"],
            domain="ai.onnx.ml",
            n_targets=1,
            tree_roots=[0],
            nodes_featureids=[0, 1],
            nodes_modes=numpy_helper.from_array(np.array([0, 6], np.uint8)),
            nodes_splits=numpy_helper.from_array(ROWS[0, :2]),
            membership_values=numpy_helper.from_array(np.array([1, 2, np.nan], "f")),
            nodes_truenodeids=[1, 0],
            nodes_falsenodeids=[2, 1],
            nodes_trueleafs=[0, 1],
            nodes_falseleafs=[1, 1],
            leaf_targetids=[0, 0, 0],
            leaf_weights=numpy_helper.from_array(ROWS[1]),
        )
    )


def models(xdpml, folder):
    """Every stage and layer is in the stored models. Phases and pairwise votes are not."""
    yield from (path.read_bytes() for path in sorted(STORED.glob("*.bin")))
    for name, size in ("small", 1), ("large", 99):
        flows = [ethernet(ipv4(UDP, udp(bytes(size), sport=i % 20))) for i in range(100)]
        write_pcap(name, flows)
    train = "train --phases 2,4 --class a small --class b large --model"
    phased = [f"{train} {kind}".split() for kind in ("tree", "svm")]
    sources = sorted(folder.glob("onnx/*")) + sorted(folder.glob("lightgbm/*"))
    for words in [*phased, *(["compile", source] for source in sources)]:
        subprocess.run([xdpml, *words, "-o", "model.bin"], check=True, capture_output=True)
        yield Path("model.bin").read_bytes()


def aggregate_messages():
    """Each kind of message in each size, and then again."""
    for kind in range(1, 13):
        start = struct.pack("=4sHHQ", b"XAG1", kind, 0, 1)
        head = struct.pack("=QII", 1, 800, 0)
        for rest in [struct.pack("=QQIHH", 0, 0, 0, 2, 2), head, head + bytes(1408)]:
            yield (struct.pack("<I", len(start + rest)) + start + rest) * 2


def main():
    xdpml, folder = (Path(word).resolve() for word in sys.argv[1:])
    warnings.simplefilter("ignore")
    shutil.rmtree(folder, ignore_errors=True)
    for name, seeds in {
        "baseline": [(STORED / "baseline").read_bytes()],
        "capture": captures(),
        "config": configs(),
        "lab_aggregate": aggregate_messages(),
        "lab_balance": [bytes(range(56)), bytes(range(251)) * 16],
        "lab_serve": [
            b"XMA1" + bytes(32),
            b"w00,w01,w02,w10,w11,w12,w20,w21,w22,bias\n" + b"1," * 9 + b"-5\n",
            (b"7," * 24 + b"255\n") * 2,
        ],
        "lightgbm": lightgbm_models(),
        "onnx": (model.SerializeToString() for model in onnx_models()),
        "parse": FRAMES,
        "table": tables(),
        "xgboost": xgboost_models(),
        "model": models(xdpml, folder),
    }.items():
        (folder / name).mkdir(parents=True)
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for number, seed in enumerate(seeds):
                if len(seed) <= MAX_BYTES:
                    (folder / name / f"{number:02}").write_bytes(seed)


if __name__ == "__main__":
    main()
