"""Splits an obligation on a selector, so that each case sees through the selects it steers."""

from collections import Counter
from collections.abc import Callable

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import SELECTS
from xopt.proof.obligation import TRUE, Obligation, cut

_MOST_CASES = 17
Refuter = Callable[[Obligation], tuple[str, dict[int, int] | None]]


def split(obligation: Obligation, decide: Refuter) -> list[Obligation] | None:
    """Return obligations that together imply this one; `decide` finds the selector's values."""
    nodes = obligation.nodes()
    goal = nodes[obligation.goal[0]], nodes[obligation.goal[1]]
    premises = [(nodes[x], nodes[y]) for x, y in obligation.premises]
    opaque = {node for node, term in zip(nodes, obligation.terms, strict=True) if term.opaque}
    steered: Counter[Node] = Counter()
    for node in reversed(postorder(goal)):
        if node.op in SELECTS and node.operands[0].op != "literal":
            steered[node.operands[0]] += node.width
    if not steered:
        return None
    selector = max(steered, key=steered.__getitem__)

    values: list[Node] = []
    unseen = b.param("unseen", selector.type)
    while True:
        seen = b.or_(~TRUE, *[b.eq(unseen, value) for value in values])
        question, variables = cut((seen, TRUE), [(unseen, selector), *premises], bool, opaque)
        status, model = decide(question.with_opaque_arithmetic())
        if status == "proved":
            break
        if model is None or len(values) == _MOST_CASES:
            return None
        index = next(i for i, node in variables.items() if node is unseen)
        values.append(b.literal(model.get(index, 0), selector.width))

    cases = []
    for value in values:
        copies = {selector: value}
        for node in postorder(goal, [selector]):
            operands = tuple(copies[it] for it in node.operands)
            copies[node] = node if operands == node.operands else node.copy(operands)
            if node in opaque:
                opaque.add(copies[node])
        fixed = copies[goal[0]], copies[goal[1]]
        cases.append(cut(fixed, [(selector, value), *premises], bool, opaque)[0])
    return cases
