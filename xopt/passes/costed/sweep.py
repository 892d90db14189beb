"""Nodes that always have the same value become one, and bits that are always zero go.

    before:  y = a - b,  z = ~(~a + b)
    after:   y = a - b,  z = y

Simulation proposes, and Z3 decides.
"""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import PURE, WIRING
from xopt.ir.values import mask
from xopt.passes.costed.demand import narrowed
from xopt.passes.query import NEARBY
from xopt.passes.search import Search
from xopt.proof.solver import GLANCE
from xopt.rewriting.forms import is_bits, resize
from xopt.rewriting.step import Step

_NOT_WORTH_ASKING = WIRING | {"not", "literal", "gate", "tuple_index", "array_index"}
_PRIZE, _PRIZE_EFFORT = 0.03, 1_000_000
"""A guess that would gain this share of the score gets this much more of the solver."""


def sweep(search: Search) -> None:
    samples, known = search.samples, search.known
    seen: dict[object, Node] = {}

    def attempt(node: Node, new: Node, claim: Node) -> bool:
        known.reset()
        is_large = search.priced.model.cost(node)[0] > _PRIZE * search.priced.area
        is_prize = is_large and search.price([Step("sweep", node, new)]) < -_PRIZE
        ask = known.learns if claim.op == "ule" else known.always
        proved = ask(claim, NEARBY, _PRIZE_EFFORT if is_prize else GLANCE)
        samples.patience["sweep"] -= not proved
        return bool(proved) and search.take([known.step("sweep", node, new)])

    for node in search.priced.walk():
        if not is_bits(node) or not node.width:
            continue
        twin = seen.setdefault(samples.signature(node), node)
        if samples.patience["sweep"] <= 0:
            return
        if node.op not in PURE or node.op in _NOT_WORTH_ASKING:
            continue
        ever, always = samples.bits_seen(node)
        if ever == always:
            # A rare condition, such as an `eq`, looks constant too; those are not worth a query.
            rare = any(it.op != "literal" and samples.is_flat(it) for it in node.operands)
            if not rare and node.op not in ("eq", "or_reduce", "and_reduce"):
                attempt(node, b.literal(ever, node.width), b.eq(node, ever))
            continue
        in_time = search.priced.arrival(twin) <= search.priced.arrival(node) + 2
        if twin is not node and in_time and attempt(node, twin, b.eq(node, twin)):
            continue
        opposite = seen.get(samples.signature(~node)) if node.width == 1 else None
        if opposite and attempt(node, ~opposite, b.ne(node, opposite)):
            continue
        width = ever.bit_length()
        if width < known.hint(node).high.bit_length() and (low := narrowed(node, 0, width)):
            attempt(node, resize(low[1], node.width), b.ule(node, mask(width)))
