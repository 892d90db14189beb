"""Rebuilds a graph from its inputs up, merging the bits that are proved equal to earlier ones.

Simulation says which are worth asking about. Each merge makes the next proof local: it sees only
what the two sides do differently since they last agreed.

`equiv` and the proof of the Verilog trust these merges. The optimizer may not, so its `sweep` pass
stays apart: it proposes whole nodes to the kernel, and only where a merge pays.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random

from xopt.analysis.transfer import Analysis
from xopt.equivalence.cones import decide
from xopt.equivalence.simulation import SampledValues
from xopt.equivalence.wires import TRACED, ZERO, SourceBit, assemble, follows, trace
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS, PURE
from xopt.ir.types import BitsType
from xopt.ir.values import mask
from xopt.proof.obligation import NONLINEAR
from xopt.proof.verdict import Verdict
from xopt.rewriting.prover import Prover
from xopt.rewriting.store import Store

_WIDEST_TRACED = 1024
_ARITHMETIC = NONLINEAR | {"add", "sub", "neg"}
_CLASS_SIZE = 12
_ATTEMPTS = 4
_NEIGHBOURS = 7
"""Each counterexample is also tried with one input changed, this many times."""


class Sweeper:
    """`rows` holds values of `inputs`. Each query gets `budget`, and none runs past `deadline`."""

    def __init__(
        self, inputs: Sequence[Node], rows: Sequence[Sequence[int]], budget: int, deadline: float
    ) -> None:
        self.inputs = inputs
        self.budget = budget
        self.store = Store()
        self.prover = Prover(self.store.members, Analysis())
        self.prover.deadline = deadline
        self.patience: int | None = None
        """If set, it tries no merge twice, and none at all after this many are undecided."""
        self.witnesses: list[list[int]] = []
        """Inputs that the solver found to tell two nodes apart."""
        self.undecided: list[tuple[Node, Node]] = []
        """Nodes that look equal, though no proof came within the budget."""
        self.images: dict[Node, Node] = {}
        """What each node that is not wiring became, before any merge."""
        self._wires: dict[Node, list[SourceBit]] = {}
        self._retries = 3  # one missed merge makes all later proofs harder
        self._misses = 0
        self._random = Random(0)
        self._first = SampledValues(inputs, rows)
        self._later: SampledValues | None = None
        self._classes: dict[int, list[SourceBit]] = {0: [ZERO]}

    def sweep(self, roots: Iterable[Node]) -> list[Node]:
        """Return a node that equals each root."""
        roots = list(roots)
        for node in postorder(roots):
            if node.op in TRACED and all(map(_is_traced, (node, *node.operands))):
                self._wires[node] = trace(node, [self._wires[it] for it in node.operands])
                continue
            operands = [self._word(it) for it in node.operands]
            if OPS[node.op].commutative:
                operands.sort(key=lambda it: (it.op == "literal", it.serial))
            member = self.images[node] = self.store.intern(node, tuple(operands))
            if _is_traced(node):
                if member not in self._wires:
                    self._wires[member] = self._merge(member)
                self._wires[node] = self._wires[member]
        return [self._word(root) for root in roots]

    def compare(self, left: Node, right: Node, budget: int) -> Verdict:
        """Decide whether two swept nodes are equal. A refutation adds to `witnesses`."""
        verdict = decide(self.prover, left, right, budget)
        if verdict.status == "refuted":
            found = verdict.counterexample
            row = [found[it].bits if it in found else self._draw(it) for it in self.inputs]
            self.witnesses += [row, *(self._neighbour(row) for _ in range(_NEIGHBOURS))]
            self._later = SampledValues(self.inputs, self.witnesses)
        return verdict

    def _draw(self, node: Node) -> int:
        return self._random.getrandbits(node.width)

    def _neighbour(self, row: list[int]) -> list[int]:
        changed = self._random.randrange(len(row) or 1)
        return [
            value ^ (1 << self._random.randrange(node.width) if i == changed and node.width else 0)
            for i, (node, value) in enumerate(zip(self.inputs, row, strict=True))
        ]

    def _word(self, node: Node) -> Node:
        return self._join(self._wires[node]) if node in self._wires else self.images[node]

    def _join(self, wires: Sequence[SourceBit]) -> Node:
        root = assemble(wires)
        return self.store.load([root], self.store.members).get(root, root)

    def _merge(self, node: Node) -> list[SourceBit]:
        wires = [SourceBit(node, i) for i in range(node.width)]
        gave_up = self.patience is not None and self._misses >= self.patience
        for _ in range(_ATTEMPTS if node.op in PURE and not gave_up else 0):
            if not (twins := self._twins(node)):
                break
            own, other = self._join([wires[i] for i in twins]), self._join(list(twins.values()))
            verdict = self.compare(own, other, self.budget)
            if verdict.status == "unknown" and self._retries and self.patience is None:
                self._retries -= 1
                verdict = self.compare(own, other, 8 * self.budget)
                self._retries += verdict.status != "unknown"
            if verdict:
                wires = [twins.get(i, wire) for i, wire in enumerate(wires)]
            elif verdict.status == "unknown":
                self._misses += 1
                sources = (wire.source for wire in twins.values())
                if twin := next((it for it in sources if it and it is not node), None):
                    self.undecided.append((twin, node))
            if verdict.status != "refuted":
                break
        for i, (key, flip) in enumerate(self._keys(node)):
            if wires[i] == (node, i, False):
                members = self._classes.setdefault(key, [])
                members.append(wires[i].flipped(flip))
                del members[1 : -_CLASS_SIZE or None]
        return wires

    def _keys(self, node: Node) -> list[tuple[int, bool]]:
        """Return each bit's class, and whether the bit is the inverse of that class."""
        full = mask(self._first.count)
        return [(it ^ full if it & 1 else it, bool(it & 1)) for it in self._first.signatures(node)]

    def _later_signature(self, wire: SourceBit) -> int:
        if self._later is None:
            return 0
        value = self._later.signatures(wire.source)[wire.position] if wire.source else 0
        return value ^ mask(self._later.count) if wire.inverted else value

    def _twins(self, node: Node) -> dict[int, SourceBit]:
        """Return the earlier wire that each bit seems to equal, where a merge would help."""
        keys, choices = self._keys(node), []
        for i, (key, flip) in enumerate(keys):
            wanted = self._later_signature(SourceBit(node, i))
            alike = (wire.flipped(flip) for wire in self._classes.get(key, ()))
            choices.append([wire for wire in alike if self._later_signature(wire) == wanted])
        votes = Counter(it for wires in choices for it in {wire.source for wire in wires})
        twins: dict[int, SourceBit] = {}
        for i, wires in enumerate(choices):
            last = twins.get(i - 1, ZERO)
            if wires:
                twins[i] = max(
                    wires, key=lambda it: (it.source is None, votes[it.source], follows(it, last))
                )
        # The top bits may all be copies of a sign.
        sign, top = node.width - 1, SourceBit(node, node.width - 1)
        while sign > 0 and keys[sign - 1] == keys[-1]:
            if self._later_signature(SourceBit(node, sign - 1)) != self._later_signature(top):
                break
            sign -= 1
        if sign not in twins and not _is_linear(node):  # algebra could not see why a sum fits
            twins |= dict.fromkeys(range(sign + 1, node.width), SourceBit(node, sign))
        if node.op in _ARITHMETIC and len(twins) < node.width:
            # Algebra reads a sum only as a whole word.
            return {i: it for i, it in twins.items() if i >= sign and it.source in (None, node)}
        return twins


def _is_linear(node: Node) -> bool:
    by_literal = node.op in ("umul", "smul") and node.operands[1].op == "literal"
    return by_literal or node.op in ("add", "sub", "neg")


def _is_traced(node: Node) -> bool:
    return isinstance(node.type, BitsType) and node.width <= _WIDEST_TRACED
