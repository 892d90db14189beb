"""Icarus Verilog and Verilator, which run the emitted Verilog under one testbench."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from amaranth.hdl import Signal

from xopt.codegen.verilog import Hardware
from xopt.errors import XoptError
from xopt.ir.values import mask

_WORD = 4096
"""Verilator reads and prints at most 8192 bits at a time."""
_COMMANDS = {
    "icarus": [
        "iverilog -g2012 -o bench.vvp bench.v design.v",
        "vvp -n bench.vvp",
    ],
    "verilator": [
        "verilator --binary -j 0 -Wno-fatal -Wno-lint -Wno-style -o bench bench.v design.v"
        " -MAKEFLAGS OPT_FAST=-O1 -MAKEFLAGS OPT_GLOBAL=-O0",
        "obj_dir/bench",
    ],
}


def program(simulator: str) -> str:
    return _COMMANDS[simulator][0].split()[0]


def is_installed(simulator: str) -> bool:
    return shutil.which(program(simulator)) is not None


def run(
    simulator: str, hardware: Hardware, probes: Sequence[Signal], rows: Sequence[Sequence[int]]
) -> list[list[int]]:
    """Drive the inputs with each row in turn, and return what the probes show."""
    inputs = hardware.component.ir_inputs
    stimulus = "".join(
        f"{value >> low & mask(_WORD):x}\n"
        for row in rows
        for signal, value in zip(inputs, row, strict=True)
        for low, _ in _words(signal)
    )
    with tempfile.TemporaryDirectory(prefix="xopt-") as name:
        folder = Path(name)
        (folder / "design.v").write_text(hardware.verilog)
        (folder / "bench.v").write_text(_testbench(hardware, probes, len(rows)))
        (folder / "inputs.hex").write_text(stimulus)
        for command in _COMMANDS[simulator]:
            done = subprocess.run(
                command.split(), cwd=folder, capture_output=True, text=True, errors="replace"
            )
            if done.returncode:
                tail = "\n".join((done.stderr or done.stdout).splitlines()[-10:])
                raise XoptError(f"{command.split()[0]} failed with code {done.returncode}:\n{tail}")
        words = iter((folder / "outputs.hex").read_text().split())
    try:
        return [
            [sum(int(next(words), 16) << low for low, _ in _words(probe)) for probe in probes]
            for _ in rows
        ]
    except (ValueError, RuntimeError):
        raise XoptError(f"{simulator} gave x, z or too few results for {hardware.name}") from None


def _words(signal: Signal) -> list[tuple[int, str]]:
    """Return the lowest bit and the Verilog range of each piece of a signal."""
    lows = range(0, len(signal), _WORD)
    if len(lows) == 1:
        return [(0, "")]
    return [(low, f"[{min(low + _WORD, len(signal)) - 1}:{low}]") for low in lows]


def _testbench(hardware: Hardware, probes: Sequence[Signal], cycles: int) -> str:
    inputs = list(enumerate(hardware.component.ir_inputs))
    connections = [f".{signal.name}(in{i})" for i, signal in inputs]
    connections += [f".{signal.name}()" for signal in hardware.component.ir_outputs]
    lines = [
        f"module {hardware.name}_bench;",
        f"  integer inputs, outputs, cycle, status; reg [{_WORD - 1}:0] word;",
        *(f"  reg [{len(signal) - 1}:0] in{i};" for i, signal in inputs),
        f"  {hardware.name} dut({', '.join(connections)});",
        "  initial begin",
        '    inputs = $fopen("inputs.hex", "r"); outputs = $fopen("outputs.hex", "w");',
        f"    for (cycle = 0; cycle < {cycles}; cycle = cycle + 1) begin",
        "      #1;",
        # Verilator does not wake the design for a variable that only $fscanf writes.
        *(
            f'      status = $fscanf(inputs, "%h", word); in{i}{part} = word;'
            for i, signal in inputs
            for _, part in _words(signal)
        ),
        "      #1;",
        *(
            f'      $fdisplay(outputs, "%h", dut.{probe.name}{part});'
            for probe in probes
            for _, part in _words(probe)
        ),
        "    end",
        "    $fclose(outputs); $finish;",
        "  end",
        "endmodule",
    ]
    return "\n".join(lines) + "\n"
