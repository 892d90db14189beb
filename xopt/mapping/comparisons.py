"""All the comparisons of two words, from one tree: `x < y` is the carry out of `~x + y`."""

from collections.abc import Iterator, Sequence

from xopt.gates import adders
from xopt.gates.network import GateNetwork, Word, inverted
from xopt.gates.operators import flip_sign
from xopt.gates.prefix import Plan
from xopt.ir.node import Node
from xopt.mapping.carries import best_plan, quick_plan
from xopt.mapping.draft import Demands, Draft

ORDERS = frozenset(sign + it for sign in "us" for it in ("lt", "le", "gt", "ge"))


class Comparisons:
    """The first of `roots` is an ordering."""

    def __init__(self, roots: Sequence[Node]) -> None:
        self.roots, first = roots, roots[0]
        self.operands = first.operands[:: -1 if first.op[1:] in ("gt", "le") else 1]
        self.kind = f"compare{first.operands[0].width}"

    def drafts(self, demands: Demands) -> Iterator[Draft]:
        draft = Draft(demands)
        x, y = map(draft.bits, self.operands)
        required = [time for it in self.roots for time in demands.required[it]]

        def trial(network: GateNetwork, x: Word, y: Word, plan: Plan) -> float:
            return demands.judge(network, self._build(network, x, y, plan)[0], required)

        plan = best_plan(demands, draft.network, (x, y), {len(x): min(required)}, trial)
        yield self._finished(draft, plan)

    def quick(self, demands: Demands) -> Draft:
        draft = Draft(demands)
        x, y = map(draft.bits, self.operands)
        return self._finished(draft, quick_plan(draft.network, (x, y), [len(x)]))

    def _finished(self, draft: Draft, plan: Plan) -> Draft:
        x, y = map(draft.bits, self.operands)
        draft.opened += self.roots
        bits, draft.chains = self._build(draft.network, x, y, plan)
        draft.results = {root: [bit] for root, bit in zip(self.roots, bits, strict=True)}
        return draft

    def _build(
        self, network: GateNetwork, x: Word, y: Word, plan: Plan
    ) -> tuple[Word, list[adders.Chain]]:
        chains: dict[bool, adders.Chain] = {}
        bits = []
        for root in self.roots:
            signed = (root if root.op in ORDERS else self.roots[0]).op[0] == "s"
            if signed not in chains:  # the two differ in the top column, and share the rest
                left, right = (flip_sign(x), flip_sign(y)) if signed else (x, y)
                chains[signed] = adders.chain(network, inverted(left), right, plan)
            less, within = chains[signed].spans[0, len(x)]  # `within`: y has each bit that x has
            if root.op not in ORDERS:
                bits.append(network.and_(within, less ^ 1) ^ (root.op == "ne"))
                continue
            is_forward = (root.operands == self.operands) == (root.op[1:] in ("lt", "ge"))
            strict = less if is_forward else network.or_(less, within) ^ 1
            bits.append(strict ^ (root.op[2] == "e"))
        return bits, [*chains.values()]
