# SPDX-License-Identifier: BSD-2-Clause
"""Default training on the public captures, as scripts/bench/accuracy.py reports it."""

import json
import subprocess
import sys

from host import ROOT

REPORT = ROOT / "scripts/bench/accuracy.py"


def test_later_halves_and_unseen_benign_captures(data):
    report = json.loads(subprocess.check_output([sys.executable, "-B", REPORT, "--json"]))
    ours, theirs = report["xdpml"], report["xgboost"]
    assert len(ours["floods"]) == 10
    assert ours["recall"] >= max(0.98, theirs["recall"])
    assert ours["false_positive_rate"] <= min(0.003, theirs["false_positive_rate"])
    assert report["changed_by_rewriting"] == 0
