"""Whether two functions are equal: simulate to refute, then sweep them together until they meet."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from xopt import progress
from xopt.analysis.transfer import Analysis
from xopt.equivalence.cones import decide_whole
from xopt.equivalence.outputs import Pair, pair_outputs
from xopt.equivalence.premises import Guard
from xopt.equivalence.sweeping import Sweeper
from xopt.equivalence.wires import TRACED
from xopt.interp.interpreter import evaluate
from xopt.interp.outcome import first_difference
from xopt.interp.stimulus import random_calls
from xopt.ir import builder as b
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import UNKNOWN, Function, Origin, check_same_signature
from xopt.ir.inline import inline
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS
from xopt.ir.package import Design, Package, as_function
from xopt.ir.values import Call, Value, format_call
from xopt.passes.optimizer import PASSES, Optimizer
from xopt.passes.rules import RULES
from xopt.proof.obligation import cut
from xopt.proof.solver import BRISK, GLANCE, THOROUGH, blast
from xopt.rewriting.prover import Prover
from xopt.steering.allowed import allowed_calls, premise_of

_SAMPLES = 2048
_MOST_NAMED = 8
_MOST_MISSES = 3
_MOST_BITS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Equivalence:
    """The result of `check_equivalence`. It is true only when the functions are proved equal."""

    status: Literal["proved", "refuted", "unknown"]
    counterexample: Call | None = None
    detail: str = ""
    """What differs, or why there is no answer."""
    outputs: tuple[str, ...] = ()
    """When undecided, the outputs that are not proved equal."""
    inner: tuple[tuple[str, str], ...] = ()
    """When undecided, the nodes under those outputs that look equal and are not proved so."""
    assumptions: tuple[str, ...] = ()
    """Only inputs that meet these were compared."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    def to_json(self) -> dict[str, Any]:
        found = None if self.counterexample is None else format_call(self.counterexample)
        return {
            "status": self.status,
            "counterexample": found,
            "detail": self.detail,
            "remaining": {"outputs": list(self.outputs), "inner": list(map(list, self.inner))},
            "assumptions": list(self.assumptions),
        }


def check_equivalence(
    first: Design,
    second: Design,
    *,
    timeout: float = 60,
    assume: Sequence[str] = (),
    assume_asserts: bool = False,
) -> Equivalence:
    """Compare results, asserts (by message), traces and covers on all inputs.

    `assume` leaves out the inputs that break these conditions on the first's parameters, and
    `assume_asserts` those on which one of the first's asserts fires.
    """
    first, second = as_function(first), as_function(second)
    return check_functions(first, second, timeout, assume, assume_asserts, op_for_op=False)


@progress.task("checking equivalence")
def check_functions(
    first: Function,
    second: Function,
    timeout: float,
    assume: Sequence[str],
    assume_asserts: bool,
    *,
    op_for_op: bool,
) -> Equivalence:
    """`op_for_op` is a hint that one may have been written from the other, as Verilog from IR."""
    check_same_signature(first, second)
    if not (assumptions := Assumptions.of(assume, assume_asserts)):
        return _check(first, second, random_calls(first, _SAMPLES), timeout, op_for_op)
    package = assumptions.added_to(Package.of(first))
    names, flat = tuple(assumptions.names(package)), inline(package.function(), foreign=True)
    premise = premise_of(flat.effects, assumptions)
    calls = allowed_calls(flat.params, premise, random_calls(flat, _SAMPLES))
    guard = Guard(flat.params, premise, calls[0])
    result = _check(guard.around(first), guard.around(second), calls, timeout, op_for_op)
    found = result.counterexample
    return replace(result, counterexample=found and guard.passed_on(found), assumptions=names)


