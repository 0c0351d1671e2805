# SPDX-License-Identifier: BSD-2-Clause
"""The service's config, through `run --check`, and the alert rules."""

import re
import shutil
import subprocess

import pytest

from host import ROOT, STARTER, require

CLEAN = """\
[eth0]
model = ddos.bin
dry-run = yes
allow = 192.0.2.1 2001:db8::/32
deny-file = list.txt
guard-above = 50k
[eth1]
"""


@pytest.fixture
def config(tmp_path):
    shutil.copy(STARTER, tmp_path)
    (tmp_path / "list.txt").write_text("198.51.100.0/24\nsport:123\nsport:123\n")
    return tmp_path / "xdpml.conf"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  # why\n\n; more\n"),
        CLEAN.replace("\n", "\n\t").rstrip(),
        CLEAN.replace("dry-run = yes", "Dry_Run: TRUE").replace("ddos.bin", '"ddos.bin"'),
        CLEAN.replace("192.0.2.1 ", "192.0.2.1, " * 5000),
        "#" + "long " * 5000 + "\n" + CLEAN,
    ],
    ids=range(8),
)
def test_a_config_as_people_save_it(xdpml, config, text):
    config.write_bytes(text.encode())
    model = str(config.parent / "ddos.bin")
    assert xdpml.json("run", config, "--check") == {
        "eth0": {"model": model, "dry_run": True, "allow": 2, "deny": 2, "guard": True},
        "eth1": {"model": None, "dry_run": False, "allow": 0, "deny": 0, "guard": False},
    }


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("[eth0]\nmodle = ddos.bin", 2, 'no key "modle"'),
        ("model = ddos.bin", 1, "under an interface"),
        ("[eth0]\nmetrics = off", 2, "above the first"),
        ("metrics = example.org:80", 1, "not off, or an address"),
        ("metrics = :9747", 1, "not off, or an address"),
        ("[eth0]\n\n[eth0]", 3, "on line 1 already"),
        ("[eth0", 1, "is not"),
        ("[]", 1, "is not"),
        ("[eth0] model = ddos.bin", 1, "a line to itself"),
        ("[an-overlong-interface]", 1, "not the name of an interface"),
        ("[eth0]\nallow = 192.0.2.1\n  192.0.2.2", 3, "KEY = VALUE"),
        ("[eth0]\nspare = yes\nspare = no", 3, "twice"),
        ("[eth0]\nspare = maybe", 2, "yes or no"),
        ("[eth0]\nmodel =", 2, "no value"),
        ("[eth0]\nmodel = absent.bin", 2, "No such file"),
        ("[eth0]\nmodel = list.txt", 2, "not an xdpml model"),
        ("[eth0]\nmodel = ddos.bin\naction = benign=stop", 3, "not an action"),
        ("[eth0]\nmodel = ddos.bin\naction = benign = pass\naction = x=drop", 4, 'no class "x"'),
        ("[eth0]\naction = attack=drop", 1, "no model"),
        ("[eth0]\ndeny = 192.0.2.1 192.0.2.300", 2, "192.0.2.300"),
        ("[eth0]\ndeny-file = xdpml.conf", 2, "xdpml.conf:1"),
        ("[eth0]\nguard-hold = 10s", 1, "no guard-above"),
        ("[eth0]\nguard-above = 5", 2, "at least"),
        ("[eth0]\nguard-above = 5k\nguard-on-event = absent", 3, "No such file"),
    ],
)
def test_a_fault_is_named_with_its_line(xdpml, config, text, line, cause):
    config.write_text(text)
    message = xdpml.error("run", config, "--check")
    assert f"xdpml: {config}:{line}: " in message
    assert cause in message


def test_the_check_refuses_a_config_that_denies_this_session(xdpml, config, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "198.51.100.9 50000 192.0.2.2 22")
    config.write_text("[eth0]\ndeny-file = list.txt\n")
    assert "src:198.51.100.0/24 would cut off" in xdpml.error("run", config, "--check")
    config.write_text("[eth0]\ndeny-file = list.txt\nallow = dport:tcp/22\n")
    xdpml("run", config, "--check")


def test_the_example_with_every_line_in_use(xdpml, config):
    (config.parent / "blocklist.txt").write_text("203.0.113.0/24\n")
    (config.parent / "models").symlink_to(ROOT / "models")
    lines = (ROOT / "packaging/xdpml.conf").read_text().splitlines()
    config.write_text(
        "\n".join(line[1:] if line[1:2].isalpha() and line[0] == "#" else line for line in lines)
    )
    section = xdpml.json("run", config, "--check")["eth0"]
    assert (section["allow"], section["deny"], section["guard"]) == (2, 2, True)


def test_the_manual_has_every_key_and_a_valid_example(xdpml, config):
    manual = (ROOT / "docs/service.md").read_text()
    reference = (ROOT / "docs/reference.md").read_text().split("## Config keys")[1].split("##")[0]
    config.write_text("[eth0]\nunknown = 1")
    keys = xdpml.error("run", config, "--check").split("the keys are ")[1].strip().split(", ")
    listed = re.findall(r"`(.+?)`", "".join(re.findall(r"^\|(.+?)\|", reference, re.M)))
    assert sorted(listed) == sorted(["metrics", *keys])
    (config.parent / "blocklist.txt").touch()
    config.write_text(manual.split("```ini")[1].split("```")[0])
    assert xdpml.json("run", config, "--check")["eth0"]["allow"] == 2


def test_alert_rules():
    require("promtool")
    subprocess.run(["promtool", "check", "rules", ROOT / "packaging/alerts.yaml"], check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "tests/cli/alerts_test.yaml"], check=True)
