"""Which arms of a function are dead, since a constant picks another."""

from collections.abc import Callable, Iterator

from xopt.ir.entities import Function
from xopt.ir.node import Node, postorder
from xopt.ir.ops import FOLDABLE, SELECTS
from xopt.ir.scalar import evaluate


class Constants:
    """The values of nodes that are made of literals alone. Any other node gives None."""

    def __init__(self) -> None:
        self._values: dict[Node, int | None] = {}

    def __call__(self, root: Node) -> int | None:
        values = self._values
        for node in postorder([root], values):
            known = [value for it in node.operands if (value := values[it]) is not None]
            is_fixed = node.op in FOLDABLE and len(known) == len(node.operands)
            values[node] = evaluate(node, known) if is_fixed else None
        return values[root]


def live_nodes(
    function: Function, constant: Callable[[Node], int | None] | None = None
) -> Iterator[tuple[Node, Node | None]]:
    """Yield what the effects and the result need, operands first, but for the parameters.

    A select comes with the arm that it always picks, if there is one. `constant` gives the value of
    a selector, and is asked only about nodes that have been yielded.
    """
    constant = constant or Constants()
    done, stack = set(function.params), [function.result, *reversed(function.effects)]
    while stack:
        node = stack[-1]
        if node in done:
            stack.pop()
            continue
        needed, arm = node.operands, None
        if node.op in SELECTS and not node.type.has_token:
            if needed[0] not in done:
                needed = needed[:1]
            elif (value := constant(needed[0])) is not None and (arm := _arm(node, value)):
                needed = (arm,)
        if missing := [it for it in needed if it not in done]:
            stack += reversed(missing)
        else:
            done.add(node)
            yield node, arm


def _arm(select: Node, selector: int) -> Node | None:
    arms = select.operands[1:]
    if select.op == "sel":
        return arms[min(selector, len(arms) - 1)]
    if select.op == "one_hot_sel" and selector.bit_count() != 1:
        return None
    return arms[(selector & -selector).bit_length() - 1]
