# SPDX-License-Identifier: BSD-2-Clause
"""--inside: the commands that make a model record it, and the others take it from there."""

import random

import pytest

from host import needs_root
from packets import TCP, UDP, WRAPPERS, ethernet, ipv4, tcp, udp, write_pcap
from sources import NTP_MODEL

ALL = ",".join(WRAPPERS)


def write_captures(folder, wrap):
    """Benign traffic and a flood, of the same sizes."""
    pick = random.Random(1)
    folder.mkdir(exist_ok=True)
    benign = [ipv4(TCP, tcp(bytes(pick.randrange(600)))) for _ in range(2000)]
    flood = [ipv4(UDP, udp(bytes(12 + pick.randrange(600)), sport=123)) for _ in range(2000)]
    return (
        write_pcap(folder / "benign", map(wrap, benign)),
        write_pcap(folder / "flood", map(wrap, flood)),
    )


def classes(xdpml, *words):
    return {row["class"] for row in xdpml.rows("predict", *words)}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_captures(tmp_path_factory.mktemp("plain"), ethernet)


@pytest.mark.parametrize("name", WRAPPERS)
def test_each_name_opens_its_own_tunnel(xdpml, plain, tmp_path, name):
    wrapped = write_captures(tmp_path, WRAPPERS[name])
    others = ",".join(WRAPPERS.keys() - {name})
    inside = xdpml("features", "--inside", name.upper(), *wrapped).stdout
    shut = xdpml("features", *wrapped).stdout

    assert inside == xdpml("features", *plain).stdout != shut
    assert xdpml("features", "--inside", others, *wrapped).stdout == shut


def test_training_inside_a_tunnel_is_training_without_it(xdpml, plain, tmp_path):
    models = []
    for benign, flood in plain, write_captures(tmp_path, WRAPPERS["vxlan"]):
        models.append(tmp_path / f"{len(models)}.bin")
        xdpml("train", "--inside", ALL, "--benign", benign, "--attack", flood, "-o", models[-1])
    assert models[0].read_bytes() == models[1].read_bytes()


@pytest.mark.parametrize("maker", ["train", "table", "learn", "compile"])
def test_the_model_remembers(xdpml, tmp_path, maker):
    benign, flood = write_captures(tmp_path, WRAPPERS["pppoe"])
    model, source, table = tmp_path / "model.bin", tmp_path / "source", tmp_path / "table"
    source.write_text(NTP_MODEL)
    table.write_text("l4.sport,label\n" + "123,attack\n40000,benign\n" * 100)
    words = {
        "train": ["train", "--benign", benign, "--attack", flood],
        "table": ["train", "--table", table, "--label", "label"],
        "learn": ["learn", "--baseline", benign, "--surge", flood, "--ratio", "10"],
        "compile": ["compile", source, "--classes", "benign,attack"],
    }
    xdpml(*words[maker], "--inside", "pppoe,gre", "-o", model)

    assert xdpml.json("inspect", model)["inside"] == ["gre", "pppoe"]
    assert "Features, looking inside gre, pppoe\n" in xdpml("inspect", model).stdout
    assert classes(xdpml, model, benign) == {"benign"}
    assert classes(xdpml, model, flood) == {"attack"}
    assert "attack" in xdpml("explain", model, flood).stdout
    assert xdpml.json("eval", model, "--benign", benign, "--attack", flood)["accuracy"] == 1


def test_refusals(xdpml, plain, tmp_path):
    message = xdpml.error("features", "--inside", "gre,geneve", plain[0], status=2)
    assert '"geneve" is not one of vxlan, gre, ipip, mpls, pppoe' in message

    (tmp_path / "source").write_text(NTP_MODEL.replace("l4.sport", "age"))
    message = xdpml.error("compile", tmp_path / "source", "--inside", "gre", "-o", tmp_path / "m")
    assert "cannot look inside tunnels" in message and "age" in message


def test_a_capture_of_pppoe_names_the_option(xdpml, tmp_path):
    assert "--inside" in xdpml("features", *write_captures(tmp_path, WRAPPERS["pppoe"])).stderr


@needs_root
def test_the_kernel_agrees_on_public_captures(xdpml, tunnel_captures, tmp_path):
    """A class for each capture makes the scores depend on many features."""
    model = tmp_path / "model.bin"
    usable = [
        path for path in tunnel_captures if len(xdpml.rows("features", "--inside", ALL, path)) > 3
    ]
    labelled = [word for path in usable for word in ("--class", path.name, path)]
    xdpml("train", "--inside", ALL, "--trees", "10", "--holdout", "0", *labelled, "-o", model)

    on_cpu = xdpml.rows("predict", model, *tunnel_captures)
    assert xdpml.rows("predict", "--kernel", model, *tunnel_captures) == on_cpu
    assert len({row["class"] for row in on_cpu}) > 5
