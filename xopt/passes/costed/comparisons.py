"""Minima and maxima that can share a comparator."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.forms import is_bits
from xopt.passes.query import NEARBY
from xopt.passes.search import Search
from xopt.proof.solver import QUICK
from xopt.rewriting.step import Step

_RIVALS = 8


def reuse_comparisons(search: Search) -> None:
    """A select can follow another comparison that differs from its own only where its arms tie."""
    ledger, samples, known = search.ledger, search.samples, search.known
    by_operand: dict[Node, list[Node]] = {}
    for node in ledger.nodes:
        for operand in node.operands if node.op in ("ult", "slt") else ():
            by_operand.setdefault(operand, []).append(node)
    for node in ledger.walk():
        selects = ledger.users[node]
        if node.op not in ("ult", "slt") or samples.patience["comparisons"] <= 0:
            continue
        if (
            node.operands[1].op == "literal"
            or not selects
            or any(it.op != "sel" or not is_bits(it) for it in selects)
        ):
            continue
        rivals = (it for x in node.operands for it in by_operand[x][:_RIVALS] if it is not node)
        for rival in rivals:
            is_earlier = all(ledger.position[it] < ledger.position[node] for it in rival.operands)
            for test in (rival, ~rival) if is_earlier and ledger.is_live(rival) else ():
                news = [it.copy((test, *it.operands[1:])) for it in selects]
                pairs = list(zip(selects, news, strict=True))
                if all(
                    samples.signature(x) == samples.signature(y) for x, y in pairs
                ) and search.pays([Step("sweep", *pair) for pair in pairs]):
                    known.reset()
                    if all(known.always(b.eq(*pair), NEARBY[:2], QUICK) for pair in pairs):
                        search.take([known.step("sweep", *pair) for pair in pairs])
                    else:
                        samples.patience["comparisons"] -= 1
