# SPDX-License-Identifier: BSD-2-Clause
"""Where the tree's files are, and what a test needs of the machine."""

import os
import resource
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STARTER = ROOT / "models/ddos.bin"
STORED = ROOT / "tests/stored/1"
IS_ROOT = os.geteuid() == 0

needs_root = pytest.mark.skipif(not IS_ROOT, reason="loading BPF programs needs root")


def require(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not on PATH")


def files_of_at_most(size):
    """As a command's `preexec_fn`, this stands in for a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
