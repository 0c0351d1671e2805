# SPDX-License-Identifier: BSD-2-Clause
"""Writes tables."""

import math
import random
from pathlib import Path


def table_text(rows, separator=",", end="\n"):
    """Nothing is quoted, so that a test can write any fault."""
    return "".join(separator.join(map(str, row)) + end for row in rows)


def write_table(path, header, rows):
    Path(path).write_text(table_text([header, *rows]))
    return path


def rings(path, count, seed, kinds=("benign", "near", "far")):
    """Classes that no line parts, beside a category and a column with gaps."""
    chance = random.Random(seed)

    def row(kind):
        angle = chance.uniform(0, 2 * math.pi)
        radius = {"benign": 0.5, "near": 3, "far": 6}[kind] + chance.gauss(0, 0.2)
        point = [round(radius * way(angle), 3) for way in (math.cos, math.sin)]
        return [*point, chance.choice(["tcp", "udp"]), chance.choice(["", 1, 2]), kind]

    rows = [row(chance.choice(kinds)) for _ in range(count)]
    return write_table(path, ["x", "y", "proto", "gappy", "kind"], rows)
