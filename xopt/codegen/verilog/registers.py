"""Registers and memories as `always` blocks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from xopt.circuits.circuit import Register
from xopt.codegen.lowering.circuit import Lowered, Memory
from xopt.codegen.verilog.expressions import GAP, Text, literal, number, range_of, statement
from xopt.ir.node import Node

_LONGEST_RESET_LOOP = 64
"""Verilator refuses a longer loop of nonblocking assignments to an array."""


class Clocked:
    """`texts` has the expression for each node."""

    def __init__(self, clock: str, texts: Mapping[Node, Text]) -> None:
        self.clock, self.texts = clock, texts

    def registers(self, registers: Iterable[Register]) -> Iterator[str]:
        """Those with the same reset and enable share a block."""
        groups: dict[tuple[Node | None, bool, Node | None], list[Register]] = {}
        for it in registers:
            groups.setdefault((it.reset, it.asynchronous, it.enable), []).append(it)
        for (reset, asynchronous, enable), group in groups.items():
            names = [self.texts[it.current].code for it in group]
            pairs = list(zip(names, group, strict=True))
            clears = [f"{name} <= {literal(it.initial, it.data.width)};" for name, it in pairs]
            loads = [f"{name} <= {self.texts[it.data].code};" for name, it in pairs]
            condition = f"if ({self.texts[enable].flat})" if enable else ""
            yield from self._block(reset, asynchronous, clears, condition, loads)

    def memory(self, memory: Memory, counter: str) -> Iterator[str]:
        name, texts = self.texts[memory.array].code, self.texts
        writes = [
            f"if ({texts[enable].flat}){GAP}" * (enable.value != 1)
            + f"{name}[{number(texts[address]).flat}] <= {texts[data].code};"
            for enable, address, data in memory.writes
        ]
        may_loop = len(memory.contents) <= _LONGEST_RESET_LOOP
        clears = fill(memory, name, "<=", counter if may_loop else "") if memory.reset else []
        yield from self._block(memory.reset, memory.asynchronous, clears, "", writes)

    def _block(
        self,
        reset: Node | None,
        asynchronous: bool,
        clears: Sequence[str],
        condition: str,
        loads: Sequence[str],
    ) -> Iterator[str]:
        events = f"posedge {self.clock}"
        branches = [(condition, loads)]
        if reset:
            text = self.texts[reset].flat
            branches = [(f"if ({text})", clears), (f"else {condition}".strip(), loads)]
            if asynchronous:
                events += f" or negedge {text[1:]}" if text[0] == "~" else f" or posedge {text}"
        if not (reset or condition):
            yield from _nested(f"always @({events})", loads, 2)
            return
        yield f"  always @({events})"
        lines: list[str] = []
        for heading, statements in branches:
            first, *rest = _nested(heading, statements, 4)
            if lines[-1:] == ["    end"]:
                first = f"{lines.pop()} {first.lstrip()}"
            lines += [first, *rest]
        yield from lines


def _nested(heading: str, statements: Sequence[str], indent: int) -> list[str]:
    """Return statements under a heading: on its line, if there is only one."""
    if len(statements) == 1 and statements[0].count(";") == 1:
        return [statement(f"{heading}{GAP}{statements[0]}", indent)]
    body = [statement(it, indent + 2) for it in statements]
    return [statement(f"{heading} begin", indent), *body, f"{' ' * indent}end"]


def edge_wires(lowered: Lowered) -> Iterator[Node]:
    """Yield what needs a name, since an asynchronous reset can only be `x` or `~x`."""
    stored: list[Register | Memory] = [*lowered.registers, *lowered.memories]
    for reset in (it.reset for it in stored if it.asynchronous and it.reset):
        signal = reset.operands[0] if reset.op == "not" else reset
        if signal.op != "param":
            yield signal


def declaration(memory: Memory, name: str) -> str:
    size = len(memory.contents)
    return f"  reg {range_of(memory.array.width // size)}{name} [0:{size - 1}];"


def is_uniform(memory: Memory) -> bool:
    return len(set(memory.contents)) == 1


def fill(memory: Memory, name: str, operator: str, counter: str) -> list[str]:
    """Return statements that give a memory its contents: a loop, if there is a counter for it."""
    size, i = len(memory.contents), counter
    values = [literal(it, memory.array.width // size) for it in memory.contents]
    if counter and is_uniform(memory):
        return [f"for ({i} = 0; {i} < {size}; {i} = {i} + 1) {name}[{i}] {operator} {values[0]};"]
    entries = [f"{name}[{i}] {operator} {value};" for i, value in enumerate(values)]
    row = 4 if len(entries[-1]) < 24 else 2 if len(entries[-1]) < 46 else 1
    return [" ".join(entries[i : i + row]) for i in range(0, size, row)]
