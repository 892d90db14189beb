"""Builds one lift, with all that the kernel needs to prove it.

`sel` and `priority_sel` always take exactly one arm, so any operator lifts. `one_hot_sel` ORs the
arms that it takes. If it may take none, f must preserve zero or be repaired; if it may take
several, f must distribute over OR. Z3 answers each of these questions.

The kernel treats f as opaque and is handed those laws as lemmas, so it never has to compare
several multipliers bit by bit.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.costed.lift.groups import Group, varying
from xopt.passes.query import Query
from xopt.proof.solver import QUICK
from xopt.proof.verdict import Verdict
from xopt.rewriting.forms import gather, ones_like, union, with_arms, zero_like
from xopt.rewriting.prover import Claim
from xopt.rewriting.step import Step


class LiftCondition(NamedTuple):
    """A condition of a lift, and whether it holds."""

    condition: str
    verdict: Verdict


class Lift(NamedTuple):
    group: Group
    findings: Sequence[LiftCondition]
    step: Step | None = None
    """None where the findings block the lift."""
    inner: Sequence[Node] = ()
    """The new selects, among the operands."""
    repair: str | None = None


def plan_lifts(select: Node, group: Group, known: Query) -> Iterator[Lift]:
    """Yield each safe way to lift a group, and the findings that block it, if any do."""
    if select.op == "one_hot_sel":
        yield from _OneHotLifter(select, group, known).lifts()
    else:
        yield _Lifter(select, group, known).exclusive_lift()


class _Lifter:
    def __init__(self, select: Node, group: Group, known: Query) -> None:
        self.select = select
        self.selector, *self.arms = select.operands
        self.group = group
        self.positions = [arm.position for arm in group]
        self.known = known
        self.columns = {i: [arm.view.operands[i] for arm in group] for i in varying(group)}
        self.applications = [arm.view for arm in group]
        self.lemmas = [Claim(arm.node, arm.view, [arm.node]) for arm in group]
        self.findings: list[LiftCondition] = []
        known.reset()

    def apply(self, operands: Mapping[int, Node]) -> Node:
        """Return f of the shared operands and these."""
        view = self.group[0].view
        node = view.copy(tuple(operands.get(i, it) for i, it in enumerate(view.operands)))
        self.applications.append(node)
        return node

    def apply_to(self, pick: Callable[[list[Node]], Node]) -> tuple[Node, list[Node]]:
        """Return f of what `pick` makes of each column of differing operands, and those picks."""
        picks = {i: pick(column) for i, column in self.columns.items()}
        return self.apply(picks), list(picks.values())

    def finish(
        self,
        new: Node,
        inner: Sequence[Node],
        lemmas: Sequence[Claim] = (),
        repair: str | None = None,
    ) -> Lift:
        step = self.known.step("lift", self.select, new)._replace(
            lemmas=[*self.lemmas, *lemmas], opaque=set(self.applications)
        )
        return Lift(self.group, self.findings, step, inner, repair)

    def exclusive_lift(self) -> Lift:
        if len(self.group) == len(self.arms):
            return self.finish(*self.apply_to(lambda column: with_arms(self.select, column)))
        shared, inner = self.apply_to(self._pick_within_group)
        arms = [shared if i in self.positions else arm for i, arm in enumerate(self.arms)]
        return self.finish(with_arms(self.select, arms), inner)

    def _pick_within_group(self, column: list[Node]) -> Node:
        """Return a select that is right whenever the outer one takes an arm of the group."""
        selector, positions = self.selector, self.positions
        if self.select.op == "priority_sel":
            return b.priority_sel(gather(selector, positions[:-1]), column[:-1], column[-1])
        values = dict(zip(positions, column, strict=True))
        last = len(self.arms) - 1
        if self.select.has_default and last in values:
            default = values.pop(last)
            return b.sel(b.ult(selector, last), [default, _tell_apart(selector, values)])
        return _tell_apart(selector, values)


def _tell_apart(selector: Node, values: Mapping[int, Node]) -> Node:
    """Return the value for the selector, which is one of the keys, testing few of its bits."""
    bit = (min(values) ^ max(values)).bit_length() - 1
    if bit < 0:
        return values[min(values)]
    halves = [{key: it for key, it in values.items() if key >> bit & 1 == side} for side in (0, 1)]
    return b.sel(selector[bit], [_tell_apart(selector, half) for half in halves])


class _OneHotLifter(_Lifter):
    def lifts(self) -> Iterator[Lift]:
        selector = gather(self.selector, self.positions)
        if not self._ask("selector is never multi-hot", self.known.never_multi_hot(selector)):
            if not self._ask("`{}` distributes over OR", self._distributes()):
                yield Lift(self.group, self.findings)
                if 1 < len(exclusive := self._exclusive_arms()) < len(self.group):
                    yield from _OneHotLifter(self.select, exclusive, self.known).lifts()
                return
            self.lemmas += self._distribution_lemmas(selector)
        shared, inner = self.apply_to(lambda column: b.one_hot_sel(selector, column))
        if self._ask("selector is never zero", self.known.never_zero(selector)):
            yield self.finish(self._with_other_arms(shared), inner)
            return
        at_zero = self._vanishes_at(zero_like)
        if self._ask("`{}` preserves zero", self.known.proves(at_zero, budget=QUICK)):
            yield self.finish(self._with_other_arms(shared), inner, [at_zero])
            return
        masked = self._with_other_arms(shared, b.or_reduce(selector))
        yield self.finish(masked, inner, repair="the result is masked by or_reduce(selector)")
        yield from self._with_extra_arm(selector)

    def _ask(self, condition: str, verdict: Verdict) -> Verdict:
        self.findings.append(LiftCondition(condition.format(self.group[0].view.op), verdict))
        return verdict

    def _vanishes_at(self, filler: Callable[[Node], Node]) -> Claim:
        return Claim(self.apply_to(lambda column: filler(column[0]))[0], zero_like(self.select))

    def _with_extra_arm(self, selector: Node) -> Iterator[Lift]:
        """Where no arm is taken, feed f an operand that makes it give zero."""
        widened = b.concat(~b.or_reduce(selector), selector)
        if not self.known.proves(lemma := self._vanishes_at(ones_like), budget=QUICK):
            return
        shared, inner = self.apply_to(lambda it: b.one_hot_sel(widened, [*it, ones_like(it[0])]))
        repair = "an extra arm of all ones makes the result zero"
        yield self.finish(self._with_other_arms(shared), inner, [lemma], repair)

    def _with_other_arms(self, shared: Node, enable: Node | None = None) -> Node:
        others = [i for i in range(len(self.arms)) if i not in self.positions]
        selector, arms = gather(self.selector, others), [self.arms[i] for i in others]
        if enable:
            return b.one_hot_sel(b.concat(enable, selector), [*arms, shared])
        return union(shared, b.one_hot_sel(selector, arms)) if others else shared

    def _distribution(self, xs: Mapping[int, Node], ys: Mapping[int, Node]) -> Claim:
        """Claim the law for all differing operands at once: (a | c) & (b | d) has cross terms."""
        joined = self.apply({i: union(xs[i], ys[i]) for i in xs})
        return Claim(
            joined, union(self.apply(xs), self.apply(ys)), cut=[*xs.values(), *ys.values()]
        )

    def _distributes(self) -> Verdict:
        operands = self.group[0].view.operands
        xs, ys = (
            {i: b.param(f"{side}{i}", operands[i].type) for i in self.columns} for side in "ab"
        )
        return self.known.proves(self._distribution(xs, ys))

    def _distribution_lemmas(self, selector: Node) -> list[Claim]:
        """Return the instances of the law that add one arm at a time."""
        return [
            self._distribution(
                {i: b.one_hot_sel(selector[:n], it[:n]) for i, it in self.columns.items()},
                {i: it[n] for i, it in self.columns.items()},
            )
            for n in range(1, len(self.group))
        ]

    def _exclusive_arms(self) -> Group:
        """Return some arms of which at most one is taken at a time."""
        best: Group = []
        for start in range(min(len(self.group), 3)):
            chosen = [self.group[start]]
            for arm in self.group[start + 1 :]:
                bits = gather(self.selector, [it.position for it in (*chosen, arm)])
                if self.known.never_multi_hot(bits):
                    chosen.append(arm)
            best = max(best, chosen, key=len)
        return best
