"""Optimizes one proc or block: its state first, and then its logic under what the state obeys."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from xopt.analysis.facts import Fact
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS
from xopt.ir.package import Block, Proc, has_effect
from xopt.ir.storage import Cell, Recoding, cells_of, recode, roots_of, split, state_of, unchanged
from xopt.passes.bounds import mark_in_bounds
from xopt.passes.optimizer import Optimizer
from xopt.passes.query import Query
from xopt.passes.schedule import COSTED
from xopt.passes.state.effects import tidy
from xopt.passes.state.liveness import live_bits
from xopt.passes.state.narrowing import without_dead_bits, without_known_bits
from xopt.proof.induction import find_invariant
from xopt.proof.prover import CONES

_ROUNDS = 4


class BodyOptimizer:
    def __init__(self, optimizer: Optimizer, inlined: Proc | Block) -> None:
        self.optimizer = optimizer
        self.entity: Proc | Block = inlined
        self.facts: dict[str, Fact] = {}
        """What induction proved of each cell."""

    def run(self) -> Proc | Block:
        with_state = "state" in self.optimizer.passes
        if with_state:
            self.entity = split(
                self.entity, [it for it in cells_of(self.entity) if not it.conditional]
            )
            self._simplify()
            self._drop_dead_bits()
            if self.optimizer.level:
                self._use_invariants()
        self._improve(costed=True)
        if with_state:
            self._simplify()
            if self._drop_dead_bits():
                self._improve(costed=True)
        if "simplify" in self.optimizer.passes:
            kernel = self.optimizer.kernel
            mark_in_bounds(kernel, self.entity.nodes, Query(self.optimizer.prover))
            self._keep(kernel.apply(roots_of(self.entity)))
        return self.entity

    def invariants(self) -> Iterator[str]:
        for name, known in self.facts.items():
            if known.sparse and known.width > 1:
                yield f"`{name}` is {'one-hot' if known.low else 'one-hot or zero'}"
            elif known.low or known.high.bit_count() < known.width:
                yield f"`{name}` is from {known.low} to {known.high}"

    def _count(self, changes: Mapping[str, int]) -> None:
        kernel = self.optimizer.kernel
        kernel.tally.applied.update({name: count for name, count in changes.items() if count})
        kernel.tally.proved += sum(changes.values()) if kernel.prover else 0

    def _keep(self, roots: list[Node]) -> None:
        """An assert that never fires has become its token, which is no root."""
        nodes = postorder(it for it in roots if OPS[it.op].scope or has_effect(it))
        origins = self.optimizer.kernel.origins
        self.entity = replace(
            self.entity, nodes=nodes, origins={it: origins[it] for it in nodes if it in origins}
        )

    def _improve(self, *, costed: bool) -> None:
        optimizer = self.optimizer
        optimizer.kernel.origins.update(self.entity.origins)
        passes = [name for name in optimizer.passes if costed or name not in COSTED]
        self._keep(optimizer.improve(roots_of(self.entity), passes))

    def _simplify(self) -> None:
        def always(bit: Node) -> bool:
            return bool(self.optimizer.prover.establish(bit, CONES[:3]))

        self._improve(costed=False)
        self.entity, changes = tidy(self.entity, always)
        self._count(changes)
        if changes:
            self._improve(costed=False)

    def _drop_dead_bits(self) -> bool:
        cells = cells_of(self.entity)
        if recodings := without_dead_bits(cells, live_bits(self.entity, cells)):
            self._count({"dead_state": len(recodings)})
            self._recode(recodings)
        return bool(recodings)

    def _recode(self, recodings: Mapping[Cell, Recoding]) -> None:
        self.entity = recode(self.entity, recodings)
        for cell in recodings:
            self.facts.pop(cell.name, None)
        self._simplify()

    def _use_invariants(self) -> None:
        for remaining in reversed(range(_ROUNDS)):
            cells = self._predictable()
            invariant = find_invariant([state_of(self.entity, cell) for cell in cells])
            if not (remaining and (recodings := without_known_bits(cells, invariant))):
                break
            self._count({"known_state": len({atom.word for atom in invariant.leaders})})
            self._recode(recodings)
            self._drop_dead_bits()
        self.facts = {
            it.name: invariant.facts[it.reads[0]] for it in cells if it.reads[0] in invariant.facts
        }

        def adopt(read: Node) -> Node:
            """A new read, since the analysis has already drawn its conclusions from the old one."""
            member = self.optimizer.kernel.store.intern(read, ())
            self.optimizer.prover.grant(member, self.facts[read.attrs[0]])
            return member

        self.entity = recode(
            self.entity, {it: unchanged(it) for it in cells if it.name in self.facts}, adopt
        )

    def _predictable(self) -> list[Cell]:
        """Return the cells that all start together from known values."""
        entity = self.entity
        cells = [it for it in cells_of(entity) if len(it.reads) == 1 and not it.reads[0].operands]
        cells = [it for it in cells if it.initial.type.width and not it.initial.type.has_token]
        if isinstance(entity, Proc):
            built = {element.name for element in entity.state if element.synthesizable}
            return [cell for cell in cells if cell.name in built]
        resets = {
            it: {write.attrs[2] and write.operands[-1] for write in it.writes} for it in cells
        }
        ports = (node for it in resets.values() for node in it if node and node.op == "input_port")
        shared = {next(ports, None)}
        return [cell for cell in cells if resets[cell] == shared]
