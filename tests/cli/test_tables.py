# SPDX-License-Identifier: BSD-2-Clause
"""Tables as people save them give the clean file's result, or a message that names the cause."""

import gzip
import random

import pytest

from tables import table_text

HEADER = ["size", "mean gap", "proto", "label"]


def make_rows(count=400):
    pick = random.Random(1)
    for _ in range(count):
        size, gap, proto = (
            pick.randrange(2000),
            pick.randrange(800) / 8,
            pick.choice(["tcp", "udp", "gre"]),
        )
        yield [
            str(size),
            str(gap),
            proto,
            "bad" if (size > 900) ^ (gap > 30.5) ^ (proto == "udp") else "good",
        ]


ROWS = list(make_rows())


def with_cell(row, column, cell):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = cell
    return table_text([HEADER, *rows])


CLEAN = table_text([HEADER, *ROWS])
SAME = {
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": table_text([['"' + name + '"' for name in HEADER], *ROWS], "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": table_text([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]]),
    "padded": table_text([HEADER, *ROWS], " ,\u00a0"),
    "trailing separators": table_text([HEADER]) + table_text(ROWS, end=",\n"),
    "blank rows": "\n" + table_text([HEADER, *ROWS[:5], [], [" "], [""] * 4, *ROWS[5:], [""] * 4]),
    "titles": "Flows,,,\nexported on Monday\n,,,\n# one, two\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "pandas index": table_text([["", *HEADER]] + [[str(i), *row] for i, row in enumerate(ROWS)]),
    "R's row numbers": table_text([HEADER] + [[f'"{i + 1}"', *row] for i, row in enumerate(ROWS)]),
    "concatenated": "\ufeff".join(table_text([HEADER, *part]) for part in (ROWS[:250], ROWS[250:])),
    "gzip": gzip.compress(CLEAN.encode()),
}
SAME_TO_PREDICT = {
    "reordered": table_text([row[::-1] for row in [HEADER, *ROWS]]),
    "capitals": CLEAN.upper().replace("MEAN GAP", "Mean_Gap"),
    "R's names": CLEAN.replace("mean gap", "mean.gap"),
    "no header": table_text([row[:3] for row in ROWS]),
    "a note on two lines": table_text(
        [[*HEADER, "note"]] + [[*row, '"a,\n""b"""'] for row in ROWS]
    ),
}


def train(xdpml, folder, table, *options, label="label"):
    model = folder / "model.bin"
    words = "train", "--model", "tree", "--table", "-", "--label", label, *options
    xdpml(*words, "-o", model, input=table)
    return model


def types(xdpml, model):
    return {
        feature["name"]: feature["type"] for feature in xdpml.json("inspect", model)["features"]
    }


@pytest.fixture(scope="module")
def model(xdpml, tmp_path_factory):
    return train(xdpml, tmp_path_factory.mktemp("tables"), CLEAN)


@pytest.fixture(scope="module")
def predict(xdpml, model):
    return lambda table, *options: xdpml.rows("predict", model, "-", *options, input=table)


@pytest.fixture(scope="module")
def clean(predict):
    return predict(CLEAN)


def test_the_clean_table_is_learned(xdpml, model, clean):
    assert types(xdpml, model) == {"size": "float32", "mean gap": "float32", "proto": "category"}
    right = [got["class"] == row[3] for got, row in zip(clean, ROWS, strict=True)]
    assert sum(right) > 0.9 * len(ROWS)


@pytest.mark.parametrize("name", SAME | SAME_TO_PREDICT)
def test_predict_reads_a_variant_as_the_clean_table(predict, clean, name):
    assert predict((SAME | SAME_TO_PREDICT)[name]) == clean


@pytest.mark.parametrize("name", SAME)
def test_train_reads_a_variant_as_the_clean_table(xdpml, tmp_path, clean, name):
    assert xdpml.rows("predict", train(xdpml, tmp_path, SAME[name]), "-", input=CLEAN) == clean


