# SPDX-License-Identifier: BSD-2-Clause

import numpy as np
import pytest
from differential import Comparison

from host import IS_ROOT


@pytest.fixture
def compare(xdpml, tmp_path):
    """As root, every comparison is repeated in the kernel."""
    return Comparison(xdpml, tmp_path, kernel=IS_ROOT)


@pytest.fixture(autouse=True)
def seeded():
    """An estimator with no `random_state` draws from this."""
    np.random.seed(1)
