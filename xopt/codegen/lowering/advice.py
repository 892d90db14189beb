"""Which large arrays can become RAM, and what keeps the others from it."""

from collections import Counter
from typing import NamedTuple

from xopt.circuits.circuit import Circuit
from xopt.codegen.lowering.circuit import Lowered, Memory
from xopt.codegen.lowering.memories import Memories, size_of
from xopt.codegen.ports import Pinout
from xopt.ir.node import Node

_FEWEST_ENTRIES, _FEWEST_BITS = 16, 128
"""Nobody misses a RAM for less."""


class MemoryReport(NamedTuple):
    name: str
    entries: int
    width: int
    advice: str | None
    """Why synthesis cannot make a RAM of it, or no block RAM, and what would help."""


def _is_large(array: Node) -> bool:
    return size_of(array) >= _FEWEST_ENTRIES and array.width >= _FEWEST_BITS


def report_memories(circuit: Circuit, target: str) -> list[MemoryReport]:
    if not any(_is_large(node) for node in circuit.nodes if not node.operands):
        return []
    lowered = Lowered(circuit, target, Pinout(circuit, split=False))
    faults = {
        array: f"becomes flip-flops, since `{lowered.labels[user]}` takes it whole; "
        "read and write it only by index, within one stage"
        for array, user in Memories(circuit).obstacles.items()
    }
    names = {array: array.name for array in faults}
    unregistered = _read_into_logic(lowered) if target == "fpga" else set()
    for memory in lowered.memories:
        faults[memory.array] = _fault(memory, is_registered=memory.array not in unregistered)
        names[memory.array] = lowered.name_of(memory.array)
    reports = []
    for array in filter(_is_large, faults):
        name, entries = names[array], size_of(array)
        advice = f"`{name}` ({entries} x {array.width // entries} bits) {faults[array]}"
        reports.append(
            MemoryReport(name, entries, array.width // entries, advice if faults[array] else None)
        )
    return reports


def _fault(memory: Memory, *, is_registered: bool) -> str:
    causes = {}
    if memory.reset:
        causes["it is reset"] = (
            "leave out --reset (in a block, this register's reset), after which an FPGA loads "
            "its initial values and a chip starts with any"
        )
    if len(memory.writes) > 1:
        causes[f"it has {len(memory.writes)} write ports"] = "write one entry a cycle"
    if causes:
        return f"becomes flip-flops, since {' and '.join(causes)}; for a RAM, " + ", and ".join(
            causes.values()
        )
    if is_registered:
        return ""
    return (
        "cannot be block RAM, which needs a register right after each read; "
        "end a pipeline stage there, or give a function --pipeline-stages 1"
    )


def _read_into_logic(lowered: Lowered) -> set[Node]:
    """Return the memories with a read that goes anywhere but into registers."""
    loads = Counter(register.data for register in lowered.registers)
    in_logic = set(Counter(lowered.roots) - loads)
    for node in reversed(lowered.nodes):
        if node in in_logic or node.op not in ("identity", "bit_slice", "concat"):
            in_logic.update(node.operands)
    return {node.operands[0] for node in in_logic if node.op == "array_index"}
