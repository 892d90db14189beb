"""A machine that takes steps on numbers, or on unknowns for Z3 to fill in."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import filterfalse

from xopt.circuits.circuit import Machine
from xopt.circuits.netlist import all_of, any_of
from xopt.interp.program import Program
from xopt.ir import builder as b
from xopt.ir import scalar
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.types import BIT, ArrayType
from xopt.ir.values import Value

Row = Sequence[int]
"""A value for each input, or for each word of state."""
UNROLLING_COST = 5
"""Of one node in one step, in a `Finder`'s units."""


class Stepper:
    """It keeps only the logic and state that the machine's outputs depend on.

    The inputs at the positions in `pinned`, such as a reset, are never Z3's to choose.
    """

    def __init__(self, machine: Machine, pinned: Collection[int] = ()) -> None:
        nexts = {word.current: [word.next] for word in machine.state}
        needed = set(
            postorder(machine.outputs, children=lambda node: nexts.get(node, node.operands))
        )
        self.inputs, self.outputs = machine.inputs, machine.outputs
        self.state = [word for word in machine.state if word.current in needed]
        self.start: Row = [word.initial for word in self.state]
        self.free = [i for i, node in enumerate(self.inputs) if node in needed and i not in pinned]
        """The positions of the inputs that matter and may be chosen."""
        self._sources = [*self.inputs, *(word.current for word in self.state)]
        self.nodes = postorder([*self._sources, *self.outputs, *(word.next for word in self.state)])
        self._program = Program(self.nodes)
        self._steps = self._program.compile(self.nodes)

    def step(self, state: Row, row: Row) -> tuple[Row, Row]:
        """Return the next state, and the outputs."""
        program = self._program
        for node, value in zip(self._sources, (*row, *state), strict=True):
            program[node] = value
        program.events.clear()
        program.run(self._steps)
        state = [program[word.next] for word in self.state]
        return state, [program[node] for node in self.outputs]


class Unrolling:
    """Steps from a known state. Z3 chooses which bits of each row to flip.

    It tends to leave a bit that does not matter at 0, so its answers are as varied as the rows.
    """

    def __init__(self, stepper: Stepper, state: Row) -> None:
        self._stepper = stepper
        self._state = {
            word.current: b.flat_literal(value, word.current.type)
            for word, value in zip(stepper.state, state, strict=True)
        }
        self._rows: list[tuple[Row, dict[int, Node]]] = []

    def step(self, row: Row) -> list[Node]:
        """Return the outputs of one more step."""
        stepper, copies = self._stepper, self._state
        flips = {i: b.param("flips", stepper.inputs[i].type) for i in stepper.free}
        self._rows.append((row, flips))
        for i, (node, value) in enumerate(zip(stepper.inputs, row, strict=True)):
            given = b.flat_literal(value, node.type)
            copies[node] = _flipped(given, flips[i]) if i in flips else given
        for node in filterfalse(copies.__contains__, stepper.nodes):
            copies[node] = _folded(node, tuple([copies[each] for each in node.operands]))
        self._state = {word.current: copies[word.next] for word in stepper.state}
        return [copies[node] for node in stepper.outputs]

    def rows(self, found: Mapping[Node, int]) -> Iterator[Row]:
        for row, flips in self._rows:
            yield [n ^ found.get(flips[i], 0) if i in flips else n for i, n in enumerate(row)]


def _flipped(given: Node, flips: Node) -> Node:
    """Return `given ^ flips`, element by element."""
    type_ = given.type
    if not type_.width or not given.value:
        return flips
    if not type_.depth:
        return given ^ flips
    op, index = (
        ("array", b.array_index) if isinstance(type_, ArrayType) else ("tuple", b.tuple_index)
    )
    parts = [
        _flipped(b.literal(element, element.type), index(flips, i))
        for i, element in enumerate(Value(type_, given.value).elements)
    ]
    return Node(op, parts, (), type_)


def _folded(node: Node, operands: tuple[Node, ...]) -> Node:
    """Most of a design's control is constant once its state is known, and Z3 need not see it."""
    if not operands:
        return node
    values = [each.value for each in operands if each.value is not None]
    if len(values) == len(operands) and node.op in PURE:
        return b.flat_literal(scalar.evaluate(node, values), node.type)
    if node.op == "sel" and operands[0].value is not None:
        return operands[1:][min(operands[0].value, len(operands) - 2)]
    if node.op in ("and", "or") and node.type is BIT:
        return (all_of if node.op == "and" else any_of)(*operands)
    return node.copy(operands)
