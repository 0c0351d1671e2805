#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-2-Clause
"""
What exported Verilog takes under Yosys (area), its clock rate on an iCE40 after nextpnr (clock),
the poster's DNNs beside its lattices on KDD Cup 99 (poster), and every family of model against the
CPU under Verilator (families).
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

from markup import print_row, print_titles
from poster import MODELS, Split
from programs import XDPML, public_data, run
from sampled_area import SCALED, sampled_area
from synthesis import FAMILIES, RESOURCES, area, export, yosys

SHIPPED = Path(__file__).resolve().parents[2] / "models/ddos.bin"
SMALL = {
    "boost": "--trees 12",
    "forest": "--trees 8",
    "iforest": "--trees 8",
    "mlp": "--layers 8,4",
}
SMALL |= {"lattice": "--lattices 3 --rank 4", "bnn": "--layers 32", "autoencoder": "--layers 4"}
# Building takes far longer than running, so nothing is optimised.
MAKE = "make -s -C obj_dir -f Vtb.mk OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"
# The chip has too few pins, so the ports hang on shift registers. Those add no logic to a path.
HARNESS = """
module harness(input wire clk, input wire serial_in, input wire sample, output wire serial_out);
  reg [{n_in}:0] inputs;
  reg [{n_out}:0] held, shifted;
  wire [{n_out}:0] outputs;
  always @(posedge clk) begin
    inputs <= {{inputs, serial_in}};
    held <= outputs;
    shifted <= sample ? held : shifted >> 1;
  end
  assign serial_out = shifted[0];
  {top} top (.clk(clk), {ports});
endmodule
"""


def connect(ports: dict[str, int], bus: str) -> list[str]:
    lows = [sum(list(ports.values())[:i]) for i in range(len(ports))]
    return [
        f".{name}({bus}[{low} +: {ports[name]}])" for name, low in zip(ports, lows, strict=True)
    ]


def megahertz(folder: Path, top: str, inputs: dict[str, int], outputs: dict[str, int]) -> None:
    inputs |= {"rst_n": 1, "s_axis_tvalid": 1, "m_axis_tready": 1}
    outputs |= {"s_axis_tready": 1, "m_axis_tvalid": 1}
    ports = ", ".join(connect(inputs, "inputs") + connect(outputs, "outputs"))
    sizes = {"n_in": sum(inputs.values()) - 1, "n_out": sum(outputs.values()) - 1}
    (folder / "harness.v").write_text(HARNESS.format(top=top, ports=ports, **sizes))
    yosys(folder, "synth_ice40 -top harness -json chip.json")
    place = "nextpnr-ice40 -q --hx8k --package ct256 --json chip.json --report report.json --seed 1"
    subprocess.run(place.split(), cwd=folder, check=True, capture_output=True)
    report = json.loads((folder / "report.json").read_text())
    (clock,) = report["fmax"].values()
    print_row(top, report["utilization"]["ICESTORM_LC"]["used"], f"{clock['achieved']:.0f}")


def print_clock(folder: Path, model: Path) -> None:
    bits = sum(field["bits"] for field in export(model, folder)["inputs"])
    beat = {"tdata": 64, "tkeep": 8, "tlast": 1}
    print_titles("iCE40 HX8K", "logic cells", "MHz")
    megahertz(folder, "xdpml_core", {"s_axis_tdata": bits}, {"m_axis_tdata": 16})
    ends = ({f"{end}_axis_{name}": width for name, width in beat.items()} for end in "sm")
    megahertz(folder, "xdpml_filter", *ends)


def print_area(folder: Path, model: Path) -> None:
    print_titles("design", "family", "latency", *RESOURCES)
    for top, *options in (["xdpml_core"], ["xdpml_filter"], ["xdpml_core", "--reloadable"]):
        latency = export(model, folder, *options)["latency"]
        for family in FAMILIES:
            cells = area(folder, top, family).values()
            print_row(" ".join([top, *options]), family, latency, *cells)


def print_poster(folder: Path, names: list[str], n_wires: int) -> None:
    split = Split(public_data() / "tabular/kddcup99", folder, 1)
    print_titles("model", "dev accuracy", "cycles", "wires", "multipliers", "table bits", *SCALED)
    for name in names:
        split.train(MODELS[name])
        accuracy = f"{split.test('dev')['accuracy']:.2%}"
        try:
            report = export(folder / "model", folder)
        except subprocess.CalledProcessError:
            print_row(name, accuracy, "refused")
            continue
        counts = (report[key] for key in ("latency", "wires", "multipliers", "table_bits"))
        print_row(name, accuracy, *counts, *sampled_area(folder, n_wires))


def verilate(folder: Path, bench: str) -> str:
    """Returns what a bench says. One that fails ends the benchmark."""
    top = f"xdpml_{bench}_tb"
    command = ["verilator", "--cc", "--exe", "--main", "--timing", "--prefix", "Vtb", "--top", top]
    subprocess.run([*command, f"{top}.sv", *folder.glob("*.v")], cwd=folder, check=True)
    # Verilator's own library is the same each time.
    for library in folder.glob("obj_dir/verilated*.o"):
        library.touch()
    subprocess.run(MAKE.split(), cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return subprocess.check_output(["obj_dir/Vtb"], cwd=folder, text=True).splitlines()[0]


def print_families(folder: Path, names: list[str] | None) -> None:
    data, model = public_data(), folder / "model.bin"
    benign, attack = sorted(data.glob("benign/*.xz"))[::12], sorted(data.glob("attack/amp*"))[:2]
    usage = subprocess.check_output([XDPML, "train", "--help"], text=True)
    vectors = [f"--vectors={path}" for path in [*benign[:8], attack[0]]]
    print_titles("family", "core", "filter")
    for family in names or re.findall(r"^With --model (\w+),", usage, re.M):
        options = ["--model", family, *SMALL.get(family, "").split(), "--allow-mixed"]
        run(XDPML, "train", *options, "--benign", *benign, "--attack", *attack, "-o", model)
        export(model, folder, *vectors)
        print_row(family, verilate(folder, "core"), verilate(folder, "filter"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["area", "clock"])
    parser.add_argument("--model", type=Path, default=SHIPPED, help="for area and clock")
    parser.add_argument("--only", action="append", help="a row of poster or families")
    parser.add_argument("--wires", type=int, default=250, help="of each core, for poster")
    options = parser.parse_args()
    names = options.only or list(MODELS)[:8]
    parts = {
        "area": lambda folder: print_area(folder, options.model),
        "clock": lambda folder: print_clock(folder, options.model),
        "families": lambda folder: print_families(folder, options.only),
        "poster": lambda folder: print_poster(folder, names, options.wires),
    }
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder))


if __name__ == "__main__":
    main()
