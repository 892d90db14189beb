"""Selects whose condition bounds the value of an arm, as in `x < 5 ? x : x + 3`."""

from typing import NamedTuple

from xopt.ir.node import Node


class Clamp(NamedTuple):
    """A two-way select on whether `x` is below a limit, with an arm that is `x` plus a literal."""

    x: Node
    limit: int
    below: int
    """The arm that is taken below the limit."""
    offsets: list[int | None]


def clamp_of(node: Node) -> Clamp | None:
    if node.op != "sel" or (test := node.operands[0]).op not in ("ult", "or_reduce"):
        return None
    x, limit = test.operands[0], test.operands[1].value if test.op == "ult" else 1
    is_top = x.op == "bit_slice" and sum(x.attrs) == x.operands[0].width
    if limit and is_top and all(_offset(arm, x) is None for arm in node.operands[1:]):
        x, limit = x.operands[0], limit << x.start
    offsets = [_offset(arm, x) for arm in node.operands[1:]]
    if not limit or offsets == [None, None]:
        return None
    return Clamp(x, limit, int(test.op == "ult"), offsets)


def _offset(arm: Node, x: Node) -> int | None:
    """Return k, if the arm is x + k, with x perhaps extended by zeros."""
    offset: int | None = 0
    if arm is not x and arm.op == "add":
        arm, offset = arm.operands[0], arm.operands[1].value
    extends = arm.op == "concat" and arm.operands[1:] == (x,) and arm.operands[0].value == 0
    return offset if arm is x or extends else None
