"""Invariants of state: they hold at the start, and no one step can break them."""

from collections.abc import Mapping, Sequence

from xopt.ir import builder as b
from xopt.ir.entities import Block, Proc
from xopt.ir.node import Node
from xopt.ir.storage import Cell, cells_of, next_value
from xopt.proof.answers import Answers
from xopt.proof.cells import filled, folded, replaced
from xopt.proof.obligation import TRUE, Equation
from xopt.proof.verdict import require


def predictable(entity: Proc | Block) -> list[Cell]:
    """Return the cells that start from known values, and return to them only all together."""
    cells = [it for it in cells_of(entity) if len(it.reads) == 1 and not it.reads[0].operands]
    cells = [it for it in cells if it.initial.type.width and not it.initial.type.has_token]
    if isinstance(entity, Proc):
        built = {element.name for element in entity.state if element.synthesizable}
        return [cell for cell in cells if cell.name in built]
    resets = {it: {write.has_reset and write.operands[-1] for write in it.writes} for it in cells}
    ports = (node for it in resets.values() for node in it if node and node.op == "input_port")
    shared = {next(ports, None)}
    return [cell for cell in cells if resets[cell] == shared]


def on_reads(entity: Proc | Block, equations: Sequence[Equation]) -> list[Equation]:
    """Return what equations over cells say of the values that the design reads."""
    return _filled(equations, {cell.name: cell.reads[0] for cell in predictable(entity)})


def _filled(equations: Sequence[Equation], cells: Mapping[str, Node]) -> list[Equation]:
    return [(filled(left, cells), filled(right, cells)) for left, right in equations]


def assuming(invariant: Sequence[Equation], roots: Sequence[Node]) -> tuple[Node, list[Node]]:
    """Return the invariant as one bit, and the roots as they are wherever it holds.

    An equation that defines a cell is used up by substitution, which Z3 finds far easier: two
    products of equal cells become one node.
    """
    defined = {left: right for left, right in invariant if not left.operands and left.value is None}
    rest = [b.eq(left, right) for left, right in invariant if left not in defined]
    assumed, *roots = replaced([b.and_(TRUE, *rest), *roots], defined)
    return assumed, roots


def under(invariant: Sequence[Equation], claims: Sequence[Equation]) -> tuple[Node, list[Equation]]:
    """Like `assuming`, for equations."""
    assumed, sides = assuming(invariant, [side for claim in claims for side in claim])
    return assumed, list(zip(sides[::2], sides[1::2], strict=True))


def check_invariant(entity: Proc | Block, equations: Sequence[Equation], answers: Answers) -> None:
    """A reset is the start again, so the step needs to be proved only without one."""
    cells = predictable(entity)
    start = {it.name: b.flat_literal(it.initial.bits, it.initial.type) for it in cells}
    for left, right in _filled(equations, start):
        require(folded(left).value == folded(right).value, "the invariant is false at the start")
    after = _filled(equations, {it.name: next_value(it.reads[0], it.writes) for it in cells})
    verdict = answers.all_hold(*under(on_reads(entity, equations), after))
    require(verdict, "one step can break the invariant")
