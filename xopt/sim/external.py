"""Icarus Verilog and Verilator, which run the emitted Verilog under one testbench."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from xopt.codegen.ports import Pin
from xopt.codegen.verilog.file import VerilogModule
from xopt.errors import XoptError
from xopt.ir.values import mask
from xopt.sim.testbench import instance

_WORD = 1024
"""Verilator reads and prints at most 8192 bits at a time."""
_COMMANDS = {
    "icarus": [
        "iverilog -g2012 -DSYNTHESIS -o bench.vvp bench.v design.v",
        "vvp -n bench.vvp",
    ],
    "verilator": [
        # Verilator 5.006's `dfg` pass does not end on the 64 rounds of a hash.
        "verilator --binary -j 0 -Wno-fatal -Wno-lint -Wno-style -DSYNTHESIS --expand-limit 4"
        " -fno-dfg -o bench bench.v design.v -MAKEFLAGS OPT_FAST=-O1 -MAKEFLAGS OPT_GLOBAL=-O0",
        "obj_dir/bench",
    ],
}


def program(simulator: str) -> str:
    return _COMMANDS[simulator][0].split()[0]


def is_installed(simulator: str) -> bool:
    return shutil.which(program(simulator)) is not None


def run(
    simulator: str, module: VerilogModule, rows: Sequence[int], seconds: float | None = None
) -> list[int]:
    """Drive the inputs with each row; return the outputs and effects. All are packed, low first.

    A simulation that takes longer than `seconds`, once compiled, raises `TimeoutExpired`.
    """
    probes = [*module.pinout.packed(module.circuit.outputs), *module.effects]
    driven, read = (max(sum(pin.width for pin in it), 1) for it in (module.pinout.inputs, probes))
    lows, ones = range(0, driven, _WORD), mask(_WORD)
    with tempfile.TemporaryDirectory(prefix="xopt-") as name:
        folder = Path(name)
        (folder / "design.v").write_text(module.text)
        (folder / "bench.v").write_text("\n".join(_bench(module, probes, driven, read, len(rows))))
        words = (f"{row >> low & ones:x}\n" for row in rows for low in lows)
        (folder / "inputs.hex").write_text("".join(words))
        for command, limit in zip(_COMMANDS[simulator], (None, seconds), strict=True):
            done = subprocess.run(
                command.split(),
                cwd=folder,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=limit,
            )
            if done.returncode:
                tail = "\n".join((done.stderr or done.stdout).splitlines()[-10:])
                raise XoptError(f"{command.split()[0]} failed with code {done.returncode}:\n{tail}")
        lines = (folder / "outputs.hex").read_text().split()
    if len(lines) != len(rows) or not set("".join(lines)) <= set("0123456789abcdef"):
        raise XoptError(f"{simulator} gave x, z or too few results for {module.name}")
    return [int(line, 16) for line in lines]


def _ranges(width: int) -> list[str]:
    return [f"[{min(low + _WORD, width) - 1}:{low}]" for low in range(0, width, _WORD)]


def _bench(
    module: VerilogModule, probes: Sequence[Pin], driven: int, read: int, cycles: int
) -> Iterator[str]:
    seen = ",\n    ".join(f"dut.{probe.name}" for probe in reversed(probes)) or "1'b0"
    yield f"module {module.name}_bench;"
    yield f"  integer inputs, outputs, cycle, status; reg [{min(driven, _WORD) - 1}:0] word;"
    yield f"  reg clock = 0; reg [{driven - 1}:0] stimulus, row; reg [{read - 1}:0] seen;"
    yield instance(module, dict.fromkeys((it.name for it in module.pinout.outputs), ""))
    yield "  initial begin"
    yield '    inputs = $fopen("inputs.hex", "r"); outputs = $fopen("outputs.hex", "w");'
    yield f"    for (cycle = 0; cycle < {cycles}; cycle = cycle + 1) begin"
    for part in _ranges(driven):
        yield f'      status = $fscanf(inputs, "%h", word); row{part} = word;'
    # Verilator does not wake the design for a variable that only $fscanf writes.
    yield "      #1 clock = 0; stimulus = row;"
    yield f"      #1 seen = {{{seen}}}; clock = 1;"
    for part in reversed(_ranges(read)):
        yield f'      $fwrite(outputs, "%h", seen{part});'
    yield '      $fwrite(outputs, "\\n");'
    yield "    end"
    yield "    $fclose(outputs); $finish;"
    yield "  end"
    yield "endmodule\n"
