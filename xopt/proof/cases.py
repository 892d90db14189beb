"""Splits an obligation into cases, in each of which a selector or a shift amount is a literal."""

from collections import Counter
from collections.abc import Callable

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import SELECTS
from xopt.proof.obligation import TRUE, Equation, Obligation, cut
from xopt.proof.substitution import substitute

_MOST_CASES, _WIDEST_SHIFTED = 17, 130
Refuter = Callable[[Obligation], tuple[str, dict[int, int] | None]]


def split(obligation: Obligation, decide: Refuter) -> list[Obligation] | None:
    """Return obligations that together imply this one; `decide` finds the selector's values."""
    problem = _Problem(obligation)
    steered: Counter[Node] = Counter()
    for node in reversed(postorder(problem.goal)):
        if node.op in SELECTS and node.operands[0].op != "literal":
            steered[node.operands[0]] += node.width
    if not steered:
        return None
    selector = max(steered, key=steered.__getitem__)

    values: list[Node] = []
    unseen = b.param("unseen", selector.type)
    while True:
        seen = b.or_(~TRUE, *[b.eq(unseen, value) for value in values])
        question, variables = problem.given((unseen, selector), (seen, TRUE))
        status, model = decide(question.with_opaque_arithmetic())
        if status == "proved":
            return [problem.fixing(selector, value) for value in values]
        if model is None or len(values) == _MOST_CASES:
            return None
        index = next(i for i, node in variables.items() if node is unseen)
        values.append(b.literal(model.get(index, 0), selector.width))


def split_shift(obligation: Obligation) -> list[Obligation] | None:
    """Return a case for each amount of its left shifts, if they have the same one."""
    problem = _Problem(obligation)
    shifts = [it for it in postorder(problem.goal) if it.op == "shll"]
    amounts = {it.operands[1] for it in shifts if it.operands[1].op != "literal"}
    if len(amounts) != 1 or (width := max(it.width for it in shifts)) > _WIDEST_SHIFTED:
        return None
    (amount,) = amounts
    count = min(width, 1 << min(amount.width, width))
    cases = [problem.fixing(amount, b.literal(i, amount.width)) for i in range(count)]
    if count >> amount.width:
        return cases
    return [*cases, problem.given((b.uge(amount, count), TRUE), problem.goal)[0]]


class _Problem:
    def __init__(self, obligation: Obligation) -> None:
        nodes = obligation.nodes()
        self.goal = nodes[obligation.goal[0]], nodes[obligation.goal[1]]
        self.premises = [(nodes[x], nodes[y]) for x, y in obligation.premises]
        self.opaque = {it for it, term in zip(nodes, obligation.terms, strict=True) if term.opaque}

    def given(self, premise: Equation, goal: Equation) -> tuple[Obligation, dict[int, Node]]:
        return cut(goal, [premise, *self.premises], bool, self.opaque)

    def fixing(self, subject: Node, value: Node) -> Obligation:
        copies = substitute(self.goal, {subject: value})
        self.opaque |= {copies[it] for it in self.opaque - {subject} if it in copies}
        left, right = (copies.get(it, it) for it in self.goal)
        return self.given((subject, value), (left, right))[0]
