"""Finds the node for any signal, by following wires back to their cells.

Only what is asked for is built, so a latch or a loop that nothing reads is no error.
"""

from collections.abc import Generator, Mapping, Sequence

from xopt.errors import Location, XoptError
from xopt.ir.node import Node, postorder
from xopt.verilog import cells
from xopt.verilog.cases import CaseDecoder, Label
from xopt.verilog.drivers import COPIES, Drivers, Part
from xopt.verilog.logic import Logic
from xopt.verilog.memories import Memory
from xopt.verilog.signals import Cell, Signal, Switch, constant_bits, part_of, width_of
from xopt.verilog.slang import Sources

Steps = Generator[Part, Node, Node]
"""A computation. It yields the parts that it needs, in place of a recursive call."""

_BITWISE = {"$mux": "AB", "$bwmux": "ABS", "$not": "A"}
_BITWISE |= dict.fromkeys(("$and", "$or", "$xor", "$xnor"), "AB")
"""Cells whose bit `i` needs only bit `i` of these inputs."""

_LATCH = "`{}` is a latch; assign it on every path, or at a clock edge"
_TRI_STATE = "a tri-state value (`z`) cannot be read; use a mux, or separate in, out and enable"


def output_of(cell: Cell) -> Signal:
    return cell.ports.get("Y") or cell.ports.get("Q") or cell.ports["DATA"]


