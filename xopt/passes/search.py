"""What the costed passes share: they offer options, and the best is proved and taken."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from xopt.analysis.priced import PricedDesign
from xopt.ir.node import Node
from xopt.passes.query import Query
from xopt.passes.samples import Samples
from xopt.proof.obligation import TRUE
from xopt.rewriting.edit import Edit
from xopt.rewriting.prover import Claim
from xopt.rewriting.rewriter import Rewriter
from xopt.rewriting.step import Step

Option = Sequence[Step]
"""Steps that stand or fall together. Some may replace new nodes that others introduce."""
_ATTEMPTS = 3
_WORTHWHILE = 0.5
"""The least gain in area that is worth a step, so that ties do not go back and forth."""


class Choice(NamedTuple):
    option: Option
    pays: bool
    taken: bool


class Search:
    def __init__(
        self,
        rewriter: Rewriter,
        priced: PricedDesign,
        known: Query,
        sampler: Callable[[], Samples],
        earlier: Sequence[Sequence[Node]],
    ) -> None:
        self.edit = Edit(rewriter, priced.roots)
        self.members = rewriter.store.members
        self.priced = priced
        self.known = known
        self.target = priced.model.target
        self.earlier = earlier
        """The roots of forms that the design had before, the input's first."""
        self.changed = False
        self._sampler = sampler
        self._roots = set(priced.roots)
        self._prices: dict[tuple[tuple[Node, Node], ...], float] = {}
        """What the options cost that were priced since the design last changed."""

    @property
    def samples(self) -> Samples:
        return self._sampler()

    def outputs_first(self) -> Iterator[Node]:
        """Yield the nodes that are still live, each before its operands."""
        return filter(self.priced.is_live, reversed(self.priced.nodes))

    def is_private(self, node: Node) -> bool:
        """Whether a node goes if its one user does."""
        return self.priced.is_live(node) and not self.priced.is_shared(node)

    def is_exit(self, node: Node, region: Container[Node]) -> bool:
        """Whether anything outside the region reads the node."""
        return node in self._roots or any(it not in region for it in self.priced.users[node])

    def simplified(self, node: Node) -> Node:
        return self._sketch.preview(node)

    def price(self, option: Option) -> float:
        key = tuple([(step.old, step.new) for step in option])
        if key not in self._prices:
            replacements = self._replacements(option)
            self._prices[key] = self.priced.price(replacements) if replacements else 0.0
        return self._prices[key]

    @cached_property
    def _sketch(self) -> Rewriter:
        return self.edit.rewriter.sketch()

    def take_best(self, options: Iterable[Option]) -> Choice | None:
        """Submit the cheapest option that pays and is proved. Return it, or else the cheapest."""
        ranked = sorted(options, key=self.price)
        paying = False
        for option in takewhile(self.pays, ranked[:_ATTEMPTS]):
            paying = True
            if self.take(option):
                return Choice(option, pays=True, taken=True)
        return Choice(ranked[0], paying, taken=False) if ranked else None

    def paying(self, options: Iterable[Option]) -> Iterator[Option]:
        """Yield the options, the cheapest first, that still pay when their turn comes."""
        return filter(self.pays, sorted(filter(self.pays, options), key=self.price))

    def pays(self, option: Option) -> bool:
        return self.price(option) * self.priced.area < -_WORTHWHILE

    def holds(self, guess: Step) -> bool:
        """Ask ahead of the kernel, of a step that may well be wrong and has proved premises."""
        claim = Claim(guess.old, guess.new, (guess.old, *guess.opened))
        return bool(self.known.proves(claim, [(it, TRUE) for it in guess.premises]))

    def take(self, option: Option) -> bool:
        if not (verdict := self.edit.screen(option)):
            self.edit.rewriter.record.withheld.append((option[0], verdict))
            return False
        if not self.edit.submit(option):
            return False
        self.priced.replace(self._replacements(option))
        self._prices.clear()
        self.changed = True
        return True

    def _replacements(self, option: Option) -> dict[Node, Node]:
        members = self.members
        inner = [step for step in option if step.old not in members]
        outer = [step for step in option if step.old in members]
        if not all(self.priced.is_live(step.old) for step in outer):
            return {}
        previews = {step.old: self._sketch.preview(step.new, inner) for step in outer}
        return {old: new for old, new in previews.items() if new is not old}
