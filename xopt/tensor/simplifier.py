"""Inlines calls, applies the rules, merges equal ops and drops dead ones, until nothing changes."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache

from xopt import limits
from xopt.tensor.graph import Op, Region, Value, unplaced
from xopt.tensor.rules import RuleContext, TensorRule
from xopt.tensor.types import OpaqueType

_MOST_INLINED = 20_000
"""Ops that inlining may copy in all, since calls can double at every level."""


def propose(rule: TensorRule, context: RuleContext, op: Op) -> list[Value | None] | None:
    """Return what a rule replaces the results of an op with, if their types stay the same."""
    if op.foreign or (rule.ops and op.name not in rule.ops):
        return None
    if any(isinstance(it.type, OpaqueType) for it in _near(op)):
        return None
    if (found := rule.rewrite(context, op)) is None:
        return None
    values: list[Value | None] = [found] if isinstance(found, Value) else list(found)
    pairs = zip(op.results, values, strict=True)
    return (
        values
        if all(new.type == old.type if new else old in context.unused for old, new in pairs)
        else None
    )


def _near(op: Op) -> list[Value]:
    """Return the values whose types a rule may read. Tuples and loops carry any type."""
    if op.name in ("stablehlo.tuple", "stablehlo.get_tuple_element", "stablehlo.while"):
        return []
    makers = [
        it.op
        for it in op.operands
        if it.op and it.op.name != "stablehlo.while" and not it.op.foreign
    ]
    return [*op.results, *op.operands, *(it for maker in makers for it in maker.operands)]


class Simplifier:
    """Changes the functions of its context in place."""

    def __init__(self, context: RuleContext, rules: Sequence[TensorRule]) -> None:
        self.context = context
        self.applied: Counter[str] = Counter()
        self._rules_for = cache(lambda name: [it for it in rules if name in it.ops or not it.ops])
        self._sizes: dict[str, int | None] = {}
        """The size of each function that is done; None while it is under way."""
        self._replaced: dict[Value, Value] = {}
        self._placed: set[Op] = set()
        self._room = _MOST_INLINED

    def run(self, name: str, depth: int = 0) -> None:
        """Simplify a function, after those that it calls."""
        if name in self._sizes or name not in self.context.functions or depth > limits.NESTING:
            return
        self._sizes[name], body = None, self.context.functions[name]
        for op in body.walk():
            if op.callee:
                self.run(op.callee, depth + 1)
        while True:
            before, ops = self.applied.total(), list(body.walk())
            self._replaced, self._placed = {}, set(ops)
            uses = self.context.uses = Counter(body.uses())
            self.context.unused = {it for op in ops for it in op.results if it not in uses}
            self._rebuild(body)
            self._drop_dead(body)
            if self.applied.total() == before:
                break
        self._sizes[name] = len(ops)

    def _current(self, value: Value) -> Value:
        while value in self._replaced:
            value = self._replaced[value]
        return value

    def _rebuild(self, region: Region) -> None:
        """Equal ops merge only within a region, so that it captures nothing new."""
        pending, region.ops = region.ops[::-1], []
        seen: dict[Hashable, Op] = {}
        while pending:
            op = pending.pop()
            op.operands = [self._current(it) for it in op.operands]
            for inner in op.regions:
                self._placed.update(inner.ops)
                self._rebuild(inner)
            if (fresh := self._inline(op)) is not None or (fresh := self._rewrite(op)) is not None:
                pending += reversed(fresh)
            elif (twin := self._twin(op, seen)) is not op:
                self._replace("cse", op, twin.results)
            else:
                region.ops.append(op)
        region.results = [self._current(it) for it in region.results]

    def _replace(self, rule: str, op: Op, values: Sequence[Value | None]) -> None:
        self.applied[rule] += 1
        for old, new in zip(op.results, values, strict=True):
            if new:
                self._replaced[old] = new
                self.context.uses[new] += self.context.uses[old]
                self.context.unused.discard(new)

    def _inline(self, op: Op) -> list[Op] | None:
        size = self._sizes.get(op.callee or "") if op.name == "func.call" else None
        if size is None or size > self._room or "no_inline" in op.attributes:
            return None
        callee = self.context.functions[str(op.callee)]
        copy = callee.copy(dict(zip(callee.arguments, op.operands, strict=True)))
        self._room -= size
        self._placed.update(copy.ops)
        self._replace("inline", op, copy.results)
        return copy.ops

    def _rewrite(self, op: Op) -> list[Op] | None:
        """Return the new ops that take the place of this one, if a rule applies."""
        for rule in self._rules_for(op.name):
            if (values := propose(rule, self.context, op)) is not None:
                self._replace(rule.name, op, values)
                fresh = unplaced(filter(None, values), self._placed)
                for it in fresh:
                    it.where, it.location = it.where or op.where, it.location or op.location
                return fresh
        return None

    def _twin(self, op: Op, seen: dict[Hashable, Op]) -> Op:
        if op.foreign or op.regions or self.context.has_effect(op):
            return op
        data: Hashable = None
        if op.data is not None:
            data = tuple(op.data.flat) if op.data.dtype == object else op.data.tobytes()
        types = tuple(it.type for it in op.results)
        return seen.setdefault(
            (op.name, *op.operands, types, frozenset(op.attributes.items()), data), op
        )

    def _drop_dead(self, region: Region) -> None:
        needed, kept = set(region.results), []
        for op in reversed(region.ops):
            if needed.isdisjoint(op.results) and not self.context.has_effect(op):
                self.applied["dead-code"] += 1
                continue
            for inner in op.regions:
                self._drop_dead(inner)
            needed.update(op.inputs())
            kept.append(op)
        region.ops = kept[::-1]