class Values:
    """`given` has the outputs of the cells that logic starts from, such as ports and registers."""

    def __init__(
        self,
        logic: Logic,
        sources: Sources,
        drivers: Drivers,
        given: Mapping[Cell, Node],
        memories: Mapping[str, Memory],
    ) -> None:
        self.logic = logic
        self.sources = sources
        self.drivers = drivers
        self.given = given
        self.memories = memories
        self.locations: dict[Node, Location] = {}
        self.contested: dict[Node, str] = {}
        """The `x` that stands for each read of a wire with several drivers, and that wire."""
        self._done: dict[Part, Node] = {}
        self._choices: dict[Switch, CaseDecoder] = {}
        self._bit_by_bit: set[Cell] = set()
        self._located = 0
        self._old_values = _OldValues()

    def error(self, cause: str, place: str | None) -> XoptError:
        return XoptError(cause, self.sources.locate(place) or self.sources.name)

    def of(self, signal: Signal, place: str | None) -> Node:
        while True:
            waiting: dict[Part, Steps] = {}
            steps, node = self._read(signal, place), None
            while True:
                try:
                    part = steps.send(node) if node else next(steps)
                except StopIteration as finished:
                    if not waiting:
                        result: Node = finished.value
                        return result
                    part, steps = waiting.popitem()
                    node = self._done[part] = finished.value
                    continue
                if part in waiting:
                    self._untangle([*waiting][[*waiting].index(part) :])
                    break
                if not (node := self._done.get(part)):
                    waiting[part], steps = steps, self._compute(part)

    def _untangle(self, loop: Sequence[Part]) -> None:
        """Words can form a loop whose bits do not, as in `c[4:1] = g | p & c[3:0]`."""
        found = [part.cell for part in loop if part.cell]
        whole = {it for it in found if it.switch or it.type in _BITWISE} - self._bit_by_bit
        if not whole:
            wires = [chunk.wire for cell in reversed(found) for chunk in output_of(cell)]
            names = [*dict.fromkeys(it[1:] for it in wires if it[0] == "\\")][:8]
            place = next((cell.place for cell in found if cell.place), None)
            raise self.error(f"combinational loop through {' -> '.join(names + names[:1])}", place)
        self._bit_by_bit |= whole

    def _read(self, signal: Signal, place: str | None) -> Steps:
        logic, parts = self.logic, []
        for chunk in signal:
            if bits := chunk.bits:
                if "z" in bits:
                    raise self.error(_TRI_STATE, place)
                parts.append(logic.constant(bits))
                self._locate_unknowns(place)
                continue
            if chunk.wire in self.drivers.conflicts:
                parts.append(logic.unknown(chunk.width))
                self.contested[parts[-1]] = chunk.wire
                continue
            for part in self.drivers.of(chunk):
                cell, low, width = part
                if not cell:
                    parts.append(logic.unknown(width))
                    self._locate_unknowns(place)
                elif cell in self.given:
                    parts.append(logic.slice(self.given[cell], low, width))
                elif cell.type in COPIES:
                    parts.append((yield part))
                elif cell in self._bit_by_bit:
                    for i in range(low, low + width):
                        parts.append((yield Part(cell, i, 1)))
                else:
                    whole = yield Part(cell, 0, width_of(output_of(cell)))
                    parts.append(logic.slice(whole, low, width))
        return logic.concat(parts)

    def _compute(self, part: Part) -> Steps:
        cell, low, width = part
        assert cell
        if cell.type in COPIES:
            node = yield from self._copy(cell, part_of(cell.ports["A"], low, width))
            for chunk in part_of(cell.ports["Y"], low, width):
                if chunk.wire in self._old_values.under(node):
                    where = self.locations.get(node) or self.sources.locate(cell.place)
                    raise XoptError(_LATCH.format(chunk.wire[1:]), where or self.sources.name)
            return node
        if cell.switch:
            choice = self._choices.get(cell.switch) or (yield from self._choice(cell.switch, cell))
            arms = []
            for port, signal in cell.ports.items():
                if port != "Y":
                    arms.append((yield from self._read(part_of(signal, low, width), cell.place)))
            if cell.switch.is_full and self._old_values.under(arms[-1]):
                arms[-1] = self.logic.unknown(width)
            node = choice.choose(arms)
        elif cell.type == "$memrd_v2":
            address = yield from self._read(cell.ports["ADDR"], cell.place)
            node = self.memories[cell.parameters["MEMID"]].read(address)
        elif cell.type == "$dlatch":
            enable = yield from self._read(cell.ports["EN"], cell.place)
            if enable.value != cell.flag("EN_POLARITY"):
                raise self.error(_LATCH.format(cell.ports["Q"][0].wire[1:]), cell.place)
            node = yield from self._read(cell.ports["D"], cell.place)
        elif cell.type in ("$tribuf", "$_TBUF_"):
            raise self.error(_TRI_STATE, cell.place)
        elif cell.type in ("$eqx", "$nex") and any(map(_has_x, cell.ports.values())):
            node = self.logic.literal(cell.type == "$nex", width)  # no real value is `=== 'x`
        elif cell.type[1:] in cells.MEANINGS:
            inputs = {}
            for port, signal in cell.ports.items():
                if cell in self._bit_by_bit and port in _BITWISE[cell.type]:
                    signal = part_of(signal, low, width)
                if port != "Y":
                    inputs[port] = yield from self._read(signal, cell.place)
            node = cells.compute(self.logic, cell, inputs, width)
        else:
            raise self.error(f"this becomes a `{cell.type}`, which cannot be read", cell.place)
        self.locate(node, cell.place)
        self._locate_unknowns(cell.place)
        return node

    def locate(self, node: Node, place: str | None) -> None:
        if node not in self.locations and (location := self.sources.locate(place)):
            self.locations[node] = location

    def _locate_unknowns(self, place: str | None) -> None:
        for unknown in self.logic.unknowns[self._located :]:
            self.locate(unknown, place)
        self._located = len(self.logic.unknowns)

    def _copy(self, cell: Cell, source: Signal) -> Steps:
        parts = []
        for chunk in source:
            if cell.type == "earlier" and self.drivers.is_own_value(chunk, cell):
                parts.append(self.logic.unknown(chunk.width))
                self._old_values.add(parts[-1], chunk.wire)
            else:
                parts.append((yield from self._read((chunk,), cell.place)))
        return self.logic.concat(parts)

    def _choice(self, switch: Switch, cell: Cell) -> Generator[Part, Node, CaseDecoder]:
        selector = yield from self._read(switch.selector, cell.place)
        cases: list[list[Label]] = []
        for labels in switch.cases:
            cases.append([])
            for label in labels:
                cases[-1].append(constant_bits(label) or (yield from self._read(label, cell.place)))
        self._choices[switch] = CaseDecoder(self.logic, selector, cases)
        return self._choices[switch]


class _OldValues:
    """Tracks what depends on the value that a variable had before its `always` block ran.

    slang makes no latch in an `always_comb`, though a simulator keeps the old value there too.
    """

    def __init__(self) -> None:
        self._variables: dict[Node, frozenset[str]] = {}

    def add(self, node: Node, variable: str) -> None:
        self._variables[node] = frozenset([variable])

    def under(self, root: Node) -> frozenset[str]:
        found = self._variables
        for node in postorder([root], found) if found else ():
            found[node] = frozenset().union(*[found[it] for it in node.operands])
        return found.get(root, frozenset())


def _has_x(signal: Signal) -> bool:
    return any((chunk.bits or "").strip("01") for chunk in signal)
