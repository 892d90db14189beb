"""The rewrite loop: applies rules from the inputs up, until none fires."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from xopt.analysis.transfer import Analysis
from xopt.ir.node import Node, postorder
from xopt.ir.ops import FOLDABLE
from xopt.proof.cells import folded
from xopt.proof.kernel import Kernel
from xopt.proof.observability import Observability
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Fold
from xopt.rewriting.prover import Prover
from xopt.rewriting.record import Record
from xopt.rewriting.step import Step, judge
from xopt.rewriting.store import Store

Proposer = Callable[[Node], Iterable[Step]]
_STEPS_PER_NODE = 1000
"""Rules that need more steps than this, on average, are growing the design without end."""


class Rewriter:
    """Its results are only candidates, until the kernel takes them in a `Replace`.

    With `kernel` None, it proves nothing.
    """

    def __init__(
        self, kernel: Kernel | None, record: Record, *, fold: bool, store: Store | None = None
    ) -> None:
        self.store = store or Store()
        self.prover = Prover(self.store.members, Analysis(), kernel, trusting=kernel is None)
        self.record = record
        self.fold = fold
        self.propose: Proposer = lambda _: ()
        self._normal: dict[Node, Node] = {}
        self._fuel = 0

    def sketch(self) -> Rewriter:
        """Return a rewriter that proves nothing, on which a pass can preview its candidates."""
        sketch = Rewriter(None, Record(), fold=self.fold, store=self.store)
        sketch.propose, sketch._normal = self.propose, dict(self._normal)
        return sketch

    def use_rules(self, propose: Proposer, *, fewer: bool) -> None:
        """With `fewer` rules than before, a node that none rewrote needs no second look."""
        self.propose = propose
        self._normal = {it: it for it, new in self._normal.items() if fewer and it is new}

    def load(self, roots: Sequence[Node]) -> list[Node]:
        """Return the roots with equal nodes merged, and no rule applied."""
        members = self.store.load(roots)
        self.record.inherit_all(members)
        return [members[root] for root in roots]

    def rebuild(self, roots: Sequence[Node]) -> list[Node]:
        """Return the roots after the rules."""
        self._fuel = _STEPS_PER_NODE * len(postorder(roots, self._normal))
        results = [self._normalize(root) for root in roots]
        self._normal = {old: new for old, new in self._normal.items() if old in self.store.members}
        return results

    def preview(self, node: Node, inner: Sequence[Step] = ()) -> Node:
        """Return what a new node would become, after these steps within it and then the rules."""
        if inner:
            table = {step.old: step.new for step in inner}
            node = substitute([node], table, self.store.members).get(node, node)
        self._fuel = _STEPS_PER_NODE * 100
        return self._normalize(node)

    def admit(self, steps: Sequence[Step], context: Observability | None = None) -> bool:
        """Prove and count all of these steps, or none."""
        for step in steps:
            if not (verdict := judge(step, self.prover, context)):
                self.record.rejected.append((step, verdict))
                return False
        for step in steps:
            self.record.add(step, self.prover)
        return True

    def _normalize(self, root: Node) -> Node:
        normal, stack, inherit = self._normal, [root], self.record.inherit
        waiting: dict[Node, tuple[Node, str]] = {}  # a node, what it turned into, and by which rule
        while stack:
            node = stack[-1]
            if node in normal:
                stack.pop()
            elif node in waiting:
                successor, _ = waiting[node]
                if successor not in normal:
                    self._warn_of_cycle(node, waiting)
                normal[node] = result = normal.get(successor, node)
                del waiting[node]
                inherit(node, result)
            elif missing := [it for it in node.operands if it not in normal]:
                stack += reversed(missing)
            else:
                member = self.store.intern(node, tuple([normal[it] for it in node.operands]))
                if member is not node:
                    self.record.copied(node, member)
                successor, rule = (member, "") if member is not node else self._rewrite(node)
                if successor is node:
                    normal[node] = node
                else:
                    waiting[node] = successor, rule
                    stack.append(successor)
        return normal[root]

    def _rewrite(self, node: Node) -> tuple[Node, str]:
        is_foldable = self.fold and node.op in FOLDABLE and node.op != "literal"
        if is_foldable and all(it.op == "literal" for it in node.operands):
            self.record.folded += 1
            if self.prover.kernel:
                self.prover.kernel.take(Fold(node))
            return folded(node), ""
        for step in self.propose(node) if self._fuel > 0 else ():
            if step.old is node and step.new is not node and self.admit([step]):
                self._fuel -= 1
                if not self._fuel:
                    self.record.warn(f"rewriting does not end; stopped at {step.rule}")
                return step.new, step.rule
        return node, ""

    def _warn_of_cycle(self, start: Node, waiting: Mapping[Node, tuple[Node, str]]) -> None:
        chain = list(waiting)
        rules = [rule for node in chain[chain.index(start) :] if (rule := waiting[node][1])]
        self.record.warn(f"rules undo each other: {', '.join(dict.fromkeys(rules))}")
