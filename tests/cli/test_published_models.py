# SPDX-License-Identifier: BSD-2-Clause
"""Every public model either gives its publisher's output or is refused. `-s` prints the table."""

import csv
import io
import json
import math
import re
import subprocess
from dataclasses import dataclass, field

from tables import table_text

TOLERANCE = 1e-4
# libsvm finds probabilities by an iteration that stops this near to them.
LIBSVM_TOLERANCE = 0.0025
# Files that are not models, by the ends of their names.
OTHER_FILES = re.compile(
    r"(\.(csv|tsv|libsvm|upstream|test|pred|margin|io\.json)|(prediction.*|fmap|_data.*)\.txt)$"
)
# Each refusal that is expected: which files, and what the message must say.
REFUSALS = {
    r"LinearTree": "linear tree",
    r"leaves/xg|mushroom": "old binary format",
    r"dump-json|lg_dart_breast_cancer\.json": "dump",
    r"svm|NuSVR|BinNuSVCPF|MclNuSVC": "its kernel is RBF",
    r"OCSVM": "operator Sign",
    r"gradescope/neural": "operator Sum",
    r"gonnx/mlp": "2 targets at once",
    r"KNeighbors": "operator Pow",
    r"titanic": "operator OneHotEncoder",
    r"SklearnOne": "from 2 to 1024 classes",
    r"ruby/logreg": "6 rows of coefficients for 3 classes",
}
# model: (input, output, what the output holds)
PAIRS = {
    "lg_dart_breast_cancer.model": ("breast_cancer_test.tsv", "*_true_predictions.txt", "score"),
    "lg_kddcup99.model": ("kddcup99_test.tsv", "*_true_predictions.txt", "margin"),
    "lg_rf_iris.model": ("iris_test.libsvm", "*_true_predictions.txt", "margin"),
    "lgmulticlass.model": ("multiclass_test.tsv", "*_true_predictions.txt", "score"),
    "toy_categorical_model.txt": ("toy_categorical.test", "toy_categorical.test.pred", "score"),
    "sparse_categorical_model.txt.xz": (
        "sparse_categorical.test",
        "sparse_categorical.test.margin",
        "margin",
    ),
}


@dataclass
class Case:
    """A table, and for each row the publisher's score, or its score for each class."""

    table: str
    scores: list
    options: list = field(default_factory=list)
    tolerance: float = TOLERANCE


def numbers(path):
    return [[float(cell) for cell in line.split()] for line in path.read_text().splitlines()]


def read_libsvm(path, width, absent):
    for line in path.read_text().splitlines():
        cells = dict(pair.split(":") for pair in line.split()[1:])
        yield [cells.get(str(i), absent) for i in range(width)]


def probabilities(margins):
    powers = [math.exp(margin) for margin in ([0, *margins] if len(margins) == 1 else margins)]
    return [power / sum(powers) for power in powers]


def one_hot(table, names):
    """The Bin models were trained on columns such as Employment_Private."""
    rows = list(csv.DictReader(io.StringIO(table)))

    def cell(row, name):
        column, _, value = name.partition("_")
        return int(row[column].lower() == value.lower()) if value else row[column]

    return table_text([names, *([cell(row, name) for name in names] for row in rows)])


def jpmml_cases(model):
    folder = model.parent.parent / "csv"
    data = "".join(
        re.search(r"(Audit|Auto|Housing|Iris|Lung|Versi\w+|Visit)(?:Bin)?(NA)?", model.stem).groups(
            ""
        )
    )
    table = (folder / f"{data}.csv").read_text()
    if "AuditBin" in model.stem:
        table = one_hot(table, re.search("feature_names=(.*)", model.read_text())[1].split())

    for output in [folder / f"{model.stem}.csv", *folder.glob(f"{model.stem}@*.csv")]:
        rounds = ["--rounds", output.stem.split("@")[1]] if "@" in output.stem else []
        header, *rows = csv.reader(output.read_text().splitlines())
        wanted = [i for i, name in enumerate(header) if "probability" in name] or range(len(header))
        scores = [[float(row[i]) for i in wanted] for row in rows]
        if re.match("Multi[A-Z]", model.stem):
            half = len(wanted) // 2
            yield Case(table, [row[:half] for row in scores], [*rounds, "--target", 1])
            yield Case(table, [row[half:] for row in scores], [*rounds, "--target", 2])
        else:
            yield Case(table, scores, rounds)


