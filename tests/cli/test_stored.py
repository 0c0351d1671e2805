# SPDX-License-Identifier: BSD-2-Clause
"""Files written by each released version of the format. They are never made again."""

import pytest

from host import STORED

MODELS = sorted(STORED.parent.glob("*/*.bin"))
assert MODELS


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_an_old_model_opens_whole(xdpml, model):
    rows = model.with_name("rows.csv")
    predicted = xdpml("predict", "--margins", model, rows).stdout
    assert predicted == model.with_suffix(".csv").read_text()
    # This takes the floating-point model too.
    assert "in all" in xdpml("explain", model, rows).stdout
