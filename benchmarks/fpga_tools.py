"""Measures modules in an FPGA: cells after Yosys, and the clock period after nextpnr or `sta`."""

import hashlib
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import xopt
from xopt.analysis.families import FAMILIES
from xopt.synthesis import count_cells, find_yosys

CACHE = Path(tempfile.gettempdir()) / "xopt-fpga-measurements"
NEXTPNR = {
    "ice40": "nextpnr-ice40 --hx8k --package=ct256",
    "ice40up": "nextpnr-ice40 --up5k --package=sg48",
    "ecp5": "nextpnr-ecp5 --25k --speed=6 --package=CABGA256",
}
# Yosys's `sta` has Artix-7's cell delays, but no wires, and it skips the arcs of a flip-flop since
# they have conditions. These are that flip-flop's figures, and the wire that Yosys maps for.
XILINX_CELLS = """
module WIRE(input I, output O); specify (I => O) = 300; endspecify endmodule
module FLOP(input C, CE, R, D, output Q);
  specify
    (posedge C => (Q : D)) = 303;
    $setup(D, posedge C, 0); $setup(CE, posedge C, 109); $setup(R, posedge C, 404);
  endspecify
endmodule
"""
OWN_WIRES = re.compile(r"FLOP\.[CD]|CARRY4\.(CI|S)|MUXF.\.I.|DSP48E1\.(CLK|.CIN)")
"""The pins that are reached without the general routing."""
Module = dict[str, Any]


class Measured(NamedTuple):
    luts: int
    dsps: int
    flip_flops: int
    period_ps: int


def measure(model: str, modules: Mapping[str, str]) -> dict[str, Measured]:
    """Each text is one module of that name, with a register on every port but `clk`."""
    CACHE.mkdir(exist_ok=True)
    keys = {name: f"{FAMILIES[model].flow}\n{text}".encode() for name, text in modules.items()}
    files = {name: CACHE / hashlib.sha256(key).hexdigest() for name, key in keys.items()}
    if missing := {name: text for name, text in modules.items() if not files[name].exists()}:
        with tempfile.TemporaryDirectory() as name:
            netlists = _synthesize(model, missing, folder := Path(name))
            counts = {
                name: count_cells([*it["cells"].values()], "", "") for name, it in netlists.items()
            }
            periods = {} if model in NEXTPNR else _static_timing(netlists, folder)
            for name, it in counts.items():
                period = (
                    _route(model, netlists[name], folder)
                    if model in NEXTPNR
                    else periods.get(name, 0)
                )
                files[name].write_text(json.dumps([it.area, it.dsps, it.flip_flops, period]))
    return {name: Measured(*json.loads(path.read_text())) for name, path in files.items()}


def _yosys(script: str, folder: Path) -> str:
    (folder / "flow.ys").write_text(script)
    command = find_yosys(xopt.CodegenOptions(delay_model="ecp5"))  # the recent one
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def _synthesize(model: str, modules: Mapping[str, str], folder: Path) -> dict[str, Module]:
    """One run does for all, since reading a family's cells takes longer than a small module."""
    instances = "".join(f"(* keep, keep_hierarchy *) {it} the_{it}();\n" for it in modules)
    text = "\n".join([*modules.values(), f"module all;\n{instances}endmodule\n"])
    (folder / "all.v").write_text(text)
    flow = f"{FAMILIES[model].flow} -top all"
    _yosys(f"read_verilog -sv all.v; {flow}; delete t:$scopeinfo; write_json all.json", folder)
    found = json.loads((folder / "all.json").read_text())["modules"]
    return {name: found[name] for name in modules}


def _route(model: str, netlist: Module, folder: Path) -> int:
    """The ports are left out, so that any module fits the package."""
    top = netlist | {"ports": {"clk": netlist["ports"]["clk"]}, "attributes": {"top": 1}}
    (folder / "top.json").write_text(json.dumps({"modules": {"top": top}}))
    program, *part = NEXTPNR[model].split()
    program = program if shutil.which(program) else f"yowasp-{program}"
    flags = ["--seed=1", "--json=top.json", "--report=report.json", "--timing-allow-fail"]
    subprocess.run([program, *part, *flags], cwd=folder, check=True, capture_output=True)
    clocks = json.loads((folder / "report.json").read_text())["fmax"].values()
    return max((round(1e6 / it["achieved"]) for it in clocks), default=0)


def _static_timing(netlists: Mapping[str, Module], folder: Path) -> dict[str, int]:
    for netlist in netlists.values():
        _add_wires(netlist["cells"])
    (folder / "wired.json").write_text(json.dumps({"modules": netlists}))
    (folder / "cells.v").write_text(XILINX_CELLS)
    script = ["read_verilog -lib -specify +/xilinx/cells_sim.v cells.v", "read_json wired.json"]
    script += [f"sta {name}" for name in netlists]
    found = re.findall(
        r"Latest arrival time in '(\w+)' is (\d+)", _yosys("\n".join(script), folder)
    )
    return {name: int(time) for name, time in found}


def _add_wires(cells: dict[str, Module]) -> None:
    nets = count(10**7)
    for cell in [*cells.values()]:
        if cell["type"] == "FDRE":
            cell |= {"type": "FLOP", "parameters": {}}
        for pin, bits in cell["connections"].items():
            if cell["port_directions"][pin] == "output":
                continue
            for i, bit in enumerate(bits):
                if isinstance(bit, int) and not OWN_WIRES.fullmatch(f"{cell['type']}.{pin}"):
                    bits[i] = next(nets)
                    ends = {"I": [bit], "O": [bits[i]]}
                    cells[f"wire{bits[i]}"] = {"type": "WIRE", "connections": ends}
