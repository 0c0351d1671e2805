# SPDX-License-Identifier: BSD-2-Clause
"""The public captures, as the benchmarks of accuracy split and read them."""

import io
import lzma
from pathlib import Path

import pandas as pd

from programs import output_of, run

FOLDS = 5


def table(*words: str | Path) -> pd.DataFrame:
    """The CSV that a command prints."""
    return pd.read_csv(io.StringIO(output_of(*words)))


def unpack(source: Path, folder: Path) -> list[Path]:
    folder.mkdir()
    for path in source.glob("*.xz"):
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return sorted(folder.iterdir())


def halve(flood: Path) -> tuple[Path, Path]:
    frames = table("features", "--with", "frame", flood)["frame"]
    earlier, later = flood.with_suffix(".earlier"), flood.with_suffix(".later")
    first_half = f"1-{frames[len(frames) // 2 - 1]}"
    run("editcap", "-r", flood, earlier, first_half)
    run("editcap", flood, later, first_half)
    return earlier, later
