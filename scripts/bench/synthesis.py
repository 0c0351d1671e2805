# SPDX-License-Identifier: BSD-2-Clause
"""Exports a model as Verilog, and counts what Yosys makes of it."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from programs import XDPML

# For each family: its script, and how much of each resource a cell takes. Shift registers and
# small memories are made of LUTs, and block RAM is counted in units of 18 kbit.
FAMILIES: dict[str, tuple[str, dict[str, dict[str, int]]]] = {
    "Xilinx": (
        "synth_xilinx -flatten -noiopad -nowidelut",
        {
            "LUTs": {r"LUT\d|INV|SRL.*": 1, r"RAM\d+X1D": 2, r"RAM\d+M": 4},
            "flip-flops": {r"FD.E": 1},
            "block RAM": {r"RAMB18.*": 1, r"RAMB36.*": 2},
            "DSPs": {r"DSP48.*": 1},
        },
    ),
    "ECP5": (
        "synth_ecp5 -nowidelut",
        {
            "LUTs": {r"LUT4": 1, r"CCU2C": 2, r"TRELLIS_DPR16X4": 6},
            "flip-flops": {r"TRELLIS_FF": 1},
            "block RAM": {r"P?DPW?16KD": 1},
            "DSPs": {r"MULT18X18D": 1},
        },
    ),
}
RESOURCES = list(FAMILIES["Xilinx"][1])


def export(model: Path, folder: Path, *options: str) -> Any:
    command = [XDPML, "export", "verilog", str(model), "-o", str(folder), "--json", *options]
    return json.loads(subprocess.check_output(command))


def yosys(folder: Path, script: str) -> None:
    sources = " ".join(sorted(path.name for path in folder.glob("*.v")))
    command = ["yosys", "-q", "-w", ".", "-p", f"read_verilog -defer {sources}; {script}"]
    subprocess.run(command, cwd=folder, check=True)


def area(folder: Path, top: str, family: str = "Xilinx") -> dict[str, int]:
    yosys(folder, f"{FAMILIES[family][0]} -top {top}; tee -q -o cells.txt stat")
    return count_cells(folder, family)


def count_cells(folder: Path, family: str) -> dict[str, int]:
    resources = FAMILIES[family][1]
    cells = re.findall(r"^ +(\w+) +(\d+)$", (folder / "cells.txt").read_text(), re.M)
    return {
        resource: sum(
            int(count) * size
            for cell, count in cells
            for pattern, size in kinds.items()
            if re.fullmatch(pattern, cell)
        )
        for resource, kinds in resources.items()
    }
