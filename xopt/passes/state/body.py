"""Optimizes one proc or block: its state first, and then its logic under what the state obeys."""

from collections.abc import Iterator, Mapping
from functools import partial

from xopt.analysis.facts import Fact
from xopt.circuits.circuit import State
from xopt.ir.entities import Block, Proc
from xopt.ir.storage import cells_of, next_value
from xopt.passes.optimizer import Optimizer
from xopt.passes.schedule import COSTED
from xopt.passes.state.effects import tidy
from xopt.passes.state.fields import split_into_fields
from xopt.passes.state.liveness import live_bits
from xopt.passes.state.narrowing import value_of, without_dead_bits, without_known_bits
from xopt.proof.induction import predictable
from xopt.proof.obligation import TRUE
from xopt.proof.transcript import Invariant, Recode, Recoding
from xopt.rewriting.invariants import decide_quickly, find_invariant

_ROUNDS = 4
_LITTLE_ELSE = 0.25
"""Within this share of the size of its optimized callees, a proc is not searched again."""


class BodyOptimizer:
    """Works on the design that is open in the optimizer's kernel."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.kernel = optimizer.kernel
        self.facts: dict[str, Fact] = {}
        """What induction proved of each cell."""
        self._usable: dict[str, Fact] = {}
        """The same, if the kernel knows it of the design as it is now."""
        optimizer.restart()

    @property
    def entity(self) -> Proc | Block:
        design = self.kernel.design
        assert isinstance(design, Proc | Block)
        return design

    def run(self, optimized_nodes: int) -> None:
        """`optimized_nodes` came in with functions that have had every pass already."""
        with_state = "state" in self.optimizer.passes
        if with_state:
            self._recode(split_into_fields(self.entity))
            self._simplify()
            self._drop_dead_bits()
            if self.optimizer.level:
                self._use_invariants()
        passes = self.optimizer.passes
        if abs(len(self.entity.nodes) - optimized_nodes) < _LITTLE_ELSE * optimized_nodes:
            passes = self.optimizer.passes_after_callees()
        if self.optimizer.has_premises():
            self.optimizer.rewrite_assuming(self.optimizer.passes, self._usable)
            self._state_facts()
        else:
            self.optimizer.rewrite(passes)
        if with_state:
            self._simplify()
            if self._drop_dead_bits():
                self.optimizer.rewrite(passes)
        self.optimizer.finish(passes)

    def invariants(self) -> Iterator[str]:
        for name, known in self.facts.items():
            if known.sparse and known.width > 1:
                yield f"`{name}` is {'one-hot' if known.low else 'one-hot or zero'}"
            elif known.low or known.high.bit_count() < known.width:
                yield f"`{name}` is from {known.low} to {known.high}"

    def _simplify(self) -> None:
        optimizer = self.optimizer
        rules = [name for name in optimizer.passes if name not in COSTED]
        optimizer.rewrite(rules)
        if roots := tidy(self.entity, self.kernel, optimizer.rewriter):
            optimizer.replace(roots)
            optimizer.rewrite(rules)

    def _count(self, rule: str, times: int) -> None:
        self.optimizer.record.count(rule, self.optimizer.prover, times)

    def _recode(self, recodings: Mapping[str, Recoding]) -> bool:
        if not (recodings and self.kernel.take(Recode(recodings))):
            return False
        self.optimizer.record.adopt(self.entity)
        self.facts = {name: it for name, it in self.facts.items() if name not in recodings}
        self._state_facts()
        return True

    def _drop_dead_bits(self) -> bool:
        """Where Z3 cannot show that single bits are dead, whole cells may still go."""
        for by_bit in (True, False):
            cells = cells_of(self.entity)
            live, changing = live_bits(self.entity, cells, by_bit=by_bit)
            outdated = {self.entity.origins.get(it) for it in changing if it.operands}
            if self._recode(recodings := without_dead_bits(cells, live)):
                renamed = ((node, it) for node, it in self.entity.origins.items() if it in outdated)
                self.optimizer.record.origins |= {node: it.nameless() for node, it in renamed}
                self._count("dead_state", len(recodings))
                self._simplify()
                return True
        return False

    def _use_invariants(self) -> None:
        for remaining in reversed(range(_ROUNDS)):
            cells = predictable(self.entity)
            state = [
                State(it.reads[0], next_value(it.reads[0], it.writes), it.initial.bits)
                for it in cells
            ]
            found = find_invariant(state, partial(decide_quickly, answers=self.kernel.answers))
            by_word = found.equations({it.reads[0]: value_of(it) for it in cells})
            equations = [it for each in by_word.values() for it in each]
            if not (equations and self.kernel.take(Invariant(equations))):
                return
            if not (remaining and self._recode(without_known_bits(cells, found))):
                break
            words = {atom.word for atom in found.leaders}
            self._count("known_state", len(words))
            self._simplify()
            self._drop_dead_bits()
        self.facts = {
            it.name: found.facts[it.reads[0]] for it in cells if it.reads[0] in found.facts
        }
        self._usable = self.facts
        self.optimizer.restart(self._usable)

    def _state_facts(self) -> None:
        """The kernel has forgotten the invariant. Prove it again, of the design as it is now."""
        cells = (it for it in predictable(self.entity) if it.name in self.facts)
        facts = (self.facts[it.name].predicate(value_of(it)) for it in cells)
        equations = [(it, TRUE) for it in facts if it]
        self._usable = self.facts if equations and self.kernel.take(Invariant(equations)) else {}
        self.optimizer.restart(self._usable)