@pytest.mark.parametrize(
    "table, cause",
    [
        (with_cell(300, 0, "12 kB"), ':302: column "size" holds "12 kB", which is not a number'),
        (with_cell(0, 1, "soon"), ':2: column "mean gap" holds "soon"'),
        (with_cell(3, 0, '"1,234"'), "thousands separators"),
        (with_cell(3, 2, "tcp,x"), ":5: the row has 5 cells, and line 1 has 4"),
        (CLEAN + "1,2", ":402: the row has 2 cells"),
        (with_cell(300, 2, '"tcp'), ":302: a quote is never closed"),
        (with_cell(300, 2, "t\0p"), ":302: holds a zero byte"),
        (with_cell(300, 2, "x" * (5 << 20)), ":302: a row is longer than the limit"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ('{"size": 1, "proto": "tcp"}\n', "this is JSON"),
        (table_text([HEADER] + [["7", *row] for row in ROWS]), ":2: the row has 5 cells"),
        (gzip.compress(CLEAN.encode() * 50)[:-100], "cut off"),
        ("\n\n", "empty"),
    ],
    ids=lambda value: value if len(value) < 70 and value.strip() else "",
)
def test_a_fault_is_named(xdpml, tmp_path, model, table, cause):
    assert cause in xdpml.error("predict", model, "-", input=table)
    output = tmp_path / "new.bin"
    assert cause in xdpml.error(
        "train", "--table", "-", "--label", "label", "-o", output, input=table
    )


def test_columns_that_cannot_be_bound_are_named(xdpml, model, predict, clean):
    renamed = CLEAN.replace("size", "length")
    assert 'no column "size"' in xdpml.error("predict", model, "-", input=renamed)
    misspelt = CLEAN.replace("proto", "porto")
    assert 'closest in the header is "porto"' in xdpml.error("predict", model, "-", input=misspelt)
    spare = table_text([["7", *row[:3]] for row in ROWS])
    assert "--without" in xdpml.error("predict", model, "-", input=spare)
    assert predict(spare, "--without", "1") == clean


def test_inspect_says_that_it_cannot_be_attached(xdpml, model):
    assert "for `predict --kernel` only" in xdpml("inspect", model).stdout


def test_one_column_does_not_feed_two_inputs(xdpml, tmp_path):
    model = train(xdpml, tmp_path, "x,X,label\n" + "1,2,a\n2,1,b\n" * 9)
    assert "either of two" in xdpml.error("predict", model, "-", input="x,y\n1,2\n")


def test_gaps_and_new_categories_are_missing(xdpml, model):
    table = table_text([HEADER[:3], ["NA", "", "sctp"], ["", "", ""], ["Infinity", "-inf", "?"]])
    done = xdpml("predict", model, "-", input=table)
    first, second, _ = done.stdout.splitlines()[1:]
    assert first == second
    assert '"sctp"' in done.stderr
    entries = xdpml.json("explain", model, "-", input=table)
    assert {step["value"] for step in entries[0]["path"]} == {"missing"}
    assert {step["value"] for step in entries[2]["path"]} <= {"inf", "-inf", "missing"}


def test_a_model_of_a_headerless_table_reads_the_same_columns(xdpml, tmp_path, clean):
    table = table_text([[row[3], str(index), *row[:3]] for index, row in enumerate(ROWS)])
    model = train(xdpml, tmp_path, table, "--without", "2", label="1")
    assert list(types(xdpml, model)) == ["column3", "column4", "column5"]
    for rows in table, SAME_TO_PREDICT["no header"]:
        assert xdpml.rows("predict", model, "-", input=rows) == clean


def test_the_schema_follows_the_cells(xdpml, tmp_path):
    rows = [["a", "a", "late", "none", "ip.len", "ip.ttl", "label"]]
    for index, row in enumerate(ROWS):
        late = row[2] if index > 300 else ""
        rows.append(
            [row[0], "TRUE", late, "NA", row[0], row[0], row[3].upper() if index % 2 else row[3]]
        )
    model = train(xdpml, tmp_path, table_text(rows))
    assert types(xdpml, model) == {
        "a": "float32",
        "a.1": "float32",
        "late": "category",
        "ip.len": "packet",
        "ip.ttl": "float32",
    }
    assert len(xdpml.json("inspect", model)["classes"]) == 2


def test_class_names_stay_text(xdpml, tmp_path):
    model = train(xdpml, tmp_path, CLEAN.replace("good", '"=A1,\x1b"').replace("bad", "-1"))
    classes = {row["class"] for row in xdpml.rows("predict", model, "-", input=CLEAN)}
    assert classes == {"'=A1,\\x1b", "-1"}


@pytest.mark.parametrize(
    "pattern, label, counts",
    [
        ("iris/*", "5", [150, 150]),
        ("kddcup99/*.gz", "42", [311029, 494021]),
        ("nsl-kdd/KDD*", "42", [22544, 11850, 125973, 25192]),
        ("unsw-nb15/UNSW*", "label", [82332]),
        ("cicids2017/cleaned*", "53", [12000]),
        ("cicids2017/r[ae][ws][7a]*", "Label", [999, 999, 999, 999, 1006, 999, 999, 6311]),
    ],
)
def test_public_tables_read_as_published(xdpml, data, tmp_path, pattern, label, counts):
    paths = sorted((data / "tabular").glob(pattern))
    model = tmp_path / "model.bin"
    words = "train", "--model", "tree", "--depth", 3, "--table", paths[-1], "--label", label
    xdpml(*words, "-o", model)
    assert [xdpml("predict", model, path).stdout.count("\n") - 1 for path in paths] == counts