def _check(
    first: Function, second: Function, calls: Sequence[Call], timeout: float, op_for_op: bool
) -> Equivalence:
    deadline = time.monotonic() + timeout
    sides = [_inlined_on(first.params, function) for function in (first, second)]
    for node in (node for side in sides for node in side.nodes if node.op in CALLS):
        return Equivalence("unknown", detail=f"a {node.op} may run too long to unroll")
    if (refutation := _refute(first, second, calls)) is not None:
        return refutation
    miter = _Miter((first, second), sides, calls, deadline)
    for witnesses in miter.attempts(op_for_op):
        if (refutation := _refute(first, second, witnesses)) is not None:
            return refutation
        if not miter.pairs:
            return Equivalence("proved")
        if time.monotonic() > deadline:
            return miter.undecided(f"no answer in {timeout:g} s")
    if miter.differs:
        return miter.undecided("they differ in how a partial product splits, or in trace order")
    return miter.undecided("a multiplier or divider is too wide for the solver")


class _Miter:
    """The two functions as one graph, and the outputs that are not yet proved equal."""

    def __init__(
        self,
        written: Sequence[Function],
        sides: Sequence[Function],
        calls: Sequence[Call],
        deadline: float,
    ) -> None:
        self.written = written
        self.sides = sides
        """The same functions, inlined, on one set of parameters."""
        self.params = sides[0].params
        self.deadline = deadline
        self.rows = [[value.bits for value in call] for call in calls]
        self.origins: dict[Node, Origin] = {**sides[0].origins, **sides[1].origins}
        self.pairs = [it for it in pair_outputs(*sides) if it.sides[0] is not it.sides[1]]
        self.inner: list[tuple[Node, Node]] = []
        self.differs = False

    def attempts(self, op_for_op: bool) -> Iterator[list[Call]]:
        """Try ever harder. After each try, yield inputs on which the solver saw a difference."""
        yield self._ask_at_once()
        if op_for_op:  # each op then has a twin, which the canonical rules could hide
            untouched = self.pairs
            yield self._sweep(BRISK, GLANCE, 1)
            self._resume(untouched)
        self._canonicalize()
        yield self._ask_outright()
        yield self._sweep(BRISK, BRISK, _MOST_MISSES)
        # One side is often the other, optimized; and the optimizer's own steps are easy to prove.
        forms = [self.pairs]
        for side in (0, 1):
            self._resume(self._with_optimized(side))
            self._canonicalize()
            yield self._sweep(BRISK, BRISK, 1)
            forms.append(self.pairs)
        for form in forms:
            self._resume(form)
            yield self._sweep(BRISK, BRISK)
            form[:] = self.pairs
        self._resume(forms[0])
        yield self._sweep(THOROUGH, THOROUGH)
        yield self._sweep(8 * THOROUGH, 0)

    def undecided(self, cause: str) -> Equivalence:
        outputs = tuple(pair.name for pair in self.pairs)
        inner = tuple(dict.fromkeys((self._name(x), self._name(y)) for x, y in self.inner))
        lines = [cause, f"  outputs left: {_some(outputs)}"]
        if inner:
            lines.append(f"  inner nodes left: {_some([' = '.join(it) for it in inner])}")
        return Equivalence("unknown", None, "\n".join(lines), outputs, inner)

    def _name(self, node: Node) -> str:
        origin = self.origins.get(node, UNKNOWN)
        name, number, place = origin.name, origin.id, origin.place
        label = name or (f"{node.op}.{number}" if number else node.op)
        return f"{label} ({place.location()})" if place else label

    def _resume(self, form: Iterable[Pair]) -> None:
        """Go on with another form of the outputs that remain."""
        left = {pair.name for pair in self.pairs}
        self.pairs = [pair for pair in form if pair.name in left]

    def _optimizer(self, level: int) -> Optimizer:
        optimizer = Optimizer(RULES, level=level)
        optimizer.prover.deadline = self.deadline
        return optimizer

    def _canonicalize(self) -> None:
        optimizer = self._optimizer(level=0)
        optimizer.record.origins = self.origins
        sides = [node for pair in self.pairs for node in pair.sides]
        forms = zip(sides, optimizer.improve(sides, PASSES), strict=True)
        roots = [new if optimizer.kernel.knows(old, new) else old for old, new in forms]
        pairs = (Pair(it.name, (roots[2 * i], roots[2 * i + 1])) for i, it in enumerate(self.pairs))
        self.pairs = [pair for pair in pairs if pair.sides[0] is not pair.sides[1]]

    def _with_optimized(self, side: int) -> Iterable[Pair]:
        """Return the outputs, with one side as `optimize` leaves it."""
        optimized = self._optimizer(level=2).run(Package.of(self.written[side])).package
        changed = _inlined_on(self.params, optimized.function())
        self.origins |= changed.origins
        return pair_outputs(changed, self.sides[1 - side])

    def _ask_at_once(self) -> list[Call]:
        """Many designs are easy as a whole, and cost less to prove than to tidy."""
        sides = [[it.sides[i] for it in self.pairs] for i in (0, 1)]
        size = sum(node.width for node in postorder([*sides[0], *sides[1]]))
        if size > _MOST_BITS_AT_ONCE or time.monotonic() > self.deadline:
            return []
        left, right = (b.concat(*side) for side in sides)
        obligation, variables = cut((left, right), [], bool)
        status, model = blast(obligation, 4 * BRISK, self.deadline)
        if status == "proved":
            self.pairs = []
        found = {node: (model or {}).get(i, 0) for i, node in variables.items()}
        shown = (Value(it.type, 0 if it.type.has_token else found.get(it, 0)) for it in self.params)
        return [] if model is None else [tuple(shown)]

    def _ask_outright(self) -> list[Call]:
        """Settle the outputs that are easy, or that read few bits, with no look at inner nodes."""
        prover = Prover((), Analysis())
        prover.deadline = self.deadline
        waiting, self.pairs, misses = self.pairs, [], 0
        for pair in waiting:
            verdict = None
            if misses < _MOST_MISSES and time.monotonic() < self.deadline:
                verdict = decide_whole(prover, *pair.sides)
            if verdict is not None and verdict.status == "refuted":
                found = verdict.counterexample
                self.pairs = waiting
                return [tuple(found.get(it, Value(it.type, 0)) for it in self.params)]
            if not verdict:
                self.pairs.append(pair)
                misses += 1
        return []

    def _sweep(self, inner_budget: int, outer_budget: int, misses: int | None = None) -> list[Call]:
        sweeper = Sweeper(self.params, self.rows, inner_budget, self.deadline)
        sweeper.patience = misses
        pairs = [pair for pair in self.pairs if pair.sides[0] is not pair.sides[1]]
        # A narrow op is found among the bits of a wide one, so the larger side goes first.
        sides = sorted(([it.sides[i] for it in pairs] for i in (0, 1)), key=_size, reverse=True)
        roots = sweeper.sweep(node for side in sides for node in side)
        for node, image in sweeper.images.items():
            if node in self.origins:
                self.origins.setdefault(image, self.origins[node])
        self.pairs = []
        for pair, left, right in zip(pairs, roots, roots[len(pairs) :], strict=False):
            if not (verdict := sweeper.compare(left, right, outer_budget)):
                self.pairs.append(Pair(pair.name, (left, right)))
                self.differs |= verdict.status == "refuted"
                if verdict.status == "refuted":
                    outer_budget = BRISK  # the others hardly matter now
        live = set(postorder(node for pair in self.pairs for node in pair.sides))
        if not self.inner or time.monotonic() < self.deadline:  # else it asked nothing at the end
            self.inner = [it for it in sweeper.undecided if live.issuperset(it)]
        self.rows += sweeper.witnesses
        types = [param.type for param in self.params]
        return [tuple(map(Value, types, row)) for row in sweeper.witnesses]


def _size(roots: Sequence[Node]) -> int:
    return sum(node.width for node in postorder(roots) if node.op not in TRACED)


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)


def _inlined_on(params: Sequence[Node], function: Function) -> Function:
    return inline(Function(function.name, params, b.invoke(function, *params)), foreign=True)


def _refute(first: Function, second: Function, calls: Sequence[Call]) -> Equivalence | None:
    for call, x, y in zip(calls, evaluate(first, calls), evaluate(second, calls), strict=True):
        if difference := first_difference(x, y):
            detail = "{} is {} in the first, {} in the second".format(*difference)
            return Equivalence("refuted", call, detail)
    return None
