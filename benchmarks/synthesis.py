"""The size and depth of a Verilog module after Yosys, which must be on PATH."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import networkx as nx

# ABC maps to two-input gates and multiplexers; they are priced in transistors of static CMOS.
_SCRIPTS = {
    "asic": "synth -flatten -noabc; abc -g cmos2,AND,OR,XOR,XNOR,ANDNOT,ORNOT,MUX"
    " -script +strash;&get,-n;&dch;&nf;&put",
    "fpga": "synth_ice40 -nobram",
}
_TRANSISTORS = {"NOT": 2, "NAND": 4, "NOR": 4, "XOR": 12, "XNOR": 12, "MUX": 12}
_CARRY_DELAY = 0.1
"""Of an iCE40 carry cell, against a LUT with its routing."""


class Size(NamedTuple):
    area: float
    """Transistors, or iCE40 LUTs."""
    depth: float
    """Gates or LUTs on the longest path."""


def _price(kind: str) -> tuple[float, float]:
    if kind.startswith("SB_"):
        return (1, 1) if kind == "SB_LUT4" else (0, _CARRY_DELAY)
    return _TRANSISTORS.get(kind.strip("$_"), 6), 1


def synthesize(verilog: str, target: str) -> Size:
    with tempfile.TemporaryDirectory() as name:
        Path(name, "input.v").write_text(verilog)
        steps = ["read_verilog -sv input.v", "hierarchy -auto-top", _SCRIPTS[target]]
        script = "\n".join([*steps, "opt_clean -purge", "write_json netlist.json"])
        subprocess.run(["yosys", "-q", "-p", script], cwd=name, check=True, capture_output=True)
        modules = json.loads(Path(name, "netlist.json").read_text())["modules"].values()
    (top,) = (module for module in modules if "top" in module["attributes"])
    area, nets = 0.0, nx.DiGraph()
    for cell in top["cells"].values():
        if cell["type"] == "$scopeinfo":
            continue
        size, delay = _price(cell["type"])
        area += size
        pins = dict(cell["connections"])
        (output,) = pins.pop("Y", None) or pins.pop("O", None) or pins.pop("CO")
        nets.add_edges_from(((net, output) for (net,) in pins.values()), weight=delay)
    return Size(area, nx.dag_longest_path_length(nets))
