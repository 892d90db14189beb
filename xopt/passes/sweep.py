"""Nodes that are equal in function though not in structure. Simulation proposes; Z3 decides."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import PURE, WIRING
from xopt.ir.values import mask
from xopt.passes.demand import narrowed
from xopt.passes.forms import is_bits, resize
from xopt.passes.query import NEARBY
from xopt.passes.search import Search
from xopt.proof.kernel import Step
from xopt.proof.solver import GLANCE, QUICK

_NOT_WORTH_ASKING = WIRING | {"not", "literal", "gate", "tuple_index", "array_index"}
_PRIZE, _PRIZE_EFFORT = 0.03, 1_000_000
"""A guess that would gain this share of the score gets this much more of the solver."""
_RIVALS = 8


def sweep(search: Search) -> None:
    samples, known = search.samples, search.known
    seen: dict[object, Node] = {}

    def attempt(node: Node, new: Node, claim: Node) -> bool:
        if samples.patience["sweep"] <= 0:
            return False
        known.reset()
        is_large = search.ledger.model.cost(node)[0] > _PRIZE * search.ledger.area
        is_prize = is_large and search.price([Step("sweep", node, new)]) < -_PRIZE
        proved = known.always(claim, NEARBY, _PRIZE_EFFORT if is_prize else GLANCE)
        samples.patience["sweep"] -= not proved
        return bool(proved) and search.take([known.step("sweep", node, new)])

    for node in search.ledger.walk():
        if not is_bits(node) or not node.width:
            continue
        twin = seen.setdefault(samples.signature(node), node)
        if node.op not in PURE or node.op in _NOT_WORTH_ASKING:
            continue
        ever, always = samples.bits_seen(node)
        if ever == always:
            # A rare condition, such as an `eq`, looks constant too; those are not worth a query.
            rare = any(it.op != "literal" and samples.is_flat(it) for it in node.operands)
            if not rare and node.op not in ("eq", "or_reduce", "and_reduce"):
                attempt(node, b.literal(ever, node.width), b.eq(node, ever))
            continue
        in_time = search.ledger.arrival(twin) <= search.ledger.arrival(node) + 2
        if twin is not node and in_time and attempt(node, twin, b.eq(node, twin)):
            continue
        opposite = seen.get(samples.signature(~node)) if node.width == 1 else None
        if opposite and attempt(node, ~opposite, b.ne(node, opposite)):
            continue
        width = ever.bit_length()
        if width < known.hint(node).high.bit_length() and (low := narrowed(node, 0, width)):
            attempt(node, resize(low[1], node.width), b.ule(node, mask(width)))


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
