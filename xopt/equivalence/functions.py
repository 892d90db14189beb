"""Whether two functions are equal: simulate to refute, optimize them together, then ask Z3."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from xopt.errors import XoptError
from xopt.interp.interpreter import evaluate
from xopt.interp.outcome import condition_of, cover_name, first_difference
from xopt.interp.stimulus import random_calls
from xopt.ir import builder as b
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS
from xopt.ir.package import Function, check_same_signature
from xopt.ir.types import ArrayType
from xopt.ir.values import Call, Value, format_call
from xopt.passes.optimizer import Optimizer
from xopt.passes.rules import RULES
from xopt.proof.obligation import TRUE
from xopt.proof.prover import Claim

_SAMPLES = 2048


@dataclass(frozen=True)
class Equivalence:
    """The result of `check_equivalence`. It is true only when the functions are proved equal."""

    status: Literal["proved", "refuted", "unknown"]
    counterexample: Call | None = None
    detail: str = ""
    """What differs, or why there is no answer."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    def to_json(self) -> dict[str, Any]:
        found = None if self.counterexample is None else format_call(self.counterexample)
        return {"status": self.status, "counterexample": found, "detail": self.detail}


def check_equivalence(first: Function, second: Function, *, timeout: float = 60) -> Equivalence:
    """Compare results, asserts (by message), traces and covers on all inputs."""
    deadline = time.monotonic() + timeout
    check_same_signature(first, second)
    sides = [_inlined_on(first.params, function) for function in (first, second)]
    for node in (node for side in sides for node in side.nodes if node.op in CALLS):
        return Equivalence("unknown", detail=f"a {node.op} may run too long to unroll")
    if (refutation := _refute(first, second, random_calls(first, _SAMPLES))) is not None:
        return refutation

    optimizer = Optimizer(RULES)
    optimizer.prover.deadline = deadline
    pairs = [*zip(*(_leaves(side.result) for side in sides), strict=True), *_events(*sides)]
    roots = optimizer.improve([node for pair in pairs for node in pair], ("narrow", "lift"))
    unsettled = [b.eq(x, y) for x, y in zip(roots[::2], roots[1::2], strict=True) if x is not y]
    claim = Claim(b.and_(TRUE, *unsettled), TRUE, postorder(unsettled))
    verdict = optimizer.prover.prove(claim, budget=0)
    if verdict.status != "refuted":
        return Equivalence(verdict.status, detail="" if verdict else f"no answer in {timeout:g} s")
    call = tuple(verdict.counterexample.get(it, Value(it.type, 0)) for it in first.params)
    if (refutation := _refute(first, second, [call])) is not None:
        return refutation
    detail = "they differ only in how a partial product is split, or in the order of traces"
    return Equivalence("unknown", detail=detail)


def _inlined_on(params: Sequence[Node], function: Function) -> Function:
    return inline(Function(function.name, params, b.invoke(function, *params)), foreign=True)


def _refute(first: Function, second: Function, calls: Sequence[Call]) -> Equivalence | None:
    for call, x, y in zip(calls, evaluate(first, calls), evaluate(second, calls), strict=True):
        if difference := first_difference(x, y):
            detail = "{} is {} in the first, {} in the second".format(*difference)
            return Equivalence("refuted", call, detail)
    return None


def _leaves(node: Node) -> Iterator[Node]:
    """Yield the bits within a value. Tokens carry no data."""
    if node.width and not node.type.depth:
        yield node
    elif node.width:
        is_array = isinstance(node.type, ArrayType)
        if is_array and node.type.has_token:
            raise XoptError(f"cannot compare values of {node.type}: XLS cannot index them")
        for i in range(len(node.type.elements)):
            yield from _leaves(b.array_index(node, i) if is_array else b.tuple_index(node, i))


def _events(first: Function, second: Function) -> Iterator[tuple[Node, Node]]:
    """Yield pairs of nodes that are equal only if the functions fire the same events."""
    kinds: dict[tuple[Any, ...], tuple[list[Node], list[Node]]] = {}
    for side, function in enumerate((first, second)):
        for effect in function.effects:
            text = cover_name(effect.attrs[0]) if effect.op == "cover" else effect.attrs[0]
            key = (effect.op, text, *(data.type for data in effect.operands[2:]))
            kinds.setdefault(key, ([], []))[side].append(effect)
    for (op, *_), (left, right) in kinds.items():
        # One entry is enough for asserts: it says whether any of them fired.
        entries = 1 if op == "assert" else max(len(left), len(right))
        width = _entry((left or right)[0]).width
        yield _log(left, entries * width), _log(right, entries * width)


def _entry(effect: Node) -> Node:
    return b.concat(TRUE, *[leaf for data in effect.operands[2:] for leaf in _leaves(data)])


def _log(effects: Sequence[Node], width: int) -> Node:
    """Return a shift register into which each effect that fires pushes its data."""
    log = b.literal(0, width)
    for effect in effects:
        position, firing = condition_of(effect)
        pushed = b.concat(log, _entry(effect))[:width]
        log = b.sel(b.eq(effect.operands[position], firing), [log, pushed])
    return log
