"""Proves to the kernel that an operator's gates equal the nodes that they replace.

No step grows hard with the width. A heap and a ripple of carries equal the sum by algebra. Then
each join of the prefix network gets the same small lemma, which the solver sees once:

    the ripple's carry out of a span = it generates | it propagates & the ripple's carry into it
"""

from collections.abc import Iterable, Sequence

from xopt.gates.adders import Chain
from xopt.gates.network import FALSE, Signal
from xopt.gates.prefix import Span
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.mapping.nodes import Gates
from xopt.proof.obligation import Equation
from xopt.rewriting.prover import Claim, Prover


def prove(gates: Gates, prover: Prover) -> bool:
    draft = gates.draft
    ripples = [_Ripple(gates, chain, prover) for chain in draft.chains]
    if not all(it.prove() for it in ripples):
        return False
    if draft.rows:
        return _prove_sum(gates, ripples[0], prover)
    given = [it.lemmas[0, len(it.chain.x)] for it in ripples]
    cut = [gates.gate(it.chain.into(len(it.chain.x))) for it in ripples]

    def holds(root: Node, new: Node, given: Sequence[Equation], cut: Sequence[Node]) -> bool:
        return bool(prover.teach("operator", Claim(root, new, draft.opened, cut), given))

    # A tree that constants have folded may be needed whole.
    return all(
        holds(*it, given, _gates_only(cut)) or holds(*it, [], []) for it in gates.results.items()
    )


def _gates_only(nodes: Iterable[Node]) -> list[Node]:
    return [it for it in nodes if it.op != "literal"]


class _Ripple:
    """The plain carries of a chain. They are never built, and only serve the proof."""

    def __init__(self, gates: Gates, chain: Chain, prover: Prover) -> None:
        self.gates, self.chain, self.prover = gates, chain, prover
        self.carries, self.sums = [gates.node(FALSE)], list[Node]()
        for x, y in zip(map(gates.node, chain.x), map(gates.node, chain.y), strict=True):
            half, carry = x ^ y, self.carries[-1]
            self.sums.append(carry ^ half)
            self.carries.append(carry & half | x & y)
        self.lemmas: dict[Span, Equation] = {}

    def prove(self) -> bool:
        chain, carries, node = self.chain, self.carries, self.gates.node
        for (low, high), (generates, propagates) in chain.spans.items():
            claim = carries[high], node(generates) | node(propagates) & carries[low]
            self.lemmas[low, high] = claim
            if (middle := chain.plan.get((low, high))) is None:
                holds = self.holds(claim, [], [chain.x[low], chain.y[low]], [low])
            else:
                parts = (low, middle), (middle, high)
                inputs = [signal for it in parts for signal in chain.spans[it]]
                holds = self.holds(claim, parts, inputs, [low, middle, high])
            if not holds:
                return False
        return True

    def holds(
        self, claim: Equation, spans: Sequence[Span], inputs: Sequence[Signal], columns: list[int]
    ) -> bool:
        cut = _gates_only([*map(self.gates.gate, inputs), *(self.carries[it] for it in columns)])
        given = [self.lemmas[it] for it in spans]
        return bool(self.prover.teach("carry", Claim(*claim, cut=cut), given))


def _prove_sum(gates: Gates, ripple: _Ripple, prover: Prover) -> bool:
    rows, chain = gates.draft.rows, ripple.chain
    ((root, bits),) = gates.draft.results.items()
    assert rows
    below = int(rows.carry != FALSE)
    for i, bit in enumerate(bits[rows.start :], below):
        spans = [(0, i)] * (i > 0)
        inputs = [chain.x[i], chain.y[i], *(signal for it in spans for signal in chain.spans[it])]
        if not ripple.holds((ripple.sums[i], gates.node(bit)), spans, inputs, [i]):
            return False
    plain = b.concat(*reversed([*map(gates.node, bits[: rows.start]), *ripple.sums[below:]]))
    return bool(prover.teach("heap", Claim(root, plain, gates.draft.opened)))
