# SPDX-License-Identifier: BSD-2-Clause
"""`xdpml export p4` without P4 tools. tests/unit/p4_entries.c runs the entries."""

import json
import random
import re

import pytest

import p4_checks
import scenes
from host import STARTER


@pytest.fixture(scope="module")
def train(xdpml, tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("p4"), random.Random(1)
    rows = [[chance.randrange(200) for _ in range(3)] for _ in range(400)]
    lines = [f"{a},{b},{c},{'no' if (a * b + c) % 97 < 50 else 'yes'}" for a, b, c in rows]
    (folder / "rows.csv").write_text("\n".join(["a b,a.b,*/ table\\,label", *lines]))

    def run(*options):
        model = folder / f"{len(list(folder.iterdir()))}.bin"
        xdpml("train", "--table", folder / "rows.csv", "--label", "label", *options, "-o", model)
        return model

    return run


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def declared_tables(p4):
    """By P4Runtime's number: the name, and each key's kind of match and width."""
    widths = {name: int(bits) for bits, name in re.findall(r"bit<(\d+)> (\w+);", p4)}
    tables = re.findall(r"@id\((\w+)\) table (\w+) \{(.*?)actions", p4, re.S)
    return {
        int(number, 0): (name, [(k, widths[f]) for f, k in re.findall(r"(\w+) : (\w+);", body)])
        for number, name, body in tables
    }


def number(escaped):
    raw = bytes.fromhex(escaped.replace("\\x", ""))
    assert len(raw) == 1 or raw[0]
    return int.from_bytes(raw, "big")


def key_text(kind, bits, given):
    if not given:
        return {"ternary": "0x0&&&0x0", "lpm": "0x0/0", "range": f"0x0->{2**bits - 1:#x}"}[kind]
    assert given.startswith(kind)
    values = [hex(number(text)) for text in re.findall(r'"(.*?)"', given)]
    text = {"range": "->", "lpm": "/"}.get(kind, "&&&").join(
        values + re.findall(r"prefix_len: (\d+)", given)
    )
    assert kind == "exact" or text != key_text(kind, bits, None)
    return text


def as_commands(request, tables):
    """Each update of a table as a command, with its priority apart."""
    for update in re.findall(r"table_entry \{\n(.*?)\n\} \} \}", request, re.S):
        table = int(re.search(r"table_id: (\w+)", update)[1], 0)
        assert int(re.search(r"action_id: (\w+)", update)[1], 0) == table - 0x01000000
        name, keys = tables[table]
        given = dict(re.findall(r"field_id: (\d+) (.*)", update))
        arguments = [str(number(t)) for t in re.findall(r'param_id: \d+ value: "(.*?)"', update)]
        words = ["table_set_default", name, f"set_{name}"]
        if "is_default_action" not in update:
            words[0] = "table_add"
            words += [key_text(*key, given.get(str(i))) for i, key in enumerate(keys, 1)] + ["=>"]
        yield name, words + arguments, [int(n) for n in re.findall(r"priority: (\d+)", update)]


@pytest.mark.parametrize("options", [[], ["--arch", "tna"], ["--headroom", "50%"]])
def test_p4runtime_says_what_the_commands_say(xdpml, tmp_path, options):
    lists = ["--allow", "2001:db8::/33,sport:22", "--deny", "dst:10.0.0.0/8"]
    xdpml("export", "p4", STARTER, *options, *lists, "-o", tmp_path)
    files = contents(tmp_path)
    request = files["entries.txtpb"] + files["activate.txtpb"]
    updates = list(as_commands(request, declared_tables(files["xdpml.p4"])))
    commands = [line for line in files["commands.txt"].splitlines() if line.startswith("table_")]

    assert len(commands) > 50
    for command, (table, words, priority) in zip(commands, updates, strict=True):
        top = max((p[0] for name, _, p in updates if name == table and p), default=0)
        assert command.split() == words + [str(top + 1 - p) for p in priority]
    assert "policy" not in files["entries.txtpb"]
    if "--headroom" in options:
        assert files["retire0.txtpb"].count("DELETE") == files["entries.txtpb"].count("INSERT")


@pytest.mark.parametrize(
    ("entry", "wanted"),
    [
        ("sport:udp/123", {"ip_proto": 17, "has_ports": 1, "l4_sport": 123}),
        ("dport:tcp/22", {"ip_proto": 6, "has_ports": 1, "l4_dport": 22}),
        ("sport:53", {"has_ports": 1, "l4_sport": 53}),
        ("proto:gre", {"ip_proto": 47}),
        ("dst:10.0.0.0/8", {"ip_version": 4, "destination": 10 << 24}),
        ("::/0", {"ip_version": 6}),
    ],
)
def test_a_denial_matches_its_fields_and_spares_neighbour_discovery(xdpml, tmp_path, entry, wanted):
    xdpml("export", "p4", STARTER, "--deny", entry, "-o", tmp_path)
    files = contents(tmp_path)
    _, keys = declared_tables(files["xdpml.p4"])[0x02000001]
    names = re.findall(r"(\w+) : ternary", files["xdpml.p4"].split("table listed")[1])
    words = re.search(r"set_listed (.*) =>", files["commands.txt"])[1].split()
    matches = [[int(text, 0) for text in word.split("&&&")] for word in words]

    assert all(mask < 2**bits for (_, mask), (_, bits) in zip(matches, keys, strict=True))
    asked = {name: value for name, (value, mask) in zip(names, matches, strict=False) if mask}
    assert asked == {**wanted, "is_neighbour_discovery": 0}


@pytest.fixture(scope="module")
def traffic():
    return scenes.customers(300), scenes.interleave(*[scenes.ntp_flood(100)] * 3)


@pytest.mark.parametrize("inside", ["vxlan", "gre,mpls", "ipip,pppoe", "mpls"])
def test_a_second_packet_has_states_and_lists_of_its_own(xdpml, tmp_path, traffic, inside):
    model = p4_checks.train(xdpml, tmp_path, traffic, "--trees", 1, "--inside", inside)
    xdpml("export", "p4", model, "--deny", "10.0.0.0/8", "-o", tmp_path / "out")
    files = contents(tmp_path / "out")
    states = re.findall(r"state (\w+) \{", files["xdpml.p4"])
    reached = re.findall(r"(?:transition|[\w)]:) (\w+);", files["xdpml.p4"])
    lists = re.findall(r"table_add (\w*listed) \w+ (.*)", files["commands.txt"])

    assert sorted(states) == sorted({"start", *reached} - {"accept"})
    assert [name for name, _ in lists] == ["listed", "inner_listed"][: 1 + (inside != "mpls")]
    assert len({entry for _, entry in lists}) == 1


def test_each_export_has_a_secret_of_its_own(xdpml, tmp_path, traffic):
    model = p4_checks.train(xdpml, tmp_path, traffic, "--trees", 1, "--phases", 2)
    folders = [tmp_path / name for name in ("first", "second", "update")]
    for folder in folders[:2]:
        xdpml("export", "p4", model, "--headroom", "10%", "-o", folder)
    updated = xdpml("export", "p4", model, "--update", folders[0], "-o", folders[2]).stdout
    first, second, update = (
        re.findall(r"set_secrets (.*)", contents(folder)["commands.txt"]) for folder in folders
    )

    assert len({*first[0].split(), *second[0].split()}) == 20
    assert not update
    assert "actions" in updated
    assert {path.stat().st_mode & 0o077 for path in folders[0].iterdir()} == {0}
    assert "only v1model" in xdpml.error("export", "p4", model, "--arch", "psa", "-o", tmp_path)


def test_the_report_counts_the_entries_and_says_what_is_left_out(xdpml, tmp_path):
    report = xdpml.json("export", "p4", STARTER, "-o", tmp_path / "new")
    (estimate,) = report["estimates"]

    assert sorted(report["files"]) == sorted(contents(tmp_path / "new"))
    assert estimate["entries"] == (tmp_path / "new/entries.txtpb").read_text().count("INSERT")
    assert [(p["stages"], p["fits"]) for p in estimate["profiles"]] == [(12, True), (20, True)]
    assert "sockets" in xdpml("export", "p4", STARTER, "-o", tmp_path).stdout


def test_users_names_become_distinct_identifiers(xdpml, train, tmp_path):
    xdpml("export", "p4", train("--trees", 2), "-o", tmp_path)
    header = re.search(r"header row_h \{(.*?)\n\}", (tmp_path / "xdpml.p4").read_text(), re.S)[1]
    inputs = json.loads((tmp_path / "inputs.json").read_text())["inputs"]

    assert re.findall(r"> (\w+);", header) == ["kind", "in_a_b", "in_a_b_2", "in_table"]
    assert "\\\n" not in header + "\n"
    assert [column["name"] for column in inputs] == ["a b", "a.b", "*/ table\\"]


def test_what_does_not_fit_is_refused_and_changes_nothing(xdpml, train, tmp_path):
    large = train("--trees", 150, "--depth", 2, "--holdout", 0)
    xdpml("export", "p4", STARTER, "-o", tmp_path)
    before = contents(tmp_path)

    message = xdpml.error("export", "p4", large, "--arch", "tna", "-o", tmp_path)
    assert re.search(r"needs \d+ stages, and the limit is 12", message)
    assert contents(tmp_path) == before
    xdpml.error("export", "p4", large, "--arch", "tna", "-o", tmp_path / "new")
    assert not (tmp_path / "new").exists()

    report = xdpml.json("export", "p4", large, "--arch", "tna", "--devices", 3, "-o", tmp_path)
    assert [bool(each["carried_bytes"]) for each in report["estimates"]] == [True, True, False]


def test_no_file_is_replaced_unless_all_can_be(xdpml, tmp_path):
    (tmp_path / "xdpml.p4").write_text("mine")
    (tmp_path / "entries.txtpb").mkdir()

    assert "entries.txtpb" in xdpml.error("export", "p4", STARTER, "-o", tmp_path)
    assert (tmp_path / "xdpml.p4").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 2


def test_updates_take_turns_at_the_version_and_stay_within_the_room(xdpml, train, tmp_path):
    models = [train("--trees", count, "--depth", 3, "--holdout", 0) for count in (4, 6, 3, 7)]
    xdpml("export", "p4", models[0], "--headroom", "50%", "-o", tmp_path)
    program = (tmp_path / "xdpml.p4").read_text()

    for model, version in ((models[1], 1), (models[2], 0)):
        report = xdpml.json("export", "p4", model, "--update", tmp_path, "-o", tmp_path)
        assert report["version"] == version
        assert (tmp_path / "xdpml.p4").read_text() == program
    assert {"retire0.txtpb", "retire1.txtpb"} < set(contents(tmp_path))
    update = ["--update", tmp_path, "-o", tmp_path]
    assert "7 trees, and the program has room for 6" in xdpml.error(
        "export", "p4", models[3], *update
    )
    xdpml.error("export", "p4", STARTER, *update)
    (tmp_path / "blueprint.json").write_text('{"arch": "psa", "widths": [99]}')
    assert "damaged" in xdpml.error("export", "p4", models[0], *update)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["vhdl"], 2, "use p4"),
        (["p4", "--arch", "ebpf"], 2, "v1model, psa, pna or tna"),
        (["p4", "--stages", 7], 2, "12 and 20"),
        (["p4", "--trees", "tall"], 2, "codes, depth or merged"),
        (["p4", "--update", "old", "--arch", "tna"], 2, "takes its options"),
        (["p4", "--update", "nowhere"], 1, "--headroom"),
        (["p4", "--devices", 50], 1, "cannot be shared among 50"),
        (["p4", "--action", "nobody=drop"], 1, 'no class "nobody"'),
        (["p4", "--deny", "10.0.0.0/33"], 1, "10.0.0.0/33"),
    ],
)
def test_wrong_usage(xdpml, tmp_path, words, status, cause):
    target, *options = words
    assert cause in xdpml.error("export", target, STARTER, *options, "-o", tmp_path, status=status)
    assert not list(tmp_path.iterdir())


def test_tofino_refuses_a_lattice_and_points_to_distill(xdpml, train, tmp_path):
    lattice = train("--model", "lattice", "--lattices", 1, "--epochs", 2)
    xdpml("export", "p4", lattice, "-o", tmp_path)
    message = xdpml.error("export", "p4", lattice, "--arch", "tna", "-o", tmp_path)
    assert "multipliers" in message
    assert "xdpml distill" in message