def sklearn_cases(path):
    given = json.loads(path.read_text())
    table, scores = table_text(given["input"]), given["expected"][-1]
    scores = [row if isinstance(row, list) else [row] for row in scores]
    if "MclSVC" in path.name:
        # scikit-learn adds a fraction to each class's votes.
        return [Case(table, [[round(score) for score in row] for row in scores])]
    if "BinNuSVCPT" in path.name:
        return [Case(table, scores, tolerance=LIBSVM_TOLERANCE)]
    if "MRg" in path.name:
        return [Case(table, [[row[i]] for row in scores], ["--target", i + 1]) for i in (0, 1)]
    return [Case(table, scores)]


def paired_case(model, source, output, kind):
    source = model.with_name(source)
    if source.suffix == ".tsv":
        rows = [row[model.stem == "lgmulticlass" :] for row in numbers(source)]
    else:
        rows = read_libsvm(
            source, *{"lg": (4, 0), "to": (2, 0), "sp": (5057, "NaN")}[model.name[:2]]
        )
    scores = numbers(model.with_name(output.replace("*", model.stem)))
    return Case(
        table_text(rows), [probabilities(row) if kind == "margin" else row for row in scores]
    )


def cases_of(model):
    if "jpmml" in model.parts:
        return list(jpmml_cases(model))
    if model.with_suffix(".io.json").exists():
        return sklearn_cases(model.with_suffix(".io.json"))
    if model.name.startswith("genlin"):
        return [paired_case(model, f"{model.stem}_features.tsv", "*_true_predictions.txt", "score")]
    return [paired_case(model, *PAIRS[model.name])] if model.name in PAIRS else []


def compare(xdpml, model, case, output):
    """The largest difference, relative for a value above 1."""
    xdpml("compile", model, *case.options, "-o", output)
    rows = xdpml.rows("predict", output, "-", input=case.table)
    several = len(case.scores[0]) > 1
    classes = [item["name"] for item in xdpml.json("inspect", output)["classes"]] if several else []
    worst = 0
    for row, scores in zip(rows, case.scores, strict=True):
        wanted = scores[-1] if len(scores) < 3 else max(scores)
        if several:
            worst = max(worst, max(scores) - scores[classes.index(row["class"])])
        worst = max(worst, abs(float(row["score"]) - wanted) / max(abs(wanted), 1))
    return worst


def judge(xdpml, model, name, output):
    """Whether the file does as it should, and its line in the table."""
    cases = [] if any(re.search(files, name) for files in REFUSALS) else cases_of(model)
    if cases:
        worst = max(compare(xdpml, model, case, output) for case in cases)
        rows = sum(len(case.scores) for case in cases)
        agrees = worst <= cases[0].tolerance
        return agrees, f"{'agrees' if agrees else 'DISAGREES'} on {rows} rows, within {worst:.1e}"

    done = subprocess.run(
        [xdpml.path, "compile", model, "-o", output], capture_output=True, text=True
    )
    reasons = [reason for files, reason in REFUSALS.items() if re.search(files, name)]
    if not done.returncode:
        return not reasons, "compiles; no scores were published"
    message = done.stderr.splitlines()[0].removeprefix(f"xdpml: {model}: ")
    return done.returncode == 1 and any(
        re.search(r, message) for r in reasons
    ), f"refused: {message}"


def test_every_file_agrees_or_is_refused(xdpml, data, tmp_path):
    folder = data / "models"
    models = sorted(f for f in folder.rglob("*") if f.is_file() and not OTHER_FILES.search(f.name))
    wrong = []
    for model in models:
        name = str(model.relative_to(folder))
        right, line = judge(xdpml, model, name, tmp_path / "model.bin")
        print(f"{name:<84}{line}")
        if not right:
            wrong.append(f"{name}: {line}")
    assert models
    assert not wrong, "\n".join(wrong)
