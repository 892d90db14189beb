"""A divider as one subtraction for each bit of the quotient, with its proof.

No solver sees through a whole divider. So the proof follows long division: after each row, the
bits of the dividend so far equal `quotient * divisor + rest`, and `rest` is below the divisor.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from xopt.circuits.netlist import choose
from xopt.ir import builder as b
from xopt.ir.entities import Entity
from xopt.ir.node import Node, postorder
from xopt.ir.values import mask
from xopt.mapping.forms import Change
from xopt.proof.obligation import TRUE, Equation
from xopt.rewriting.prover import Claim, Prover
from xopt.timing.sketch import built_operands, sinks

DIVISIONS = ("udiv", "umod", "sdiv", "smod")
_NARROWEST, _WIDEST = 4, 128


class _Row(NamedTuple):
    """The result of dividing the highest bits of the dividend. All are equally wide."""

    dividend: Node
    quotient: Node
    rest: Node


def long_divisions(entity: Entity) -> list[Change]:
    nodes = postorder(sinks(entity), children=built_operands)
    return [long_division(it) for it in nodes if is_divisible(it)]


def is_divisible(node: Node) -> bool:
    return node.op in DIVISIONS and _NARROWEST <= node.width <= _WIDEST


def long_division(node: Node) -> Change:
    x, y = node.operands
    dividend, divisor = (choose(it[-1], -it, it) if node.op[0] == "s" else it for it in (x, y))
    rows = _rows(dividend, divisor)
    _, quotient, rest = last = rows[-1]
    wanted = node.op.endswith("mod")
    result = _with_sign(node, rest if wanted else quotient)

    def prove(prover: Prover) -> bool:
        if (facts := _prove_rows(rows, divisor, prover)) is None:
            return False
        whole = b.udiv(dividend, divisor), b.umod(dividend, divisor)
        parts = quotient, choose(b.or_reduce(divisor), rest, b.literal(0, x.width))
        for left, right in zip(whole, parts, strict=True):
            if not prover.teach("division", Claim(left, right, cut=[*last, divisor]), facts):
                return False
            facts.append((left, right))
        through = _with_sign(node, whole[wanted])
        return bool(
            prover.teach("division", Claim(node, through, [node]))
            and prover.teach("division", Claim(through, result, cut=[*last, *whole]), facts[-2:])
        )

    return Change({node: result}, prove)


def _with_sign(node: Node, unsigned: Node) -> Node:
    """Return the node's result, from the quotient or the rest of the operands' magnitudes."""
    if node.op == "udiv":
        return unsigned
    (x, y), wants_rest = node.operands, node.op.endswith("mod")
    result = unsigned
    if node.op[0] == "s":
        result = choose(x[-1] if wants_rest else x[-1] ^ y[-1], -unsigned, unsigned)
    largest = b.literal(mask(x.width) >> 1, x.width)
    by_zero = b.literal(0, x.width) if wants_rest else choose(x[-1], ~largest, largest)
    return choose(b.or_reduce(y), result, by_zero)


def _rows(x: Node, y: Node) -> list[_Row]:
    """Dividing by zero gives all ones, and leaves `x` as the rest."""
    digits, rest, rows = [], x[:0], []
    for i in reversed(range(x.width)):
        rest = b.concat(rest, x[i])
        difference = b.zero_ext(rest, rest.width + 1) - b.zero_ext(y[: rest.width], rest.width + 1)
        digits.append(~(difference[-1] | b.or_reduce(y[rest.width :])))
        rest = choose(digits[-1], difference[:-1], rest)
        rows.append(_Row(x[i:] if i else x, b.concat(*digits), rest))
    return rows


def _prove_rows(rows: Sequence[_Row], y: Node, prover: Prover) -> list[Equation] | None:
    """Prove what holds after each row from what holds before it. Return that of the last."""
    by_zero = ~b.or_reduce(y)

    def wide(node: Node) -> Node:
        return b.zero_ext(node, 2 * y.width + 1)

    def identity(dividend: Node, quotient: Node, rest: Node) -> Equation:
        return b.umul(quotient, y, 2 * y.width + 1) + wide(rest), wide(dividend)

    def bounds(row: _Row) -> Equation:
        is_full = b.eq(row.quotient, mask(row.quotient.width))
        return by_zero & is_full | b.ult(b.zero_ext(row.rest, y.width), y), TRUE

    def holds(claim: Equation, given: Sequence[Equation], known: Sequence[Node]) -> bool:
        return bool(prover.teach("division", Claim(*claim, cut=[y, *known]), given))

    x, first = rows[-1].dividend, rows[0]
    if not (holds(identity(*first), [], [x]) and holds(bounds(first), [], [x])):
        return None
    for above, row in pairwise(rows):
        digit, bit = row.quotient.operands[-1], row.dividend[0]
        subtracted = wide(row.rest) + wide(choose(digit, y, b.literal(0, y.width)))
        step = subtracted, wide(b.concat(above.rest, bit))
        digits = above.quotient.operands
        grown = _Row(b.concat(above.dividend, bit), b.concat(above.quotient, digit), row.rest)
        if not (
            holds(step, [], [x, above.rest])
            and holds(bounds(row), [bounds(above)], [x, above.rest, *digits])
            and holds(identity(*grown), [identity(*above), step], [*above, row.rest, digit, bit])
            and holds((grown.dividend, row.dividend), [], [x])
            and holds((grown.quotient, row.quotient), [], [*digits, digit])
        ):
            return None
    return [identity(*rows[-1]), bounds(rows[-1])]
