"""Ops moved into the arms of a select."""

from xopt.ir.ops import PURE, SELECTS, WIRING
from xopt.passes.search import Search
from xopt.rewriting.forms import is_bits, with_arms
from xopt.rewriting.step import Step

_MOST_HOISTED = 6
_NOT_WORTH_HOISTING = SELECTS | WIRING | {"not", "gate"}


def hoist_operators(search: Search) -> None:
    """The opposite of lifting: apply an op to each arm of a select, and then select.

    It saves logic where an arm is a literal, and time where the selector is late.
    """
    ledger = search.ledger
    for node in ledger.walk():
        if node.op in _NOT_WORTH_HOISTING or node.op not in PURE or not is_bits(node):
            continue
        for select in (it for it in node.operands if it.op in ("sel", "priority_sel")):
            selector, *arms = select.operands
            literals = sum(arm.op == "literal" for arm in arms)
            is_late = ledger.arrival(selector) > 2 + max(map(ledger.arrival, arms))
            hurries = is_late and ledger.objective == "delay" and len(arms) == 2
            if hurries or len(arms) - 1 <= literals <= _MOST_HOISTED:
                alike = [
                    it
                    for it in node.operands
                    if (it.op, it.attrs, len(it.operands))
                    == (select.op, select.attrs, len(arms) + 1)
                    and it.operands[0] is selector
                ]
                copies = [
                    node.copy(tuple(it.operands[i] if it in alike else it for it in node.operands))
                    for i in range(1, len(arms) + 1)
                ]
                search.take_best([[Step("hoist", node, with_arms(select, copies), alike)]])
