# SPDX-License-Identifier: BSD-2-Clause
"""The test runner must never let a broken test pass."""

import subprocess

import pytest

from host import ROOT

SCRIPTS = {
    "passing": ("echo 1..1; echo ok 1 - a", "1 passed, 0 failed"),
    "failing": ("echo 1..1; echo not ok 1 - a", "0 passed, 1 failed"),
    "no plan": ("echo ok 1 - a", "1 passed, 1 failed"),
    "silent": ("true", "0 passed, 1 failed"),
    "cut short": ("echo 1..2; echo ok 1 - a", "1 passed, 1 failed"),
    "crash at exit": ("echo 1..1; echo ok 1 - a; kill -KILL $$", "1 passed, 1 failed"),
    "skip": ("echo 1..1; echo 'ok 1 - a # SKIP why'", "0 passed, 0 failed, 1 skipped"),
    "cmocka skip": ("echo '1..1\nwhy\nnot ok 1 # SKIP a'", "0 passed, 0 failed, 1 skipped"),
}


@pytest.mark.parametrize("case", SCRIPTS)
def test_totals(tmp_path, case):
    script, totals = SCRIPTS[case]
    test = tmp_path / "unit/test.sh"
    test.parent.mkdir()
    test.write_text(script)
    done = subprocess.run([ROOT / "scripts/run-tests.py", test], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == totals
    assert done.returncode == ("1 failed" in totals)
    assert ("a # SKIP why" in done.stdout) == ("skipped" in totals)
