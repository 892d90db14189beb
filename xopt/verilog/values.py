"""Finds the node for any signal, by following wires back to their cells.

Only what is asked for is built, so a latch or a loop that nothing reads is no error.
"""

from collections.abc import Generator, Mapping, Sequence

from xopt.errors import Location, XoptError
from xopt.ir.node import Node
from xopt.verilog import cells
from xopt.verilog.cases import Choice, Label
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
        self._done: dict[Part, Node] = {}
        self._choices: dict[Switch, Choice] = {}
        self._bit_by_bit: set[Cell] = set()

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
                continue
            for part in self.drivers.of(chunk):
                cell, low, width = part
                if not cell:
                    parts.append(logic.unknown(width))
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
            return (yield from self._copy(cell, part_of(cell.ports["A"], low, width)))
        if cell.switch:
            choice = self._choices.get(cell.switch) or (yield from self._choice(cell.switch, cell))
            arms = []
            for port, signal in cell.ports.items():
                if port != "Y":
                    arms.append((yield from self._read(part_of(signal, low, width), cell.place)))
            node = choice.choose(arms)
        elif cell.type == "$memrd_v2":
            address = yield from self._read(cell.ports["ADDR"], cell.place)
            node = self.memories[cell.parameters["MEMID"]].read(address)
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
            raise self._refusal(cell)
        if node not in self.locations and (location := self.sources.locate(cell.place)):
            self.locations[node] = location
        return node

    def _copy(self, cell: Cell, source: Signal) -> Steps:
        parts = []
        for chunk in source:
            if cell.type == "earlier" and self.drivers.is_own_value(chunk, cell):
                parts.append(self.logic.unknown(chunk.width))
            else:
                parts.append((yield from self._read((chunk,), cell.place)))
        return self.logic.concat(parts)

    def _choice(self, switch: Switch, cell: Cell) -> Generator[Part, Node, Choice]:
        selector = yield from self._read(switch.selector, cell.place)
        cases: list[list[Label]] = []
        for labels in switch.cases:
            cases.append([])
            for label in labels:
                cases[-1].append(constant_bits(label) or (yield from self._read(label, cell.place)))
        self._choices[switch] = Choice(self.logic, selector, cases)
        return self._choices[switch]

    def _refusal(self, cell: Cell) -> XoptError:
        if cell.type == "$tribuf":
            return self.error(_TRI_STATE, cell.place)
        if cell.type == "$dlatch":
            name = cell.ports["Q"][0].wire[1:]
            cause = f"`{name}` is a latch; assign it on every path, or at a clock edge"
            return self.error(cause, cell.place)
        return self.error(f"this becomes a `{cell.type}` cell, which cannot be read", cell.place)


def _has_x(signal: Signal) -> bool:
    return any((chunk.bits or "").strip("01") for chunk in signal)
