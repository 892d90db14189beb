"""The questions that rules and passes ask. Cheap analyses answer first, and Z3 what they cannot.

Every answer that could license a rewrite is also noted as a premise, which the kernel then proves.
"""

from collections.abc import Callable, Iterable, Sequence

from xopt.analysis.facts import Fact, at_most_one_hot, fact, has_bits
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.proof.obligation import Equation
from xopt.proof.solver import GLANCE, THOROUGH
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.prover import Claim, Prover
from xopt.rewriting.step import Step

Cones = Sequence[int] | None
"""How many nodes Z3 glances at, on each attempt; None for all the effort that a proof gets."""
NEARBY = (8, 24, 100)


class Query:
    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._premises: list[Callable[[], Node | None]] = []  # built only if a step comes of them
        self._opened: list[Node] = []

    def hint(self, node: Node) -> Fact:
        """Return a node's fact, for deciding what to try. It is noted as no premise."""
        return self._prover.facts(node)

    def proves(
        self, claim: Claim, given: Sequence[Equation] = (), budget: int = THOROUGH
    ) -> Verdict:
        """Ask Z3 ahead of the kernel. The answer is noted as no premise."""
        return self._prover.prove(claim, given, budget=budget)

    def reset(self) -> None:
        self._premises.clear()
        self._opened.clear()

    def step(self, rule: str, old: Node, new: Node, opened: Iterable[Node] = ()) -> Step:
        """Return the step that rests on the answers given since `reset`."""
        premises = [premise for build in self._premises if (premise := build())]
        return Step(rule, old, new, [*opened, *self._opened], premises)

    def unfold(self, node: Node) -> tuple[Node, ...]:
        """Return a node's operands, and let the proof see its definition."""
        self._opened.append(node)
        return node.operands

    def assume(self, predicate: Node) -> None:
        """Note a premise that follows from hints, in the weakest form that the step needs."""
        self._premises.append(lambda: predicate)

    def value(self, node: Node) -> int | None:
        """Return the node's value, if the cheap analyses see that it has only one."""
        value = self.hint(node).value
        if value is not None and node.op != "literal":
            self._premises.append(lambda: b.eq(node, b.flat_literal(value, node.type)))
        return value

    def bits(self, node: Node, *, solve: bool = False) -> Fact:
        """Return which bits are known. With `solve`, Z3 settles those that analysis does not."""
        zeros, ones = self._solve_bits(node) if solve else self.hint(node)[1:3]
        if zeros | ones and node.op != "literal":
            self._premises.append(lambda: has_bits(node, zeros | ones, ones))
        return fact(node.width, zeros, ones)

    def below(self, node: Node, bound: int) -> bool:
        """Whether the cheap analyses see that the node is always less than `bound`."""
        holds = self.hint(node).high < bound
        if holds and bound <= mask(node.width):
            self._premises.append(lambda: b.ult(node, bound))
        return holds

    def unsigned_width(self, node: Node) -> int:
        """Return how many low bits hold the value; those above are zeros."""
        width = self.hint(node).high.bit_length()
        if (
            node.op == "concat"
            and node.operands[0].value == 0
            and width == node.width - node.operands[0].width
        ):
            self.unfold(node)
        elif node.op != "literal":
            self.below(node, 1 << width)
        return width

    def signed_width(self, node: Node) -> int:
        """Return how many low bits hold the value; those above are copies of its sign."""
        if node.op == "sign_ext":
            return self.unfold(node)[0].width
        if node.value is not None and node.value >> node.width - 1:
            return (mask(node.width) - node.value).bit_length() + 1
        return min(self.unsigned_width(node) + 1, node.width)

    def disjoint(self, x: Node, y: Node) -> bool:
        """Whether the cheap analyses see that no bit is set in both."""
        holds = not self.hint(x).maybe & self.hint(y).maybe
        if holds:
            self._premises.append(lambda: b.eq(x & y, 0))
        return holds

    def never_zero(self, node: Node, cones: Cones = None) -> Verdict:
        return self._always(b.or_reduce(node), self.hint(node).low > 0, cones)

    def never_multi_hot(self, node: Node, cones: Cones = None) -> Verdict:
        return self._always(at_most_one_hot(node), self.hint(node).sparse, cones)

    def always(self, predicate: Node, cones: Cones = None, effort: int = GLANCE) -> Verdict:
        return self._always(predicate, self.hint(predicate).value == 1, cones, effort)

    def learns(self, predicate: Node, cones: Cones = None, effort: int = GLANCE) -> Verdict:
        """Like `always`, and later proofs may use it. Along a chain, each link proves the next."""
        # Even what is evident goes to the kernel now, since those proofs will cite it.
        if verdict := self._always(predicate, False, cones, effort):
            self._prover.assume([predicate], cone=0)
        return verdict

    def _always(
        self, predicate: Node, evident: bool, cones: Cones, effort: int = GLANCE
    ) -> Verdict:
        verdict = PROVED if evident else self._prover.establish(predicate, cones, effort)
        if verdict:
            self.assume(predicate)
        return verdict

    def _solve_bits(self, node: Node) -> tuple[int, int]:
        _, zeros, ones, *_ = known = self.hint(node)
        for bit in (1 << i for i in range(node.width) if known.unknown >> i & 1):
            if self._prover.establish(has_bits(node, bit, 0), NEARBY):
                zeros |= bit
            elif self._prover.establish(has_bits(node, bit, bit), NEARBY):
                ones |= bit
        return zeros, ones
