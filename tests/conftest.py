# SPDX-License-Identifier: BSD-2-Clause
"""Fixtures for tests/cli and tests/reference. tests/support has the code that they share."""

import csv
import io
import json
import os
import re
import subprocess
from functools import cached_property
from pathlib import Path

import pytest

from host import IS_ROOT, ROOT


class Xdpml:
    """The binary under test. A call checks the exit status and gives the finished process."""

    path = Path(os.environ.get("XDPML", ROOT / "build/xdpml")).resolve()

    def __call__(self, *words, status=0, input=None, text=True, timeout=120, **options):
        done = subprocess.run(
            [self.path, *map(str, words)],
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            timeout=timeout,
            **options,
        )
        done.stderr = done.stderr.decode(errors="replace")
        if text:
            done.stdout = done.stdout.decode()
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def rows(self, *words, **options):
        """The CSV that a command prints, as dictionaries."""
        return list(csv.DictReader(io.StringIO(self(*words, **options).stdout, newline="")))

    def predictions(self, *words):
        """The rows of `predict --margins`. For root, the kernel must give the very same."""
        rows = self.rows("predict", "--margins", *words)
        assert not IS_ROOT or self.rows("predict", "--margins", "--kernel", *words) == rows
        return rows

    @cached_property
    def options(self):
        """Each command's long options, by its help."""
        commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", self("--help").stdout, re.M)
        assert {"train", "private deal"} & set(commands)
        return {
            command: re.findall(r"^  (?:-., )?(--\S+)", self("help", *command.split()).stdout, re.M)
            for command in commands
        }

    def error(self, *words, status=1, **options):
        """The message of a command that must fail."""
        message = self(*words, status=status, **options).stderr
        assert f"{self.path.name}: " in message
        assert "Sanitizer" not in message
        return message


@pytest.fixture(scope="session")
def xdpml():
    return Xdpml()


@pytest.fixture(scope="session")
def xdpml_lab():
    lab = Xdpml()
    lab.path = lab.path.with_name("xdpml-lab")
    return lab


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.bin"


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data():
    """The folder of public captures, tables and models."""
    folder = os.environ.get("XDPML_DATA")
    if not folder:
        pytest.skip("XDPML_DATA does not name a folder of real data")
    return Path(folder).resolve(strict=True)


@pytest.fixture(scope="session")
def tunnel_captures(data):
    named = re.compile(r"vxlan|gre|mpls|pppoe|\din\dtunnel|discord_mid", re.IGNORECASE)
    paths = [*(data / "formats").rglob("*cap*"), *(data / "benign").iterdir()]
    return sorted(path for path in paths if path.is_file() and named.search(path.name))
